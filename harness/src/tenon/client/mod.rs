//! The `tenon-client` suite: plays a scripted control plane, and judges what a caller does next.

mod checks;
#[cfg(feature = "cli")]
mod reference;
mod rules;
mod script;
mod server;
pub(crate) mod task;

use self::script::Script;
use crate::clients;
use crate::common::BuiltIn;

pub(crate) const SUITE: BuiltIn = BuiltIn {
    definition: || clients::definition::<Script>("tenon-client"),
    start: |settings, _| clients::start::<Script>(settings),
    #[cfg(feature = "cli")]
    link: super::link,
    #[cfg(feature = "cli")]
    reference: reference::REFERENCE,
};
