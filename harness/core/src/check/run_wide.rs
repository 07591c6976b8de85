//! What the run-wide checks have seen so far, in bounded memory.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use super::{Finding, Tally};

/// A target that breaks a rule in endless ways gets this many failures for it, and as many warnings.
const MOST_FINDINGS: usize = 40;

/// Collects the findings of rules that hold for every reply, whichever check asked for it.
///
/// Call [`record`](Self::record) wherever a reply arrives, and let a
/// [run-wide](super::Check::run_wide) check return its [`tally`](Self::tally).
#[derive(Debug, Default)]
pub struct RunWideFindings(Mutex<HashMap<String, Tally>>);

impl RunWideFindings {
    /// Counts one reply as a case of the check with this ID. Findings with the same wrong answer
    /// are kept once, with all their [places](Finding::at).
    pub fn record(&self, check: &str, findings: impl IntoIterator<Item = Finding>) {
        self.record_with(check, findings, |finding| finding);
    }

    /// The same, where `add_evidence` is too costly to call for a finding that is not kept.
    #[doc(hidden)]
    pub fn record_with(
        &self,
        check: &str,
        findings: impl IntoIterator<Item = Finding>,
        add_evidence: impl Fn(Finding) -> Finding,
    ) {
        let mut tallies = self.tallies();
        let tally = tallies.entry(check.into()).or_default();
        tally.pass();
        for finding in findings {
            let kept = &mut tally.findings;
            let as_grave = kept.iter().filter(|known| known.verdict == finding.verdict).count();
            match kept.iter_mut().find(|known| known.has_same_answer(&finding)) {
                Some(known) if finding.places.is_empty() => known.similar += 1,
                Some(known) => known.places.extend(finding.places),
                None if as_grave < MOST_FINDINGS => kept.push(add_evidence(finding)),
                None => {}
            }
        }
    }

    /// Adds notes, or reasons why a case proved nothing, to the check with this ID.
    pub fn merge(&self, check: &str, tally: Tally) {
        self.tallies().entry(check.into()).or_default().merge(tally);
    }

    /// All that was recorded for the check with this ID.
    pub fn tally(&self, check: &str) -> Tally {
        self.tallies().get(check).cloned().unwrap_or_default()
    }

    /// Whether the check with this ID has a finding with the same wrong answer.
    pub fn has(&self, check: &str, finding: &Finding) -> bool {
        self.tallies()
            .get(check)
            .is_some_and(|tally| tally.findings.iter().any(|known| known.has_same_answer(finding)))
    }

    #[doc(hidden)]
    pub fn has_finding(&self, check: &str) -> bool {
        self.tallies().get(check).is_some_and(|tally| !tally.findings.is_empty())
    }

    fn tallies(&self) -> MutexGuard<'_, HashMap<String, Tally>> {
        self.0.lock().expect("no panic under the lock")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Verdict;

    #[test]
    fn no_number_of_warnings_crowds_out_a_failure() {
        let seen = RunWideFindings::default();
        let finding = |answer: usize| Finding::new("case", "summary", answer.to_string());
        (0..1000).for_each(|answer| seen.record("a", [finding(answer).warning()]));
        (0..2).for_each(|_| seen.record("a", [finding(0)]));
        let Tally { cases, findings, .. } = seen.tally("a");
        assert_eq!((cases, findings.len()), (1002, MOST_FINDINGS + 1));
        let last = &findings[MOST_FINDINGS];
        assert_eq!((last.verdict, last.similar), (Verdict::Fail, 1));
    }
}
