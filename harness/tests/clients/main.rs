//! The client suites against their reference clients and broken clients.

#[path = "../common/mod.rs"]
mod common;

#[cfg(unix)]
mod broken;
mod reference;
mod server_answers;
mod usage;
mod waits;

const SUITES: &[&str] = &[
    "mwp-client",
    #[cfg(unix)]
    "tenon-client",
];
