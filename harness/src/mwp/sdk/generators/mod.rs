//! Generated cases for a library.

mod admission;
mod history;
mod schemas;
mod values;

use proptest::prelude::*;

pub(super) use admission::{admission, admission_log};
pub(super) use history::registry;
pub(super) use schemas::{
    command_schema, frame_schema, record_schema, release_documents, release_schemas,
};
pub(super) use values::{
    canonical_for_mwp, canonical_for_rfc, is_beyond_i_json, outside_data_model,
};

use super::case::{Case, Expect};
use super::fixture::Fixture;
use super::judge;
use super::release::Release;
use super::tester::{Grade, Tester};
use crate::engine::generate::{Generated, generate_ahead};
use crate::engine::{Job, Tally};
use crate::mwp::faults::Fault;
use crate::mwp::oracle::Schemas;
use crate::mwp::strategies::{self, Audience::Library, Recipe};

/// What a generator works with.
pub(super) struct Run<'a> {
    pub tester: &'a mut Tester,
    pub job: &'a Job<'a>,
    /// Only for checks of the `release` profile.
    pub release: Option<&'a Release>,
    /// Grades another side of each answer, instead of the outcome.
    pub review: Option<Grade>,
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
        let saved: Vec<Case> = job.cases(Vec::new);
        let mut whole = match review {
            Some(grade) => tester.review(&saved, grade),
            None => tester.run_all(&saved),
        };
        let schemas = release.map_or(Schemas::embedded(), |release| &release.schemas);
        let mut last = None;
        let prepare = |drawn: &S::Value| {
            build(drawn).and_then(|case| case.confirm_with_oracle(schemas).map(|()| case))
        };
        whole.merge(generate_ahead(
            job,
            Library.budget(cases),
            strategy,
            prepare,
            |_, case, meanwhile| {
                if tester.session.gone().is_some() {
                    return None;
                }
                let case = match case {
                    Ok(case) => last.insert(case),
                    Err(bug) => return Some(Tally::unproven(bug)),
                };
                let mut tally = match (tester.run_while(case, meanwhile), review) {
                    ((_, answer), Some(grade)) if answer.is_decision() => grade(case, &answer),
                    ((tally, _), _) => tally,
                };
                match (&case.expect, case.expect.stage()) {
                    (_, Some(stage)) => strategies::count_in_spread(&mut tally, stage),
                    (Expect::Accept(_), _) => drop(tally.spread.insert("accepted".into(), 1)),
                    _ => drop(tally.spread.insert("rejected".into(), 1)),
                }
                Some(tally)
            },
        ));
        whole.findings.extend(last.and_then(|last| tester.death_after(&last)));
        whole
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
    Run { review: Some(judge::protected_stage), ..run }.recipes(300, single)
}

pub(super) fn identifiers(run: Run) -> Tally {
    run.recipes(900, strategies::identifiers(Library))
}

pub(super) fn timestamps(run: Run) -> Tally {
    run.recipes(600, strategies::timestamps(Library))
}
