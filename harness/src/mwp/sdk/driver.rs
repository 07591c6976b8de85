//! Starts an adapter and runs checks against it.

use std::sync::Arc;

use wirefault_core::runner::{Driver, Facts, StartError, Step};
use wirefault_core::settings::Settings;
use wirefault_core::{Check, Job, Secrets, Tally};

use super::checks::{Method, TABLE};
use super::generators::Run;
use super::release::{self, Release};
use super::{calls, collapse, errors, fixture, offers, reasons, vectors};
use crate::library::case::Case;
use crate::library::target::Target;
use crate::library::tester::{Grade, Tester};
use crate::library::{Adapter, Operation};
use crate::mwp::faults::fit_fixes;

struct Library {
    target: Target,
    release: Option<Release>,
    secrets: Secrets,
}

pub(crate) fn start(
    settings: &Settings,
    in_process: Option<Arc<dyn Adapter>>,
) -> Result<Box<dyn Driver>, StartError> {
    let release = settings.path(release::FOLDER).map(Release::load).transpose()?;
    // An adapter that has no schemas of its own, such as the reference one, reads them from there.
    let folder = settings.path(release::FOLDER).and_then(|folder| std::path::absolute(folder).ok());
    let environment = Vec::from_iter(folder.map(|folder| (release::VARIABLE, folder.into())));
    let target = Target::start(settings, in_process, environment, fixture::valid_case)?;
    Ok(Box::new(Library { target, release, secrets: settings.secrets.clone() }))
}

impl Driver for Library {
    fn facts(&self) -> Facts {
        let release = self.release.as_ref().map(|_| release::digests()).unwrap_or_default();
        Facts { release, ..self.target.facts() }
    }

    fn not_offered(&self, check: &Check) -> Option<String> {
        if self.is_turned_off(check) {
            return Some("needs the official release: run `wirefault release fetch DIR`, then pass --release DIR".into());
        }
        self.target.lacks(TABLE.row(check).needs)
    }

    fn is_turned_off(&self, check: &Check) -> bool {
        check.profile == "release" && self.release.is_none()
    }

    fn run(&self, job: &Job) -> Tally {
        self.target.run(|tester| match offers::profile(tester, &job.check.profile) {
            (true, probe) => {
                [probe, fit_fixes(self.run_offered(tester, job))].into_iter().collect()
            }
            (false, probe) => probe,
        })
    }

    fn gone(&self) -> Option<String> {
        self.target.gone()
    }

    fn diagnose(&self) -> Vec<Step> {
        self.target.diagnose(
            Operation::Verify,
            &[Operation::Canonicalize, Operation::Validate, Operation::Admit],
        )
    }
}

impl Library {
    fn run_offered(&self, tester: &mut Tester, job: &Job) -> Tally {
        let release = || self.release.as_ref().expect("the check is offered");
        match TABLE.row(job.check).method {
            Method::Vectors => tester.run_all(&job.cases(|| vectors::of(&job.check.id))),
            Method::Cases(cases) => tester.run_all(&job.cases(cases)),
            Method::Collapse(causes) => tester.with_users_outcomes(job, |tester| {
                collapse::run(tester, job.cases(causes), job.seed)
            }),
            Method::Generator(generator) => {
                let release = self.release.as_ref().filter(|_| job.check.profile == "release");
                generator(Run { tester, job, release, review: None })
            }
            Method::Release(cases) => tester.run_all(&job.cases(|| cases(release()))),
            Method::ReleaseWithCalls(cases) => with_calls(tester, &job.cases(|| cases(release()))),
            Method::Calls(grade) => {
                let cases = job.cases(|| vectors::under("mwp-sdk/admission/"));
                tester.with_users_outcomes(job, |tester| tester.review_grouped(&cases, grade))
            }
            Method::Reasons => tester.with_users_outcomes(job, |tester| {
                reasons::run(tester, job.cases(reasons::causes))
            }),
            Method::Derived(cases) => {
                let release = release();
                let mut doubts = Tally::default();
                let mut is_confirmed = |case: &Case| {
                    case.confirm_with_oracle(&release.schemas)
                        .map_err(|bug| doubts.unproven.insert(bug))
                        .is_ok()
                };
                let cases =
                    job.cases(|| cases(release).into_iter().filter(&mut is_confirmed).collect());
                [one_finding_per_fault(tester.run_all(&cases)), doubts].into_iter().collect()
            }
            Method::ProtectedStages => review_rejections(tester, job, &errors::protected_stage),
            Method::PublicErrors => review_rejections(tester, job, &|case, answer| {
                errors::public_error(case, answer, &self.secrets)
            }),
        }
    }
}

/// Grades another side of every rejected `verify` and `admit` vector.
fn review_rejections(tester: &mut Tester, job: &Job, grade: Grade) -> Tally {
    let mut cases = job.cases(|| vectors::under("mwp-sdk/"));
    cases.retain(|case| case.expect.stage().is_some() && tester.offers(case.request.operation()));
    tester.with_users_outcomes(job, |tester| tester.review_grouped(&cases, grade))
}

/// The official runner checks the calls too, so a result without them says that it lacks them.
fn with_calls(tester: &mut Tester, cases: &[Case]) -> Tally {
    let mut tally = tester.run_all(cases);
    let (gives_calls, mut of_calls) = offers::profile(tester, "admission-log");
    if gives_calls {
        of_calls.merge(tester.review_grouped(cases, &calls::sequence_and_candidate));
    }
    let unseen = of_calls.not_offered.take();
    tally.notes.extend(unseen.map(|why| format!("only the results were checked: {why}")));
    tally.merge(Tally { cases: 0, ..of_calls });
    tally
}

/// A case named `kind/fault` that fails alike for several kinds is one mistake.
fn one_finding_per_fault(tally: Tally) -> Tally {
    tally.grouped_by(|finding| {
        let fault = finding.case.split_once('/').map_or(&*finding.case, |(_, fault)| fault);
        format!("{fault} {}", finding.observed)
    })
}
