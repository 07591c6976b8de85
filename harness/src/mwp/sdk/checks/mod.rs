//! Every check of the suite: its rule, what it needs and how it runs.

mod generated;
mod operations;
mod release;
mod verify;

use std::sync::LazyLock;

use wirefault_core::check::{Row, Table};
use wirefault_core::{Check, Tally};

use super::generators::Run;
use super::release::Release;
use super::vectors::collapses;
use crate::library::Operation;
use crate::library::case::Case;
use crate::library::tester::Grade;
use crate::library::vectors::check_file;

pub(super) struct Entry {
    pub check: Check,
    /// Without this operation, the check is not offered.
    pub needs: Operation,
    pub method: Method,
}

pub(super) enum Method {
    /// Grades the outcome of the check's own file of vectors.
    Vectors,
    /// Grades the outcome of these cases.
    Cases(fn() -> Vec<Case>),
    /// Grades the outcome of cases that need the official release.
    Release(fn(&Release) -> Vec<Case>),
    /// The same, and their calls to the Admission Log where the adapter gives those.
    ReleaseWithCalls(fn(&Release) -> Vec<Case>),
    /// Grades the outcome of cases built from its documents, which the oracle must confirm.
    Derived(fn(&Release) -> Vec<Case>),
    /// Grades the protected stage of every rejected `verify` and `admit` vector.
    ProtectedStages,
    /// Grades the public error of each of those.
    PublicErrors,
    /// Grades the calls to the Admission Log of every `admit` vector.
    Calls(Grade<'static>),
    /// Compares the protected reasons of different causes.
    Reasons,
    /// Compares the public errors of these cases.
    Collapse(fn() -> Vec<Case>),
    /// Grades generated cases, after any saved ones.
    Generator(fn(Run) -> Tally),
}

impl Row for Entry {
    fn check(&self) -> &Check {
        &self.check
    }
}

/// In running order: reviews come after the checks whose answers they reuse.
pub(super) static TABLE: LazyLock<Table<Entry>> = LazyLock::new(|| {
    let lists = [
        verify::entries,
        operations::entries,
        operations::reviews,
        release::entries,
        generated::entries,
    ];
    Table::new(lists.iter().flat_map(|list| list()))
});

fn from_vectors(needs: Operation, check: Check) -> Entry {
    Entry { check, needs, method: Method::Vectors }
}

/// Refuses a user's file whose cases `check` could not grade.
pub(super) fn check_vectors(check: &Check, text: &str) -> Result<(), String> {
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
