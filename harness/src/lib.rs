//! A conformance harness for error contracts: it checks that an implementation *fails correctly*.
//!
//! In a test target with `harness = false`, each check becomes one test:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     wirefault::Suite::mwp().launch(["./my-server", "--for-test"]).main()
//! }
//! ```
//!
//! [`Suite`] has the other targets and the settings. To write a suite for another protocol, use the
//! `wirefault-core` crate.

// These macros panic once the reader has gone, which would cost a run its report.
#![cfg_attr(not(test), warn(clippy::print_stdout, clippy::print_stderr))]

// Each group of modules uses only the groups above it, and no suite uses another.
mod common;

mod transport;

mod clients;
mod library;

mod http;
mod jcs;
mod mwp;
mod rpc;
#[cfg(unix)]
mod tenon;

mod catalog;

mod api;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use api::adapter;
pub use api::suite::Suite;
#[doc(hidden)]
pub use insta as __insta;
#[cfg(feature = "reference")]
pub use mwp::server::reference;
pub use mwp::world::{self, World};
#[doc(inline)]
pub use wirefault_core::{CheckReport, Error, Outcome, Report, Verdict};
#[doc(inline)]
pub use wirefault_core::{analysis::Secret, settings::Ready};
