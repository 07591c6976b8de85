//! The release gate.

use std::collections::BTreeSet;

use super::{Outcome, Report, Verdict, claim};
use crate::runner::result_of;
use crate::support::text::{list, plain, some_of};

/// What a release gate asks for beyond a pass.
#[derive(Default)]
pub struct Demands {
    pub suite: Option<String>,
    pub profiles: Vec<String>,
    pub revision: Option<String>,
    pub strict: bool,
}

/// The gate's result, and what to tell its user. Baselines play no part.
pub fn verify(report: &Report, demands: &Demands) -> (Outcome, String) {
    let (result, reasons) = judge(report, demands);
    let revision = report.revision.as_ref().map_or(String::new(), |name| format!(" at {name}"));
    let subject = format!("{}{revision}, suite {}", report.implementation, report.suite);
    let mut lines = Vec::new();
    if reasons.is_empty() {
        lines.push(format!("verified: {subject}"));
        lines.push(format!("  proven: {}", list(&report.judged_profiles().proven)));
        lines.push(format!("  not proven: {}", list(&report.judged_profiles().not_proven)));
    } else {
        lines.push(format!("refused ({result}): {subject}"));
        lines.extend(reasons.iter().map(|reason| format!("  - {reason}")));
    }
    (result, lines.iter().map(|line| plain(line) + "\n").collect())
}

/// With every reason why the result is not a pass.
fn judge(report: &Report, demands: &Demands) -> (Outcome, Vec<String>) {
    let result =
        result_of(&report.checks, report.run.strict || demands.strict, report.problem.is_some());
    let mut reasons = Vec::new();
    let mut name_those = |what: &str, is: &dyn Fn(Verdict) -> bool| {
        let checks = report.checks.iter().filter(|check| is(check.verdict));
        let ids: Vec<_> = checks.map(|check| check.id.clone()).collect();
        reasons.extend((!ids.is_empty()).then(|| format!("{what}: {}", some_of(&ids))));
    };
    name_those("failed", &|verdict| {
        report.fails_on(verdict) || demands.strict && verdict == Verdict::Warn
    });
    name_those("unproven", &|verdict| verdict == Verdict::Unproven);
    reasons.extend(report.problem.iter().filter_map(|text| text.lines().next()).map(String::from));
    reasons.extend(claim::objections(report));
    if let Some(wanted) = demands.suite.as_ref().filter(|wanted| **wanted != report.suite) {
        reasons.push(format!("it is for the suite {}, not {wanted}", report.suite));
    }

    let proven = report.judged_profiles().proven;
    let required: BTreeSet<_> =
        demands.profiles.iter().map(String::as_str).chain(["core"]).collect();
    let unmet = required.into_iter().filter(|name| !proven.iter().any(|proven| proven == name));
    reasons.extend(unmet.map(|name| match claim::disproof(report, name) {
        Some(why) => format!("the profile {name} is not proven: {why}"),
        None => format!("the profile {name} is not proven"),
    }));
    reasons.extend(match (&demands.revision, &report.revision) {
        (Some(wanted), Some(actual)) if wanted != actual => {
            Some(format!("it is for the revision {actual}, not {wanted}"))
        }
        (Some(wanted), None) => Some(format!("it names no revision; run with --revision {wanted}")),
        _ => None,
    });
    let is_refused = result == Outcome::Pass && !reasons.is_empty();
    (if is_refused { Outcome::Incomplete } else { result }, reasons)
}
