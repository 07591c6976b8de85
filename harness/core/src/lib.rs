//! Write a conformance suite for your own protocol's errors. It runs as `cargo test`, and gets
//! wirefault's verdicts, reports, badge and release gate.
//!
//! ```no_run
//! use wirefault_core::{Check, Finding, Suite, Tally};
//!
//! fn main() -> std::process::ExitCode {
//!     let rule = "A word is refused as a number.";
//!     let check = Check::must("digits/parse/word", &["DIGITS-1"], rule, "Accept only 0 to 9.");
//!     let suite = Suite::new("digits", "1.0", |_secrets| Ok(str::parse::<u8>));
//!     suite.check(check, |parse, _job| {
//!         let accepted = parse("ten").ok();
//!         Tally::of(accepted.map(|_| Finding::new("ten", "It took a word.", "accepted")))
//!     })
//!     .main()
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Define checks and run them | [`Suite`], [`Check`] |
//! | Record what a check saw | [`Tally`], [`Finding`], and [`RunWideFindings`] for a rule about every reply |
//! | Show that causes look alike | [`compare_causes`] or [`Samples`], on [`Exchange`]s; [`compare_times`] |
//! | Find secrets and internals in a reply | [`find_leaks`], [`Secrets`] |
//! | Generate cases and shrink failures | [`generate`], [`generate_by_cause`] |
//! | Read checks from a file, launch the target, and replay failures | [`contract`] |
//!
//! Only what these pages show is the public API. The hidden items serve wirefault's own suites, and
//! change without notice.

// These macros panic once the reader has gone, which would cost a run its report.
#![cfg_attr(not(test), warn(clippy::print_stdout, clippy::print_stderr))]

// Each module uses only those above it in this list.
#[doc(hidden)]
pub mod support;

#[doc(hidden)]
pub mod json;

#[doc(hidden)]
pub mod check;

#[doc(hidden)]
pub mod analysis;

#[doc(hidden)]
pub mod generation;

#[doc(hidden)]
pub mod settings;

#[doc(hidden)]
pub mod launch;

#[doc(hidden)]
pub mod runner;

#[doc(hidden)]
pub mod report;

#[doc(hidden)]
pub mod session;

pub mod contract;

#[doc(inline)]
pub use analysis::collapse::{Certainty, Difference, Samples, compare_causes};
#[doc(inline)]
pub use analysis::{Secrets, leaks::find_leaks, timing::compare_times};
#[doc(inline)]
pub use check::{Check, Exchange, Finding, Job, RunWideFindings, Tally, Verdict};
#[doc(inline)]
pub use generation::{EachInTurn, Generated, generate, generate_by_cause};
#[doc(no_inline)]
pub use proptest;
#[doc(inline)]
pub use runner::{CheckReport, Outcome, Report};
#[doc(inline)]
pub use session::Suite;
#[doc(inline)]
pub use support::Error;
