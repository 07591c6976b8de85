//! The `jsonrpc` and `mcp` suites, which are the crate `wirefault-rpc`, as two of the catalog.

#[cfg(feature = "cli")]
mod reference;

use wirefault_core::runner::{Definition, start_contract};
use wirefault_rpc::RpcContract;

use crate::common::BuiltIn;

pub(crate) const JSON_RPC: BuiltIn = BuiltIn {
    definition: Definition::of_contract::<RpcContract<false>>,
    start: |settings, plan| start_contract(settings, plan, None),
    #[cfg(feature = "cli")]
    link,
    #[cfg(feature = "cli")]
    reference: reference::JSON_RPC,
};

pub(crate) const MCP: BuiltIn = BuiltIn {
    definition: Definition::of_contract::<RpcContract<true>>,
    #[cfg(feature = "cli")]
    reference: reference::MCP,
    ..JSON_RPC
};

/// For `JSON-RPC SECTION` and `MCP REVISION PAGE`.
#[cfg(feature = "cli")]
fn link(basis: &str) -> Option<String> {
    let anchors = [
        ("4.1", "notification"),
        ("5", "response_object"),
        ("5.1", "error_object"),
        ("6", "batch"),
    ];
    match basis.split(' ').collect::<Vec<_>>()[..] {
        ["MCP", revision, page] => {
            Some(format!("https://modelcontextprotocol.io/specification/{revision}/{page}"))
        }
        ["JSON-RPC", section] => {
            let (_, anchor) = anchors.iter().find(|(own, _)| *own == section)?;
            Some(format!("https://www.jsonrpc.org/specification#{anchor}"))
        }
        _ => None,
    }
}
