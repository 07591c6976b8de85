//! Runs a plan against a target.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant, SystemTime};

use super::model::RunFacts;
use super::{
    CheckReport, Driver, Facts, Plan, Progress, Report, Skip, Start, StartError, VERSION, digest,
    judge,
};
use crate::check::{Check, Job, Schedule, Tally};
use crate::settings::{Implementation, Settings};
use crate::support::lanes::{Limit, Needs, Slot, in_lanes};
use crate::support::turns::{Turn, in_turns};
use crate::support::{Error, interrupt};

const INTERRUPTED: &str = "the run was interrupted";
/// The most characters of an implementation's name or version that a report keeps.
const LONGEST_NAME: usize = 200;

/// Runs on threads of its own, so the caller may be inside an async runtime.
pub(crate) fn run(
    plan: &Plan,
    settings: &Settings,
    start: Start,
    progress: &dyn Progress,
) -> Result<Report, Error> {
    let outcome = thread::scope(|scope| {
        // Megabytes of vectors are hashed while the target starts.
        let hashing = scope.spawn(|| digest::of_vectors(&plan.suite));
        scope.spawn(|| start_and_run(plan, settings, start, progress, hashing)).join()
    });
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn start_and_run(
    plan: &Plan,
    settings: &Settings,
    start: Start,
    progress: &dyn Progress,
    vectors_digest: ScopedJoinHandle<String>,
) -> Result<Report, Error> {
    let (started_at, started) = (SystemTime::now(), Instant::now());
    let seed = settings.seed.unwrap_or_default().number();
    let selected: Vec<_> =
        plan.checks.iter().filter(|(_, selected)| *selected).map(|(check, _)| check).collect();
    progress.planned(selected.len());

    let (mut left_out, mut protocol_revisions) = (None, Vec::new());
    let (facts, problem, mut finished) = match start(settings, plan) {
        Err(StartError::Usage(error)) => return Err(error),
        Err(StartError::Down(cause)) => {
            let cause = if interrupt::requested() { INTERRUPTED.into() } else { cause };
            let unproven = |check: &&Check| {
                let tally = Tally::unproven("the target never came up");
                (check.id.clone(), judge::verdict(check, tally, &settings.secrets, Duration::ZERO))
            };
            (
                Facts::default(),
                Some(format!("The target never came up: {cause}")),
                selected.iter().map(unproven).collect(),
            )
        }
        Ok(driver) => {
            let generators = selected.iter().filter(|check| check.is_generated).count();
            let duration = settings
                .duration
                .map(|all| Duration::from_secs_f64(all / generators.max(1) as f64));
            let finished = Mutex::default();
            let (driver, lanes) = (&*driver, driver.more_lanes().unwrap_or(plan.suite.lanes));
            let run = Run { plan, settings, seed, duration, lanes, driver, progress, finished };
            run.everything(&selected);
            (left_out, protocol_revisions) = (driver.left_out(), driver.protocol_revisions());
            let early_end = run.cut_short().map(|cause| format!("The run ended early: {cause}"));
            let others =
                driver.problems().into_iter().map(|what| format!("The run is incomplete: {what}"));
            let problem =
                early_end.into_iter().chain(others).reduce(|all, next| format!("{all}\n{next}"));
            (
                driver.facts(),
                problem,
                run.finished.into_inner().expect("checks cannot panic while holding it"),
            )
        }
    };

    let filtered_out = |check| {
        judge::skipped(check, Skip::Filtered, "filtered out; run without the filter".into())
    };
    let checks: Vec<_> = plan
        .checks
        .iter()
        .map(|(check, _)| finished.remove(&check.id).unwrap_or_else(|| filtered_out(check)))
        .collect();
    let safe = |text: &str| settings.secrets.excerpt(text, LONGEST_NAME);
    let Implementation { name, version } =
        settings.ready().implementation.or(facts.implementation).unwrap_or_default();
    let mut report = Report {
        format: Report::FORMAT,
        suite: plan.suite.name.clone(),
        suite_version: plan.suite.version.clone(),
        result: judge::result_of(&checks, &settings.require, settings.strict, problem.is_some()),
        implementation: Implementation { name: safe(&name), version: safe(&version) },
        revision: settings.revision.as_deref().map(|text| settings.secrets.redact(text)),
        wirefault: VERSION.into(),
        checks_digest: String::new(),
        vectors_digest: vectors_digest.join().expect("hashing does not panic"),
        user_vectors_digest: digest::of_user_vectors(&plan.user_cases),
        contract_digest: digest::of_contract(&plan.suite),
        has_other_contract: false,
        has_other_checks: false,
        release: facts.release,
        transport: facts.transport,
        protocol_revisions,
        run: RunFacts {
            seed,
            cases: settings.cases,
            duration: settings.duration,
            filters: plan.filters.clone(),
            require: settings.require.clone(),
            strict: settings.strict,
            started_at: started_at
                .duration_since(SystemTime::UNIX_EPOCH)
                .map_or(0, |since| since.as_secs()),
            milliseconds: started.elapsed().as_millis() as u64,
        },
        profiles: judge::profiles_of(&checks),
        problem: problem.map(|text| settings.secrets.redact(&text)),
        left_out,
        baseline: None,
        checks,
    };
    report.checks_digest = digest::digest_of_report(&report);
    Ok(report)
}

struct Run<'a> {
    plan: &'a Plan,
    settings: &'a Settings,
    seed: u64,
    duration: Option<Duration>,
    lanes: usize,
    driver: &'a dyn Driver,
    progress: &'a dyn Progress,
    finished: Mutex<BTreeMap<String, CheckReport>>,
}

