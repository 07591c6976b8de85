//! Runs generated cases against a library.

use std::time::Duration;

use proptest::prelude::*;
use wirefault_core::generation::json::strategies::Values;
use wirefault_core::generation::{Budget, Generated, generate_ahead};
use wirefault_core::{Job, Tally};

use super::case::{Case, Expect};
use super::stage::Stage;
use super::tester::{Grade, Tester};

pub(crate) fn budget(cases: usize) -> Budget {
    Budget { cases: cases as u64, shrink_steps: 1000, shrink_time: Duration::from_secs(20) }
}

/// A library keeps nothing, so it gets every character and the largest sizes.
pub(crate) fn values() -> Values {
    Values::new('\0', 8192)
}

/// Counts a case under the stage where it must stop, and that stage's code.
pub(crate) fn count_in_spread(tally: &mut Tally, stage: Stage) {
    let bucket = format!("{stage}: {}", stage.wire_code().unwrap_or("accepted"));
    tally.spread.insert(bucket, 1);
}

impl Tester {
    /// Runs the saved cases that were given, then `cases` from `strategy`.
    ///
    /// An error of `build` is wirefault's own bug. `review` grades another side of each answer,
    /// instead of the outcome.
    pub fn generate<S: Strategy<Value: Generated>>(
        &mut self,
        job: &Job,
        review: Option<Grade>,
        cases: usize,
        strategy: &S,
        build: impl Fn(&S::Value) -> Result<Case, String>,
    ) -> Tally {
        let saved: Vec<Case> = job.cases(Vec::new);
        let mut whole = match review {
            Some(grade) => self.with_users_outcomes(job, |tester| tester.review(&saved, grade)),
            None => self.run_all(&saved),
        };
        let mut last = None;
        whole.merge(generate_ahead(job, budget(cases), strategy, build, |_, case, meanwhile| {
            if self.session.gone().is_some() {
                return None;
            }
            let case = match case {
                Ok(case) => last.insert(case),
                Err(bug) => return Some(Tally::unproven(bug)),
            };
            let mut tally = match (self.run_while(case, meanwhile), review) {
                ((_, answer), Some(grade)) if answer.is_decision() => grade(case, &answer),
                ((tally, _), _) => tally,
            };
            match (&case.expect, case.expect.stage()) {
                (_, Some(stage)) => count_in_spread(&mut tally, stage),
                (Expect::Accept(_), _) => drop(tally.spread.insert("accepted".into(), 1)),
                _ => drop(tally.spread.insert("rejected".into(), 1)),
            }
            Some(tally)
        }));
        whole.findings.extend(last.and_then(|last| self.death_after(&last)));
        whole
    }
}
