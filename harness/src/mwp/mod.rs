//! MissionWeaveProtocol 0.1.

pub(crate) mod authority;
#[cfg(feature = "cli")]
mod basis;
pub(crate) mod client;
pub(crate) mod faults;
pub(crate) mod frames;
pub(crate) mod oracle;
pub(crate) mod sdk;
pub(crate) mod server;
pub(crate) mod strategies;
pub mod world;
