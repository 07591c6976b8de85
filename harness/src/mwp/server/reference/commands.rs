//! A Command from verification to its receipt.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use wirefault_core::json::Json;

use super::session::Conversation;
use super::{Core, State};
use crate::mwp::authority::{Cause, Refusal, Request, Session};
use crate::mwp::frames::{fresh_id, integer, text};
use crate::mwp::oracle::stages;

/// Messages an Agent may post in a window, under the `rate-limit` variant.
pub(super) const RATE_LIMIT: (u8, Duration) = (15, Duration::from_secs(2));

/// Defects that are nothing but a rule left out.
const SKIPPED_RULES: &[(&str, Cause)] = &[
    ("freshness-unchecked", Cause::Freshness),
    ("session-epoch-unchecked", Cause::StaleSession),
    ("membership-unchecked", Cause::NotMember),
    ("membership-epoch-unchecked", Cause::StaleMembership),
    ("coordinator-epoch-unchecked", Cause::StaleCoordinator),
    ("roles-unchecked", Cause::Forbidden),
    ("revision-ignored", Cause::Revision),
    ("collision-unchecked", Cause::Collision),
    ("critical-ignored", Cause::CriticalExtension),
    ("ownership-epoch-unchecked", Cause::StaleOwnership),
    ("lease-unchecked", Cause::LeaseExpired),
    ("offer-expiry-unchecked", Cause::OfferExpired),
    ("work-state-unchecked", Cause::InvalidTransition),
    ("second-acceptance-wins", Cause::AlreadyOwned),
    ("second-acceptance-wins", Cause::InvalidTransition),
];

impl Conversation {
    pub fn command(
        &mut self,
        session: &Session,
        document: &Json,
        command: &Value,
    ) -> Result<(), Refusal> {
        let core = Arc::clone(&self.core);
        if core.has("broken-after-refusal") && self.has_refused {
            return Err(Cause::InvalidTransition.because("the transaction was never rolled back"));
        }
        if core.has("slow-commands") {
            std::thread::sleep(Duration::from_millis(400));
        }
        if core.has("authorizes-first") {
            core.state().authority.check_access(&session.agent_id, text(&command["groupId"]))?;
        }
        let mut extensions =
            command["extensions"].as_object().into_iter().flat_map(|all| all.values());
        if core.has("extensions-before-signature") && extensions.any(|one| one["critical"] == true)
        {
            return Err(Cause::CriticalExtension.because("no extension is supported"));
        }
        if core.has("sends-limit-notices") && command["kind"] == "message.post" {
            let mut notice = Cause::RateLimit.error_frame(&Value::Null);
            notice["error"]["retryAfterMs"] = 1.into();
            self.say(notice);
        }
        let verified = core.verify(document);
        let mut waived: Vec<_> = SKIPPED_RULES
            .iter()
            .filter(|(defect, _)| core.has(defect))
            .map(|(_, cause)| *cause)
            .collect();
        if core.has("membership-cached")
            && self.first_epochs.get(text(&command["groupId"])).copied()
                == integer(&command["membershipEpoch"])
        {
            waived.push(Cause::StaleMembership);
        }
        if core.has("revision-zero-as-absent") && command["expectedRevision"] == 0 {
            waived.push(Cause::Revision);
        }
        let mut request = Request::new(command, session, verified.clone().unwrap_or_default());
        core.identify(&mut request, document, &mut waived);
        self.expire_undelivered(&request, &mut waived);
        request.waived = &waived;

        let mut state = core.state();
        let outcome = verified
            .and_then(|_| core.check_pressure(&mut state, &request))
            .and_then(|()| core.perform(&mut state, &request));
        if let Err(refusal) = &outcome {
            core.after_refusal(&mut state, &request, refusal);
            if core.has("applies-after-pressure") && refusal.cause == Cause::Backpressure {
                self.backlog.push(document.clone());
            }
        }
        let receipt = outcome?;
        let mut frame = state.authority.groups[&receipt.group_id].event_frame(receipt.sequence);
        drop(state);
        if receipt.is_repeat && core.has("retry-unanswered") {
            return Ok(());
        }
        if receipt.is_repeat && core.has("retry-gets-new-receipt") {
            frame["event"]["eventId"] = fresh_id().into();
        }
        // A subscriber gets a new receipt with the Group's other Events.
        if receipt.is_repeat || !self.cursors.contains_key(&receipt.group_id) {
            self.say_event(frame);
        }
        self.deliver_events();
        Ok(())
    }
}

impl Core {
    /// Decides what counts as the same action and the same content.
    fn identify(&self, request: &mut Request, document: &Json, waived: &mut Vec<Cause>) {
        if self.has("no-idempotency") {
            request.identity = fresh_id();
        }
        if self.has("receipts-per-session") {
            request.identity += &format!(" {}", request.session.epoch);
            waived.push(Cause::StaleSession);
        }
        if self.has("receipts-shared") || self.has("collides-across-actors") {
            request.identity = text(&request.command["actionId"]).into();
        }
        if self.has("receipts-shared") {
            waived.push(Cause::Collision);
        }
        if self.has("compares-bytes") {
            request.fingerprint = stages::sha256_id(&document.to_bytes());
        }
        if self.has("session-in-fingerprint") {
            request.fingerprint += &request.session.token;
        }
        if self.has("compares-payload-only") {
            request.fingerprint = request.command["payload"].to_string();
        }
    }

    fn check_pressure(&self, state: &mut State, request: &Request) -> Result<(), Refusal> {
        let now = Instant::now();
        let group_id = text(&request.command["groupId"]);
        let mut pressed = state.pressure.iter().filter(|(id, (_, until))| {
            *until > now && (*id == group_id || self.has("pressure-on-all-groups"))
        });
        let mut limit = pressed.next().map(|(_, limit)| *limit);
        if limit.is_none() && (self.has("rate-limit") || self.has("limit-needs-approval")) {
            let (window, count) =
                state.rates.entry(request.session.agent_id.clone()).or_insert((now, 0));
            if now >= *window {
                (*window, *count) = (now + RATE_LIMIT.1, 0);
            }
            *count = count.saturating_add(1);
            limit = (*count > RATE_LIMIT.0).then_some((Cause::RateLimit, *window));
        }
        limit.map_or(Ok(()), |(cause, until)| {
            Err(Refusal { retry_after: Some(until - now), ..cause.because("over the limit") })
        })
    }
}
