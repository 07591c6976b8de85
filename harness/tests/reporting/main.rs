//! End-to-end tests of reports, the release gate, baselines and the first steps.

#[path = "../common/mod.rs"]
mod common;

mod altered_replies;
mod baseline;
mod failure_text;
mod first_steps;
mod formats;
mod leaks;
mod old_reports;
mod own_suite;
#[cfg(unix)]
mod redaction;
mod released;
mod rust_samples;
mod second_canonicalizer;
mod settings;
mod snapshots;
mod stored_files;
mod streams;
mod users_own_files;
mod verify;
mod workspace;
