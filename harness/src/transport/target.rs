//! Brings a listening target up, by the launch contract or by `setup`, and takes it down again.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::deadline;
use super::process::{self, Log, Process};
use crate::engine::interrupt;
use crate::settings::Settings;
use crate::text::plain;
use crate::{Ready, user_files};

const LONGEST_READY_LINE: u64 = 1 << 20;

pub(crate) type Environment = Vec<(&'static str, OsString)>;

/// Dropping it stops the process, then runs `teardown`.
pub(crate) struct Target {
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
            let mut command =
                process::command(&settings.command, settings.command_folder.as_deref());
            command.envs(hooks.environment.iter().cloned());
            let (started, input, output) = Process::spawn(command)?;
            let lines = watch_for_ready_line(output, started.log.clone(), schemes);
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
    lines: &Receiver<Value>,
    settings: &Settings,
) -> Result<Ready, String> {
    let patience = settings.startup_timeout();
    let line = process.receive(lines, Instant::now() + patience).map_err(|error| {
        process.explain(&match error {
            RecvTimeoutError::Disconnected => "it ended without a ready line".into(),
            RecvTimeoutError::Timeout => {
                format!("it printed no ready line within {patience:?} (is its stdout flushed?)")
            }
        })
    })?;
    let mut ready: Ready = serde_json::from_value(line)
        .map_err(|error| format!("its ready line is wrong: {}", user_files::explain(&error)))?;
    if let Some(folder) = &settings.command_folder {
        let is_path = |path: &&mut std::path::PathBuf| !super::tls::is_pem_text(path);
        [&mut ready.socket, &mut ready.ca, &mut ready.cert, &mut ready.key]
            .into_iter()
            .flatten()
            .filter(is_path)
            .for_each(|path| *path = folder.join(&path));
    }
    Ok(ready)
}

/// Everything on stdout but the ready line goes to `log`.
fn watch_for_ready_line(
    stdout: ChildStdout,
    mut log: Log,
    schemes: &'static [&'static str],
) -> Receiver<Value> {
    let is_ready_line =
        move |line: &Value| match line["url"].as_str().and_then(|url| url.split_once("://")) {
            Some((scheme, _)) if schemes.contains(&scheme) => true,
            _ => schemes.is_empty() && line["socket"].is_string(),
        };
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || -> io::Result<u64> {
        let mut stdout = BufReader::new(stdout);
        let mut line = Vec::new();
        while stdout.by_ref().take(LONGEST_READY_LINE).read_until(b'\n', &mut line)? > 0 {
            if let Some(ready) = serde_json::from_slice(&line).ok().filter(is_ready_line) {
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

/// The `setup` and `teardown` commands. Dropping it runs the second.
pub(crate) struct Hooks {
    settings: Settings,
    environment: Environment,
}

impl Hooks {
    /// A failed `setup` is torn down too, as it may have got half-way.
    pub fn set_up(settings: &Settings, environment: Environment) -> Result<Self, String> {
        let hooks = Self { settings: settings.clone(), environment };
        settings
            .setup
            .iter()
            .try_for_each(|script| hooks.run(script, interrupt::requested))
            .map_err(|cause| format!("`setup` {cause}"))?;
        Ok(hooks)
    }

    /// What the script leaves running is its own business, so it gets no process group and no pipe to hold open.
    fn run(&self, script: &str, is_unwanted: fn() -> bool) -> Result<(), String> {
        let could_not = |error: io::Error| format!("could not run: {error}");
        let mut output = tempfile::tempfile().map_err(could_not)?;
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
        let mut command = Command::new(shell);
        command.args([flag, script]).envs(self.environment.iter().cloned()).stdin(Stdio::null());
        command.current_dir(self.settings.config_folder.as_deref().unwrap_or(".".as_ref()));
        command
            .stdout(output.try_clone().map_err(could_not)?)
            .stderr(output.try_clone().map_err(could_not)?);
        let mut child = command.spawn().map_err(could_not)?;

        let patience = self.settings.startup_timeout();
        let deadline = Instant::now() + patience;
        let problem = loop {
            match child.try_wait().map_err(could_not)? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => break format!("failed ({status})"),
                None if is_unwanted() => break "was interrupted".into(),
                None if Instant::now() > deadline => {
                    break format!("did not finish within {patience:?}");
                }
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        };
        let _ = child.kill().and_then(|()| child.wait());
        let mut log = Log::default();
        let _ = output.rewind().and_then(|()| io::copy(&mut output, &mut log));
        Err(format!("{problem}\n{}", log.tail()).trim_end().into())
    }
}

impl Drop for Hooks {
    fn drop(&mut self) {
        if let Some(Err(cause)) =
            self.settings.teardown.as_ref().map(|script| self.run(script, || false))
        {
            eprintln!("wirefault: `teardown` {}", plain(&cause));
        }
    }
}
