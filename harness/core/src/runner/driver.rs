//! A started target, as the runner sees it.

use std::collections::BTreeMap;

use super::Plan;
use crate::check::{Check, Job, Tally};
use crate::settings::{Implementation, Settings};
use crate::support::Error;

/// Starts or reaches the target. Dropping the driver stops it.
pub type Start = Box<dyn FnOnce(&Settings, &Plan) -> Result<Box<dyn Driver>, StartError> + Send>;

/// Why there is no target to test.
pub enum StartError {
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
pub trait Driver: Sync {
    /// What the report says of the target.
    fn facts(&self) -> Facts;

    /// Why this target or run does not offer this check, and how to turn it on.
    /// The check is then skipped, or unproven if its profile is required.
    fn not_offered(&self, _check: &Check) -> Option<String> {
        None
    }

    /// Whether it is the run that does not offer the check, for want of a flag, and not the target.
    /// A baseline then does not miss the check's known failures.
    fn is_turned_off(&self, _check: &Check) -> bool {
        false
    }

    /// How many lanes this target can take, if more than the suite counts on. It is asked
    /// once, before any check.
    #[doc(hidden)]
    fn more_lanes(&self) -> Option<usize> {
        None
    }

    /// Runs one check. One that panics is unproven.
    fn run(&self, job: &Job) -> Tally;

    /// Why no further check is worth starting: the target died or stopped answering.
    fn gone(&self) -> Option<String> {
        None
    }

    /// What kept several checks from being proven, or needs the user's attention, though the run
    /// went on. The report states each once, and the run is not a pass.
    fn problems(&self) -> Vec<String> {
        Vec::new()
    }

    /// What the run did not try, though no check is skipped for it. The claim says so.
    fn left_out(&self) -> Option<String> {
        None
    }

    /// The revisions of the protocol that were graded, oldest first, if the target could choose.
    fn protocol_revisions(&self) -> Vec<String> {
        Vec::new()
    }

    /// For `wirefault doctor`: the steps from a started target to one valid request, up to the first that breaks.
    fn diagnose(&self) -> Vec<Step> {
        Vec::new()
    }
}

/// One step on the way to a testable target, such as `connect` or `handshake`.
#[derive(Debug)]
pub struct Step {
    /// One word.
    pub name: &'static str,
    /// What was seen, in a few words.
    pub outcome: Result<String, Broken>,
}

/// Why a [`Step`] could not be taken.
#[derive(Debug)]
pub struct Broken {
    /// What happened instead. It may run over several lines.
    pub what: String,
    /// The usual reason, and what to change.
    pub likely_cause: String,
}

/// What the claim says about the target.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    #[doc(hidden)]
    pub implementation: Option<Implementation>,
    /// Such as `wss`, `stdio` or `unix`.
    #[doc(hidden)]
    pub transport: String,
    /// Digests of the official release, if one was loaded.
    #[doc(hidden)]
    pub release: BTreeMap<String, String>,
}

impl Facts {
    /// `transport` is one word, such as `stdio`.
    pub fn over(transport: &str) -> Self {
        Self { transport: transport.into(), ..Self::default() }
    }

    /// With the name and version that the target gives itself.
    pub fn named(self, name: String, version: String) -> Self {
        Self { implementation: Some(Implementation { name, version }), ..self }
    }
}
