//! What a report may be taken to prove. Everything here is recomputed from its checks.

use super::consistency::{contradictions, other_origin, recomputed};
use super::{CheckReport, Outcome, Report, Skip, Verdict};
use crate::runner::disproving_warnings;
use crate::support::text::{count, list, some_of};

/// How a report presents itself on a badge or at the top of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Proven,
    Failing,
    Incomplete,
    /// Nothing failed, but the run was filtered or generated too few cases.
    Partial,
    /// Nothing failed, but another version, or other checks and vectors, made it.
    OtherChecks,
    /// The report contradicts itself, or the checks that its digest names.
    Invalid,
}

impl Standing {
    pub fn of(report: &Report) -> Self {
        match recomputed(report) {
            Outcome::Fail => Self::Failing,
            _ if !contradictions(report).is_empty() => Self::Invalid,
            _ if other_origin(report).is_some() => Self::OtherChecks,
            Outcome::Incomplete => Self::Incomplete,
            Outcome::Pass if !shortcuts(report).is_empty() => Self::Partial,
            Outcome::Pass => Self::Proven,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Proven => "pass",
            Self::Failing => "fail",
            Self::Incomplete => "incomplete",
            Self::Partial => "partial run",
            Self::OtherChecks => "other checks",
            Self::Invalid => "invalid report",
        }
    }
}

/// The claim in one sentence.
pub(crate) fn sentence(report: &Report) -> String {
    let checks =
        |number: usize| format!("{number} of {}", count(report.checks.len() as u64, "check"));
    match Standing::of(report) {
        Standing::Proven => {
            let (suite, profiles) = (&report.suite, report.judged_profiles());
            let noun = if profiles.proven.len() == 1 { "profile" } else { "profiles" };
            format!(
                "Fails correctly in the {noun} {} of the {suite} suite.",
                list(&profiles.proven)
            )
        }
        Standing::Failing => format!("{} found a broken rule.", checks(failing(report))),
        Standing::Incomplete => match report.count(Verdict::Unproven) {
            0 => "Nothing failed, but the run did not get far enough to prove anything.".into(),
            unproven => format!("Nothing failed, but {} could not be proven.", checks(unproven)),
        },
        Standing::Partial => {
            format!(
                "Nothing failed, but this run makes no claim: {}.",
                shortcuts(report).join("; ")
            )
        }
        Standing::OtherChecks => format!(
            "Nothing failed, but this report makes no claim here: {}.",
            other_origin(report).unwrap_or_default()
        ),
        Standing::Invalid => {
            format!("This report contradicts itself: {}.", contradictions(report).join("; "))
        }
    }
}

/// Why `profile` is not proven, if a warning is the reason. A passing run does not make that plain.
pub(super) fn disproof(report: &Report, profile: &str) -> Option<String> {
    let warnings = disproving_warnings(&report.checks, profile);
    let ids: Vec<_> = warnings.iter().map(|check| check.id.clone()).collect();
    (!ids.is_empty()).then(|| format!("it rests on `should` rules, and {} warned", some_of(&ids)))
}

pub(super) fn failing(report: &Report) -> usize {
    report.checks.iter().filter(|check| report.fails_on(check.verdict)).count()
}

/// Every reason, beside its verdicts, why it makes no claim.
pub(super) fn objections(report: &Report) -> Vec<String> {
    let contradictions = contradictions(report).into_iter();
    let contradictions = contradictions.map(|how| format!("it contradicts itself: {how}"));
    shortcuts(report).into_iter().chain(contradictions).chain(other_origin(report)).collect()
}

/// The ways in which the run did less than a claim needs.
pub(super) fn shortcuts(report: &Report) -> Vec<String> {
    let mut reasons = Vec::new();
    let left_out = report.checks.iter().filter(|check| check.skip == Some(Skip::Filtered)).count();
    if left_out > 0 || !report.run.filters.is_empty() {
        reasons.push(format!("it was filtered, leaving out {}", count(left_out as u64, "check")));
    }
    let held = |check: &&CheckReport| matches!(check.verdict, Verdict::Pass | Verdict::Warn);
    let generators = report.checks.iter().filter(held).filter(|check| check.is_generated);
    let short: Vec<_> = generators
        .filter_map(|check| match check.generated {
            Some(cases) if cases.ran >= cases.default => None,
            Some(cases) => Some(format!("{} ran {} of {}", check.id, cases.ran, cases.default)),
            None => Some(format!("{} records none", check.id)),
        })
        .collect();
    if !short.is_empty() {
        reasons.push(format!("it generated fewer than the default cases ({})", some_of(&short)));
    }
    reasons
}
