//! Checks whose cases end with a wait for something that must not come.

use wirefault_core::Tally;
use wirefault_core::support::turns::in_turns;

use super::{Work, each_case};
use crate::mwp::server::case::{Case, Step};
use crate::mwp::server::expect::Expected;

/// The waits overlap, each in a lane of its own. The rest takes turns, as one spare Agent may post for all.
pub(super) fn overlapping(mut work: Work) -> Tally {
    // The user's cases come last, and may need their sessions after a wait.
    let users = work.job.cases::<serde_json::Value>(Vec::new).len();
    let mut built_in: Vec<_> = work.cases.drain(..work.cases.len() - users).collect();
    // So that each lane is dealt its share of the waits.
    built_in.sort_by_key(|case| !may_be_ignored(case));
    let lanes: Vec<_> = work.job.lanes.iter().take(built_in.len()).enumerate().collect();
    let mut tallies = in_turns(&lanes, |&(number, &lane), turn| {
        work.around_in(lane, |runner| {
            runner.turn = Some(turn);
            runner.run_each(built_in.iter().skip(number).step_by(lanes.len()))
        })
    });
    tallies.extend((users > 0).then(|| each_case(work)));
    tallies.into_iter().collect()
}

fn may_be_ignored(case: &Case) -> bool {
    let is_silent = |step: &Step| matches!(step, Step::Frame(frame) if frame.expect.contains(&Expected::Ignored));
    case.steps.iter().any(is_silent)
}
