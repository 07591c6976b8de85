//! The cases that are sent to a library: the embedded ones, and a user's own.

use std::sync::LazyLock;

use wirefault_core::runner::vectors::parse_as;

use super::case::Case;
use crate::common::vectors::Embedded;

static CASES: LazyLock<Embedded<Case>> =
    LazyLock::new(|| Embedded::in_folders(&["jcs", "signatures", "errors/admission"]));

/// The cases of every check whose ID starts with `prefix`.
pub(crate) fn under(prefix: &str) -> Vec<Case> {
    CASES.checks().filter(|check| check.starts_with(prefix)).flat_map(of).collect()
}

pub(crate) fn of(check: &str) -> Vec<Case> {
    CASES.of(check)
}

/// Whether an embedded case has the same request and the same right reply.
pub(super) fn is_built_in(case: &Case) -> bool {
    static ALL: LazyLock<Vec<Case>> = LazyLock::new(|| under(""));
    ALL.iter().any(|own| own.request == case.request && own.expect == case.expect)
}

/// Refuses a user's file if a case makes no sense, or if `fits` says why its check could not grade it.
pub(crate) fn check_file(
    text: &str,
    fits: impl Fn(&Case) -> Result<(), &'static str>,
) -> Result<(), String> {
    parse_as::<Case>(text)?.iter().try_for_each(|case| {
        let checked = case.check().and_then(|()| fits(case).map_err(String::from));
        checked.map_err(|problem| format!("case `{}`: {problem}", case.name))
    })
}
