//! What a report may be taken to prove, and a small renderer for each format.

pub mod badge;
pub mod baseline;
pub(crate) mod claim;
mod consistency;
mod files;
pub mod gate;
#[cfg(feature = "html")]
pub mod html;
pub mod junit;
pub mod markdown;
pub mod matrix;
#[cfg(feature = "html")]
mod plots;
mod queries;
pub(crate) mod saved_failures;
mod snapshot;
pub mod terminal;

pub(crate) use files::check_formats;
pub use files::{remove_comparison, remove_formats, write_comparison, write_formats};

use crate::check::{Finding, Verdict};
use crate::runner::{BaselineOutcome, CheckReport, Mismatch, Outcome, Profiles, Report, Skip};
