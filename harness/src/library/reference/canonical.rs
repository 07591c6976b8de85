//! Strict parsing and RFC 8785, with mistakes on request.

use wirefault_core::json::{Json, Members, Spelling};

use crate::common::reference::Quirks;
use crate::library::stage::{self, Rejection, Stage};

pub(crate) struct Canonicalizer(pub Quirks);

impl Canonicalizer {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.has(name)
    }

    pub(crate) fn canonicalize(&self, document: &[u8]) -> Result<Vec<u8>, Rejection> {
        if self.has("copies-invalid-utf8") && str::from_utf8(document).is_err() {
            return Ok(document.into());
        }
        self.canonical(&self.parse(document)?)
    }

    pub(crate) fn parse(&self, mut bytes: &[u8]) -> Result<Json, Rejection> {
        if self.has("strips-byte-order-mark") {
            bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        }
        if self.has("size-limit") && bytes.len() > 64 << 10 {
            return Err(Stage::Parse.reject("the document is too large"));
        }
        if self.has("unbounded-recursion") {
            assert!(
                !bytes.windows(500).any(|run| run.iter().all(|byte| *byte == b'[')),
                "recursion limit"
            );
        }
        if self.has("last-duplicate-wins") {
            let value = Json::parse(bytes).map_err(|error| Stage::Parse.reject(error))?;
            return Ok(value.rewritten(&|node| with_members(node, keep_last)));
        }
        let value = stage::parse(bytes).or_else(|rejection| {
            let value = Json::parse(bytes).ok().filter(|value| self.overlooks_duplicate(value));
            value
                .map(|value| value.rewritten(&|node| with_members(node, keep_last)))
                .ok_or(rejection)
        })?;
        if self.has("payload-numbers-read-early")
            && let Some(payload @ Json::Object(_)) = value.member("payload")
            && payload.contains(&|node| node.as_f64().is_some_and(f64::is_infinite))
        {
            return Err(Stage::Parse.reject("a number of the payload is out of range"));
        }
        let has_number = |test: fn(&str) -> bool| {
            value.contains(&|node| matches!(node, Json::Number(text) if test(text)))
        };
        if self.has("refuses-signed-exponents") && has_number(|text| text.contains("e+"))
            || self.has("refuses-unsafe-integers") && has_number(is_unsafe_integer)
        {
            return Err(Stage::Parse.reject("a number cannot be read"));
        }
        if self.has("data-model-while-parsing") {
            value.to_jcs().map_err(|error| Stage::Parse.reject(error))?;
        }
        Ok(value)
    }

    pub(crate) fn canonical(&self, value: &Json) -> Result<Vec<u8>, Rejection> {
        let value = &*self.misread(value);
        let bytes = match value.to_jcs() {
            Err(_) if self.has("overflow-as-null") => value.to_lenient_jcs(),
            result => result.map_err(|error| Stage::Canonicalization.reject(error))?,
        };
        let canonical = || Json::parse(&bytes).expect("canonical bytes are JSON");
        Ok(if self.has("code-point-order") {
            let by_code_point =
                |members: &mut Members| members.sort_by(|a, b| a.0.as_str().cmp(&b.0.as_str()));
            canonical().rewritten(&|node| with_members(node, by_code_point)).to_bytes()
        } else if self.has("drops-null-members") {
            let drop_nulls =
                |members: &mut Members| members.retain(|(_, member)| *member != Json::Null);
            canonical().rewritten(&|node| with_members(node, drop_nulls)).to_bytes()
        } else if self.has("escapes-non-ascii") {
            let ascii: Spelling =
                serde_json::from_str(r#"{"escapes": "non-ascii"}"#).expect("a spelling");
            ascii.write(&canonical())
        } else if self.has("never-an-exponent") {
            canonical()
                .rewritten(&|node| {
                    node.as_f64().map_or(node, |number| Json::Number(number.to_string()))
                })
                .to_bytes()
        } else if self.has("exact-integers") {
            value.rewritten(&exact_if_integer).to_lenient_jcs()
        } else {
            self.miswritten(value, bytes)
        })
    }
}

fn with_members(mut node: Json, change: impl Fn(&mut Members)) -> Json {
    if let Json::Object(members) = &mut node {
        change(members);
    }
    node
}

fn keep_last(members: &mut Members) {
    let mut seen = std::collections::HashSet::new();
    *members = members.drain(..).rev().filter(|(name, _)| seen.insert(name.clone())).collect();
}

fn exact_if_integer(node: Json) -> Json {
    match &node {
        Json::Number(text) => {
            text.parse::<i64>().map_or(node, |exact| Json::Raw(exact.to_string().into()))
        }
        _ => node,
    }
}

fn is_unsafe_integer(text: &str) -> bool {
    let is_large = text.parse().is_ok_and(|number: f64| number.abs() >= 2f64.powi(53));
    is_large && !text.contains(['.', 'e', 'E'])
}
