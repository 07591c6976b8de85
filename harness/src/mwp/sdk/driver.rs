//! Starts an adapter and runs checks against it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::api::{Adapter, Operation};
use super::case::Case;
use super::checks::{self, Method};
use super::generators::Run;
use super::link::Source;
use super::release::{self, Release};
use super::session::Session;
use super::tester::Tester;
use super::{calls, collapse, fixture, judge, offers, output, reasons, vectors};
use crate::Error;
use crate::engine::secrets::Secrets;
use crate::engine::{
    Broken, Check, Driver, Facts, Finding, InProcess, Job, StartError, Step, Tally,
};
use crate::settings::Settings;
use crate::transport::target::Hooks;

struct AdapterDriver {
    tester: Mutex<Tester>,
    /// The operation that the `core` profile needs.
    core: Operation,
    release: Option<Release>,
    secrets: Secrets,
    /// Last, so that `teardown` runs once the adapter has stopped.
    _hooks: Hooks,
}

pub(super) fn start_mwp_sdk(
    settings: &Settings,
    target: Option<InProcess>,
) -> Result<Box<dyn Driver>, StartError> {
    let release = settings.release.as_deref().map(Release::load).transpose()?;
    Ok(Box::new(start(settings, target, Operation::Verify, release)?))
}

pub(super) fn start_jcs(
    settings: &Settings,
    target: Option<InProcess>,
) -> Result<Box<dyn Driver>, StartError> {
    Ok(Box::new(start(settings, target, Operation::Canonicalize, None)?))
}

fn start(
    settings: &Settings,
    target: Option<InProcess>,
    core: Operation,
    release: Option<Release>,
) -> Result<AdapterDriver, StartError> {
    let in_process = target.map(|target| target.downcast::<Arc<dyn Adapter>>()).transpose();
    let in_process = in_process
        .map_err(|_| Error::new("this suite tests a library: give it `adapter`, not `serve`"))?;
    let secrets = settings.credentials()?;
    // An adapter that has no schemas of its own, such as the reference one, reads them from there.
    let folder = settings.release.as_ref().and_then(|folder| std::path::absolute(folder).ok());
    let environment: Vec<_> =
        folder.map(|folder| (release::VARIABLE, folder.into())).into_iter().collect();
    let down = |cause: String| StartError::Down(secrets.redact(&cause));
    let hooks = Hooks::set_up(settings, environment.clone()).map_err(down)?;
    let source = Source {
        settings: settings.clone(),
        environment,
        in_process: in_process.map(|adapter| *adapter),
    };
    let session = Session::open(source).map_err(|error| match error {
        StartError::Down(cause) => down(cause),
        usage => usage,
    })?;
    let tester = Mutex::new(Tester::new(session));
    Ok(AdapterDriver { tester, core, release, secrets, _hooks: hooks })
}

