//! One connection to the server: a request, its answer, and whatever else follows it.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::attribution::{Sender, Subject};
use super::expect::is_pressure;
use super::observation::{Answer, Evidence, Message, Observation, Request};
use super::pace::SHORTEST_GRACE;
use super::tap::{self, Tap};
use crate::mwp::frames::{self, integer, text};
use crate::transport::websocket::{Close, Incoming, WebSocket};

const KEPT_REQUESTS: usize = 4;
pub(super) const KEPT_SEQUENCES: usize = 20_000;

/// Says whether a frame grants the request.
pub(super) type Grants<'a> = &'a dyn Fn(&Value) -> Evidence;

pub(super) fn grant_if(is_granted: bool) -> Evidence {
    if is_granted { Evidence::Grant } else { Evidence::None }
}

/// What to look at once the answer is in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aftermath {
    Nothing,
    /// Everything up to the reply to a PING.
    UntilPingReply,
    /// Before authentication a PING need not be answered: only the next thing that follows an error.
    NextReactionToError,
}

pub(super) struct Attempt<'a> {
    pub request: &'a Request,
    pub extra_copies: u8,
    pub grants: Grants<'a>,
    pub may_be_ignored: bool,
    pub must_be_refused: bool,
    pub aftermath: Aftermath,
}

enum Heard {
    Frame(Message, Subject),
    Closed(Close),
    TimedOut,
}

pub(super) struct Connection {
    socket: WebSocket,
    sender: Sender,
    is_authenticated: bool,
    /// False once it has closed, or a late answer could be taken for the next one.
    pub is_usable: bool,
    /// Its session was fenced or lost its key, so the server may say so or close it at any time.
    pub may_be_ended: bool,
    /// Of the last Event that came on it.
    pub last_sequence: Option<u64>,
    /// Of the Events of its Agent's Groups that came on it, up to [`KEPT_SEQUENCES`].
    pub sequences: BTreeSet<u64>,
    /// An error has been sent on it, so it may be about to close.
    has_refused: bool,
    /// The last request got no answer, where none was owed.
    has_ignored: bool,
    /// When the server first refused or ignored a request on it. More may yet come of that.
    unsettled_since: Option<Instant>,
    /// The frame ID of our latest PING.
    ping_id: Value,
    /// The latest Ping or Pong frame since a request was sent, with its payload.
    control_frame: Option<(&'static str, Vec<u8>)>,
    /// The latest first, PINGs of our own left out.
    requests: VecDeque<Request>,
}

impl Connection {
    pub fn open(tap: &mut Tap, agent_id: &str) -> Result<Self, String> {
        if tap.server.health.gone().is_some() {
            return Err("the server has stopped answering".into());
        }
        let server = tap.server;
        let socket = server.endpoint.connect_showing(|upgrade| tap.heard_aside(&upgrade));
        let socket = socket.map_err(|cause| server.unanswered(cause))?;
        tap.trace.note("connected");
        Ok(Self {
            socket,
            sender: tap.server.senders.add(agent_id),
            is_authenticated: false,
            is_usable: true,
            may_be_ended: false,
            last_sequence: None,
            sequences: BTreeSet::new(),
            has_refused: false,
            has_ignored: false,
            unsettled_since: None,
            ping_id: Value::Null,
            control_frame: None,
            requests: VecDeque::new(),
        })
    }

    pub fn send(&mut self, tap: &mut Tap, request: &Request) {
        self.write(tap, request);
        self.requests.truncate(KEPT_REQUESTS - 1);
        self.requests.push_front(request.clone());
    }

    fn write(&mut self, tap: &mut Tap, request: &Request) {
        tap.sent(request);
        tap.server.senders.record(&self.sender, request);
        self.socket.send(&request.bytes, request.is_binary, tap.pace.deadline());
    }

