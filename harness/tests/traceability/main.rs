//! From each rule to its checks, and from each check to a defect that trips it.

#[path = "../common/mod.rs"]
mod common;
mod defects;
mod imports;
mod layers;
mod table;
