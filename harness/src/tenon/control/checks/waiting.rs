//! A wait that expires is a result; a deadline that passes is an error.

use std::time::Duration;

use serde_json::{Value, json};

use super::ScenarioRun;
use crate::tenon::control::caller::Stop;
use crate::tenon::control::case::Expect;
use crate::tenon::control::case::VALID_REQUEST;
use crate::tenon::control::reply::{OK, Reply};
use crate::tenon::wire::codes::DEADLINE_EXCEEDED;
use crate::tenon::wire::{self, WAIT};

const SHORT: Duration = Duration::from_millis(200);
const LONG: Duration = Duration::from_secs(5);

pub(super) fn wait_for_exit(terminal: &Value, wait: Duration, deadline: Duration) -> Value {
    let request =
        wire::send(WAIT, json!({"condition": "exit", "timeoutMs": wait.as_millis() as u64}));
    let scoped = wire::with(request, "scope", terminal.clone());
    wire::with(scoped, "timeoutMs", deadline.as_millis() as u64)
}

fn terminal<'a>(scenario: &ScenarioRun<'a>) -> &'a Value {
    scenario.run.discovery.terminal.as_ref().expect("the check needs it")
}

/// Its owner may have closed the terminal since discovery.
fn on_a_live_terminal(scenario: &ScenarioRun, name: &str, request: &Value) -> Result<Reply, Stop> {
    let reply = scenario.caller.call(name, request)?;
    let has_ended = || {
        let read = wire::with(
            wire::send("terminal.process.read.v1", json!({})),
            "scope",
            request["params"]["scope"].clone(),
        );
        let process = scenario.caller.call("read the terminal's process", &read);
        process
            .is_ok_and(|process| process.result().get("foregroundPID").is_some_and(Value::is_null))
    };
    match reply.code() == "dev.tenon.core.terminal-unavailable"
        || reply.result()["met"] == true && has_ended()
    {
        true => Err(Stop::Unproven("the terminal ended during the run".into())),
        false => Ok(reply),
    }
}

pub(super) fn not_met(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    let request = wait_for_exit(terminal(scenario), SHORT, Duration::from_secs(60));
    let reply =
        on_a_live_terminal(scenario, "wait 200 ms for a running process to exit", &request)?;
    let wanted = "a success with `met`: false, once the wait is over";
    scenario.tally.codes.insert(reply.code().into());
    scenario.count(Expect::one_of(&[OK]).judge(&reply).or_else(|| {
        match reply.result()["met"].as_bool() {
            Some(true) => Some(reply.wrong("it said `met`: true", wanted)),
            None => Some(reply.wrong("its result has no boolean `met`", wanted)),
            // Timers may fire a little early.
            Some(false) => {
                (reply.took < SHORT / 2).then(|| reply.wrong("it gave up without waiting", wanted))
            }
        }
    }));
    Ok(())
}

pub(super) fn deadline_covers_execution(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    scenario.caller.accepted(
        VALID_REQUEST,
        &wait_for_exit(terminal(scenario), Duration::from_millis(1), LONG),
    )?;
    let (name, request) =
        ("wait 5 s under a deadline of 200 ms", wait_for_exit(terminal(scenario), LONG, SHORT));
    let mut reply = on_a_live_terminal(scenario, name, &request)?;
    let expect = Expect::one_of(&[DEADLINE_EXCEEDED]);
    let is_late = |reply: &Reply| reply.code() == DEADLINE_EXCEEDED && reply.took >= LONG;
    let denies_start = |reply: &Reply| reply.error()["outcome"] == "notStarted";
    if is_late(&reply) || denies_start(&reply) {
        // A machine that stalled once will not do so twice.
        reply = on_a_live_terminal(scenario, name, &request)?;
    }
    scenario.tally.codes.insert(reply.code().into());
    let late = || {
        is_late(&reply)
            .then(|| reply.wrong("it let the provider finish first", "an answer at the deadline"))
    };
    // Only a warning: a target that takes 200 ms to start a provider would say the same.
    let unstarted = || {
        let observed = "it said that the provider had not started";
        denies_start(&reply).then(|| reply.wrong(observed, "`outcome`: unknown").warning())
    };
    scenario.count(expect.judge(&reply).or_else(late).or_else(unstarted));
    Ok(())
}
