//! The server's side of MWP without any I/O: sessions, Groups, transitions and Events.
//!
//! It holds only as much of the protocol as the error contract needs. The reference server and the
//! scripted server of the client suite are both built on it.

mod commands;
mod handshake;
mod refusal;
mod work;

use std::collections::HashMap;

pub(crate) use commands::{Receipt, Request};
use ed25519_dalek::{Signer, SigningKey};
pub(crate) use handshake::{Challenge, Session};
pub(crate) use refusal::{Cause, Refusal};
use serde_json::{Value, json};
use wirefault_core::json::Json;

use super::frames::{self, VERSION};
use super::oracle::{Timestamp, base64url};
use super::world::World;

/// How far `issuedAt` may lie from the present.
pub(crate) const FRESHNESS_SECONDS: i64 = 300;
const SERVICE_ID: &str = "urn:wirefault:service:group-authority";

pub(crate) struct Authority {
    signing_key: SigningKey,
    pub session_epochs: HashMap<String, u64>,
    pub groups: HashMap<String, Group>,
    /// By [`Request::identity`].
    pub receipts: HashMap<String, Receipt>,
}

pub(crate) struct Group {
    pub title: String,
    pub coordinator_id: String,
    pub coordinator_epoch: u64,
    former_coordinator_id: Option<String>,
    pub membership_epochs: HashMap<String, u64>,
    /// Of the Mission and its Memberships.
    pub revision: u64,
    /// Each as JSON text. The sequence of `events[n]` is `n + 1`.
    pub events: Vec<String>,
    work: HashMap<String, work::WorkItem>,
}

impl Authority {
    pub fn new(world: &World) -> Self {
        let group = |group: &super::world::Group| Group {
            title: group.title.clone(),
            coordinator_id: group.coordinator_id.clone(),
            coordinator_epoch: group.coordinator_epoch,
            former_coordinator_id: group.former_coordinator_id.clone(),
            membership_epochs: group
                .members
                .iter()
                .map(|member| (member.agent_id.clone(), member.membership_epoch))
                .collect(),
            revision: 1,
            events: Vec::new(),
            work: HashMap::new(),
        };
        let seed =
            base64url::decode(world.signing_key.expose()).and_then(|seed| seed.try_into().ok());
        Self {
            signing_key: SigningKey::from_bytes(&seed.unwrap_or_else(frames::random_bytes)),
            session_epochs: HashMap::new(),
            groups: world.groups.iter().map(|seeded| (seeded.id.clone(), group(seeded))).collect(),
            receipts: HashMap::new(),
        }
    }

    /// Refuses a Group that `agent_id` may not know of. Both refusals must look alike on the wire.
    pub fn check_access(&self, agent_id: &str, group_id: &str) -> Result<(), Refusal> {
        match self.groups.get(group_id) {
            None => Err(Cause::NoSuchGroup.because("the Group does not exist")),
            Some(group) if group.membership_epochs.contains_key(agent_id) => Ok(()),
            Some(_) => Err(Cause::NotMember.because("the Agent has no Membership")),
        }
    }

    /// Appends a signed Event caused by `command` to that Command's Group, and returns its sequence.
    /// The payload's `revision`, if it has one, is the aggregate's.
    pub fn append(&mut self, command: &Value, kind: &str, payload: Value) -> usize {
        let group_id = frames::text(&command["groupId"]);
        let sequence = self.groups[group_id].events.len() + 1;
        let revision = payload.get("revision").cloned().unwrap_or(sequence.into());
        let event = self.signed_event(json!({
            "protocolVersion": VERSION, "eventId": frames::fresh_id(), "groupId": group_id,
            "sequence": sequence, "aggregateRevision": revision, "kind": kind, "actor": command["actor"],
            "cause": {"type": "command", "id": command["actionId"]}, "correlationId": command["correlationId"],
            "payload": payload,
        }));
        self.groups.get_mut(group_id).expect("access was checked").events.push(event.to_string());
        sequence
    }

    /// The EVENT frame that tells of a new session. It belongs to no Group.
    pub fn session_opened(&self, session: &Session) -> Value {
        let event = self.signed_event(json!({
            "protocolVersion": VERSION, "eventId": frames::fresh_id(),
            "kind": "ext.missionweaveprotocol.identity.session_opened",
            "actor": {"type": "service", "id": SERVICE_ID},
            "cause": {"type": "policy", "id": frames::fresh_id()}, "correlationId": frames::fresh_id(),
            "payload": {"agentId": session.agent_id},
        }));
        frames::frame("EVENT", json!({"event": event}))
    }

    fn signed_event(&self, mut event: Value) -> Value {
        let now = Timestamp::now().to_string();
        event["occurredAt"] = json!(now);
        event["acceptedBy"] = json!({"type": "service", "id": SERVICE_ID});
        let signature =
            self.signing_key.sign(&Json::from(event.clone()).to_lenient_jcs()).to_bytes();
        event["signature"] = json!({
            "algorithm": "Ed25519", "keyId": format!("{SERVICE_ID}:key"), "createdAt": now, "value": base64url::encode(signature),
        });
        event
    }
}

impl Group {
    /// The EVENT frame of the Event with this sequence.
    pub fn event_frame(&self, sequence: usize) -> Value {
        let event: Value = serde_json::from_str(&self.events[sequence - 1]).expect("we wrote it");
        frames::frame("EVENT", json!({"event": event}))
    }
}
