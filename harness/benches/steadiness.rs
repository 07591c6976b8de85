//! How often verdicts are wrong by chance: `cargo bench --bench steadiness [-- timing | SUITE...]`.

#[path = "../tests/common/mod.rs"]
mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use common::{run_reference, suites};
use serde_json::Value;

const RUNS: usize = 100;
const TIMING_RUNS: u32 = 20;

fn main() {
    let names: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    if is_wanted("timing") {
        println!("timing, a 1 ms defect: {:?}", timing_verdicts(&["--defect", "slow-known-key"]));
        println!("timing, the clean server: {:?}", timing_verdicts(&[]));
    }
    for suite in suites().iter().filter(|suite| is_wanted(suite)) {
        let differing = with_every_core_busy(|| runs_that_differ(suite));
        println!(
            "{suite}: {} of {RUNS} runs differ from the first\n{}",
            differing.len(),
            differing.concat()
        );
    }
}

fn timing_verdicts(serve_options: &[&str]) -> BTreeMap<String, u32> {
    let mut counts = BTreeMap::new();
    for seed in 1..=TIMING_RUNS {
        let options =
            ["--filter", "mwp/timing/*", "--allow", "timing", "--seed", &seed.to_string()];
        let run = run_reference("mwp", &options, serve_options);
        *counts
            .entry(run.check("mwp/timing/refusals")["verdict"].as_str().unwrap().into())
            .or_default() += 1;
    }
    counts
}

/// A line for each, with what differs. Runs overlap, which adds to the load.
fn runs_that_differ(suite: &str) -> Vec<String> {
    let results = || -> BTreeSet<_> {
        let run = run_reference(suite, &[], &[]);
        let result =
            |check: &Value| format!("{} {} {}", check["id"], check["verdict"], check["codes"]);
        run.checks().iter().map(result).chain([format!("exit {}", run.exit)]).collect()
    };
    let first = results();
    assert!(first.contains("exit 0"), "{first:?}");
    common::in_parallel(&[(); RUNS - 1], |()| {
        let other = &results() - &first;
        (!other.is_empty()).then(|| format!("  {other:?}\n"))
    })
}

fn with_every_core_busy<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let outcome = scope.spawn(work).join();
        is_over.store(true, Ordering::Relaxed);
        outcome.unwrap()
    })
}
