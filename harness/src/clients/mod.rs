//! The driver of a suite that judges a client: wirefault plays the server, one scenario per start.

pub(crate) mod client_run;
mod jobs;
mod result;

use std::marker::PhantomData;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use wirefault_core::check::Table;
use wirefault_core::launch::Hooks;
use wirefault_core::runner::{Broken, Definition, Driver, Facts, StartError, Step, vectors};
use wirefault_core::settings::Settings;
use wirefault_core::support::interrupt;
use wirefault_core::{Check, Error, Job, Tally};

use self::jobs::Jobs;
pub(crate) use self::result::{ScenarioResult, retried_too_early};

/// The profile of checks that a client may sit out by giving up.
pub(crate) const RECOVERY: &str = "recovery";
/// Scenarios share nothing, so there are enough lanes for checks to seldom queue in one.
const LANES: usize = 256;

/// The waits that one start of [`Scenario::REPEATED_WAITS`] asks for. Each is long beside a timer's
/// tolerance, and they differ, so that a client cannot reuse the first.
pub(crate) const REPEATED_WAITS: [Duration; 4] = [
    Duration::from_millis(350),
    Duration::from_millis(450),
    Duration::from_millis(400),
    Duration::from_millis(500),
];
/// How often all of those waits are timed. Jitter of ±50% shortens nearly every second wait by
/// more than the tolerance, so it escapes 16 of them about once in 10,000 runs.
const ROUNDS_OF_WAITS: usize = 4;

/// What a scripted server does during one start of the client.
pub(crate) trait Scenario:
    Copy + PartialEq + Serialize + DeserializeOwned + Sync + 'static
{
    const TRANSPORT: &'static str;
    /// The scenario without a fault. No other counts unless the client gets this one right.
    const WITHOUT_FAULT: Self;
    /// The scenario that asks for each of [`REPEATED_WAITS`] in turn.
    const REPEATED_WAITS: Self;

    /// Every check, with the scenarios that are its cases.
    fn table() -> &'static Table<(Check, &'static [Self])>;

    /// An error means that the server or the client could not be started.
    fn run(self, settings: &Settings) -> Result<ScenarioResult, String>;
}

/// The suite whose scenarios are `S`.
pub(crate) fn definition<S: Scenario>(name: &str) -> Definition {
    Definition {
        lanes: LANES,
        check_vectors: check_vectors::<S>,
        ..Definition::new(name, S::table().checks())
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

fn scenarios_of<S: Scenario>(check: &Check) -> &'static [S] {
    S::table().row(check).1
}

fn check_vectors<S: Scenario>(check: &Check, text: &str) -> Result<(), String> {
    let cases = vectors::parse_as::<Case<S>>(text)?;
    let foreign = cases.iter().find(|case| !scenarios_of::<S>(check).contains(&case.scenario));
    foreign
        .map_or(Ok(()), |case| Err(format!("{} has no scenario {}", check.id, word(case.scenario))))
}

pub(crate) fn start<S: Scenario>(settings: &Settings) -> Result<Box<dyn Driver>, StartError> {
    if settings.url.is_some() || settings.socket.is_some() {
        let problem =
            "wirefault starts a client itself: give its command after `--`, and no address";
        let address = settings.socket.clone().or(settings.url.clone().map(Into::into));
        return Err(Error::new(problem).about(address.unwrap_or_default()).into());
    }
    let hooks = Hooks::set_up(settings, Vec::new()).map_err(StartError::Down)?;
    let without_fault = S::WITHOUT_FAULT.run(settings).map_err(StartError::Down)?;
    let jobs = Jobs::new(settings.jobs());
    Ok(Box::new(Client {
        settings: settings.clone(),
        without_fault,
        scenarios: PhantomData::<S>,
        jobs,
        _hooks: hooks,
    }))
}

struct Client<S> {
    settings: Settings,
    without_fault: ScenarioResult,
    scenarios: PhantomData<S>,
    jobs: Jobs,
    _hooks: Hooks,
}

impl<S: Scenario> Client<S> {
    fn case(&self, check: &Check, scenario: S) -> Tally {
        let result = if scenario == S::WITHOUT_FAULT {
            Ok(self.without_fault.clone())
        } else if !self.without_fault.findings().is_empty() {
            Err("it broke a rule when the server made no trouble, so nothing else counts".into())
        } else if scenario == S::REPEATED_WAITS {
            self.worst_round_of_waits()
        } else {
            self.run(scenario)
        };
        result.map_or_else(Tally::unproven, |result| result.tally(check, scenario))
    }

    fn run(&self, scenario: S) -> Result<ScenarioResult, String> {
        self.jobs.in_turn(|| match interrupt::requested() {
            true => Err("the run was interrupted".into()),
            false => scenario.run(&self.settings),
        })
    }

    fn worst_round_of_waits(&self) -> Result<ScenarioResult, String> {
        let rounds = self.jobs.side_by_side(&[(); ROUNDS_OF_WAITS], |()| self.round_of_waits());
        let rounds: Vec<_> = rounds.into_iter().collect::<Result<_, _>>()?;
        let badness = |result: &ScenarioResult| (result.fails(), !result.is_clean());
        Ok(rounds.into_iter().max_by_key(badness).expect("there are rounds"))
    }

    /// A client that allows itself few retries is started again, so that it is timed as often as any.
    fn round_of_waits(&self) -> Result<ScenarioResult, String> {
        let mut timed = 0;
        loop {
            let result = self.run(S::REPEATED_WAITS)?;
            let retries = result.client_run.requests.saturating_sub(1);
            timed += retries;
            if retries == 0 || timed >= REPEATED_WAITS.len() || !result.is_clean() {
                return Ok(result);
            }
        }
    }
}

impl<S: Scenario> Driver for Client<S> {
    fn facts(&self) -> Facts {
        Facts {
            implementation: self
                .without_fault
                .client_run
                .outcome()
                .and_then(|line| line.implementation.clone()),
            transport: S::TRANSPORT.into(),
            ..Facts::default()
        }
    }

    fn run(&self, job: &Job) -> Tally {
        let scenarios = scenarios_of::<S>(job.check).iter();
        let cases = job.cases(|| scenarios.map(|&scenario| Case { scenario }).collect());
        let check = job.check;
        self.jobs.side_by_side(&cases, |case| self.case(check, case.scenario)).into_iter().collect()
    }

    fn gone(&self) -> Option<String> {
        let without_fault = &self.without_fault;
        let doubt = without_fault.doubt().filter(|_| without_fault.findings().is_empty())?;
        Some(without_fault.with_output(&format!("with a server that made no trouble, {doubt}")))
    }

    fn diagnose(&self) -> Vec<Step> {
        let without_fault = &self.without_fault;
        let problem = without_fault
            .findings()
            .first()
            .map(|finding| finding.summary.clone())
            .or(without_fault.doubt());
        let step = |name, holds: bool, seen: &str, likely_cause: &str| Step {
            name,
            outcome: holds.then(|| seen.into()).ok_or_else(|| Broken {
                what: without_fault.with_output(problem.as_deref().unwrap_or_default()),
                likely_cause: likely_cause.into(),
            }),
        };
        vec![
            step(
                "connect",
                without_fault.client_run.connections + without_fault.client_run.requests > 0,
                "it reached the scripted server",
                "the client must read the file that WIREFAULT_TASK names, and connect to the \
                 address in it. If it is only slow to start, raise --startup-timeout.",
            ),
            step(
                "request",
                without_fault.client_run.requests > 0,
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
