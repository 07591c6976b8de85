//! A user's case is graded or refused under every check of every suite, and never passed over.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{Run, WIREFAULT, in_parallel, repository, rows, run_in, wirefault};

fn first_case_of(vectors: &str) -> Value {
    let file = fs::read(repository().join("vectors").join(vectors)).unwrap();
    serde_json::from_slice::<Value>(&file).unwrap()["cases"][0].take()
}

/// A valid request that is said to be refused.
fn wrong_case(suite: &str) -> Value {
    let mut case = match suite {
        "mwp" => json!({"steps": [{"do": "send", "expect": ["AUTH_FORBIDDEN"]}]}),
        "mwp-sdk" => json!({
            "request": first_case_of("errors/admission/first.json")["request"],
            "expect": {"outcome": "reject", "code": "AUTH_INVALID_SIGNATURE", "stage": "admission"},
        }),
        "jcs" => json!({
            "request": {"op": "canonicalize", "document": {"text": "[1]"}},
            "expect": {"outcome": "reject"},
        }),
        // A suite with other cases refuses this one.
        _ => json!({
            "request": {"v": 3, "id": "a", "action": "ping"},
            "expect": {"codes": ["malformed_json"]},
        }),
    };
    case["name"] = "mine".into();
    case
}

fn replay(check: &str, case: Value, serve_options: &[&str]) -> Run {
    let (folder, suite) = (TempDir::new().unwrap(), check.split('/').next().unwrap());
    let file = json!({"format": 1, "suite": suite, "check": check, "cases": [case]});
    fs::write(folder.path().join("mine.json"), file.to_string()).unwrap();
    let mut command = wirefault();
    command.args(["replay", "mine.json", "--out", "target/wirefault"]);
    command.args(["--allow", "timing"].iter().filter(|_| suite == "mwp"));
    command.envs(std::env::vars_os().filter(|(name, _)| name == "WIREFAULT_RELEASE"));
    run_in(folder, command.args(["--", WIREFAULT, "serve", suite]).args(serve_options))
}

#[test]
fn a_wrong_expectation_is_reported_or_its_file_refused_under_every_check() {
    // The tests of `http` do the same with a contract, which it cannot run without.
    let checks = rows(&["list"]).into_iter().map(|row| row[0].clone());
    let checks: Vec<_> = checks.filter(|id| !id.starts_with("http/")).collect();
    let ignoring = in_parallel(&checks, |id| {
        let (suite, topic) = id.split_once('/').unwrap();
        let run =
            replay(id, wrong_case(suite), if topic.starts_with("tls/") { &["--tls"] } else { &[] });
        if run.exit == 2 {
            let takes_such_cases = ["mwp", "mwp-sdk", "jcs"].contains(&suite);
            return (takes_such_cases || !run.output.contains("mine.json")).then_some(run.output);
        }
        let check = run.check(id);
        let mut findings = check["findings"].as_array().into_iter().flatten();
        let is_reported = findings.any(|finding| finding["case"] == "mine");
        // The reference targets do not offer every profile.
        let is_not_offered = check["verdict"] == "skipped" && suite != "mwp";
        (!is_reported && !is_not_offered).then(|| format!("{id}: {}", check["verdict"]))
    });
    assert_eq!(ignoring, [""; 0]);
}

#[test]
fn a_saved_copy_of_a_built_in_case_does_not_fail_a_check_of_another_rule() {
    for (own_check, vectors, defect, other_check) in [
        (
            "mwp/handshake/version",
            "errors/mwp/handshake-version.json",
            "any-version",
            "mwp/leak/secrets",
        ),
        ("jcs/order/members", "jcs/order.json", "code-point-order", "jcs/output/utf-8"),
    ] {
        let file: Value =
            serde_json::from_slice(&fs::read(repository().join("vectors").join(vectors)).unwrap())
                .unwrap();
        let mut cases = file["cases"].as_array().unwrap().iter();
        let is_failed =
            |case: &&Value| replay(own_check, (*case).clone(), &["--defect", defect]).exit == 1;
        let failing = cases.find(is_failed).unwrap();
        replay(other_check, failing.clone(), &["--defect", defect]).assert_exit(0);
    }
}
