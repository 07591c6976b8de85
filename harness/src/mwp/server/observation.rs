//! A request, and what a caller saw of it.

use std::ops::Deref;
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use wirefault_core::check::trace::abridged;
use wirefault_core::json::Json;

use super::attribution::Subject;
use crate::mwp::faults::WireFrame;
use crate::mwp::frames;
use crate::mwp::oracle::{Rejection, Stage, schema};
use crate::transport::websocket::Close;

const KEPT_FRAMES: usize = 16;
/// No further frame is kept once those kept are this long together.
const KEPT_BYTES: usize = 1 << 20;
/// The most memory that the `value` of a received message takes.
const LARGEST_VALUE: usize = 512 << 10;

/// A WebSocket message in either direction. `value` is `null` if it is not JSON.
#[derive(Debug, Clone, Default)]
pub(super) struct Message {
    pub bytes: Vec<u8>,
    pub is_binary: bool,
    pub json: Option<Json>,
    pub value: Value,
    /// It was received, and is so large that `value` is abridged and `json` is not kept.
    is_abridged: bool,
    /// Whether `value` conforms to the schema of all frames.
    is_frame: OnceLock<bool>,
}

impl Message {
    pub fn new(bytes: Vec<u8>, is_binary: bool) -> Self {
        Self::whole(Json::parse(&bytes).ok(), bytes, is_binary)
    }

    pub fn received(bytes: Vec<u8>, is_binary: bool) -> Self {
        match Json::parse(&bytes).ok() {
            Some(json) if json.footprint() > LARGEST_VALUE => {
                let value = json.to_value_within(LARGEST_VALUE);
                Self { bytes, is_binary, json: None, value, is_abridged: true, ..Self::default() }
            }
            json => Self::whole(json, bytes, is_binary),
        }
    }

    fn whole(json: Option<Json>, bytes: Vec<u8>, is_binary: bool) -> Self {
        let value = json.as_ref().map_or(Value::Null, Json::to_value);
        Self { bytes, is_binary, json, value, ..Self::default() }
    }

    /// Why the whole message is not [`conforming`](Self::conforming), if it is not.
    pub fn violation(&self, definition: &str) -> Option<Rejection> {
        /// One message can take a third of the memory that a run may use.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        if !self.is_abridged {
            return self.conforming(definition).err();
        }
        let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        // The allocator keeps what a thread has freed for that thread, unless it ends.
        let whole = || Self::new(self.bytes.clone(), self.is_binary).conforming(definition).err();
        thread::scope(|scope| scope.spawn(whole).join())
            .unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Stages 1 and 2, for the schema of this `definition`.
    fn conforming(&self, definition: &str) -> Result<(), Rejection> {
        self.strict_json()?;
        let checked = schema::wire(definition).check_value(&self.value);
        checked.map_err(|violation| Stage::Schema.reject(violation))
    }

    /// The frame, unless it fails stage 1 or 2.
    pub fn as_frame(&self) -> Result<&Json, Stage> {
        let json = self.strict_json().map_err(|rejection| rejection.stage)?;
        let is_frame =
            self.is_frame.get_or_init(|| schema::wire("websocket-frame").accepts(&self.value));
        is_frame.then_some(json).ok_or(Stage::Schema)
    }

    fn strict_json(&self) -> Result<&Json, Rejection> {
        let json = match &self.json {
            _ if self.is_binary => Err("it is a binary message"),
            None => Err("it is not JSON"),
            Some(json) if json.find_duplicate().is_some() => Err("it repeats a member"),
            Some(json) => Ok(json),
        };
        json.map_err(|problem| Stage::Parse.reject(problem))
    }
}

/// A message that we send. The connection, the recorder and the observation share it.
#[derive(Debug, Clone, Default)]
pub(super) struct Request(Rc<Message>);

impl Deref for Request {
    type Target = Message;

    fn deref(&self) -> &Message {
        &self.0
    }
}

impl Request {
    pub fn frame_id(&self) -> Option<&str> {
        self.value["frameId"].as_str()
    }

    pub fn action_id(&self) -> Option<&str> {
        self.value["command"]["actionId"].as_str()
    }

    /// If not, closing the connection is a right answer to it.
    pub fn is_text(&self) -> bool {
        !self.is_binary && str::from_utf8(&self.bytes).is_ok()
    }

