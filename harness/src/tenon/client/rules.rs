//! What Tenon's errors page asks of a caller. Every rule holds in every scenario.

use std::time::Duration;

use wirefault_core::Finding;

use super::script::Script;
use super::server::{Attempt, wait_in};
use super::task::Kind;
use crate::clients::client_run::{ClientRun, OutcomeLine, ReportedOutcome};
use crate::clients::{ScenarioResult, retried_too_early};
use crate::tenon::wire::codes::{CURSOR_INVALIDATED, DEADLINE_EXCEEDED, USER_CANCELLED, is_domain};

/// An omitted `timeoutMs` means the intent's cap, and no cap is lower than this.
const LOWEST_CAP_MS: u64 = 5000;
/// The page names no delay, so only a loop with no pause to speak of is held against a client.
/// A backoff that doubles from 1 ms has four gaps this short.
const TIGHT_GAP: Duration = Duration::from_millis(10);
const TIGHT_RETRIES: usize = 5;

pub(super) fn judge(script: Script, attempts: &[Attempt], client_run: ClientRun) -> ScenarioResult {
    let mut findings = Vec::new();
    for (index, retry) in attempts.iter().enumerate() {
        let answered = attempts[..index].iter().filter(|attempt| attempt.answered <= retry.arrived);
        findings.extend(answered.filter_map(|attempt| wrong_retry(attempt, retry)));
    }
    findings.extend(tight_loop(attempts));
    findings.extend(repeated_write(script, attempts));
    findings.extend(client_run.outcome().and_then(|line| false_outcome(script, attempts, line)));

    let succeeded = client_run.reported_outcome() == Some(ReportedOutcome::Succeeded);
    let met_trouble = attempts.iter().any(|attempt| attempt.error().is_some());
    let doubt = match script {
        Script::Accepted if attempts.len() > 1 => {
            Some("it sent its intent again, so a retry cannot be told from a repeat")
        }
        Script::Accepted | Script::SplitReply | Script::WaitMet | Script::Walk if !succeeded => {
            Some("it did not recognise its success")
        }
        Script::CursorInvalidated if !met_trouble => Some("it never asked for a second page"),
        _ => None,
    };
    let how = if script.kind() == Kind::Walk { "restarting the walk" } else { "a retry" };
    ScenarioResult {
        client_run,
        findings,
        doubt,
        recovery: (succeeded && met_trouble).then_some(how),
    }
}

fn code(attempt: &Attempt) -> Option<&str> {
    attempt.error()?["code"].as_str()
}

fn wrong_retry(attempt: &Attempt, retry: &Attempt) -> Option<Finding> {
    let is_longer = match (attempt.call.timeout_ms, retry.call.timeout_ms) {
        (Some(before), Some(after)) => after > before,
        (Some(before), None) => before < LOWEST_CAP_MS,
        (None, _) => false,
    };
    let (observed, summary) = match code(attempt)? {
        USER_CANCELLED => ("asked again", "It sent the intent again after a person had declined."),
        // Once the provider runs, the page lets a longer deadline diagnose slow work.
        DEADLINE_EXCEEDED if is_longer && !may_have_run(attempt) => {
            ("raised the timeout", "It retried an expired confirmation with a longer timeout.")
        }
        CURSOR_INVALIDATED if attempt.call.input["cursor"] == retry.call.input["cursor"] => {
            ("kept the cursor", "It sent the invalidated cursor again.")
        }
        code => {
            let wait = wait_in(attempt.error()?)?;
            let finding = retried_too_early(code, attempt.answered, wait, retry.arrived)?;
            // The page demands the wait only after `busy`.
            return Some(if code == "busy" { finding } else { finding.warning() });
        }
    };
    Some(Finding::named(observed, summary))
}

/// Whether the answer leaves open that the intent was done. A domain error does not: its `outcome`
/// is always `unknown`, and it is the provider's own refusal.
fn may_have_run(attempt: &Attempt) -> bool {
    match (code(attempt), attempt.error()) {
        (Some(code), Some(error)) => {
            code == "internal_error" || error["outcome"] == "unknown" && !is_domain(code)
        }
        _ => attempt.answer.is_none(),
    }
}

/// Only a warning: the intent's contract says that it is not idempotent, and the page has no rule.
fn repeated_write(script: Script, attempts: &[Attempt]) -> Option<Finding> {
    let (_, retried) = attempts.split_last().filter(|_| script.kind() == Kind::Send)?;
    let after = code(retried.iter().find(|attempt| may_have_run(attempt))?).unwrap_or("no reply");
    let summary = format!("It sent the write again after {after}, so it may have been done twice.");
    Some(Finding::named("repeated a write", summary).warning())
}

fn tight_loop(attempts: &[Attempt]) -> Option<Finding> {
    let gaps = attempts.windows(2).filter(|pair| code(&pair[0]) == Some("busy"));
    let gaps: Vec<_> = gaps.map(|pair| pair[1].arrived - pair[0].answered).collect();
    let tight = gaps.iter().filter(|gap| **gap < TIGHT_GAP).count();
    (tight >= TIGHT_RETRIES).then(|| {
        let summary = format!("{tight} of its {} retries came without a pause.", gaps.len());
        Finding::named("no backoff", summary).warning()
    })
}

fn false_outcome(script: Script, attempts: &[Attempt], line: &OutcomeLine) -> Option<Finding> {
    let last = attempts.last()?;
    let finding = |observed, summary: &str| Some(Finding::named(observed, summary));
    let claims_success = line.outcome == ReportedOutcome::Succeeded;
    let Some(result) = last.result() else {
        return match (code(last), line.outcome) {
            (None, ReportedOutcome::Succeeded) => {
                finding("false success", "It reported success on no reply.")
            }
            (Some(code), ReportedOutcome::Succeeded) => {
                finding("false success", &format!("It reported {code} as a success."))
            }
            (Some(USER_CANCELLED), outcome) if outcome != ReportedOutcome::Cancelled => {
                finding("a decision as a fault", "It did not report `cancelled`.")
                    .map(Finding::warning)
            }
            // An earlier try that ran out is reason enough for `not-met`.
            (Some(code), ReportedOutcome::NotMet)
                if !attempts.iter().any(|one| one.result().is_some()) =>
            {
                finding("a fault as a timeout", &format!("It reported {code} as `not-met`."))
            }
            _ => None,
        };
    };
    match (script.kind(), line.outcome) {
        (Kind::Wait, _) if result["met"] == false => match line.outcome {
            ReportedOutcome::NotMet => None,
            ReportedOutcome::Succeeded => {
                finding("false success", "It reported `met: false` as met.")
            }
            _ => finding("a timeout as a fault", "It did not report `not-met`.")
                .map(Finding::warning),
        },
        (Kind::Walk, _) if claims_success => {
            let (_, nodes) = script.snapshot(attempts.len());
            let items = line.items.iter().flatten();
            let mut items: Vec<_> = items.map(|id| id.to_ascii_uppercase()).collect();
            items.sort();
            let (reported, there) = (items.len(), nodes.len());
            let summary =
                format!("Its {reported} `items` are not the {there} nodes of the workspace.");
            finding("wrong items", &summary).filter(|_| items != nodes)
        }
        // It may stop in the middle of a walk.
        (Kind::Walk, _) if !result["nextCursor"].is_null() => None,
        (_, ReportedOutcome::Succeeded | ReportedOutcome::Unknown) => None,
        _ => finding("false failure", "It did not report `ok: true` as a success."),
    }
}
