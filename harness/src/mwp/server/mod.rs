//! The `mwp` suite: a live server, over its WebSocket binding.

mod attribution;
mod case;
mod case_runner;
mod change;
mod checks;
mod connection;
mod diagnose;
mod driver;
mod events;
mod expect;
mod frame_rules;
mod health;
mod hook;
mod ids;
mod live_context;
mod observation;
mod options;
mod pace;
mod recorder;
#[cfg(feature = "reference")]
#[cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "only `serve` turns on its defects and its hook")
)]
pub mod reference;
#[cfg(test)]
mod schemas;
mod sent_commands;
mod target;

use wirefault_core::runner::{Definition, Driver, Plan, StartError};
use wirefault_core::settings::Settings;

pub(crate) use self::target::InProcessServer;
use super::faults;
use super::world::LANES;
use crate::common::BuiltIn;
use crate::common::vectors::contents_of;

pub(crate) const SUITE: BuiltIn = BuiltIn {
    definition: || Definition {
        lanes: LANES,
        allowances: &[
            "outage",
            "revoke-key",
            "advance-epoch",
            "pressure",
            "timing",
            "remote-control",
        ],
        vectors: contents_of(&["errors/mwp", "errors/faults"]),
        check_vectors: |_, text| case::check_file(text),
        is_other_data: faults::is_exported_catalogue,
        target_keys: &["url", "ca", "cert", "key", "headers", "control", "disposable"],
        paths: &[target::WORLD],
        own_keys: options::KEYS,
        check_own_keys: |text| toml::from_str::<options::Options>(text).map(drop),
        ..Definition::new("mwp", checks::TABLE.checks())
    },
    start: |settings, plan| start(settings, plan, None),
    #[cfg(feature = "cli")]
    link: super::basis::link,
    #[cfg(feature = "cli")]
    reference: reference::REFERENCE,
};

pub(crate) fn start(
    settings: &Settings,
    plan: &Plan,
    in_process: Option<InProcessServer>,
) -> Result<Box<dyn Driver>, StartError> {
    Ok(Box::new(target::Server::start(settings, plan, in_process)?))
}
