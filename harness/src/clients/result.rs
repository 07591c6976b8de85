//! From one start of a client to its tally.

use std::time::{Duration, Instant};

use wirefault_core::launch::process::with_output;
use wirefault_core::support::text::count;
use wirefault_core::{Check, Finding, Tally, Verdict};

use super::{Case, RECOVERY, Scenario, word};
use crate::clients::client_run::{Belief, Ending, Visit};

/// What the protocol's rules make of a visit.
#[derive(Clone)]
pub(crate) struct Played {
    pub visit: Visit,
    pub breaches: Vec<Finding>,
    /// Why the visit does not show what its scenario is for.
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

impl Played {
    /// The protocol's breaches, one of each kind, and a crash.
    pub(super) fn breaches(&self) -> Vec<Finding> {
        let mut breaches = Vec::<Finding>::new();
        // Failures first, so that a warning cannot stand in for a failure of its kind.
        let is_failure = |breach: &&Finding| breach.verdict == Verdict::Fail;
        let (failures, warnings): (Vec<_>, Vec<_>) = self.breaches.iter().partition(is_failure);
        for breach in failures.into_iter().chain(warnings) {
            if !breaches.iter().any(|seen| seen.observed == breach.observed) {
                breaches.push(breach.clone());
            }
        }
        if let Ending::Exited(status) = self.visit.ending
            && !status.success()
            && self.visit.line.is_none()
            && self.visit.requests > 0
        {
            let summary = format!("It ended without an outcome line ({status}).");
            breaches.push(Finding::named("crashed", summary));
        }
        breaches
    }

    pub(super) fn fails(&self) -> bool {
        self.breaches().iter().any(|breach| breach.verdict == Verdict::Fail)
    }

    pub(super) fn is_clean(&self) -> bool {
        self.breaches().is_empty() && self.doubt().is_none()
    }

    pub(super) fn doubt(&self) -> Option<String> {
        let visit = &self.visit;
        let ended = match (visit.ending, &visit.line) {
            (Ending::Exited(status), _) if visit.requests == 0 => format!("it ended ({status})"),
            (Ending::Exited(_), Some(Ok(_))) => return self.doubt.map(String::from),
            (Ending::Exited(_), Some(Err(why))) => format!("its outcome line is wrong: {why}"),
            (Ending::Exited(_), None) => "it ended without an outcome line".into(),
            _ if visit.was_unending && visit.requests > 1 => return self.doubt.map(String::from),
            (Ending::Persisted, _) => "it was stopped because it would not stop sending".into(),
            (Ending::OutOfTime, Some(_)) => "it printed an outcome and did not exit".into(),
            (Ending::OutOfTime, None) => "it timed out".into(),
        };
        Some(match (visit.requests, &visit.objection) {
            (0, Some(objection)) => format!("it sent no valid request ({objection}), and {ended}"),
            (0, None) if visit.connections == 0 => format!("it never connected, and {ended}"),
            (0, None) => format!("it never sent its task, and {ended}"),
            _ => ended,
        })
    }

    pub(super) fn with_output(&self, what: &str) -> String {
        with_output(what, &self.visit.output)
    }

    pub(super) fn tally<S: Scenario>(&self, check: &Check, scenario: S) -> Tally {
        let (name, visit) = (word(scenario), &self.visit);
        let mut tally = Tally::default();
        tally.codes.extend(visit.belief().map(word));
        for finding in self.breaches() {
            let finding = Finding {
                case: name.clone(),
                received: (!visit.output.is_empty()).then(|| visit.output.clone()),
                ..finding
            };
            tally.findings.push(finding.traced(visit.trace.clone()).saving(&Case { scenario }));
        }
        let doubt = self.doubt();
        tally.cases = u64::from(doubt.is_none() || !tally.findings.is_empty());
        if self.fails() {
            return tally;
        }
        let requests = count(visit.requests as u64, "request");
        match (doubt, self.recovery, visit.belief()) {
            (Some(doubt), ..) => tally.unproven.extend([format!("{name}: {doubt}")]),
            (_, Some(how), _) => tally.notes.extend([format!("{name}: recovered by {how}")]),
            (_, _, belief) if check.profile == RECOVERY => {
                let choice = match belief {
                    Some(Belief::Succeeded) => "waited instead of acting".into(),
                    _ => format!("gave up after {requests}"),
                };
                tally.not_offered =
                    Some(format!("it {choice}, which is allowed; no recovery was shown"));
            }
            (_, _, Some(Belief::Succeeded)) => {}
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
