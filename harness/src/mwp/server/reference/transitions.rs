//! What the reference server does to its state for a verified Command, rightly or not.

use serde_json::{Value, json};

use super::{Core, State};
use crate::mwp::authority::{Cause, Receipt, Refusal, Request};
use crate::mwp::frames::{integer, text};

/// The shortest lease or offer that is granted, in seconds.
const SHORTEST_LEASE: f64 = 0.1;
/// The same under some variants.
const LONGER_LEASES: [(&str, f64); 3] =
    [("long-leases", 60.0), ("declared-leases", 2.0), ("rounds-leases-up", 2.0)];
/// Where the variant `own-payload` has a Message's content.
pub(super) const OWN_PAYLOAD: &str = r#"{"id":"${messageId}","body":{"text":"${content}"}}"#;
const FEW_RECEIPTS: usize = 64;

impl Core {
    pub fn perform(&self, state: &mut State, request: &Request) -> Result<Receipt, Refusal> {
        let command = &self.as_understood(request.command);
        let request = &like(request, command, request.waived);
        let has_extensions =
            command["extensions"].as_object().is_some_and(|extensions| !extensions.is_empty());
        if self.has("noncritical-refused") && has_extensions {
            return Err(Cause::CriticalExtension.because("there is an extension"));
        }
        let expected = integer(&command["expectedRevision"]);
        let is_absent = !state.authority.groups.contains_key(text(&command["groupId"]));
        if self.has("revision-before-membership") && !is_absent && expected > Some(u32::MAX.into())
        {
            return Err(Cause::Revision.because("the Group has fewer Events than that"));
        }
        let receipt = match state.authority.perform(request) {
            Err(Refusal { current_revision: Some(current), .. })
                if self.has("revision-one-behind-accepted")
                    && expected == current.checked_sub(1) =>
            {
                state.authority.perform(&like(request, command, &[Cause::Revision]))
            }
            outcome => outcome,
        }?;
        if !receipt.is_repeat {
            self.after_transition(state, request);
        }
        Ok(receipt)
    }

    pub fn shortest_lease(&self) -> f64 {
        let longer = LONGER_LEASES.iter().find(|(variant, _)| self.has(variant));
        longer.map_or(SHORTEST_LEASE, |(_, seconds)| *seconds)
    }

    /// The Command as a variant or defect reads it.
    fn as_understood(&self, command: &Value) -> Value {
        let mut command = command.clone();
        for (name, value) in command["payload"].as_object_mut().into_iter().flatten() {
            if name.ends_with("Seconds") {
                *value = json!(value.as_f64().map(|seconds| seconds.max(self.shortest_lease())));
            }
        }
        if self.has("own-payload") && command["kind"] == "message.post" {
            let payload = &command["payload"];
            command["payload"] =
                json!({"messageId": payload["id"], "content": payload["body"]["text"]});
        }
        if self.has("every-revision-conflicts") && command.get("expectedRevision").is_some() {
            command["expectedRevision"] = u32::MAX.into();
        }
        command
    }

    fn after_transition(&self, state: &mut State, request: &Request) {
        let State { authority, recent, .. } = state;
        if self.has("several-events") {
            authority.append(request.command, "ext.wirefault.index.updated", json!({}));
        }
        if self.has("one-sequence-for-all-groups") {
            let others =
                authority.groups.iter_mut().filter(|(id, _)| request.command["groupId"] != **id);
            others.for_each(|(_, group)| group.events.push(String::new()));
        }
        if self.has("keeps-few-receipts") {
            recent.push_front(request.identity.clone());
            recent
                .split_off(FEW_RECEIPTS.min(recent.len()))
                .iter()
                .for_each(|old| drop(authority.receipts.remove(old)));
        }
    }

    pub fn after_refusal(&self, state: &mut State, request: &Request, refusal: &Refusal) {
        let (authority, command, cause) = (&mut state.authority, request.command, refusal.cause);
        let group_id = text(&command["groupId"]);
        let Some(group) = authority.groups.get_mut(group_id) else { return };
        if self.has("refusal-uses-up-sequence") && cause == Cause::Revision {
            group.events.push(String::new());
        }
        if self.has("conflict-raises-revision") && cause == Cause::Revision {
            group.revision += 1;
        }
        if self.has("refused-transition-raises-revision") && cause == Cause::InvalidTransition {
            group.raise_revision(text(&command["payload"]["workItemId"]));
        }
        let is_late_check = matches!(cause, Cause::CriticalExtension | Cause::StaleMembership);
        let is_pressure = matches!(cause, Cause::RateLimit | Cause::Backpressure);
        if self.has("applies-before-checking") && is_late_check
            || self.has("queues-under-pressure") && is_pressure
        {
            authority.append(command, "message.posted", json!({}));
        }
        let keeps_change = self.has("conflict-partly-applied") && cause == Cause::Revision
            || self.has("work-not-rolled-back") && cause == Cause::CriticalExtension;
        if keeps_change && authority.perform(&like(request, command, &[cause])).is_ok() {
            authority.groups.get_mut(group_id).expect("found above").events.pop();
            authority.receipts.remove(&request.identity);
        }
        if self.has("refusal-burns-action-id")
            && let Some(other) = authority.receipts.values().next().cloned()
        {
            authority.receipts.entry(request.identity.clone()).or_insert(other);
        }
    }
}

/// The same action, read as `command` and without the `waived` rules.
fn like<'a>(request: &Request<'a>, command: &'a Value, waived: &'a [Cause]) -> Request<'a> {
    let (identity, fingerprint) = (request.identity.clone(), request.fingerprint.clone());
    Request { command, session: request.session, identity, fingerprint, waived }
}
