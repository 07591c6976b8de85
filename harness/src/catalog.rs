//! The one list of suites.

use std::sync::{Arc, LazyLock};

use wirefault_core::runner::Catalog;

use crate::common::BuiltIn;

const SUITES: &[&BuiltIn] = &[
    &crate::mwp::server::SUITE,
    &crate::mwp::sdk::SUITE,
    &crate::jcs::SUITE,
    #[cfg(unix)]
    &crate::tenon::control::SUITE,
    #[cfg(unix)]
    &crate::tenon::client::SUITE,
    &crate::mwp::client::SUITE,
    &crate::http::SUITE,
    &crate::rpc::JSON_RPC,
    &crate::rpc::MCP,
];

pub(crate) fn catalog() -> &'static Catalog {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
        Catalog(SUITES.iter().map(|suite| Arc::new((suite.definition)())).collect())
    });
    &CATALOG
}

/// The rest of a suite of the [`catalog`].
pub(crate) fn built_in(name: &str) -> &'static BuiltIn {
    SUITES[catalog().0.iter().position(|suite| suite.name == name).expect("it is in the catalog")]
}

/// The contract that a suite's reference target keeps, if its checks can come from one.
#[cfg(feature = "cli")]
pub(crate) fn reference_contract(name: &str) -> Option<&'static str> {
    match name {
        "http" => Some(wirefault_http::reference::CONTRACT),
        "jsonrpc" => Some(wirefault_rpc::reference::JSON_RPC_CONTRACT),
        "mcp" => Some(wirefault_rpc::reference::MCP_CONTRACT),
        _ => None,
    }
}
