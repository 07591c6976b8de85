//! `report.json`: the one model that every format is rendered from.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Finding;

/// What a run found. It serializes to `report.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub(crate) format: u32,
    /// The suite's name.
    pub suite: String,
    /// The result of the run as a whole.
    pub result: Outcome,
    pub(crate) implementation: Implementation,
    /// The revision of the implementation, from `--revision`.
    pub(crate) revision: Option<String>,
    /// The version of wirefault.
    pub(crate) wirefault: String,
    /// SHA-256 over the suite's checks and embedded vectors.
    pub(crate) checks_digest: String,
    /// Digests of the official release, if the run loaded one.
    pub(crate) release: BTreeMap<String, String>,
    /// How the target was reached.
    pub(crate) transport: String,
    pub(crate) run: RunFacts,
    pub(crate) profiles: Profiles,
    /// Why the run could not start or ended early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) problem: Option<String>,
    /// How the run compared with `--baseline`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<BaselineOutcome>,
    /// Every check of the suite, including those that did not run.
    pub checks: Vec<CheckReport>,
}

/// The result of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// Every selected check of every required profile passed or warned.
    Pass,
    /// A check failed.
    Fail,
    /// Nothing failed, but something required is unproven.
    Incomplete,
}

/// The result of a check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Observed, and right.
    Pass,
    /// A `must` rule was broken.
    Fail,
    /// A `should` rule was broken.
    Warn,
    /// It should have run and could not, or its result was indeterminate.
    Unproven,
    /// Outside this run.
    Skipped,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Must,
    Should,
}

/// Why a check was skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Skip {
    Filtered,
    /// The target does not offer its profile, or it is opt-in.
    NotOffered,
    /// By a choice that the protocol allows the target to make.
    RuledOut,
}

/// The implementation under test, as it names itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Implementation {
    pub name: String,
    pub version: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Profiles {
    pub proven: Vec<String>,
    pub not_proven: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct BaselineOutcome {
    /// Each way in which the run differs from the baseline.
    pub mismatches: Vec<Mismatch>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Mismatch {
    /// The ID of the check.
    pub check: String,
    pub message: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Generated {
    /// Generated cases that were run, not counting shrinking.
    pub ran: u64,
    /// How many run by default. A claim needs at least this many.
    pub default: u64,
}

impl std::ops::Add for Generated {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { ran: self.ran + other.ran, default: self.default + other.default }
    }
}

/// One check's verdict and its evidence.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// Why some cases got no definite answer. A check that fails can have such cases too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unproven: Vec<String>,
    /// The codes that the target answered with, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) codes: Vec<String>,
    /// How many cases a generator made; absent for other checks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) generated: Option<Generated>,
    /// How generated cases spread over stages and codes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) spread: BTreeMap<String, u64>,
    /// Behaviour that is recorded and not graded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// Measured response times in microseconds, by cause.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) samples: BTreeMap<String, Vec<u64>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) findings: Vec<Finding>,
    #[serde(default)]
    pub(crate) milliseconds: u64,
}

macro_rules! display_as_in_json {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}
display_as_in_json!(Outcome, Verdict, Level);