    pub fn exchange(&mut self, tap: &mut Tap, exchange: Attempt) -> Observation {
        let request = exchange.request;
        self.control_frame = None;
        self.send(tap, request);
        (0..exchange.extra_copies).for_each(|_| self.write(tap, request));
        let silence = if exchange.may_be_ignored { Answer::Ignored } else { Answer::TimedOut };
        let mut seen = Observation::of(request.clone(), silence);
        match exchange.may_be_ignored {
            true => self.await_possible_answer(tap, &mut seen, exchange.grants),
            false => self.await_answer(tap, &mut seen, &exchange),
        }
        if seen.timed_out {
            tap.trace.note("timed out");
        }
        self.account_for_late_reactions(tap, &mut seen, exchange.grants);
        seen.control_frame = self.control_frame.take();
        tap.answered(&seen);
        let is_fatal = matches!(&seen.answer, Answer::Error(error) if error["fatal"] == true);
        self.is_usable &= !(seen.timed_out || is_fatal || exchange.extra_copies > 0);
        seen
    }

    fn await_possible_answer(&mut self, tap: &mut Tap, seen: &mut Observation, grants: Grants) {
        self.until_ping_reply(tap, seen, grants);
        // A comparison sends too many to wait for each. It looks for late answers at its end.
        if matches!(seen.answer, Answer::Ignored) && !seen.timed_out && !tap.looks_closely {
            self.listen(tap, seen, grants, tap.pace.grace(), |frame| is_answer(frame, grants));
            self.is_usable = false;
        }
    }

    fn await_answer(&mut self, tap: &mut Tap, seen: &mut Observation, exchange: &Attempt) {
        let Attempt { grants, aftermath, must_be_refused, .. } = *exchange;
        let (sent, can_ping) = (Instant::now(), aftermath == Aftermath::UntilPingReply);
        // Where silence may mean acceptance, the PING that follows gets the whole deadline instead.
        let is_probed_early = can_ping && seen.request.has_no_receipt();
        let mut deadline = if is_probed_early { tap.pace.grace() } else { tap.pace.deadline() };
        if can_ping || must_be_refused {
            deadline = tap.pace.owed_by(deadline, must_be_refused);
        }
        seen.timed_out =
            !self.listen(tap, seen, grants, deadline, |frame| is_answer(frame, grants));
        seen.took = sent.elapsed();
        match aftermath {
            Aftermath::UntilPingReply if seen.timed_out => self.probe_silence(tap, seen, exchange),
            _ if seen.timed_out || seen.close.is_some() => {}
            Aftermath::Nothing => {}
            Aftermath::UntilPingReply => self.until_ping_reply(tap, seen, grants),
            Aftermath::NextReactionToError if seen.answer.code().is_none() => {}
            Aftermath::NextReactionToError => {
                let _ = self.ping(tap);
                self.listen(tap, seen, grants, tap.pace.grace(), |_| true);
            }
        }
        match seen.answer {
            Answer::TimedOut => tap.server.health.waited_in_vain(),
            _ if seen.evidence == Evidence::PossibleGrant => tap.server.health.waited_in_vain(),
            _ => tap.pace.slowest = tap.pace.slowest.max(seen.took),
        }
    }

    /// Tells a skipped request from a slow one. A late answer is an answer like any other.
    fn probe_silence(&mut self, tap: &mut Tap, seen: &mut Observation, exchange: &Attempt) {
        let Attempt { grants, must_be_refused, .. } = *exchange;
        // The server gets one whole deadline, before the PING or after it.
        let was_cut_short = seen.took < tap.server.endpoint.timeout;
        let deadline = if was_cut_short { tap.pace.deadline() } else { tap.pace.grace() };
        let is_reply = self.ping(tap);
        if self.listen(tap, seen, grants, deadline, is_reply) {
            if matches!(seen.answer, Answer::TimedOut) {
                let deadline = tap.pace.owed_by(tap.pace.grace(), must_be_refused);
                self.listen(tap, seen, grants, deadline, |frame| is_answer(frame, grants));
            }
            seen.was_passed_over = matches!(seen.answer, Answer::TimedOut);
            seen.timed_out = seen.was_passed_over;
        }
    }

    /// A server may close, or say more, some time after its answer, and answer a PING in between.
    fn account_for_late_reactions(
        &mut self,
        tap: &mut Tap,
        seen: &mut Observation,
        grants: Grants,
    ) {
        tap.pace.closes_late |=
            self.has_refused && !self.may_be_ended && matches!(seen.answer, Answer::Closed(_));
        self.has_ignored = matches!(seen.answer, Answer::Ignored);
        if self.has_ignored || seen.answer.code().is_some() {
            self.unsettled_since.get_or_insert_with(Instant::now);
            if let Some(period) = tap.pace.listens_for {
                let frames_before = seen.frames.len();
                self.listen(tap, seen, grants, Instant::now() + period, |_| false);
                self.note_late_reaction(tap, seen.frames.len() == frames_before);
                self.is_usable = false;
            }
        }
        self.has_refused |= seen.answer.code().is_some();
        self.is_usable &= !(tap.pace.closes_late && self.has_refused);
    }

