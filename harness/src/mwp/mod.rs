//! MissionWeaveProtocol 0.1.

#[cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "only the reference server uses all of it")
)]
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
