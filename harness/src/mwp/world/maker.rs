//! Makes a world's Agents, keys and Groups.

use std::collections::BTreeMap;

use ed25519_dalek::SigningKey;
use wirefault_core::analysis::Secret;

use super::{Agent, Group, Key, Member};
use crate::mwp::frames::{fresh_id, random_bytes};
use crate::mwp::oracle::{Timestamp, base64url};

/// Stale epochs need a lower one that the schema still allows.
const FIRST_EPOCH: u64 = 2;
const DAY: i64 = 86_400;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Validity {
    Valid,
    Expired,
    Revoked,
    NotYetValid,
}

#[derive(Default)]
pub(super) struct Maker {
    /// Lets one server hold several worlds.
    pub prefix: String,
    pub agents: Vec<Agent>,
    pub groups: Vec<Group>,
    pub private_keys: BTreeMap<String, Secret>,
}

impl Maker {
    pub fn id(&self, name: &str) -> String {
        format!("urn:wirefault:{}:{name}", self.prefix)
    }

    pub fn agent(&mut self, name: &str, keys: &[Validity]) -> String {
        let keys = keys.iter().map(|&validity| self.key(validity)).collect();
        self.agents.push(Agent { id: self.id(name), keys });
        self.id(name)
    }

    /// Key IDs are opaque and of one length, so that an echo of one says nothing about its kind.
    fn key(&mut self, validity: Validity) -> Key {
        let in_days =
            |days| format!("{}T00:00:00Z", Timestamp::now().plus_seconds(days * DAY).date());
        let (id, seed) = (fresh_id(), random_bytes());
        self.private_keys.insert(id.clone(), Secret::new(base64url::encode(seed)));
        Key {
            id,
            public_key: base64url::encode(SigningKey::from_bytes(&seed).verifying_key()),
            valid_from: in_days(if validity == Validity::NotYetValid { 36_500 } else { -400 }),
            valid_until: (validity == Validity::Expired).then(|| in_days(-30)),
            revoked_at: (validity == Validity::Revoked).then(|| in_days(-30)),
        }
    }

    /// The first of `workers` is the former Coordinator.
    pub fn group(&mut self, title: String, coordinator_id: &String, workers: &[&String]) -> String {
        let id = fresh_id();
        let member = |agent_id: &&String| Member {
            agent_id: agent_id.to_string(),
            membership_epoch: FIRST_EPOCH,
        };
        self.groups.push(Group {
            id: id.clone(),
            mission_id: fresh_id(),
            title,
            owner_id: self.id("owner"),
            conversation_id: format!("{id}:mission"),
            coordinator_id: coordinator_id.clone(),
            former_coordinator_id: workers.first().map(|id| id.to_string()),
            coordinator_epoch: FIRST_EPOCH,
            members: [coordinator_id].iter().chain(workers).map(member).collect(),
        });
        id
    }
}
