//! Turns a step into exact bytes: variables, keys, and the valid frame that its edits start from.

use std::collections::BTreeMap;

use ed25519_dalek::SigningKey;
use serde_json::json;
use wirefault_core::json::Json;

use super::case::{FrameType, Variables};
use super::frame_rules::strings_by_pointer;
use super::observation::Request;
use super::options::{ChallengeForm, PayloadKind};
use super::target::Server;
use crate::mwp::faults::{self, Edit, EditError, FaultContext};
use crate::mwp::frames::{self, fresh_id, nonce};
use crate::mwp::oracle::{Kind, Stage, Timestamp, base64url, verify_conforming};
use crate::mwp::world::{Group, Role, lanes_of_spare};

/// A session, as far as building a frame needs it.
#[derive(Debug, Clone, Default)]
pub(super) struct Identity {
    pub role: Role,
    pub key_id: String,
    pub epoch: u64,
    pub token: String,
}

pub(super) struct LiveContext<'a> {
    server: &'a Server,
    lane: usize,
    identity: &'a Identity,
    labels: &'a BTreeMap<String, Variables>,
    pub variables: Variables,
}

impl<'a> LiveContext<'a> {
    /// The variables of a new Command.
    pub fn new(
        server: &'a Server,
        lane: usize,
        identity: &'a Identity,
        labels: &'a BTreeMap<String, Variables>,
    ) -> Self {
        let (group, agent) =
            (server.private_world.group(lane), server.private_world.agent(lane, identity.role));
        let chosen = server.options.groups.get(&group.id);
        let variables = [
            ("actionId", fresh_id()),
            ("correlationId", fresh_id()),
            ("messageId", fresh_id()),
            ("issuedAt", Timestamp::now().to_string()),
            ("content", "wirefault".into()),
            ("seconds", "600".into()),
            ("agentId", agent.id.clone()),
            ("keyId", identity.key_id.clone()),
            ("sessionEpoch", identity.epoch.to_string()),
            ("groupId", group.id.clone()),
            ("conversationId", conversation_id(server, lane)),
            ("membershipEpoch", membership_epoch(server, lane, &agent.id).to_string()),
            (
                "coordinatorEpoch",
                chosen
                    .and_then(|chosen| chosen.coordinator_epoch)
                    .unwrap_or(group.coordinator_epoch)
                    .to_string(),
            ),
        ];
        Self {
            server,
            lane,
            identity,
            labels,
            variables: variables.map(|(name, value)| (name.into(), value)).into(),
        }
    }

    /// Replaces variables. Each new value may read the old ones.
    pub fn set(&mut self, with: &Variables) -> Result<(), EditError> {
        let values: Result<Variables, EditError> =
            with.iter().map(|(name, value)| Ok((name.clone(), self.text(value)?))).collect();
        for (name, value) in values? {
            if name.ends_with("Epoch") && value == "0" {
                return Err(EditError::new(format!(
                    "a stale {name} cannot be sent while the current one is 1; seed the server with 2 or more"
                )));
            }
            self.variables.insert(name, value);
        }
        Ok(())
    }

    pub fn text(&self, template: &str) -> Result<String, EditError> {
        faults::expand_text(template, self)
    }

