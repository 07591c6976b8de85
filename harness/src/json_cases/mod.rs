//! Random JSON values, and how they shrink.

pub(crate) mod shrink;
pub(crate) mod sizes;
pub(crate) mod strategies;
