//! `wirefault check-log`.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{Run, run_in, wirefault};

const SECRET: &str = "a-secret-of-the-deployment";

fn check(protocol: &str, log: impl AsRef<[u8]>, options: &[&str]) -> Run {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("lög"), log).unwrap();
    std::fs::write(
        folder.path().join("secrets"),
        format!("\u{feff}# ours\r\nexport KEY=\"{SECRET}\"\r\n"),
    )
    .unwrap();
    run_in(
        folder,
        wirefault().args(["check-log", protocol, "lög", "--secrets", "secrets"]).args(options),
    )
}

fn edited(mut entry: Value, edits: Value) -> String {
    for (member, value) in edits.as_object().unwrap() {
        entry["error"][member] = value.clone();
    }
    entry["error"].as_object_mut().unwrap().retain(|_, value| !value.is_null());
    format!("{entry}\n")
}

fn plugin(edits: Value) -> String {
    let error =
        json!({"code": "dev.tenon.core.user-cancelled", "retryable": false, "outcome": "unknown"});
    edited(
        json!({"ok": false, "error": error, "meta": {"requestID": "6AA1CE62-A93C-466B-AF4E-7AE67AB5A9C8"}}),
        edits,
    )
}

fn frame(edits: Value) -> String {
    let error = json!({"code": "AUTH_INVALID_SIGNATURE", "message": "refused", "retryable": false, "occurredAt": "2026-01-01T00:00:00Z"});
    edited(
        json!({"protocolVersion": "0.1", "frameId": "urn:a:b", "frameType": "ERROR", "error": error}),
        edits,
    )
}

#[test]
fn every_form_of_a_tenon_error_passes_however_the_file_was_saved() {
    let bare = r#"{"source":"control","code":"busy","message":"m"}"#;
    let reply = format!(r#"{{"v":3,"id":null,"ok":false,"error":{bare}}}"#);
    let log =
        format!("\u{feff}{}\n{bare}\n{reply}\n{{\"ok\":true,\"value\":1}}\n", plugin(json!({})));
    check("tenon", log.replace('\n', "\r\n"), &["--strict"])
        .assert_exit(0)
        .assert_says("3 errors graded, 1 other line");
}

#[test]
fn every_domain_code_on_the_page_is_known() {
    let codes = "agent-handoff-unresolved agent-unavailable agent-question-capacity agent-question-pane-closed \
        agent-question-pending close-refused content-not-text content-unavailable cursor-invalidated \
        external-open-failed filesystem-failed invalid-url layout-unavailable pane-not-found tab-not-found \
        workspace-not-found path-already-exists path-not-found process-launch-failed process-output-unavailable \
        process-timed-out terminal-unavailable user-cancelled workspace-unavailable";
    let log: String = codes
        .split(' ')
        .map(|code| plugin(json!({"code": format!("dev.tenon.core.{code}")})))
        .collect();
    check("tenon", log, &["--strict"]).assert_exit(0).assert_says("24 errors graded");
}

#[test]
fn a_bad_tenon_error_is_named_with_its_line() {
    for (edits, exit, says) in [
        (json!({"retryable": true}), 1, "user-cancelled has `retryable` true"),
        (json!({"outcome": null}), 1, "`outcome`"),
        (json!({"code": "cancelled"}), 1, "namespaced"),
        (json!({"code": "dev.tenon.core.made-up"}), 1, "--declared"),
        (json!({"source": "control", "code": "oops", "message": "m"}), 1, "nine control codes"),
        (json!({"retryAfterMs": -1}), 1, "whole number"),
        (json!({"details": {"at": "main.swift:12"}}), 1, "exception text"),
        (json!({"details": {"env": SECRET}}), 1, "one of the secrets"),
        (json!({"code": "busy"}), 0, "warn: a plugin got busy"),
        (json!({"retryAfterMilliseconds": 5}), 0, "warn: the retry delay"),
    ] {
        let run = check("tenon", plugin(json!({})) + &plugin(edits), &[]);
        assert!(
            !run.assert_exit(exit).assert_says("lög:2: ").assert_says(says).output.contains(SECRET)
        );
    }
    let own = "dev.tenon.core.made-up";
    check("tenon", plugin(json!({"code": own})), &["--declared", own]).assert_exit(0);
    check("tenon", plugin(json!({"code": "busy"})), &["--strict"]).assert_exit(1);
    check("tenon", plugin(json!({"code": "tenon.handler-failed", "retryable": true})), &[])
        .assert_exit(0);
}

#[test]
fn a_bad_mwp_error_is_named_with_its_line() {
    let traced = |trace: &str| frame(json!({"message": format!("refused (trace {trace})")}));
    check("mwp", traced("a1b2") + &traced("77f0"), &["--strict"]).assert_exit(0);
    for (edits, exit, says) in [
        (json!({"code": "NOPE"}), 1, "/error/code"),
        (json!({"retryable": null}), 1, "retryable"),
        (json!({"message": "KeyError: 'actor'"}), 1, "exception text"),
        (json!({"details": {"sessionToken": "abcdefghijklmnopqrstuvwxyz"}}), 1, "a token"),
        (json!({"message": "the key is revoked"}), 0, "may reveal its cause"),
    ] {
        check("mwp", frame(json!({})) + &frame(edits), &[])
            .assert_exit(exit)
            .assert_says("lög:2: ")
            .assert_says(says);
    }
}

#[test]
fn a_file_of_secrets_that_could_find_nothing_is_refused() {
    for (secrets, says) in [
        ("\n# a comment, and nothing else", "holds no secret"),
        ("the-first-secret\rthe-second\r", "line 1: a bare CR"),
        ("\nshort", "line 2"),
    ] {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("log"), plugin(json!({}))).unwrap();
        std::fs::write(folder.path().join("secrets"), secrets).unwrap();
        run_in(folder, wirefault().args(["check-log", "tenon", "log", "--secrets", "secrets"]))
            .assert_exit(2)
            .assert_says(says);
    }
}

#[test]
fn a_log_without_errors_proves_nothing() {
    check("tenon", "{\"ok\":true}\n", &[]).assert_exit(3);
    check("mwp", "", &[]).assert_exit(3);
}

#[test]
fn a_line_that_is_not_json_is_bad_usage() {
    check("tenon", plugin(json!({})) + "\nplain text\n", &[])
        .assert_exit(2)
        .assert_says("lög: line 3");
    check("mwp", "[".repeat(100_000), &[]).assert_exit(2).assert_says("line 1");
}
