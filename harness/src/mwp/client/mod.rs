//! The `mwp-client` suite: plays a scripted server, and judges what a sender does next.

mod checks;
#[cfg(feature = "cli")]
mod reference;
mod rules;
mod script;
mod server;
pub(crate) mod task;
mod trouble;

use self::script::Script;
use crate::clients;
use crate::common::BuiltIn;

pub(crate) const SUITE: BuiltIn = BuiltIn {
    definition: || clients::definition::<Script>("mwp-client"),
    start: clients::start::<Script>,
    #[cfg(feature = "cli")]
    link: super::basis::link,
    #[cfg(feature = "cli")]
    reference: reference::REFERENCE,
};
