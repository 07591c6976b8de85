//! Moves bytes and keeps a trace. It knows no protocol's messages.

pub(crate) mod client_task;
pub(crate) mod deadline;
pub(crate) mod http;
#[cfg(feature = "reference")]
pub(crate) mod http_server;
pub(crate) mod listener;
pub(crate) mod process;
pub(crate) mod stdio;
pub(crate) mod target;
pub(crate) mod tls;
pub(crate) mod trace;
#[cfg(unix)]
pub(crate) mod unix;
pub(crate) mod websocket;
