//! One connection to the server: a request, its answer, and whatever else follows it.

use std::collections::VecDeque;
use std::time::Instant;

use serde_json::Value;

use super::observation::{Answer, Message, Observation, Request};
use super::tap::{SHORTEST_GRACE, Tap};
use crate::mwp::frames::{self, integer, text};
use crate::transport::websocket::{Close, Incoming, WebSocket};

const KEPT_FRAMES: usize = 16;
/// No further frame is kept once those kept are this long together.
const KEPT_BYTES: usize = 1 << 20;
const KEPT_REQUESTS: usize = 4;

/// Whether a frame grants the request.
#[derive(PartialEq)]
pub(super) enum Grants {
    No,
    /// It may be a repeat of an earlier Event, so it is the answer only if no other comes.
    Perhaps,
    Yes,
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

pub(super) struct Exchange<'a> {
    pub request: &'a Request,
    pub extra_copies: u8,
    pub grants: &'a dyn Fn(&Value) -> Grants,
    pub may_be_ignored: bool,
    pub aftermath: Aftermath,
}

enum Heard {
    Frame(Message),
    Closed(Close),
    TimedOut,
}

pub(super) struct Connection {
    socket: WebSocket,
    /// False once it has closed, or a late answer could be taken for the next one.
    pub is_usable: bool,
    /// Of the last Event that came on it.
    pub last_sequence: Option<u64>,
    /// An error has been sent on it, so it may be about to close.
    has_refused: bool,
    /// The frame ID of our latest PING.
    ping_id: Value,
    /// The latest first, PINGs of our own left out.
    requests: VecDeque<Request>,
}

