//! The embedded cases, as the checks take them.

use wirefault_core::Check;

use super::checks::{Method, TABLE};
use crate::library::Operation;
use crate::library::case::{Case, Expect};
use crate::library::vectors::check_file;
pub(super) use crate::library::vectors::{of, under};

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

/// The cases of the checks under `prefix` whose public errors must all be alike.
pub(super) fn collapsing(prefix: &str) -> Vec<Case> {
    under(prefix).into_iter().filter(collapses).collect()
}

fn collapses(case: &Case) -> bool {
    case.expect.stage().is_some_and(|stage| stage.collapses())
}

/// Refuses a user's file whose cases `check` could not grade.
pub(super) fn check(check: &Check, text: &str) -> Result<(), String> {
    let (method, profile) = (&TABLE.row(check).method, check.profile.as_str());
    let takes_rejections =
        matches!(method, Method::PublicErrors) || matches!(profile, "audit" | "audit-reason");
    check_file(text, |case| {
        if matches!(method, Method::Collapse(_)) && !collapses(case) {
            Err("a collapse check takes only cases that give AUTH_INVALID_SIGNATURE")
        } else if profile == "admission-log" && case.request.operation() != Operation::Admit {
            Err("this check takes only `admit` cases")
        } else if takes_rejections && case.expect.stage().is_none() {
            Err("this check takes only rejected `verify` and `admit` cases")
        } else {
            Ok(())
        }
    })
}
