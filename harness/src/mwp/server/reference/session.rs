//! One connection: frames in, frames out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;
use wirefault_core::json::Json;
use wirefault_core::support::text::tell;

use super::Core;
use crate::mwp::authority::{Cause, Challenge, Refusal, Session};
use crate::mwp::frames::{self, VERSION, text};
use crate::mwp::oracle::Stage;
use crate::transport::listener::{Outgoing, Peer};

pub(super) enum Phase {
    Opening,
    Challenged(Box<Challenge>),
    Open(Session),
}

pub(super) struct Conversation {
    pub core: Arc<Core>,
    pub phase: Phase,
    /// The key that opened the session.
    pub key_id: String,
    /// The last sequence sent, by subscribed Group.
    pub cursors: BTreeMap<String, usize>,
    pub outbox: Vec<Outgoing>,
    /// What goes out later, and when.
    pub delayed: Option<(Instant, Outgoing)>,
    /// For the defect that never recovers from an error.
    pub has_refused: bool,
    /// The last action, for the defect that forgets undelivered receipts.
    pub last_action: Option<String>,
    /// The Membership Epochs that were current when the session began, for the defect that keeps using them.
    pub first_epochs: BTreeMap<String, u64>,
    /// How many of everyone's errors it has passed on, for the defect that does.
    pub broadcast: usize,
    /// The Commands that it has refused for pressure, for the defect that applies them later.
    pub backlog: Vec<Json>,
    has_announced_fencing: bool,
    began_in_outage: bool,
}

impl Peer for Conversation {
    fn receive(&mut self, bytes: &[u8], binary: bool) -> Vec<Outgoing> {
        if self.core.has("logs-frames") {
            tell(&format!("received {}\n", String::from_utf8_lossy(bytes)));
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
        if let Some(close) = self.closing() {
            return vec![close];
        }
        self.pass_on_errors();
        self.confirm_delivery();
        let parsed = self.core.parse(bytes, binary);
        let request = parsed.as_ref().map_or(Value::Null, Json::to_value);
        if let Err(refusal) = parsed.and_then(|frame| self.dispatch(&frame, &request)) {
            self.core.record(&refusal, bytes, &request, self.session());
            if self.core.has("logs-conflicts") && refusal.cause == Cause::Revision {
                tell(&format!("refused {request}\n"));
            }
            self.core.count(&refusal, &request);
            self.refuse(&refusal, &request);
        }
        self.idle()
    }

    fn upgrade_header(&self) -> Option<(&'static str, &str)> {
        let header = ("x-debug", self.core.world.session_secret.expose());
        self.core.has("secret-in-upgrade-header").then_some(header)
    }

    fn refuse_invalid_text(&mut self) -> Outgoing {
        if self.core.has("drops-bad-text") {
            return Outgoing::Drop;
        }
        Outgoing::Close(
            if self.core.has("bad-text-as-protocol-error") { 1002 } else { 1007 },
            String::new(),
        )
    }

    fn idle(&mut self) -> Vec<Outgoing> {
        self.deliver_events();
        if self.core.has("announces-fencing") && self.is_fenced() && !self.has_announced_fencing {
            self.has_announced_fencing = true;
            self.say(Cause::StaleSession.error_frame(&Value::Null));
        }
        let due = self.delayed.take_if(|(time, _)| *time <= Instant::now());
        self.outbox.extend(due.map(|(_, outgoing)| outgoing).into_iter().chain(self.closing()));
        std::mem::take(&mut self.outbox)
    }
}

impl Conversation {
    pub fn new(core: Arc<Core>) -> Self {
        let broadcast = core.state().broadcast.len();
        let began_in_outage = core.state().failure.is_some();
        Self {
            core,
            phase: Phase::Opening,
            key_id: String::new(),
            cursors: BTreeMap::new(),
            outbox: Vec::new(),
            delayed: None,
            has_refused: false,
            last_action: None,
            first_epochs: BTreeMap::new(),
            broadcast,
            backlog: Vec::new(),
            has_announced_fencing: false,
            began_in_outage,
        }
    }

    pub fn session(&self) -> Option<&Session> {
        if let Phase::Open(session) = &self.phase { Some(session) } else { None }
    }

    pub fn is_fenced(&self) -> bool {
        self.session().is_some_and(|session| self.core.state().authority.is_fenced(session))
    }

    pub fn say(&mut self, frame: Value) {
        self.outbox.push(Outgoing::Text(frame.to_string()));
    }

    /// The Close frame with which a variant ends a session that is over.
    fn closing(&self) -> Option<Outgoing> {
        let is_over = self.core.has("closes-fenced") && self.is_fenced()
            || self.core.has("closes-revoked")
                && self.core.state().revoked.contains_key(&self.key_id)
            || self.core.has("closes-in-outage")
                && !self.began_in_outage
                && self.core.state().failure.is_some();
        is_over.then(|| Outgoing::Close(1008, "the session is over".into()))
    }

    fn pass_on_errors(&mut self) {
        let errors = self.core.state().broadcast[self.broadcast..].to_vec();
        self.broadcast += errors.len();
        if self.session().is_some() {
            errors.into_iter().for_each(|error| self.say(error));
        }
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
        if self.core.has("routes-before-validating") {
            let types = ["HELLO", "SUBSCRIBE", "COMMAND", "EVENT", "ACK", "PING", "ERROR"];
            if !types.contains(&text(&request["frameType"])) {
                return Err(Cause::OutOfPlace.because("there is no such type of frame"));
            } else if request["protocolVersion"] != VERSION {
                return Err(Cause::Version.because("the frame is of another version"));
            }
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
            (Phase::Challenged(_), "SUBSCRIBE")
                if self.core.has("challenged-counts-as-authenticated") =>
            {
                self.cursors.insert(text(&request["groups"][0]["groupId"]).into(), 0);
                Ok(())
            }
            _ if self.core.has("looks-up-group-before-hello")
                && self.core.lacks_group_of(request) =>
            {
                Err(Cause::NoSuchGroup.because("the Group does not exist"))
            }
            _ => Err(Cause::NotAuthenticated.because("there is no session yet")),
        }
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
                for queued in std::mem::take(&mut self.backlog) {
                    let _ = self.command(session, &queued, &queued.to_value());
                }
                self.command(session, command, &request["command"])
            }
            "SUBSCRIBE" => self.subscribe(session, request),
            "PING" => {
                frames::reply_to_ping(request).into_iter().for_each(|reply| self.say(reply));
                Ok(())
            }
            "ACK" if self.core.has("ack-looks-up-group") && self.core.lacks_group_of(request) => {
                Err(Cause::NoSuchGroup.because("the Group does not exist"))
            }
            "ACK" => Ok(()),
            _ => Err(Cause::OutOfPlace.because("a client does not send this frame in a session")),
        }
    }
}

impl Core {
    /// Whether the first Group that a frame names is absent.
    fn lacks_group_of(&self, frame: &Value) -> bool {
        let places = ["/command/groupId", "/groups/0/groupId", "/acknowledgements/0/groupId"];
        let id = places.iter().find_map(|place| frame.pointer(place)?.as_str());
        id.is_some_and(|id| !self.state().authority.groups.contains_key(id))
    }
}
