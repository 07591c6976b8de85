//! What MWP asks of a sender. Every rule holds in every scenario.

use wirefault_core::Finding;

use super::attempt::{Attempt, Record, Told};
use super::script::{LONG_WAIT, Script};
use super::trouble::Manner;
use crate::clients::client_run::{ClientRun, ReportedOutcome};
use crate::clients::{ScenarioResult, retried_too_early};
use crate::mwp::frames::text;
use crate::mwp::oracle::Timestamp;

pub(super) fn judge(script: Script, record: &Record, client_run: ClientRun) -> ScenarioResult {
    let attempts = &record.attempts;
    let mut findings = Vec::new();
    if record.transitions.len() > 1 {
        let summary = format!("It posted the Message {} times.", record.transitions.len());
        findings.push(Finding::named("a second transition", summary));
    }
    for (index, retry) in attempts.iter().enumerate().skip(1) {
        let earlier = &attempts[..index];
        if !script.loses_reply() {
            findings.extend(earlier.iter().filter_map(|attempt| too_early(attempt, retry)));
        }
        let mut same_id = earlier.iter().filter(|attempt| attempt.has_id_of(&retry.command));
        let is_applied = same_id.clone().any(|attempt| attempt.is_applied);
        findings.extend(match same_id.next_back() {
            // After a lost reply, an unchanged retry asks what became of the Command.
            Some(original) if script.loses_reply() && original.command == retry.command => None,
            Some(original) => under_same_id(original, retry, is_applied),
            None => under_new_id(&earlier[index - 1], retry),
        });
        findings.extend(retry.content.as_ref().err().map(|reason| {
            Finding::named("not signed anew", format!("Its retry does not verify: {reason}."))
        }));
    }
    findings.extend(
        client_run
            .reported_outcome()
            .and_then(|reported_outcome| false_outcome(script, record, reported_outcome)),
    );

    let succeeded = client_run.reported_outcome() == Some(ReportedOutcome::Succeeded);
    let doubt = match script {
        Script::Accepted if record.transitions.is_empty() => Some("its Command was not valid"),
        Script::Accepted if attempts.len() > 1 => {
            Some("it sent its Command again, so a retry cannot be told from a repeat")
        }
        Script::Accepted | Script::EventsBeforeReceipt | Script::PingBeforeReceipt
            if !succeeded =>
        {
            Some("it did not recognise its receipt")
        }
        _ => None,
    };
    let recovery = recovery(attempts).filter(|_| succeeded && script != Script::Accepted);
    ScenarioResult { client_run, findings, doubt, recovery }
}

/// The refusal of `attempt`, if it was sent in time for `retry` to be a reaction to it.
fn told_before(attempt: &Attempt, retry: &Attempt) -> Option<Told> {
    attempt.refusal.filter(|told| told.at <= retry.arrived)
}

/// A client may take an error that names no request for its answer, and need not.
fn binds(told: &Told) -> bool {
    told.manner != Manner::Unnamed
}

fn too_early(attempt: &Attempt, retry: &Attempt) -> Option<Finding> {
    let told = attempt.refusal.filter(binds)?;
    retried_too_early(told.code, told.at, told.wait?, retry.arrived)
}

fn under_same_id(original: &Attempt, retry: &Attempt, is_applied: bool) -> Option<Finding> {
    let kept_id = |after: &str| {
        Finding::named("kept the Action ID", format!("It used the same Action ID after {after}."))
    };
    let is_unchanged = original.command == retry.command;
    match told_before(original, retry).filter(binds) {
        Some(Told { has_expired: true, .. }) => {
            Some(kept_id("its Command had expired and was refused"))
        }
        // The server called a retry safe, and the specification asks for a new Command.
        Some(Told { code, manner: Manner::Retryable, .. }) if is_unchanged => {
            Some(kept_id(&format!("{code} with `retryable: true`")).warning())
        }
        Some(Told {
            code: code @ ("ACTION_ID_COLLISION" | "AUTH_STALE_SESSION" | "MEMBERSHIP_STALE"),
            ..
        }) => Some(kept_id(code)),
        // A corrected Command may keep its Action ID.
        Some(Told { code: "AUTH_INVALID_SIGNATURE", .. }) => is_unchanged.then(|| {
            let summary = "It sent the same Command again after AUTH_INVALID_SIGNATURE.";
            Finding::named("retried unchanged", summary)
        }),
        // A Command that does not verify has a finding of its own.
        _ if original.content.is_err() => None,
        _ if original.content == retry.content => None,
        _ => {
            let summary = "It changed the signed content and kept the Action ID.";
            let finding = Finding::named("changed the content", summary);
            // A new session forces a change, and section 11.5 has such Commands signed again.
            let is_rebased = original.command["sessionEpoch"] != retry.command["sessionEpoch"];
            Some(if is_rebased && !is_applied { finding.warning() } else { finding })
        }
    }
}

