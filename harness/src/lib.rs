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
//! [`Suite`] has the other targets and the settings.

// Without the command line, the parts that only it calls are unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod engine;
mod error;
#[cfg(test)]
mod generated_files;
mod json;
mod json_cases;
mod mwp;
mod ready;
mod report;
#[cfg(test)]
mod schemas;
mod session;
mod settings;
mod suite;
mod suites;
#[cfg(unix)]
mod tenon;
mod text;
mod transport;
mod trials;
mod user_files;

pub use engine::secrets::Secret;
pub use error::Error;
#[doc(hidden)]
pub use insta as __insta;
pub use mwp::sdk::api as adapter;
#[cfg(feature = "reference")]
pub use mwp::server::reference;
pub use mwp::world::{self, World};
pub use ready::Ready;
pub use report::{CheckReport, Outcome, Report, Verdict};
pub use suite::Suite;
