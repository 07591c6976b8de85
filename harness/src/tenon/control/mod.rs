//! The `tenon` suite: probes a control plane through its socket.

mod caller;
mod case;
mod checks;
mod declared;
mod ledger;
mod outage;
mod plane;
mod reply;
mod safety;
mod startup;
mod strikes;
mod survey;

use std::sync::OnceLock;

use wirefault_core::runner::{Broken, Definition, Driver, Facts, StartError, Step};
use wirefault_core::settings::{Implementation, PathSetting, Settings};
use wirefault_core::{Check, Error, Job, Tally};

use self::caller::Caller;
use self::checks::Need;
use self::outage::NO_CORE_INTENTS;
use self::plane::Plane;
use self::startup::Startup;
use self::survey::Survey;
use crate::common::BuiltIn;
use crate::common::vectors::contents_of;
use crate::tenon::wire;

const VECTORS: &str = "errors/tenon";

/// A `tenon-cli` binary to test beside the socket.
pub(crate) const CLI: PathSetting = PathSetting { key: "cli", variable: None };

// One request at a time leaves a desktop's other clients their slots, and blames a crash on the right case.
pub(crate) const SUITE: BuiltIn = BuiltIn {
    definition: || Definition {
        allowances: safety::ALLOWANCES,
        vectors: contents_of(&[VECTORS]),
        check_vectors: checks::check_vectors,
        target_keys: &["socket", "disposable"],
        paths: &[CLI],
        own_keys: declared::KEYS,
        check_own_keys: |text| toml::from_str::<declared::Declared>(text).map(drop),
        ..Definition::new("tenon", checks::TABLE.checks())
    },
    start,
    #[cfg(feature = "cli")]
    link: super::link,
    #[cfg(feature = "cli")]
    reference: super::reference::REFERENCE,
};

/// A control plane that is serving, and what is known of it.
struct Run {
    plane: Plane,
    startup: Startup,
    survey: Survey,
    /// Several checks judge one filling of the connection cap.
    overload: OnceLock<checks::Overload>,
}

fn start(settings: &Settings) -> Result<Box<dyn Driver>, StartError> {
    if settings.url.is_some() {
        let problem = "a Tenon control plane is reached by --socket, or by a command after `--`";
        return Err(Error::new(problem).about(settings.url.as_deref().unwrap_or_default()).into());
    }
    if let Some(path) = settings.path(CLI).filter(|path| !path.is_file()) {
        return Err(Error::of_path(path, "is not a file; --cli takes the path of tenon-cli").into());
    }
    let plane = Plane::start(settings).map_err(StartError::Down)?;
    let startup = Startup::watch(&plane, settings)
        .map_err(|cause| StartError::Down(plane.explain(&cause)))?;
    let survey = Survey::take(&plane, &startup);
    Ok(Box::new(Run { plane, startup, survey, overload: OnceLock::new() }))
}

impl Driver for Run {
    fn facts(&self) -> Facts {
        let from_ping =
            |version: &String| Implementation { name: "Tenon".into(), version: version.clone() };
        let named = self.plane.target.ready.implementation.clone();
        Facts {
            implementation: named.or(self.survey.version.as_ref().map(from_ping)),
            transport: "unix".into(),
            ..Facts::default()
        }
    }

    fn not_offered(&self, check: &Check) -> Option<String> {
        let declared = &self.plane.declared;
        let unless = |offered: bool, reason: &str| (!offered).then(|| reason.to_owned());
        checks::needs(check).iter().find_map(|need| match *need {
            Need::Allowance(name) => self.plane.withholds(name),
            Need::Prompts => unless(
                declared.prompts,
                "set `prompts = true` if permission prompts are on and unattended",
            ),
            Need::Terminal | Need::SlowStart if self.survey.found_no_core_intents => {
                Some(NO_CORE_INTENTS.into())
            }
            Need::Terminal => unless(
                self.survey.terminal.is_some(),
                "the active pane is no live terminal; open one",
            ),
            Need::SlowStart => {
                unless(self.startup.was_seen(), "it was already serving when first asked")
            }
            Need::HiddenIntent => self
                .plane
                .withholds(safety::PROMPT)
                .filter(|_| self.survey.listed.contains(wire::GET_SECRET)),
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

    fn run(&self, job: &Job) -> Tally {
        let tally = checks::run(self, job);
        if tally.unproven.iter().any(|reason| reason.contains(NO_CORE_INTENTS)) {
            self.plane.note_problem(outage::EXPLANATION);
        }
        tally
    }

    fn problems(&self) -> Vec<String> {
        self.plane.problems()
    }

    fn gone(&self) -> Option<String> {
        self.plane.gone()
    }

    fn diagnose(&self) -> Vec<Step> {
        let caller = Caller::unrecorded(&self.plane);
        let mut steps =
            vec![Step { name: "connect", outcome: Ok(self.plane.socket.display().to_string()) }];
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
