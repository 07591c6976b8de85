//! The `jsonrpc` and `mcp` suites, through the binary. `traceability` runs each defect of their
//! reference servers, and `broken` the servers that hang or flood from the start.

#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod reference;
mod scripted;
#[path = "../reporting/workspace.rs"]
#[allow(dead_code, reason = "the `reporting` tests use the rest")]
mod workspace;
