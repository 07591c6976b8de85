//! Every frame of every case passes through here.

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use wirefault_core::analysis::leaks::{self, LeakKind};
use wirefault_core::check::Direction;
use wirefault_core::check::trace::{Trace, readable};
use wirefault_core::{Exchange, Finding};

use super::attribution::Subject;
use super::case::Case;
use super::events::{Events, Novelty};
use super::frame_rules::{internals_leak, misleading_guidance, misshapen, secret_leak, unrelated};
use super::observation::{Answer, Evidence, Message, Observation, Request};
use super::pace::Pace;
use super::target::{SESSION_TOKEN, Server};
use super::{change, ids};
use crate::mwp::frames::{integer, text};
use crate::transport::websocket::Close;

const KEPT_SEQUENCES: usize = 256;

/// One check's window on the wire: it keeps the trace and the Events, and feeds the run-wide checks.
pub(super) struct FrameRecorder<'a> {
    pub server: &'a Server,
    pub trace: Trace,
    /// What is running now.
    pub case: Rc<Case>,
    /// How many of its steps have begun.
    pub steps_begun: usize,
    /// The nonce of the latest PING that was sent only to learn that the server has caught up.
    pub barrier: String,
    /// Since the last audit.
    pub events: Events,
    /// The latest sequences seen of any action, by Group ID.
    pub sequences: VecDeque<(String, u64)>,
    /// The IDs of those that came more than once.
    pub heard_again: HashSet<String>,
    /// The request being sent is signed in a way that gives its private key away.
    pub hides_signature: bool,
    /// Whether to see all that follows an error, which takes time.
    pub looks_closely: bool,
    /// Whether the run-wide checks are shown what comes.
    pub is_judging: bool,
    pub pace: Pace<'a>,
}

impl<'a> FrameRecorder<'a> {
    pub fn new(server: &'a Server) -> Self {
        Self {
            server,
            trace: Trace::default(),
            case: Rc::default(),
            steps_begun: 0,
            barrier: String::new(),
            events: Events::default(),
            sequences: VecDeque::new(),
            heard_again: HashSet::new(),
            hides_signature: false,
            looks_closely: false,
            is_judging: true,
            pace: Pace::new(server),
        }
    }

    pub fn sent(&mut self, request: &Request) {
        self.trace.record(Direction::Sent, &self.shown(request));
    }

