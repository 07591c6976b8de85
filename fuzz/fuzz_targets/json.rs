//! The lossless JSON parser against serde_json.
#![no_main]

#[path = "../../harness/core/src/json/differential.rs"]
mod differential;
#[allow(dead_code, unused_imports, reason = "only the parser is fuzzed")]
#[path = "../../harness/core/src/json/mod.rs"]
mod json;

use json::Json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| differential::check(bytes));