    /// Whether the server may yet react to a request that it has refused or ignored.
    pub fn is_unsettled(&self) -> bool {
        self.unsettled_since.is_some()
    }

    /// Takes what has come meanwhile, so that the pace learns of a late reaction. False once it has closed.
    pub fn look_for_late_reaction(&mut self, tap: &mut Tap) -> bool {
        let mut seen = Observation::of(Request::default(), Answer::Ignored);
        // Whatever error comes now is a further one.
        self.has_ignored = true;
        self.requests.push_front(Request::default());
        let deadline = Instant::now() + Duration::from_millis(2);
        self.listen(tap, &mut seen, &|_| Evidence::None, deadline, |_| false);
        self.requests.pop_front();
        seen.close.is_none()
    }

    /// Sends a PING, and gives the test for its reply.
    fn ping(&mut self, tap: &mut Tap) -> impl Fn(&Value) -> bool + use<> {
        let (ping, may_be_refused) = (Request::from(frames::ping()), self.may_be_ended);
        self.write(tap, &ping);
        self.ping_id = ping.value["frameId"].clone();
        move |frame| {
            frame["replyToNonce"] == ping.value["nonce"]
                || may_be_refused && frame["frameType"] == "ERROR"
        }
    }

    fn until_ping_reply(&mut self, tap: &mut Tap, seen: &mut Observation, grants: Grants) {
        let is_reply = self.ping(tap);
        seen.timed_out |= !self.listen(tap, seen, grants, tap.pace.deadline(), is_reply);
    }

    /// Reads until the reply to a PING, after `request` if there is one. Only an error counts as an answer.
    pub fn barrier(&mut self, tap: &mut Tap, request: Option<&Request>) -> Observation {
        request.into_iter().for_each(|request| self.send(tap, request));
        let mut seen = Observation::of(request.cloned().unwrap_or_default(), Answer::Ignored);
        self.until_ping_reply(tap, &mut seen, &|_| Evidence::None);
        self.is_usable &= !seen.timed_out;
        seen
    }

    /// Waits for a frame that need not come: until the reply to a PING, if one is owed, and a moment longer.
    pub fn linger(&mut self, tap: &mut Tap, is_awaited: &dyn Fn(&Value) -> bool) -> Observation {
        let grants = |frame: &Value| grant_if(is_awaited(frame));
        let mut seen = Observation::of(Request::default(), Answer::Ignored);
        if self.is_authenticated && !self.may_be_ended {
            self.until_ping_reply(tap, &mut seen, &grants);
        }
        if seen.evidence != Evidence::Grant {
            self.listen(tap, &mut seen, &grants, Instant::now() + SHORTEST_GRACE, is_awaited);
        }
        seen
    }

    /// Reads Events until `enough` holds. False if it does not by the deadline.
    pub fn read_until(
        &mut self,
        tap: &mut Tap,
        deadline: Instant,
        enough: impl Fn(&Self, &Tap) -> bool,
    ) -> bool {
        while !enough(self, tap) && matches!(self.next(tap, deadline), Heard::Frame(..)) {}
        enough(self, tap)
    }

    /// Adds to `seen` until a frame is `last` or the connection ends. False if the deadline passes first.
    fn listen(
        &mut self,
        tap: &mut Tap,
        seen: &mut Observation,
        grants: Grants,
        deadline: Instant,
        last: impl Fn(&Value) -> bool,
    ) -> bool {
        while seen.close.is_none() {
            match self.next(tap, deadline) {
                Heard::TimedOut => return false,
                Heard::Closed(close) => {
                    self.note_late_reaction(tap, self.may_be_ended);
                    seen.add_close(close);
                }
                // As a limit on frames may. Where nothing else answered, that error stands for the request.
                Heard::Frame(frame, _) if self.refuses_our_ping(&frame.value) => {
                    self.is_usable = false;
                    if seen.evidence == Evidence::None {
                        seen.add(frame, Evidence::Notice, Subject::Latest);
                    }
                    break;
                }
                Heard::Frame(frame, subject) => {
                    let evidence = match frame.value["frameType"] == "ERROR" {
                        true => self.weigh_error(tap, &frame.value["error"], &subject, seen),
                        false => Some(grants(&frame.value)),
                    };
                    let Some(evidence) = evidence else { continue };
                    let is_last = last(&frame.value);
                    seen.add(frame, evidence, subject);
                    if is_last {
                        break;
                    }
                }
            }
        }
        true
    }

