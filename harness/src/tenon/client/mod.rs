//! The `tenon-client` suite: plays a scripted control plane, and judges what a caller does next.

mod checks;
#[cfg(feature = "reference")]
mod reference;
mod rules;
mod script;
mod server;
pub(crate) mod task;

use self::script::Script;
use crate::Suite;
use crate::engine::{SuiteDef, scenarios};

pub(super) static SUITE: SuiteDef = scenarios::suite::<Script>(
    "tenon-client",
    super::link,
    #[cfg(feature = "reference")]
    reference::REFERENCE,
);

impl Suite {
    /// Judges the retries of a Tenon client, which [`launch`](Self::launch) starts once per scenario.
    pub fn tenon_client() -> Self {
        Self::of(&SUITE)
    }
}
