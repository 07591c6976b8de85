//! The canonicalizer's mistakes that show only on input that no fixed vector has.

use std::borrow::Cow;

use wirefault_core::json::{Json, Text};

use super::Canonicalizer;

impl Canonicalizer {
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
}
