//! The embedded cases of both suites.

use std::sync::LazyLock;

use super::api::Operation;
use super::case::{Case, Expect};
use crate::engine::vectors::{self, Embedded};

static CASES: LazyLock<Embedded<Case>> =
    LazyLock::new(|| Embedded::in_folders(&["jcs", "signatures", "errors/admission"]));

/// The cases of every check whose ID starts with `prefix`.
pub(super) fn under(prefix: &str) -> Vec<Case> {
    CASES.checks().filter(|check| check.starts_with(prefix)).flat_map(of).collect()
}

pub(super) fn of(check: &str) -> Vec<Case> {
    CASES.of(check)
}

/// The `jcs` vectors that have canonical bytes. MWP-FND-006 makes rounding a duty, not a choice.
pub(super) fn canonical_for_mwp() -> Vec<Case> {
    let strict = |mut case: Case| {
        let Expect::Accept(success) = &mut case.expect else { return None };
        if std::mem::take(&mut success.may_reject) {
            case.basis = vec!["MWP-FND-006".into()];
        }
        Some(case)
    };
    under("jcs/").into_iter().filter_map(strict).collect()
}

/// Input that RFC 8785 does not oblige a library to refuse, with any result or error as right.
pub(super) fn outside_i_json() -> Vec<Case> {
    let cases = [of("jcs/reject/i-json"), of("mwp-sdk/canonicalize/refuse")].concat();
    cases.into_iter().map(|case| Case { expect: Expect::Any, basis: Vec::new(), ..case }).collect()
}

/// The cases of the checks under `prefix` whose public errors must all be alike.
pub(super) fn collapsing(prefix: &str) -> Vec<Case> {
    under(prefix).into_iter().filter(collapses).collect()
}

fn collapses(case: &Case) -> bool {
    case.expect.stage().is_some_and(|stage| stage.collapses())
}

/// Refuses a user's file whose cases `check` could not grade.
pub(super) fn check(check: &str, text: &str) -> Result<(), String> {
    vectors::parse_as::<Case>(text)?.iter().try_for_each(|case| {
        let problem = |problem: &str| format!("case `{}`: {problem}", case.name);
        case.check().map_err(|text| problem(&text))?;
        let reviews = check.contains("/audit") || check.starts_with("mwp-sdk/error/");
        if check.contains("/collapse/") && !collapses(case) {
            Err(problem("a collapse check takes only cases that give AUTH_INVALID_SIGNATURE"))
        } else if check.contains("/admission-log") && case.request.operation() != Operation::Admit {
            Err(problem("this check takes only `admit` cases"))
        } else if reviews && case.expect.stage().is_none() {
            Err(problem("this check takes only rejected `verify` and `admit` cases"))
        } else {
            Ok(())
        }
    })
}
