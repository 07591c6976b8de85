//! What a target answered before it served.

use super::ScenarioRun;
use crate::tenon::control::caller::Stop;
use crate::tenon::control::case::Expect;
use crate::tenon::control::reply::Reply;

pub(super) fn not_ready(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    let expect = Expect::one_of(&["not_ready"]);
    let judge = |reply: &Reply| match reply.is_ok() {
        // An empty list misleads a caller, but refuses it nothing.
        true => Some(reply.wrong("its list lacked the core intents", "not_ready").warning()),
        false => expect.judge(reply),
    };
    for action in scenario.run.startup.actions() {
        if !action.early_answers().is_empty() {
            scenario.count(action.early_answers().iter().find_map(judge));
        }
    }
    Ok(())
}
