//! Frames that come before the answer to a Command, and are not that answer.

use serde_json::{Value, json};

use super::State;
use super::connection::{Connection, error_frame};
use crate::mwp::client::script::SHORT_WAIT;
use crate::mwp::client::trouble::Stray;
use crate::mwp::frames::{self, fresh_id};

impl Connection {
    /// An error comes only before the first answer, so a client that retries after it gets through.
    pub fn send_strays(&mut self, state: &mut State, command: &Value) {
        let is_first = state.record.attempts.is_empty();
        match self.server.script.stray() {
            Some(Stray::Events) => self.send_other_events(state, command),
            Some(Stray::Ping) => self.say(frames::ping()),
            Some(Stray::OtherError(code, wait)) if is_first => {
                let other = json!({"frameId": fresh_id(), "command": {"actionId": fresh_id()}});
                self.say(error_frame(code, wait, &other));
            }
            Some(Stray::RateLimit) if is_first => {
                self.say(error_frame("RATE_LIMITED", Some(SHORT_WAIT), &Value::Null));
            }
            _ => {}
        }
    }

    /// The Coordinator's Message, and one that shares its actor and its correlation ID with
    /// `command`. Each comes twice, as delivery is at least once.
    fn send_other_events(&mut self, state: &mut State, command: &Value) {
        let of_coordinator = self.server.coordinator_posts(&mut state.authority);
        let mut related = command.clone();
        related["actionId"] = fresh_id().into();
        let message = json!({"messageId": fresh_id(), "content": "An earlier Message."});
        let of_agent = state.authority.append(&related, "message.posted", message);
        self.deliver_events(state);
        let copies = if self.cursor.is_some() { 1 } else { 2 };
        for sequence in [of_coordinator, of_agent].repeat(copies) {
            self.say_event(state, sequence);
        }
    }
}
