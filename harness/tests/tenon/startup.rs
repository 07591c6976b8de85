//! Planes that are still starting, and planes that have no core intents.

use serde_json::Value;

use crate::common::{Run, run, run_reference};
use crate::target::Target;

const NOT_READY: &str = "tenon/startup/not-ready";

#[test]
fn a_plane_that_serves_only_ping_is_not_ready() {
    let findings = |serve_options| {
        let run = run_reference("tenon", &["--filter", NOT_READY], serve_options);
        let told =
            |found: &Value| format!("{} {}", found["verdict"], found["case"]).replace('"', "");
        let check = run.check(NOT_READY);
        assert_eq!(check["cases"], 4, "{}", run.output);
        check["findings"].as_array().into_iter().flatten().map(told).collect::<Vec<_>>()
    };
    assert_eq!(findings(&["--variant", "slow-start"]), [""; 0]);
    assert_eq!(
        findings(&["--defect", "loading-lists-nothing"]),
        ["warn intent.list while starting"]
    );
    assert_eq!(
        findings(&["--variant", "slow-start", "--variant", "app"]),
        [
            "fail intent.describe while starting",
            "fail intent.send while starting",
            "warn intent.list while starting"
        ]
    );
}

#[track_caller]
fn assert_one_reason(run: &Run) {
    assert_eq!(run.assert_exit(3).with_verdict("warn"), [""; 0], "{}", run.output);
    assert_eq!(run.output.matches("relaunch the app").count(), 1, "{}", run.output);
    for id in run.with_verdict("unproven") {
        let reasons = run.check(id)["unproven"].as_array().unwrap();
        assert!(
            reasons.len() == 1 && reasons[0].to_string().contains("serves no core"),
            "{id}: {reasons:?}"
        );
    }
    assert_eq!(run.check("tenon/lifecycle/before-provider")["verdict"], "unproven");
    assert_eq!(run.check("tenon/decode/malformed")["verdict"], "pass");
}

#[test]
fn without_core_intents_nothing_fails_and_the_cause_is_given_once() {
    let options = ["--cases", "5", "--startup-timeout", "1"];
    for variant in ["never-loads", "quarantined", "quarantined-later"] {
        let target = Target::start(&["--variant", variant]);
        let allowed = ["--allow", "write", "--allow", "strike", "--allow", "prompt"];
        assert_one_reason(&run(&[
            &["run", "tenon", "--socket", target.socket()][..],
            &options,
            &allowed,
        ]
        .concat()));
    }
}

#[test]
fn a_check_that_calls_no_intent_needs_none() {
    let options = [
        "--filter",
        "tenon/version/skew",
        "--filter",
        "tenon/decode/malformed",
        "--startup-timeout",
        "1",
    ];
    let run = run_reference("tenon", &options, &["--variant", "quarantined"]);
    assert_eq!(run.check("tenon/decode/malformed")["verdict"], "pass");
    assert_eq!(run.check("tenon/version/skew")["verdict"], "unproven");
    run_reference("tenon", &options[2..], &["--variant", "quarantined"]).assert_exit(0);
}
