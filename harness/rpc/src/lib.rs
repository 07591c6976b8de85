//! Checks that a JSON-RPC 2.0 or MCP server fails correctly.
//!
//! In a test target with `harness = false`, each check becomes one test:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     wirefault_rpc::mcp("wirefault.toml").main()
//! }
//! ```
//!
//! The `wirefault` crate has the same suites as `Suite::mcp()` and `Suite::jsonrpc()`, which need no
//! file, and the command line.

// Each group of modules uses only the groups above it.
mod events;
mod message;
mod protocol;

mod contract;
mod rules;

mod target;

mod session;

mod checks;

mod driver;

#[cfg(feature = "reference")]
#[doc(hidden)]
pub mod reference;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use wirefault_core::contract::{ConfigFile, ContractSuite, Driver, Launcher, StartError, known};
use wirefault_core::{Check, Error};

use self::checks::calls::{Kind, generated_check};
use self::contract::{Call, Case, Contract};
use self::driver::{RpcDriver, checks_of_calls};
use self::protocol::Protocol;
use self::rules::Rule;

/// The `jsonrpc` suite, for the server that this configuration names.
pub fn jsonrpc(config: impl Into<PathBuf>) -> ContractSuite {
    ContractSuite::new::<RpcContract<false>>(config)
}

/// The `mcp` suite, for the server that this configuration names.
pub fn mcp(config: impl Into<PathBuf>) -> ContractSuite {
    ContractSuite::new::<RpcContract<true>>(config)
}

#[doc(hidden)]
pub struct RpcContract<const IS_MCP: bool>(Arc<Contract>);

impl<const IS_MCP: bool> RpcContract<IS_MCP> {
    const PROTOCOL: Protocol = if IS_MCP { Protocol::Mcp } else { Protocol::JsonRpc };

    fn with_fixed(of_calls: impl Iterator<Item = Check>) -> Vec<Check> {
        let rules = Rule::all(Self::PROTOCOL).map(|rule| rule.check(Self::PROTOCOL));
        of_calls.chain([generated_check(Self::PROTOCOL)]).chain(rules).collect()
    }
}

impl<const IS_MCP: bool> wirefault_core::contract::Contract for RpcContract<IS_MCP> {
    const SUITE: &str = if IS_MCP { "mcp" } else { "jsonrpc" };
    const KEYS: &[&str] = if IS_MCP { contract::MCP_KEYS } else { contract::JSON_RPC_KEYS };

    fn all_checks() -> Vec<Check> {
        Self::with_fixed(
            [Kind::Fails(0), Kind::Alike(0), Kind::StillWorks]
                .into_iter()
                .map(|kind| kind.check(Self::PROTOCOL, None)),
        )
    }

    fn read(file: Option<&ConfigFile>) -> Result<Self, Error> {
        Ok(Self(Arc::new(Contract::read(file, Self::PROTOCOL)?)))
    }

    fn checks(&self) -> Vec<Check> {
        Self::with_fixed(checks_of_calls(&self.0, Self::PROTOCOL).map(|(check, ..)| check))
    }

    fn identity(&self) -> String {
        self.0.identity.clone()
    }

    fn check_case(&self, id: &str, case: &Value) -> Result<(), String> {
        let generated = generated_check(Self::PROTOCOL);
        match serde_json::from_value(case.clone()).map_err(|error| error.to_string())? {
            Case::Change { call, .. } if id == generated.id() => {
                let ids: Vec<_> = self.0.calls.iter().map(Call::id).collect();
                known("call", &call, ids.iter().map(String::as_str))
            }
            Case::Check { check } if id != generated.id() => {
                known("check", &check, self.checks().iter().map(Check::id))
            }
            _ => {
                Err(format!("a case with a `call` is for {}, and only such a case", generated.id()))
            }
        }
    }

    fn start(&self, launcher: Launcher) -> Result<Box<dyn Driver>, StartError> {
        Ok(Box::new(RpcDriver::start(Self::PROTOCOL, &self.0, launcher)?))
    }
}
