//! A child process and everything that it starts, stopped together.

use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::group::Group;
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
    group: Mutex<Group>,
    /// Its stderr, and whatever else the caller adds.
    pub log: Log,
    secrets: Secrets,
    stderr_reader: thread::JoinHandle<()>,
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
        let mut group = Group::spawn(&mut command).map_err(|error| {
            format!("could not start {}: {error}", command.get_program().display())
        })?;
        let child = &mut group.leader;
        let (stdin, stdout) =
            (child.stdin.take().expect("piped"), child.stdout.take().expect("piped"));
        let log = Log::default();
        let process = Self {
            stderr_reader: log.follow(child.stderr.take().expect("piped")),
            group: Mutex::new(group),
            log,
            secrets: secrets.clone(),
        };
        Ok((process, stdin, stdout))
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.group.lock().expect("no panic under the lock").leader.try_wait().ok().flatten()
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
        let group = self.group.get_mut().expect("no panic under the lock");
        group.stop(|| self.stderr_reader.is_finished());
    }
}
