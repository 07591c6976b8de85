//! The timestamp parser against its model.
#![no_main]

#[path = "../../harness/src/mwp/oracle/timestamp/model.rs"]
mod model;
#[allow(dead_code, reason = "only the parser is fuzzed")]
#[path = "../../harness/src/mwp/oracle/timestamp.rs"]
mod timestamp;

use timestamp::Timestamp;

libfuzzer_sys::fuzz_target!(|text: &str| model::check(text));
