//! Replays a recording of Tenon's own code against `serve tenon --variant app`. The recording is not
//! ours to ship: without `../shared/data/tenon` the test is listed as ignored.

#[path = "../common/mod.rs"]
mod common;
#[cfg(unix)]
mod replay;
#[cfg(unix)]
#[allow(dead_code, reason = "the `tenon` tests use the rest")]
mod target;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let recording = common::repository().join("../shared/data/tenon/exchanges.jsonl");
    let is_runnable = cfg!(unix) && recording.is_file();
    let trial = Trial::test("the_app_variant_answers_as_tenon_did", move || {
        #[cfg(unix)]
        replay::compare_all(&std::fs::read_to_string(recording)?);
        Ok(())
    });
    libtest_mimic::run(&Arguments::from_args(), vec![trial.with_ignored_flag(!is_runnable)])
        .exit_code()
}
