//! Runs each check of the table in its own way.

mod busy;
mod cli;
mod confirmation;
mod discovery;
mod driver;
mod fixed;
mod framing;
mod generated;
mod idempotency;
mod paging;
mod run_wide;
mod slots;
mod starting;
mod table;
mod waiting;

use std::sync::LazyLock;

use serde_json::Value;
use wirefault_core::check::{Row, Table};
use wirefault_core::runner::vectors;
use wirefault_core::{Check, Job, Tally};

use self::driver::Run;
pub(super) use self::driver::start;
use super::caller::{Caller, Stop};
use super::case::{Case, Expect, Traffic};
use super::reply::Reply;

pub(super) struct Entry {
    check: Check,
    needs: &'static [Need],
    way: Way,
}

/// What a check outside `core` depends on.
enum Need {
    Allowance(&'static str),
    Prompts,
    Terminal,
    SlowStart,
    /// One that may be sent: `secrets.get` at any time, or `ui.toast` if dialogs are allowed.
    HiddenIntent,
    Cli,
    Secrets,
    Keyed,
    Declined,
    Unanswered,
}

enum Way {
    /// Its cases are in `vectors/`.
    Fixed,
    Generated(fn(&Run, &Job) -> Tally),
    /// Its requests depend on each other.
    Scenario(fn(&mut ScenarioRun) -> Result<(), Stop>),
    /// It judges every reply of the run.
    RunWide,
}

/// One run of a scenario.
struct ScenarioRun<'a> {
    run: &'a Run,
    caller: Caller<'a>,
    seed: u64,
    tally: Tally,
}

impl ScenarioRun<'_> {
    fn expect(&mut self, name: &str, request: &Value, expect: &Expect) -> Result<Reply, Stop> {
        let reply = self.caller.call(name, request)?;
        self.tally.codes.insert(reply.code().into());
        self.count(expect.judge(&reply));
        Ok(reply)
    }

    fn count(&mut self, finding: Option<wirefault_core::Finding>) {
        match finding {
            Some(finding) => self.tally.add(finding),
            None => self.tally.pass(),
        }
    }
}

impl Row for Entry {
    fn check(&self) -> &Check {
        &self.check
    }
}

pub(super) static TABLE: LazyLock<Table<Entry>> = LazyLock::new(|| Table::new(table::entries()));

fn needs(check: &Check) -> &'static [Need] {
    TABLE.row(check).needs
}

fn run(run: &Run, job: &Job) -> Tally {
    let entry = TABLE.row(job.check);
    match entry.way {
        Way::Fixed => fixed::run_all(run, job),
        Way::Generated(generate) => {
            [fixed::run_all(run, job), generate(run, job)].into_iter().collect()
        }
        Way::Scenario(_) => run_scenario(run, entry, job.seed),
        Way::RunWide => run_wide::judge(run, job),
    }
}

fn run_scenario(run: &Run, entry: &'static Entry, seed: u64) -> Tally {
    let Way::Scenario(steps) = entry.way else { return Tally::default() };
    let is_allowed = entry.needs.iter().any(|need| matches!(need, Need::Allowance(_)));
    let caller = Caller::during(&run.target, &entry.check.id, is_allowed);
    let mut scenario = ScenarioRun { run, caller, seed, tally: Tally::default() };
    // A scenario counts only if the target outlives it.
    if let Err(stop) = steps(&mut scenario).and_then(|()| caller.ping()) {
        stop.enter(&mut scenario.tally);
    }
    let again = Traffic::During(entry.check.id.clone());
    scenario.tally.findings =
        scenario.tally.findings.into_iter().map(|finding| finding.saving(&again)).collect();
    scenario.tally
}

pub(super) fn check_vectors(check: &Check, text: &str) -> Result<(), String> {
    let (way, check) = (&TABLE.row(check).way, &check.id);
    if matches!(way, Way::Fixed | Way::Generated(_)) {
        return vectors::parse_as::<Case>(text)?.iter().try_for_each(Case::validate);
    }
    let is_run_wide = matches!(way, Way::RunWide);
    let is_scenario =
        |id| TABLE.find(id).is_some_and(|entry| matches!(entry.way, Way::Scenario(_)));
    vectors::parse_as::<Traffic>(text)?.iter().try_for_each(|traffic| match traffic {
        Traffic::During(id) if id == check && !is_run_wide || is_run_wide && is_scenario(id) => {
            Ok(())
        }
        Traffic::During(id) => Err(format!("{check} cannot run {id}")),
        Traffic::Send(probe) if is_run_wide => probe.validate(),
        Traffic::Send(_) => Err(format!("{check} is one scenario, and takes no further requests")),
    })
}

#[cfg(test)]
mod tests {
    use super::super::safety;
    use super::*;

    #[test]
    fn every_vector_is_valid_and_sent_only_under_its_checks_allowances() {
        let vectors = || fixed::BUILT_IN.checks().map(|id| (id, fixed::BUILT_IN.of(id)));
        assert!(vectors().flat_map(|(_, cases)| cases).count() >= 100);
        for (id, cases) in vectors() {
            let entry = TABLE.find(id).unwrap_or_else(|| panic!("no check {id}"));
            let is_needed = |name: &&str| {
                entry.needs.iter().any(|need| matches!(need, Need::Allowance(own) if own == name))
            };
            for case in &cases {
                case.validate().unwrap();
                let bytes = case.probe().bytes().unwrap();
                assert!(
                    safety::allowances_for(&bytes).iter().all(is_needed),
                    "{id}: {}",
                    case.name
                );
                assert_eq!(
                    cases.iter().filter(|other| other.name == case.name).count(),
                    1,
                    "{}",
                    case.name
                );
            }
        }
    }

    #[test]
    fn a_check_is_in_core_exactly_if_it_needs_nothing() {
        for entry in TABLE.rows() {
            assert_eq!(entry.check.profile == "core", entry.needs.is_empty(), "{}", entry.check.id);
        }
    }

    #[test]
    fn the_vector_schema_is_current() {
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(untagged)]
        enum TenonCase {
            Case(Case),
            Traffic(Traffic),
        }
        let schema = schemars::schema_for!(vectors::VectorFile<TenonCase>);
        crate::common::generated_files::assert_schema_is_current("tenon-vectors", schema);
    }
}
