//! The `mwp-sdk` suite: an MWP library, through an adapter. [`fixture`] builds its cases from faults.

mod calls;
mod checks;
mod collapse;
mod confirm;
mod driver;
mod errors;
mod fixture;
mod generators;
#[cfg(test)]
mod golden;
mod offers;
mod reasons;
#[cfg(feature = "reference")]
pub(crate) mod reference;
pub(crate) mod release;
mod vectors;

use wirefault_core::runner::Definition;

pub(crate) use self::driver::start;
use crate::common::BuiltIn;
use crate::common::vectors::contents_of;
use crate::library::target::TARGET_KEYS;

pub(crate) const SUITE: BuiltIn = BuiltIn {
    definition: || Definition {
        vectors: contents_of(&["jcs", "signatures", "errors/admission", "errors/faults"]),
        check_vectors: checks::check_vectors,
        target_keys: TARGET_KEYS,
        paths: &[release::FOLDER],
        ..Definition::new("mwp-sdk", checks::TABLE.checks())
    },
    start: |settings, _| start(settings, None),
    #[cfg(feature = "cli")]
    link: super::basis::link,
    #[cfg(feature = "cli")]
    reference: reference::REFERENCE,
};
