//! The `tenon` suite against its reference target and against broken targets, and `check-log`.
#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod broken;
mod check_log;
mod pace;
mod reference;
mod safety;
mod startup;
mod strikes;
mod target;
mod templates;
mod verdicts;
