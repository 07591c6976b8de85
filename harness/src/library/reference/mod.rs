//! What the reference adapters share: reading and canonicalizing JSON, and serving the protocol.

mod canonical;
mod rare;
#[cfg(feature = "cli")]
mod serve;

pub(crate) use canonical::Canonicalizer;
#[cfg(feature = "cli")]
pub(crate) use serve::serve;
