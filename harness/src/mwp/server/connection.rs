//! One connection to the server: a request, its answer, and whatever else follows it.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::attribution::{Sender, Subject};
use super::expect::is_pressure;
use super::observation::{Answer, Evidence, Message, Observation, Request};
use super::recorder::{self, FrameRecorder};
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

impl Attempt<'_> {
    /// The reply to a PING does not show that its Presence Record was accepted.
    pub fn may_be_refused_late(&self) -> bool {
        !self.must_be_refused && self.request.value.get("presence").is_some()
    }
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
    pub fn open(recorder: &mut FrameRecorder, agent_id: &str) -> Result<Self, String> {
        if recorder.server.health.gone().is_some() {
            return Err("the server has stopped answering".into());
        }
        let server = recorder.server;
        let socket = server.endpoint.connect_showing(|upgrade| recorder.heard_aside(&upgrade));
        let socket = socket.map_err(|cause| server.unanswered(cause))?;
        recorder.trace.note("connected");
        Ok(Self {
            socket,
            sender: recorder.server.senders.add(agent_id),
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

    pub fn send(&mut self, recorder: &mut FrameRecorder, request: &Request) {
        self.write(recorder, request);
        self.requests.truncate(KEPT_REQUESTS - 1);
        self.requests.push_front(request.clone());
    }

    fn write(&mut self, recorder: &mut FrameRecorder, request: &Request) {
        recorder.sent(request);
        recorder.server.senders.record(&self.sender, request);
        self.socket.send(&request.bytes, request.is_binary, recorder.pace.deadline());
    }

    pub fn exchange(&mut self, recorder: &mut FrameRecorder, exchange: Attempt) -> Observation {
        self.send(recorder, exchange.request);
        (0..exchange.extra_copies).for_each(|_| self.write(recorder, exchange.request));
        self.observe(recorder, exchange)
    }

    /// The rest of an [`exchange`](Self::exchange), for a request that has just been [sent](Self::send).
    pub fn observe(&mut self, recorder: &mut FrameRecorder, exchange: Attempt) -> Observation {
        let request = exchange.request;
        self.control_frame = None;
        let silence = if exchange.may_be_ignored { Answer::Ignored } else { Answer::TimedOut };
        let mut seen = Observation::of(request.clone(), silence);
        match exchange.may_be_ignored {
            true => self.await_possible_answer(recorder, &mut seen, exchange.grants),
            false => self.await_answer(recorder, &mut seen, &exchange),
        }
        if exchange.may_be_refused_late() && matches!(seen.answer, Answer::Accepted(_)) {
            let is_error = |frame: &Value| frame["frameType"] == "ERROR";
            self.listen(recorder, &mut seen, exchange.grants, recorder.pace.grace(), is_error);
        }
        if seen.timed_out {
            recorder.trace.note("timed out");
        }
        self.account_for_late_reactions(recorder, &mut seen, exchange.grants);
        seen.control_frame = self.control_frame.take();
        recorder.answered(&seen);
        let is_fatal = matches!(&seen.answer, Answer::Error(error) if error["fatal"] == true);
        self.is_usable &= !(seen.timed_out || is_fatal || exchange.extra_copies > 0);
        seen
    }

    fn await_possible_answer(
        &mut self,
        recorder: &mut FrameRecorder,
        seen: &mut Observation,
        grants: Grants,
    ) {
        self.until_ping_reply(recorder, seen, grants);
        // A comparison sends too many to wait for each. It looks for late answers at its end.
        if matches!(seen.answer, Answer::Ignored) && !seen.timed_out && !recorder.looks_closely {
            self.listen(recorder, seen, grants, recorder.pace.grace(), |frame| {
                is_answer(frame, grants)
            });
            self.is_usable = false;
        }
    }

    fn await_answer(
        &mut self,
        recorder: &mut FrameRecorder,
        seen: &mut Observation,
        exchange: &Attempt,
    ) {
        let Attempt { grants, aftermath, must_be_refused, .. } = *exchange;
        let (sent, can_ping) = (Instant::now(), aftermath == Aftermath::UntilPingReply);
        // Where silence may mean acceptance, the PING that follows gets the whole deadline instead.
        let is_probed_early = can_ping && seen.request.has_no_receipt();
        let mut deadline =
            if is_probed_early { recorder.pace.grace() } else { recorder.pace.deadline() };
        if can_ping || must_be_refused {
            deadline = recorder.pace.owed_by(deadline, must_be_refused);
        }
        seen.timed_out =
            !self.listen(recorder, seen, grants, deadline, |frame| is_answer(frame, grants));
        seen.took = sent.elapsed();
        match aftermath {
            Aftermath::UntilPingReply if seen.timed_out => {
                self.probe_silence(recorder, seen, exchange)
            }
            _ if seen.timed_out || seen.close.is_some() => {}
            Aftermath::Nothing => {}
            Aftermath::UntilPingReply => self.until_ping_reply(recorder, seen, grants),
            Aftermath::NextReactionToError if seen.answer.code().is_none() => {}
            Aftermath::NextReactionToError => {
                let _ = self.ping(recorder);
                self.listen(recorder, seen, grants, recorder.pace.grace(), |_| true);
            }
        }
        match seen.answer {
            Answer::TimedOut => recorder.server.health.waited_in_vain(),
            _ if seen.evidence == Evidence::PossibleGrant => {
                recorder.server.health.waited_in_vain()
            }
            _ => recorder.pace.slowest = recorder.pace.slowest.max(seen.took),
        }
    }

    /// Tells a skipped request from a slow one. A late answer is an answer like any other.
    fn probe_silence(
        &mut self,
        recorder: &mut FrameRecorder,
        seen: &mut Observation,
        exchange: &Attempt,
    ) {
        let Attempt { grants, must_be_refused, .. } = *exchange;
        // The server gets one whole deadline, before the PING or after it.
        let was_cut_short = seen.took < recorder.server.endpoint.timeout;
        let deadline = if was_cut_short { recorder.pace.deadline() } else { recorder.pace.grace() };
        let is_reply = self.ping(recorder);
        if self.listen(recorder, seen, grants, deadline, is_reply) {
            if matches!(seen.answer, Answer::TimedOut) {
                let deadline = recorder.pace.owed_by(recorder.pace.grace(), must_be_refused);
                self.listen(recorder, seen, grants, deadline, |frame| is_answer(frame, grants));
            }
            seen.was_passed_over = matches!(seen.answer, Answer::TimedOut);
            seen.timed_out = seen.was_passed_over;
        }
    }

    /// A server may close, or say more, some time after its answer, and answer a PING in between.
    fn account_for_late_reactions(
        &mut self,
        recorder: &mut FrameRecorder,
        seen: &mut Observation,
        grants: Grants,
    ) {
        if self.has_refused && !self.may_be_ended && matches!(seen.answer, Answer::Closed(_)) {
            match seen.request.is_text() {
                true => recorder.pace.closes_late = true,
                false => recorder.pace.unclear_closes += 1,
            }
        }
        self.has_ignored = matches!(seen.answer, Answer::Ignored);
        if self.has_ignored || seen.answer.code().is_some() {
            self.unsettled_since.get_or_insert_with(Instant::now);
            if let Some(period) = recorder.pace.listens_for {
                let frames_before = seen.frames.len();
                self.listen(recorder, seen, grants, Instant::now() + period, |_| false);
                self.note_late_reaction(recorder, seen.frames.len() == frames_before);
                self.is_usable = false;
            }
        }
        self.has_refused |= seen.answer.code().is_some();
        self.is_usable &= !(recorder.pace.closes_late && self.has_refused);
    }

    /// Whether the server may yet react to a request that it has refused or ignored.
    pub fn is_unsettled(&self) -> bool {
        self.unsettled_since.is_some()
    }

    /// Takes what has come meanwhile, so that the pace learns of a late reaction. False once it has closed.
    pub fn look_for_late_reaction(&mut self, recorder: &mut FrameRecorder) -> bool {
        let mut seen = Observation::of(Request::default(), Answer::Ignored);
        // Whatever error comes now is a further one.
        self.has_ignored = true;
        self.requests.push_front(Request::default());
        let deadline = Instant::now() + Duration::from_millis(2);
        self.listen(recorder, &mut seen, &|_| Evidence::None, deadline, |_| false);
        self.requests.pop_front();
        seen.close.is_none()
    }

    /// Sends a PING, and gives the test for its reply.
    fn ping(&mut self, recorder: &mut FrameRecorder) -> impl Fn(&Value) -> bool + use<> {
        let (ping, may_be_refused) = (Request::from(frames::ping()), self.may_be_ended);
        self.write(recorder, &ping);
        recorder.barrier = frames::text(&ping.value["nonce"]).into();
        self.ping_id = ping.value["frameId"].clone();
        move |frame| {
            frame["replyToNonce"] == ping.value["nonce"]
                || may_be_refused && frame["frameType"] == "ERROR"
        }
    }

    fn until_ping_reply(
        &mut self,
        recorder: &mut FrameRecorder,
        seen: &mut Observation,
        grants: Grants,
    ) {
        let is_reply = self.ping(recorder);
        seen.timed_out |= !self.listen(recorder, seen, grants, recorder.pace.deadline(), is_reply);
    }

    /// Reads until the reply to a PING, after `request` if there is one. Only an error counts as an answer.
    pub fn barrier(
        &mut self,
        recorder: &mut FrameRecorder,
        request: Option<&Request>,
    ) -> Observation {
        request.into_iter().for_each(|request| self.send(recorder, request));
        let mut seen = Observation::of(request.cloned().unwrap_or_default(), Answer::Ignored);
        self.until_ping_reply(recorder, &mut seen, &|_| Evidence::None);
        self.is_usable &= !seen.timed_out;
        seen
    }

    /// Waits for a frame that need not come: until the reply to a PING, if one is owed, and a grace period longer.
    pub fn linger(
        &mut self,
        recorder: &mut FrameRecorder,
        is_awaited: &dyn Fn(&Value) -> bool,
    ) -> Observation {
        let grants = |frame: &Value| grant_if(is_awaited(frame));
        let mut seen = Observation::of(Request::default(), Answer::Ignored);
        if self.is_authenticated && !self.may_be_ended {
            self.until_ping_reply(recorder, &mut seen, &grants);
        }
        if seen.evidence != Evidence::Grant {
            self.listen(recorder, &mut seen, &grants, recorder.pace.grace(), is_awaited);
        }
        seen
    }

    /// Reads Events until `enough` holds. False if it does not by the deadline.
    pub fn read_until(
        &mut self,
        recorder: &mut FrameRecorder,
        deadline: Instant,
        enough: impl Fn(&Self, &FrameRecorder) -> bool,
    ) -> bool {
        while !enough(self, recorder) && matches!(self.next(recorder, deadline), Heard::Frame(..)) {
        }
        enough(self, recorder)
    }

    /// Adds to `seen` until a frame is `last` or the connection ends. False if the deadline passes first.
    fn listen(
        &mut self,
        recorder: &mut FrameRecorder,
        seen: &mut Observation,
        grants: Grants,
        deadline: Instant,
        last: impl Fn(&Value) -> bool,
    ) -> bool {
        while seen.close.is_none() {
            match self.next(recorder, deadline) {
                Heard::TimedOut => return false,
                Heard::Closed(close) => {
                    self.note_late_reaction(recorder, self.may_be_ended);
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
                        true => self.weigh_error(recorder, &frame.value["error"], &subject, seen),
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
        recorder: &mut FrameRecorder,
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
        self.note_late_reaction(recorder, !may_be_late);
        evidence
    }

    fn note_late_reaction(&self, recorder: &mut FrameRecorder, is_explained: bool) {
        let since = self.unsettled_since.filter(|_| !is_explained);
        recorder.pace.reacts_within =
            recorder.pace.reacts_within.max(since.map(|since| since.elapsed()));
    }

    /// Shows everything to the recorder, and answers the server's own PINGs.
    fn next(&mut self, recorder: &mut FrameRecorder, deadline: Instant) -> Heard {
        loop {
            let (bytes, is_binary) = match self.socket.receive(deadline) {
                Incoming::Text(bytes) => (bytes, false),
                Incoming::Binary(bytes) => (bytes, true),
                Incoming::Control(name, payload) => {
                    let exchange = recorder::after(self.requests.make_contiguous());
                    recorder.heard_aside(&exchange.with_field(name, &payload[..]));
                    self.control_frame = Some((name, payload));
                    continue;
                }
                Incoming::TimedOut => return Heard::TimedOut,
                Incoming::Closed(close) => {
                    self.is_usable = false;
                    recorder.closed(&close, self.requests.make_contiguous());
                    return Heard::Closed(close);
                }
            };
            let frame = Message::received(bytes, is_binary);
            recorder.heard(&frame, self.requests.make_contiguous());
            let latest = self.requests.front().cloned().unwrap_or_default();
            let subject =
                recorder.server.senders.subject_of(&frame.value["error"], &self.sender, &latest);
            self.is_authenticated |= frame.value["phase"] == "server_accept";
            recorder.delivered(&frame, &subject, &self.sender.agent_id, self.is_authenticated);
            self.note_sequence(recorder, &frame.value["event"]);
            match frames::reply_to_ping(&frame.value) {
                Some(reply) => self.write(recorder, &reply.into()),
                None => return Heard::Frame(frame, subject),
            }
        }
    }

    fn note_sequence(&mut self, recorder: &FrameRecorder, event: &Value) {
        let Some(sequence) = integer(&event["sequence"]) else { return };
        self.last_sequence = Some(sequence);
        let is_own =
            recorder.server.private_world.is_member(&self.sender.agent_id, text(&event["groupId"]));
        if is_own == Some(true) && self.sequences.len() < KEPT_SEQUENCES {
            self.sequences.insert(sequence);
        }
    }
}

fn is_answer(frame: &Value, grants: Grants) -> bool {
    frame["frameType"] == "ERROR" || grants(frame) == Evidence::Grant
}
