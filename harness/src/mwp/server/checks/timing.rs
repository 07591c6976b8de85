//! Looks for a gap in response time between refusals whose cause a sender cannot know.
//!
//! Each round sends every cause once, in random order. The first also runs a second time, as a control.

use proptest::strategy::{Just, Strategy, ValueTree};
use serde_json::json;
use wirefault_core::Tally;
use wirefault_core::analysis::timing::{self, FEWEST_ROUNDS};
use wirefault_core::generation::seeded_runner;

use super::Work;
use crate::mwp::server::case::Case;
use crate::mwp::server::case_runner::CaseRunner;

const DEFAULT_ROUNDS: u64 = 200;

pub(super) fn compare(work: Work) -> Tally {
    let Work { server, job, lane, mut cases } = work;
    let Some(baseline) = cases.first().cloned() else { return Tally::default() };
    cases.push(Case { name: format!("{} (control)", baseline.name), ..baseline });
    let orders = Just((0..cases.len()).collect::<Vec<_>>()).prop_shuffle();
    let mut random = seeded_runner(job.seed);
    let rounds = job.case_count.unwrap_or(DEFAULT_ROUNDS).max(FEWEST_ROUNDS);

    CaseRunner::around(server, lane, |runner| {
        let mut times = vec![Vec::new(); cases.len()];
        for round in 0..rounds {
            (job.progress)(round, Some(rounds));
            for cause in orders.new_tree(&mut random).expect("a shuffle rejects nothing").current()
            {
                let result = runner
                    .run_case(&cases[cause])
                    .filter(|result| result.tally.cases > 0 && result.tally.findings.is_empty());
                let Some(seen) = result.and_then(|result| result.observation) else {
                    return Tally::unproven(format!(
                        "{} was not refused every time, so it cannot be timed",
                        cases[cause].name
                    ));
                };
                times[cause].push(seen.took.as_micros() as u64);
            }
        }
        let causes: Vec<_> = cases.iter().map(|case| (case.name.as_str(), json!(case))).collect();
        timing::judge(&causes, times)
    })
}
