//! What a suite gives the engine.

use std::any::Any;
use std::collections::BTreeMap;

use super::secrets::Secrets;
use super::{Check, Job, Tally};
use crate::Error;
use crate::report::Implementation;
use crate::settings::Settings;

/// A target living in the caller's process. Each suite downcasts it to its own kind.
pub(crate) type InProcess = Box<dyn Any + Send>;

type Start = fn(&Settings, Option<InProcess>) -> Result<Box<dyn Driver>, StartError>;

pub(crate) struct SuiteDef {
    pub name: &'static str,
    /// Every check, in report order. The list never depends on the target.
    pub checks: fn() -> Vec<&'static Check>,
    /// The URL of the text that a check's basis names.
    pub link: fn(basis: &str) -> Option<String>,
    /// How many checks can run at once without meeting.
    pub lanes: usize,
    /// The names that `--allow` takes.
    pub allowances: &'static [&'static str],
    /// Folders of `vectors/` that belong in the suite's digest.
    pub vector_folders: &'static [&'static str],
    /// Parses the text of a user's vector file for the named check, to refuse a bad one before the run.
    pub check_vectors: fn(check: &str, text: &str) -> Result<(), String>,
    /// Configuration keys and ready-line members that only this suite knows; they arrive in `Ready::own`.
    pub own_keys: &'static [&'static str],
    /// Parses those keys from a whole configuration file, so that a mistake is reported with its line.
    pub check_own_keys: fn(&str) -> Result<(), toml::de::Error>,
    /// Starts or reaches the target. Dropping the driver stops it.
    pub start: Start,
    #[cfg(feature = "reference")]
    pub reference: super::Reference,
}

pub(crate) enum StartError {
    /// The user's mistake: exit 2 and no report.
    Usage(Error),
    /// The target never came up: every check is unproven.
    Down(String),
}

impl From<Error> for StartError {
    fn from(error: Error) -> Self {
        Self::Usage(error)
    }
}

/// A target that is ready to be tested.
pub(crate) trait Driver: Sync {
    fn facts(&self) -> Facts;

    /// Why this target or run does not offer `check`, and how to turn it on.
    /// The check is then skipped, or unproven if its profile is required.
    fn not_offered(&self, check: &Check) -> Option<String>;

    fn run(&self, job: &Job) -> Tally;

    /// Why no further check is worth starting: the target died or stopped answering.
    fn gone(&self) -> Option<String>;

    /// What kept several checks from being proven, or needs the user's attention, though the run
    /// went on. The report states each once, and the run is not a pass.
    fn problems(&self) -> Vec<String> {
        Vec::new()
    }

    /// What must be redacted from reports.
    fn secrets(&self) -> Option<&Secrets> {
        None
    }

    /// For `wirefault doctor`: the steps from a started target to one valid request, up to the first that breaks.
    fn diagnose(&self) -> Vec<Step> {
        Vec::new()
    }
}

/// One step on the way to a testable target, such as `connect` or `handshake`.
#[derive(Debug)]
pub(crate) struct Step {
    pub name: &'static str,
    /// What was seen, in a few words.
    pub outcome: Result<String, Broken>,
}

#[derive(Debug)]
pub(crate) struct Broken {
    /// What happened instead. It may run over several lines.
    pub what: String,
    /// The usual reason, and what to change.
    pub likely_cause: String,
}

/// What the claim says about the target.
#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub implementation: Option<Implementation>,
    /// `ws`, `wss`, `stdio`, `http`, `trait` or `unix`.
    pub transport: String,
    /// Digests of the official release, if one was loaded.
    pub release: BTreeMap<String, String>,
}
