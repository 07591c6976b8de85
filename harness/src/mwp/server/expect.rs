//! The answers that a step can expect.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::observation::Answer;
use crate::mwp::oracle::schema;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(test, schemars(with = "String"))]
pub(super) enum Expected {
    /// A receipt, a `server_accept`, or the reply to a PING.
    Accepted,
    /// A receipt, and no second transition.
    OriginalReceipt,
    /// An error with any code.
    Rejected,
    /// No answer, and the connection goes on.
    Ignored,
    /// The connection ends without an error, with this close code if one is given.
    Closed(Option<u16>),
    Code(String),
}

const PRESSURE_CODES: [&str; 2] = ["RATE_LIMITED", "BACKPRESSURE"];

pub(super) fn is_pressure(error: &Value) -> bool {
    PRESSURE_CODES.iter().any(|code| error["code"] == *code)
}

const WORDS: [(&str, Expected); 8] = [
    ("accepted", Expected::Accepted),
    ("original-receipt", Expected::OriginalReceipt),
    ("rejected", Expected::Rejected),
    ("ignored", Expected::Ignored),
    ("closed", Expected::Closed(None)),
    ("closed-1003", Expected::Closed(Some(1003))),
    ("closed-1007", Expected::Closed(Some(1007))),
    ("closed-1008", Expected::Closed(Some(1008))),
];

impl Expected {
    pub fn code(code: &str) -> Self {
        Self::Code(code.into())
    }

    pub fn is_pressure(&self) -> bool {
        matches!(self, Self::Code(code) if PRESSURE_CODES.contains(&code.as_str()))
    }

    pub fn is_met_by(&self, answer: &Answer) -> bool {
        match (self, answer) {
            (Self::Accepted | Self::OriginalReceipt, Answer::Accepted(_)) => true,
            (Self::Rejected, Answer::Error(_)) | (Self::Ignored, Answer::Ignored) => true,
            (Self::Closed(code), Answer::Closed(close)) => {
                close.our_objection.is_none() && (code.is_none() || *code == close.code)
            }
            (Self::Code(code), Answer::Error(error)) => error["code"] == *code,
            _ => false,
        }
    }
}

/// Whether no right answer grants the request.
pub(super) fn must_be_refused(expect: &[Expected]) -> bool {
    !expect
        .iter()
        .any(|expected| matches!(expected, Expected::Accepted | Expected::OriginalReceipt))
}

/// `A`, `A or B`, and so on.
pub(super) fn either(expected: &[Expected]) -> String {
    expected.iter().map(Expected::to_string).collect::<Vec<_>>().join(" or ")
}

impl fmt::Display for Expected {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => formatter.write_str(code),
            _ => formatter.write_str(
                WORDS
                    .iter()
                    .find(|(_, meaning)| meaning == self)
                    .map_or("closed", |(word, _)| word),
            ),
        }
    }
}

impl From<Expected> for String {
    fn from(expected: Expected) -> Self {
        expected.to_string()
    }
}

impl TryFrom<String> for Expected {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match WORDS.iter().find(|(word, _)| *word == text) {
            Some((_, meaning)) => Ok(meaning.clone()),
            None if schema::wire("error-code").check_value(&text.as_str().into()).is_ok() => {
                Ok(Self::Code(text))
            }
            None => Err(format!(
                "`{text}` is neither an MWP error code nor one of {}",
                WORDS.map(|(word, _)| word).join(", ")
            )),
        }
    }
}
