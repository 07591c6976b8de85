//! The embedded cases, as the checks take them.

use crate::library::case::{Case, Expect};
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

pub(super) fn collapses(case: &Case) -> bool {
    case.expect.stage().is_some_and(|stage| stage.collapses())
}
