//! Moves bytes over a network. It knows no protocol's messages.

#[cfg(feature = "cli")]
pub(crate) mod connections;
pub(crate) mod http;
#[cfg(feature = "reference")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `serve` listens"))]
pub(crate) mod http_server;
pub(crate) mod listener;
pub(crate) mod socket;
#[cfg(unix)]
pub(crate) mod unix;
pub(crate) mod websocket;

pub(crate) use wirefault_http::tls;
