//! What the generators of `mwp-sdk` and `jcs` find, and what they make of it.

use serde_json::Value;

use crate::common::run_reference;
use crate::rare_defects::RareDefects;

const MID_RANGE_NUMBER: &str = r"[1-9]\.\d{15,16}e[3-8]\d";

#[test]
fn jcs_defects_that_no_vector_catches_each_shrink_to_their_cause() {
    let rare = RareDefects::run("jcs", 5, &[]);
    let long_array = r"\[(0,)+0?\.\.\.";
    let long_names = r#"\{"a{16}.?":0,"a{16}.?":0\}"#;
    rare.assert_shrunk("values", &[MID_RANGE_NUMBER, long_names, long_array, r#""\\u\{202e\}""#]);
    rare.assert_shrunk("data-model", &[r#""\\u\{e9\}\\ud...""#, long_array]);
    rare.assert_saved_case_stands_alone("values");
}

#[test]
fn sdk_defects_that_no_vector_catches_each_shrink_to_their_cause() {
    let rare = RareDefects::run("mwp-sdk", 12, &["--cases", "150", "--seed", "3"]);
    let number = format!("(extension|payload) {MID_RANGE_NUMBER}");
    rare.assert_shrunk("valid", &[&number]);
    rare.assert_shrunk("canonicalize", &[MID_RANGE_NUMBER, r#"\[{6}\{"":0,"":0\}\]{6}"#]);
    rare.assert_shrunk("identifiers", &[r#"\w+ "x://\[[0-9a-f]{5}::\]""#]);
    rare.assert_shrunk("timestamps", &[r#"issuedAt "2000-(09|11)-31T00:00:00Z""#]);
    rare.assert_shrunk("registry", &[r"(\w+ t\+1s, ){2}\w+ t", "after 19 other keys: no boundary"]);
    rare.assert_shrunk("frame-schema", &[r"ping-frame/presence/capabilityAvailability/0: .*"]);
    rare.assert_saved_case_stands_alone("faults");
    rare.assert_saved_case_stands_alone("audit-stage");
    rare.assert_saved_case_stands_alone("admission");
}

#[test]
fn the_seed_decides_the_cases_and_the_report_shows_their_spread() {
    let spread = |seed: &str| -> Value {
        let options = ["--filter", "mwp-sdk/generated/faults", "--cases", "60", "--seed", seed];
        let run = run_reference("mwp-sdk", &options, &[]);
        run.assert_exit(0).check("mwp-sdk/generated/faults")["spread"].clone()
    };
    let first = spread("5");
    assert_eq!(first, spread("5"));
    assert_ne!(first, spread("6"));
    let buckets = first.as_object().unwrap();
    assert_eq!(buckets.values().filter_map(Value::as_u64).sum::<u64>(), 60);
    assert_eq!(buckets.len(), 6, "{first}");
    assert!(buckets.contains_key("key-resolution: AUTH_INVALID_SIGNATURE"), "{first}");
}