    /// Whether a server that accepts it says nothing.
    pub fn has_no_receipt(&self) -> bool {
        matches!(self.value["frameType"].as_str(), Some("SUBSCRIBE" | "ACK"))
            || self.value["replyToNonce"].is_string()
    }
}

impl From<WireFrame> for Request {
    fn from(frame: WireFrame) -> Self {
        Self(Message::new(frame.bytes, frame.binary).into())
    }
}

impl From<Value> for Request {
    fn from(value: Value) -> Self {
        let bytes = serde_json::to_vec(&value).expect("a value serializes");
        Self(Message { json: Json::parse(&bytes).ok(), bytes, value, ..Message::default() }.into())
    }
}

#[derive(Debug, Clone)]
pub(super) enum Answer {
    /// The frame that grants the request.
    Accepted(Value),
    /// The `error` of an ERROR frame.
    Error(Value),
    Closed(Close),
    /// Nothing came, where nothing has to.
    Ignored,
    TimedOut,
}

impl Answer {
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Error(error) => Some(error["code"].as_str().unwrap_or("an error without a code")),
            _ => None,
        }
    }

    /// A few words that are the same in every run.
    pub fn name(&self) -> String {
        match self {
            Self::Accepted(_) => "accepted".into(),
            Self::Error(_) => abridged(self.code().unwrap_or_default()),
            Self::Closed(Close { our_objection: Some(_), .. }) => {
                "a broken WebSocket message".into()
            }
            Self::Closed(_) => "closed without an error".into(),
            Self::Ignored => "ignored".into(),
            Self::TimedOut => "no answer".into(),
        }
    }
}

/// What a frame says of a request. Of several frames, the one that comes last in this order is the answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    None,
    /// An Event that may be a repeat of an earlier one.
    PossibleGrant,
    /// An error that the server may have sent of its own accord.
    Notice,
    Grant,
    /// It outranks a receipt, which may have been a repeat.
    Refusal,
}

/// Everything that a caller saw of one request.
#[derive(Debug, Clone)]
pub(super) struct Observation {
    pub request: Request,
    pub answer: Answer,
    pub evidence: Evidence,
    /// What the error that answers it says that it is about.
    pub subject: Subject,
    /// Whether any Group's Event came meanwhile.
    pub has_events: bool,
    /// The latest Ping or Pong frame that came meanwhile, with its payload.
    pub control_frame: Option<(&'static str, Vec<u8>)>,
    /// The frames that bear on it, in order: all but PINGs and the Events of other actions.
    pub frames: Vec<Message>,
    pub close: Option<Close>,
    /// A deadline passed, so something may yet have come.
    pub timed_out: bool,
    /// It had no answer by its deadline, nor soon after a later PING on its connection had one.
    pub was_passed_over: bool,
    /// From sending to the first answer.
    pub took: Duration,
}

impl Observation {
    pub fn of(request: Request, answer: Answer) -> Self {
        Self {
            request,
            answer,
            evidence: Evidence::None,
            subject: Subject::Unnamed,
            has_events: false,
            control_frame: None,
            frames: Vec::new(),
            close: None,
            timed_out: false,
            was_passed_over: false,
            took: Duration::ZERO,
        }
    }

    pub fn add(&mut self, frame: Message, evidence: Evidence, subject: Subject) {
        let frame_type = frame.value["frameType"].as_str();
        self.has_events |= frames::is_group_event(&frame.value);
        // Of a transition's Events, the last one stands for it.
        if evidence > self.evidence || evidence == Evidence::Grant && self.evidence == evidence {
            if self.evidence == Evidence::Notice {
                self.frames.retain(|kept| kept.value["frameType"] != "ERROR");
            }
            self.answer = match evidence {
                Evidence::Notice | Evidence::Refusal => Answer::Error(frame.value["error"].clone()),
                _ => Answer::Accepted(frame.value.clone()),
            };
            (self.evidence, self.subject) = (evidence, subject);
        }
        let bears_on_it = match evidence {
            Evidence::None => !matches!(frame_type, Some("EVENT" | "PING")),
            Evidence::Notice => self.evidence == evidence,
            _ => true,
        };
        if bears_on_it
            && self.frames.len() < KEPT_FRAMES
            && self.frames.iter().map(|kept| kept.bytes.len()).sum::<usize>() < KEPT_BYTES
        {
            self.frames.push(frame);
        }
    }

    pub fn add_close(&mut self, close: Close) {
        if self.evidence == Evidence::None {
            self.answer = Answer::Closed(close.clone());
        }
        self.close = Some(close);
    }
}
