//! Keeps a large value in little memory. Parsed, two bytes of a reply can take hundreds.

use std::hash::{DefaultHasher, Hasher};

use serde_json::{Value, json};

use super::Json;

/// What a `Value` takes for each value, and for the first node of an object's tree.
const VALUE_BYTES: usize = 64;
const OBJECT_BYTES: usize = 640;
/// No part gets less room than this, which its digest fits in.
const LEAST_ROOM: usize = 1024;

impl Json {
    /// About how many bytes it takes as a `Value`. Its spelling makes no difference.
    pub fn footprint(&self) -> usize {
        self.own_footprint() + self.children().map(Json::footprint).sum::<usize>()
    }

    fn own_footprint(&self) -> usize {
        let length = |text: &super::Text| text.as_str().unwrap_or(text.spelling()).len();
        VALUE_BYTES
            + match self {
                Json::String(text) => length(text),
                Json::Object(members) => {
                    OBJECT_BYTES + members.iter().map(|(name, _)| length(name)).sum::<usize>()
                }
                _ => 0,
            }
    }

    /// [`to_value`](Self::to_value) within about `room` bytes. The largest parts give way to a
    /// digest of their own type, so that equal values stay equal and others stay apart.
    pub fn to_value_within(&self, room: usize) -> Value {
        if self.footprint() <= room {
            return self.to_value();
        }
        let sizes = self.children().map(Json::footprint).collect();
        let share = fair_share(room.saturating_sub(self.own_footprint()), sizes);
        match (self, share.filter(|share| *share >= LEAST_ROOM)) {
            (Json::Array(items), Some(share)) => {
                items.iter().map(|item| item.to_value_within(share)).collect()
            }
            (Json::Object(members), Some(share)) => members
                .iter()
                .map(|(name, value)| (name.with_substitutes(), value.to_value_within(share)))
                .collect(),
            (Json::Array(_), None) => json!([self.digest()]),
            (Json::Object(_), None) => json!({"abridged": self.digest()}),
            _ => self.digest().into(),
        }
    }

    fn digest(&self) -> String {
        let (bytes, mut hasher) = (self.to_lenient_jcs(), DefaultHasher::new());
        hasher.write(&bytes);
        format!("[{} bytes with the hash {:016x}]", bytes.len(), hasher.finish())
    }
}

/// The room of each large part, once the small ones have all that they need.
fn fair_share(mut room: usize, mut sizes: Vec<usize>) -> Option<usize> {
    sizes.sort_unstable();
    for (served, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - served);
        if *size > share {
            return Some(share);
        }
        room -= size;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_large_parts_give_way_and_a_change_in_them_still_shows() {
        let kept = |text: &str, last: u8| {
            let rows = format!(r#"[{}{{"a":{last}}}]"#, r#"{"a":0},"#.repeat(10_000));
            let whole = format!(r#"{{"payload":{{"epoch":7,"rows":{rows},"text":"{text}"}}}}"#);
            Json::parse(whole.as_bytes()).unwrap().to_value_within(16 << 10)
        };
        let long = "x".repeat(100_000);
        let value = kept(&long, 0);
        assert!(value.to_string().len() < 200 && value["payload"]["rows"].is_array());
        assert_eq!(value["payload"]["epoch"], 7);
        assert_eq!(value, kept(&long.replacen('x', r"\u0078", 1), 0));
        assert_ne!(value, kept(&long, 1));
        assert_ne!(value, kept(&long.replacen('x', "y", 1), 0));
    }
}
