//! Every check of both suites: its rule, what it needs and how it runs.

mod generated;
mod jcs;
mod operations;
mod release;
mod verify;

use super::api::Operation;
use super::case::Case;
use super::generators::Run;
use super::release::Release;
use super::tester::Grade;
use crate::engine::{Check, Tally};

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
    /// Grades another side of every rejected `verify` and `admit` vector.
    Review(Grade),
    /// Grades another side of every vector of the checks whose IDs start with this.
    ReviewUnder(&'static str, Grade),
    /// Canonicalizes the library's own output.
    RoundTrip,
    /// Compares the protected reasons of different causes.
    Reasons,
    /// Compares the public errors of these cases.
    Collapse(fn() -> Vec<Case>),
    /// Grades generated cases, after any saved ones.
    Generator(fn(Run) -> Tally),
}

pub(super) fn mwp_sdk() -> Vec<&'static Check> {
    ids_under("mwp-sdk/")
}

pub(super) fn jcs() -> Vec<&'static Check> {
    ids_under("jcs/")
}

pub(super) fn entry(check: &Check) -> &'static Entry {
    entries().find(|entry| entry.check.id == check.id).expect("the engine plans only our checks")
}

fn ids_under(prefix: &str) -> Vec<&'static Check> {
    entries().map(|entry| &entry.check).filter(|check| check.id.starts_with(prefix)).collect()
}

/// In running order: reviews come after the checks whose answers they reuse.
fn entries() -> impl Iterator<Item = &'static Entry> {
    [
        verify::CHECKS,
        operations::CHECKS,
        operations::REVIEWS,
        release::CHECKS,
        jcs::CHECKS,
        generated::CHECKS,
    ]
    .into_iter()
    .flatten()
}

const fn from_vectors(needs: Operation, check: Check) -> Entry {
    Entry { check, needs, method: Method::Vectors }
}
