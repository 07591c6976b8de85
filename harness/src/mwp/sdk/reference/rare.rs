//! The reference adapter's mistakes that show only on input that no fixed vector has.

use std::borrow::Cow;

use super::{Library, with_strings};
use crate::json::{Json, Text};
use crate::mwp::oracle::Timestamp;

impl Library {
    /// Whether a duplicate name goes unseen.
    pub(super) fn overlooks_duplicate(&self, value: &Json) -> bool {
        self.has("deep-duplicates-unseen") && !value.has_duplicate_within(6)
    }

    /// The value as this library reads it for JCS.
    pub(super) fn misread<'a>(&self, value: &'a Json) -> Cow<'a, Json> {
        let mut value = Cow::Borrowed(value);
        if self.has("short-mid-range-numbers") {
            value = Cow::Owned(value.rewritten(&|node| match node.as_f64() {
                Some(number) if (1e30..1e90).contains(&number.abs()) => {
                    Json::Number(format!("{number:.14e}"))
                }
                _ => node,
            }));
        }
        if self.has("long-arrays-cut") {
            value = Cow::Owned(value.rewritten(&|mut node| {
                if let Json::Array(items) = &mut node {
                    items.truncate(3000);
                }
                node
            }));
        }
        if self.has("surrogates-trusted-after-an-accent") {
            value = Cow::Owned(value.rewritten(&|node| {
                let Json::String(text) = &node else { return node };
                let units = text.units();
                let mut characters = char::decode_utf16(units.iter().copied());
                match characters.find(|read| {
                    read.as_ref().map_or(true, |read| ('\u{80}'..'\u{800}').contains(read))
                }) {
                    Some(Ok(_)) => String::from_utf16_lossy(&units).as_str().into(),
                    _ => node,
                }
            }));
        }
        value
    }

    /// What this library writes in place of `bytes`, the canonical form of `value`.
    pub(super) fn miswritten(&self, value: &Json, mut bytes: Vec<u8>) -> Vec<u8> {
        if self.has("sorts-by-first-16-units") {
            let start = |name: &Text| name.units().into_iter().take(16).collect::<Vec<_>>();
            let write = |mut node: Json| match &mut node {
                Json::Object(members) => {
                    members.sort_by_key(|(name, _)| start(name));
                    members.iter_mut().for_each(|(name, _)| *name = Text::from_units(name.units()));
                    node
                }
                Json::Array(_) => node,
                scalar => Json::Raw(scalar.to_lenient_jcs()),
            };
            bytes = value.rewritten(&write).to_bytes();
        }
        if self.has("escapes-bidi-override") {
            bytes = String::from_utf8_lossy(&bytes).replace('\u{202e}', "\\u202e").into();
        }
        bytes
    }

    /// The document as this library's validator sees it.
    pub(super) fn as_validated<'a>(&self, document: &'a Json) -> Cow<'a, Json> {
        let mut document = Cow::Borrowed(document);
        if self.has("names-in-any-case") {
            let text = String::from_utf8_lossy(&document.to_bytes()).replace("ID\":", "Id\":");
            document = Json::parse(text.as_bytes()).map_or(document, Cow::Owned);
        }
        if self.has("recursive-patterns") {
            let has_many_parts =
                |node: &Json| node.as_str().is_some_and(|text| text.matches('.').count() > 1000);
            assert!(!document.contains(&has_many_parts), "stack overflow");
        }
        let key_start = "/publicKeys/0/validFrom";
        if self.has("card-keys-outside-profile")
            && let Some(time) = document.get(key_start).and_then(Json::as_str)
        {
            let time = time.replace("-00:00", "Z");
            let _ = document.to_mut().set(key_start, time.as_str().into());
        }
        if self.has("odd-months-have-31-days") {
            let shortened =
                |text: &str| text.replace("-09-31", "-09-30").replace("-11-31", "-11-30");
            document = Cow::Owned(with_strings(&document, shortened));
        }
        if self.has("long-ipv6-groups") {
            document = Cow::Owned(with_strings(&document, with_short_groups));
        }
        if self.has("coordinator-kind-forgotten")
            && document.get("/actor/type") == Some(&"agent".into())
            && document.member("kind") == Some(&"work.accept_result".into())
        {
            let _ = document.to_mut().set("/kind", "work.submit".into());
        }
        let list = "/presence/capabilityAvailability";
        if self.has("capabilities-unvalidated")
            && document.get(list).and_then(Json::as_array).is_some()
        {
            let _ = document.to_mut().set(list, Json::Array(Vec::new()));
        }
        document
    }

    /// The time of acceptance as this library reads it, if a defect makes that differ.
    pub(super) fn misread_acceptance(&self, record: &Json) -> Option<Json> {
        let text = record
            .member("trustedAcceptedAt")
            .filter(|_| self.has("western-minutes-added"))?
            .as_str()?;
        let (_, zone) = text.split_at_checked(text.len().checked_sub(6)?)?;
        let minutes: i64 = zone.strip_prefix('-')?.get(3..)?.parse().ok()?;
        let time = Timestamp::parse(text)?;
        let mut record = record.clone();
        let misread = time.plus_seconds(-120 * minutes).to_string();
        record.set("/trustedAcceptedAt", misread.as_str().into()).map(|()| record).ok()
    }
}

fn with_short_groups(text: &str) -> String {
    let Some((start, rest)) = text.split_once('[') else { return text.into() };
    let Some((address, end)) = rest.split_once(']') else { return text.into() };
    let is_long = |group: &str| {
        !group.starts_with('+') && u32::from_str_radix(group, 16).is_ok_and(|value| value > 0xffff)
    };
    let groups: Vec<_> =
        address.split(':').map(|group| if is_long(group) { "0" } else { group }).collect();
    format!("{start}[{}]{end}", groups.join(":"))
}
