//! The checks that judge every reply of the run.

use wirefault_core::runner::Driver;
use wirefault_core::{Job, Tally};

use super::{Run, TABLE, discovery, fixed, run_scenario};
use crate::tenon::control::caller::{Caller, Stop};
use crate::tenon::control::case::Traffic;
use crate::tenon::wire::error_rules::ids;

pub(super) fn judge(run: &Run, job: &Job) -> Tally {
    let rule = job.check.id.as_str();
    // One error of each kind, so that a filtered run has something to judge too.
    let sampler = || {
        fixed::BUILT_IN
            .of("tenon/layers/source")
            .iter()
            .map(|case| Traffic::Send(case.probe()))
            .collect()
    };
    let mut traffic = job.cases(sampler);
    // A retry delay only ever comes with a refusal.
    let overload =
        TABLE.find("tenon/busy/refused").filter(|entry| run.not_offered(&entry.check).is_none());
    if rule == ids::RETRY_DELAY_NAME && !job.replaying {
        traffic.extend(overload.map(|entry| Traffic::During(entry.check.id.clone())));
    }
    let own: Tally = traffic.iter().map(|traffic| provoke(run, traffic, rule, job.seed)).collect();
    let mut tally = run.target.run_wide.tally(rule);
    tally.merge(own);
    match rule {
        ids::INTENT_CODES => find_undeclared(run, &mut tally),
        ids::RETRY_DELAY_NAME if tally.cases == 0 => {
            let advice = if overload.is_some() { "" } else { "; --allow capacity provokes busy" };
            tally.ruled_out = Some(format!("no error had a retry delay{advice}"));
        }
        _ => {}
    }
    tally
}

fn provoke(run: &Run, traffic: &Traffic, rule: &str, seed: u64) -> Tally {
    let mut tally = Tally::default();
    match traffic {
        Traffic::During(id) => {
            let entry = TABLE.find(id).expect("checked before the run");
            match run.not_offered(&entry.check) {
                Some(reason) => tally.unproven.extend([reason]),
                None => drop(run_scenario(run, entry, seed)),
            }
        }
        Traffic::Send(probe) => match Caller::new(&run.target).send(probe) {
            Ok(_) => {}
            Err(Stop::Failed(finding)) if rule == ids::ENVELOPE => {
                tally.add(finding.saving(traffic))
            }
            Err(stop) => tally.unproven.extend([stop.to_string()]),
        },
    }
    tally
}

fn find_undeclared(run: &Run, tally: &mut Tally) {
    for ((intent, code), finding) in run.target.run_wide.domain_errors() {
        match discovery::contract(&Caller::new(&run.target), &intent) {
            Ok((_, declared)) if declared.contains(&code) => tally.pass(),
            Ok(_) => tally.add(finding),
            Err(stop) => tally
                .unproven
                .extend([format!("the `domainErrors` of {intent} are unknown: {stop}")]),
        }
    }
}
