//! From one start of a client to its tally.

use std::time::{Duration, Instant};

use wirefault_core::launch::process::with_output;
use wirefault_core::support::text::count;
use wirefault_core::{Check, Finding, Tally, Verdict};

use super::{Case, RECOVERY, Scenario, word};
use crate::clients::client_run::{ClientRun, Ending, ReportedOutcome};

/// What the protocol's rules make of a client's run.
#[derive(Clone)]
pub(crate) struct ScenarioResult {
    pub client_run: ClientRun,
    pub findings: Vec<Finding>,
    /// Why the run does not show what its scenario is for.
    pub doubt: Option<&'static str>,
    /// How the client got its task done in spite of the fault, if it did.
    pub recovery: Option<&'static str>,
}

/// A finding if a retry came before the `wait` that `code` asked for had passed.
///
/// `told` is taken before the refusal is written and `retried` after the retry is read, so load
/// can only lengthen the gap.
pub(crate) fn retried_too_early(
    code: &str,
    told: Instant,
    wait: Duration,
    retried: Instant,
) -> Option<Finding> {
    /// Timers can fire a tick early.
    const TICK: Duration = Duration::from_millis(20);
    let gap = retried.checked_duration_since(told)?;
    let (asked, waited) = (wait.as_millis(), gap.as_millis());
    (gap + TICK < wait).then(|| {
        let summary = format!("{code} asked for {asked} ms, and it retried after {waited} ms.");
        Finding::named("retried too early", summary)
    })
}

impl ScenarioResult {
    /// The protocol's broken rules, one of each kind, and a crash.
    pub(super) fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::<Finding>::new();
        // Failures first, so that a warning cannot stand in for a failure of its kind.
        let is_failure = |finding: &&Finding| finding.verdict == Verdict::Fail;
        let (failures, warnings): (Vec<_>, Vec<_>) = self.findings.iter().partition(is_failure);
        for finding in failures.into_iter().chain(warnings) {
            if !findings.iter().any(|seen| seen.observed == finding.observed) {
                findings.push(finding.clone());
            }
        }
        if let Ending::Exited(status) = self.client_run.ending
            && !status.success()
            && self.client_run.line.is_none()
            && self.client_run.requests > 0
        {
            let summary = format!("It ended without an outcome line ({status}).");
            findings.push(Finding::named("crashed", summary));
        }
        findings
    }

    pub(super) fn fails(&self) -> bool {
        self.findings().iter().any(|finding| finding.verdict == Verdict::Fail)
    }

    pub(super) fn is_clean(&self) -> bool {
        self.findings().is_empty() && self.doubt().is_none()
    }

    pub(super) fn doubt(&self) -> Option<String> {
        let client_run = &self.client_run;
        let ended = match (client_run.ending, &client_run.line) {
            (Ending::Exited(status), _) if client_run.requests == 0 => {
                format!("it ended ({status})")
            }
            (Ending::Exited(_), Some(Ok(_))) => return self.doubt.map(String::from),
            (Ending::Exited(_), Some(Err(why))) => format!("its outcome line is wrong: {why}"),
            (Ending::Exited(_), None) => "it ended without an outcome line".into(),
            _ if client_run.was_unending && client_run.requests > 1 => {
                return self.doubt.map(String::from);
            }
            (Ending::Persisted, _) => "it was stopped because it would not stop sending".into(),
            (Ending::OutOfTime, Some(_)) => "it printed an outcome and did not exit".into(),
            (Ending::OutOfTime, None) => "it timed out".into(),
        };
        Some(match (client_run.requests, &client_run.objection) {
            (0, Some(objection)) => format!("it sent no valid request ({objection}), and {ended}"),
            (0, None) if client_run.connections == 0 => format!("it never connected, and {ended}"),
            (0, None) => format!("it never sent its task, and {ended}"),
            _ => ended,
        })
    }

    pub(super) fn with_output(&self, what: &str) -> String {
        with_output(what, &self.client_run.output)
    }

    pub(super) fn tally<S: Scenario>(&self, check: &Check, scenario: S) -> Tally {
        let (name, client_run) = (word(scenario), &self.client_run);
        let mut tally = Tally::default();
        tally.codes.extend(client_run.reported_outcome().map(word));
        for finding in self.findings() {
            let finding = Finding {
                case: name.clone(),
                received: (!client_run.output.is_empty()).then(|| client_run.output.clone()),
                ..finding
            };
            tally
                .findings
                .push(finding.traced(client_run.trace.clone()).saving(&Case { scenario }));
        }
        let doubt = self.doubt();
        tally.cases = u64::from(doubt.is_none() || !tally.findings.is_empty());
        if self.fails() {
            return tally;
        }
        let requests = count(client_run.requests as u64, "request");
        match (doubt, self.recovery, client_run.reported_outcome()) {
            (Some(doubt), ..) => tally.unproven.extend([format!("{name}: {doubt}")]),
            (_, Some(how), _) => tally.notes.extend([format!("{name}: recovered by {how}")]),
            (_, _, reported_outcome) if check.profile == RECOVERY => {
                let choice = match reported_outcome {
                    Some(ReportedOutcome::Succeeded) => "waited instead of acting".into(),
                    _ => format!("gave up after {requests}"),
                };
                tally.not_offered =
                    Some(format!("it {choice}, which is allowed; no recovery was shown"));
            }
            (_, _, Some(ReportedOutcome::Succeeded)) => {}
            (_, _, Some(_)) => tally.notes.extend([format!("{name}: stopped after {requests}")]),
            (_, _, None) => tally.notes.extend([format!("{name}: still trying after {requests}")]),
        }
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_a_lower_bound_less_a_tick_and_binds_nothing_sent_before_it() {
        let (sent, millis) = (Instant::now(), Duration::from_millis);
        let told = sent + millis(1);
        let is_early = |retried| retried_too_early("busy", told, millis(1200), retried).is_some();
        assert!(is_early(told) && is_early(told + millis(1179)));
        assert!(!is_early(told + millis(1180)) && !is_early(told + millis(600_000)));
        assert!(!is_early(sent));
    }
}
