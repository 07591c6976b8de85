//! What a check saw.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Finding;
use super::trace::abridged;

/// What a check saw. With no finding and nothing unproven, it passes only if it counts at least one case.
#[derive(Debug, Default, Clone)]
pub struct Tally {
    /// Cases that got a definite answer, right or wrong.
    #[doc(hidden)]
    pub cases: u64,
    #[doc(hidden)]
    pub findings: Vec<Finding>,
    /// Why cases that should have run did not, or were indeterminate.
    #[doc(hidden)]
    pub unproven: BTreeSet<String>,
    /// A choice that the protocol allows ruled cases out. It skips the check only if no case ran.
    #[doc(hidden)]
    pub ruled_out: Option<String>,
    /// Running the check showed that the target does not offer it. A finding or a doubt outranks that.
    #[doc(hidden)]
    pub not_offered: Option<String>,
    /// The codes that the target answered with. They go into snapshots, so they must not vary by chance.
    #[doc(hidden)]
    pub codes: BTreeSet<String>,
    /// Set by `generate`. The release gate refuses a generated check without it.
    #[doc(hidden)]
    pub generated: Option<GeneratedCases>,
    /// How generated cases spread over stages and codes.
    #[doc(hidden)]
    pub spread: BTreeMap<String, u64>,
    /// Behaviour that is recorded and not graded.
    #[doc(hidden)]
    pub notes: BTreeSet<String>,
    /// Measurements that a report can plot, by series.
    #[doc(hidden)]
    pub samples: BTreeMap<String, Vec<u64>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct GeneratedCases {
    /// Generated cases that were run, not counting shrinking.
    pub ran: u64,
    /// How many run by default. A claim needs at least this many.
    pub default: u64,
}

impl std::ops::Add for GeneratedCases {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { ran: self.ran + other.ran, default: self.default + other.default }
    }
}

impl Tally {
    /// One case, which passed unless there is a finding.
    pub fn of(finding: Option<Finding>) -> Self {
        Self { cases: 1, findings: finding.into_iter().collect(), ..Self::default() }
    }

    /// The target does not offer the check's profile. The check is skipped, or unproven if that
    /// profile is required, as `core` always is.
    pub fn not_offered(reason: impl Into<String>) -> Self {
        Self { not_offered: Some(reason.into()), ..Self::default() }
    }

    /// A case that could not run, or whose result says nothing. The check can then no longer pass.
    pub fn unproven(reason: impl Into<String>) -> Self {
        Self { unproven: BTreeSet::from([reason.into()]), ..Self::default() }
    }

    /// The check does not apply, by a choice that the protocol allows. It must be marked
    /// [`unless_ruled_out`](super::Check::unless_ruled_out), or it is unproven.
    pub fn ruled_out(reason: impl Into<String>) -> Self {
        Self { ruled_out: Some(reason.into()), ..Self::default() }
    }

    /// One case that passed with this code. Snapshots list the codes, so chance must play no part.
    pub fn answered(code: &str) -> Self {
        Self { cases: 1, codes: [code.into()].into(), ..Self::default() }
    }

    /// Something for the report that is not graded.
    pub fn note(text: impl Into<String>) -> Self {
        Self { notes: [text.into()].into(), ..Self::default() }
    }

    /// Whether it has no case, and no reason why one proved nothing.
    pub fn is_empty(&self) -> bool {
        self.cases == 0 && self.unproven.is_empty()
    }

    /// Whether some case proved nothing.
    pub fn is_in_doubt(&self) -> bool {
        !self.unproven.is_empty()
    }

    /// To add to them, or to move them to another check.
    pub fn findings_mut(&mut self) -> &mut Vec<Finding> {
        &mut self.findings
    }

    /// Counts a case that passed.
    pub fn pass(&mut self) {
        self.cases += 1;
    }

    /// Counts a case that broke the rule.
    pub fn add(&mut self, finding: Finding) {
        self.cases += 1;
        self.findings.push(finding);
    }

    /// Keeps one finding for each `cause`, which then stands for the cases of the others.
    #[doc(hidden)]
    pub fn grouped_by(mut self, cause: impl Fn(&Finding) -> String) -> Self {
        for finding in std::mem::take(&mut self.findings) {
            match self.findings.iter_mut().find(|first| cause(first) == cause(&finding)) {
                Some(first) => first.absorb(&finding),
                None => self.findings.push(finding),
            }
        }
        self
    }

    /// Settles `not_offered`. A required check that could not run is unproven, even if it also warned.
    pub(crate) fn take_reason_to_skip(&mut self, is_required: bool) -> Option<String> {
        let reason = self.not_offered.take()?;
        if is_required {
            self.unproven.insert(reason);
            return None;
        }
        if self.findings.is_empty() && self.unproven.is_empty() {
            return Some(reason);
        }
        // No case has shown what the check is about, so it cannot prove its profile.
        self.cases = 0;
        self.notes.insert(reason);
        None
    }

    /// Adds what went wrong in `other`, unless it is here already. Its cases do not count, as they
    /// showed nothing of this check's own rule.
    #[doc(hidden)]
    pub fn merge_problems(&mut self, mut other: Self) {
        let is_known = |new: &Finding| {
            self.findings.iter().any(|known| known.case == new.case && known.has_same_answer(new))
        };
        other.findings.retain(|finding| !is_known(finding));
        self.merge(Self { findings: other.findings, unproven: other.unproven, ..Self::default() });
    }

    /// Adds what `other` saw. `collect` does the same for any number of tallies.
    pub fn merge(&mut self, other: Self) {
        self.cases += other.cases;
        self.findings.extend(other.findings);
        self.unproven.extend(other.unproven.into_iter().map(abridged));
        self.ruled_out = self.ruled_out.take().or(other.ruled_out);
        self.not_offered = self.not_offered.take().or(other.not_offered);
        self.generated = self.generated.into_iter().chain(other.generated).reduce(|a, b| a + b);
        self.codes.extend(other.codes.into_iter().map(abridged));
        self.notes.extend(other.notes.into_iter().map(abridged));
        self.samples.extend(other.samples);
        for (bucket, count) in other.spread {
            *self.spread.entry(bucket).or_default() += count;
        }
    }
}

impl FromIterator<Tally> for Tally {
    fn from_iter<I: IntoIterator<Item = Tally>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |mut whole, part| {
            whole.merge(part);
            whole
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_does_not_stand_in_for_what_was_required_and_not_offered() {
        let mut warned = Tally { not_offered: Some("it gave up".into()), ..Tally::default() };
        assert_eq!(warned.clone().take_reason_to_skip(false).as_deref(), Some("it gave up"));
        warned.add(Finding::new("busy", "It spun.", "no backoff").warning());
        for is_required in [false, true] {
            let mut tally = warned.clone();
            assert_eq!(tally.take_reason_to_skip(is_required), None);
            assert_eq!(tally.unproven.contains("it gave up"), is_required);
            assert_eq!(tally.cases == 0, !is_required);
        }
    }
}
