//! The control plane, as the runner sees it.

use std::sync::OnceLock;

use wirefault_core::runner::{Broken, Driver, Facts, StartError, Step};
use wirefault_core::settings::{Implementation, Settings};
use wirefault_core::{Check, Error, Job, Tally};

use super::Need;
use super::busy::Overload;
use crate::tenon::control::caller::{self, Caller};
use crate::tenon::control::declared::CLI;
use crate::tenon::control::discovery::Discovery;
use crate::tenon::control::outage::{self, NO_CORE_INTENTS};
use crate::tenon::control::startup::Startup;
use crate::tenon::control::target::Target;
use crate::tenon::control::{case, safety};
use crate::tenon::wire;

/// A control plane that is serving, and what is known of it.
pub(super) struct Run {
    pub target: Target,
    pub startup: Startup,
    pub discovery: Discovery,
    /// Several checks judge one filling of the connection cap.
    pub overload: OnceLock<Overload>,
}

pub(in crate::tenon::control) fn start(settings: &Settings) -> Result<Box<dyn Driver>, StartError> {
    if settings.url.is_some() {
        let problem = "a Tenon control plane is reached by --socket, or by a command after `--`";
        return Err(Error::new(problem).about(settings.url.as_deref().unwrap_or_default()).into());
    }
    if let Some(path) = settings.path(CLI).filter(|path| !path.is_file()) {
        return Err(Error::of_path(path, "is not a file; --cli takes the path of tenon-cli").into());
    }
    let target = Target::start(settings).map_err(StartError::Down)?;
    let startup = Startup::watch(&target, settings)
        .map_err(|cause| StartError::Down(target.explain(&cause)))?;
    let discovery = Discovery::take(&target, &startup);
    Ok(Box::new(Run { target, startup, discovery, overload: OnceLock::new() }))
}

impl Driver for Run {
    fn facts(&self) -> Facts {
        let from_ping =
            |version: &String| Implementation { name: "Tenon".into(), version: version.clone() };
        let named = self.target.launched.ready.implementation.clone();
        Facts {
            implementation: named.or(self.discovery.version.as_ref().map(from_ping)),
            transport: "unix".into(),
            ..Facts::default()
        }
    }

    fn not_offered(&self, check: &Check) -> Option<String> {
        let declared = &self.target.declared;
        let unless = |offered: bool, reason: &str| (!offered).then(|| reason.to_owned());
        super::needs(check).iter().find_map(|need| match *need {
            Need::Allowance(name) => self.target.withholds(name),
            Need::Prompts => unless(
                declared.prompts,
                "set `prompts = true` if permission prompts are on and unattended",
            ),
            Need::Terminal | Need::SlowStart if self.discovery.found_no_core_intents => {
                Some(NO_CORE_INTENTS.into())
            }
            Need::Terminal => unless(
                self.discovery.terminal.is_some(),
                "the active pane is no live terminal; open one",
            ),
            Need::SlowStart => {
                unless(self.startup.was_seen(), "it was already serving when first asked")
            }
            Need::HiddenIntent => self
                .target
                .withholds(safety::PROMPT)
                .filter(|_| self.discovery.listed.contains(wire::GET_SECRET)),
            Need::Cli => unless(declared.cli.is_some(), "give --cli PATH"),
            Need::Secrets => unless(
                !declared.secrets.is_empty(),
                "set `secrets` to values that no error may hold",
            ),
            Need::Keyed => {
                unless(declared.keyed.is_some(), "set `keyed` to a call of a keyed intent")
            }
            Need::Declined => unless(
                declared.declined.is_some(),
                "set `declined` to a call that a person will decline",
            ),
            Need::Unanswered => {
                unless(declared.unanswered.is_some(), "set `unanswered` to a call that always asks")
            }
        })
    }

    fn is_turned_off(&self, check: &Check) -> bool {
        super::needs(check).iter().any(|need| match *need {
            Need::Allowance(name) => self.target.withholds(name).is_some(),
            Need::Cli => self.target.declared.cli.is_none(),
            _ => false,
        })
    }

    fn run(&self, job: &Job) -> Tally {
        let tally = super::run(self, job);
        if tally.unproven.iter().any(|reason| reason.contains(NO_CORE_INTENTS)) {
            self.target.note_problem(outage::EXPLANATION);
        }
        tally
    }

    fn problems(&self) -> Vec<String> {
        self.target.problems()
    }

    fn gone(&self) -> Option<String> {
        self.target.gone()
    }

    fn diagnose(&self) -> Vec<Step> {
        let caller = Caller::unrecorded(&self.target);
        let mut steps =
            vec![Step { name: "connect", outcome: Ok(self.target.socket.display().to_string()) }];
        let calls = [
            (
                "ping",
                wire::ping(),
                "It does not speak control protocol v3: one JSON line in, one out.",
            ),
            (
                "intent.list",
                wire::list(),
                "Its catalogue is not loaded, or its core provider is quarantined.",
            ),
            (
                "intent.send",
                case::valid_send(),
                "Its core provider is missing or quarantined; relaunch the app.",
            ),
        ];
        for (name, request, likely_cause) in calls {
            let outcome = caller.accepted(name, &request).map(|_| "accepted".into());
            let broken = |stop: caller::Stop| Broken {
                what: stop.to_string(),
                likely_cause: likely_cause.into(),
            };
            steps.push(Step { name, outcome: outcome.map_err(broken) });
            if steps.last().is_some_and(|step| step.outcome.is_err()) {
                break;
            }
        }
        steps
    }
}
