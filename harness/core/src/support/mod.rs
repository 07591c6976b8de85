//! What every layer needs: errors, text, files, deadlines and interrupts.

pub mod deadline;
mod error;
pub mod interrupt;
pub(crate) mod lanes;
pub(crate) mod state;
pub mod template;
pub mod text;
pub mod turns;
pub mod user_files;

pub use error::Error;

/// A version 4 UUID. It never comes from the run's seed, since a server remembers it between runs.
pub fn fresh_uuid() -> uuid::Uuid {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    uuid::Builder::from_random_bytes(bytes).into_uuid()
}
