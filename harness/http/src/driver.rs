//! Works through a contract's [`Schedule`] as the runner asks for its checks.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use wirefault_core::contract::{Driver, Facts, Launcher, Step as Diagnosis};
use wirefault_core::{Check, Job, Tally};

use crate::checks::list::{Kind, Planned, Schedule, Step, Work};
use crate::checks::{
    Outcome, alike, credentials, derived, fails, generated, idempotency, rate_limit, timing,
};
use crate::contract::change::Change;
use crate::contract::{Contract, Route};
use crate::diagnose;
use crate::profiles::{NEEDS_WRITES, TIMING, WRITES};
use crate::rules::Rule;
use crate::tester::{Api, Case, Tester, unknown_route};

pub struct HttpDriver {
    contract: Arc<Contract>,
    schedule: Schedule,
    /// By a check's ID: its index, and that of its last step.
    places: HashMap<String, (usize, usize)>,
    /// By index: whether its requests are sent.
    is_wanted: Vec<bool>,
    /// The changes of saved failures and of the user's vectors, by the ID of their check.
    changes: Vec<(String, String, Change)>,
    is_replay: bool,
    may_write: bool,
    may_time: bool,
    progress: Mutex<Progress>,
}

struct Progress {
    tester: Tester,
    has_begun: bool,
    next_step: usize,
    outcomes: HashMap<usize, Outcome>,
    /// The routes whose request worked, and that so get derived and generated changes.
    sound_routes: HashSet<usize>,
    has_compared_basic: bool,
}

/// A route of the contract, a path of its `state`, or the unknown route.
pub fn with_route<T>(
    contract: &Contract,
    key: &str,
    act: impl FnOnce(&Route) -> T,
) -> Result<T, String> {
    let unknown = unknown_route(contract);
    let mut all = contract.routes.iter().chain(&contract.state).chain([&unknown]);
    wirefault_core::contract::known("route", key, all.clone().map(|route| route.key.as_str()))?;
    Ok(act(all.find(|route| route.key == key).expect("it is known")))
}

impl HttpDriver {
    pub fn new(api: Api, launcher: &Launcher) -> Self {
        let (contract, may_write, may_time) =
            (Arc::clone(&api.contract), api.may_write, launcher.allows(TIMING));
        let schedule = Schedule::of(&contract);
        let (mut changes, mut named) = (Vec::new(), HashSet::new());
        for (id, case) in launcher.cases() {
            match case {
                Case::Check { check } => drop(named.insert(check)),
                Case::Change { route, change } => changes.push((id, route, change)),
            }
        }
        // A filter that picks no route leaves the checks of all routes nothing to judge, unless all are sent.
        let is_selected = |planned: &Planned| launcher.is_selected(&planned.id);
        let sends_all = !launcher.is_replay()
            && !schedule.checks.iter().any(|one| one.route.is_some() && is_selected(one));
        let is_wanted = |planned: &Planned| {
            let is_needed = planned.route.is_some() && (sends_all || named.contains(&planned.id));
            (is_selected(planned) || is_needed)
                && why_not_offered(&planned.check, planned, &contract, may_write, may_time)
                    .is_none()
        };
        let ids = schedule.checks.iter().map(|planned| planned.id.clone());
        Self {
            places: ids.zip(schedule.last_steps().into_iter().enumerate()).collect(),
            is_wanted: schedule.checks.iter().map(is_wanted).collect(),
            progress: Mutex::new(Progress {
                tester: Tester::new(api),
                has_begun: false,
                next_step: 0,
                outcomes: HashMap::new(),
                sound_routes: HashSet::new(),
                has_compared_basic: false,
            }),
            is_replay: launcher.is_replay(),
            contract,
            schedule,
            changes,
            may_write,
            may_time,
        }
    }

    /// A check that panics is unproven, and the others go on.
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// The unknown route, and the user's own changes while every fixture is still there.
    fn begin(&self, progress: &mut Progress) {
        let Progress { tester, outcomes, .. } = progress;
        if !self.is_replay || !self.changes.is_empty() {
            tester.try_unknown_route(self.is_replay);
        }
        for (id, key, change) in &self.changes {
            let rule = Rule::ALL.into_iter().find(|rule| rule.about().id == id);
            let send = |route: &Route| {
                if self.contract.routes.iter().any(|own| own.key == route.key)
                    && *change != Change::default()
                {
                    tester.confirm(route)?;
                }
                match rule {
                    Some(_) => {
                        derived::send(tester, route, change.clone()).map(|_| Tally::default())
                    }
                    None => Ok(generated::send(tester, route, change.clone())),
                }
            };
            let tally = with_route(&self.contract, key, send).flatten().unwrap_or_else(|reason| {
                if tester.is_reported(&reason) { Tally::default() } else { Tally::unproven(reason) }
            });
            match rule {
                Some(rule) => tester.remark(rule, tally),
                None => outcomes.entry(self.places[id].0).or_default().merge(tally.into()),
            }
        }
    }

    /// Takes the steps before the one with the index `end`.
    fn advance(&self, progress: &mut Progress, end: usize, job: &Job) {
        if !std::mem::replace(&mut progress.has_begun, true) {
            self.begin(progress);
        }
        while progress.next_step < end {
            let step = self.schedule.steps[progress.next_step];
            progress.next_step += 1;
            if self.is_wanted[step.check] {
                progress.tester.check.clone_from(&self.schedule.checks[step.check].id);
                let mut outcome = progress.outcomes.remove(&step.check).unwrap_or_default();
                if let Err(reason) = self.take(step, progress, &mut outcome, job) {
                    outcome.settle(Err(reason));
                }
                progress.outcomes.insert(step.check, outcome);
            }
        }
    }

