//! A live case: a recipe that is filled with fresh identifiers and signed anew each time it runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wirefault_core::runner::vectors;
use wirefault_core::support::user_files;

use super::expect::Expected;
use super::hook::Operation;
use super::options::PayloadKind;
use crate::mwp::faults::{self, Edit, Fault};
use crate::mwp::oracle::Stage;
use crate::mwp::world::Role;

const LONGEST_WAIT_MILLISECONDS: u32 = 60_000;
const MOST_TIMES: u32 = 1000;

/// Values of `${name}` templates.
pub(super) type Variables = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub name: String,
    /// In a check that compares causes, only cases with the same name here must look alike.
    #[serde(default, skip_serializing_if = "is_default")]
    pub comparison: Option<String>,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "do", rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum Step {
    /// Sends a Command.
    Send(Send),
    /// Sends another kind of frame, or one before the handshake.
    Frame(Frame),
    /// Makes a handshake on a new connection.
    Hello(Hello),
    /// Opens a new session, which fences the one before.
    Connect {
        #[serde(default, rename = "as", skip_serializing_if = "is_default")]
        role: Role,
        /// Uses the Agent's next key that has not been revoked yet.
        #[serde(default, rename = "withSpareKey", skip_serializing_if = "is_default")]
        with_spare_key: bool,
    },
    /// Posts a Message and cuts the connection, then settles the outcome by replay on a new one.
    LoseReply {
        #[serde(default, rename = "as", skip_serializing_if = "is_default")]
        role: Role,
        label: String,
    },
    /// Sends another Agent's Command. Its Event reaching the connection that the last `connect` fenced counts as acceptance.
    Listen { then: Box<Send>, expect: Vec<Expected> },
    /// The Worker and the peer send this kind of Command at the same moment. Only one may be accepted.
    Race { kind: PayloadKind },
    /// Lets time pass.
    Wait {
        #[serde(default, skip_serializing_if = "is_default")]
        milliseconds: u32,
        /// The label of a Command whose offer or lease must have run out.
        #[serde(default, rename = "untilExpiryOf", skip_serializing_if = "is_default")]
        until_expiry_of: Option<String>,
    },
    /// Calls the control hook. The members of its reply become `${label.member}`.
    Control {
        request: Operation,
        #[serde(default, skip_serializing_if = "is_default")]
        label: Option<String>,
    },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Send {
    #[serde(default, rename = "as", skip_serializing_if = "is_default")]
    pub role: Role,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: PayloadKind,
    /// Keeps this Command's variables as `${label.name}`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: Option<String>,
    /// Starts from a labelled Command's variables. With nothing changed, this is an unchanged retry.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: Option<String>,
    /// Variables to replace.
    #[serde(default, skip_serializing_if = "is_default")]
    pub with: Variables,
    /// Names from the fault catalogue, applied before `edits`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub faults: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub edits: Vec<Edit>,
    /// Where verification must stop. The oracle has to agree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stage: Option<Stage>,
    /// Every right answer.
    pub expect: Vec<Expected>,
    /// Answers that only warn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerate: Vec<Expected>,
    /// A valid request or a preparation: if it is refused, the case is unproven rather than failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub setup: bool,
    /// Sends this many new Commands, one after another; 1 if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub times: Option<u32>,
    /// Finds the `expectedRevision` that the server takes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at_current_revision: bool,
    /// Sends this many more copies without waiting for an answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub extra_copies: u8,
    /// Uses the connection that the last `connect` fenced.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_fenced: bool,
    /// Goes on with the case if the server has ended the connection that this step needs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub if_possible: bool,
    /// Takes pressure as the answer instead of waiting it out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub impatient: bool,
    /// Repeats with new Commands until one is refused, within the declared `rateLimit`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub until_refused: bool,
    /// First waits as long as the refusal of `from` asked. If that ended the session, sends a new Command.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after_guidance: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Frame {
    #[serde(rename = "type")]
    pub frame_type: FrameType,
    /// Short for `"connection": "new"`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub before_hello: bool,
    /// The state of the Worker's connection that it is sent on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub connection: ConnectionState,
    #[serde(default, skip_serializing_if = "is_default")]
    pub with: Variables,
    #[serde(default, skip_serializing_if = "is_default")]
    pub edits: Vec<Edit>,
    /// A Command to send once a SUBSCRIBE is answered. Its Event reaching the Worker shows acceptance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub then: Option<Box<Send>>,
    pub expect: Vec<Expected>,
    /// Answers that only warn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerate: Vec<Expected>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(super) enum ConnectionState {
    /// In a session that has subscribed to its own Group.
    #[default]
    Subscribed,
    /// In a session that has sent nothing yet.
    Unsubscribed,
    /// Like `unsubscribed`, after a newer session has fenced it.
    Fenced,
    /// Before any frame.
    New,
    /// After `server_challenge`.
    Challenged,
    /// After a refused `client_response`.
    Refused,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(super) enum FrameType {
    ClientInit,
    ClientResponse,
    Subscribe,
    Command,
    Ack,
    Ping,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Hello {
    #[serde(default, rename = "as", skip_serializing_if = "is_default")]
    pub role: Role,
    /// The role of the key that signs the challenge; `valid` if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
    /// The role of the key that the frames name, if it is another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub claim: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub with: Variables,
    /// Edits of `client_init`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub init: Vec<Edit>,
    /// Edits of `client_response`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub response: Vec<Edit>,
    pub expect: Vec<Expected>,
    /// Answers that only warn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerate: Vec<Expected>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Case {
    pub fn of(name: impl Into<String>, send: Send) -> Self {
        Self::with_steps(name, vec![Step::Send(send)])
    }

    pub fn with_steps(name: impl Into<String>, steps: Vec<Step>) -> Self {
        Self { name: name.into(), comparison: None, steps }
    }

    pub fn from_fault(fault: &Fault) -> Self {
        Self::of(&fault.name, Send::stopping_at(fault.stage, fault.edits.clone()))
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.steps.iter().filter_map(|step| match step {
            Step::Control { request, .. } => Some(request),
            _ => None,
        })
    }

    /// Whether it gives up a session that it finds open. Even a handshake that opens none puts that one in doubt.
    pub fn replaces_session(&self) -> bool {
        self.steps.iter().any(|step| match step {
            Step::Frame(frame) => {
                frame.frame_type == FrameType::ClientInit
                    || !matches!(frame.state(), ConnectionState::Subscribed | ConnectionState::New)
            }
            _ => matches!(step, Step::Connect { .. } | Step::Hello(_) | Step::LoseReply { .. }),
        })
    }

    fn check(&self) -> Result<(), String> {
        let mut judges_something = false;
        for step in &self.steps {
            match step {
                Step::Send(Send { expect, .. })
                | Step::Frame(Frame { expect, .. })
                | Step::Hello(Hello { expect, .. })
                | Step::Listen { expect, .. }
                    if expect.is_empty() =>
                {
                    return Err("`expect` is empty".into());
                }
                Step::Send(Send { times: Some(times), .. })
                    if !(1..=MOST_TIMES).contains(times) =>
                {
                    return Err(format!("`times` is from 1 to {MOST_TIMES}"));
                }
                Step::Send(send) => judges_something = send.all_edits().map(|_| true)?,
                Step::Frame(Frame { then: Some(_), frame_type, .. })
                    if *frame_type != FrameType::Subscribe =>
                {
                    return Err("`then` follows a SUBSCRIBE".into());
                }
                Step::Frame(Frame { then: Some(send), .. }) | Step::Listen { then: send, .. } => {
                    if send.role == Role::Worker {
                        return Err("`then` is sent `as` another Agent than the Worker".into());
                    }
                    judges_something = Self::of("", *send.clone()).check().map(|()| true)?;
                }
                Step::Frame(_) | Step::Hello(_) | Step::LoseReply { .. } | Step::Race { .. } => {
                    judges_something = true
                }
                Step::Wait { milliseconds, .. } if *milliseconds > LONGEST_WAIT_MILLISECONDS => {
                    return Err(format!(
                        "a wait is at most {LONGEST_WAIT_MILLISECONDS} milliseconds"
                    ));
                }
                _ => {}
            }
        }
        judges_something.then_some(()).ok_or("it sends nothing".into())
    }
}

impl ConnectionState {
    pub fn has_session(self) -> bool {
        matches!(self, Self::Subscribed | Self::Unsubscribed)
    }
}

impl Frame {
    pub fn of(frame_type: FrameType) -> Self {
        let (connection, with, edits, expect, tolerate) = Default::default();
        Self {
            frame_type,
            before_hello: false,
            connection,
            with,
            edits,
            then: None,
            expect,
            tolerate,
        }
    }

    pub fn state(&self) -> ConnectionState {
        if self.before_hello { ConnectionState::New } else { self.connection }
    }
}

impl Send {
    pub fn valid() -> Self {
        Self { expect: vec![Expected::Accepted], ..Self::default() }
    }

    /// A valid Command that prepares a case.
    pub fn setup(role: Role, kind: PayloadKind) -> Self {
        Self { role, kind, setup: true, ..Self::valid() }
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.with.insert(variable.into(), value.into());
    }

    pub fn stopping_at(stage: Stage, edits: Vec<Edit>) -> Self {
        let expected = stage.wire_code().map_or(Expected::Accepted, Expected::code);
        Self { edits, stage: Some(stage), expect: vec![expected], ..Self::default() }
    }

    pub fn all_edits(&self) -> Result<Vec<Edit>, String> {
        let live = || faults::catalogue().iter().filter(|fault| fault.live);
        let mut edits = Vec::new();
        for name in &self.faults {
            user_files::known("fault", name, live().map(|fault| fault.name.as_str()))?;
            edits.extend(
                live().filter(|fault| fault.name == *name).flat_map(|fault| fault.edits.clone()),
            );
        }
        Ok([edits, self.edits.clone()].concat())
    }
}

pub(super) fn check_file(text: &str) -> Result<(), String> {
    let cases = vectors::parse_as::<Case>(text)?;
    cases.iter().try_for_each(|case| {
        case.check().map_err(|problem| format!("case `{}`: {problem}", case.name))
    })
}
