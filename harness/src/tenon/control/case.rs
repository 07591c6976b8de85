//! A request with the answer that it must get: the form of vectors and of saved failures.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wirefault_core::Finding;
use wirefault_core::support::template;

use super::reply::{OK, Reply};
use crate::tenon::wire::{self, codes};

/// The name of the valid request that a case was made from. Baselines may hold it.
pub(super) const VALID_REQUEST: &str = "the valid twin";

/// Any well-formed answer. It is recorded and not graded.
pub(super) const ANY: &str = "any";
/// Any domain code. A run-wide check holds it to the intent's `domainErrors`.
const DECLARED: &str = "declared";

/// A request and its expected answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub name: String,
    /// An envelope, or a string that holds the exact text. Either may hold `${...}` placeholders.
    pub request: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    pub delivery: Delivery,
    /// A valid request that must succeed first. The default is a plain one of the same action.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "twin")]
    pub valid_request: Option<Value>,
    pub expect: Expect,
}

/// How the bytes are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(super) enum Delivery {
    /// With a final LF.
    #[default]
    Line,
    /// As a line, in two writes, which part its first character of several bytes if it has one.
    Split,
    /// As a line, and then the writing side is closed.
    HalfClose,
    /// With no LF before the writing side is closed.
    Eof,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Expect {
    /// The right answers: error codes, `ok`, `declared` for any domain code, or `any`.
    pub codes: Vec<String>,
    /// Codes that earn a warning instead of a failure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warn: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: Echo,
    /// JSON Pointers to what an intent error must carry.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub has: Vec<String>,
    /// The intent error must show that no provider ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_started: bool,
    /// A `details.reason` that would show the wrong stage to have refused the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_reason: Option<String>,
}

/// The `id` of the reply.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum Echo {
    #[default]
    Echoed,
    Null,
    Ungraded,
}

/// A request with no expectation.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Probe {
    pub name: String,
    /// As in a case.
    pub request: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    pub delivery: Delivery,
}

/// A case of a check that judges a whole scenario, or every reply of the run.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum Traffic {
    /// Sends one request.
    Send(Probe),
    /// Runs the scenario of the check with this ID.
    During(String),
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(super) fn valid_send() -> Value {
    wire::send(wire::STATE, json!({"limit": 1}))
}

impl Probe {
    pub fn new(name: &str, request: &Value) -> Self {
        Self { name: name.into(), request: request.clone(), delivery: Delivery::Line }
    }

    pub fn text(&self) -> String {
        self.request.as_str().map_or_else(|| self.request.to_string(), String::from)
    }

    /// With its placeholders filled in.
    pub fn bytes(&self) -> Result<Vec<u8>, String> {
        const LARGEST_REQUEST: usize = 4 << 20;
        template::expand(&self.text(), LARGEST_REQUEST, &|_| None)
            .map_err(|error| error.to_string())
    }

    pub fn validate(&self) -> Result<(), String> {
        self.bytes().map(drop).map_err(|problem| format!("case {:?}: {problem}", self.name))
    }
}

impl Case {
    pub fn new(name: impl Into<String>, request: Value, expect: Expect) -> Self {
        Self { name: name.into(), request, delivery: Delivery::Line, valid_request: None, expect }
    }

    pub fn probe(&self) -> Probe {
        Probe { delivery: self.delivery, ..Probe::new(&self.name, &self.request) }
    }

    pub fn validate(&self) -> Result<(), String> {
        if self.expect.codes.is_empty() {
            return Err(format!("case {:?} expects no code", self.name));
        }
        let words = codes::CONTROL.into_iter().chain([OK, ANY, DECLARED]);
        for code in
            self.expect.codes.iter().chain(&self.expect.warn).filter(|code| !code.contains('.'))
        {
            wirefault_core::support::user_files::known("code", code, words.clone())?;
        }
        self.valid_request
            .iter()
            .try_for_each(|valid_request| Probe::new(&self.name, valid_request).validate())?;
        self.probe().validate()
    }

    /// A case that must succeed needs none.
    pub fn valid_request(&self) -> Option<Value> {
        let plain = || match self.request["action"].as_str() {
            Some("intent.send") => valid_send(),
            Some("intent.describe") => wire::describe(wire::STATE),
            _ => wire::ping(),
        };
        (self.expect.codes != [OK]).then(|| self.valid_request.clone().unwrap_or_else(plain))
    }
}

impl Expect {
    pub fn one_of(codes: &[&str]) -> Self {
        Self { codes: codes.iter().map(|&code| code.into()).collect(), ..Self::default() }
    }

    /// Whether it takes a listed intent to give this answer.
    pub fn needs_contract(&self) -> bool {
        !self
            .codes
            .iter()
            .any(|code| codes::CONTROL.contains(&code.as_str()) && code != "payload_too_large")
    }

    pub fn judge(&self, reply: &Reply) -> Option<Finding> {
        let (code, wanted) =
            (reply.code(), self.codes.join(" or ").replace(DECLARED, "a declared domain code"));
        let matches = |expected: &String| match expected.as_str() {
            ANY => code != "internal_error",
            DECLARED => codes::is_domain(code),
            expected => expected == code,
        };
        if !self.codes.iter().any(matches) {
            let finding = reply.wrong_code(wanted);
            return Some(if self.warn.iter().any(matches) { finding.warning() } else { finding });
        }
        let id = &reply.body["id"];
        match self.id {
            Echo::Echoed if *id != reply.sent.request["id"] => {
                return Some(reply.wrong(
                    "it did not echo the request's `id`",
                    format!("{wanted}, with that `id`"),
                ));
            }
            Echo::Null if !id.is_null() => {
                return Some(
                    reply.wrong("it answered with an `id`", format!("{wanted}, with a null `id`")),
                );
            }
            _ => {}
        }
        let problem = (!reply.is_ok()).then(|| self.problem_in(code, reply.error())).flatten()?;
        let members: String = self.has.iter().map(|path| format!(", with {path}")).collect();
        Some(reply.wrong(problem, wanted + &members))
    }

    fn problem_in(&self, code: &str, error: &Value) -> Option<String> {
        let source = if codes::CONTROL.contains(&code) { "control" } else { "intent" };
        if error["source"] != source {
            return Some(format!("the `source` of {code} is not {source}"));
        } else if source == "control" {
            return None;
        }
        if let Some(missing) =
            self.has.iter().find(|path| error.pointer(path).is_none_or(Value::is_null))
        {
            return Some(format!("{code} lacks {missing}"));
        } else if self.not_started && error["outcome"] != "notStarted" {
            return Some(format!("the `outcome` of {code} is not notStarted"));
        }
        let reason =
            self.not_reason.as_ref().filter(|reason| error["details"]["reason"] == **reason)?;
        Some(format!("it refused the call as {reason}"))
    }
}
