//! The server, as the runner sees it.

use wirefault_core::runner::{Driver, Facts, Step};
use wirefault_core::{Check, Job, Tally};

use super::case_runner::CaseRunner;
use super::target::Server;
use super::{checks, diagnose};
use crate::mwp::world::LANES;

impl Driver for Server {
    fn facts(&self) -> Facts {
        let transport = if self.endpoint.is_secure() { "wss" } else { "ws" }.into();
        Facts {
            implementation: self.target.ready.implementation.clone(),
            transport,
            ..Facts::default()
        }
    }

    fn not_offered(&self, check: &Check) -> Option<String> {
        checks::not_offered(self, check)
    }

    fn is_turned_off(&self, check: &Check) -> bool {
        // These need only `--allow timing` and a launched command, which are up to the run.
        matches!(check.profile.as_str(), "timing" | "observability")
    }

    fn more_lanes(&self) -> Option<usize> {
        let lanes = self.private_world.lane_count();
        (lanes > LANES && self.has_world && CaseRunner::holds_every_session(self)).then_some(lanes)
    }

    fn run(&self, job: &Job) -> Tally {
        crate::mwp::faults::fit_fixes(checks::run(self, job))
    }

    fn gone(&self) -> Option<String> {
        self.health.gone()
    }

    fn diagnose(&self) -> Vec<Step> {
        diagnose::steps(self)
    }
}
