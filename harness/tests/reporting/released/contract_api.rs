//! The documented API for suites with a contract. If this stops compiling, so do suites that users wrote.

use serde_json::Value;
use wirefault_core::contract::{
    ConfigFile, Contract, ContractSuite, Driver, Facts, Launcher, Server, StartError, wait,
};
use wirefault_core::{Check, Error, Finding, Job, Outcome, Tally};

struct Plain;

impl Contract for Plain {
    const SUITE: &str = "plain";
    const KEYS: &[&str] = &[];

    fn all_checks() -> Vec<Check> {
        vec![Check::must("plain/address/given", &["basis"], "Rule.", "Fix.")]
    }

    fn read(_: Option<&ConfigFile>) -> Result<Self, Error> {
        Ok(Self)
    }

    fn checks(&self) -> Vec<Check> {
        Self::all_checks()
    }

    fn identity(&self) -> String {
        String::new()
    }

    fn check_case(&self, _: &str, _: &Value) -> Result<(), String> {
        Ok(())
    }

    fn start(&self, mut launcher: Launcher) -> Result<Box<dyn Driver>, StartError> {
        Ok(Box::new(Started(launcher.server(&["http"])?)))
    }
}

struct Started(Server);

impl Driver for Started {
    fn facts(&self) -> Facts {
        self.0.facts()
    }

    fn run(&self, _: &Job) -> Tally {
        let finding =
            Finding::new("case", "Summary.", self.0.url()).with_exchange("", "").at("here");
        let finding = finding.in_contract(Vec::new()).with_command(String::new());
        Tally::of((!wait::is_interrupted()).then(|| finding.with_table(Vec::new())))
    }
}

const _: [fn(&'static str) -> ContractSuite; 3] =
    [wirefault_http::suite, wirefault_rpc::jsonrpc, wirefault_rpc::mcp];

#[test]
fn a_suite_with_a_contract_runs() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("wirefault.toml");
    std::fs::write(&config, "url = 'http://127.0.0.1:1'\nout = 'report'").unwrap();
    let report = ContractSuite::new::<Plain>(config).run().unwrap();
    assert_eq!(report.result, Outcome::Fail);
    assert_eq!(report.checks[0].findings[0].observed(), "http://127.0.0.1:1");
}
