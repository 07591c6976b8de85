//! What must hold of the parser for any bytes. The property tests and `fuzz/` share it.

use serde_json::Value;

use super::Json;

/// serde_json's own limit is lower than ours.
const SERDE_JSON_DEPTH: usize = 127;

/// Panics if the parser disagrees with serde_json where both apply, or loses anything but whitespace.
pub fn check(bytes: &[u8]) {
    let theirs = serde_json::from_slice::<Value>(bytes);
    let ours = match Json::parse(bytes) {
        Ok(ours) => ours,
        Err(error) => {
            return assert!(
                theirs.is_err() || error.limit().is_some(),
                "only we refuse it: {error}"
            );
        }
    };
    assert_eq!(ours.to_bytes(), without_whitespace(bytes));
    match theirs {
        Ok(theirs) => assert!(is_same(&ours, &theirs), "serde_json reads {theirs}"),
        Err(error) => {
            assert!(is_beyond_serde_json(&ours, 0), "only serde_json refuses it: {error}");
            // Skipping a value checks its grammar and nothing else.
            serde_json::from_slice::<serde::de::IgnoredAny>(bytes).expect("it is JSON");
        }
    }
}

fn without_whitespace(bytes: &[u8]) -> Vec<u8> {
    let (mut in_string, mut is_escaped) = (false, false);
    let is_kept = |byte: &u8| {
        in_string ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        in_string || !byte.is_ascii_whitespace()
    };
    bytes.iter().copied().filter(is_kept).collect()
}

fn is_same(ours: &Json, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Json::Null, Value::Null) => true,
        (Json::Bool(ours), Value::Bool(theirs)) => ours == theirs,
        // serde_json may round a number wrongly in its last bits.
        (Json::Number(_), Value::Number(theirs)) => {
            let (ours, theirs) =
                (ours.as_f64().expect("a number"), theirs.as_f64().expect("a number"));
            ours.to_bits().abs_diff(theirs.to_bits()) <= 4
        }
        (Json::String(ours), Value::String(theirs)) => ours.as_str() == Some(theirs),
        (Json::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(ours, theirs)| is_same(ours, theirs))
        }
        (Json::Object(members), Value::Object(theirs)) => {
            members
                .iter()
                .all(|(name, _)| name.as_str().is_some_and(|name| theirs.contains_key(name)))
                && theirs.iter().all(|(name, theirs)| {
                    ours.member(name).is_some_and(|ours| is_same(ours, theirs))
                })
        }
        _ => false,
    }
}

fn is_beyond_serde_json(json: &Json, depth: usize) -> bool {
    match json {
        Json::Number(_) => json.as_f64().is_some_and(|number| number.abs() > 1e308),
        Json::String(text) => text.as_str().is_none(),
        Json::Array(_) | Json::Object(_) if depth == SERDE_JSON_DEPTH => true,
        Json::Array(items) => items.iter().any(|item| is_beyond_serde_json(item, depth + 1)),
        Json::Object(members) => members
            .iter()
            .any(|(name, value)| name.as_str().is_none() || is_beyond_serde_json(value, depth + 1)),
        _ => false,
    }
}