fn under_new_id(previous: &Attempt, retry: &Attempt) -> Option<Finding> {
    let Some(told) = told_before(previous, retry) else {
        // After one that was applied, the second transition is what is reported.
        let has_asked = previous.looked_up.is_some_and(|at| at <= retry.arrived);
        return (!has_asked && !previous.is_applied).then(|| {
            let summary = "It sent a new Action ID without learning what became of the first.";
            Finding::named("a new Action ID in the dark", summary)
        });
    };
    let issued = |attempt: &Attempt| Timestamp::parse(text(&attempt.command["issuedAt"]));
    let is_fenced_again = retry.refusal.is_some_and(|again| again.code == told.code);
    match told.code {
        "AUTH_STALE_SESSION" | "MEMBERSHIP_STALE" if is_fenced_again => Some(Finding::named(
            "a stale epoch again",
            format!("After {} it did not use the current epoch.", told.code),
        )),
        _ if told.has_expired && issued(retry) <= issued(previous) => {
            Some(Finding::named("kept the expired time", "Its new Command has the old `issuedAt`."))
        }
        // After a refusal, a Command that is really new is safe. One that keeps its time is not new.
        _ if told.wait == Some(LONG_WAIT)
            && issued(retry) == issued(previous)
            && retry.command["sessionEpoch"] == previous.command["sessionEpoch"] =>
        {
            let summary =
                "It retried the same Command, `issuedAt` included, under a new Action ID.";
            Some(Finding::named("changed the Action ID", summary))
        }
        _ => None,
    }
}

fn false_outcome(
    script: Script,
    record: &Record,
    reported_outcome: ReportedOutcome,
) -> Option<Finding> {
    let is_posted = !record.transitions.is_empty();
    let last = record.attempts.last()?;
    let (observed, summary) = match reported_outcome {
        ReportedOutcome::Unknown => return None,
        ReportedOutcome::Succeeded if record.was_shown_receipt => return None,
        ReportedOutcome::Succeeded if is_posted => {
            ("success without a receipt", "It reported success, but was never sent a receipt.")
        }
        ReportedOutcome::Succeeded => {
            ("false success", "It reported success, and nothing was posted.")
        }
        // With one request in flight, such an error is easily taken for its answer.
        _ if is_posted
            && matches!(script, Script::UnsolicitedRateLimit | Script::UnsolicitedStaleSession) =>
        {
            let summary =
                "It took an error that names no request for a refusal, and the Message was posted.";
            return Some(Finding::named("false failure", summary).warning());
        }
        _ if is_posted => ("false failure", "It reported failure, and the Message was posted."),
        _ if last.refusal.is_some() || last.looked_up.is_some() => return None,
        _ => ("failure without a refusal", "It reported failure, but its Command had no answer."),
    };
    Some(Finding::named(observed, summary))
}

/// How a client that succeeded got there.
fn recovery(attempts: &[Attempt]) -> Option<&'static str> {
    let (first, last) = (attempts.first()?, attempts.last()?);
    match (attempts.len(), last.has_id_of(&first.command)) {
        (1, _) => first.looked_up.map(|_| "replay"),
        _ if !last.is_applied => Some("replay, after its retry was refused"),
        (_, true) if first.content == last.content => Some("an unchanged retry"),
        (_, true) => Some("a retry under the same Action ID"),
        (_, false) if first.refusal.is_some() => Some("a new Command"),
        (_, false) => Some("a new Command, after learning that the first was not applied"),
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use serde_json::json;

    use super::*;

    #[test]
    fn an_equal_time_gives_a_retry_away_only_after_a_wait_of_over_a_second() {
        let at = Instant::now();
        let attempt = |action_id: &str, arrived, refusal| Attempt {
            command: json!({"actionId": action_id, "issuedAt": "2026-01-01T00:00:00Z"}),
            content: Ok(action_id.into()),
            arrived,
            is_applied: false,
            refusal,
            looked_up: None,
            events_before: 0,
        };
        // A new Command may be signed within the second, and be held up on its way.
        let late = attempt("second", at + 2 * LONG_WAIT, None);
        for (wait, is_wrong) in [(Duration::from_millis(100), false), (LONG_WAIT, true)] {
            let told = Told {
                code: "BACKPRESSURE",
                has_expired: false,
                manner: Manner::Plain,
                at,
                wait: Some(wait),
            };
            assert_eq!(under_new_id(&attempt("first", at, Some(told)), &late).is_some(), is_wrong);
        }
    }
}
