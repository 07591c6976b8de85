//! The `http` suite, which is the crate `wirefault-http`, as one of the catalog.

#[cfg(feature = "cli")]
mod reference;
#[cfg(test)]
pub(crate) mod schema;

use wirefault_core::runner::{Definition, start_contract};

use crate::common::BuiltIn;

pub(crate) const SUITE: BuiltIn = BuiltIn {
    definition: Definition::of_contract::<wirefault_http::HttpContract>,
    start: |settings, plan| start_contract(settings, plan, None),
    #[cfg(feature = "cli")]
    link: crate::common::links::of_rfc,
    #[cfg(feature = "cli")]
    reference: reference::REFERENCE,
};
