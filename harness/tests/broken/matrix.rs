//! Each breakage on each transport: the run ends promptly and in bounded memory, its report keeps
//! the finished verdicts and names the cause, and no process is left.

use std::fs::{self, File};
use std::process::Child;
use std::time::{Duration, Instant};

use libtest_mimic::Trial;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::common::{Run, assert_ends, eventually, wirefault};
use crate::saboteur::{BROKEN, FLOOD_MIB, MISDEEDS, PIDS, Transport};

/// Far below what waiting out each check's timeout would take.
const PROMPTLY: Duration = Duration::from_secs(45);
const MOST_MEMORY_MIB: usize = FLOOD_MIB * 3 / 4;
/// How often a dead target may be asked, which bounds the timeouts that a run waits out.
const MOST_ATTEMPTS: usize = 10;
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
    let run = Running::start(transport, breakage, &["--cases", "1000000", "--timeout", timeout])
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
        assert!(attempts <= MOST_ATTEMPTS, "it asked {attempts} times");
    }
}

fn passes_despite(transport: Transport, habit: &str) {
    let check = "{mwp/fence/session,jcs/order/*,tenon/version/skew}";
    Running::start(transport, habit, &["--filter", check]).finish().assert_exit(0);
}

fn never_comes_up(transport: Transport, breakage: &str, patience: &str, cause: &str) {
    let run = Running::start(transport, breakage, &["--startup-timeout", patience]).finish();
    assert_problem(&run, cause);
    assert_eq!(run.with_verdict("unproven").len(), run.checks().len());
}

fn is_interrupted_at_start(transport: Transport) {
    let running = Running::start(transport, "never-ready", &["--startup-timeout", NEVER]);
    assert_problem(&running.interrupt_once_stuck().finish(), "interrupted");
}

fn is_interrupted_mid_run(transport: Transport) {
    let running = Running::start(transport, "silent", &["--cases", "1000000", "--timeout", NEVER]);
    let run = running.break_after_a_pass().interrupt_once_stuck().finish();
    assert_problem(&run, "interrupted");
    assert!(!run.with_verdict("pass").is_empty());
}

#[track_caller]
fn assert_problem(run: &Run, cause: &str) {
    let problem = run.assert_exit(3).report["problem"].as_str().unwrap_or_default();
    assert!(problem.contains(cause), "wanted {cause:?} in {problem:?}");
}

/// Kills wirefault if a trial fails half-way; its watchdog then stops the target.
struct Guard(Child);

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Running {
    wirefault: Guard,
    folder: TempDir,
}

impl Running {
    /// Every target leaves a child behind, which holds its pipes open.
    fn start(transport: Transport, breakage: &str, options: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let trap = if breakage == "ignoring-sigterm" { "trap '' TERM;" } else { "" };
        let script = format!(r#"{trap} sleep 300 & printf '%s\n' $$ $! >> {PIDS}; exec "$@""#);
        let output = File::create(folder.path().join("output")).unwrap();
        let mut command = wirefault();
        command
            .args(["run", transport.suite()])
            .args(options)
            .args(["--", "sh", "-c", &script, "sh"]);
        command.arg(std::env::current_exe().unwrap()).args([
            "saboteur",
            &transport.name(),
            breakage,
        ]);
        command.current_dir(&folder).stdout(output.try_clone().unwrap()).stderr(output);
        Self { wirefault: Guard(command.spawn().unwrap()), folder }
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    fn break_after_a_pass(self) -> Self {
        eventually("a check passes", || {
            self.read("output").lines().any(|line| line.starts_with("pass"))
        });
        File::create(self.folder.path().join(BROKEN)).unwrap();
        self
    }

    fn interrupt_once_stuck(self) -> Self {
        eventually("the target hangs", || self.folder.path().join(MISDEEDS).exists());
        kill_process(Pid::from_child(&self.wirefault.0), Signal::INT).unwrap();
        self
    }

    /// Only Linux tells.
    fn peak_memory_mib(&self) -> Option<usize> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.wirefault.0.id())).ok()?;
        Some(
            status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<usize>().ok()? / 1024,
        )
    }

    fn finish(mut self) -> Run {
        let deadline = Instant::now() + PROMPTLY;
        let status = loop {
            let memory = self.peak_memory_mib().unwrap_or_default();
            assert!(memory <= MOST_MEMORY_MIB, "it took {memory} MiB");
            if let Some(status) = self.wirefault.0.try_wait().unwrap() {
                break status;
            }
            assert!(Instant::now() < deadline, "it is still running:\n{}", self.read("output"));
            std::thread::sleep(Duration::from_millis(10));
        };
        assert_ends(&self.folder.path().join(PIDS));
        let output = self.read("output");
        Run::ended(self.folder, status, output)
    }
}
