//! Plans a run, schedules its checks, and turns what they saw into a [`Report`].
//!
//! A suite is a [`Definition`], and a [`Start`] that reaches the target and returns a [`Driver`]. The
//! runner hands the driver one job for each planned check and gets back a tally, from which it alone
//! derives the verdict.

mod contract;
mod definition;
mod digest;
mod driver;
mod judge;
mod launcher;
mod model;
mod pipes;
mod plan;
mod progress;
mod run;
pub mod vectors;

pub use contract::Contract;
pub use definition::{Catalog, Definition};
pub(crate) use digest::digest_of_report;
pub use driver::{Broken, Driver, Facts, Start, StartError, Step};
pub(crate) use judge::{disproving_warnings, profiles_of, result_of, unmet_profiles};
pub use launcher::{Launcher, Server, start_contract};
pub(crate) use model::{BaselineOutcome, Mismatch, Profiles, Skip};
pub use model::{CheckReport, Outcome, Report};
pub use pipes::{Command, NoLine, Pipes};
pub use plan::{Plan, Selection};
pub use progress::{Progress, Silent};
pub(crate) use run::run;

/// The version of wirefault.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
