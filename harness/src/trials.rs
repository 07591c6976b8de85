//! A suite as libtest-mimic trials. The engine runs once; each trial waits for its verdict.

use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::engine::progress::Silent;
use crate::engine::{Selection, interrupt};
use crate::report::terminal::{self, ReplayHint};
use crate::session::Session;
use crate::text::{complain, plain};
use crate::{Error, Report, Suite, Verdict};

/// libtest's exit code for a failed run.
const FAILED: u8 = 101;
const NEEDS_WHOLE_RUN: &str = "it needs a run of the whole suite";

type Inspect = Box<dyn FnOnce(&Report) + Send>;

impl Suite {
    /// Runs the suite as the `main` of a `harness = false` test, with one trial for each check.
    pub fn main(self) -> ExitCode {
        start(self, None)
    }

    /// Like [`main`](Self::main), with one more trial, `SUITE/report`, which hands the report to
    /// `inspect` and fails if that panics. It is ignored in a filtered run.
    ///
    /// ```no_run
    /// fn main() -> std::process::ExitCode {
    ///     let suite = wirefault::Suite::mwp().launch(["./my-server"]);
    ///     suite.main_with(|report| assert!(report.checks.len() > 1))
    /// }
    /// ```
    pub fn main_with(self, inspect: impl FnOnce(&Report) + Send + 'static) -> ExitCode {
        start(self, Some(Box::new(inspect)))
    }
}

fn start(suite: Suite, inspect: Option<Inspect>) -> ExitCode {
    let run = if std::env::var_os("NEXTEST").is_some() { as_one_trial } else { as_many_trials };
    run(suite, inspect, &Arguments::from_args()).unwrap_or_else(|error| {
        complain(&error);
        ExitCode::from(FAILED)
    })
}

/// cargo-nextest gives each trial a process of its own, and shows a skip at run time as a pass.
fn as_one_trial(
    mut suite: Suite,
    inspect: Option<Inspect>,
    arguments: &Arguments,
) -> Result<ExitCode, Error> {
    // Bad settings fail the trial, not the listing, which would stop the crate's other tests too.
    let session = suite.session(Selection::All);
    // The name says what a pass of this one trial means.
    let meaning = match &session {
        Ok(session) if session.settings.baseline.is_some() => "/matches-baseline",
        Ok(session) if session.plan.is_filtered() => "/filtered",
        _ => "",
    };
    let trial = Trial::test(format!("{}{meaning}", suite.def.name), move || {
        suite.remove_old_report(&Selection::All)?;
        let session = session?;
        interrupt::listen();
        let report = session.run(suite.in_process.take(), &Silent)?;
        let hint = ReplayHint { out: &session.out, target: &target_words(&suite, &session) };
        eprint!("{}", terminal::render(&report, &hint));
        if let Some(inspect) = inspect.filter(|_| !session.plan.is_filtered()) {
            inspect(&report);
        }
        match report.exit_code() {
            0 => Ok(()),
            _ => Err(terminal::summary(&report, &session.out).into()),
        }
    });
    Ok(libtest_mimic::run(arguments, vec![trial]).exit_code())
}

fn as_many_trials(
    mut suite: Suite,
    inspect: Option<Inspect>,
    arguments: &Arguments,
) -> Result<ExitCode, Error> {
    let ids: Vec<_> = (suite.def.checks)().iter().map(|check| check.id).collect();
    let report_trial = format!("{}/report", suite.def.name);
    let idle =
        |name: &str| Trial::ignorable_test(name, || Ok(Completion::ignored_with(NEEDS_WHOLE_RUN)));
    let selected: Vec<_> =
        ids.iter().copied().filter(|id| !arguments.is_filtered_out(&idle(id))).collect();
    if arguments.list || arguments.bench || selected.is_empty() {
        let names = ids.into_iter().chain(inspect.map(|_| report_trial.as_str()));
        return Ok(libtest_mimic::run(arguments, names.map(idle).collect()).exit_code());
    }

    let selection = Selection::Only(selected);
    suite.remove_old_report(&selection)?;
    let session = suite.session(selection)?;
    let words: Arc<str> = target_words(&suite, &session).into();
    let (out, is_filtered) = (session.out.clone(), session.plan.is_filtered());
    let target = suite.in_process.take();
    interrupt::listen();
    let outcome = Arc::new(LazyLock::new(move || session.run(target, &Silent)));
    let trial = |id: &'static str| {
        let (outcome, out, words) = (Arc::clone(&outcome), out.clone(), Arc::clone(&words));
        Trial::ignorable_test(id, move || {
            let report = outcome.as_ref().as_ref().map_err(Failed::from)?;
            conclude(report, id, &ReplayHint { out: &out, target: &words })
        })
    };
    let mut trials: Vec<_> = ids.into_iter().map(trial).collect();
    trials.extend(inspect.map(|inspect| {
        let outcome = Arc::clone(&outcome);
        let whole = Trial::test(&report_trial, move || {
            outcome.as_ref().as_ref().map(inspect).map_err(Failed::from)
        });
        if is_filtered { idle(&report_trial) } else { whole }
    }));
    let conclusion = libtest_mimic::run(arguments, trials);

    let report = outcome.as_ref().as_ref().map_err(Error::clone)?;
    let hint = ReplayHint { out: &out, target: &words };
    let warned = report.checks.iter().filter(|check| check.verdict == Verdict::Warn);
    for check in warned.filter(|_| !report.run.strict) {
        eprint!("{}", terminal::check_text(check, &hint));
    }
    eprint!("{}", terminal::summary(report, &out));
    // Picking only a skipped check proves nothing, but is no failure by libtest's conventions.
    let only_skips = is_filtered && report.count(Verdict::Skipped) == report.checks.len();
    let is_excused = only_skips && report.problem.is_none() && report.mismatches().is_empty();
    Ok(if report.exit_code() == 0 || is_excused { conclusion.exit_code() } else { FAILED.into() })
}

fn conclude(report: &Report, id: &str, hint: &ReplayHint) -> Result<Completion, Failed> {
    let check =
        report.checks.iter().find(|check| check.id == id).expect("a report lists every check");
    let mismatches = report.mismatches().iter().filter(|mismatch| mismatch.check == id);
    let differences: String =
        mismatches.map(|mismatch| format!("baseline: {}\n", plain(&mismatch.message))).collect();
    let is_failing = report.fails_on(check.verdict) || check.is_in_doubt();
    if report.is_known(check) && differences.is_empty() {
        Ok(Completion::ignored_with(format!("known failure: {}", plain(&check.message))))
    } else if is_failing {
        Err((terminal::check_text(check, hint) + &differences).into())
    } else if !differences.is_empty() {
        Err(differences.into())
    } else if check.verdict == Verdict::Skipped {
        Ok(Completion::ignored_with(plain(&check.message)))
    } else {
        Ok(Completion::Completed)
    }
}

/// The words with which `wirefault replay` reaches the same target; none reach one in this process.
fn target_words(suite: &Suite, session: &Session) -> String {
    if session.settings.names_a_target() {
        suite.settings.words(&suite.config)
    } else {
        String::new()
    }
}
