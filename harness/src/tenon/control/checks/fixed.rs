//! Cases of one request each: the valid request, the fault, and then a sign of life.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use wirefault_core::support::interrupt;
use wirefault_core::{Job, Tally};

use super::Run;
use crate::common::vectors::Embedded;
use crate::tenon::control::caller::{Caller, Stop};
use crate::tenon::control::case::VALID_REQUEST;
use crate::tenon::control::case::{ANY, Case};
use crate::tenon::control::reply::Reply;

pub(super) static BUILT_IN: LazyLock<Embedded<Case>> =
    LazyLock::new(|| Embedded::in_folders(&["errors/tenon"]));

pub(super) fn run_all(run: &Run, job: &Job) -> Tally {
    let mut left_out = Tally::default();
    let cases = job.cases(|| {
        let mut cases = BUILT_IN.of(&job.check.id);
        cases.retain(|case| {
            let name =
                case.request["params"]["name"].as_str().filter(|_| case.expect.needs_contract());
            !name.is_some_and(|name| run.discovery.leaves_out(name, &mut left_out))
        });
        cases
    });
    // A check must not pass, or be skipped, for want of every intent that it calls.
    if cases.is_empty() {
        left_out.unproven.append(&mut left_out.notes);
    }
    let mut runner = Runner::new(run);
    cases.iter().map_while(|case| runner.run(case)).chain([left_out]).collect()
}

pub(super) struct Runner<'a> {
    run: &'a Run,
    caller: Caller<'a>,
    /// Those that were accepted, by action and parameters.
    accepted_requests: BTreeSet<String>,
}

impl<'a> Runner<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self { run, caller: Caller::new(&run.target), accepted_requests: BTreeSet::new() }
    }

    /// `None` once the target is gone.
    pub fn run(&mut self, case: &Case) -> Option<Tally> {
        if self.run.target.gone().is_some() || interrupt::requested() {
            return None;
        }
        let mut tally = Tally::default();
        match self.exchange(case) {
            Ok(reply) => {
                if case.expect.codes == [ANY] {
                    tally.notes.insert(format!("{}: {}", case.name, reply.code()));
                }
                tally.codes.insert(reply.code().into());
                match case
                    .expect
                    .judge(&reply)
                    .map(Stop::from)
                    .or_else(|| self.outlives(&reply).err())
                {
                    Some(stop) => stop.enter(&mut tally),
                    None => tally.pass(),
                }
            }
            Err(stop) => {
                // The target may have broken for good, and then later cases must not be blamed.
                self.accepted_requests.clear();
                let _ = self.caller.ping();
                stop.enter(&mut tally);
            }
        }
        tally.findings = tally.findings.into_iter().map(|finding| finding.saving(case)).collect();
        Some(tally)
    }

    fn exchange(&mut self, case: &Case) -> Result<Reply, Stop> {
        if let Some(valid_request) = case.valid_request() {
            let key = format!(
                "{} {} {}",
                valid_request["action"],
                valid_request["params"],
                valid_request.as_str().unwrap_or_default()
            );
            if !self.accepted_requests.contains(&key) {
                self.caller.accepted(VALID_REQUEST, &valid_request)?;
                self.accepted_requests.insert(key);
            }
        }
        self.caller.send(&case.probe())
    }

    /// A person may quit the app at any time, so only a process that we started is known to have crashed.
    fn outlives(&self, reply: &Reply) -> Result<(), Stop> {
        let Err(stop) = self.caller.ping() else { return Ok(()) };
        let process = self.run.target.launched.process.as_ref();
        match process.and_then(|process| process.settle()).filter(|status| !status.success()) {
            Some(_) => Err(reply
                .wrong("its process died after this reply", "a server that goes on serving")
                .into()),
            None => Err(stop),
        }
    }
}
