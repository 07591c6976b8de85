//! The lossless JSON parser against serde_json.
#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../harness/core/src/json/differential.rs"]
mod differential;
#[path = "../../harness/core/src/json/mod.rs"]
mod json;

use json::Json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| differential::check(bytes));
