//! Looks for Events of a Group that the subscriber is no member of.

use wirefault_core::Tally;
use wirefault_core::support::turns::in_turns;

use super::{Work, each_case};
use crate::mwp::server::case_runner::CaseRunner;
use crate::mwp::world::SPARE_LANES;

/// Each case ends with a wait for an Event that must not come. The waits overlap, each in a lane of
/// its own, and the rest takes turns, as the one spare Agent posts for all.
pub(super) fn listen(mut work: Work) -> Tally {
    let server = work.server;
    // The user's cases come last, and may need their sessions after a wait.
    let users = work.job.cases::<serde_json::Value>(Vec::new).len();
    let built_in: Vec<_> = work.cases.drain(..work.cases.len() - users).collect();
    let lanes: Vec<_> = (0..SPARE_LANES.min(built_in.len())).collect();
    let mut tallies = in_turns(&lanes, |&lane, turn| {
        CaseRunner::around(server, lane, |runner| {
            runner.turn = Some(turn);
            let cases = built_in.iter().skip(lane).step_by(lanes.len());
            cases.map_while(|case| runner.run_case(case)).map(|result| result.tally).collect()
        })
    });
    tallies.extend((users > 0).then(|| each_case(work)));
    tallies.into_iter().collect()
}
