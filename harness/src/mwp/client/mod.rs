//! The `mwp-client` suite: plays a scripted server, and judges what a sender does next.

mod checks;
#[cfg(feature = "reference")]
mod reference;
mod rules;
mod script;
mod server;
pub(crate) mod task;
mod trouble;

use self::script::Script;
use crate::Suite;
use crate::engine::{SuiteDef, scenarios};

pub(crate) const SUITES: &[&SuiteDef] = &[&SUITE];

static SUITE: SuiteDef = scenarios::suite::<Script>(
    "mwp-client",
    super::basis::link,
    #[cfg(feature = "reference")]
    reference::REFERENCE,
);

impl Suite {
    /// Judges the retries of an MWP client, which [`launch`](Self::launch) starts once per scenario.
    pub fn mwp_client() -> Self {
        Self::of(&SUITE)
    }
}
