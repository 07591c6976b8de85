//! Generated cases for a library.

mod admission;
mod history;
mod schemas;

pub(super) use admission::{admission, admission_log};
pub(super) use history::registry;
use proptest::prelude::*;
pub(super) use schemas::{
    command_schema, frame_schema, record_schema, release_documents, release_schemas,
};
use wirefault_core::generation::Generated;
use wirefault_core::{Job, Tally};

use super::errors;
use super::fixture::Fixture;
use super::release::Release;
use crate::library::case::Case;
use crate::library::tester::{Grade, Tester};
use crate::library::values::canonicalize;
use crate::mwp::faults::Fault;
use crate::mwp::oracle::Schemas;
use crate::mwp::strategies::Audience::Library;
use crate::mwp::strategies::{self, Recipe};

/// What a generator works with.
pub(super) struct Run<'a> {
    pub tester: &'a mut Tester,
    pub job: &'a Job<'a>,
    /// Only for checks of the `release` profile.
    pub release: Option<&'a Release>,
    /// Grades another side of each answer, instead of the outcome.
    pub review: Option<Grade<'a>>,
}

impl Run<'_> {
    /// Runs the saved cases that were given, then `cases` from `strategy`.
    fn generate<S: Strategy<Value: Generated>>(
        self,
        cases: usize,
        strategy: &S,
        build: impl Fn(&S::Value) -> Result<Case, String>,
    ) -> Tally {
        let Self { tester, job, release, review } = self;
        let schemas = release.map_or(Schemas::embedded(), |release| &release.schemas);
        tester.generate(job, review, cases, strategy, |drawn| {
            build(drawn).and_then(|case| case.confirm_with_oracle(schemas).map(|()| case))
        })
    }

    fn recipes(self, cases: usize, strategy: impl Strategy<Value = Recipe>) -> Tally {
        let fixture = Fixture::command();
        self.generate(cases, &strategy, |recipe| case_of(&fixture, &recipe.fault()))
    }
}

fn case_of(fixture: &Fixture, fault: &Fault) -> Result<Case, String> {
    let bug = |error| format!("a bug in wirefault: case {} cannot be built: {error}", fault.name);
    fixture.case(fault).map_err(bug)
}

pub(super) fn valid(run: Run) -> Tally {
    run.recipes(300, strategies::valid(Library))
}

pub(super) fn faults(run: Run) -> Tally {
    run.recipes(500, strategies::faults(Library))
}

/// One fault a case, as the specification advises where a stage is asserted.
pub(super) fn stages(run: Run) -> Tally {
    let single = strategies::fault(Library).prop_map(|part| Recipe::of([Some(part)]));
    Run { review: Some(&errors::protected_stage), ..run }.recipes(300, single)
}

pub(super) fn identifiers(run: Run) -> Tally {
    run.recipes(900, strategies::identifiers(Library))
}

pub(super) fn timestamps(run: Run) -> Tally {
    run.recipes(600, strategies::timestamps(Library))
}

/// MWP makes a duty of rounding every number, and of refusing malformed text and duplicates.
pub(super) fn canonical_for_mwp(run: Run) -> Tally {
    let values = Library.values();
    let faulty = prop_oneof![
        values.outside_data_model(),
        values.duplicate(),
        strategies::faulty_values(Library)
    ];
    canonicalize(
        run.tester,
        run.job,
        1000,
        prop_oneof![2 => values.any(), 1 => values.around(faulty)],
        |_| false,
    )
}
