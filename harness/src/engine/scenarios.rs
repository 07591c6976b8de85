//! The driver of a suite that judges a client: wirefault plays the server, one scenario per start.

mod played;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Broken, Check, Driver, Facts, InProcess, Job, StartError, Step, SuiteDef, Tally, vectors,
};
use crate::Error;
use crate::settings::Settings;
use crate::transport::target::Hooks;
pub(crate) use played::{Breach, Played};

/// The profile of checks that a client may sit out by giving up.
pub(crate) const RECOVERY: &str = "recovery";
/// Scenarios share nothing, so there are enough lanes for checks to seldom queue in one.
const LANES: usize = 256;

/// What a scripted server does during one start of the client.
pub(crate) trait Scenario:
    Copy + PartialEq + Serialize + DeserializeOwned + Sync + 'static
{
    const TRANSPORT: &'static str;
    /// The scenario without a fault. No other counts unless the client gets this one right.
    const TWIN: Self;

    /// Every check, with the scenarios that are its cases.
    fn table() -> &'static [(Check, &'static [Self])];

    /// An error means that the server or the client could not be started.
    fn play(self, settings: &Settings) -> Result<Played, String>;
}

/// The suite whose scenarios are `S`.
pub(crate) const fn suite<S: Scenario>(
    name: &'static str,
    link: fn(&str) -> Option<String>,
    #[cfg(feature = "reference")] reference: super::Reference,
) -> SuiteDef {
    SuiteDef {
        name,
        checks: checks::<S>,
        link,
        lanes: LANES,
        allowances: &[],
        vector_folders: &[],
        check_vectors: check_vectors::<S>,
        own_keys: &[],
        check_own_keys: |_| Ok(()),
        start: start::<S>,
        #[cfg(feature = "reference")]
        reference,
    }
}

/// A case of a client suite, as `replay` reads it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case<S> {
    scenario: S,
}

fn word(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().into()
}

fn scenarios_of<S: Scenario>(check: &str) -> &'static [S] {
    S::table().iter().find(|(own, _)| own.id == check).map_or(&[], |(_, scenarios)| scenarios)
}

fn checks<S: Scenario>() -> Vec<&'static Check> {
    S::table().iter().map(|(check, _)| check).collect()
}

fn check_vectors<S: Scenario>(check: &str, text: &str) -> Result<(), String> {
    let cases = vectors::parse_as::<Case<S>>(text)?;
    let foreign = cases.iter().find(|case| !scenarios_of::<S>(check).contains(&case.scenario));
    foreign.map_or(Ok(()), |case| Err(format!("{check} has no scenario {}", word(case.scenario))))
}

fn start<S: Scenario>(
    settings: &Settings,
    in_process: Option<InProcess>,
) -> Result<Box<dyn Driver>, StartError> {
    if settings.url.is_some() || settings.socket.is_some() || in_process.is_some() {
        let problem =
            "wirefault starts a client itself: give its command after `--`, and no address";
        let address = settings.socket.clone().or(settings.url.clone().map(Into::into));
        return Err(Error::new(problem).about(address.unwrap_or_default()).into());
    }
    let hooks = Hooks::set_up(settings, Vec::new()).map_err(StartError::Down)?;
    let twin = S::TWIN.play(settings).map_err(StartError::Down)?;
    Ok(Box::new(Client { settings: settings.clone(), twin: (S::TWIN, twin), _hooks: hooks }))
}

struct Client<S> {
    settings: Settings,
    twin: (S, Played),
    _hooks: Hooks,
}

impl<S: Scenario> Client<S> {
    fn case(&self, check: &Check, scenario: S) -> Tally {
        let (twin, of_twin) = &self.twin;
        let played = if scenario == *twin {
            Ok(of_twin.clone())
        } else if of_twin.breaches().is_empty() {
            scenario.play(&self.settings)
        } else {
            Err("it broke a rule when the server made no trouble, so nothing else counts".into())
        };
        played.map_or_else(Tally::unproven, |played| played.tally(check, scenario))
    }
}

impl<S: Scenario> Driver for Client<S> {
    fn facts(&self) -> Facts {
        Facts {
            implementation: self
                .twin
                .1
                .visit
                .outcome()
                .and_then(|line| line.implementation.clone()),
            transport: S::TRANSPORT.into(),
            ..Facts::default()
        }
    }

    fn not_offered(&self, _: &Check) -> Option<String> {
        None
    }

    fn run(&self, job: &Job) -> Tally {
        let scenarios = scenarios_of::<S>(job.check.id).iter();
        let cases = job.cases(|| scenarios.map(|&scenario| Case { scenario }).collect());
        cases.into_iter().map(|case| self.case(job.check, case.scenario)).collect()
    }

    fn gone(&self) -> Option<String> {
        let twin = &self.twin.1;
        let doubt = twin.doubt().filter(|_| twin.breaches().is_empty())?;
        Some(twin.with_output(&format!("with a server that made no trouble, {doubt}")))
    }

    fn diagnose(&self) -> Vec<Step> {
        let twin = &self.twin.1;
        let problem = twin.breaches().first().map(|breach| breach.summary.clone()).or(twin.doubt());
        let step = |name, holds: bool, seen: &str, likely_cause: &str| Step {
            name,
            outcome: holds.then(|| seen.into()).ok_or_else(|| Broken {
                what: twin.with_output(problem.as_deref().unwrap_or_default()),
                likely_cause: likely_cause.into(),
            }),
        };
        vec![
            step(
                "connect",
                twin.visit.connections + twin.visit.requests > 0,
                "it reached the scripted server",
                "the client must read the file that WIREFAULT_TASK names, and connect to the \
                 address in it. If it is only slow to start, raise --startup-timeout.",
            ),
            step(
                "request",
                twin.visit.requests > 0,
                "its request was valid",
                "the client must send the task as it is given, under the identity that comes with it.",
            ),
            step(
                "outcome",
                problem.is_none(),
                "it reported success and exited",
                "the client must send the task once, wait for the answer, print \
                 {\"outcome\": \"succeeded\"} on one line of stdout, and exit.",
            ),
        ]
    }
}
