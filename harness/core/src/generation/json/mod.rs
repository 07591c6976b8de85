//! Random JSON values, and how they shrink.

pub mod shrink;
pub mod sizes;
pub mod strategies;
