//! The `http` suite, through the binary. `traceability` runs each defect of its reference API.

#[path = "../common/mod.rs"]
mod common;

mod broken;
mod claim;
mod reference;
mod scripted;
mod targets;
mod verdicts;
#[path = "../reporting/workspace.rs"]
#[allow(dead_code, reason = "the `reporting` tests use the rest")]
mod workspace;
