//! What follows a reply.

use serde_json::json;

use super::ScenarioRun;
use crate::tenon::control::caller::Stop;
use crate::tenon::control::case::{Delivery, Probe};
use crate::tenon::wire;

pub(super) fn one_reply(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    scenario.caller.ping()?;
    let requests = [
        ("a success", wire::ping()),
        ("a control error", wire::request("nope", json!({}))),
        ("an intent error", wire::send(wire::STATE, json!({"limit": 0}))),
        ("two requests on one connection", json!(format!("{}\n{}", wire::ping(), wire::ping()))),
    ];
    for (name, request) in requests {
        // tenon-cli closes its writing side and reads until the end, so it would hang or misparse.
        let probe = Probe { delivery: Delivery::HalfClose, ..Probe::new(name, &request) };
        let (mut pending, reply) = scenario.caller.served(&probe)?;
        if let Some(sequel) = pending.sequel(scenario.run.target.deadline()) {
            // A target that has stopped altogether has not chosen to keep the connection.
            scenario.caller.ping()?;
            return Err(sequel.finding(&reply).into());
        }
        scenario.tally.pass();
    }
    Ok(())
}
