//! Starts a target's process, learns where it listens, and stops it.

mod group;
mod hooks;
mod in_process;
mod log;
pub mod process;
mod ready_line;
pub mod stdio;
mod target;

pub use hooks::{Environment, Hooks};
pub use in_process::{InProcess, Running};
pub use log::Log;
pub use ready_line::{read_ready_line, without_bom};
pub use target::Target;
