//! Subscriptions, and the delivery of Events.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::State;
use super::connection::{Connection, error_frame};
use crate::mwp::authority::{Cause, Refusal};
use crate::mwp::client::script::SHORT_WAIT;
use crate::mwp::client::trouble::Replay;
use crate::mwp::frames::{integer, random_bytes};

/// Long enough for a PING to overtake the replay, and shorter than any deliberate grace period.
const REPLAY_LAG: Duration = Duration::from_millis(50);

pub(super) struct LateReplay {
    /// No Event is delivered before this time.
    due: Instant,
    is_overtaken: bool,
}

impl Connection {
    /// Keeps our own slowness out of the verdict: the frame after the SUBSCRIBE overtakes a replay
    /// that is still unsent, and a later frame does so only within the lag.
    pub fn pace_late_replay(&mut self, state: &mut State, arrived: Instant) {
        match &mut self.late_replay {
            Some(LateReplay { is_overtaken: true, .. }) => self.deliver_events(state),
            Some(replay) => *replay = LateReplay { due: arrived + REPLAY_LAG, is_overtaken: true },
            None => {}
        }
    }

    pub fn subscribe(
        &mut self,
        state: &mut State,
        group: &Value,
        request: &Value,
        at: Instant,
    ) -> Result<(), Refusal> {
        if group["groupId"] != self.server.group_id {
            return Err(Cause::NoSuchGroup.because("the Group is not the task's"));
        }
        let after = integer(&group["afterSequence"]).unwrap_or_default() as usize;
        let receipt = state.record.transitions.first().copied();
        if !state.record.attempts.is_empty() {
            // A replay has no last frame, so the client may wait as long as it would for any reply.
            self.server.traffic.impose(self.server.reply_timeout);
        }
        match self.server.script.replay() {
            Replay::TooOld if receipt.is_some_and(|sequence| after < sequence) => {
                let mut frame = error_frame("CURSOR_TOO_OLD", None, request);
                let snapshot = format!("sha256:{}", hex::encode(random_bytes::<32>()));
                frame["error"]["groupId"] = group["groupId"].clone();
                frame["error"]["snapshotArtifactHash"] = json!(snapshot);
                self.say(frame);
            }
            Replay::RateLimitedOnce if state.refuses_once() => {
                self.say(error_frame("RATE_LIMITED", Some(SHORT_WAIT), request));
            }
            Replay::DroppedOnce if state.refuses_once() => {
                let before_receipt = after.saturating_add(1)..receipt.unwrap_or_default();
                before_receipt.for_each(|sequence| self.say_event(state, sequence));
                self.hang_up("dropped the connection in the middle of the replay");
            }
            replay => {
                if replay == Replay::Late && receipt.is_some() {
                    self.late_replay
                        .get_or_insert(LateReplay { due: at + REPLAY_LAG, is_overtaken: false });
                }
                let covered = state.record.attempts.iter_mut();
                for attempt in covered.filter(|attempt| after <= attempt.events_before) {
                    attempt.looked_up.get_or_insert(at);
                }
                self.cursor = Some(after.min(self.last_sequence(state)));
                self.deliver_events(state);
            }
        }
        Ok(())
    }

    pub fn release_receipt(&mut self, state: &mut State) {
        match self.kept_receipt.take() {
            Some((sequence, _)) if self.cursor.is_none() => self.say_event(state, sequence),
            _ => self.deliver_events(state),
        }
    }

    pub fn deliver_events(&mut self, state: &mut State) {
        if self.late_replay.as_ref().is_some_and(|replay| Instant::now() < replay.due) {
            return;
        }
        let last = self.last_sequence(state);
        if let Some(sent) = self.cursor.as_mut().map(|cursor| std::mem::replace(cursor, last)) {
            (sent + 1..=last).for_each(|sequence| self.say_event(state, sequence));
        }
    }

    pub fn last_sequence(&self, state: &State) -> usize {
        state.authority.groups[&self.server.group_id].events.len()
    }

    pub fn say_event(&mut self, state: &mut State, sequence: usize) {
        state.record.was_shown_receipt |= state.record.transitions.contains(&sequence);
        self.say(state.authority.groups[&self.server.group_id].event_frame(sequence));
    }
}
