//! What each check sends.

pub mod alike;
pub mod credentials;
pub mod derived;
pub mod fails;
pub mod generated;
pub mod idempotency;
pub mod likeness;
pub mod list;
pub mod rate_limit;
pub mod timing;

use wirefault_core::{Finding, Tally};

/// What a check of one route saw, before it is known whether that route still works.
#[derive(Default)]
pub struct Outcome {
    pub tally: Tally,
    /// Wrong refusals. A missing fixture or an expired token would explain them too.
    pub if_it_works: Vec<Finding>,
}

impl Outcome {
    pub fn merge(&mut self, other: Self) {
        self.tally.merge(other.tally);
        self.if_it_works.extend(other.if_it_works);
    }

    /// Takes whether the route's own request worked afterwards.
    pub fn settle(&mut self, works: Result<(), String>) {
        let findings = std::mem::take(&mut self.if_it_works);
        match works {
            Ok(()) => findings.into_iter().for_each(|finding| self.tally.add(finding)),
            Err(reason) => self.tally.merge(Tally::unproven(reason)),
        }
    }
}

impl From<Tally> for Outcome {
    fn from(tally: Tally) -> Self {
        Self { tally, if_it_works: Vec::new() }
    }
}
