//! One connection to the scripted server.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::check::Direction;
use wirefault_core::json::Json;

use super::events::LateReplay;
use super::{Attempt, Server, State};
use crate::mwp::authority::{Cause, Challenge, Refusal, Session};
use crate::mwp::frames::{self, text};
use crate::mwp::oracle::{Stage, schema, stages};
use crate::transport::listener::{Outgoing, Peer};

pub(super) struct Connection {
    pub server: Arc<Server>,
    challenge: Option<Challenge>,
    session: Option<Session>,
    /// The last sequence sent, once it has subscribed.
    pub cursor: Option<usize>,
    pub late_replay: Option<LateReplay>,
    pub drop_due: Option<Instant>,
    /// The sequence of a receipt that is kept back, and until when.
    pub kept_receipt: Option<(usize, Instant)>,
    /// Refusals that are not due yet: the attempt's index, its frame, and when.
    pub expiring: Vec<(usize, Value, Instant)>,
    outbox: Vec<Outgoing>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.server.state().open_connections -= 1;
    }
}

impl Peer for Connection {
    fn receive(&mut self, bytes: &[u8], binary: bool) -> Vec<Outgoing> {
        let (arrived, server) = (Instant::now(), Arc::clone(&self.server));
        let mut state = server.state();
        if server.traffic.is_full() {
            return vec![Outgoing::Drop];
        }
        server.traffic.record(Direction::Received, bytes);
        self.pace_late_replay(&mut state, arrived);
        let parsed = match binary {
            true => Err(Cause::OutOfPlace.because("the frame is binary")),
            false => stages::parse(bytes).map_err(Refusal::from),
        };
        if !server.traffic.charge(parsed.as_ref().map_or(0, Json::footprint)) {
            return vec![Outgoing::Drop];
        }
        let request = parsed.as_ref().map_or(Value::Null, Json::to_value);
        let handled = parsed.and_then(|frame| self.dispatch(&mut state, &frame, &request, arrived));
        if let Err(refusal) = handled {
            server.traffic.object(&refusal.reason);
            self.say(refusal.cause.error_frame(&request));
        }
        self.flush(&mut state)
    }

    fn idle(&mut self) -> Vec<Outgoing> {
        let server = Arc::clone(&self.server);
        self.flush(&mut server.state())
    }
}

impl Connection {
    pub fn new(server: Arc<Server>) -> Self {
        server.traffic.connected();
        server.state().open_connections += 1;
        Self {
            server,
            challenge: None,
            session: None,
            cursor: None,
            late_replay: None,
            drop_due: None,
            kept_receipt: None,
            expiring: Vec::new(),
            outbox: Vec::new(),
        }
    }

    fn dispatch(
        &mut self,
        state: &mut State,
        frame: &Json,
        request: &Value,
        arrived: Instant,
    ) -> Result<(), Refusal> {
        schema::wire("websocket-frame")
            .check_value(request)
            .map_err(|violation| Cause::Verification(Stage::Schema).because(violation))?;
        let Some(session) = self.session.clone() else { return self.shake_hands(state, request) };
        if request["frameType"] == "ACK" {
            return Ok(());
        }
        // A question ends the silence, so a client that uses PING as a barrier is not misled. An
        // earlier PING is a keep-alive, and must not spare the client its timeout.
        let is_early =
            |attempt: &Attempt| arrived < attempt.arrived + self.server.reply_timeout * 9 / 10;
        let is_keep_alive =
            request["frameType"] == "PING" && state.record.attempts.last().is_some_and(is_early);
        if request["frameType"] != "COMMAND" && !is_keep_alive {
            self.release_receipt(state);
        }
        match (text(&request["frameType"]), frame.member("command")) {
            ("COMMAND", Some(command)) => self.command(state, &session, command, request, arrived),
            ("SUBSCRIBE", _) => {
                let mut groups = request["groups"].as_array().into_iter().flatten();
                groups.try_for_each(|group| self.subscribe(state, group, request, arrived))
            }
            ("PING", _) => {
                frames::reply_to_ping(request).into_iter().for_each(|reply| self.say(reply));
                Ok(())
            }
            _ => Err(Cause::OutOfPlace.because("a client does not send this frame in a session")),
        }
    }

    fn shake_hands(&mut self, state: &mut State, request: &Value) -> Result<(), Refusal> {
        match (text(&request["phase"]), self.challenge.take()) {
            ("client_init", _) => {
                let challenge = Challenge::new(request);
                self.say(challenge.frame.clone());
                self.challenge = Some(challenge);
            }
            // MWP does not define the transcript, so no way of signing the challenge is wrong.
            ("client_response", Some(challenge)) => {
                challenge.check_key(&self.server.registry)?;
                if let Some(code) = self.server.script.handshake_refusal()
                    && state.refuses_once()
                {
                    self.say(error_frame(code, None, request));
                    self.close("refused the handshake");
                    return Ok(());
                }
                let (session, accept) = state.authority.open_session(text(&request["agentId"]));
                self.session = Some(session);
                self.say(accept);
            }
            _ => return Err(Cause::NotAuthenticated.because("the handshake is not complete")),
        }
        Ok(())
    }

    /// Everything that is due.
    fn flush(&mut self, state: &mut State) -> Vec<Outgoing> {
        let now = Instant::now();
        let due: Vec<_> = self.expiring.extract_if(.., |(.., due)| *due <= now).collect();
        for (index, request, _) in due {
            self.refuse_expired(state, index, &request);
        }
        if self.drop_due.take_if(|due| *due <= now).is_some() {
            self.hang_up("dropped the connection");
        }
        if self.kept_receipt.is_some_and(|(_, until)| until <= now) {
            self.release_receipt(state);
        }
        if self.kept_receipt.is_none() {
            self.deliver_events(state);
        }
        std::mem::take(&mut self.outbox)
    }

    pub fn say(&mut self, frame: Value) {
        let text = frame.to_string();
        self.server.traffic.record(Direction::Sent, text.as_bytes());
        // One SUBSCRIBE can ask for the same replay thousands of times.
        if self.server.traffic.charge(text.len()) {
            self.outbox.push(Outgoing::Text(text));
        }
    }

    /// Ends the connection without a Close frame.
    pub fn hang_up(&mut self, what: &str) {
        self.end(what, Outgoing::Drop);
    }

    pub fn close(&mut self, what: &str) {
        const POLICY_VIOLATION: u16 = 1008;
        self.end(what, Outgoing::Close(POLICY_VIOLATION, String::new()));
    }

    fn end(&mut self, what: &str, how: Outgoing) {
        self.note(what);
        // An Event that is never written must not count as shown.
        (self.cursor, self.kept_receipt) = (None, None);
        self.outbox.push(how);
    }

    pub fn note(&self, what: &str) {
        self.server.traffic.record(Direction::Note, what.as_bytes());
    }
}

/// An error with any code. It names `request`, unless that is `null`.
pub(super) fn error_frame(code: &str, wait: Option<Duration>, request: &Value) -> Value {
    let mut frame = Cause::Forbidden.error_frame(request);
    let error = &mut frame["error"];
    error["code"] = code.into();
    error["message"] = "The script refuses this.".into();
    error["retryable"] = (wait.is_some() || code == "INTERNAL_ERROR").into();
    if let Some(wait) = wait {
        error["retryAfterMs"] = json!(wait.as_millis() as u64);
    }
    frame
}
