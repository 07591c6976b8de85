//! One model of a run's results, and a small renderer for each format.

pub(crate) mod badge;
pub(crate) mod baseline;
pub(crate) mod claim;
mod consistency;
mod files;
mod finding;
#[cfg(feature = "cli")]
pub(crate) mod gate;
#[cfg(feature = "html")]
pub(crate) mod html;
pub(crate) mod junit;
pub(crate) mod markdown;
pub(crate) mod matrix;
mod model;
mod queries;
mod snapshot;
pub(crate) mod terminal;

pub(crate) use files::{publish, remove_formats, write_formats};
pub(crate) use finding::{Direction, Finding, TraceLine};
pub(crate) use model::{
    BaselineOutcome, Generated, Implementation, Level, Mismatch, Profiles, RunFacts, Skip,
};
pub use model::{CheckReport, Outcome, Report, Verdict};
