//! Writes `vectors/signatures` and `vectors/errors/admission` from the fault catalogue, and holds
//! every embedded vector to the oracle.
//!
//! After a change to the catalogue: `INSTA_UPDATE=always cargo test --lib sdk::golden`.

mod admission;
mod signatures;
mod wire;

use std::collections::{BTreeMap, BTreeSet};

use schemars::schema_for;
use serde_json::Value;
use wirefault_core::runner::vectors::VectorFile;

use super::vectors;
use crate::common::generated_files::{assert_current, assert_schema_is_current};
use crate::library::case::Case;
use crate::mwp::faults::{self, Edit, Fault, FaultFile};
use crate::mwp::oracle::{Schemas, Stage};

/// Cases by check ID, without the suite's name.
type Files = BTreeMap<&'static str, Vec<Case>>;

fn fault(name: &str) -> &'static Fault {
    faults::catalogue()
        .iter()
        .find(|fault| fault.name == name)
        .unwrap_or_else(|| panic!("no fault {name}"))
}

fn made_up(name: &str, stage: Stage, basis: &str, edits: Value) -> Fault {
    let edits: Vec<Edit> = serde_json::from_value(edits).unwrap();
    Fault { name: name.into(), stage, basis: clauses(basis), edits, live: false }
}

fn clauses(basis: &str) -> Vec<String> {
    basis.split(' ').map(|clause| format!("MWP-{clause}")).collect()
}

/// One case a line, in ASCII, so that no editor or diff hides a character.
fn render(check: &str, cases: &[Case]) -> String {
    let line = |case: &Case| {
        let mut value = case.to_value();
        value.sort_all_objects();
        let members = ["name", "basis", "expect", "request"]
            .map(|name| format!("\"{name}\":{}", value[name]));
        let ascii = |unit: u16| match u8::try_from(unit) {
            Ok(byte @ ..0x7f) => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        format!("{{{}}}", members.join(",")).encode_utf16().map(ascii).collect::<String>()
    };
    let lines: Vec<_> = cases.iter().map(line).collect();
    format!(
        "{{\"format\":1,\"suite\":\"mwp-sdk\",\"check\":\"mwp-sdk/{check}\",\"cases\":[\n{}\n]}}\n",
        lines.join(",\n")
    )
}

#[test]
fn the_files_match_the_catalogue() {
    for (check, cases) in
        [signatures::files(), wire::files(), admission::files()].into_iter().flatten()
    {
        let path = match check.split_once('/').unwrap() {
            ("admission", name) => format!("vectors/errors/admission/{name}.json"),
            ("verify", name) => format!("vectors/signatures/{name}.json"),
            (topic, name) => format!("vectors/signatures/{topic}-{name}.json"),
        };
        assert_current(&path, &render(check, &cases));
    }
}

#[test]
fn the_schemas_match_the_types() {
    assert_schema_is_current("adapter-vectors", schema_for!(VectorFile<Case>));
    assert_schema_is_current("faults", schema_for!(FaultFile));
}

#[test]
fn the_oracle_agrees_with_every_vector() {
    let mut problems = Vec::new();
    for check in super::checks::TABLE.checks() {
        let mut names = BTreeSet::new();
        for case in vectors::of(&check.id) {
            assert!(names.insert(case.name.clone()) && !case.basis.is_empty(), "{}", case.name);
            problems.extend(case.check().err());
            // The release test holds these to the official schemas.
            if check.profile != "release" {
                problems.extend(case.confirm_with_oracle(Schemas::embedded()).err());
            }
        }
    }
    let confirm = |case: &Case| case.confirm_with_oracle(Schemas::embedded()).err();
    problems.extend(super::fixture::long_values().iter().filter_map(confirm));
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn every_file_belongs_to_a_check() {
    let checks = super::checks::TABLE.checks().into_iter();
    assert_eq!(
        checks.map(|check| vectors::of(&check.id).len()).sum::<usize>(),
        vectors::under("mwp-sdk/").len()
    );
}
