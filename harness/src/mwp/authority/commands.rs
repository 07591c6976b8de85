//! What happens to a Command once it has been verified.

use serde_json::{Value, json};

use super::{Authority, Cause, FRESHNESS_SECONDS, Group, Refusal, Session};
use crate::mwp::frames::{integer, primary_event_kind, text};
use crate::mwp::oracle::Timestamp;

/// A verified Command.
pub(crate) struct Request<'a> {
    pub command: &'a Value,
    pub session: &'a Session,
    /// What makes two Commands the same action.
    pub identity: String,
    /// What makes two Commands the same content.
    pub fingerprint: String,
    /// Rules that are not enforced. A correct server has none.
    pub waived: &'a [Cause],
}

#[derive(Debug, Clone)]
pub(crate) struct Receipt {
    pub group_id: String,
    pub sequence: usize,
    /// Whether an earlier request made the transition.
    pub is_repeat: bool,
    fingerprint: String,
}

impl<'a> Request<'a> {
    pub fn new(command: &'a Value, session: &'a Session, signing_hash: String) -> Self {
        let identity = format!("{} {}", text(&command["actor"]["id"]), text(&command["actionId"]));
        Self { command, session, identity, fingerprint: signing_hash, waived: &[] }
    }

    pub(super) fn demand(&self, holds: bool, cause: Cause, otherwise: &str) -> Result<(), Refusal> {
        if holds || self.waived.contains(&cause) { Ok(()) } else { Err(cause.because(otherwise)) }
    }

    pub(super) fn demand_revision(&self, current: u64) -> Result<(), Refusal> {
        let expected = integer(&self.command["expectedRevision"]).unwrap_or(current);
        self.demand(expected == current, Cause::Revision, "the revision has moved on")
            .map_err(|refusal| Refusal { current_revision: Some(current), ..refusal })
    }
}

impl Authority {
    /// Applies the Command, finds its earlier receipt, or refuses it and changes nothing.
    pub fn perform(&mut self, request: &Request) -> Result<Receipt, Refusal> {
        let Request { command, session, .. } = request;
        request.demand(
            command["actor"]["id"] == session.agent_id,
            Cause::Forbidden,
            "the actor is not the session's Agent",
        )?;
        request.demand(
            !self.is_fenced(session),
            Cause::StaleSession,
            "the connection is fenced",
        )?;
        if let Some(receipt) = self.receipts.get(&request.identity) {
            request.demand(
                receipt.fingerprint == request.fingerprint,
                Cause::Collision,
                "the content differs",
            )?;
            return Ok(Receipt { is_repeat: true, ..receipt.clone() });
        }
        self.check_envelope(request)?;

        let (kind, group_id) = (text(&command["kind"]), text(&command["groupId"]));
        let event_kind = primary_event_kind(kind)
            .ok_or_else(|| Cause::InvalidCommand.because("this server lacks that kind"))?;
        let payload =
            self.groups.get_mut(group_id).expect("access was checked").transition(request)?;
        let sequence = self.append(command, event_kind, payload);
        let receipt = Receipt {
            group_id: group_id.into(),
            sequence,
            is_repeat: false,
            fingerprint: request.fingerprint.clone(),
        };
        self.receipts.insert(request.identity.clone(), receipt.clone());
        Ok(receipt)
    }

    /// Whether its time, epochs and extensions are acceptable now.
    pub fn check_envelope(&self, request: &Request) -> Result<(), Refusal> {
        let Request { command, session, .. } = request;
        let now = Timestamp::now();
        let window = now.plus_seconds(-FRESHNESS_SECONDS)..=now.plus_seconds(FRESHNESS_SECONDS);
        let is_fresh = Timestamp::parse(text(&command["issuedAt"]))
            .is_some_and(|issued| window.contains(&issued));
        request.demand(is_fresh, Cause::Freshness, "issuedAt is outside the freshness window")?;
        request.demand(
            integer(&command["sessionEpoch"]) == Some(session.epoch),
            Cause::StaleSession,
            "the Session Epoch is not current",
        )?;

        let group_id = text(&command["groupId"]);
        match self.check_access(&session.agent_id, group_id) {
            Err(refusal)
                if refusal.cause == Cause::NotMember
                    && request.waived.contains(&Cause::NotMember) => {}
            access => access?,
        }
        let current = self.groups[group_id].membership_epochs.get(&session.agent_id);
        let is_current =
            current.is_none_or(|&epoch| integer(&command["membershipEpoch"]) == Some(epoch));
        request.demand(
            is_current,
            Cause::StaleMembership,
            "the Membership Epoch is not current",
        )?;

        let mut extensions =
            command["extensions"].as_object().into_iter().flat_map(|all| all.values());
        request.demand(
            extensions.all(|one| one["critical"] != true),
            Cause::CriticalExtension,
            "no extension is supported",
        )
    }
}

impl Group {
    /// Returns the payload of the Event.
    fn transition(&mut self, request: &Request) -> Result<Value, Refusal> {
        let payload = &request.command["payload"];
        match text(&request.command["kind"]) {
            "message.post" => {
                request.demand(
                    payload["content"].is_string(),
                    Cause::InvalidCommand,
                    "the Message has no content",
                )?;
                Ok(json!({"messageId": payload["messageId"], "content": payload["content"]}))
            }
            "mission.renew_coordinator" => {
                self.demand_coordinator(request)?;
                request.demand_revision(self.revision)?;
                self.revision += 1;
                Ok(json!({"coordinatorEpoch": self.coordinator_epoch, "revision": self.revision}))
            }
            "membership.change" => {
                self.demand_coordinator(request)?;
                request.demand_revision(self.revision)?;
                self.revision += 1;
                let epoch = self
                    .membership_epochs
                    .entry(text(&payload["principal"]["id"]).into())
                    .or_default();
                *epoch += 1;
                Ok(
                    json!({"principal": payload["principal"], "membershipEpoch": epoch, "revision": self.revision}),
                )
            }
            _ => self.work_transition(request),
        }
    }

    pub(super) fn demand_coordinator(&self, request: &Request) -> Result<(), Refusal> {
        let agent_id = &request.session.agent_id;
        let was_replaced = self.former_coordinator_id.as_ref() == Some(agent_id);
        request.demand(
            *agent_id == self.coordinator_id || was_replaced,
            Cause::Forbidden,
            "the Agent is not the Coordinator",
        )?;
        let is_current = !was_replaced
            && integer(&request.command["coordinatorEpoch"]) == Some(self.coordinator_epoch);
        request.demand(is_current, Cause::StaleCoordinator, "the Coordinator Epoch is not current")
    }
}
