//! RFC 8785 canonical bytes.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Json, Text};

/// Why a value lies outside the data model of RFC 8785.
#[derive(Debug)]
pub enum DataModelError {
    Overflow,
    LoneSurrogate,
    Duplicate,
    Raw,
}

impl fmt::Display for DataModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Overflow => "a number is outside the range of binary64",
            Self::LoneSurrogate => "a string holds a lone surrogate",
            Self::Duplicate => "an object repeats a member name",
            Self::Raw => "the value holds raw bytes",
        })
    }
}

impl Json {
    pub fn to_jcs(&self) -> Result<Vec<u8>, DataModelError> {
        if self.find_duplicate().is_some() {
            return Err(DataModelError::Duplicate);
        }
        // serde_jcs would write a nested infinity as `null`.
        self.check_scalars()?;
        Ok(serde_jcs::to_vec(&Checked(self)).expect("a value in the data model serializes"))
    }

    /// What a careless canonicalizer writes: `to_jcs` where that succeeds; otherwise the last
    /// duplicate wins, overflow is `null` and a lone surrogate is escaped, as in ECMAScript.
    ///
    /// Cases are signed with this and the oracle uses `to_jcs`, so each is a check on the other.
    pub fn to_lenient_jcs(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write_leniently(&mut out);
        out
    }

    fn write_leniently(&self, out: &mut Vec<u8>) {
        let write_text = |text: &Text, out: &mut Vec<u8>| {
            out.push(b'"');
            out.extend_from_slice(text.minimal_spelling().as_bytes());
            out.push(b'"');
        };
        match self {
            Json::Number(_) => {
                let number = self.as_f64().filter(|number| number.is_finite());
                serde_jcs::to_writer(out, &number).expect("a Vec takes every finite number");
            }
            Json::String(text) => write_text(text, out),
            Json::Array(items) => write_list(*b"[]", items, out, Json::write_leniently),
            Json::Object(members) => {
                let mut last_first: Vec<_> = members.iter().rev().collect();
                last_first.sort_by(|a, b| a.0.cmp_units(&b.0));
                last_first.dedup_by(|a, b| a.0 == b.0);
                write_list(*b"{}", &last_first, out, |(name, value), out| {
                    write_text(name, out);
                    out.push(b':');
                    value.write_leniently(out);
                });
            }
            _ => out.extend(self.to_bytes()),
        }
    }

    fn check_scalars(&self) -> Result<(), DataModelError> {
        let check_text = |text: &Text| text.as_str().map(drop).ok_or(DataModelError::LoneSurrogate);
        match self {
            Json::Null | Json::Bool(_) => Ok(()),
            Json::Number(_) if self.overflows() => Err(DataModelError::Overflow),
            Json::Number(_) => Ok(()),
            Json::String(text) => check_text(text),
            Json::Array(items) => items.iter().try_for_each(Json::check_scalars),
            Json::Object(members) => members.iter().try_for_each(|(name, value)| {
                check_text(name).and_then(|()| value.check_scalars())
            }),
            Json::Raw(_) => Err(DataModelError::Raw),
        }
    }
}

fn write_list<T>(
    [open, close]: [u8; 2],
    items: &[T],
    out: &mut Vec<u8>,
    write: impl Fn(&T, &mut Vec<u8>),
) {
    out.push(open);
    for (index, item) in items.iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        write(item, out);
    }
    out.push(close);
}

/// Serialized directly, since features of serde_json in a user's build change what `Value` writes.
struct Checked<'a>(&'a Json);

impl Serialize for Checked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Json::Null | Json::Raw(_) => serializer.serialize_unit(),
            Json::Bool(value) => serializer.serialize_bool(*value),
            Json::Number(_) => self.0.as_f64().serialize(serializer),
            Json::String(text) => text.as_str().serialize(serializer),
            Json::Array(items) => serializer.collect_seq(items.iter().map(Checked)),
            Json::Object(members) => serializer.collect_map(
                members
                    .iter()
                    .map(|(name, value)| (name.as_str().unwrap_or_default(), Checked(value))),
            ),
        }
    }
}
