//! Brings a listening target up, by the launch contract or by `setup`, and takes it down again.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Instant;

use super::process::Process;
use super::{Environment, Hooks, Log, read_ready_line};
use crate::settings::{Ready, Settings};
use crate::support::deadline;

const LONGEST_READY_LINE: u64 = 1 << 20;

/// Dropping it stops the process, then runs `teardown`.
pub struct Target {
    pub ready: Ready,
    pub process: Option<Process>,
    /// Held open, as some servers exit when their stdin ends.
    _stdin: Option<ChildStdin>,
    _teardown: Hooks,
}

impl Target {
    /// Runs `setup`, starts the command if there is one, and waits until the target listens.
    ///
    /// `schemes` are those of a ready line's `url`; with none, it has a `socket`. `answers` is polled when
    /// the settings give the address, so that no ready line is needed. An error means it never came up.
    pub fn start(
        settings: &Settings,
        environment: Environment,
        schemes: &'static [&'static str],
        answers: impl Fn(&Ready) -> Result<(), String>,
    ) -> Result<Self, String> {
        let hooks = Hooks::set_up(settings, environment)?;
        let mut ready = settings.ready();
        let has_address = ready.url.is_some() || ready.socket.is_some();
        let (mut process, mut stdin) = (None, None);
        if !settings.command.is_empty() {
            let (started, input, output) = Process::launch(settings, &hooks.environment)?;
            let lines =
                watch_for_ready_line(output, started.log.clone(), schemes, settings.clone());
            if !has_address {
                ready = ready.over(await_ready_line(&started, &lines, settings)?);
            }
            (process, stdin) = (Some(started), Some(input));
        }
        let target = Self { ready, process, _stdin: stdin, _teardown: hooks };
        if has_address {
            target.await_answer(settings, answers)?;
        }
        Ok(target)
    }

    fn await_answer(
        &self,
        settings: &Settings,
        answers: impl Fn(&Ready) -> Result<(), String>,
    ) -> Result<(), String> {
        let patience = settings.startup_patience();
        let crashed = || self.process.as_ref().is_some_and(Process::has_crashed);
        let mut answer = Ok(());
        deadline::poll(Instant::now() + patience, || {
            answer = answers(&self.ready);
            (answer.is_ok() || crashed()).then_some(())
        });
        answer.map_err(|cause| self.explain(&cause))
    }

    /// `what` happened, with the state and last output of the process if we started one.
    pub fn explain(&self, what: &str) -> String {
        self.process.as_ref().map_or(what.into(), |process| process.explain(what))
    }
}

fn await_ready_line(
    process: &Process,
    lines: &Receiver<Result<Ready, String>>,
    settings: &Settings,
) -> Result<Ready, String> {
    let patience = settings.startup_timeout();
    process.receive(lines, Instant::now() + patience).map_err(|error| {
        process.explain(&match error {
            RecvTimeoutError::Disconnected => "it ended without a ready line".into(),
            RecvTimeoutError::Timeout => {
                format!("it printed no ready line within {patience:?} (is its stdout flushed?)")
            }
        })
    })?
}

/// Everything on stdout but the ready line goes to `log`.
fn watch_for_ready_line(
    stdout: ChildStdout,
    mut log: Log,
    schemes: &'static [&'static str],
    settings: Settings,
) -> Receiver<Result<Ready, String>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || -> io::Result<u64> {
        let mut stdout = BufReader::new(stdout);
        let mut line = Vec::new();
        while stdout.by_ref().take(LONGEST_READY_LINE).read_until(b'\n', &mut line)? > 0 {
            if let Some(ready) = read_ready_line(&line, schemes, &settings) {
                let _ = sender.send(ready);
                break;
            }
            log.write_all(&line)?;
            line.clear();
        }
        io::copy(&mut stdout, &mut log)
    });
    receiver
}