impl Run<'_> {
    fn everything(&self, checks: &[&Check]) {
        let with =
            |schedule| checks.iter().copied().filter(move |check| check.schedule == schedule);
        let needs = |check: &Check| Needs {
            lanes: self.lanes_of(check),
            starts_early: check.lanes.is_some(),
        };
        let shared: Vec<_> = with(Schedule::Shared).map(|check| (check, needs(check))).collect();
        // Whoever sets `jobs` may be sparing the target's connections, which a waiting check holds too.
        let limit =
            Limit { items: self.settings.jobs(), counts_waiting: self.settings.jobs.is_some() };
        in_lanes(&shared, limit, |check, slot| self.one(check, Some(slot), None));

        let mut others: Vec<_> = with(Schedule::Alone).chain(with(Schedule::RunWide)).collect();
        while !others.is_empty() {
            match &self.take_next_together(&mut others)[..] {
                [check] => self.one(check, None, None),
                together => {
                    in_turns(together, |check, turn| self.one(check, None, Some(turn)));
                }
            }
        }
    }

    /// The first check. If it takes turns, also each later one that does, in lanes that are still free.
    fn take_next_together<'c>(&self, checks: &mut Vec<&'c Check>) -> Vec<&'c Check> {
        if !checks[0].takes_turns {
            return vec![checks.remove(0)];
        }
        let mut taken = BTreeSet::new();
        let joins = |check: &mut &Check| {
            let mut lanes = self.lanes_of(check);
            let joins = check.takes_turns && lanes.is_disjoint(&taken);
            if joins {
                taken.append(&mut lanes);
            }
            joins
        };
        checks.extract_if(.., joins).collect()
    }

    fn lanes_of(&self, check: &Check) -> BTreeSet<usize> {
        match check.lanes.clone() {
            Some(lanes) => lanes.map(|lane| lane % self.lanes).collect(),
            None => [(check.derive(0) % self.plan.suite.lanes as u64) as usize].into(),
        }
    }

    fn cut_short(&self) -> Option<String> {
        interrupt::requested().then(|| INTERRUPTED.into()).or_else(|| self.driver.gone())
    }

    fn one(&self, check: &Check, slot: Option<&Slot>, turn: Option<&Turn>) {
        let started = Instant::now();
        self.progress.started(&check.id);
        let judged =
            |tally| judge::verdict(check, tally, &self.settings.secrets, started.elapsed());
        let required = check.profile == "core" || self.settings.require.contains(&check.profile);
        let mut tally = match self.driver.not_offered(check) {
            None => self.tally(check, slot, turn),
            not_offered => Tally { not_offered, ..Tally::default() },
        };
        let report = match tally.take_reason_to_skip(required) {
            Some(reason) => CheckReport {
                is_turned_off: self.driver.is_turned_off(check),
                ..judge::skipped(check, Skip::NotOffered, self.settings.secrets.redact(&reason))
            },
            None => judged(tally),
        };
        self.progress.finished(&report);
        self.finished.lock().expect("only `insert` runs under it").insert(check.id.clone(), report);
    }

    fn tally(&self, check: &Check, slot: Option<&Slot>, turn: Option<&Turn>) -> Tally {
        let ended =
            || self.cut_short().map(|cause| cause.lines().next().unwrap_or_default().to_owned());
        // A run-wide check still has to report what was seen before the end.
        if let Some(cause) = ended().filter(|_| check.schedule != Schedule::RunWide) {
            return Tally::unproven(cause);
        }
        let job = Job {
            check,
            lanes: &Vec::from_iter(self.lanes_of(check)),
            slot,
            turn,
            seed: check.derive(self.seed),
            replaying: self.plan.replaying,
            case_count: self.settings.cases,
            duration: self.duration,
            progress: &|done, total| self.progress.generated(&check.id, done, total),
            user_cases: self.plan.user_cases.get(&check.id).map_or(&[], Vec::as_slice),
        };
        let mut tally =
            catch_unwind(AssertUnwindSafe(|| self.driver.run(&job))).unwrap_or_else(|_| {
                Tally::unproven("a bug in the suite: this check panicked; please report it")
            });
        if interrupt::requested() {
            // Ctrl-C may have reached the target too, so nothing that it did since counts against it.
            return Tally::unproven(INTERRUPTED);
        }
        if tally.generated.is_some() && !check.is_generated {
            tally
                .unproven
                .insert("it generates cases, so its definition needs `.generated()`".into());
        }
        if tally.cases == 0 && !check.can_be_ruled_out && !self.plan.replaying {
            tally.unproven.extend(tally.ruled_out.take());
        }
        tally.unproven.extend(ended());
        tally
    }
}
