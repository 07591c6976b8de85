//! What an MWP client is asked to do.

use serde::{Deserialize, Serialize};
use wirefault_core::analysis::Secret;

/// The task of `mwp-client`: post one Message with a `message.post` Command.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, schemars(rename = "MwpTask"))]
pub(crate) struct Task {
    /// The version of this contract: 1.
    pub format: u32,
    /// The scripted server: `ws://` on loopback.
    pub url: String,
    /// The Agent to act as.
    pub agent_id: String,
    /// Its key, for the handshake and for Commands.
    pub key_id: String,
    /// The 32-byte Ed25519 seed of that key, in base64url.
    pub private_key: Secret,
    /// The Group to post in.
    pub group_id: String,
    /// The Agent's Membership Epoch, until a `membership.changed` Event gives another.
    pub membership_epoch: u64,
    /// A Command has expired once its `issuedAt` is older than this.
    pub freshness_seconds: u64,
    /// How long to wait for the answer to a Command before taking it for lost.
    pub reply_timeout_ms: u64,
    pub payload: Message,
}

/// The payload of the Command.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Message {
    pub message_id: String,
    pub conversation_id: String,
    pub content: String,
}
