//! Whether a report agrees with itself, and with the checks of this program.

use std::collections::BTreeSet;

use super::{CheckReport, Outcome, Report, Skip, Verdict};
use crate::engine::{SuiteDef, checks_digest, result_of};
use crate::suites;
use crate::text::{list, some_of};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn recomputed(report: &Report) -> Outcome {
    result_of(&report.checks, report.run.strict, report.problem.is_some())
}

pub(super) fn contradictions(report: &Report) -> Vec<String> {
    let mut found = Vec::new();
    let result = recomputed(report);
    if result != report.result {
        found.push(format!("its result is {}, but its checks give {result}", report.result));
    }
    let profiles = report.judged_profiles();
    // Another version may have had another rule for what proves a profile.
    if profiles != report.profiles && report.wirefault == VERSION {
        found.push(format!(
            "its profiles are not those of its checks, which prove: {}",
            list(&profiles.proven)
        ));
    }
    let mut seen = BTreeSet::new();
    for check in &report.checks {
        let repeated = (!seen.insert(&check.id)).then_some("is listed twice");
        let problem = repeated.or_else(|| contradiction_in(check, &report.run.require));
        found.extend(problem.map(|problem| format!("{} {problem}", check.id)));
    }
    found.extend(suite_of(report).iter().flat_map(|suite| differences_from(suite, report)));
    found
}

/// The suite whose checks and vectors made the report, if this program has it.
fn suite_of(report: &Report) -> Option<&'static SuiteDef> {
    suites::named(&report.suite).ok().filter(|suite| checks_digest(suite) == report.checks_digest)
}

fn contradiction_in(check: &CheckReport, required: &[String]) -> Option<&'static str> {
    let has_failure = check.findings.iter().any(|finding| finding.verdict == Verdict::Fail);
    let is_required = check.profile == "core" || required.contains(&check.profile);
    Some(match check.verdict {
        verdict if has_failure && verdict != Verdict::Fail => {
            "holds a failure that its verdict hides"
        }
        verdict if check.is_in_doubt() && !matches!(verdict, Verdict::Fail | Verdict::Unproven) => {
            "holds unproven cases that its verdict hides"
        }
        Verdict::Skipped if check.skip.is_none() => "was skipped for no reason",
        Verdict::Skipped if is_required && check.skip == Some(Skip::NotOffered) => {
            "was skipped, though its profile is required"
        }
        Verdict::Skipped if check.cases > 0 => "was skipped, yet ran cases",
        Verdict::Skipped => return None,
        _ if check.skip.is_some() => "has a verdict, yet was skipped",
        Verdict::Pass if check.cases == 0 => "passed without a case",
        Verdict::Pass if !check.findings.is_empty() || !check.message.is_empty() => {
            "passed, yet says what went wrong"
        }
        Verdict::Warn if check.findings.is_empty() => "warns of nothing",
        _ => return None,
    })
}

/// Another version may judge the same checks and vectors in another way.
pub(super) fn other_origin(report: &Report) -> Option<String> {
    let (ours, theirs) = (VERSION, &report.wirefault);
    if theirs != ours {
        Some(format!(
            "it was made by wirefault {theirs}, and this is {ours}; run the suite again, or verify with {theirs}"
        ))
    } else {
        let why = "its check digest is not this program's; run the suite again";
        suite_of(report).is_none().then(|| why.into())
    }
}

fn differences_from(suite: &SuiteDef, report: &Report) -> Vec<String> {
    let mut reasons = Vec::new();
    let ours = (suite.checks)();
    let is_listed = |id: &str| report.checks.iter().any(|check| check.id == id);
    let lacking: Vec<_> =
        ours.iter().filter(|check| !is_listed(check.id)).map(|check| check.id.into()).collect();
    let is_ours = |check: &CheckReport| {
        let identity = (check.id.as_str(), check.level, check.profile.as_str());
        ours.iter().any(|our| (our.id, our.level, our.profile) == identity)
    };
    let foreign: Vec<_> = report
        .checks
        .iter()
        .filter(|check| !is_ours(check))
        .map(|check| check.id.clone())
        .collect();
    // A replay runs only some cases of a check, and any one case may be ruled out.
    let is_excused_falsely = |check: &&CheckReport| {
        check.skip == Some(Skip::RuledOut)
            && report.run.filters.is_empty()
            && !ours.iter().any(|our| our.id == check.id && our.can_be_ruled_out)
    };
    let excused = report.checks.iter().filter(is_excused_falsely);
    for (ids, what) in [
        (excused.map(|check| check.id.clone()).collect(), "it rules out checks that always apply"),
        (lacking, "it lacks checks"),
        (foreign, "it has checks of an unknown ID, level or profile"),
    ] {
        reasons.extend((!ids.is_empty()).then(|| format!("{what}: {}", some_of(&ids))));
    }
    reasons
}
