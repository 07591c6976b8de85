//! SUBSCRIBE, and the delivery of Events.

use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};

use super::replies::DELAY;
use super::session::Conversation;
use crate::mwp::authority::{Cause, Refusal, Session};
use crate::mwp::frames::{self, integer, text};
use crate::mwp::oracle::{Stage, Timestamp};
use crate::transport::listener::Outgoing;

/// How many Events of a Group the `short-history` variant keeps online.
const SHORT_HISTORY: usize = 25;

impl Conversation {
    pub fn subscribe(&mut self, session: &Session, request: &Value) -> Result<(), Refusal> {
        let core = Arc::clone(&self.core);
        if self.is_fenced() && !core.has("fenced-subscribes") {
            return Err(Cause::StaleSession.because("the connection is fenced"));
        }
        for (index, item) in request["groups"].as_array().into_iter().flatten().enumerate() {
            let id = text(&item["groupId"]);
            let access = core.state().authority.check_access(&session.agent_id, id);
            let Err(refusal) = access else {
                self.follow(id, item)?;
                continue;
            };
            let exists = refusal.cause == Cause::NotMember;
            if exists
                && (core.has("subscribes-anyone")
                    || index > 0 && core.has("checks-first-group-only"))
            {
                self.follow(id, item)?;
            } else if core.has("refuses-absent-group-late") {
                let error = Outgoing::Text(refusal.cause.error_frame(request).to_string());
                self.delayed =
                    (!exists).then(|| (Instant::now() + DELAY, error)).or(self.delayed.take());
            } else if !(core.has("ignores-foreign-subscribe")
                || exists && core.has("subscribe-unchecked"))
            {
                if exists && core.has("subscribes-then-refuses") {
                    self.cursors.insert(id.into(), core.state().authority.groups[id].events.len());
                }
                return Err(refusal);
            }
        }
        Ok(())
    }

    /// Replays the Group from the cursor in `item`, and goes on delivering it.
    fn follow(&mut self, id: &str, item: &Value) -> Result<(), Refusal> {
        let core = Arc::clone(&self.core);
        let state = core.state();
        let group = &state.authority.groups[id];
        let last = group.events.len();
        let after = match core.has("no-replay") {
            true => last,
            false => integer(&item["afterSequence"]).map_or(0, |after| after as usize),
        };
        if core.has("short-history") && after < last.saturating_sub(SHORT_HISTORY) {
            return Err(Cause::CursorTooOld.because("those Events are archived"));
        }
        if core.has("replay-chokes")
            && let Some(broken) = (after.min(last) + 1..=last)
                .find(|sequence| group.events[sequence - 1].contains('😀'))
        {
            (after + 1..broken).for_each(|sequence| self.say(group.event_frame(sequence)));
            return Err(
                Cause::Verification(Stage::Complete).because("a stored Event is unreadable")
            );
        }
        self.cursors
            .insert(id.into(), if core.has("short-history") { after } else { after.min(last) });
        drop(state);
        self.deliver_events();
        Ok(())
    }

    pub fn deliver_events(&mut self) {
        let core = Arc::clone(&self.core);
        if self.is_fenced() && !core.has("fenced-gets-events") && !core.has("fenced-subscribes") {
            return;
        }
        let state = core.state();
        let mut due = Vec::new();
        for (id, cursor) in &mut self.cursors {
            let Some(group) = state.authority.groups.get(id) else { continue };
            // An empty place is a sequence that a defect has used up.
            let sequences = (*cursor + 1..=group.events.len())
                .filter(|sequence| !group.events[sequence - 1].is_empty());
            due.extend(sequences.map(|sequence| group.event_frame(sequence)));
            *cursor = group.events.len().max(*cursor);
        }
        drop(state);
        due.into_iter().for_each(|frame| self.say_event(frame));
    }

    pub fn say_event(&mut self, mut frame: Value) {
        let (core, event) = (&self.core, &mut frame["event"]);
        if core.has("correlation-dropped") {
            event["correlationId"] = event["cause"]["id"].clone();
        }
        if core.has("service-as-actor") {
            event["actor"] = event["acceptedBy"].clone();
        }
        if core.has("sequence-as-revision") {
            event["aggregateRevision"] = event["sequence"].clone();
        }
        if core.has("revision-missing") {
            event
                .as_object_mut()
                .into_iter()
                .for_each(|members| drop(members.remove("aggregateRevision")));
        }
        if core.has("event-restamped") {
            event["occurredAt"] = Timestamp::now().to_string().into();
        }
        if core.has("declared-leases") {
            for place in ["/payload", "/payload/executionLease"] {
                let members = event.pointer_mut(place).and_then(Value::as_object_mut);
                members
                    .into_iter()
                    .for_each(|members| members.retain(|name, _| !name.ends_with("xpiresAt")));
            }
        }
        if core.has("token-in-event") {
            event["payload"]["session"] =
                json!(self.session().map(|session| hex::encode(&session.token)));
        }
        if core.has("repeats-events") {
            self.say(frames::frame("EVENT", json!({"event": frame["event"]})));
        }
        self.say(frame);
    }
}
