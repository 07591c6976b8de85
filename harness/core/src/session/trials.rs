//! A suite as libtest-mimic trials. It runs once; each trial waits for its verdict.

use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use super::{Builder, Session};
use crate::check::Verdict;
use crate::report::terminal::{self, ReplayHint};
use crate::runner::{CheckReport, Report, Selection, Silent, Start};
use crate::support::text::{complain, plain, tell};
use crate::support::{Error, interrupt};

/// libtest's exit code for a failed run.
const FAILED: u8 = 101;
const NEEDS_WHOLE_RUN: &str = "it needs a run of the whole suite";

/// One more trial, `SUITE/report`, which is handed the report.
pub type Inspect = Box<dyn FnOnce(&Report) + Send>;

impl Builder {
    /// Runs the suite as the `main` of a `harness = false` test.
    pub fn main(self, start: Start, inspect: Option<Inspect>) -> ExitCode {
        let run = if std::env::var_os("NEXTEST").is_some() { as_one_trial } else { as_many_trials };
        run(self, start, inspect, &Arguments::from_args()).unwrap_or_else(|error| {
            complain(&error);
            ExitCode::from(FAILED)
        })
    }
}

/// cargo-nextest gives each trial a process of its own, and shows a skip at run time as a pass.
fn as_one_trial(
    builder: Builder,
    start: Start,
    inspect: Option<Inspect>,
    arguments: &Arguments,
) -> Result<ExitCode, Error> {
    // Bad settings fail the trial, not the listing, which would stop the crate's other tests too.
    let session = builder.session(Selection::All);
    // The name says what a pass of this one trial means.
    let meaning = match &session {
        Ok(session) if session.settings.baseline.is_some() => "/matches-baseline",
        Ok(session) if session.plan.is_filtered() => "/filtered",
        _ => "",
    };
    let trial = Trial::test(format!("{}{meaning}", builder.suite.name), move || {
        builder.remove_old_report(&session, false)?;
        let session = session?;
        interrupt::listen();
        let report = session.run(start, &Silent)?;
        let words = target_words(&builder, &session);
        let hint = ReplayHint::new(&session.out, &words);
        tell(&terminal::render(&report, &hint));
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
    builder: Builder,
    start: Start,
    inspect: Option<Inspect>,
    arguments: &Arguments,
) -> Result<ExitCode, Error> {
    let ids = builder.check_ids().or_else(|error| {
        if !arguments.list {
            builder.remove_old_report(&Err(error.clone()), arguments.filter.is_some())?;
        }
        Err(error)
    })?;
    let ids: Vec<_> = ids.iter().map(String::as_str).collect();
    let report_trial = format!("{}/report", builder.suite.name);
    let idle =
        |name: &str| Trial::ignorable_test(name, || Ok(Completion::ignored_with(NEEDS_WHOLE_RUN)));
    let selected: Vec<_> = ids
        .iter()
        .copied()
        .filter(|id| !arguments.is_filtered_out(&idle(id)))
        .map(String::from)
        .collect();
    if arguments.list || arguments.bench || selected.is_empty() {
        let names = ids.into_iter().chain(inspect.map(|_| report_trial.as_str()));
        return Ok(libtest_mimic::run(arguments, names.map(idle).collect()).exit_code());
    }

    let is_narrowed = selected.len() < ids.len();
    let session = builder.session(Selection::Only(selected));
    builder.remove_old_report(&session, is_narrowed)?;
    let session = session?;
    let (out, is_filtered) = (session.out.clone(), session.plan.is_filtered());
    interrupt::listen();
    let words: Arc<str> = target_words(&builder, &session).into();
    let outcome = Arc::new(LazyLock::new(move || session.run(start, &Silent)));
    let trial = |id: &str| {
        let own_id = id.to_owned();
        let (outcome, out, words) = (Arc::clone(&outcome), out.clone(), Arc::clone(&words));
        Trial::ignorable_test(id, move || {
            let report = outcome.as_ref().as_ref().map_err(Failed::from)?;
            conclude(report, &own_id, &ReplayHint::new(&out, &words))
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
    let hint = ReplayHint::new(&out, &words);
    // A check that joins any filter has run, though libtest shows no trial for it.
    let is_untold = |check: &&CheckReport| match check.verdict {
        Verdict::Warn if !report.run.strict => true,
        Verdict::Pass | Verdict::Skipped => false,
        _ => arguments.is_filtered_out(&idle(&check.id)) && !report.is_known(check),
    };
    for check in report.checks.iter().filter(is_untold) {
        tell(&terminal::check_text(check, &hint));
    }
    tell(&terminal::summary(report, &out));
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
    let costs_a_profile =
        check.verdict != Verdict::Pass && report.unmet_profiles().contains(&check.profile);
    if report.is_known(check) && differences.is_empty() {
        Ok(Completion::ignored_with(format!("known failure: {}", plain(&check.message))))
    } else if is_failing {
        Err((terminal::check_text(check, hint) + &differences).into())
    } else if !differences.is_empty() {
        Err(differences.into())
    } else if costs_a_profile {
        let (story, profile) = (terminal::check_text(check, hint), &check.profile);
        Err(format!("{story}The required profile {profile} is not proven.").into())
    } else if check.verdict == Verdict::Skipped {
        Ok(Completion::ignored_with(plain(&check.message)))
    } else {
        Ok(Completion::Completed)
    }
}

/// The words with which `wirefault replay` reaches the same target; none reach one in this process.
fn target_words(builder: &Builder, session: &Session) -> String {
    if session.settings.names_a_target() {
        builder.settings.words(&builder.config, &session.settings.secrets)
    } else {
        String::new()
    }
}
