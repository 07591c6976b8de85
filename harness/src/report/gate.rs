//! The release gate.

use std::collections::BTreeSet;

use super::{Outcome, Report, Verdict, claim};
use crate::engine::result_of;
use crate::text::some_of;

/// What a release gate asks for beyond a pass.
#[derive(Default)]
pub(crate) struct Demands {
    pub suite: Option<String>,
    pub profiles: Vec<String>,
    pub revision: Option<String>,
    pub strict: bool,
}

/// The gate's result, and every reason why it is not a pass. Baselines play no part.
pub(crate) fn verify(report: &Report, demands: &Demands) -> (Outcome, Vec<String>) {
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
