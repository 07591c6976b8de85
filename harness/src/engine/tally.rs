//! What a check saw.

use std::collections::{BTreeMap, BTreeSet};

use super::Finding;
use crate::report::Generated;

/// With no finding and nothing unproven, a tally passes only if it counts at least one case.
#[derive(Debug, Default, Clone)]
pub(crate) struct Tally {
    /// Cases that got a definite answer, right or wrong.
    pub cases: u64,
    pub findings: Vec<Finding>,
    /// Why cases that should have run did not, or were indeterminate.
    pub unproven: BTreeSet<String>,
    /// A choice that the protocol allows ruled cases out. It skips the check only if no case ran.
    pub ruled_out: Option<String>,
    /// Running the check showed that the target does not offer it. A finding or a doubt outranks that.
    pub not_offered: Option<String>,
    /// The codes that the target answered with. They go into snapshots, so they must not vary by chance.
    pub codes: BTreeSet<String>,
    /// Set by `generate`. The release gate refuses a `/generated/` check without it.
    pub generated: Option<Generated>,
    /// How generated cases spread over stages and codes.
    pub spread: BTreeMap<String, u64>,
    /// Behaviour that is recorded and not graded.
    pub notes: BTreeSet<String>,
    /// Measurements that a report can plot, by series.
    pub samples: BTreeMap<String, Vec<u64>>,
}

impl Tally {
    pub fn unproven(reason: impl Into<String>) -> Self {
        Self { unproven: BTreeSet::from([reason.into()]), ..Self::default() }
    }

    pub fn pass(&mut self) {
        self.cases += 1;
    }

    pub fn add(&mut self, finding: Finding) {
        self.cases += 1;
        self.findings.push(finding);
    }

    /// Settles `not_offered`. In a required check it is a doubt, which no warning outranks.
    pub fn take_reason_to_skip(&mut self, is_required: bool) -> Option<String> {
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

    pub fn merge(&mut self, other: Self) {
        self.cases += other.cases;
        self.findings.extend(other.findings);
        self.unproven.extend(other.unproven);
        self.ruled_out = self.ruled_out.take().or(other.ruled_out);
        self.not_offered = self.not_offered.take().or(other.not_offered);
        self.generated = self.generated.into_iter().chain(other.generated).reduce(|a, b| a + b);
        self.codes.extend(other.codes);
        self.notes.extend(other.notes);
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
