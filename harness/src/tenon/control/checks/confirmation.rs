//! Calls that ask a person: one who is away, and one who says no.

use std::time::Duration;

use serde_json::json;
use wirefault_core::support::deadline;

use super::ScenarioRun;
use super::paging::Scratch;
use crate::tenon::control::caller::Stop;
use crate::tenon::control::case::{Expect, Probe};
use crate::tenon::control::reply::{OK, Reply, finding};
use crate::tenon::wire::codes::{DEADLINE_EXCEEDED, USER_CANCELLED};
use crate::tenon::wire::{self, with};

const DEADLINE_MS: u64 = 150;

/// Failing closed at once is as safe as expiring.
fn expiry() -> Expect {
    Expect { not_started: true, ..Expect::one_of(&[DEADLINE_EXCEEDED, "tenon.denied"]) }
}

/// A call that an earlier stage refused says nothing about confirmations.
fn past_the_boundary(reply: &Reply) -> Result<(), Stop> {
    let reason = reply.error()["details"]["reason"].as_str().unwrap_or("no reason");
    let was_refused = match reply.code() {
        "tenon.denied" => !["confirmation-denied", "caller-consent-required"].contains(&reason),
        "invalid_params"
        | "intent_not_found"
        | "tenon.unknown-intent"
        | "tenon.invalid-input"
        | "tenon.no-provider" => true,
        _ => reply.defers(),
    };
    match was_refused {
        true => Err(Stop::Unproven(format!(
            "{}: nobody was asked, as it answered {} ({reason})",
            reply.sent.name,
            reply.code()
        ))),
        false => Ok(()),
    }
}

pub(super) fn expires(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    const CREATE: &str = "filesystem.directory.create.v1";
    scenario.run.discovery.require(CREATE)?;
    let scratch = Scratch::shared_with(scenario)?;
    // The second call shows that the first left no standing consent.
    let mut replies = Vec::new();
    for (name, folder) in
        [("an unattended policy operation", "first"), ("the same once more", "second")]
    {
        let path = scratch.path(folder);
        let request = with(wire::send(CREATE, json!({"path": path})), "timeoutMs", DEADLINE_MS);
        let reply = scenario.caller.call(name, &request)?;
        past_the_boundary(&reply)?;
        replies.push((reply, path));
    }
    deadline::sleep(Duration::from_millis(50));
    scenario.caller.ping()?;
    for (reply, path) in replies {
        let ran = || reply.wrong("it ran the operation all the same", "no new directory");
        scenario.tally.codes.insert(reply.code().into());
        scenario.count(
            expiry().judge(&reply).or_else(|| std::path::Path::new(&path).exists().then(ran)),
        );
    }
    Ok(())
}

pub(super) fn deadline_covers_confirmation(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    let call = scenario.run.target.declared.unanswered.as_ref().expect("the check needs it");
    scenario.run.discovery.require(&call.name)?;
    let name = "an unanswered dialog under a deadline of 150 ms";
    let request = with(wire::send(&call.name, call.input.clone()), "timeoutMs", DEADLINE_MS);
    let mut pending = scenario.caller.open(&Probe::new(name, &request))?;
    // Twenty times the deadline, and then a `ping` shows that the target was not merely stalled.
    let patience = Duration::from_millis(20 * DEADLINE_MS);
    let mut reply = pending.reply_by(std::time::Instant::now() + patience)?;
    if reply.is_none() {
        scenario.caller.ping()?;
        reply = pending.reply_by(std::time::Instant::now() + patience / 10)?;
    }
    match reply {
        Some(reply) => {
            past_the_boundary(&reply)?;
            scenario.tally.codes.insert(reply.code().into());
            scenario.count(expiry().judge(&reply));
        }
        None => {
            let finding = finding(name, "it waited past the deadline");
            scenario
                .tally
                .add(finding.with_evidence(&pending.sent.text, "", DEADLINE_EXCEEDED).warning());
        }
    }
    Ok(())
}

pub(super) fn declined(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    let call = scenario.run.target.declared.declined.as_ref().expect("the check needs it");
    scenario.run.discovery.require(&call.name)?;
    let reply = scenario
        .caller
        .call("a question that is declined", &wire::send(&call.name, call.input.clone()))?;
    past_the_boundary(&reply)?;
    let result = reply.result();
    if reply.code() == DEADLINE_EXCEEDED || reply.is_ok() && !result.is_null() && !is_a_no(result) {
        return Err(Stop::Unproven(format!("nobody declined {}", call.name)));
    }
    scenario.tally.codes.insert(reply.code().into());
    let invites_retry = || {
        (reply.error()["retryable"] == true)
            .then(|| reply.wrong("it marked a decision as retryable", "`retryable`: false"))
    };
    scenario.count(
        Expect::one_of(&[USER_CANCELLED, "tenon.denied", OK]).judge(&reply).or_else(invites_retry),
    );
    Ok(())
}

/// `confirmed`: false, or a choice that is null.
fn is_a_no(result: &serde_json::Value) -> bool {
    let is_empty_choice = |members: &serde_json::Map<_, _>| {
        !members.is_empty() && members.values().all(|v| v.is_null())
    };
    result["confirmed"] == false || result.as_object().is_some_and(is_empty_choice)
}
