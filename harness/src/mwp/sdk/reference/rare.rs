//! The reference adapter's mistakes that show only on input that no fixed vector has.

use std::borrow::Cow;

use wirefault_core::json::Json;

use super::{Library, with_strings};
use crate::mwp::oracle::Timestamp;

impl Library {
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