    fn take(
        &self,
        step: Step,
        progress: &mut Progress,
        outcome: &mut Outcome,
        job: &Job,
    ) -> Result<(), String> {
        let Progress { tester, sound_routes, has_compared_basic, .. } = progress;
        let Planned { kind, route: index, .. } = self.schedule.checks[step.check];
        let Some(index) = index else {
            let is_of_logins = kind == Kind::GeneratedLogins;
            let routes = self.contract.routes.iter().enumerate();
            let routes = routes.filter(|(index, route)| {
                sound_routes.contains(index) && route.takes_a_password() == is_of_logins
            });
            let routes: Vec<_> = routes.map(|(_, route)| route).collect();
            outcome.tally.merge(generated::run(tester, job, &routes));
            return Ok(());
        };
        let route = &self.contract.routes[index];
        let is_sound = sound_routes.contains(&index);
        let has_credentials = self.may_write && is_sound && self.contract.sender(route).is_some();
        match (step.work, kind) {
            (Work::Delete, _) => outcome.settle(tester.delete(route)),
            (Work::SpoiledRequests, _) => {
                tester.confirm(route)?;
                sound_routes.insert(index);
                outcome.tally.merge(derived::spoil_request(tester, route));
            }
            (Work::SpoiledValues, _) if is_sound => {
                outcome.tally.merge(derived::spoil_values(tester, route));
                outcome.tally.merge(derived::still_works(tester, route)?);
                tester.confirm(route)?;
            }
            (Work::WrongTokens, _) if has_credentials && !tester.has_basic_login() => {
                credentials::send_wrong(tester, route)
            }
            (Work::BasicLogins, _) if has_credentials && tester.has_basic_login() => {
                credentials::compare_basic(
                    tester,
                    route,
                    !std::mem::replace(has_compared_basic, true),
                );
            }
            (Work::WrongPasswords, _) if has_credentials && tester.has_basic_login() => {
                credentials::send_wrong(tester, route)
            }
            (Work::Whole, Kind::RateLimit) => {
                let (limit, at) = route.rate_limit.expect("the check exists only with it");
                outcome.tally.merge(rate_limit::run(tester, route, limit, at)?);
            }
            (Work::Whole, _) => {
                tester.confirm(route)?;
                outcome.merge(declared(tester, route, kind)?);
                if route.method != "DELETE" {
                    outcome.settle(tester.confirm(route));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn declared(tester: &mut Tester, route: &Route, kind: Kind) -> Result<Outcome, String> {
    match (kind, &route.idempotency) {
        (Kind::Fails(index), _) => fails::run(tester, route, &route.fails[index]),
        (Kind::Alike(index), _) => alike::run(tester, route, &route.alike[index]),
        (Kind::Timing(index), _) => Ok(timing::run(tester, route, &route.alike[index]).into()),
        (Kind::Idempotency(trial), Some(rule)) => {
            idempotency::run(tester, route, rule, trial).map(Outcome::from)
        }
        _ => unreachable!("the schedule gives the other kinds steps of their own"),
    }
}

fn why_not_offered(
    check: &Check,
    planned: &Planned,
    contract: &Contract,
    may_write: bool,
    may_time: bool,
) -> Option<String> {
    let route = planned.route.map(|index| &contract.routes[index]);
    let writes = check.profile() == WRITES || route.is_some_and(Route::needs_writes);
    match check.profile() {
        TIMING if !may_time => Some("it is opt-in; run with --allow timing".into()),
        _ => (writes && !may_write).then(|| NEEDS_WRITES.into()),
    }
}

impl Driver for HttpDriver {
    fn facts(&self) -> Facts {
        self.progress().tester.api.server.facts()
    }

    fn not_offered(&self, check: &Check) -> Option<String> {
        match self.places.get(check.id()) {
            Some((index, _)) => why_not_offered(
                check,
                &self.schedule.checks[*index],
                &self.contract,
                self.may_write,
                self.may_time,
            ),
            None => (check.profile() == WRITES && !self.may_write).then(|| NEEDS_WRITES.into()),
        }
    }

    fn is_turned_off(&self, _check: &Check) -> bool {
        true
    }

    fn left_out(&self) -> Option<String> {
        let routes = &self.contract.routes;
        let writing = routes.iter().filter(|route| route.needs_writes()).count();
        let what = format!(
            "wrong credentials, wrong methods, and the {writing} of {} routes that write or take a password",
            routes.len()
        );
        (!self.may_write).then(|| format!("{what}, as {NEEDS_WRITES}"))
    }

    fn run(&self, job: &Job) -> Tally {
        let mut progress = self.progress();
        let id = job.check().id();
        if let Some(&(index, last_step)) = self.places.get(id) {
            self.advance(&mut progress, last_step + 1, job);
            return progress.outcomes.remove(&index).unwrap_or_default().tally;
        }
        self.advance(&mut progress, self.schedule.steps.len(), job);
        let rule = Rule::ALL.into_iter().find(|rule| rule.about().id == id).expect("it is ours");
        let tally = progress.tester.tally(rule);
        match rule.about().without_a_case {
            reason if tally.is_empty() && !reason.is_empty() => Tally::ruled_out(reason),
            _ => tally,
        }
    }

    fn gone(&self) -> Option<String> {
        self.progress().tester.gone.clone()
    }

    fn problems(&self) -> Vec<String> {
        let has_route = self
            .schedule
            .checks
            .iter()
            .zip(&self.is_wanted)
            .any(|(one, is_wanted)| one.route.is_some() && *is_wanted);
        let problem = format!("no route could be tested, as {NEEDS_WRITES}");
        Vec::from_iter((!has_route && !self.may_write && !self.is_replay).then_some(problem))
    }

    fn diagnose(&self) -> Vec<Diagnosis> {
        diagnose::steps(&mut self.progress().tester)
    }
}
