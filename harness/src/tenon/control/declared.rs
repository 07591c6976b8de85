//! What only the target's owner can know, from the ready line or the configuration.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use wirefault_core::analysis::{SHORTEST_SECRET, Secret};
use wirefault_core::settings::PathSetting;

/// A `tenon-cli` binary to test beside the socket.
pub(super) const CLI: PathSetting = PathSetting { key: "cli", variable: None };

/// The others.
pub(super) const KEYS: &[&str] =
    &["prompts", "hidden", "secrets", "keyed", "declined", "unanswered"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Declared {
    /// Permission prompts are on, and nobody answers them.
    pub prompts: bool,
    pub cli: Option<PathBuf>,
    /// Intents that exist and that the CLI principal may not call, beyond the core ones.
    pub hidden: Vec<String>,
    /// Values that no error may hold.
    #[serde(deserialize_with = "findable")]
    pub secrets: Vec<Secret>,
    pub keyed: Option<KeyedCall>,
    /// A call whose question a person declines.
    pub declined: Option<Call>,
    /// A call that always asks for confirmation, which nobody gives.
    pub unanswered: Option<Call>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Call {
    pub name: String,
    pub input: Value,
}

/// Two valid calls of one keyed intent.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KeyedCall {
    pub name: String,
    pub input: Value,
    pub other_input: Value,
}

fn findable<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Secret>, D::Error> {
    let secrets = Vec::<Secret>::deserialize(deserializer)?;
    match secrets.iter().all(|secret| secret.expose().len() >= SHORTEST_SECRET) {
        true => Ok(secrets),
        false => Err(serde::de::Error::custom(format!(
            "a secret under {SHORTEST_SECRET} bytes would match by chance"
        ))),
    }
}
