//! Checks, and what they record.

mod definition;
mod exchange;
mod finding;
mod job;
mod run_wide;
mod table;
mod tally;
pub mod trace;
mod verdict;

pub use definition::{Check, Schedule};
pub use exchange::Exchange;
pub use finding::{Direction, Finding, TraceLine};
pub use job::Job;
pub use run_wide::RunWideFindings;
pub use table::{Row, Table};
pub use tally::{GeneratedCases, Tally};
pub use verdict::{Level, Verdict};
