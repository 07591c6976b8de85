//! The `setup` and `teardown` commands.

use std::ffi::OsString;
use std::io::{self, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::Log;
use super::group::Group;
use crate::settings::Settings;
use crate::support::interrupt;
use crate::support::text::plain;

pub type Environment = Vec<(&'static str, OsString)>;

/// Dropping it runs `teardown`.
pub struct Hooks {
    settings: Settings,
    pub(crate) environment: Environment,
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

    /// A script that ends by itself may leave a server running, so it gets no pipe to hold open.
    /// One that we stop is stopped with all that it started.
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
        let mut group = Group::spawn(&mut command).map_err(could_not)?;

        let patience = self.settings.startup_timeout();
        let deadline = Instant::now() + patience;
        let (problem, is_running) = loop {
            match group.leader.try_wait().map_err(could_not)? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => break (format!("failed ({status})"), false),
                None if is_unwanted() => break ("was interrupted".into(), true),
                None if Instant::now() > deadline => {
                    break (format!("did not finish within {patience:?}"), true);
                }
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        };
        if is_running {
            group.stop(|| false);
        }
        let mut log = Log::default();
        let _ = output.rewind().and_then(|()| io::copy(&mut output, &mut log));
        Err(format!("{problem}\n{}", log.tail(&self.settings.secrets)).trim_end().into())
    }
}

impl Drop for Hooks {
    fn drop(&mut self) {
        if let Some(Err(cause)) =
            self.settings.teardown.as_ref().map(|script| self.run(script, || false))
        {
            crate::support::text::tell(&format!("wirefault: `teardown` {}\n", plain(&cause)));
        }
    }
}
