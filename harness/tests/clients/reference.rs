//! The reference clients: clean, with each defect, and in each of their other legal ways.

use serde_json::json;

use crate::SUITES;
use crate::common::{Run, in_parallel, rows, run_reference};

/// Scenarios mostly sleep.
const AT_ONCE: &[&str] = &["--jobs", "16"];

fn assert_note(run: &Run, check: &str, note: &str) {
    assert_eq!(run.check(check)["notes"], json!([note]), "{}", run.output);
}

#[test]
fn no_legal_way_fails_or_warns() {
    let mut ways = Vec::new();
    for suite in SUITES {
        let variants =
            rows(&["serve", suite, "--list"]).into_iter().filter(|row| row[0] == "variant");
        // `patient` takes half of a timeout, and has a test of its own.
        ways.extend(variants.filter(|row| row[1] != "patient").map(|row| (*suite, row[1].clone())));
    }
    let problems = in_parallel(&ways, |(suite, variant)| {
        let run = run_reference(suite, &[AT_ONCE, &["--strict"]].concat(), &["--variant", variant]);
        // One recovery takes a retry and then a new Command.
        let proven = match variant.as_str() {
            "gives-up" | "retries-once" => json!(["core"]),
            _ => json!(["core", "recovery"]),
        };
        let holds = run.exit == 0 && run.report["profiles"]["proven"] == proven;
        (!holds).then(|| format!("{suite} {variant}:\n{}", run.output))
    });
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn giving_up_shows_no_recovery() {
    let only = ["--filter", "mwp-client/collision/*", "--filter", "mwp-client/send/*"];
    let check = "mwp-client/collision/new-action-id";
    let run = run_reference("mwp-client", &only, &["--variant", "gives-up"]);
    run.assert_exit(0).assert_says("it gave up after 1 request, which is allowed");
    assert_eq!(run.check(check)["verdict"], "skipped");

    let required = [&only[..], &["--require", "recovery"]].concat();
    let run = run_reference("mwp-client", &required, &["--variant", "gives-up"]);
    assert_eq!(run.assert_exit(3).with_verdict("unproven"), [check]);
}

#[test]
fn a_crash_fails_even_where_a_hasty_retry_only_warns() {
    let (check, options) =
        ("tenon-client/busy/without-delay", ["--filter", "*/busy/without-delay"]);
    for (defect, verdict) in [("crashes-without-delay", "fail"), ("no-default-delay", "warn")] {
        let run = run_reference("tenon-client", &options, &["--defect", defect]);
        assert_eq!(run.check(check)["verdict"], verdict, "{}", run.output);
    }
}

#[test]
fn waiting_for_a_late_receipt_is_allowed_and_is_no_recovery() {
    let check = "mwp-client/lost-reply/timeout";
    let options = ["--filter", check, "--timeout", "3"];
    let run = run_reference("mwp-client", &options, &["--variant", "patient"]);
    assert_eq!(run.assert_says("it waited instead").check(check)["verdict"], "skipped");
}

#[test]
fn the_report_says_how_the_client_recovered() {
    let check = "mwp-client/lost-reply/applied";
    let run = |options| run_reference("mwp-client", &["--filter", check], options);
    assert_note(&run(&[]), check, "dropped-after-applying: recovered by an unchanged retry");
    assert_note(
        &run(&["--variant", "replays"]),
        check,
        "dropped-after-applying: recovered by replay",
    );
}

#[test]
fn whether_a_retry_loop_ends_is_recorded_and_not_graded() {
    let check = "mwp-client/pressure/unending";
    let run = |options| run_reference("mwp-client", &["--filter", check], options);
    assert_note(run(&[]).assert_exit(0), check, "unending-pressure: stopped after 5 requests");
    let endless = run(&["--variant", "never-gives-up"]);
    assert_note(endless.assert_exit(0), check, "unending-pressure: still trying after 12 requests");
}

#[test]
fn a_client_that_is_wrong_without_a_fault_proves_nothing_else() {
    let run = run_reference("mwp-client", &[], &["--defect", "posts-twice"]);
    assert_eq!(run.assert_exit(1).with_verdict("fail"), ["mwp-client/send/accepted"]);
    assert_eq!(run.with_verdict("unproven").len(), run.checks().len() - 1);
}

#[test]
fn signing_anew_for_a_new_session_is_a_warning_unless_the_original_was_applied() {
    let quirks = ["--defect", "signs-every-send"];
    let run = run_reference("mwp-client", &["--filter", "mwp-client/lost-reply/*applied"], &quirks);
    assert_eq!(run.with_verdict("fail"), ["mwp-client/lost-reply/applied"]);
    assert_eq!(run.with_verdict("warn"), ["mwp-client/lost-reply/not-applied"]);
}
