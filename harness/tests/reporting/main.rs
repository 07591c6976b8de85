//! End-to-end tests of reports, the release gate, baselines and the first steps.

#[path = "../common/mod.rs"]
mod common;

mod altered_replies;
mod baseline;
mod first_steps;
mod formats;
mod released;
mod snapshots;
mod stored_files;
mod verify;
mod workspace;
