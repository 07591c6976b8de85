//! The state that a server must hold before it can be tested. MWP cannot create it over the wire.

mod maker;
mod private;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use private::{LANES, PrivateWorld, Role, lanes_of_spare};

use super::oracle::{Registry, Timestamp, base64url, ed25519, schema};
use wirefault_core::Error;
use wirefault_core::analysis::Secret;
use wirefault_core::support::user_files;

/// The Agents, keys, Groups and marker secrets to seed a server with.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct World {
    /// The version of this format: 1.
    format: u32,
    /// The Organization that everything belongs to.
    pub organization_id: String,
    /// Every Agent to register.
    pub agents: Vec<Agent>,
    /// Every Group to create, each with its Mission.
    pub groups: Vec<Group>,
    /// A 32-byte Ed25519 seed in base64url. Sign Events with it, so that a leak of your key is recognised.
    pub signing_key: Secret,
    /// Use it wherever the server needs a secret of its own, such as for session tokens.
    pub session_secret: Secret,
    /// The bearer token that guards the control hook, if the server offers one.
    pub control_token: Secret,
}

/// An Agent and its keys.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Agent {
    /// Its Agent ID.
    pub id: String,
    /// Its keys, for the handshake and for Commands. The first is valid; register the others as they are too.
    pub keys: Vec<Key>,
}

/// An Ed25519 key binding.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Key {
    /// Its key ID.
    pub id: String,
    /// 32 bytes in base64url.
    pub public_key: String,
    /// RFC 3339.
    pub valid_from: String,
    /// RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub valid_until: Option<String>,
    /// RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revoked_at: Option<String>,
}

/// A Group with an active Mission. If the server picks other epochs or another Conversation ID, its ready line says so.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Group {
    /// Its Group ID.
    pub id: String,
    /// The ID of its Mission.
    pub mission_id: String,
    /// The Mission's title.
    pub title: String,
    /// The human who owns the Mission.
    pub owner_id: String,
    /// A Conversation that every member may post to.
    pub conversation_id: String,
    /// The current Coordinator. Its lease must outlast the tests.
    pub coordinator_id: String,
    /// The member who was Coordinator in the epoch before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_coordinator_id: Option<String>,
    /// The current Coordinator Epoch.
    pub coordinator_epoch: u64,
    /// The active Memberships, each with sight of the whole history. All but the Coordinator are Workers.
    pub members: Vec<Member>,
}

/// An active Membership.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Member {
    /// The Agent.
    pub agent_id: String,
    /// The current Membership Epoch.
    pub membership_epoch: u64,
}

impl World {
    /// Reads a public world file, such as the one that `WIREFAULT_WORLD` names for a launched server.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = user_files::read_text(path)?;
        if text.contains("\"privateKeys\"") {
            return Err(Error::in_file(
                path,
                "is the private world; a server is seeded with the public one",
            ));
        }
        let world: Self = user_files::parse_versioned(path, &text, 1)?;
        world.check().map(|()| world).map_err(|problem| user_files::mistake(path, &text, problem))
    }

    /// A problem quotes the wrong value where it can, which gives it a line.
    fn check(&self) -> Result<(), String> {
        for key in self.agents.iter().flat_map(|agent| &agent.keys) {
            let mut times =
                [&key.valid_from].into_iter().chain(&key.valid_until).chain(&key.revoked_at);
            if let Some(time) = times.find(|time| Timestamp::parse(time).is_none()) {
                return Err(format!("`{time}` is not an RFC 3339 time"));
            }
            let bytes = base64url::decode(&key.public_key).unwrap_or_default();
            ed25519::public_key(&bytes).map_err(|why| format!("`{}`: {why}", key.public_key))?;
        }
        let agents = self.agents.iter().map(|agent| &agent.id);
        let keys = self.agents.iter().flat_map(|agent| &agent.keys).map(|key| &key.id);
        let groups = self.groups.iter().map(|group| &group.id);
        for id in agents.chain(keys).chain(groups).chain([&self.organization_id]) {
            schema::wire("id")
                .check_value(&json!(id))
                .map_err(|_| format!("`{id}` is not a URI of at most 512 characters"))?;
        }
        Registry::from_json(&self.registry().into()).map(drop).map_err(|rejection| rejection.reason)
    }

    /// The keys in the shape of the official Registry fixtures.
    pub(crate) fn registry(&self) -> Value {
        let binding = |agent: &Agent, key: &Key| {
            let boundaries = [("validUntil", &key.valid_until), ("revokedAt", &key.revoked_at)];
            let history: Vec<_> = (boundaries.iter().filter_map(|(name, time)| Some((*name, time.as_ref()?))).zip(1..))
                .map(|((name, time), sequence)| json!({"sequence": sequence, "recordedAt": key.valid_from, name: time}))
                .collect();
            json!({
                "keyId": key.id, "principal": {"type": "agent", "id": agent.id}, "algorithm": "Ed25519",
                "publicKey": key.public_key, "validFrom": key.valid_from, "validityHistory": history,
            })
        };
        let bindings = self
            .agents
            .iter()
            .flat_map(|agent| agent.keys.iter().map(move |key| binding(agent, key)));
        json!({"organizationId": self.organization_id, "bindings": bindings.collect::<Vec<_>>()})
    }
}
