//! The adapter protocol as a Rust trait.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wirefault_core::settings::Implementation;

use super::{Admission, AdmissionLog};

/// The adapter protocol as a trait. A call that panics or outlasts the timeout fails its case.
///
/// Documents are exact bytes, and many are not valid JSON: hand them to the library unchanged.
pub trait Adapter: Send + Sync + 'static {
    /// Names the library, and the methods below that are implemented.
    fn describe(&self) -> Description;

    /// The RFC 8785 form of `document`.
    fn canonicalize(&self, document: &[u8]) -> Result<Vec<u8>, Refusal> {
        let _ = document;
        Err(Refusal::unsupported("`canonicalize` is not implemented"))
    }

    /// Checks `document` against the MWP schema with this name, such as `websocket-frame`.
    fn validate(&self, schema: &str, document: &[u8]) -> Result<(), Refusal> {
        let _ = (schema, document);
        Err(Refusal::unsupported("`validate` is not implemented"))
    }

    /// Runs the six stages on a Signed Document of this kind, such as `command`, and gives its
    /// signing hash. `registry` is JSON in the shape of the official Registry fixtures.
    fn verify(&self, kind: &str, document: &[u8], registry: &[u8]) -> Result<String, Refusal> {
        let _ = (kind, document, registry);
        Err(Refusal::unsupported("`verify` is not implemented"))
    }

    /// Verifies, then admits against a scripted log, and gives the validated First-Admission Record.
    fn admit(
        &self,
        kind: &str,
        document: &[u8],
        registry: &[u8],
        admission: &Admission,
    ) -> Result<Vec<u8>, Refusal> {
        let _ = (kind, document, registry, admission);
        Err(Refusal::unsupported("`admit` is not implemented"))
    }

    /// Implement this instead of [`admit`](Self::admit) to prove the `admission-log` profile too:
    /// pass each call that the library makes to its log or its trusted context on to `log`.
    fn admit_with_log(
        &self,
        kind: &str,
        document: &[u8],
        registry: &[u8],
        log: &AdmissionLog,
    ) -> Result<Vec<u8>, Refusal> {
        self.admit(kind, document, registry, log.script())
    }
}

/// A method of [`Adapter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Operation {
    /// [`Adapter::canonicalize`].
    Canonicalize,
    /// [`Adapter::validate`].
    Validate,
    /// [`Adapter::verify`].
    Verify,
    /// [`Adapter::admit`] or [`Adapter::admit_with_log`].
    Admit,
}

impl Display for Operation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// What an adapter says about itself.
#[derive(Clone, Debug)]
pub struct Description {
    pub(crate) implementation: Implementation,
    pub(crate) operations: Vec<Operation>,
}

impl Description {
    /// Checks that need an operation missing from `operations` are skipped.
    pub fn new(
        name: impl Into<String>,
        version: impl Into<String>,
        operations: impl IntoIterator<Item = Operation>,
    ) -> Self {
        let implementation = Implementation { name: name.into(), version: version.into() };
        Self { implementation, operations: operations.into_iter().collect() }
    }
}

/// Why a call did not succeed.
#[derive(Clone, Debug)]
pub struct Refusal(pub(crate) Value);

impl Refusal {
    /// The library rejected the input, and would put this code and message on the wire.
    pub fn error(code: impl Display, message: impl Display) -> Self {
        Self::wire(&json!({"code": code.to_string(), "message": message.to_string()}))
    }

    /// The library rejected the input, and would put this whole error object on the wire.
    pub fn wire(error: &impl Serialize) -> Self {
        Self(match serde_json::to_value(error) {
            Ok(error) => json!({"error": error}),
            Err(problem) => json!({"crash": format!("the error does not serialize: {problem}")}),
        })
    }

    /// Adds the library's protected diagnostic. Stages are `parse`, `schema`, `signature-envelope`,
    /// `key-resolution`, `canonicalization`, `signature` and `admission`.
    #[must_use]
    pub fn with_audit(mut self, stage: impl Display, reason: impl Display) -> Self {
        self.0["audit"] = json!({"stage": stage.to_string(), "reason": reason.to_string()});
        self
    }

    /// The library lacks this schema or kind. The case is then unproven.
    pub fn unsupported(why: impl Display) -> Self {
        Self(json!({"unsupported": why.to_string()}))
    }
}
