//! One request with its expected result: the unit of vectors, generators and saved failures.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wirefault_core::json::payload;

use super::api::Operation;
use super::protocol::Request;
use super::stage::{self, Rejection, Stage};

/// MWP limits no document's size, and RFC 8259 9 lets a parser do so. We allow a limit from here on.
const SMALLEST_SIZE_LIMIT: usize = 64 << 10;

/// One request to an adapter, and the right reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    pub name: String,
    /// The clauses that decide it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub basis: Vec<String>,
    pub request: Request,
    pub expect: Expect,
    /// The error that a parser with a size limit would give is right too.
    #[serde(rename = "mayBeTooLarge", default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_too_large: bool,
    /// Stands for the request in reports, which are published and so hold no official file.
    #[serde(skip)]
    pub origin: Option<String>,
}

/// The right reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "outcome", rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum Expect {
    Accept(Success),
    /// `verify` and `admit` need both members; for the other operations any error will do.
    Reject {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        code: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stage: Option<Stage>,
    },
    /// The specification leaves it open, so only a crash is wrong.
    Any,
}

/// What an accepted request gives: the one member that its operation has, or none for `validate`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Success {
    /// Compared byte for byte.
    #[serde(with = "payload::optional", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<payload::Payload>"))]
    pub canonical: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signing_hash: Option<String>,
    /// Compared as a JSON value.
    #[serde(with = "payload::optional", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<payload::Payload>"))]
    pub record: Option<Vec<u8>>,
    /// An error is right too. In the built-in `jcs` vectors it marks numbers that I-JSON advises
    /// against; `mwp-sdk` runs those without it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_reject: bool,
}

impl Expect {
    pub const ANY_ERROR: Self = Self::Reject { code: None, stage: None };

    pub fn failing_at(stage: Stage) -> Self {
        Self::Reject { code: stage.wire_code().map(String::from), stage: Some(stage) }
    }

    pub fn canonical(bytes: Vec<u8>) -> Self {
        Self::Accept(Success { canonical: Some(bytes), ..Success::default() })
    }

    pub fn signing_hash(hash: String) -> Self {
        Self::Accept(Success { signing_hash: Some(hash), ..Success::default() })
    }

    pub fn record(bytes: Vec<u8>) -> Self {
        Self::Accept(Success { record: Some(bytes), ..Success::default() })
    }

    /// For `validate`.
    pub fn validity(is_valid: bool) -> Self {
        if is_valid { Self::Accept(Success::default()) } else { Self::ANY_ERROR }
    }

    /// The stage at which the request must fail, if it is known.
    pub fn stage(&self) -> Option<Stage> {
        match self {
            Self::Reject { stage, .. } => *stage,
            _ => None,
        }
    }
}

impl Case {
    pub fn new(name: impl Into<String>, request: Request, expect: Expect) -> Self {
        let may_be_too_large = stage_of_size_limit(&request).is_some();
        let (name, basis) = (name.into(), Vec::new());
        Self { name, basis, request, expect, may_be_too_large, origin: None }
    }

    /// The plainest valid case of `canonicalize`.
    pub fn plain_canonicalize() -> Self {
        let document = br#"{"a":["b",1]}"#.to_vec();
        let request = Request::Canonicalize { document: document.clone() };
        Self::new("plain", request, Expect::canonical(document))
    }

    /// The stage at which a size limit may refuse this case.
    pub fn stage_of_size_limit(&self) -> Option<Stage> {
        stage_of_size_limit(&self.request).filter(|_| self.may_be_too_large)
    }

    /// Refuses an expectation that says too little, or that no reply to this request could meet.
    pub fn check(&self) -> Result<(), String> {
        let operation = self.request.operation();
        let has_stages = matches!(operation, Operation::Verify | Operation::Admit);
        match &self.expect {
            Expect::Accept(success) => {
                let members = [
                    ("canonical", Operation::Canonicalize, success.canonical.is_some()),
                    ("signingHash", Operation::Verify, success.signing_hash.is_some()),
                    ("record", Operation::Admit, success.record.is_some()),
                ];
                match members.into_iter().find(|(_, owner, given)| *given != (*owner == operation))
                {
                    Some((name, _, false)) => {
                        Err(format!("an accepted `{operation}` needs `{name}`"))
                    }
                    Some((name, _, true)) => Err(format!("`{operation}` gives no `{name}`")),
                    None => Ok(()),
                }
            }
            Expect::Reject { code: Some(code), stage: Some(stage) } if has_stages => {
                let fits = stage.wire_code() == Some(code);
                fits.then_some(()).ok_or_else(|| format!("stage `{stage}` does not give {code}"))
            }
            Expect::Reject { .. } if has_stages => {
                Err(format!("a rejected `{operation}` needs `code` and `stage`"))
            }
            reject @ Expect::Reject { .. } if *reject != Expect::ANY_ERROR => {
                Err(format!("a rejected `{operation}` has no `code` or `stage`"))
            }
            _ => Ok(()),
        }
    }

    /// Holds the expectation to an oracle's `answer`. An error is wirefault's own bug: the case must not be held against a target.
    pub fn confirm(&self, answer: Result<Success, Rejection>) -> Result<(), String> {
        let agrees = match (&self.expect, &answer) {
            (Expect::Any, _) | (Expect::Reject { stage: None, .. }, Err(_)) => true,
            (Expect::Reject { stage, .. }, Err(rejection)) => *stage == Some(rejection.stage),
            (Expect::Accept(wanted), Ok(given)) => wanted.matches(given),
            _ => false,
        };
        agrees.then_some(()).ok_or_else(|| {
            let answer = answer.map_or_else(
                |rejection| rejection.to_string(),
                |success| json!(success).to_string(),
            );
            format!(
                "a bug in wirefault: its oracle disagrees with case {}, giving {answer}",
                self.name
            )
        })
    }

    /// The case as a file holds it, with its payloads as text where they are UTF-8.
    pub fn to_value(&self) -> Value {
        let mut case = json!(self);
        payloads_as_text(&mut case);
        case
    }
}

impl Success {
    /// The right answer to `canonicalize`.
    pub fn of_canonicalize(document: &[u8]) -> Result<Self, Rejection> {
        let canonical = stage::parse(document)?.to_jcs();
        let canonical = canonical.map_err(|error| Stage::Canonicalization.reject(error))?;
        Ok(Self { canonical: Some(canonical), ..Self::default() })
    }

    pub fn matches(&self, other: &Self) -> bool {
        let value = |record: &Option<Vec<u8>>| {
            record.as_ref().map(|bytes| stage::parse(bytes).map(|record| record.to_value()))
        };
        self.canonical == other.canonical
            && self.signing_hash == other.signing_hash
            && value(&self.record) == value(&other.record)
    }
}

fn stage_of_size_limit(request: &Request) -> Option<Stage> {
    let is_large = |text: &[u8]| text.len() > SMALLEST_SIZE_LIMIT;
    match request {
        _ if is_large(request.document()) => Some(Stage::Parse),
        Request::Verify(presented) if is_large(&presented.registry) => Some(Stage::KeyResolution),
        _ => None,
    }
}

fn payloads_as_text(value: &mut Value) {
    for (name, member) in value.as_object_mut().into_iter().flatten() {
        let is_payload = matches!(name.as_str(), "document" | "registry" | "record" | "canonical");
        match member
            .as_str()
            .filter(|_| is_payload)
            .and_then(payload::decode)
            .map(String::from_utf8)
        {
            Some(Ok(text)) => *member = json!({"text": text}),
            _ => payloads_as_text(member),
        }
    }
}
