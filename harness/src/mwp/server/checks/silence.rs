//! Checks whose cases end with a wait for something that must not come.

use wirefault_core::Tally;
use wirefault_core::support::turns::in_turns;

use super::{Work, each_case};
use crate::mwp::server::case::Step;

/// The waits overlap, each in a lane of its own. The rest takes turns, as one spare Agent may post for all.
pub(super) fn overlapping(mut work: Work) -> Tally {
    // The user's cases come last, and may need their sessions after a wait.
    let users = work.job.cases::<serde_json::Value>(Vec::new).len();
    let mut built_in: Vec<_> = work.cases.drain(..work.cases.len() - users).collect();
    // The cases with a frame are those that wait, and each lane is to be dealt its share.
    built_in.sort_by_key(|case| !case.steps.iter().any(|step| matches!(step, Step::Frame(_))));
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
