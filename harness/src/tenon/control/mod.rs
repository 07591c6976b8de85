//! The `tenon` suite: probes a control plane through its socket.

mod caller;
mod case;
mod checks;
mod declared;
mod discovery;
mod outage;
mod reply;
mod run_wide;
mod safety;
mod startup;
mod strikes;
mod target;

use wirefault_core::runner::Definition;

use crate::common::BuiltIn;
use crate::common::vectors::contents_of;

// One request at a time leaves a desktop's other clients their slots, and blames a crash on the right case.
pub(crate) const SUITE: BuiltIn = BuiltIn {
    definition: || Definition {
        allowances: safety::ALLOWANCES,
        vectors: contents_of(&["errors/tenon"]),
        check_vectors: checks::check_vectors,
        target_keys: &["socket", "disposable"],
        paths: &[declared::CLI],
        own_keys: declared::KEYS,
        check_own_keys: |text| toml::from_str::<declared::Declared>(text).map(drop),
        ..Definition::new("tenon", checks::TABLE.checks())
    },
    start: |settings, _| checks::start(settings),
    #[cfg(feature = "cli")]
    link: super::link,
    #[cfg(feature = "cli")]
    reference: super::reference::REFERENCE,
};
