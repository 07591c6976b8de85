//! Whether a report agrees with itself, and was made by this program's checks.

use std::collections::BTreeSet;

use super::{CheckReport, Outcome, Report, Skip, Verdict};
use crate::runner::{VERSION, digest_of_report, result_of};
use crate::support::text::list;

pub(super) fn recomputed(report: &Report) -> Outcome {
    result_of(&report.checks, &report.run.require, report.run.strict, report.problem.is_some())
}

pub(super) fn contradictions(report: &Report) -> Vec<String> {
    let mut found = Vec::new();
    let result = recomputed(report);
    // Version 0.1 let a run pass without proving a required profile.
    let was_laxer = report.wirefault != VERSION
        && (report.result, result) == (Outcome::Pass, Outcome::Incomplete);
    if result != report.result && !was_laxer {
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
        let problem = repeated.or_else(|| contradiction_in(check, report));
        found.extend(problem.map(|problem| format!("{} {problem}", check.id)));
    }
    if report.wirefault == VERSION && digest_of_report(report) != report.checks_digest {
        found.push("its list of checks is not the one that its digest names".into());
    }
    found
}

fn contradiction_in(check: &CheckReport, report: &Report) -> Option<&'static str> {
    let has_failure = check.findings.iter().any(|finding| finding.verdict == Verdict::Fail);
    let is_required = check.profile == "core" || report.run.require.contains(&check.profile);
    // A replay runs only some cases of a check, and any one case may be ruled out.
    let is_ruled_out_falsely = check.skip == Some(Skip::RuledOut)
        && !check.can_be_ruled_out
        && report.run.filters.is_empty()
        && report.wirefault == VERSION;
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
        Verdict::Skipped if is_ruled_out_falsely => "was ruled out, though it always applies",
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
    } else if report.has_other_contract {
        Some("it was made with another contract; run the suite again".into())
    } else {
        let why = "its check digest is not this program's; run the suite again";
        report.has_other_checks.then(|| why.into())
    }
}
