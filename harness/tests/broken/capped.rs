//! A run that must end within a cap on time and memory, and leave no process behind.

use std::fs::{self, File};
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::common::{Run, assert_ends, wirefault};
use crate::saboteur::{FLOOD_MIB, PIDS};

/// Far below what waiting out each check's timeout would take.
const PROMPTLY: Duration = Duration::from_secs(45);
const MOST_MEMORY_MIB: usize = FLOOD_MIB * 3 / 4;
/// For a script: the child holds the target's pipes open.
pub const LEAVE_A_CHILD: &str = "sleep 300 & echo $! >> pids";

/// Kills wirefault if a trial fails half-way; its watchdog then stops the target.
struct Guard(Child);

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Running {
    wirefault: Guard,
    pub folder: TempDir,
}

impl Running {
    /// The target is a shell `script`, in which `$0` is this test program.
    pub fn start(folder: TempDir, suite: &str, options: &[&str], script: &str) -> Self {
        let output = File::create(folder.path().join("output")).unwrap();
        let mut command = wirefault();
        command.args(["run", suite]).args(options);
        command.args(["--", "sh", "-c", &format!("echo $$ >> {PIDS}; {script}")]);
        command.arg(std::env::current_exe().unwrap());
        command.current_dir(&folder).stdout(output.try_clone().unwrap()).stderr(output);
        Self { wirefault: Guard(command.spawn().unwrap()), folder }
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    pub fn interrupt(&self) {
        kill_process(Pid::from_child(&self.wirefault.0), Signal::INT).unwrap();
    }

    /// Only Linux tells.
    fn peak_memory_mib(&self) -> Option<usize> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.wirefault.0.id())).ok()?;
        Some(
            status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<usize>().ok()? / 1024,
        )
    }

    pub fn finish(mut self) -> Run {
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