impl Connection {
    pub fn open(tap: &mut Tap) -> Result<Self, String> {
        if tap.server.health.gone().is_some() {
            return Err("the server has stopped answering".into());
        }
        let socket = tap.server.endpoint.connect().map_err(|cause| tap.server.unanswered(cause))?;
        tap.trace.note("connected");
        Ok(Self {
            socket,
            is_usable: true,
            last_sequence: None,
            has_refused: false,
            ping_id: Value::Null,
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
        self.socket.send(&request.bytes, request.is_binary, tap.deadline());
    }

    pub fn exchange(&mut self, tap: &mut Tap, exchange: Exchange) -> Observation {
        let Exchange { request, grants, .. } = exchange;
        self.send(tap, request);
        let sent = Instant::now();
        (0..exchange.extra_copies).for_each(|_| self.write(tap, request));
        let silence = if exchange.may_be_ignored { Answer::Ignored } else { Answer::TimedOut };
        let mut seen = Observation::of(request.clone(), silence);
        let is_answer =
            |frame: &Value| frame["frameType"] == "ERROR" || grants(frame) == Grants::Yes;

        if exchange.may_be_ignored {
            self.until_ping_reply(tap, &mut seen, grants);
            if matches!(seen.answer, Answer::Ignored) && !seen.timed_out {
                self.listen(tap, &mut seen, grants, tap.grace(), is_answer);
                self.is_usable = false;
            }
        } else {
            // Where silence may mean acceptance, the PING that follows gets the whole deadline instead.
            let is_probed_early =
                request.has_no_receipt() && exchange.aftermath == Aftermath::UntilPingReply;
            let deadline = if is_probed_early { tap.grace() } else { tap.deadline() };
            seen.timed_out = !self.listen(tap, &mut seen, grants, deadline, is_answer);
            seen.took = sent.elapsed();
            match exchange.aftermath {
                Aftermath::UntilPingReply if seen.timed_out => {
                    self.probe_silence(tap, &mut seen, grants)
                }
                _ if seen.timed_out || seen.close.is_some() => {}
                Aftermath::Nothing => {}
                Aftermath::UntilPingReply => self.until_ping_reply(tap, &mut seen, grants),
                Aftermath::NextReactionToError if seen.answer.code().is_none() => {}
                Aftermath::NextReactionToError => {
                    self.write(tap, &frames::ping().into());
                    self.listen(tap, &mut seen, grants, tap.grace(), |_| true);
                }
            }
        }
        if seen.timed_out {
            tap.trace.note("timed out");
        }
        self.account_for_close(tap, &mut seen, grants);
        let is_fatal = matches!(&seen.answer, Answer::Error(error) if error["fatal"] == true);
        self.is_usable &= !(seen.timed_out || is_fatal || exchange.extra_copies > 0);
        seen
    }

    /// Tells a skipped request from a slow one. A late answer is an answer like any other.
    fn probe_silence(
        &mut self,
        tap: &mut Tap,
        seen: &mut Observation,
        grants: &dyn Fn(&Value) -> Grants,
    ) {
        let deadline = if seen.request.has_no_receipt() { tap.deadline() } else { tap.grace() };
        let is_reply = self.ping(tap);
        if self.listen(tap, seen, grants, deadline, is_reply) {
            if matches!(seen.answer, Answer::TimedOut) {
                self.listen(tap, seen, grants, tap.grace(), |frame| frame["frameType"] == "ERROR");
            }
            seen.was_passed_over = matches!(seen.answer, Answer::TimedOut);
            seen.timed_out = seen.was_passed_over;
        }
    }

    /// A server may close some time after an error, and answer a PING in between.
    fn account_for_close(
        &mut self,
        tap: &mut Tap,
        seen: &mut Observation,
        grants: &dyn Fn(&Value) -> Grants,
    ) {
        tap.closes_late |= self.has_refused && matches!(seen.answer, Answer::Closed(_));
        self.has_refused |= seen.answer.code().is_some();
        if tap.closes_late && self.has_refused {
            if tap.looks_closely {
                self.listen(tap, seen, grants, Instant::now() + SHORTEST_GRACE, |_| false);
            }
            self.is_usable = false;
        }
    }

    /// Sends a PING, and gives the test for its reply.
    fn ping(&mut self, tap: &mut Tap) -> impl Fn(&Value) -> bool + use<> {
        let ping = Request::from(frames::ping());
        self.write(tap, &ping);
        self.ping_id = ping.value["frameId"].clone();
        move |frame| frame["replyToNonce"] == ping.value["nonce"]
    }

    fn until_ping_reply(
        &mut self,
        tap: &mut Tap,
        seen: &mut Observation,
        grants: &dyn Fn(&Value) -> Grants,
    ) {
        let is_reply = self.ping(tap);
        seen.timed_out |= !self.listen(tap, seen, grants, tap.deadline(), is_reply);
    }

    /// Reads until the reply to a PING, after `request` if there is one. Only an error counts as an answer.
    pub fn barrier(&mut self, tap: &mut Tap, request: Option<&Request>) -> Observation {
        request.into_iter().for_each(|request| self.send(tap, request));
        let mut seen = Observation::of(request.cloned().unwrap_or_default(), Answer::Ignored);
        self.until_ping_reply(tap, &mut seen, &|_| Grants::No);
        self.is_usable &= !seen.timed_out;
        seen
    }

    /// Waits for a frame that need not come: until the reply to a PING, and a moment longer.
    pub fn linger(&mut self, tap: &mut Tap, is_awaited: &dyn Fn(&Value) -> bool) -> Observation {
        let grants = |frame: &Value| if is_awaited(frame) { Grants::Yes } else { Grants::No };
        let mut seen = Observation::of(Request::default(), Answer::Ignored);
        self.until_ping_reply(tap, &mut seen, &grants);
        self.listen(tap, &mut seen, &grants, Instant::now() + SHORTEST_GRACE, is_awaited);
        seen
    }

    /// Reads Events until `enough` holds. False if it never does.
    pub fn read_until(&mut self, tap: &mut Tap, enough: impl Fn(&Tap) -> bool) -> bool {
        let deadline = tap.deadline();
        while !enough(tap) && matches!(self.next(tap, deadline), Heard::Frame(_)) {}
        enough(tap)
    }

    /// Adds to `seen` until a frame is `last` or the connection ends. False if the deadline passes first.
    fn listen(
        &mut self,
        tap: &mut Tap,
        seen: &mut Observation,
        grants: &dyn Fn(&Value) -> Grants,
        deadline: Instant,
        last: impl Fn(&Value) -> bool,
    ) -> bool {
        while seen.close.is_none() {
            match self.next(tap, deadline) {
                Heard::TimedOut => return false,
                Heard::Closed(close) => {
                    if matches!(seen.answer, Answer::TimedOut | Answer::Ignored) {
                        seen.answer = Answer::Closed(close.clone());
                    }
                    seen.close = Some(close);
                }
                Heard::Frame(frame) if self.answers_an_earlier_request(&frame.value) => {}
                Heard::Frame(frame) if self.refuses_only_our_ping(&frame.value, seen) => {
                    self.is_usable = false;
                    break;
                }
                Heard::Frame(frame) => {
                    let (is_last, grant) = (last(&frame.value), grants(&frame.value));
                    let frame_type = text(&frame.value["frameType"]);
                    match seen.answer {
                        Answer::Error(_) => {}
                        // An error outranks a receipt, which may have been a repeat.
                        _ if frame_type == "ERROR" => {
                            seen.answer = Answer::Error(frame.value["error"].clone())
                        }
                        Answer::Accepted(_) if grant != Grants::Yes => {}
                        _ if grant != Grants::No => {
                            seen.answer = Answer::Accepted(frame.value.clone())
                        }
                        _ => {}
                    }
                    if (grant != Grants::No || !matches!(frame_type, "EVENT" | "PING"))
                        && seen.frames.len() < KEPT_FRAMES
                        && seen.frames.iter().map(|kept| kept.bytes.len()).sum::<usize>()
                            < KEPT_BYTES
                    {
                        seen.frames.push(frame);
                    }
                    if is_last {
                        break;
                    }
                }
            }
        }
        true
    }

    /// As a limit on frames may. Where nothing else answered, that error stands for the request.
    fn refuses_only_our_ping(&self, frame: &Value, seen: &Observation) -> bool {
        self.ping_id.is_string()
            && frame["error"]["relatedFrameId"] == self.ping_id
            && matches!(seen.answer, Answer::Accepted(_) | Answer::Error(_))
    }

    fn answers_an_earlier_request(&self, frame: &Value) -> bool {
        let related = &frame["error"]["relatedFrameId"];
        related.is_string()
            && self
                .requests
                .iter()
                .position(|request| request.value["frameId"] == *related)
                .is_some_and(|age| age > 0)
    }

    /// Shows everything to the tap, and answers the server's own PINGs.
    fn next(&mut self, tap: &mut Tap, deadline: Instant) -> Heard {
        loop {
            let (bytes, is_binary) = match self.socket.receive(deadline) {
                Incoming::Text(bytes) => (bytes, false),
                Incoming::Binary(bytes) => (bytes, true),
                Incoming::TimedOut => return Heard::TimedOut,
                Incoming::Closed(close) => {
                    self.is_usable = false;
                    tap.closed(&close, self.requests.make_contiguous());
                    return Heard::Closed(close);
                }
            };
            let frame = Message::new(bytes, is_binary);
            tap.heard(&frame, self.requests.make_contiguous());
            self.last_sequence = integer(&frame.value["event"]["sequence"]).or(self.last_sequence);
            match frames::reply_to_ping(&frame.value) {
                Some(reply) => self.write(tap, &reply.into()),
                None => return Heard::Frame(frame),
            }
        }
    }
}
