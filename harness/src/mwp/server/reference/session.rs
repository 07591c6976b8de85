//! One connection: frames in, the handshake, subscriptions, frames out.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::Core;
use crate::json::Json;
use crate::mwp::authority::{Cause, Challenge, Refusal, Session};
use crate::mwp::frames::{self, VERSION, integer, text};
use crate::mwp::oracle::Stage;
use crate::transport::listener::{Outgoing, Peer};

enum Phase {
    Opening,
    Challenged(Box<Challenge>),
    Open(Session),
}

pub(super) struct Conversation {
    pub core: Arc<Core>,
    phase: Phase,
    /// The last sequence sent, by subscribed Group.
    pub cursors: BTreeMap<String, usize>,
    pub outbox: Vec<Outgoing>,
    /// For the defect that never recovers from an error.
    pub has_refused: bool,
    /// The last action, for the defect that forgets undelivered receipts.
    pub last_action: Option<String>,
    /// The Membership Epochs that were current when the session began, for the defect that keeps using them.
    pub first_epochs: BTreeMap<String, u64>,
}

impl Peer for Conversation {
    fn receive(&mut self, bytes: &[u8], binary: bool) -> Vec<Outgoing> {
        if self.core.has("logs-frames") {
            eprintln!("received {}", String::from_utf8_lossy(bytes));
        }
        let has_many_parts = || bytes.split(|byte| *byte == b'.').count() > 1000;
        if self.core.has("size-limit") && bytes.len() > 8 << 10
            || self.core.has("recursive-patterns") && has_many_parts()
        {
            return vec![Outgoing::Drop];
        }
        if self.core.has("sends-pings")
            && matches!(self.phase, Phase::Open(_))
            && !bytes.windows(12).any(|name| name == b"replyToNonce")
        {
            self.say(frames::ping());
        }
        self.confirm_delivery();
        let parsed = self.core.parse(bytes, binary);
        let request = parsed.as_ref().map_or(Value::Null, Json::to_value);
        if let Err(refusal) = parsed.and_then(|frame| self.dispatch(&frame, &request)) {
            self.core.record(&refusal, bytes, &request, self.session());
            self.refuse(&refusal, &request);
        }
        self.idle()
    }

    fn idle(&mut self) -> Vec<Outgoing> {
        self.deliver_events();
        if self.core.has("closes-fenced")
            && self.session().is_some_and(|session| self.core.state().authority.is_fenced(session))
        {
            return vec![Outgoing::Close(1008, "replaced".into())];
        }
        std::mem::take(&mut self.outbox)
    }
}

impl Conversation {
    pub fn new(core: Arc<Core>) -> Self {
        Self {
            core,
            phase: Phase::Opening,
            cursors: BTreeMap::new(),
            outbox: Vec::new(),
            has_refused: false,
            last_action: None,
            first_epochs: BTreeMap::new(),
        }
    }

    pub fn session(&self) -> Option<&Session> {
        if let Phase::Open(session) = &self.phase { Some(session) } else { None }
    }

    pub fn say(&mut self, frame: Value) {
        self.outbox.push(Outgoing::Text(frame.to_string()));
    }

    fn dispatch(&mut self, frame: &Json, request: &Value) -> Result<(), Refusal> {
        let is_init = request["frameType"] == "HELLO" && request["phase"] == "client_init";
        let offered = request["supportedVersions"].as_array().filter(|offered| {
            is_init && !offered.is_empty() && offered.iter().all(Value::is_string)
        });
        if offered.is_some_and(|offered| !offered.contains(&VERSION.into())) {
            return if self.core.has("any-version") {
                self.challenge(request)
            } else {
                Err(Cause::Version.because("no version in common"))
            };
        }
        if !request.is_object() && self.core.has("non-object-as-framing") {
            return Err(Cause::OutOfPlace.because("a frame is an object"));
        }
        let trusts_hello = request["frameType"] == "HELLO" && self.core.has("hello-unvalidated");
        if !trusts_hello {
            self.core.check_schema(frame, request)?;
        }
        match (std::mem::replace(&mut self.phase, Phase::Opening), text(&request["frameType"])) {
            (Phase::Open(session), frame_type) => {
                self.phase = Phase::Open(session.clone());
                self.in_session(&session, frame_type, frame, request)
            }
            (_, "HELLO") if is_init => self.challenge(request),
            (Phase::Challenged(challenge), "HELLO") if request["phase"] == "client_response" => {
                self.accept(&challenge, request)
            }
            (_, "HELLO") => Err(Cause::OutOfPlace.because("this phase cannot come now")),
            _ => Err(Cause::NotAuthenticated.because("there is no session yet")),
        }
    }

