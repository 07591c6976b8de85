//! Generated cases: drawing them, and shrinking those that fail.

mod generate;
#[cfg(any(test, feature = "json-generators"))]
pub mod json;
#[cfg(any(test, feature = "json-generators"))]
pub mod schema;
mod shrink;

pub use generate::{
    Budget, EachInTurn, Generated, generate, generate_ahead, generate_by_cause, generate_within,
    seeded_runner,
};
