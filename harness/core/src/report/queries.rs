//! What follows from a report: its exit code, its counts and the checks that need attention.

use std::path::{Path, PathBuf};

use super::{CheckReport, Finding, Mismatch, Outcome, Profiles, Report, Verdict};
use crate::runner::{profiles_of, result_of, unmet_profiles};
use crate::settings::Implementation;
use crate::support::text::shorten;
use crate::support::{Error, user_files};

/// Leaves room for what a run adds to a name that it cuts.
const LONGEST_SHOWN_NAME: usize = 250;

impl Report {
    /// The command line's exit code: 0 for a pass or a matching baseline, 1 for a failure, 3 if incomplete.
    pub fn exit_code(&self) -> u8 {
        match &self.baseline {
            Some(baseline) if !baseline.mismatches.is_empty() => Outcome::Fail,
            Some(_) if self.result == Outcome::Fail => {
                let others = self.without_known_failures(self.run.strict);
                result_of(&others, &self.run.require, self.run.strict, self.problem.is_some())
            }
            _ => self.result,
        }
        .exit_code()
    }

    #[doc(hidden)]
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = Self::file_at(path);
        user_files::parse_versioned(&file, &user_files::read_text(&file)?, Self::FORMAT)
    }

    /// `path` is a report, or its folder.
    pub(crate) fn file_at(path: &Path) -> PathBuf {
        if path.is_dir() { path.join("report.json") } else { path.into() }
    }

    /// With its version. Formats repeat it, and a stored report may hold one of any length.
    pub(crate) fn implementation_name(&self) -> String {
        let Implementation { name, version } = &self.implementation;
        let [name, version] = [name, version].map(|text| shorten(text, LONGEST_SHOWN_NAME));
        Implementation { name, version }.to_string()
    }

    /// Its checks, as they would be if the failures that the baseline lists were mended.
    pub(crate) fn without_known_failures(&self, strict: bool) -> Vec<CheckReport> {
        let is_excused =
            |found: &Finding| found.known && (strict || found.verdict == Verdict::Fail);
        let mut checks = self.checks.clone();
        for check in checks.iter_mut().filter(|check| check.findings.iter().any(is_excused)) {
            check.findings.retain(|found| !is_excused(found));
            check.verdict = match &check.findings[..] {
                rest if rest.iter().any(|found| found.verdict == Verdict::Fail) => Verdict::Fail,
                _ if check.is_in_doubt() => Verdict::Unproven,
                // The target failed it without offering it, so nothing shows that the profile holds.
                [] if check.cases == 0 && check.profile != "core" => Verdict::Skipped,
                [] => Verdict::Pass,
                _ => Verdict::Warn,
            };
        }
        checks
    }

    /// The findings that the baseline lists.
    pub(crate) fn known_failures(&self) -> Vec<(&CheckReport, &Finding)> {
        let checks = self.checks.iter();
        let all = checks.flat_map(|check| check.findings.iter().map(move |found| (check, found)));
        all.filter(|(_, found)| found.known).collect()
    }

    /// The required profiles that are not proven, where no failed or unproven check accounts for it.
    pub(crate) fn unmet_profiles(&self) -> Vec<String> {
        let checks = self.without_known_failures(self.run.strict);
        let mut names = unmet_profiles(&checks, &self.run.require);
        names.retain(|name| {
            let mut own = checks.iter().filter(|check| check.profile == *name);
            !own.any(|check| self.fails_on(check.verdict) || check.is_in_doubt())
        });
        names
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
    /// It failed, warned or is unproven.
    #[doc(hidden)]
    pub fn is_troubled(&self) -> bool {
        !matches!(self.verdict, Verdict::Pass | Verdict::Skipped)
    }

    /// Whether some case got no definite answer, even if another failed.
    pub(crate) fn is_in_doubt(&self) -> bool {
        self.doubt().is_some()
    }

    /// Its message, with the case that it is about.
    pub(crate) fn cause(&self) -> String {
        let first = self.findings.first().filter(|first| self.message.starts_with(&first.summary));
        first.map_or(self.message.clone(), |first| {
            first.headline() + &self.message[first.summary.len()..]
        })
    }

    /// The check's advice, unless every finding has its own.
    pub(crate) fn general_fix(&self) -> Option<&str> {
        self.findings.iter().any(|finding| finding.fix.is_none()).then_some(&self.fix)
    }

    /// The first reason why a case got none.
    pub(crate) fn doubt(&self) -> Option<&String> {
        (self.verdict == Verdict::Unproven).then_some(&self.message).or(self.unproven.first())
    }
}
