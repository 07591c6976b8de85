//! The driver of a suite that judges a client: wirefault plays the server, one scenario per start.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Broken, Check, Driver, Facts, Finding, InProcess, Job, StartError, Step, SuiteDef, Tally,
    vectors,
};
use crate::report::terminal::count;
use crate::settings::Settings;
use crate::transport::client_task::{Belief, Ending, Visit};
use crate::transport::target::Hooks;
use crate::{Error, Verdict};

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

/// What the protocol's rules make of a visit.
#[derive(Clone)]
pub(crate) struct Played {
    pub visit: Visit,
    pub breaches: Vec<Breach>,
    /// Why the visit does not show what its scenario is for.
    pub doubt: Option<&'static str>,
    /// How the client got its task done in spite of the fault, if it did.
    pub recovery: Option<&'static str>,
}

#[derive(Clone)]
pub(crate) struct Breach {
    pub verdict: Verdict,
    /// A few words that are the same in every run.
    pub observed: &'static str,
    pub summary: String,
}

impl Breach {
    pub fn new(observed: &'static str, summary: impl Into<String>) -> Self {
        Self { verdict: Verdict::Fail, observed, summary: summary.into() }
    }

    pub fn warning(self) -> Self {
        Self { verdict: Verdict::Warn, ..self }
    }

    /// A retry that came before the `wait` that `code` asked for had passed.
    ///
    /// `told` is taken before the refusal is written and `retried` after the retry is read, so load
    /// can only lengthen the gap.
    pub fn of_wait(code: &str, told: Instant, wait: Duration, retried: Instant) -> Option<Self> {
        /// Timers can fire a tick early.
        const TICK: Duration = Duration::from_millis(20);
        let gap = retried.checked_duration_since(told)?;
        let (asked, waited) = (wait.as_millis(), gap.as_millis());
        (gap + TICK < wait).then(|| {
            let summary = format!("{code} asked for {asked} ms, and it retried after {waited} ms.");
            Self::new("retried too early", summary)
        })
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
        return Err(Error::new(problem).into());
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
        let named = self.twin.1.visit.outcome().and_then(|line| line.implementation.clone());
        Facts {
            implementation: self.settings.ready().implementation.or(named),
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

impl Played {
    /// The protocol's breaches, one of each kind, and a crash.
    fn breaches(&self) -> Vec<Breach> {
        let mut breaches = Vec::<Breach>::new();
        for breach in &self.breaches {
            if !breaches.iter().any(|seen| seen.observed == breach.observed) {
                breaches.push(breach.clone());
            }
        }
        if let Ending::Exited(status) = self.visit.ending
            && !status.success()
            && self.visit.line.is_none()
            && self.visit.requests > 0
        {
            let summary = format!("It ended without an outcome line ({status}).");
            breaches.push(Breach::new("crashed", summary));
        }
        breaches
    }

    fn doubt(&self) -> Option<String> {
        let visit = &self.visit;
        let ended = match (visit.ending, &visit.line) {
            (Ending::Exited(status), _) if visit.requests == 0 => format!("it ended ({status})"),
            (Ending::Exited(_), Some(Ok(_))) => return self.doubt.map(String::from),
            (Ending::Exited(_), Some(Err(why))) => format!("its outcome line is wrong: {why}"),
            (Ending::Exited(_), None) => "it ended without an outcome line".into(),
            _ if visit.was_unending && visit.requests > 1 => return self.doubt.map(String::from),
            (Ending::Persisted, _) => "it was stopped because it would not stop sending".into(),
            (Ending::OutOfTime, Some(_)) => "it printed an outcome and did not exit".into(),
            (Ending::OutOfTime, None) => "it timed out".into(),
        };
        Some(match (visit.requests, &visit.objection) {
            (0, Some(objection)) => format!("it sent no valid request ({objection}), and {ended}"),
            (0, None) if visit.connections == 0 => format!("it never connected, and {ended}"),
            (0, None) => format!("it never sent its task, and {ended}"),
            _ => ended,
        })
    }

    fn with_output(&self, what: &str) -> String {
        match self.visit.output.as_str() {
            "" => what.into(),
            output => format!("{what}\nIts last output:\n{output}"),
        }
    }

    fn tally<S: Scenario>(&self, check: &Check, scenario: S) -> Tally {
        let (name, visit) = (word(scenario), &self.visit);
        let mut tally = Tally::default();
        tally.codes.extend(visit.belief().map(word));
        for Breach { verdict, observed, summary } in self.breaches() {
            let finding = Finding {
                verdict,
                received: (!visit.output.is_empty()).then(|| visit.output.clone()),
                ..Finding::new(&name, summary, observed)
            };
            tally.findings.push(finding.traced(visit.trace.clone()).saving(&Case { scenario }));
        }
        let doubt = self.doubt();
        tally.cases = u64::from(doubt.is_none() || !tally.findings.is_empty());
        if tally.findings.iter().any(|finding| finding.verdict == Verdict::Fail) {
            return tally;
        }
        let requests = count(visit.requests as u64, "request");
        match (doubt, self.recovery, visit.belief()) {
            (Some(doubt), ..) => tally.unproven.extend([format!("{name}: {doubt}")]),
            (_, Some(how), _) => tally.notes.extend([format!("{name}: recovered by {how}")]),
            (_, _, belief) if check.profile == RECOVERY => {
                let choice = match belief {
                    Some(Belief::Succeeded) => "waited instead of acting".into(),
                    _ => format!("gave up after {requests}"),
                };
                tally.not_offered =
                    Some(format!("it {choice}, which is allowed; no recovery was shown"));
            }
            (_, _, Some(Belief::Succeeded)) => {}
            (_, _, Some(_)) => tally.notes.extend([format!("{name}: stopped after {requests}")]),
            (_, _, None) => tally.notes.extend([format!("{name}: still trying after {requests}")]),
        }
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_a_lower_bound_less_a_tick_and_binds_nothing_sent_before_it() {
        let (sent, millis) = (Instant::now(), Duration::from_millis);
        let told = sent + millis(1);
        let is_early = |retried| Breach::of_wait("busy", told, millis(1200), retried).is_some();
        assert!(is_early(told) && is_early(told + millis(1179)));
        assert!(!is_early(told + millis(1180)) && !is_early(told + millis(600_000)));
        assert!(!is_early(sent));
    }
}
