//! What a Tenon client is asked to do.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The task of `tenon-client`: send one intent.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "TenonTask"))]
pub(crate) struct Task {
    /// The version of this contract: 1.
    pub format: u32,
    /// The scripted control plane. `TENON_SOCKET_PATH` names it too.
    pub socket: PathBuf,
    pub kind: Kind,
    pub params: Params,
}

/// What counts as success.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// The intent, which a person must confirm by policy, was done.
    Send,
    /// The condition was met.
    Wait,
    /// Every page was read, by sending each `nextCursor` as the input's `cursor`.
    Walk,
}

/// The parameters of `intent.send`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Params {
    pub name: String,
    pub input: Value,
    pub scope: Map<String, Value>,
    pub timeout_ms: u64,
}
