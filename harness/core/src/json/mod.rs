//! Lossless JSON.
//!
//! `serde_json::Value` cannot hold a duplicate member, `1e400` or a lone surrogate, and those are
//! the documents that a conformance harness has to build and classify. `fuzz/` includes this
//! folder by path, so it uses nothing else of the crate.

mod abridge;
mod canonical;
mod changes;
#[cfg(test)]
mod differential;
mod parse;
pub mod payload;
mod pointer;
pub mod spelling;
#[cfg(test)]
mod tests;
mod text;
mod walk;

use serde_json::Value;

pub use changes::changes;
pub use pointer::PointerError;
pub use spelling::Spelling;
pub use text::Text;

/// An object's members in order, duplicates included.
pub type Members = Vec<(Text, Json)>;

/// A JSON value that remembers how it was written, apart from whitespace.
#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    /// The number's text, which may lie outside binary64.
    Number(String),
    String(Text),
    Array(Vec<Json>),
    Object(Members),
    /// Bytes that are written as they are and need not be JSON.
    Raw(Vec<u8>),
}

impl Json {
    /// The member called `name`; the last one if there are several, as in most parsers.
    pub fn member(&self, name: &str) -> Option<&Json> {
        let Json::Object(members) = self else { return None };
        members.iter().rfind(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value)
    }

    /// [`member`](Self::member), without a copy.
    pub fn into_member(self, name: &str) -> Option<Json> {
        let Json::Object(members) = self else { return None };
        members.into_iter().rfind(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value)
    }

    /// The string, unless it holds a lone surrogate.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Json::String(text) => text.as_str(),
            _ => None,
        }
    }

    /// The correctly rounded number, which is infinite past the range of binary64.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Json::Number(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// Whether it is a number past the range of binary64.
    pub fn overflows(&self) -> bool {
        // Rounding is slow, and most numbers are far from that range.
        let may_be_large = |text: &str| {
            let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            exponent
                .parse::<i16>()
                .map_or(true, |power| digits.len() as i64 + i64::from(power) > 300)
        };
        matches!(self, Json::Number(text) if may_be_large(text))
            && self.as_f64().is_some_and(f64::is_infinite)
    }

    pub fn as_array(&self) -> Option<&[Json]> {
        match self {
            Json::Array(items) => Some(items),
            _ => None,
        }
    }

    /// The first name that occurs twice in one object, compared after decoding escapes.
    pub fn find_duplicate(&self) -> Option<&Text> {
        match self {
            Json::Array(items) => items.iter().find_map(Json::find_duplicate),
            Json::Object(members) => {
                /// Up to here, comparing names is faster than hashing them.
                const FEW: usize = 24;
                let mut seen = std::collections::HashSet::new();
                members.iter().enumerate().find_map(|(index, (name, value))| {
                    let is_new = match members.len() {
                        ..=FEW => members[..index].iter().all(|(earlier, _)| earlier != name),
                        _ => seen.insert(name),
                    };
                    if is_new { value.find_duplicate() } else { Some(name) }
                })
            }
            _ => None,
        }
    }

    /// The value without whitespace, every token as it was written.
    pub fn to_bytes(&self) -> Vec<u8> {
        Spelling::default().write(self)
    }

    /// The nearest `Value`, on which a schema gives the answer that it would give on `self`.
    ///
    /// Overflow becomes `±f64::MAX`, so that it fails bounds, and each lone surrogate gets its own
    /// substitute, so that names stay distinct. Duplicates are lost: look for them first.
    pub fn to_value(&self) -> Value {
        const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;
        match self {
            Json::Null => Value::Null,
            Json::Bool(value) => Value::Bool(*value),
            Json::Number(_) => match self.as_f64() {
                Some(n) if n.fract() == 0.0 && n.abs() <= EXACT_INTEGERS => Value::from(n as i64),
                Some(n) => Value::from(n.clamp(f64::MIN, f64::MAX)),
                None => Value::Null,
            },
            Json::String(text) => Value::String(text.with_substitutes()),
            Json::Array(items) => items.iter().map(Json::to_value).collect(),
            Json::Object(members) => {
                // `collect` would copy the members to sort them.
                let mut object = serde_json::Map::new();
                object.extend(
                    members.iter().map(|(name, value)| (name.with_substitutes(), value.to_value())),
                );
                object.into()
            }
            Json::Raw(bytes) => Json::parse(bytes).map_or(Value::Null, |json| json.to_value()),
        }
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Json {
        Json::String(text.into())
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Json {
        match value {
            Value::Null => Json::Null,
            Value::Bool(value) => Json::Bool(value),
            Value::Number(number) => Json::Number(number.to_string()),
            Value::String(text) => Json::String(text.into()),
            Value::Array(items) => Json::Array(items.into_iter().map(Json::from).collect()),
            Value::Object(members) => Json::Object(
                members.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            ),
        }
    }
}
