//! Generated cases: drawing them, and shrinking those that fail.

mod generate;
pub mod json;
pub mod schema;
mod shrink;

pub use generate::{
    Budget, EachInTurn, Generated, generate, generate_ahead, generate_by_cause, generate_within,
    seeded_runner,
};
