//! What a [`Contract`](super::Contract) needs to bring its target up.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;

use super::vectors::UserCases;
use super::{Command, Driver, Facts, Plan, StartError};
use crate::analysis::Secrets;
use crate::launch::{Environment, Hooks, InProcess, Running, Target};
use crate::settings::{Ready, Settings, Tls};
use crate::support::{Error, deadline};

/// The settings of a run, and the means to start the target that they name.
pub struct Launcher {
    settings: Settings,
    environment: Environment,
    in_process: Option<InProcess>,
    selected: BTreeSet<String>,
    cases: UserCases,
    is_replay: bool,
}

/// Starts the target of a suite that has read its contract.
pub fn start_contract(
    settings: &Settings,
    plan: &Plan,
    in_process: Option<InProcess>,
) -> Result<Box<dyn Driver>, StartError> {
    let selected = plan.checks.iter().filter(|(_, is_selected)| *is_selected);
    let selected: BTreeSet<_> = selected.map(|(check, _)| check.id.clone()).collect();
    let mut cases = plan.user_cases.clone();
    cases.retain(|id, _| selected.contains(id));
    plan.suite.terms().expect("a session reads the contract").start(Launcher {
        settings: settings.clone(),
        environment: Vec::new(),
        in_process,
        selected,
        cases,
        is_replay: plan.replaying,
    })
}

impl Launcher {
    /// The run's secrets. Add those that the contract names.
    pub fn secrets(&self) -> &Secrets {
        &self.settings.secrets
    }

    /// The deadline of one exchange.
    pub fn timeout(&self) -> Duration {
        self.settings.timeout()
    }

    /// Whether the run has `--allow NAME`.
    pub fn allows(&self, name: &str) -> bool {
        self.settings.allows(name)
    }

    /// Whether the check with this ID will be asked for.
    pub fn is_selected(&self, check: &str) -> bool {
        self.selected.contains(check)
    }

    /// Whether the run is of one saved failure, whose [`cases`](Self::cases) are then all to send.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    /// The cases of saved failures and vector files, each with the ID of its check.
    ///
    /// # Panics
    ///
    /// If [`check_case`](super::Contract::check_case) has accepted one that is no `Case`.
    pub fn cases<Case: DeserializeOwned>(&self) -> Vec<(String, Case)> {
        let all =
            self.cases.iter().flat_map(|(id, cases)| cases.iter().map(move |case| (id, case)));
        all.map(|(id, case)| (id.clone(), Case::deserialize(case).expect("checked before the run")))
            .collect()
    }

    /// The `[headers]` of the configuration: each name and value, and whether that is a credential.
    pub fn headers(&self) -> Result<Vec<(String, String, bool)>, Error> {
        let headers = self.settings.read_headers()?.into_iter();
        Ok(headers.map(|header| (header.name.into(), header.value, header.is_credential)).collect())
    }

    /// The target's address, if the settings give it.
    pub fn url(&self) -> Option<&str> {
        self.settings.url.as_deref()
    }

    /// Whether the target is a server, at an address or in this process.
    pub fn is_of_a_server(&self) -> bool {
        self.settings.url.is_some() || self.in_process.is_some()
    }

    /// Whether the settings give a command that starts the target.
    pub fn has_command(&self) -> bool {
        !self.settings.command.is_empty()
    }

    /// Says where the command will listen, so that it need print no ready line.
    pub fn set_url(&mut self, url: String) {
        self.settings.url = Some(url);
    }

    /// Sets an environment variable for the command, and fills in `${NAME}` in its arguments.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        for word in &mut self.settings.command {
            *word = word.replace(&format!("${{{name}}}"), value);
        }
        self.environment.push((name.to_owned().leak(), value.into()));
    }

    /// Unless a shell is to fill it in from our own environment, the command would get it as text.
    fn check_port(&self) -> Result<(), Error> {
        let is_left = self.settings.command.iter().any(|word| word.contains("${PORT}"));
        let problem = r#"the command has ${PORT}, which needs `port = { env = "PORT" }` in the configuration"#;
        if is_left && std::env::var_os("PORT").is_none() {
            Err(Error::new(problem))
        } else {
            Ok(())
        }
    }

    /// Runs `setup`, for a command that speaks on its standard streams.
    pub fn command(&self) -> Result<Command, StartError> {
        if !self.has_command() {
            return Err(Error::new("this suite's target is a command or a `url`").into());
        }
        self.check_port()?;
        let hooks =
            Hooks::set_up(&self.settings, self.environment.clone()).map_err(StartError::Down)?;
        Ok(Command { settings: self.settings.clone(), hooks })
    }

    /// Runs `setup`, and starts the server if there is a command or one in this process. `schemes`
    /// are those that the `url` of a ready line may have.
    pub fn server(&mut self, schemes: &'static [&'static str]) -> Result<Server, StartError> {
        self.check_port()?;
        let we_start_it = self.has_command() || self.in_process.is_some();
        let started = Target::start(&self.settings, self.environment.clone(), schemes, |_| Ok(()));
        let mut target = started.map_err(StartError::Down)?;
        let in_process = self.in_process.take().map(|server| server.start(()));
        let (ready, running) = in_process.transpose().map_err(StartError::Down)?.unzip();
        if let Some(ready) = ready {
            ready.add_secrets_to(&self.settings.secrets);
            let line = Some(ready.to_string());
            target.ready = Ready { line, ..target.ready.clone().over(ready) };
        }
        if target.ready.url.is_none() {
            return Err(Error::new("this suite's target needs a `url`").into());
        }
        let patience = if we_start_it {
            self.settings.startup_timeout()
        } else {
            self.settings.startup_patience()
        };
        Ok(Server { _running: running, target, we_start_it, patience })
    }
}

/// A server that has been started or named. Dropping it stops what was started, and runs `teardown`.
pub struct Server {
    _running: Option<Running>,
    target: Target,
    we_start_it: bool,
    patience: Duration,
}

impl Server {
    /// Where it listens.
    pub fn url(&self) -> &str {
        self.target.ready.url.as_deref().unwrap_or_default()
    }

    /// The JSON that it printed, or `{}`.
    pub fn ready_line(&self) -> &str {
        self.target.ready.line.as_deref().unwrap_or("{}")
    }

    /// Its certificates.
    pub fn tls(&self) -> Tls {
        Tls::of(&self.target.ready)
    }

    /// Whether its state is of no value. Unless that is declared, it is if wirefault started it.
    pub fn is_disposable(&self) -> bool {
        self.target.ready.disposable.unwrap_or(self.we_start_it)
    }

    /// For [`Driver::facts`].
    pub fn facts(&self) -> Facts {
        let transport = self.url().split(':').next().unwrap_or_default().to_ascii_lowercase();
        Facts {
            implementation: self.target.ready.implementation.clone(),
            transport,
            ..Facts::default()
        }
    }

    /// Calls `answers` until it succeeds, for as long as the server may take to come up.
    pub fn await_answer(
        &self,
        mut answers: impl FnMut() -> Result<(), String>,
    ) -> Result<(), StartError> {
        let has_crashed =
            || self.target.process.as_ref().is_some_and(|process| process.has_crashed());
        let mut answer = Ok(());
        deadline::poll(Instant::now() + self.patience, || {
            answer = answers();
            (answer.is_ok() || has_crashed()).then_some(())
        });
        answer.map_err(|cause| StartError::Down(self.explain(&cause)))
    }

    /// `what` happened, with the exit status and the last output of a process that wirefault started.
    pub fn explain(&self, what: &str) -> String {
        self.target.explain(what)
    }
}
