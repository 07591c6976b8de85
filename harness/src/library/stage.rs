//! The stages at which a library can refuse a document, and the code of each (MWP-SDV-018).

use std::fmt;

use serde::{Deserialize, Serialize};
use wirefault_core::json::Json;

pub(crate) const AUTH_INVALID_SIGNATURE: &str = "AUTH_INVALID_SIGNATURE";
const PROTOCOL_VIOLATION: &str = "PROTOCOL_VIOLATION";
const SCHEMA_VALIDATION_FAILED: &str = "SCHEMA_VALIDATION_FAILED";

/// Where verification stops. Stages compare in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Stage {
    Parse,
    Schema,
    SignatureEnvelope,
    KeyResolution,
    Canonicalization,
    Signature,
    Admission,
    /// Nothing failed.
    Complete,
}

impl Stage {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Stage::Parse => "parse",
            Stage::Schema => "schema",
            Stage::SignatureEnvelope => "signature-envelope",
            Stage::KeyResolution => "key-resolution",
            Stage::Canonicalization => "canonicalization",
            Stage::Signature => "signature",
            Stage::Admission => "admission",
            Stage::Complete => "complete",
        }
    }

    /// The public code of a failure here; none for `Complete`.
    pub(crate) fn wire_code(self) -> Option<&'static str> {
        match self {
            Stage::Parse | Stage::Canonicalization => Some(PROTOCOL_VIOLATION),
            Stage::Schema => Some(SCHEMA_VALIDATION_FAILED),
            Stage::SignatureEnvelope
            | Stage::KeyResolution
            | Stage::Signature
            | Stage::Admission => Some(AUTH_INVALID_SIGNATURE),
            Stage::Complete => None,
        }
    }

    /// Whether a caller must be unable to tell failures here from those at the other such stages.
    pub(crate) fn collapses(self) -> bool {
        self.wire_code() == Some(AUTH_INVALID_SIGNATURE)
    }

    pub(crate) fn reject(self, reason: impl fmt::Display) -> Rejection {
        Rejection { stage: self, reason: reason.to_string() }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The protected diagnostic. It is not `Serialize`, so that it cannot slip into a frame.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{stage}: {reason}")]
pub(crate) struct Rejection {
    pub(crate) stage: Stage,
    pub(crate) reason: String,
}

/// Stage 1.
pub(crate) fn parse(bytes: &[u8]) -> Result<Json, Rejection> {
    let document = Json::parse(bytes).map_err(|error| Stage::Parse.reject(error))?;
    match document.find_duplicate() {
        Some(name) => Err(Stage::Parse.reject(format!("the member {name} is repeated"))),
        None => Ok(document),
    }
}
