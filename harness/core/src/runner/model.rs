//! `report.json`: the one model that every format is rendered from.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::check::{Finding, GeneratedCases, Level, Verdict};
use crate::settings::Implementation;

/// What a run found. It serializes to `report.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub(crate) format: u32,
    /// The suite's name.
    pub suite: String,
    /// The suite's version. That of a built-in suite is wirefault's.
    #[serde(default)]
    pub(crate) suite_version: String,
    /// The result of the run as a whole.
    pub result: Outcome,
    pub(crate) implementation: Implementation,
    /// The revision of the implementation, from `--revision`.
    pub(crate) revision: Option<String>,
    /// The version of wirefault.
    pub(crate) wirefault: String,
    /// SHA-256 over the suite's name and version, its checks, and the next three digests.
    pub(crate) checks_digest: String,
    /// SHA-256 over the suite's own vectors.
    #[serde(default)]
    pub(crate) vectors_digest: String,
    /// SHA-256 over the cases of `--vectors`, if there were any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) user_vectors_digest: Option<String>,
    /// SHA-256 over the contract that gave the checks, without its addresses and secrets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) contract_digest: Option<String>,
    /// The configuration that it is held to has another contract.
    #[serde(skip)]
    pub(crate) has_other_contract: bool,
    /// This program has a suite of this name, with other checks or vectors.
    #[serde(skip)]
    pub(crate) has_other_checks: bool,
    /// Digests of the official release, if the run loaded one.
    pub(crate) release: BTreeMap<String, String>,
    /// How the target was reached.
    pub(crate) transport: String,
    /// The revisions of the protocol that were graded, oldest first, if the target could choose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) protocol_revisions: Vec<String>,
    pub(crate) run: RunFacts,
    pub(crate) profiles: Profiles,
    /// Why the run could not start or ended early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) problem: Option<String>,
    /// What the run did not try, beside its skipped checks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) left_out: Option<String>,
    /// How the run compared with `--baseline`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<BaselineOutcome>,
    /// Every check of the suite, including those that did not run.
    pub checks: Vec<CheckReport>,
}

/// The result of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// Every selected check passed, warned or was skipped, and every required profile is proven.
    Pass,
    /// A check failed.
    Fail,
    /// Nothing failed, but something required is unproven.
    Incomplete,
}

/// Why a check was skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Skip {
    Filtered,
    /// The target does not offer its profile, or it is opt-in.
    NotOffered,
    /// By a choice that the protocol allows the target to make.
    RuledOut,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunFacts {
    pub seed: u64,
    /// `--cases`.
    pub cases: Option<u64>,
    /// `--duration`, in seconds.
    pub duration: Option<f64>,
    pub filters: Vec<String>,
    pub require: Vec<String>,
    pub strict: bool,
    /// In seconds since 1970.
    pub started_at: u64,
    pub milliseconds: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Profiles {
    pub proven: Vec<String>,
    pub not_proven: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct BaselineOutcome {
    /// Each way in which the run differs from the baseline.
    pub mismatches: Vec<Mismatch>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct Mismatch {
    /// The ID of the check.
    pub check: String,
    pub message: String,
}

/// One check's verdict and its evidence.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CheckReport {
    /// The check's permanent ID, such as `mwp/collapse/command`.
    pub id: String,
    /// Its verdict.
    pub verdict: Verdict,
    pub(crate) level: Level,
    /// The profile that it belongs to.
    pub profile: String,
    /// The clauses or page sections that it rests on.
    pub(crate) basis: Vec<String>,
    /// It generates its cases.
    #[serde(rename = "isGenerated", default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_generated: bool,
    /// A choice that the protocol allows can leave it without a case.
    #[serde(rename = "canBeRuledOut", default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) can_be_ruled_out: bool,
    /// How many cases got a definite answer.
    pub cases: u64,
    /// Why it did not pass; empty if it did.
    pub message: String,
    /// What a conforming target does.
    pub(crate) rule: String,
    /// The next step if it fails.
    pub(crate) fix: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) skip: Option<Skip>,
    /// It was skipped because of the run's own settings, and not because of the target.
    #[serde(rename = "isTurnedOff", default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_turned_off: bool,
    /// Why some cases got no definite answer. A check that fails can have such cases too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unproven: Vec<String>,
    /// The codes that the target answered with, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) codes: Vec<String>,
    /// How many cases a generator made; absent for other checks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) generated: Option<GeneratedCases>,
    /// How generated cases spread over stages and codes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) spread: BTreeMap<String, u64>,
    /// Behaviour that is recorded and not graded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub notes: Vec<String>,
    /// Measured response times in microseconds, by cause.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) samples: BTreeMap<String, Vec<u64>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub(crate) milliseconds: u64,
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Report {
    pub(crate) const FORMAT: u32 = 1;
}
