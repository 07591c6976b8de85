//! However a run is told to stop, it leaves a report and no process, and `teardown` runs.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use libtest_mimic::Trial;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::TempDir;

use crate::common::{Run, WIREFAULT, assert_ends, eventually};

/// A script that never ends, and writes the ID of its child to the file `stuck`.
const STUCK: &str = "sleep 300 & echo $! > stuck; wait";

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 7] = [
        ("sigterm_twice", || still_reports_and_tears_down(Signal::TERM)),
        ("sighup_twice", || still_reports_and_tears_down(Signal::HUP)),
        ("sigint_twice", || still_reports_and_tears_down(Signal::INT)),
        ("a_later_ctrl_c_ends_at_once", a_later_ctrl_c_ends_at_once),
        ("nohup_still_shields_a_run", nohup_still_shields_a_run),
        ("sigkill_stops_the_target", || sigkill_stops("command = ['sh', '-c', 'SCRIPT']")),
        ("sigkill_stops_setup", || sigkill_stops("command = ['true']\nsetup = 'SCRIPT'")),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(format!("signals::{name}"), move || {
            test();
            Ok(())
        })
    };
    tests.map(trial).into()
}

struct Stuck {
    wirefault: Child,
    folder: TempDir,
}

impl Stuck {
    /// Starts a run in a process group of its own, and waits until its `config` is stuck.
    fn start(wrapper: &str, config: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("wirefault.toml"), format!("startup_timeout = 60\n{config}"))
            .unwrap();
        let mut command = Command::new(wrapper);
        command.args([WIREFAULT, "run", "mwp", "--out", "target/wirefault"]).process_group(0);
        command.current_dir(&folder).stdin(Stdio::null()).stdout(Stdio::null());
        let run = Self { wirefault: command.stderr(Stdio::null()).spawn().unwrap(), folder };
        run.await_line_in("stuck");
        run
    }

    fn await_line_in(&self, file: &str) {
        let path = self.folder.path().join(file);
        eventually(file, || fs::read_to_string(&path).is_ok_and(|line| line.ends_with('\n')));
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.wirefault), signal).unwrap();
    }

    fn finish(mut self) -> Run {
        let status = self.wirefault.wait().unwrap();
        assert_ends(&self.folder.path().join("stuck"));
        Run::ended(self.folder, status, String::new())
    }
}

/// As `timeout` does it: first to its child, and then to the group.
fn still_reports_and_tears_down(signal: Signal) {
    let teardown = "echo > begun; until [ -e signalled ]; do sleep 0.05; done; touch torn-down";
    let config = format!("command = ['true']\nsetup = '{STUCK}'\nteardown = '{teardown}'");
    let run = Stuck::start("env", &config);
    run.signal(signal);
    match signal {
        // Long enough that the two are not delivered as one.
        Signal::INT => sleep(Duration::from_millis(5)),
        _ => run.await_line_in("begun"),
    }
    kill_process_group(Pid::from_child(&run.wirefault), signal).unwrap();
    fs::write(run.folder.path().join("signalled"), "").unwrap();
    let run = run.finish();
    assert!(run.assert_exit(3).report["problem"].as_str().unwrap().contains("interrupted"));
    assert!(run.folder.path().join("torn-down").exists());
}

fn a_later_ctrl_c_ends_at_once() {
    let mut run = Stuck::start("env", &format!("command = ['true']\nteardown = '{STUCK}'"));
    while run.wirefault.try_wait().unwrap().is_none() {
        run.signal(Signal::INT);
        sleep(Duration::from_millis(100));
    }
    run.finish().assert_exit(130);
}

fn nohup_still_shields_a_run() {
    let setup = "echo $$ > stuck; until [ -e signalled ]; do sleep 0.05; done; exit 7";
    let run = Stuck::start("nohup", &format!("command = ['true']\nsetup = '{setup}'"));
    run.signal(Signal::HUP);
    fs::write(run.folder.path().join("signalled"), "").unwrap();
    assert!(run.finish().report["problem"].as_str().unwrap().contains("exit status: 7"));
}

fn sigkill_stops(config: &str) {
    // The pause lets wirefault finish starting its watchdog.
    let run = Stuck::start("env", &config.replace("SCRIPT", &format!("sleep 0.5; {STUCK}")));
    run.signal(Signal::KILL);
    assert!(run.finish().report.is_null());
}
