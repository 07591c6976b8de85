//! One check, as handed to a driver.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Check;
use crate::support::lanes::Slot;
use crate::support::turns::Turn;

/// One run of one check.
pub struct Job<'a> {
    #[doc(hidden)]
    pub check: &'a Check,
    /// One or more. No other job of these lanes runs at the same time.
    #[doc(hidden)]
    pub lanes: &'a [usize],
    /// Only a check that runs beside others has one.
    pub(crate) slot: Option<&'a Slot<'a>>,
    /// Only a check that runs in turns has one.
    #[doc(hidden)]
    pub turn: Option<&'a Turn<'a>>,
    /// Derived from the run's seed and the check's ID.
    #[doc(hidden)]
    pub seed: u64,
    /// A saved failure is being replayed: run its cases and nothing else.
    #[doc(hidden)]
    pub replaying: bool,
    /// `--cases`.
    #[doc(hidden)]
    pub case_count: Option<u64>,
    /// This check's share of `--duration`.
    pub(crate) duration: Option<Duration>,
    /// Takes how many cases have been generated, and of how many, unless time decides that.
    #[doc(hidden)]
    pub progress: &'a (dyn Fn(u64, Option<u64>) + Sync),
    pub(crate) user_cases: &'a [Value],
}

impl Job<'_> {
    /// The check to run.
    pub fn check(&self) -> &Check {
        self.check
    }

    /// Lets a check of another lane start meanwhile, unless this one runs alone.
    #[doc(hidden)]
    pub fn while_waiting<R>(&self, wait: impl FnOnce() -> R) -> R {
        match self.slot {
            Some(slot) => slot.while_waiting(wait),
            None => wait(),
        }
    }

    /// The fixed cases to run: the built-in ones and those of `--vectors`, or only the replayed ones.
    #[doc(hidden)]
    pub fn cases<T: DeserializeOwned>(&self, built_in: impl FnOnce() -> Vec<T>) -> Vec<T> {
        let mut cases = if self.replaying { Vec::new() } else { built_in() };
        cases.extend(
            self.user_cases
                .iter()
                .map(|case| T::deserialize(case).expect("checked before the run")),
        );
        cases
    }
}
