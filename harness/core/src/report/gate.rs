//! The release gate.

use std::collections::BTreeSet;

use super::{CheckReport, Outcome, Report, Verdict, claim};
use crate::runner::{profiles_of, result_of};
use crate::support::text::{list, plain, shorten, some_of};

/// A refusal says of this many checks what went wrong in them.
const MOST_CAUSES: usize = 12;

/// What a release gate asks for beyond a pass.
#[derive(Default)]
pub struct Demands {
    pub suite: Option<String>,
    pub profiles: Vec<String>,
    pub revision: Option<String>,
    pub strict: bool,
    /// The report has been [held to](Report::hold_to) the contract of the gate's own configuration.
    pub has_contract: bool,
    /// The gate's own baseline has been applied to the report. That of the run excuses nothing.
    pub has_baseline: bool,
}

/// The gate's result, and what to tell its user.
pub fn verify(report: &Report, demands: &Demands) -> (Outcome, String) {
    let strict = report.run.strict || demands.strict;
    let (checks, known) = match demands.has_baseline {
        true => (report.without_known_failures(strict), report.known_failures()),
        false => (report.checks.clone(), Vec::new()),
    };
    let (result, reasons) = judge(report, &checks, strict, demands);
    let revision = report.revision.as_ref().map_or(String::new(), |name| format!(" at {name}"));
    let subject = format!("{}{revision}, suite {}", report.implementation_name(), report.suite);
    let mut lines = Vec::new();
    if reasons.is_empty() {
        let (profiles, failures) = (profiles_of(&checks), claim::known_failures(report));
        let (with, but) = match known.is_empty() {
            true => (String::new(), ""),
            false => (format!(" with {failures}"), " apart from those"),
        };
        lines.push(format!("verified{with}: {subject}"));
        lines.extend(known.iter().map(|(check, finding)| {
            format!("  known: {}, {}: {}", check.id, finding.case, finding.observed)
        }));
        lines.push(format!("  proven{but}: {}", list(&profiles.proven)));
        lines.push(format!("  not proven: {}", list(&profiles.not_proven)));
        lines
            .extend(claim::extent(report).iter().map(|(label, text)| format!("  {label}: {text}")));
        lines.extend(report.contract_digest.as_ref().map(|_| match demands.has_contract {
            true => "  its contract is that of the configuration".into(),
            false => "  its contract was not compared; give --config to do that".into(),
        }));
    } else {
        lines.push(format!("refused ({result}): {subject}"));
        lines.extend(reasons.iter().map(|reason| format!("  - {reason}")));
        let objected_to = checks.iter().filter(|check| {
            matches!(check.verdict, Verdict::Fail | Verdict::Unproven)
                || strict && check.verdict == Verdict::Warn
        });
        lines.extend(objected_to.take(MOST_CAUSES).map(|check| {
            format!("  {} {}: {}", check.verdict, check.id, shorten(&check.cause(), 200))
        }));
    }
    (result, lines.iter().map(|line| plain(line) + "\n").collect())
}

/// With every reason why the result is not a pass. `checks` are the report's, less what is excused.
fn judge(
    report: &Report,
    checks: &[CheckReport],
    strict: bool,
    demands: &Demands,
) -> (Outcome, Vec<String>) {
    let mut result = result_of(checks, &report.run.require, strict, report.problem.is_some());
    let mut reasons = Vec::new();
    let mut name_those = |what: &str, is: &dyn Fn(Verdict) -> bool| {
        let those = checks.iter().filter(|check| is(check.verdict));
        let ids: Vec<_> = those.map(|check| check.id.clone()).collect();
        reasons.extend((!ids.is_empty()).then(|| format!("{what}: {}", some_of(&ids))));
    };
    name_those("failed", &|verdict| verdict == Verdict::Fail || strict && verdict == Verdict::Warn);
    name_those("unproven", &|verdict| verdict == Verdict::Unproven);
    for odd in report.mismatches().iter().filter(|_| demands.has_baseline) {
        reasons.push(format!("baseline, {}: {}", odd.check, odd.message));
        result = Outcome::Fail;
    }
    reasons.extend(report.problem.iter().filter_map(|text| text.lines().next()).map(String::from));
    reasons.extend(claim::objections(report));
    if let Some(wanted) = demands.suite.as_ref().filter(|wanted| **wanted != report.suite) {
        reasons.push(format!("it is for the suite {}, not {wanted}", report.suite));
    }

    let proven = profiles_of(checks).proven;
    let required = demands.profiles.iter().chain(&report.run.require).map(String::as_str);
    let required: BTreeSet<_> = required.chain(["core"]).collect();
    let unmet = required.into_iter().filter(|name| !proven.iter().any(|proven| proven == name));
    reasons.extend(unmet.map(|name| format!("the {}", claim::not_proven(report, name))));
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
