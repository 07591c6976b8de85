//! What a report may be taken to prove. Everything here is recomputed from its checks.

use super::consistency::{contradictions, other_origin, recomputed};
use super::{CheckReport, Outcome, Report, Skip, Verdict};
use crate::runner::{disproving_warnings, profiles_of};
use crate::support::text::{count, list, some_of};

/// How a report presents itself on a badge or at the top of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Proven,
    /// A whole run, with exactly the failures of its baseline and nothing else amiss.
    KnownFailures,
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
            Outcome::Fail if report.exit_code() == 0 && objections(report).is_empty() => {
                Self::KnownFailures
            }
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
            Self::KnownFailures => "known failures",
            Self::Failing => "fail",
            Self::Incomplete => "incomplete",
            Self::Partial => "partial run",
            Self::OtherChecks => "other checks",
            Self::Invalid => "invalid report",
        }
    }
}

/// The claim in one sentence, and then its extent.
pub(crate) fn sentence(report: &Report) -> String {
    let more = extent(report)
        .into_iter()
        .map(|(label, text)| format!(" {}{}: {text}.", label[..1].to_uppercase(), &label[1..]));
    first_sentence(report) + &more.collect::<String>()
}

/// What the run covered and left out, beyond what its profiles say, each with a label.
pub(super) fn extent(report: &Report) -> Vec<(&'static str, String)> {
    let revisions = Some(&report.protocol_revisions).filter(|all| !all.is_empty());
    let revisions =
        revisions.map(|all| ("revisions", format!("{}, over {}", list(all), report.transport)));
    revisions.into_iter().chain(report.left_out.clone().map(|what| ("left out", what))).collect()
}

fn first_sentence(report: &Report) -> String {
    let checks =
        |number: usize| format!("{number} of {}", count(report.checks.len() as u64, "check"));
    let scope = |checks: &[CheckReport]| {
        let proven = profiles_of(checks).proven;
        let noun = if proven.len() == 1 { "profile" } else { "profiles" };
        format!("the {noun} {} of the {} suite", list(&proven), report.suite)
    };
    let unmet = unmet_requirements(report);
    match Standing::of(report) {
        Standing::Proven => format!("Fails correctly in {}.", scope(&report.checks)),
        Standing::KnownFailures => format!(
            "Apart from {} in {}, fails correctly in {}.",
            known_failures(report),
            checks(failing(report)),
            scope(&report.without_known_failures(report.run.strict))
        ),
        Standing::Failing => format!("{} found a broken rule.", checks(failing(report))),
        Standing::Incomplete => match report.count(Verdict::Unproven) {
            0 if !unmet.is_empty() => format!("Nothing failed, but {}.", unmet.join("; ")),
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

/// That `profile` is not proven, and why if a warning is the reason.
pub(super) fn not_proven(report: &Report, profile: &str) -> String {
    let why = disproof(report, profile).map_or(String::new(), |why| format!(": {why}"));
    format!("profile {profile} is not proven{why}")
}

/// What keeps a run from passing though no check of it fails or is unproven.
pub(super) fn unmet_requirements(report: &Report) -> Vec<String> {
    let unmet = report.unmet_profiles();
    unmet.iter().map(|profile| format!("the required {}", not_proven(report, profile))).collect()
}

/// Such as `2 known failures`.
pub(super) fn known_failures(report: &Report) -> String {
    count(report.known_failures().len() as u64, "known failure")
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
    let held = |check: &&CheckReport| {
        matches!(check.verdict, Verdict::Pass | Verdict::Warn) || report.is_known(check)
    };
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
