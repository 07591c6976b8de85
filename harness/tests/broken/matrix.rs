//! Each breakage on each transport: the run ends promptly and in bounded memory, its report keeps
//! the finished verdicts and names the cause, and no process is left.

use std::fs::{self, File};

use libtest_mimic::Trial;
use tempfile::TempDir;

use crate::capped::{LEAVE_A_CHILD, Running};
use crate::common::{Run, eventually};
use crate::saboteur::{BROKEN, MISDEEDS, Transport};

/// How often a dead target may be asked, which bounds the timeouts that a run waits out.
const MOST_ATTEMPTS: usize = 10;
/// Each lane of `mwp` may be in the middle of a case when the target dies.
const MWP_LANES: usize = 32;
/// A timeout that a prompt run cannot have waited for.
const NEVER: &str = "600";

/// What the report must say, in the order of [`Transport::ALL`].
type Causes = [&'static str; 4];

/// Each breakage that begins once a check has passed, with its `--timeout`.
#[rustfmt::skip]
const MID_RUN: &[(&str, &str, Causes)] = &[
    ("silent", "1.5", ["no answer in time", "no reply within", "no reply within", "no whole reply came"]),
    ("one-byte-a-second", "1.5", ["no answer in time", "no reply within", "no reply within", "no whole reply came"]),
    ("endless-frames", "1.5", ["no answer in time", "does not echo", "no reply within", "no boolean `ok`"]),
    ("huge-frame", "3", ["too long", "limit of 16 MiB", "limit of 16 MiB", "longer than 1 MiB"]),
    ("too-many-values", "1.5", ["not JSON", "100000 values", "100000 values", "100000 values"]),
    ("deep-nesting", "1.5", ["not JSON", "deeper than 256", "deeper than 256", "deeper than 256"]),
    ("invalid-utf8", "2", ["UTF-8"; 4]),
    ("reset-mid-frame", "2", ["closed without an error", "its output ended", "body", "in the middle of its reply"]),
    ("death", NEVER, ["exit status: 9"; 4]),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (index, transport) in Transport::ALL.into_iter().enumerate() {
        let mut add = |name: &str, test: Box<dyn FnOnce() + Send>| {
            trials.push(Trial::test(format!("{}::{name}", transport.name()), || {
                test();
                Ok(())
            }));
        };
        for &(breakage, timeout, causes) in MID_RUN {
            add(
                breakage,
                Box::new(move || breaks_mid_run(transport, breakage, timeout, causes[index])),
            );
        }
        for habit in ["flood-on-stdout", "flood-on-stderr", "ignoring-sigterm", "byte-order-mark"] {
            add(habit, Box::new(move || passes_despite(transport, habit)));
        }
        add(
            "never-ready",
            Box::new(move || {
                never_comes_up(transport, "never-ready", "0.3", "is its stdout flushed?")
            }),
        );
        add(
            "death-at-start",
            Box::new(move || never_comes_up(transport, "death-at-start", NEVER, "exit status: 9")),
        );
        add("ctrl-c-at-start", Box::new(move || is_interrupted_at_start(transport)));
        add("ctrl-c-mid-run", Box::new(move || is_interrupted_mid_run(transport)));
    }
    trials
}

fn breaks_mid_run(transport: Transport, breakage: &str, timeout: &str, cause: &str) {
    let run = sabotaged(transport, breakage, &["--cases", "1000000", "--timeout", timeout])
        .break_after_a_pass()
        .finish();
    assert!([1, 3].contains(&run.exit) && run.report["problem"].is_string(), "{}", run.output);
    assert!(
        run.report.to_string().contains(cause),
        "wanted {cause:?} in the report of:\n{}",
        run.output
    );
    assert!(!run.with_verdict("pass").is_empty() && !run.with_verdict("unproven").is_empty());
    if ["silent", "one-byte-a-second"].contains(&breakage) {
        let attempts =
            fs::read_to_string(run.folder.path().join(MISDEEDS)).unwrap().lines().count();
        let at_once = if run.report["suite"] == "mwp" { MWP_LANES } else { 0 };
        assert!(attempts <= MOST_ATTEMPTS + at_once, "it asked {attempts} times");
    }
}

fn passes_despite(transport: Transport, habit: &str) {
    let check = "{mwp/fence/session,jcs/order/*,tenon/version/skew}";
    sabotaged(transport, habit, &["--filter", check]).finish().assert_exit(0);
}

fn never_comes_up(transport: Transport, breakage: &str, patience: &str, cause: &str) {
    let run = sabotaged(transport, breakage, &["--startup-timeout", patience]).finish();
    assert_problem(&run, cause);
    assert_eq!(run.with_verdict("unproven").len(), run.checks().len());
}

fn is_interrupted_at_start(transport: Transport) {
    let running = sabotaged(transport, "never-ready", &["--startup-timeout", NEVER]);
    assert_problem(&running.interrupt_once_stuck().finish(), "interrupted");
}

fn is_interrupted_mid_run(transport: Transport) {
    let running = sabotaged(transport, "silent", &["--cases", "1000000", "--timeout", NEVER]);
    let run = running.break_after_a_pass().interrupt_once_stuck().finish();
    assert_problem(&run, "interrupted");
    assert!(!run.with_verdict("pass").is_empty());
}

#[track_caller]
fn assert_problem(run: &Run, cause: &str) {
    let problem = run.assert_exit(3).report["problem"].as_str().unwrap_or_default();
    assert!(problem.contains(cause), "wanted {cause:?} in {problem:?}");
}

fn sabotaged(transport: Transport, breakage: &str, options: &[&str]) -> Running {
    let trap = if breakage == "ignoring-sigterm" { "trap '' TERM;" } else { "" };
    let script =
        format!(r#"{trap} {LEAVE_A_CHILD}; exec "$0" saboteur {} {breakage}"#, transport.name());
    Running::start(TempDir::new().unwrap(), transport.suite(), options, &script)
}

impl Running {
    fn break_after_a_pass(self) -> Self {
        eventually("a check passes", || {
            self.read("output").lines().any(|line| line.starts_with("pass"))
        });
        File::create(self.folder.path().join(BROKEN)).unwrap();
        self
    }

    fn interrupt_once_stuck(self) -> Self {
        eventually("the target hangs", || self.folder.path().join(MISDEEDS).exists());
        self.interrupt();
        self
    }
}
