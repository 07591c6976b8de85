//! The control plane under test: how to reach it, what may be sent, and whether it still answers.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use wirefault_core::Secrets;
use wirefault_core::launch;
use wirefault_core::settings::{Ready, Settings};
use wirefault_core::support::deadline;

use super::declared::{CLI, Declared};
use super::run_wide::RunWideChecks;
use crate::transport::unix::Connection;

/// A target that leaves this many requests unanswered is given up.
const MOST_TIMEOUTS: usize = 3;
/// So is one that gets this many plain pings wrong in a row.
const MOST_BAD_PINGS: usize = 3;
/// macOS refuses a connection while the backlog is full.
const REFUSAL_PATIENCE: Duration = Duration::from_millis(500);

pub(super) struct Target {
    pub launched: launch::Target,
    pub socket: PathBuf,
    pub declared: Declared,
    pub timeout: Duration,
    pub secrets: Secrets,
    pub run_wide: RunWideChecks,
    allowed: Vec<String>,
    timeouts: AtomicUsize,
    bad_pings: AtomicUsize,
    gone: OnceLock<String>,
    problems: Mutex<BTreeSet<&'static str>>,
}

impl Target {
    pub fn start(settings: &Settings) -> Result<Self, String> {
        let timeout = settings.timeout();
        let socket_of = |ready: &Ready| ready.socket.clone().ok_or("it names no socket");
        add_secrets(&settings.ready().own_as()?, &settings.secrets);
        let launched = launch::Target::start(settings, Vec::new(), &[], |ready| {
            let socket = socket_of(ready)?;
            let opened = Connection::open(&socket, Instant::now() + timeout);
            opened
                .map(drop)
                .map_err(|error| format!("cannot connect to {}: {error}", socket.display()))
        })?;
        let mut declared: Declared = launched.ready.own_as()?;
        let folder = settings.command_folder.clone().unwrap_or_default();
        let cli =
            settings.path(CLI).map(PathBuf::from).or(declared.cli.map(|path| folder.join(path)));
        // A bare name would be looked for in PATH.
        declared.cli = cli.and_then(|path| std::path::absolute(path).ok());
        add_secrets(&declared, &settings.secrets);
        Ok(Self {
            socket: socket_of(&launched.ready)?,
            launched,
            declared,
            timeout,
            secrets: settings.secrets.clone(),
            run_wide: RunWideChecks::default(),
            allowed: settings.allow.clone(),
            timeouts: AtomicUsize::new(0),
            bad_pings: AtomicUsize::new(0),
            gone: OnceLock::new(),
            problems: Mutex::default(),
        })
    }

    /// Why traffic of this kind may not be sent, if it may not.
    pub fn withholds(&self, allowance: &str) -> Option<String> {
        let is_allowed = self.launched.ready.disposable == Some(true)
            || self.allowed.iter().any(|name| name == allowance);
        (!is_allowed).then(|| format!("not safe on a working desktop; give --allow {allowance}"))
    }

    pub fn deadline(&self) -> Instant {
        Instant::now() + self.timeout
    }

    /// Failing to connect ends the run.
    pub fn connect(&self) -> Result<Connection, String> {
        if let Some(cause) = self.gone() {
            return Err(first_line(&cause));
        }
        let mut opened = Err(ErrorKind::ConnectionRefused.into());
        deadline::poll(Instant::now() + REFUSAL_PATIENCE, || {
            opened = Connection::open(&self.socket, self.deadline());
            let is_refused =
                matches!(&opened, Err(error) if error.kind() == ErrorKind::ConnectionRefused);
            (!is_refused || self.has_exited()).then_some(())
        });
        opened.map_err(|error| {
            self.give_up(&format!("cannot connect to {}: {error}", self.socket.display()))
        })
    }

    /// Counts a request that got no usable answer in time, and gives `what` back.
    pub fn note_timeout(&self, what: String) -> String {
        if self.timeouts.fetch_add(1, Ordering::Relaxed) + 1 >= MOST_TIMEOUTS {
            self.give_up(&format!("{MOST_TIMEOUTS} requests went unanswered; the last: {what}"));
        }
        what
    }

    /// `problem` is what was wrong with the answer to a valid `ping`, if anything was.
    pub fn note_ping(&self, problem: Option<String>) {
        let Some(problem) = problem else { return self.bad_pings.store(0, Ordering::Relaxed) };
        if self.bad_pings.fetch_add(1, Ordering::Relaxed) + 1 >= MOST_BAD_PINGS {
            self.give_up(&format!("{MOST_BAD_PINGS} pings in a row failed; the last: {problem}"));
        }
    }

    /// Ends the run, and gives the cause in one line.
    pub fn give_up(&self, what: &str) -> String {
        first_line(self.gone.get_or_init(|| self.explain(what)))
    }

    pub fn gone(&self) -> Option<String> {
        self.gone.get().cloned()
    }

    /// Something for the report to state once, which does not end the run.
    pub fn note_problem(&self, problem: &'static str) {
        self.problems.lock().expect("no panic under the lock").insert(problem);
    }

    pub fn problems(&self) -> Vec<String> {
        let problems = self.problems.lock().expect("no panic under the lock");
        problems.iter().map(|&problem| problem.into()).collect()
    }

    pub fn has_exited(&self) -> bool {
        self.launched.process.as_ref().is_some_and(|process| process.exit_status().is_some())
    }

    pub fn explain(&self, what: &str) -> String {
        self.launched.explain(what)
    }
}

fn add_secrets(declared: &Declared, secrets: &Secrets) {
    declared.secrets.iter().for_each(|secret| secrets.add("a declared secret", secret.expose()));
}

fn first_line(text: &str) -> String {
    text.lines().next().unwrap_or_default().into()
}