impl AdapterDriver {
    fn tester(&self) -> MutexGuard<'_, Tester> {
        self.tester.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Driver for AdapterDriver {
    fn facts(&self) -> Facts {
        let session = &self.tester().session;
        let implementation = session.description.implementation.clone();
        Facts {
            implementation: Some(implementation)
                .filter(|implementation| !implementation.name.is_empty()),
            transport: session.transport.into(),
            release: self.release.as_ref().map(|_| release::digests()).unwrap_or_default(),
        }
    }

    fn not_offered(&self, check: &Check) -> Option<String> {
        let needs = checks::entry(check).needs;
        if check.profile == "release" && self.release.is_none() {
            Some("needs the official release: run `wirefault release fetch DIR`, then pass --release DIR".into())
        } else if !self.tester().offers(needs) {
            Some(format!("the adapter does not list `{needs}` in `ops`"))
        } else {
            None
        }
    }

    fn run(&self, job: &Job) -> Tally {
        let tester = &mut *self.tester();
        let (can_run, probe) = offers::profile(tester, job.check.profile);
        let release = || self.release.as_ref().expect("the check is offered");
        let own = match checks::entry(job.check).method {
            _ if !can_run => Tally::default(),
            Method::Vectors => tester.run_all(&job.cases(|| vectors::of(job.check.id))),
            Method::Cases(cases) => tester.run_all(&job.cases(cases)),
            Method::Collapse(causes) => collapse::run(tester, job.cases(causes), job.seed),
            Method::Generator(generator) => {
                let release = self.release.as_ref().filter(|_| job.check.profile == "release");
                generator(Run { tester, job, release, review: None })
            }
            Method::Release(cases) => tester.run_all(&job.cases(|| cases(release()))),
            Method::ReleaseWithCalls(cases) => with_calls(tester, &job.cases(|| cases(release()))),
            Method::ReviewUnder(prefix, grade) => {
                one_finding_per_answer(tester.review(&job.cases(|| vectors::under(prefix)), grade))
            }
            Method::RoundTrip => output::round_trip(tester, job),
            Method::Reasons => reasons::run(tester, job.cases(reasons::causes)),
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
            Method::Review(grade) => {
                let mut cases = job.cases(|| vectors::under("mwp-sdk/"));
                cases.retain(|case| {
                    case.expect.stage().is_some() && tester.offers(case.request.operation())
                });
                one_finding_per_answer(tester.review(&cases, grade))
            }
        };
        tester.mishaps.notes.extend(tester.session.note_on_late_replies());
        [probe, own, std::mem::take(&mut tester.mishaps)].into_iter().collect()
    }

    fn gone(&self) -> Option<String> {
        self.tester().session.gone()
    }

    fn secrets(&self) -> Option<&Secrets> {
        Some(&self.secrets)
    }

    fn diagnose(&self) -> Vec<Step> {
        let tester = &mut *self.tester();
        let (core, transport) = (self.core, tester.session.transport);
        let operations: Vec<_> =
            tester.session.description.operations.iter().map(Operation::to_string).collect();
        let listed = format!("over {transport}, it offers [{}]", operations.join(", "));
        if !tester.offers(core) {
            let broken = Broken {
                what: listed,
                likely_cause: format!("This suite needs `{core}` in `ops`."),
            };
            return vec![Step { name: "hello", outcome: Err(broken) }];
        }
        let twin = fixture::twin(core);
        let (tally, answer) = tester.run(&twin);
        let outcome = match tally.findings.is_empty() && tally.unproven.is_empty() {
            true => Ok(format!("`{core}` gave the right result")),
            false => Err(Broken {
                what: judge::describe_answer(&twin, &answer),
                likely_cause: "Payloads are standard base64: decode them, and give the library those exact bytes.".into(),
            }),
        };
        vec![Step { name: "hello", outcome: Ok(listed) }, Step { name: "valid request", outcome }]
    }
}

/// The official runner checks the calls too, so a result without them says that it lacks them.
fn with_calls(tester: &mut Tester, cases: &[Case]) -> Tally {
    let mut tally = tester.run_all(cases);
    let (gives_calls, mut of_calls) = offers::profile(tester, "admission-log");
    if gives_calls {
        of_calls.merge(one_finding_per_answer(tester.review(cases, calls::sequence_and_candidate)));
    }
    let unseen = of_calls.not_offered.take();
    tally.notes.extend(unseen.map(|why| format!("only the results were checked: {why}")));
    tally.merge(Tally { cases: 0, ..of_calls });
    tally
}

/// A case named `kind/fault` that fails alike for several kinds is one mistake.
fn one_finding_per_fault(tally: Tally) -> Tally {
    grouped(tally, |finding| {
        let fault = finding.case.split_once('/').map_or(&*finding.case, |(_, fault)| fault);
        format!("{fault} {}", finding.observed)
    })
}

/// A review sees hundreds of errors, and one mistake usually shows in all of them.
fn one_finding_per_answer(tally: Tally) -> Tally {
    grouped(tally, |finding| format!("{:?} {}", finding.verdict, finding.summary))
}

fn grouped(mut tally: Tally, cause: impl Fn(&Finding) -> String) -> Tally {
    for finding in std::mem::take(&mut tally.findings) {
        match tally.findings.iter_mut().find(|first| cause(first) == cause(&finding)) {
            Some(first) => first.absorb(&finding),
            None => tally.findings.push(finding),
        }
    }
    tally
}
