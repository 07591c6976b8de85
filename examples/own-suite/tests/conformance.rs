//! A suite for the till, with one check for each of wirefault's four rules.

use std::process::ExitCode;

use own_suite::{BANK_PASSWORD, Till};
use wirefault_core::{
    Check, Exchange, Finding, Job, RunWideFindings, Secrets, Suite, Tally, compare_causes,
    find_leaks, generate,
};

const LEAKS: &str = "till/leak/replies";

struct Target {
    till: Till,
    secrets: Secrets,
    run_wide: RunWideFindings,
}

impl Target {
    /// Every check sends through here, so that every reply is searched for leaks.
    fn send(&self, request: &str) -> String {
        let reply = self.till.answer(request);
        let exchange = match reply.starts_with("OK") {
            true => Exchange::success(request, reply.clone()),
            false => Exchange::error(request, reply.clone()),
        };
        self.run_wide.record(LEAKS, find_leaks(&exchange, &self.secrets));
        reply
    }

    fn expect(&self, request: &str, wanted: &str) -> Tally {
        let reply = self.send(request);
        let finding = Finding::new(request, "It gave the wrong answer.", &reply);
        Tally::of((reply != wanted).then(|| finding.with_evidence(request, reply, wanted)))
    }
}

fn classification(target: &Target, job: &Job) -> Tally {
    // A till that refuses everything would pass, so a valid request must succeed first.
    if !target.send("pay 1 1234 5 valid").starts_with("OK") {
        return Tally::unproven("a valid payment was refused");
    }
    generate(job, 100, "[0-9]{0,3}[a-z.]{1,3}", |amount| {
        target.expect(&format!("pay 1 1234 {amount} generated"), "ERR malformed")
    })
}

fn retry(target: &Target, _: &Job) -> Tally {
    match target.send("pay 1 1234 7 retried") {
        first if first.starts_with("OK") => target.expect("pay 1 1234 7 retried", &first),
        _ => Tally::unproven("a valid payment was refused"),
    }
}

fn collapse(target: &Target, job: &Job) -> Tally {
    let requests = ["pay 1 0000 5 k", "pay 2 1234 5 k", "pay 9 1234 5 k"];
    compare_causes(job, &["wrong PIN", "blocked card", "unknown card"], |cause| {
        match target.send(requests[cause]) {
            reply if reply.starts_with("ERR") => Ok(Exchange::error(requests[cause], reply)),
            _ => Err("it was not refused".into()),
        }
    })
}

fn main() -> ExitCode {
    let start = |secrets: &Secrets| {
        secrets.add("the bank's password", BANK_PASSWORD);
        Ok(Target { till: Till::default(), secrets: secrets.clone(), run_wide: Default::default() })
    };
    let must = |id, rule, fix| Check::must(id, &["the till's manual"], rule, fix);
    let amounts = must("till/classify/amount", "A bad amount is `malformed`.", "Parse it first.");
    let retries = must("till/retry/same-key", "A retry pays nothing more.", "Remember each key.");
    let cards = must("till/collapse/card", "Declined cards look alike.", "Send one answer.");
    let leaks = must(LEAKS, "No reply holds a secret or an exception.", "Log it instead.");
    Suite::new("till", "1.0", start)
        .implementation("toy till", "1.0")
        .check(amounts.generated(), classification)
        .check(retries, retry)
        .check(cards, collapse)
        .check(leaks.run_wide(), |target, _| target.run_wide.tally(LEAKS))
        .main()
}
