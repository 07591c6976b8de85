//! What an exchange gives away: secrets, internals, and the cause of a refusal.

pub mod collapse;
mod credentials;
mod encodings;
pub mod leaks;
mod redaction;
mod secrets;
pub mod timing;

pub(crate) use redaction::LONGEST_EVIDENCE;
pub use secrets::{Exposure, SHORTEST_SECRET, Secret, SecretKind, Secrets};
