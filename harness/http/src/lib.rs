//! Checks that an HTTP API fails correctly, from a contract in one `wirefault.toml`.
//!
//! In a test target with `harness = false`, each check becomes one test:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     wirefault_http::suite("wirefault.toml").main()
//! }
//! ```
//!
//! The `wirefault` crate has the same suite as `Suite::http()`, and the command line.

#![allow(missing_docs, reason = "the lint takes all that `shared` reaches for the public API")]

// Each group of modules uses only the groups above it.
mod profiles;
mod wire;

mod contract;

mod address;
mod compose;
mod rules;
mod values;

mod tester;

mod checks;
mod diagnose;
mod start;

mod driver;

#[cfg(feature = "openapi")]
#[doc(hidden)]
pub mod openapi;
#[cfg(feature = "reference")]
#[doc(hidden)]
pub mod reference;

/// What the suites of `wirefault-rpc` have in common with this one. It is not the public API.
#[doc(hidden)]
pub mod shared {
    pub use crate::address::choose_address;
    pub use crate::checks::alike::IN_ANOTHER_CLASS;
    pub use crate::checks::likeness::{NOT_COMPARED, echoes_of};
    pub use crate::compose::{Nonce, altered, encode};
    pub use crate::contract::change::{Change, Edit, Part, Place, Values, as_text};
    pub use crate::contract::source::{Source, forbid};
    pub use crate::contract::tree::{Content, Mistake, Node, Parsed};
    pub use crate::contract::{Port, explain, masked, parse_changes};
    pub use crate::rules::{broken, find_leaks};
    pub use crate::values::{CASES_FOR_A_PLACE, MOST_PLACES, generated, other_types};
    pub use crate::wire::{Answer, Client, Header, NoAnswer, Request, Shown, curl, json};
}

use std::path::PathBuf;

use serde_json::Value;
#[doc(hidden)]
pub use wire::tls;
#[doc(no_inline)]
pub use wirefault_core::contract::Ready;
use wirefault_core::contract::{ConfigFile, ContractSuite, Driver, Launcher, StartError, known};
use wirefault_core::{Check, Error};

use self::checks::list;
use self::profiles::{TIMING, WRITES};
use self::tester::Case;

/// The `http` suite, for the contract in this file.
pub fn suite(contract: impl Into<PathBuf>) -> ContractSuite {
    ContractSuite::new::<HttpContract>(contract)
}

#[doc(hidden)]
pub struct HttpContract {
    contract: contract::Contract,
    checks: Vec<Check>,
}

impl wirefault_core::contract::Contract for HttpContract {
    const SUITE: &str = "http";
    const KEYS: &[&str] = contract::KEYS;
    const ALLOWANCES: &[&str] = &[WRITES, TIMING];

    fn takes_key(key: &str) -> bool {
        contract::is_route(key)
    }

    fn all_checks() -> Vec<Check> {
        list::all_kinds()
    }

    fn read(file: Option<&ConfigFile>) -> Result<Self, Error> {
        let advice = "the http suite needs a contract: give --config, or write a wirefault.toml with `wirefault init http`";
        let contract = contract::Contract::read(file.ok_or_else(|| Error::new(advice))?)?;
        Ok(Self { checks: list::checks(&contract), contract })
    }

    fn checks(&self) -> Vec<Check> {
        self.checks.clone()
    }

    fn identity(&self) -> String {
        self.contract.identity()
    }

    fn check_case(&self, id: &str, case: &Value) -> Result<(), String> {
        let is_of_a_route = |id: &str| id.contains(char::is_uppercase);
        match serde_json::from_value(case.clone()).map_err(|error| error.to_string())? {
            Case::Check { check } if check == id && is_of_a_route(id) => Ok(()),
            _ if is_of_a_route(id) => {
                Err(format!("the contract gives the cases of {id}; add yours there"))
            }
            Case::Check { .. } if id.starts_with("http/generated/") => {
                Err(format!("a case of {id} needs a `route`"))
            }
            Case::Check { check } => known(
                "check",
                &check,
                self.checks.iter().map(Check::id).filter(|id| is_of_a_route(id)),
            ),
            Case::Change { route, change } => {
                let reads_a_source = |edit: &contract::change::Edit| {
                    edit.place.part != contract::change::Part::Json && edit.value.is_object()
                };
                if change.set.iter().any(reads_a_source) {
                    return Err("only a value in `json` can be an object".into());
                }
                driver::with_route(&self.contract, &route, |_| ())
            }
        }
    }

    fn start(&self, mut launcher: Launcher) -> Result<Box<dyn Driver>, StartError> {
        let api = start::start(&self.contract, &mut launcher)?;
        Ok(Box::new(driver::HttpDriver::new(api, &launcher)))
    }
}
