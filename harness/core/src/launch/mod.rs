//! Starts a target's process, learns where it listens, and stops it.

mod group;
mod hooks;
mod log;
pub mod process;
mod ready_line;
pub mod stdio;
mod target;

pub use hooks::{Environment, Hooks};
pub use log::Log;
pub use ready_line::{read_ready_line, without_bom};
pub use target::Target;
