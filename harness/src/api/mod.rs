//! The Rust API, over all the built-in suites.

pub mod adapter;
#[cfg(test)]
mod schemas;
mod snapshot;
pub(crate) mod suite;
