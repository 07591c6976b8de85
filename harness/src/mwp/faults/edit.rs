//! The vocabulary of edits.

use serde::{Deserialize, Serialize};
use wirefault_core::json::Spelling;

use super::forge::{Forgery, SignedBytes};

/// What an edit changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Target {
    /// The document before it is signed.
    #[default]
    Content,
    /// The document after it is signed.
    Signed,
    /// The WebSocket frame around the document.
    Frame,
    /// The Registry evidence.
    Registry,
    /// The First-Admission Record.
    Record,
}

/// One of the two protected times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WhichTime {
    /// The document's own, such as `issuedAt`.
    Document,
    /// `signature.createdAt`.
    Signature,
}

/// One change. A `path` is a JSON pointer. Paths and values may hold `${...}` templates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "op", rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Edit {
    /// Replaces or adds a value. `value` is JSON text, and is written as it is if it is malformed.
    Set {
        #[serde(default, skip_serializing_if = "is_default")]
        on: Target,
        path: String,
        value: String,
    },
    /// Removes a member or an item.
    Remove {
        #[serde(default, skip_serializing_if = "is_default")]
        on: Target,
        path: String,
    },
    /// Puts a duplicate before a member, so that a parser that keeps the last one sees no change.
    Repeat {
        #[serde(default, skip_serializing_if = "is_default")]
        on: Target,
        path: String,
        /// The duplicate's name as JSON text, to spell it differently.
        #[serde(default, skip_serializing_if = "is_default")]
        name: Option<String>,
        /// The duplicate's value as JSON text, if it differs.
        #[serde(default, skip_serializing_if = "is_default")]
        value: Option<String>,
    },
    /// Shifts or respells both protected times.
    Time {
        #[serde(default, skip_serializing_if = "is_default")]
        on: Target,
        /// Seconds to add.
        #[serde(default, skip_serializing_if = "is_default")]
        shift: i64,
        /// The new text, from `${date}`, `${clock}` and `${fraction}` of the shifted time in UTC.
        #[serde(default, skip_serializing_if = "is_default")]
        form: Option<String>,
        /// Leaves the other time alone.
        #[serde(default, skip_serializing_if = "is_default")]
        only: Option<WhichTime>,
    },
    /// Signs with the key of `valid`, `expired`, `revoked`, `not-yet-valid`, `unknown` or `other-agent`.
    Key {
        role: String,
        /// The role whose key ID the signature names, if it is another.
        #[serde(default, skip_serializing_if = "is_default")]
        claim: Option<String>,
    },
    /// Signs in another way, or over other bytes.
    Sign {
        #[serde(default, skip_serializing_if = "is_default")]
        forgery: Option<Forgery>,
        #[serde(default, skip_serializing_if = "is_default")]
        over: Option<SignedBytes>,
    },
    /// Writes the same value differently.
    Spell {
        #[serde(default, skip_serializing_if = "is_default")]
        on: Target,
        spelling: Spelling,
    },
    /// Adds bytes at the start.
    Prepend {
        #[serde(default, skip_serializing_if = "is_default")]
        on: Target,
        value: String,
    },
    /// Adds bytes at the end.
    Append {
        #[serde(default, skip_serializing_if = "is_default")]
        on: Target,
        value: String,
    },
    /// Drops this many bytes from the end.
    Truncate {
        #[serde(default, skip_serializing_if = "is_default")]
        on: Target,
        bytes: usize,
    },
    /// Replaces the first occurrence of `find`, or else all the bytes.
    Replace {
        #[serde(default, skip_serializing_if = "is_default")]
        on: Target,
        #[serde(default, skip_serializing_if = "is_default")]
        find: Option<String>,
        value: String,
    },
    /// Sends the frame as a binary WebSocket message.
    Binary,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Edit {
    pub(crate) fn target(&self) -> Target {
        match self {
            Edit::Set { on, .. }
            | Edit::Remove { on, .. }
            | Edit::Repeat { on, .. }
            | Edit::Time { on, .. }
            | Edit::Spell { on, .. }
            | Edit::Prepend { on, .. }
            | Edit::Append { on, .. }
            | Edit::Truncate { on, .. }
            | Edit::Replace { on, .. } => *on,
            Edit::Key { .. } | Edit::Sign { .. } => Target::Content,
            Edit::Binary => Target::Frame,
        }
    }

    /// Whether it works on serialized bytes. On a live server, such an edit of the document hits
    /// the whole frame, because that is the one JSON text that the server parses.
    pub(crate) fn is_byte_level(&self) -> bool {
        matches!(
            self,
            Edit::Prepend { .. }
                | Edit::Append { .. }
                | Edit::Truncate { .. }
                | Edit::Replace { .. }
        )
    }
}
