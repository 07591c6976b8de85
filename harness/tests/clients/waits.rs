//! How often a client's waits are timed, and how many copies of it run meanwhile.
#![cfg(unix)]

use crate::common::{WIREFAULT, run};

/// Runs `check`. Each start of the client adds `+` to the file `log`, and its end adds `-`.
fn run_logged(check: &str, jobs: &str, variant: &str) -> String {
    let script =
        format!(r#"printf + >> log; "$0" serve mwp-client --variant {variant}; printf - >> log"#);
    let options = ["run", "mwp-client", "--filter", check, "--jobs", jobs];
    let run = run(&[&options[..], &["--", "sh", "-c", &script, WIREFAULT]].concat());
    std::fs::read_to_string(run.assert_exit(0).folder.path().join("log")).unwrap()
}

#[test]
fn sixteen_waits_are_timed_however_few_retries_a_client_allows_itself() {
    for (variant, starts) in [("never-gives-up", 4), ("retries-once", 16), ("gives-up", 4)] {
        let log = run_logged("mwp-client/pressure/jitter", "4", variant);
        // One more start is the scenario without a fault.
        assert_eq!(log.matches('+').count(), starts + 1, "{variant}");
    }
}

#[test]
fn the_cases_of_all_checks_together_keep_to_jobs() {
    for jobs in [1, 2] {
        let log = run_logged("mwp-client/stray/*", &jobs.to_string(), "gives-up");
        let running = log.chars().scan(0, |running, mark| {
            *running += if mark == '+' { 1 } else { -1 };
            Some(*running)
        });
        assert!((1..=jobs).contains(&running.max().unwrap()), "{log}");
    }
}
