//! A child process and everything that it starts, stopped together.

use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Environment, Log};
use crate::analysis::Secrets;
use crate::settings::Settings;
use crate::support::{deadline, interrupt};

/// The command for `argv`, to run in `folder`.
fn command(argv: &[String], folder: Option<&Path>) -> Command {
    let program = Path::new(&argv[0]);
    let mut command = match folder {
        // Platforms differ on where a relative program is looked for once the folder changes.
        Some(folder) if program.components().count() > 1 => Command::new(folder.join(program)),
        _ => Command::new(program),
    };
    command.args(&argv[1..]).current_dir(folder.unwrap_or(Path::new(".")));
    command
}

/// Dropping it stops its whole process group.
pub struct Process {
    child: Mutex<Child>,
    /// Its stderr, and whatever else the caller adds.
    pub log: Log,
    secrets: Secrets,
    stderr_reader: thread::JoinHandle<()>,
    #[cfg(unix)]
    watchdog: Option<Child>,
}

impl Process {
    /// Starts the command of the `settings`, which must have one.
    pub fn launch(
        settings: &Settings,
        environment: &Environment,
    ) -> Result<(Self, ChildStdin, ChildStdout), String> {
        let mut command = command(&settings.command, settings.command_folder.as_deref());
        command.envs(environment.iter().cloned());
        Self::spawn(command, &settings.secrets)
    }

    /// Starts `command` with all three streams piped.
    pub fn spawn(
        mut command: Command,
        secrets: &Secrets,
    ) -> Result<(Self, ChildStdin, ChildStdout), String> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().map_err(|error| {
            format!("could not start {}: {error}", command.get_program().display())
        })?;
        let (stdin, stdout) =
            (child.stdin.take().expect("piped"), child.stdout.take().expect("piped"));
        let log = Log::default();
        let process = Self {
            stderr_reader: log.follow(child.stderr.take().expect("piped")),
            #[cfg(unix)]
            watchdog: group::watchdog(&child),
            child: Mutex::new(child),
            log,
            secrets: secrets.clone(),
        };
        Ok((process, stdin, stdout))
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child.lock().expect("no panic under the lock").try_wait().ok().flatten()
    }

    /// One that exits 0 may be a launcher whose child goes on serving.
    pub fn has_crashed(&self) -> bool {
        self.exit_status().is_some_and(|status| !status.success())
    }

    /// The next item of its output. A crash ends the wait, even if a child keeps the pipe open.
    pub fn receive<T>(
        &self,
        output: &Receiver<T>,
        deadline: Instant,
    ) -> Result<T, RecvTimeoutError> {
        // One more slice after the crash, for what it wrote last.
        let mut had_crashed = false;
        loop {
            match deadline::receive(output, deadline.min(Instant::now() + deadline::SLICE)) {
                Err(RecvTimeoutError::Timeout) if had_crashed => {
                    return Err(RecvTimeoutError::Disconnected);
                }
                Err(RecvTimeoutError::Timeout)
                    if Instant::now() < deadline && !interrupt::requested() =>
                {
                    had_crashed = self.has_crashed();
                }
                outcome => return outcome,
            }
        }
    }

    /// Waits a moment for the exit and the last output of a process that seems to be dying.
    pub fn settle(&self) -> Option<ExitStatus> {
        let soon = Instant::now() + Duration::from_millis(300);
        deadline::poll(soon, || self.exit_status().filter(|_| self.stderr_reader.is_finished()))
            .or_else(|| self.exit_status())
    }

    /// `what` happened, with the exit status and the end of the output, on further lines.
    pub fn explain(&self, what: &str) -> String {
        let ended = self.settle().map_or(String::new(), |status| format!(" ({status})"));
        with_output(&format!("{what}{ended}"), &self.log.tail(&self.secrets))
    }
}

pub fn with_output(what: &str, output: &str) -> String {
    if output.is_empty() { what.into() } else { format!("{what}\nIts last output:\n{output}") }
}

impl Drop for Process {
    fn drop(&mut self) {
        let child = self.child.get_mut().expect("no panic under the lock");
        #[cfg(unix)]
        group::stop(child, self.watchdog.take(), || self.stderr_reader.is_finished());
        #[cfg(windows)]
        drop(Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output());
        let _ = child.kill();
        let _ = child.wait();
    }
}

#[cfg(unix)]
mod group {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

    use super::*;

    /// How long a target may take to end by itself after SIGTERM.
    const GRACE: Duration = Duration::from_secs(2);
    /// The grace once the group seems to hold only zombies, which a container's init may never reap.
    const LAST_GRACE: Duration = Duration::from_millis(200);

    /// Stops the group if wirefault itself is killed: its end of the pipe closes, and `read` returns.
    pub(super) fn watchdog(leader: &Child) -> Option<Child> {
        let script = r#"read -r _; kill -TERM "-$1" && sleep 2 && kill -KILL "-$1""#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script, "wirefault-watchdog", &leader.id().to_string()]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
    }

    /// `is_silent` tells whether every process has closed the stderr that we gave the leader.
    pub(super) fn stop(leader: &mut Child, watchdog: Option<Child>, is_silent: impl Fn() -> bool) {
        let group = Pid::from_child(leader);
        let _ = kill_process_group(group, Signal::TERM);
        let mut deadline = Instant::now() + GRACE;
        // Not `deadline::poll`: the grace period holds after Ctrl-C too.
        while let Ok(status) = leader.try_wait()
            && test_kill_process_group(group).is_ok()
        {
            if status.is_some() && is_silent() {
                deadline = deadline.min(Instant::now() + LAST_GRACE);
            }
            if Instant::now() > deadline {
                let _ = kill_process_group(group, Signal::KILL);
                break;
            }
            thread::sleep(Duration::from_millis(2));
        }
        if let Some(mut watchdog) = watchdog {
            let _ = watchdog.kill();
            let _ = watchdog.wait();
        }
    }
}
