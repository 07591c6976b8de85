//! The `mwp-client` suite: plays a scripted server, and judges what a sender does next.

mod attempt;
mod checks;
#[cfg(feature = "cli")]
mod reference;
mod rules;
mod script;
mod server;
pub(crate) mod task;
mod trouble;

use std::sync::LazyLock;

use wirefault_core::Check;
use wirefault_core::check::Table;
use wirefault_core::settings::Settings;

use self::script::Script;
use crate::clients::{self, Scenario, ScenarioResult};
use crate::common::BuiltIn;

pub(crate) const SUITE: BuiltIn = BuiltIn {
    definition: || clients::definition::<Script>("mwp-client"),
    start: |settings, _| clients::start::<Script>(settings),
    #[cfg(feature = "cli")]
    link: super::basis::link,
    #[cfg(feature = "cli")]
    reference: reference::REFERENCE,
};

impl Scenario for Script {
    const TRANSPORT: &'static str = "ws";
    const WITHOUT_FAULT: Self = Self::Accepted;
    const REPEATED_WAITS: Self = Self::RepeatedPressure;

    fn table() -> &'static Table<(Check, &'static [Self])> {
        static TABLE: LazyLock<Table<(Check, &[Script])>> =
            LazyLock::new(|| Table::new(checks::rows()));
        &TABLE
    }

    fn run(self, settings: &Settings) -> Result<ScenarioResult, String> {
        let (record, client_run) = server::run_client(self, settings)?;
        Ok(rules::judge(self, &record, client_run))
    }
}
