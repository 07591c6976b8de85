//! A target that speaks one message a line on its standard streams.

use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use crate::launch::Hooks;
use crate::launch::stdio::Lines;
use crate::settings::Settings;

/// The target's command, after `setup`. Dropping it runs `teardown`.
pub struct Command {
    pub(super) settings: Settings,
    pub(super) hooks: Hooks,
}

/// One process of a [`Command`]. Dropping it stops the process.
pub struct Pipes(Lines);

/// Why no line came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoLine {
    /// The deadline passed.
    TimedOut,
    /// The process crashed, or closed its stdout.
    Ended,
}

impl Command {
    /// Starts one more process.
    pub fn spawn(&self) -> Result<Pipes, String> {
        Lines::launch(&self.settings, &self.hooks.environment).map(Pipes)
    }

    /// How long a process may take to come up.
    pub fn startup_timeout(&self) -> Duration {
        self.settings.startup_timeout()
    }
}

impl Pipes {
    /// Adds the line's end. It never blocks, and if it fails, the next read tells why.
    pub fn send(&self, line: &[u8]) {
        self.0.send(line);
    }

    /// The next line that is not blank, with its end. One past the limit of a line has no end.
    pub fn receive(&self, deadline: Instant) -> Result<Vec<u8>, NoLine> {
        self.0.receive(deadline).map_err(|error| match error {
            RecvTimeoutError::Timeout => NoLine::TimedOut,
            RecvTimeoutError::Disconnected => NoLine::Ended,
        })
    }

    /// Closes its stdin.
    pub fn close_input(&mut self) {
        self.0.close_input();
    }

    /// `what` happened, with the process's exit status and the end of its stderr.
    pub fn explain(&self, what: &str) -> String {
        self.0.process.explain(what)
    }
}
