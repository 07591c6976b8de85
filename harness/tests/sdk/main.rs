//! End-to-end tests of the `mwp-sdk` and `jcs` suites.

mod admission_log;
#[path = "../common/mod.rs"]
mod common;
mod generators;
mod in_process;
#[cfg(unix)]
mod misbehaving;
#[path = "../common/rare_defects.rs"]
mod rare_defects;
mod reference;
mod vectors;

/// Generators have tests of their own, and would only slow these down.
const FEW_CASES: [&str; 2] = ["--cases", "5"];