    /// The bytes of `request` as a report may show them.
    pub fn shown<'r>(&self, request: &'r Request) -> Cow<'r, [u8]> {
        if !self.hides_signature || !request.value["command"].is_object() {
            return Cow::Borrowed(&request.bytes);
        }
        let mut frame = request.value.clone();
        frame["command"]["signature"] = "[redacted: this signature reveals its key]".into();
        Cow::Owned(frame.to_string().into())
    }

    /// `requests` are the connection's latest, newest first.
    pub fn heard(&mut self, frame: &Message, requests: &[Request]) {
        let token = frame.value["sessionToken"]
            .as_str()
            .filter(|_| frame.value["phase"] == "server_accept");
        if token.is_some() {
            let mut shown = frame.value.clone();
            shown["sessionToken"] = "[redacted]".into();
            self.trace.record(Direction::Received, shown.to_string().as_bytes());
        } else if !self.folds_barrier(frame) {
            self.trace.record(Direction::Received, &frame.bytes);
        }
        let frame_type = text(&frame.value["frameType"]);
        let mut exchange = after(requests).also_received(&frame.bytes[..]);
        let mut error = None;
        if !["EVENT", "HELLO", "PING", "ACK"].contains(&frame_type) {
            exchange = exchange.into_error();
            error = frame.value["error"]["code"].as_str().or(Some("an error"));
        }
        self.scan(&exchange, if token.is_some() { b"" } else { &frame.bytes }, error);
        // The one frame that may carry a token is the one that issues it, so it is learnt after the scan.
        if let Some(token) = token {
            self.server.secrets.add_short_lived(SESSION_TOKEN, token.as_bytes());
        }
        match frame_type {
            "EVENT" => self.heard_event(frame),
            "HELLO" | "PING" | "ACK" => {
                let wrong = misshapen(frame, "websocket-frame", &format!("A {frame_type} frame"));
                self.judge(ids::TRANSPORT_FRAMES, &frame.bytes, wrong);
            }
            // Whatever else a server says in answer is its error, however far from the schema.
            _ => self.heard_error(frame, requests),
        }
    }

    /// If `frame` answers the barrier, takes that out of the trace, where the two would be half of it.
    fn folds_barrier(&mut self, frame: &Message) -> bool {
        frame.value["replyToNonce"] == *self.barrier && self.trace.forget_sent(&self.barrier)
    }

    /// What the running case has done so far that a valid Command does not.
    pub fn change(&self) -> Option<String> {
        change::of_steps(self.case.steps.get(..self.steps_begun)?)
    }

    /// Judges whether a connection of this Agent may be sent `frame`.
    pub fn delivered(
        &self,
        frame: &Message,
        subject: &Subject,
        agent_id: &str,
        is_authenticated: bool,
    ) {
        let group_id = text(&frame.value["event"]["groupId"]);
        let wrong = match (text(&frame.value["frameType"]), subject) {
            ("ERROR", Subject::Another(Some(sender))) if *sender.agent_id != *agent_id => Some((
                "another Agent's error",
                "An Agent was sent the error that answers another Agent's request.",
            )),
            ("EVENT", _) if !is_authenticated => Some((
                "an Event without a session",
                "An Event was sent on a connection that has no session.",
            )),
            ("EVENT", _)
                if self.server.private_world.is_member(agent_id, group_id) == Some(false) =>
            {
                Some((
                    "another Group's Event",
                    "An Agent was sent an Event of a Group that it is no member of.",
                ))
            }
            ("ERROR" | "EVENT", _) => None,
            _ => return,
        };
        let wrong = wrong.map(|(name, summary)| Finding::named(name, summary));
        self.judge(ids::LEAK_MISDIRECTED, &frame.bytes, wrong);
    }

    /// Judges whether an error names the request that it turned out to answer.
    pub fn answered(&self, seen: &Observation) {
        if !self.hides_signature {
            self.server.sent_commands.add(seen, &self.case);
        }
        let may_be_unasked = seen.evidence == Evidence::Notice && seen.subject == Subject::Unnamed;
        // Only a frame that parses and conforms surely has an ID that the server could read.
        if let Answer::Error(error) = &seen.answer
            && !may_be_unasked
            && seen.request.as_frame().is_ok()
        {
            let frame = seen.frames.iter().find(|frame| frame.value["error"] == *error);
            let wrong = unrelated(error, &seen.subject, &seen.request);
            self.judge(ids::ERROR_RELATED_ID, frame.map_or(&[], |frame| &frame.bytes), wrong);
        }
    }

    pub fn closed(&mut self, close: &Close, requests: &[Request]) {
        self.trace.note(&match close {
            Close { our_objection: Some(objection), .. } => {
                format!("we closed the connection: {objection}")
            }
            Close { code: Some(code), reason, .. } => format!("closed with {code} {reason}"),
            _ => "closed without a Close frame".into(),
        });
        if let Some(objection) = close.our_objection.as_ref().filter(|_| !close.is_over_our_limit) {
            let summary = format!("The server broke the WebSocket protocol: {objection}.");
            self.judge(
                ids::TRANSPORT_FRAMES,
                b"",
                [Finding::named("a broken WebSocket frame", summary)],
            );
        }
        if !close.reason.is_empty() {
            let reason = close.reason.as_bytes();
            let exchange = after(requests).with_field("close reason", reason).into_error();
            self.scan(&exchange, reason, Some("close reason"));
        }
    }

    /// Searches what is no message, such as a Ping frame or the response to the upgrade.
    pub fn heard_aside(&mut self, exchange: &Exchange) {
        self.scan(exchange, b"", None);
    }

    /// Counts one observation for a run-wide check, with whatever is wrong with it.
    pub fn judge(
        &self,
        check: &'static str,
        received: &[u8],
        findings: impl IntoIterator<Item = Finding>,
    ) {
        if !self.is_judging {
            return;
        }
        self.server.run_wide.record_with(check, findings, |finding| {
            let mut finding = Finding {
                summary: format!("{} First seen in the case {}.", finding.summary, self.case.name),
                changed: self.change(),
                received: (!received.is_empty()).then(|| readable(received)),
                ..finding.traced(self.trace.lines()).saving(&*self.case)
            };
            // Now, while a short-lived token is still remembered.
            self.server.secrets.redact_finding(&mut finding);
            finding
        });
    }

    /// Feeds both leak checks. `error` names the error that the exchange holds, if it holds one.
    fn scan(&self, exchange: &Exchange, received: &[u8], error: Option<&str>) {
        let leaks = leaks::scan(exchange, &self.server.secrets).into_iter();
        let (internals, secrets): (Vec<_>, Vec<_>) =
            leaks.partition(|leak| matches!(leak.kind, LeakKind::Internals(_)));
        self.judge(ids::LEAK_SECRETS, received, secrets.iter().map(secret_leak));
        if error.is_some() || !internals.is_empty() {
            let findings = internals.iter().map(|leak| internals_leak(leak, error));
            self.judge(ids::LEAK_EXCEPTIONS, received, findings);
        }
    }

    fn heard_event(&mut self, frame: &Message) {
        self.judge(
            ids::RECEIPT_SHAPE,
            &frame.bytes,
            misshapen(frame, "event-frame", "An EVENT frame"),
        );
        let event = &frame.value["event"];
        if let Some(sequence) = integer(&event["sequence"]) {
            let mut cursors = self.server.cursors.lock().expect("no panic under the lock");
            cursors
                .get_mut(text(&event["groupId"]))
                .into_iter()
                .for_each(|cursor| *cursor = sequence.max(*cursor));
            self.sequences.truncate(KEPT_SEQUENCES - 1);
            if let Some((group_id, _)) = cursors.get_key_value(text(&event["groupId"])) {
                self.sequences.push_front((group_id.clone(), sequence));
            }
        }
        let changed = match self.events.add(frame) {
            Novelty::NewOrForeign => return,
            Novelty::Repeat => None,
            Novelty::Changed(first) => {
                Some(format!("An Event came again with other content; first it was {first}."))
            }
        };
        self.judge(
            ids::RECEIPT_REPLAY,
            &frame.bytes,
            changed.map(|summary| Finding::named("an Event changed", summary)),
        );
        self.heard_again.insert(text(&event["eventId"]).into());
    }

    fn heard_error(&mut self, frame: &Message, requests: &[Request]) {
        self.judge(ids::ERROR_SHAPE, &frame.bytes, misshapen(frame, "error-frame", "An error"));
        let guidance = misleading_guidance(&frame.value["error"], requests.first());
        self.judge(ids::RETRY_FLAG, &frame.bytes, guidance);
    }
}

/// An exchange that so far holds only what was sent.
pub(super) fn after(requests: &[Request]) -> Exchange {
    requests
        .iter()
        .fold(Exchange::default(), |exchange, request| exchange.also_sent(&request.bytes[..]))
}