    pub fn command(&self, kind: PayloadKind, edits: &[Edit]) -> Result<Request, EditError> {
        let template = [
            r#"{"protocolVersion":"0.1","actionId":"${actionId}","actor":{"type":"agent","id":"${agentId}"},"sessionEpoch":${sessionEpoch},"#,
            r#""membershipEpoch":${membershipEpoch},"groupId":"${groupId}","#,
            kind.envelope(),
            match self.variables.contains_key("expectedRevision") {
                true => r#","expectedRevision":${expectedRevision}"#,
                false => "",
            },
            &format!(r#","kind":"{}","#, kind.name()),
            r#""correlationId":"${correlationId}","issuedAt":"${issuedAt}","payload":"#,
            self.server.options.payload(kind),
            "}",
        ];
        let command = Json::parse(self.text(&template.concat())?.as_bytes()).map_err(|error| {
            EditError::new(format!("the payload template of {} is not JSON: {error}", kind.name()))
        })?;
        let edits = &self.fitted(kind, edits);
        let signed = faults::sign_command(&command, edits, self)?;
        let mut frame = Json::from(frames::frame("COMMAND", json!({})));
        frame.set("/command", Json::Raw(signed.bytes))?;
        self.edited(&frame, edits)
    }

    /// Points edits of a Message's content to where the server's own payload template has it.
    fn fitted(&self, kind: PayloadKind, edits: &[Edit]) -> Vec<Edit> {
        let mut edits = edits.to_vec();
        for edit in &mut edits {
            if let Edit::Set { path, .. } | Edit::Remove { path, .. } | Edit::Repeat { path, .. } =
                edit
                && path == "/payload/content"
                && let Some(pointer) = self.content_pointer(kind)
            {
                *path = format!("/payload{pointer}");
            }
        }
        edits
    }

    fn content_pointer(&self, kind: PayloadKind) -> Option<String> {
        let marker = nonce();
        let template = self.server.options.payloads.get(&kind)?.replace("${content}", &marker);
        let payload = serde_json::from_str(&self.text(&template).ok()?).ok()?;
        strings_by_pointer(&payload)
            .into_iter()
            .find(|(_, text)| text.contains(&marker))
            .map(|(pointer, _)| pointer)
    }

    /// The bytes that a client signs in answer to `challenge`.
    pub fn transcript(&self, challenge: &str) -> Result<Vec<u8>, String> {
        let filled = |template| {
            self.text(template).map_err(|error| format!("the template of `challenge`: {error}"))
        };
        Ok(match &self.server.options.challenge {
            ChallengeForm::Decoded => {
                base64url::decode(challenge).ok_or("its challenge is not base64url")?
            }
            ChallengeForm::Text => challenge.into(),
            ChallengeForm::Bytes(template) => filled(template)?.into(),
            ChallengeForm::Jcs(template) => Json::parse(filled(template)?.as_bytes())
                .map_err(|error| format!("the template of `challenge` is not JSON: {error}"))?
                .to_lenient_jcs(),
        })
    }

    pub fn frame(&self, frame_type: FrameType, edits: &[Edit]) -> Result<Request, EditError> {
        let variable = |name: &str| self.variable(name).unwrap_or_else(nonce);
        let hello = |phase: &str| {
            let body = json!({"phase": phase, "agentId": variable("agentId"), "keyId": variable("keyId"), "clientNonce": variable("clientNonce")});
            frames::frame("HELLO", body)
        };
        let frame = match frame_type {
            FrameType::Command => return self.command(PayloadKind::Post, edits),
            FrameType::ClientInit => {
                let mut init = hello("client_init");
                init["supportedVersions"] = json!([frames::VERSION]);
                init
            }
            FrameType::ClientResponse => {
                let mut response = hello("client_response");
                response["serverNonce"] = variable("serverNonce").into();
                response["challengeSignature"] = self
                    .variable("challengeSignature")
                    .unwrap_or_else(|| base64url::encode([0; 64]))
                    .into();
                response
            }
            FrameType::Subscribe => subscribe(&[(variable("groupId"), 0)]),
            FrameType::Ack => {
                let cursors = json!([{"groupId": variable("groupId"), "sequence": 0}]);
                frames::frame(
                    "ACK",
                    json!({"acknowledgements": cursors, "sentAt": variable("issuedAt")}),
                )
            }
            FrameType::Ping => frames::ping(),
        };
        self.edited(&Json::from(frame), edits)
    }

    fn edited(&self, frame: &Json, edits: &[Edit]) -> Result<Request, EditError> {
        faults::edit_frame(frame, edits, self).map(Request::from)
    }
}

impl FaultContext for LiveContext<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        if let Some((label, name)) = name.split_once('.') {
            return self.labels.get(label)?.get(name).cloned();
        }
        let Self { server, lane, .. } = *self;
        let from_now = |seconds| Timestamp::now().plus_seconds(seconds).to_string();
        let second = lanes_of_spare(lane).start + 1;
        let other_lane = if lane == second { second + 1 } else { second };
        self.variables.get(name).or_else(|| self.labels.get("")?.get(name)).cloned().or_else(|| {
            Some(match name {
                "freshId" => fresh_id(),
                "freshNonce" => nonce(),
                "freshHex" => hex::encode(frames::random_bytes::<8>()),
                "sessionToken" => self.identity.token.clone(),
                "stale" => from_now(-server.options.stale_seconds()),
                "early" => from_now(server.options.early_seconds()),
                "deadline" => from_now(3600),
                "workerId" => server.private_world.agent(lane, Role::Worker).id.clone(),
                "peerId" => server.private_world.agent(lane, Role::Peer).id.clone(),
                "spareId" => server.private_world.agent(lane, Role::Spare).id.clone(),
                "guestId" => server.private_world.guest_id.clone(),
                "foreignGroupId" => server.private_world.foreign_group().id.clone(),
                "foreignConversationId" => {
                    conversation_in(server, server.private_world.foreign_group())
                }
                "cursor" => {
                    let cursors = server.cursors.lock().expect("no panic under the lock");
                    cursors
                        .get(&server.private_world.group(lane).id)
                        .copied()
                        .unwrap_or(0)
                        .to_string()
                }
                "earliestActionId" => {
                    let earliest = server.earliest_actions.lock().expect("no panic under the lock");
                    earliest.get(&self.variables["agentId"])?.clone()
                }
                "shortestLease" => server
                    .options
                    .shortest_lease
                    .filter(|seconds| *seconds > 0.0)
                    .unwrap_or(1.0)
                    .to_string(),
                "otherGroupId" => server.private_world.group(other_lane).id.clone(),
                "otherConversationId" => conversation_id(server, other_lane),
                "otherMembershipEpoch" => {
                    membership_epoch(server, other_lane, &self.variables["agentId"]).to_string()
                }
                _ => return None,
            })
        })
    }

    fn key(&self, role: &str) -> Option<(String, SigningKey)> {
        let agent = |role| self.server.private_world.agent(self.lane, role);
        let own = |index: usize| {
            agent(Role::Worker).keys.get(index).filter(|_| self.identity.role == Role::Worker)
        };
        let named = self.text(role).ok()?;
        let id = match role {
            "valid" => &self.identity.key_id,
            "expired" => &own(1)?.id,
            "revoked" => &own(2)?.id,
            "not-yet-valid" => &own(3)?.id,
            "other-agent" => {
                &agent(if self.identity.role == Role::Peer { Role::Worker } else { Role::Peer })
                    .keys[0]
                    .id
            }
            "unknown" => {
                return Some((fresh_id(), SigningKey::from_bytes(&frames::random_bytes())));
            }
            _ => &named,
        };
        Some((id.clone(), self.server.signing_keys.get(id)?.clone()))
    }
}

