//! What earlier releases let users rely on. A later version may add to it, and must keep all of it:
//! add lines to these pins at each release, and never change or remove one.

mod command_line;
mod contract_api;
mod core_api;
mod features;
#[cfg(unix)]
mod names;
mod rust_api;
