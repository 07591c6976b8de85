//! What an `admit` request says beside its document.

use serde::{Deserialize, Serialize};
use wirefault_core::json::payload;

/// What to do after the six stages, and how the Admission Log will answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Admission {
    /// Which of the two paths to take.
    pub mode: Mode,
    /// What the Organization supplies for a new record.
    pub trusted_context: Option<TrustedContext>,
    /// The answer to the lookup.
    pub lookup: LogAnswer,
    /// The answer to append-or-return-existing.
    pub append: Option<LogAnswer>,
}

/// A path through Admission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mode {
    /// The document is newly presented.
    FirstAdmission,
    /// The document is read from history, and its record must exist.
    HistoricalReplay,
}

/// The members of a new First-Admission Record that the document does not determine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct TrustedContext {
    /// The new record's identifier.
    pub admission_record_id: String,
    /// Text that need not be a valid timestamp.
    pub trusted_accepted_at: String,
    /// The accepting service.
    pub accepted_by: Principal,
}

/// One answer of the Admission Log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct LogAnswer {
    /// How the operation ended.
    pub status: LogStatus,
    /// The record's exact bytes, with `found`, `committed` and `existing`.
    #[serde(default, with = "payload::optional", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<payload::Payload>"))]
    pub record: Option<Vec<u8>>,
    /// Whom the log authenticated as the record's writer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authenticated_service: Option<Principal>,
}

/// How an operation of the Admission Log ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LogStatus {
    /// The lookup found a record.
    Found,
    /// The lookup proved that there is no record.
    AuthoritativeAbsence,
    /// The append wrote a record.
    Committed,
    /// The append lost a race, and returns the winner's record.
    Existing,
    /// The append met a record that is not compatible.
    Conflict,
    /// The log could not authenticate the service.
    Unauthenticated,
    /// The log could not show its integrity.
    IntegrityFailed,
    /// The log did not answer.
    Unavailable,
    /// The log's answer decides nothing.
    Indeterminate,
}

/// An agent, a human or a service.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Principal {
    /// Its `type`: `agent`, `human` or `service`.
    #[serde(rename = "type")]
    pub category: String,
    /// Its identifier.
    pub id: String,
}