/// A SUBSCRIBE to these Groups, each after a sequence.
pub(super) fn subscribe(cursors: &[(String, u64)]) -> serde_json::Value {
    let groups: Vec<_> =
        cursors.iter().map(|(id, after)| json!({"groupId": id, "afterSequence": after})).collect();
    frames::frame("SUBSCRIBE", json!({"subscriptionId": fresh_id(), "groups": groups}))
}

fn conversation_id(server: &Server, lane: usize) -> String {
    conversation_in(server, server.private_world.group(lane))
}

fn conversation_in(server: &Server, group: &Group) -> String {
    server
        .options
        .groups
        .get(&group.id)
        .and_then(|chosen| chosen.conversation_id.as_ref())
        .unwrap_or(&group.conversation_id)
        .clone()
}

fn membership_epoch(server: &Server, lane: usize, agent_id: &str) -> u64 {
    let group = server.private_world.group(lane);
    let chosen = server
        .options
        .groups
        .get(&group.id)
        .and_then(|chosen| chosen.membership_epochs.get(agent_id));
    let seeded = group
        .members
        .iter()
        .find(|member| member.agent_id == agent_id)
        .map(|member| &member.membership_epoch);
    chosen.or(seeded).copied().unwrap_or(1)
}

/// Where the oracle stops on a frame that a client sends.
pub(super) fn oracle_stage(server: &Server, request: &Request) -> Stage {
    // The frame's schema holds the Command's.
    let verified = request.as_frame().and_then(|frame| {
        let verify = |command| verify_conforming(Kind::Command, command, Ok(&server.registry));
        frame.member("command").map(verify).transpose().map_err(|rejection| rejection.stage)
    });
    verified.err().unwrap_or(Stage::Complete)
}
