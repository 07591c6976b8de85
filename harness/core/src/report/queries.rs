//! What follows from a report: its exit code, its counts and the checks that need attention.

use std::path::Path;

use super::{CheckReport, Mismatch, Outcome, Profiles, Report, Verdict};
use crate::runner::profiles_of;
use crate::support::{Error, user_files};

impl Report {
    /// The command line's exit code: 0 for a pass or a matching baseline, 1 for a failure, 3 if incomplete.
    pub fn exit_code(&self) -> u8 {
        let in_doubt = self.problem.is_some() || self.checks.iter().any(CheckReport::is_in_doubt);
        match &self.baseline {
            Some(baseline) if !baseline.mismatches.is_empty() => Outcome::Fail,
            Some(_) if self.result == Outcome::Fail && in_doubt => Outcome::Incomplete,
            Some(_) if self.result == Outcome::Fail => Outcome::Pass,
            _ => self.result,
        }
        .exit_code()
    }

    #[doc(hidden)]
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = if path.is_dir() { path.join("report.json") } else { path.into() };
        user_files::parse_versioned(&file, &user_files::read_text(&file)?, Self::FORMAT)
    }

    /// What its checks prove by this version's rule. The stored list may be that of a laxer one.
    pub(crate) fn judged_profiles(&self) -> Profiles {
        profiles_of(&self.checks)
    }

    pub(crate) fn count(&self, verdict: Verdict) -> usize {
        self.checks.iter().filter(|check| check.verdict == verdict).count()
    }

    /// Such as `12 pass, 1 fail, 0 warn, 0 unproven, 3 skipped`.
    pub(crate) fn counts(&self) -> String {
        Verdict::ALL.map(|verdict| format!("{} {verdict}", self.count(verdict))).join(", ")
    }

    pub(crate) fn cases(&self) -> u64 {
        self.checks.iter().map(|check| check.cases).fold(0, u64::saturating_add)
    }

    /// Whether a check or finding with this verdict makes the run fail.
    pub(crate) fn fails_on(&self, verdict: Verdict) -> bool {
        verdict == Verdict::Fail || verdict == Verdict::Warn && self.run.strict
    }

    /// Whether the baseline holds everything that is wrong with `check`.
    pub(crate) fn is_known(&self, check: &CheckReport) -> bool {
        self.fails_on(check.verdict)
            && !check.is_in_doubt()
            && !check.findings.is_empty()
            && check.findings.iter().all(|found| found.known || !self.fails_on(found.verdict))
    }

    /// The checks that need telling, worst first. After an early end, its one cause says more than a
    /// list of everything left undone.
    pub(crate) fn troubled(&self) -> Vec<&CheckReport> {
        let with = |verdict| self.checks.iter().filter(move |check| check.verdict == verdict);
        let unproven = with(Verdict::Unproven).filter(|_| self.problem.is_none());
        let mut checks: Vec<_> =
            with(Verdict::Fail).chain(unproven).chain(with(Verdict::Warn)).collect();
        checks.sort_by_key(|check| self.is_known(check));
        checks
    }

    pub(crate) fn mismatches(&self) -> &[Mismatch] {
        self.baseline.as_ref().map_or(&[], |baseline| &baseline.mismatches)
    }
}

impl Outcome {
    #[doc(hidden)]
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Fail => 1,
            Self::Incomplete => 3,
        }
    }
}

impl Verdict {
    pub(crate) const ALL: [Self; 5] =
        [Self::Pass, Self::Fail, Self::Warn, Self::Unproven, Self::Skipped];
}

impl CheckReport {
    /// Whether some case got no definite answer, even if another failed.
    pub(crate) fn is_in_doubt(&self) -> bool {
        self.doubt().is_some()
    }

    /// The first reason why a case got none.
    pub(crate) fn doubt(&self) -> Option<&String> {
        (self.verdict == Verdict::Unproven).then_some(&self.message).or(self.unproven.first())
    }
}
