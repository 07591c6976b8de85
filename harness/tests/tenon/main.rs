//! The `tenon` suite against its stand-in and against broken targets, and `check-log`.
#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod broken;
mod check_log;
mod pace;
mod safety;
mod stand_in;
mod verdicts;
