//! Records each Command, and makes the script's move.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::json::Json;

use super::connection::{Connection, error_frame};
use super::{Attempt, State, Told};
use crate::mwp::authority::{Cause, Refusal, Request, Session};
use crate::mwp::client::trouble::{Loss, Manner, Move};
use crate::mwp::oracle::{self, Kind, Schemas};

/// More than one, so that a client cannot guess the new epoch.
const MEMBERSHIP_STEP: u64 = 7;

impl Connection {
    pub fn command(
        &mut self,
        state: &mut State,
        session: &Session,
        document: &Json,
        frame: &Value,
        arrived: Instant,
    ) -> Result<(), Refusal> {
        let (server, command) = (Arc::clone(&self.server), &frame["command"]);
        if command["kind"] != "message.post" || command["groupId"] != server.group_id {
            return Err(Cause::InvalidCommand.because("the Command is not the task"));
        }
        let registry = Ok(&server.registry);
        let verified =
            oracle::verify_parsed(Schemas::embedded(), Kind::Command, document, registry)
                .map(|verified| verified.signing_hash)
                .map_err(Refusal::from);
        let index = state.record.attempts.len();
        if index == 0 {
            // The script's fault must be the only one.
            state.authority.check_envelope(&Request::new(command, session, verified.clone()?))?;
        }
        self.send_strays(state, command);
        let next_move = server.script.next_move(&state.record.attempts, command);
        let events_before = self.last_sequence(state);
        state.record.attempts.push(Attempt {
            command: command.clone(),
            content: verified.clone().map_err(|refusal| refusal.reason),
            arrived,
            is_applied: false,
            refusal: None,
            looked_up: None,
            events_before,
        });
        server.traffic.requested();
        server.traffic.impose(match next_move {
            Move::AskToWait(_, wait) | Move::PerformAndLose(Loss::DropAfter(wait)) => wait,
            Move::LetExpire(due) => due.saturating_duration_since(arrived),
            _ => Duration::ZERO,
        });
        let made = verified.and_then(|hash| {
            self.make(next_move, state, &Request::new(command, session, hash), frame)
        });
        if let Err(Refusal { cause, .. }) = made {
            match cause {
                Cause::Freshness => self.refuse_expired(state, index, frame),
                _ => self.refuse(state, index, frame, cause.code(), None),
            }
        }
        Ok(())
    }

    fn make(
        &mut self,
        next_move: Move,
        state: &mut State,
        request: &Request,
        frame: &Value,
    ) -> Result<(), Refusal> {
        let index = state.record.attempts.len() - 1;
        let agent_id = &request.session.agent_id;
        match next_move {
            Move::Refuse(code) => self.refuse(state, index, frame, code, None),
            Move::AskToWait(code, wait) => {
                self.refuse(state, index, frame, code, Some(wait));
                // They must not end the wait either.
                self.send_strays(state, request.command);
            }
            Move::LetExpire(due) => self.expiring.push((index, frame.clone(), due)),
            Move::Drop => self.hang_up("dropped the connection without applying the Command"),
            Move::FenceSession => {
                state.authority.open_session(agent_id);
                return Err(Cause::StaleSession.because("scripted"));
            }
            Move::FenceMembership => {
                self.change_membership(state, agent_id);
                return Err(Cause::StaleMembership.because("scripted"));
            }
            Move::Perform | Move::PerformAndLose(_) => {
                self.release_receipt(state);
                let receipt = state.authority.perform(request)?;
                state.record.attempts[index].is_applied = true;
                state.record.transitions.extend((!receipt.is_repeat).then_some(receipt.sequence));
                match next_move {
                    Move::PerformAndLose(loss) => {
                        self.lose(state, receipt.sequence, loss, agent_id)
                    }
                    // A subscriber gets a new receipt with the Group's other Events.
                    _ if self.cursor.is_some() && !receipt.is_repeat => {}
                    _ => self.say_event(state, receipt.sequence),
                }
            }
        }
        Ok(())
    }

    fn lose(&mut self, state: &mut State, receipt: usize, loss: Loss, agent_id: &str) {
        // The Group goes on, so the receipt is neither the first Event of a replay nor the last.
        let later = self.server.coordinator_posts(&mut state.authority);
        let now = Instant::now();
        self.note("applied the Command and kept its receipt back");
        match loss {
            Loss::Drop => self.hang_up("dropped the connection"),
            Loss::DropAfter(wait) => {
                self.kept_receipt = Some((receipt, now + 2 * wait));
                self.drop_due = Some(now + wait);
            }
            Loss::DropAfterLaterEvent => {
                self.say_event(state, later);
                self.hang_up("dropped the connection");
            }
            Loss::Silence => self.kept_receipt = Some((receipt, now + self.server.longest_silence)),
            Loss::Fence => {
                state.authority.open_session(agent_id);
                self.say(error_frame(Cause::StaleSession.code(), None, &Value::Null));
                self.close("closed the fenced connection");
            }
        }
    }

    fn change_membership(&mut self, state: &mut State, agent_id: &str) {
        let group = state.authority.groups.get_mut(&self.server.group_id).expect("seeded");
        let epoch = group.membership_epochs.entry(agent_id.into()).or_default();
        *epoch += MEMBERSHIP_STEP;
        let payload =
            json!({"principal": {"type": "agent", "id": agent_id}, "membershipEpoch": epoch});
        self.server.coordinator_acts(&mut state.authority, "membership.changed", payload);
        // Before the refusal, so that a subscriber that has read it knows the new epoch.
        self.deliver_events(state);
    }

    pub fn refuse_expired(&mut self, state: &mut State, index: usize, request: &Value) {
        self.refuse(state, index, request, Cause::Freshness.code(), None);
        let attempt = state.record.attempts.get_mut(index);
        if let Some(told) = attempt.and_then(|attempt| attempt.refusal.as_mut()) {
            told.has_expired = true;
        }
    }

    fn refuse(
        &mut self,
        state: &mut State,
        index: usize,
        request: &Value,
        code: &'static str,
        wait: Option<Duration>,
    ) {
        let attempts = &mut state.record.attempts;
        let is_first = attempts.iter().all(|attempt| attempt.refusal.is_none());
        let manner = if is_first { self.server.script.manner() } else { Manner::Plain };
        if let Some(attempt) = attempts.get_mut(index) {
            attempt.refusal =
                Some(Told { code, has_expired: false, manner, at: Instant::now(), wait });
        }
        let named = if manner == Manner::Unnamed { &Value::Null } else { request };
        let mut frame = error_frame(code, wait, named);
        if manner == Manner::Retryable {
            frame["error"]["retryable"] = true.into();
        }
        self.say(frame);
        match manner {
            Manner::Closing => self.hang_up("dropped the connection after the error"),
            Manner::Unnamed => self.close("closed the connection after the error"),
            Manner::Plain | Manner::Retryable => {}
        }
    }
}
