//! The `mwp` suite: a live server, over its WebSocket binding.

mod attribution;
mod bench;
mod case;
mod checks;
mod connection;
mod diagnose;
mod events;
mod expect;
mod frame_rules;
mod health;
mod hook;
mod observation;
mod options;
mod pace;
#[cfg(feature = "reference")]
pub mod reference;
mod scene;
#[cfg(test)]
mod schemas;
mod sent_commands;
mod tap;
mod target;
mod watch;

use std::any::Any;

use super::world::{SLOTS, World};
use crate::engine::SuiteDef;
use crate::{Ready, Suite};

pub(crate) const SUITES: &[&SuiteDef] = &[&SUITE];

static SUITE: SuiteDef = SuiteDef {
    name: "mwp",
    checks: checks::all,
    link: super::basis::link,
    lanes: SLOTS,
    allowances: &["outage", "revoke-key", "advance-epoch", "pressure", "timing", "remote-control"],
    vector_folders: &["errors/mwp", "errors/faults"],
    check_vectors: case::check_file,
    own_keys: options::KEYS,
    check_own_keys: |text| toml::from_str::<options::Options>(text).map(drop),
    start: |settings, in_process| Ok(Box::new(target::Server::start(settings, in_process)?)),
    #[cfg(feature = "reference")]
    reference: reference::REFERENCE,
};

/// Starts a server in this process, and returns what keeps it alive.
type StartInProcess = Box<dyn FnOnce(&World) -> (Ready, Box<dyn Any>) + Send>;

impl Suite {
    /// Tests a MissionWeaveProtocol 0.1 server.
    pub fn mwp() -> Self {
        Self::of(&SUITE)
    }

    /// Starts an MWP server in this process.
    ///
    /// `start` seeds the server with the [`World`], and returns where it listens and a guard that keeps
    /// it alive, such as its runtime. It is called once, on a thread outside any async runtime, and
    /// the guard is dropped there after the last check.
    pub fn serve<Guard: 'static>(
        mut self,
        start: impl FnOnce(&World) -> (Ready, Guard) + Send + 'static,
    ) -> Self {
        let start: StartInProcess = Box::new(move |world| {
            let (ready, guard) = start(world);
            (ready, Box::new(guard))
        });
        self.in_process = Some(Box::new(start));
        self
    }
}
