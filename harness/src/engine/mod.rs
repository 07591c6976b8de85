//! Plans a run, schedules its checks and turns what they saw into verdicts. It knows no protocol.
//!
//! A suite plugs in with one [`SuiteDef`], listed in `suites.rs`. Its `start` reaches the target and
//! returns a [`Driver`]. The engine hands the driver one [`Job`] per planned [`Check`] and gets back a
//! [`Tally`] of cases and [`Finding`]s, from which it alone derives the verdict.

mod check;
pub(crate) mod collapse;
pub(crate) mod dumps;
pub(crate) mod generate;
pub(crate) mod interrupt;
mod job;
mod judge;
mod plan;
pub(crate) mod progress;
#[cfg(feature = "reference")]
mod reference;
mod runner;
pub(crate) mod scenarios;
pub(crate) mod secrets;
mod shrink;
mod suite;
mod tally;
pub(crate) mod vectors;

pub(crate) use check::{Check, Schedule, page_anchor};
pub(crate) use job::Job;
pub(crate) use judge::{checks_digest, disproving_warnings, profiles_of, result_of};
pub(crate) use plan::{Plan, Selection};
#[cfg(feature = "reference")]
pub(crate) use reference::{Defect, Quirks, Reference, ServeOptions, defect};
pub(crate) use runner::run;
pub(crate) use suite::{Broken, Driver, Facts, InProcess, StartError, Step, SuiteDef};
pub(crate) use tally::Tally;

pub(crate) use crate::report::{Finding, Level};
