//! A suite under `cargo test` and cargo-nextest. To be a user's test binary, this one runs itself.

#[path = "../common/mod.rs"]
mod common;

use std::path::Path;
use std::process::{Command, ExitCode};

use common::{Run, WIREFAULT, run_in};
use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;
use wirefault::Suite;
use wirefault_core::{Check, Finding, Job, Tally};

/// The arguments of `wirefault serve jcs`.
const TARGET: &str = "USER_TARGET";
const BASELINE: &str = "USER_BASELINE";
/// Runs a suite of one `should` rule, which is broken.
const ONLY_WARNS: &str = "USER_ONLY_WARNS";
const BROKEN: (&str, &str) = (TARGET, "--defect overflow-as-null");
const CLEAN: (&str, &str) = (TARGET, "");
const NEXTEST: (&str, &str) = ("NEXTEST", "1");

fn main() -> ExitCode {
    if let Ok(options) = std::env::var(TARGET) {
        let command = [WIREFAULT, "serve", "jcs"].into_iter().chain(options.split_whitespace());
        let suite = Suite::jcs().launch(command).revision("abc").cases(5).out("target/wirefault");
        let suite = std::env::var(BASELINE).into_iter().fold(suite, Suite::baseline);
        // On stdout it could land inside the line of another trial.
        return suite.main_with(|report| eprintln!("inspected {}", report.result));
    }
    if std::env::var_os(ONLY_WARNS).is_some() {
        let warns = |_: &(), _: &Job| Tally::of(Some(Finding::new("case", "It is slow.", "slow")));
        let suite = wirefault_core::Suite::new("own", "1", |_| Ok(()));
        return suite.check(Check::should("own/be/quick", &[], "", ""), warns).main();
    }
    macro_rules! trials {
        ($($test:ident),*) => {
            vec![$(Trial::test(stringify!($test), || { $test(); Ok(()) })),*]
        };
    }
    let trials = trials![
        each_check_is_a_trial,
        a_warning_that_costs_a_required_profile_fails_its_trial,
        listing_and_an_empty_selection_start_nothing,
        a_filtered_run_keeps_away_from_the_whole_report,
        only_a_whole_run_removes_the_whole_report_and_it_warns_of_another_suites,
        a_known_failure_is_ignored_and_an_unexpected_pass_fails,
        nextest_gets_one_trial_whose_name_says_what_it_proves
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn user_test(args: &[&str], environment: &[(&str, &str)]) -> Run {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let is_inherited = |name: &String| name.starts_with("WIREFAULT_") || name == "NEXTEST";
    for name in std::env::vars().map(|(name, _)| name).filter(is_inherited) {
        command.env_remove(name);
    }
    run_in(TempDir::new().unwrap(), command.args(args).envs(environment.iter().copied()))
}

/// The word that libtest printed for a trial, and what follows it.
fn outcome<'a>(run: &'a Run, trial: &str) -> &'a str {
    let line = run.output.lines().find(|line| line.starts_with(&format!("test {trial} ")));
    line.and_then(|line| line.split_once("... ")).unwrap_or_else(|| panic!("{}", run.output)).1
}

fn written_baseline(folder: &Path) -> String {
    let path = folder.join("known.json").display().to_string();
    user_test(&[], &[BROKEN, ("WIREFAULT_WRITE_BASELINE", &path)]).assert_exit(101);
    path
}

fn each_check_is_a_trial() {
    let run = user_test(&[], &[BROKEN]);
    run.assert_exit(101).assert_says("inspected fail").assert_says("serve jcs --defect");
    assert_eq!(outcome(&run, "jcs/reject/data-model"), "FAILED");
    assert_eq!(outcome(&run, "jcs/order/members"), "ok");
    assert_eq!(run.report["revision"], "abc");
    user_test(&[], &[CLEAN]).assert_exit(0).assert_says("inspected pass");
    user_test(&[], &[(TARGET, "--no-such-flag")]).assert_exit(101).assert_says("never came up");
}

fn a_warning_that_costs_a_required_profile_fails_its_trial() {
    let run = user_test(&[], &[(ONLY_WARNS, "1")]);
    run.assert_exit(101).assert_says("The required profile core is not proven.");
    assert_eq!(outcome(&run, "own/be/quick"), "FAILED");
}

fn listing_and_an_empty_selection_start_nothing() {
    for (args, environment, listed) in [
        (&["--list"][..], &[BROKEN][..], "jcs/order/members: test"),
        (&["some_unit_test"], &[BROKEN], "0 passed"),
        (&["--list", "--format", "terse"], &[BROKEN, NEXTEST], "jcs: test"),
    ] {
        let run = user_test(args, environment);
        assert!(!run.assert_exit(0).assert_says(listed).out().exists());
    }
}

fn a_filtered_run_keeps_away_from_the_whole_report() {
    let run = user_test(&["--skip", "jcs/order"], &[CLEAN]);
    assert!(run.assert_exit(0).report.is_null());
    assert!(run.out().join("filtered/report.json").exists());
    assert!(outcome(&run, "jcs/report").starts_with("ignored"));
    assert!(!run.output.contains("inspected"));
}

fn only_a_whole_run_removes_the_whole_report_and_it_warns_of_another_suites() {
    for (args, is_nextest, is_kept) in [
        (&["--list"][..], false, true),
        (&["--list"], true, true),
        (&["some_unit_test"], false, true),
        (&["jcs/order"], false, true),
        (&[], false, false),
        (&[], true, false),
    ] {
        let other = common::run(&["run", "mwp-sdk", "--", "./missing"]);
        let out = other.out().display().to_string();
        let environment = [CLEAN, (BASELINE, "missing.json"), ("WIREFAULT_OUT", &out), NEXTEST];
        let run = user_test(args, &environment[..3 + usize::from(is_nextest)]);
        assert_eq!(other.out().join("badge.svg").exists(), is_kept, "{args:?}");
        assert_eq!(run.output.contains("replaces the mwp-sdk suite's report"), !is_kept);
    }
}

fn a_known_failure_is_ignored_and_an_unexpected_pass_fails() {
    let folder = TempDir::new().unwrap();
    let baseline = written_baseline(folder.path());
    let run = user_test(&[], &[BROKEN, (BASELINE, &baseline)]);
    assert_eq!(run.assert_exit(0).report["result"], "fail");
    let known = outcome(&run, "jcs/reject/data-model");
    assert!(known.starts_with("ignored (known failure"), "{}", run.output);
    let run = user_test(&[], &[CLEAN, (BASELINE, &baseline)]);
    assert_eq!(outcome(&run, "jcs/reject/data-model"), "FAILED");
    run.assert_exit(101).assert_says("unexpected pass");
}

fn nextest_gets_one_trial_whose_name_says_what_it_proves() {
    assert_eq!(
        user_test(&["--list", "--format", "terse"], &[CLEAN, NEXTEST]).output,
        "jcs: test\n"
    );
    user_test(&["--exact", "jcs"], &[CLEAN, NEXTEST]).assert_exit(0).assert_says("1 passed");
    user_test(&["--exact", "jcs"], &[BROKEN, NEXTEST]).assert_exit(101).assert_says("FAIL jcs/");
    user_test(&[], &[(TARGET, "--no-such-flag"), NEXTEST]).assert_exit(101);
    let folder = TempDir::new().unwrap();
    let run = user_test(&[], &[BROKEN, NEXTEST, (BASELINE, &written_baseline(folder.path()))]);
    run.assert_exit(0).assert_says("test jcs/matches-baseline");
}