    fn challenge(&mut self, init: &Value) -> Result<(), Refusal> {
        let challenge = Challenge::new(init);
        if self.core.has("unknown-key-refused-early") {
            challenge.check_key(&self.core.registry)?;
        }
        self.say(challenge.frame.clone());
        self.phase = Phase::Challenged(Box::new(challenge));
        Ok(())
    }

    fn accept(&mut self, challenge: &Challenge, response: &Value) -> Result<(), Refusal> {
        let core = Arc::clone(&self.core);
        if !core.has("handshake-key-unchecked") {
            challenge.check_key(&core.registry)?;
        }
        if !core.has("handshake-proof-unchecked") {
            challenge.check_proof(response, &core.registry)?;
        }
        let mut state = core.state();
        if state.revoked.contains_key(text(&response["keyId"])) {
            return Err(Cause::Handshake.because("the key is revoked"));
        }
        let (session, accept) = state.authority.open_session(text(&response["agentId"]));
        let epochs = state.authority.groups.iter().filter_map(|(id, group)| {
            Some((id.clone(), *group.membership_epochs.get(&session.agent_id)?))
        });
        self.first_epochs = epochs.collect();
        if core.has("logs-token") {
            eprintln!("opened a session with {}", session.token);
        }
        self.say(accept);
        self.phase = Phase::Open(session);
        Ok(())
    }

    fn in_session(
        &mut self,
        session: &Session,
        frame_type: &str,
        frame: &Json,
        request: &Value,
    ) -> Result<(), Refusal> {
        match frame_type {
            "COMMAND" => {
                let command = frame.member("command").ok_or_else(|| {
                    Cause::Verification(Stage::Schema).because("there is no Command")
                })?;
                self.command(session, command, &request["command"])
            }
            "SUBSCRIBE" => request["groups"]
                .as_array()
                .into_iter()
                .flatten()
                .try_for_each(|group| self.subscribe(session, group)),
            "PING" => {
                frames::reply_to_ping(request).into_iter().for_each(|reply| self.say(reply));
                Ok(())
            }
            "ACK" => Ok(()),
            _ => Err(Cause::OutOfPlace.because("a client does not send this frame in a session")),
        }
    }

    fn subscribe(&mut self, session: &Session, group: &Value) -> Result<(), Refusal> {
        let (core, id) = (Arc::clone(&self.core), text(&group["groupId"]));
        let state = core.state();
        let is_open_to_all =
            core.has("subscribes-anyone") && state.authority.groups.contains_key(id);
        match if is_open_to_all {
            Ok(())
        } else {
            state.authority.check_access(&session.agent_id, id)
        } {
            Err(_) if core.has("ignores-foreign-subscribe") => Ok(()),
            Err(refusal)
                if refusal.cause == Cause::NotMember && core.has("subscribe-unchecked") =>
            {
                Ok(())
            }
            Err(refusal)
                if refusal.cause == Cause::NotMember && core.has("subscribes-then-refuses") =>
            {
                self.cursors.insert(id.into(), state.authority.groups[id].events.len());
                Err(refusal)
            }
            Err(refusal) => Err(refusal),
            Ok(()) => {
                let last = state.authority.groups[id].events.len();
                let after = if core.has("no-replay") {
                    last
                } else {
                    integer(&group["afterSequence"]).map_or(0, |after| after as usize)
                };
                let group = &state.authority.groups[id];
                let is_unreadable =
                    |sequence: &usize| group.event_frame(*sequence).to_string().contains('😀');
                if core.has("replay-chokes")
                    && let Some(broken) = (after.min(last) + 1..=last).find(is_unreadable)
                {
                    (after + 1..broken).for_each(|sequence| self.say(group.event_frame(sequence)));
                    return Err(Cause::Verification(Stage::Complete)
                        .because("a stored Event is unreadable"));
                }
                self.cursors.insert(id.into(), after.min(last));
                drop(state);
                self.deliver_events();
                Ok(())
            }
        }
    }

    pub fn deliver_events(&mut self) {
        let core = Arc::clone(&self.core);
        let state = core.state();
        let mut due = Vec::new();
        for (id, cursor) in &mut self.cursors {
            let group = &state.authority.groups[id];
            due.extend(
                (*cursor + 1..=group.events.len()).map(|sequence| group.event_frame(sequence)),
            );
            *cursor = group.events.len();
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
        if core.has("revision-missing") {
            event
                .as_object_mut()
                .into_iter()
                .for_each(|members| drop(members.remove("aggregateRevision")));
        }
        if core.has("event-restamped") {
            event["occurredAt"] = crate::mwp::oracle::Timestamp::now().to_string().into();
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
