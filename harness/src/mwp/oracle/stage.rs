use std::fmt;

use serde::{Deserialize, Serialize};

use super::code;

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
            Stage::Parse | Stage::Canonicalization => Some(code::PROTOCOL_VIOLATION),
            Stage::Schema => Some(code::SCHEMA_VALIDATION_FAILED),
            Stage::SignatureEnvelope
            | Stage::KeyResolution
            | Stage::Signature
            | Stage::Admission => Some(code::AUTH_INVALID_SIGNATURE),
            Stage::Complete => None,
        }
    }

    /// Whether a caller must be unable to tell failures here from those at the other such stages.
    pub(crate) fn collapses(self) -> bool {
        self.wire_code() == Some(code::AUTH_INVALID_SIGNATURE)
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
