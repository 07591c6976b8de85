//! Exact bytes inside JSON, for `#[serde(with = "payload")]`.
//!
//! They are written as standard base64. A file of vectors may also hold `{"text": "..."}`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serializer, de};

/// Exact bytes: a string of standard base64, or UTF-8 text.
#[derive(Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields, expecting = r#"expected base64, or {"text": "..."}"#)]
pub enum Payload {
    Base64(String),
    Text { text: String },
}

impl Payload {
    fn into_bytes<E: de::Error>(self) -> Result<Vec<u8>, E> {
        match self {
            Payload::Base64(text) => decode(&text).ok_or_else(|| {
                E::custom(r#"not standard base64; write plain text as {"text": "..."}"#)
            }),
            Payload::Text { text } => Ok(text.into_bytes()),
        }
    }
}

pub fn encode(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text).ok()
}

pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&encode(bytes))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    Payload::deserialize(deserializer)?.into_bytes()
}

/// The same for an `Option`.
pub mod optional {
    use serde::Serialize;

    use super::{Deserialize, Deserializer, Payload, Serializer, encode};

    pub fn serialize<S: Serializer>(
        bytes: &Option<Vec<u8>>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        bytes.as_deref().map(encode).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Vec<u8>>, D::Error> {
        Option::deserialize(deserializer)?.map(Payload::into_bytes).transpose()
    }
}