    fn refuses_our_ping(&self, frame: &Value) -> bool {
        self.ping_id.is_string() && frame["error"]["relatedFrameId"] == self.ping_id
    }

    /// `None` if it is about another request.
    fn weigh_error(
        &self,
        tap: &mut Tap,
        error: &Value,
        subject: &Subject,
        seen: &Observation,
    ) -> Option<Evidence> {
        let is_unasked = *subject == Subject::Unnamed && (self.may_be_ended || is_pressure(error));
        // A handshake may be refused in the name of its first frame, and so may a reused Action ID.
        let continues_an_earlier_frame = !self.has_refused
            && (!self.is_authenticated
                || error["relatedActionId"]
                    .as_str()
                    .is_some_and(|id| seen.request.action_id() == Some(id)));
        let (evidence, may_be_late) = match subject {
            Subject::Latest => (Some(Evidence::Refusal), false),
            Subject::Another(_) => (None, false),
            Subject::EarlierFrame if continues_an_earlier_frame => (Some(Evidence::Refusal), false),
            Subject::EarlierFrame => (None, true),
            Subject::EarlierAction => (Some(Evidence::Notice), true),
            Subject::Unnamed if is_unasked => (Some(Evidence::Notice), false),
            Subject::Unnamed => {
                (Some(Evidence::Refusal), self.has_ignored || seen.answer.code().is_some())
            }
        };
        self.note_late_reaction(tap, !may_be_late);
        evidence
    }

    fn note_late_reaction(&self, tap: &mut Tap, is_explained: bool) {
        let since = self.unsettled_since.filter(|_| !is_explained);
        tap.pace.reacts_within = tap.pace.reacts_within.max(since.map(|since| since.elapsed()));
    }

    /// Shows everything to the tap, and answers the server's own PINGs.
    fn next(&mut self, tap: &mut Tap, deadline: Instant) -> Heard {
        loop {
            let (bytes, is_binary) = match self.socket.receive(deadline) {
                Incoming::Text(bytes) => (bytes, false),
                Incoming::Binary(bytes) => (bytes, true),
                Incoming::Control(name, payload) => {
                    let exchange = tap::after(self.requests.make_contiguous());
                    tap.heard_aside(&exchange.with_field(name, &payload[..]));
                    self.control_frame = Some((name, payload));
                    continue;
                }
                Incoming::TimedOut => return Heard::TimedOut,
                Incoming::Closed(close) => {
                    self.is_usable = false;
                    tap.closed(&close, self.requests.make_contiguous());
                    return Heard::Closed(close);
                }
            };
            let frame = Message::new(bytes, is_binary);
            tap.heard(&frame, self.requests.make_contiguous());
            let latest = self.requests.front().cloned().unwrap_or_default();
            let subject =
                tap.server.senders.subject_of(&frame.value["error"], &self.sender, &latest);
            self.is_authenticated |= frame.value["phase"] == "server_accept";
            tap.delivered(&frame, &subject, &self.sender.agent_id, self.is_authenticated);
            self.note_sequence(tap, &frame.value["event"]);
            match frames::reply_to_ping(&frame.value) {
                Some(reply) => self.write(tap, &reply.into()),
                None => return Heard::Frame(frame, subject),
            }
        }
    }

    fn note_sequence(&mut self, tap: &Tap, event: &Value) {
        let Some(sequence) = integer(&event["sequence"]) else { return };
        self.last_sequence = Some(sequence);
        let is_own = tap.server.cast.is_member(&self.sender.agent_id, text(&event["groupId"]));
        if is_own == Some(true) && self.sequences.len() < KEPT_SEQUENCES {
            self.sequences.insert(sequence);
        }
    }
}

fn is_answer(frame: &Value, grants: Grants) -> bool {
    frame["frameType"] == "ERROR" || grants(frame) == Evidence::Grant
}
