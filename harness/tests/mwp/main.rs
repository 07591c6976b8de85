//! The `mwp` suite, end to end.

mod allowed_choices;
mod broken_servers;
#[path = "../common/mod.rs"]
mod common;
mod concurrency;
mod generators;
mod in_process;
#[cfg(unix)]
mod launching;
mod pace;
#[path = "../common/rare_defects.rs"]
mod rare_defects;
mod reference_server;
mod running_server;
mod users_files;
mod users_vectors;
