//! Against the reference server: what a run reports, saves and skips.

use std::fs;

use crate::common::{Run, WIREFAULT, run, run_reference};

fn replay(failed: &Run, check: &str, serve_options: &[&str]) -> Run {
    let saved = failed.out().join(failed.check(check)["findings"][0]["saved"].as_str().unwrap());
    run(&[&["replay", saved.to_str().unwrap(), "--", WIREFAULT, "serve", "mwp"], serve_options]
        .concat())
}

#[test]
fn tls_is_proven_over_wss_and_unproven_if_required_over_ws() {
    let options = ["--require", "tls", "--filter", "mwp/tls/*", "--filter", "mwp/retry/unchanged"];
    let secure = run_reference("mwp", &options, &["--tls"]);
    assert_eq!(
        secure.assert_exit(0).with_verdict("pass"),
        ["mwp/retry/unchanged", "mwp/tls/version"]
    );
    assert_eq!(secure.report["transport"], "wss");
    assert_eq!(
        run_reference("mwp", &options, &[]).assert_exit(3).with_verdict("unproven"),
        ["mwp/tls/version"]
    );
}

#[test]
fn a_server_that_closes_after_errors_skips_only_what_needs_the_connection() {
    let run = run_reference(
        "mwp",
        &["--filter", "mwp/retry/corrected*"],
        &["--variant", "closes-after-errors"],
    );
    assert_eq!(run.assert_exit(0).with_verdict("pass"), ["mwp/retry/corrected"]);
    assert_eq!(run.check("mwp/retry/corrected-envelope")["skip"], "ruled-out");
}

#[test]
fn an_event_that_breaks_the_replay_is_one_failure_and_blocks_no_later_check() {
    let folder = tempfile::tempdir().unwrap();
    let poisoning = r#"{"format": 1, "suite": "mwp", "check": "mwp/accept/unusual", "cases": [{"name": "emoji", "steps": [
        {"do": "send", "with": {"content": "😀"}, "expect": ["accepted"]}]}]}"#;
    fs::write(folder.path().join("poisoning.json"), poisoning).unwrap();
    let filters = ["--filter", "mwp/{accept,fence,receipt}/*", "--timeout", "2"];
    let options = [&filters[..], &["--vectors", folder.path().to_str().unwrap()]].concat();
    let run = run_reference("mwp", &options, &["--defect", "replay-chokes"]);
    assert_eq!(
        run.assert_exit(1).assert_says("cannot be replayed").with_verdict("fail"),
        ["mwp/receipt/replay"]
    );
    assert_eq!(run.check("mwp/fence/session")["verdict"], "pass");
}

#[test]
fn profiles_that_are_not_offered_are_skipped_unless_required() {
    let options = ["--filter", "mwp/audit/*", "--filter", "mwp/fence/session"];
    let skipping = run_reference("mwp", &options, &["--variant", "core-only"]);
    assert_eq!(skipping.assert_exit(0).check("mwp/audit/record")["skip"], "not-offered");
    let requiring = run_reference(
        "mwp",
        &[&options[..], &["--require", "audit"]].concat(),
        &["--variant", "core-only"],
    );
    assert_eq!(requiring.assert_exit(3).check("mwp/audit/record")["verdict"], "unproven");
}

#[test]
fn a_saved_failure_fails_again_until_the_defect_is_gone() {
    let cases = [
        ("mwp/collapse/command", "reason-in-message"),
        ("mwp/classify/parse", "duplicates-allowed"),
        ("mwp/retry/corrected", "applies-before-checking"),
        ("mwp/leak/secrets", "token-in-error"),
        ("mwp/generated/retries", "no-idempotency"),
        ("mwp/audit/record", "audit-general-reason"),
        ("mwp/refusal/sequence", "refusal-uses-up-sequence"),
        ("mwp/handshake/challenge", "constant-challenge"),
    ];
    for (check, defect) in cases {
        let failed = run_reference("mwp", &["--filter", check], &["--defect", defect]);
        failed.assert_exit(1).assert_says("replay: wirefault replay");
        replay(&failed, check, &["--defect", defect])
            .assert_exit(1)
            .assert_says(&format!("FAIL {check}"));
        replay(&failed, check, &[]).assert_exit(0);
    }
}

#[test]
fn a_saved_failure_works_as_a_regression_vector() {
    let failed = run_reference(
        "mwp",
        &["--filter", "mwp/retry/collision", "--timeout", "2"],
        &["--defect", "collision-unchecked"],
    );
    let (built_in, folder) = (failed.check("mwp/retry/collision"), failed.out().join("failures"));
    let saved = fs::read_dir(&folder).unwrap().count();
    assert_eq!(saved, built_in["findings"].as_array().unwrap().len());
    let plain = run_reference("mwp", &["--filter", "mwp/retry/collision"], &[]);
    let extended = run_reference(
        "mwp",
        &["--filter", "mwp/retry/collision", "--vectors", folder.to_str().unwrap()],
        &[],
    );
    let cases =
        |run: &Run| run.assert_exit(0).check("mwp/retry/collision")["cases"].as_u64().unwrap();
    assert_eq!(cases(&extended), cases(&plain) + saved as u64);
}

#[test]
fn a_collapse_failure_shows_what_each_cause_got() {
    let run = run_reference(
        "mwp",
        &["--filter", "mwp/collapse/command"],
        &["--defect", "stage-in-details"],
    );
    run.assert_exit(1)
        .assert_says("A caller can tell why")
        .assert_says("error.details.stage")
        .assert_says("\"key-resolution\"");
}

#[test]
fn a_gap_and_a_partly_applied_conflict_fail_and_name_their_refusal() {
    let failed = |check, defect| run_reference("mwp", &["--filter", check], &["--defect", defect]);
    failed("mwp/refusal/sequence", "refusal-uses-up-sequence")
        .assert_exit(1)
        .assert_says("It follows the refusal in: revision-ahead.");
    failed("mwp/work/revision", "conflict-partly-applied")
        .assert_exit(1)
        .assert_says("accept: A refused Command changed something");
}

#[test]
fn a_conflict_proves_nothing_while_no_revision_is_accepted() {
    let options = ["--defect", "every-revision-conflicts", "--variant", "hides-current-revision"];
    run_reference("mwp", &["--filter", "mwp/classify/revision"], &options)
        .assert_exit(3)
        .assert_says("no `expectedRevision` that we tried was accepted");
}

#[test]
fn only_the_first_missing_answer_is_awaited_for_the_whole_timeout() {
    for defect in ["retry-unanswered", "no-replay"] {
        let options = [
            "--filter",
            "mwp/retry/{unchanged,collision,reconnect,corrected}",
            "--timeout",
            "8",
            "--jobs",
            "1",
        ];
        let run = run_reference("mwp", &options, &["--defect", defect]);
        let waited =
            run.checks().iter().filter(|check| check["milliseconds"].as_u64() >= Some(8000));
        assert!(run.exit != 0 && waited.count() == 1, "{defect}: {}", run.report["checks"]);
    }
}

#[test]
fn leaked_secrets_stay_out_of_the_output() {
    let folder = tempfile::tempdir().unwrap();
    run(&["world", "--out", folder.path().to_str().unwrap()]).assert_exit(0);
    let private = folder.path().join("world.private.json");
    let options = ["--world", private.to_str().unwrap(), "--filter", "mwp/leak/secrets"];
    let run = run_reference("mwp", &options, &["--defect", "token-in-error"]);
    let everything = run.assert_exit(1).output.clone() + &run.report.to_string();
    assert!(everything.contains(r#"session":"[redacted: a session token]"#), "{everything}");
    let issued = everything.match_indices("sessionToken").map(|(start, _)| &everything[start..]);
    assert!(
        issued
            .filter(|rest| !rest.starts_with("sessionToken}"))
            .all(|rest| rest[..30].contains("[redacted")),
        "{everything}"
    );
}

#[test]
fn doctor_walks_to_a_valid_command() {
    run(&["doctor", "mwp", "--", WIREFAULT, "serve", "mwp"])
        .assert_exit(0)
        .assert_says("message.post gets its receipt");
}

#[test]
fn the_recorded_codes_do_not_depend_on_whether_a_lost_command_was_applied() {
    let check = "mwp/retry/reconnect";
    let codes = |options| {
        run_reference("mwp", &["--filter", check], options).assert_exit(0).check(check)["codes"]
            .clone()
    };
    assert_eq!(codes(&["--variant", "slow-commands"]), codes(&[]));
}

#[test]
fn checks_whose_waits_overlap_keep_their_outages_to_themselves() {
    let options = ["--filter", "mwp/admission/{log,registry,recovery,revocation}"];
    let run = run_reference("mwp", &options, &["--defect", "admission-as-internal"]);
    assert_eq!(run.assert_exit(1).with_verdict("fail"), ["mwp/admission/log"]);
    let others = ["registry", "recovery", "revocation"];
    assert_eq!(run.with_verdict("pass"), others.map(|name| format!("mwp/admission/{name}")));
}

#[cfg(unix)]
#[test]
fn waits_overlap_in_a_large_world_unless_jobs_are_few() {
    // Each of these waits a tenth of the timeout.
    let waiting = "mwp/{accept/optional,collapse/{freshness,handshake,group-ack}}";
    let keep_world = r#"cp "$WIREFAULT_WORLD" . && exec "$0" serve mwp"#;
    let outcome = |jobs: &[&str]| {
        let options = ["run", "mwp", "--filter", waiting, "--timeout", "20"];
        let run = run(&[&options, jobs, &["--", "sh", "-c", keep_world, WIREFAULT]].concat());
        let world = fs::read(run.assert_exit(0).folder.path().join("world.json")).unwrap();
        let world: serde_json::Value = serde_json::from_slice(&world).unwrap();
        let each = run.checks().iter().filter_map(|check| check["milliseconds"].as_u64());
        let overlap =
            each.sum::<u64>().saturating_sub(run.report["run"]["milliseconds"].as_u64().unwrap());
        (world["groups"].as_array().unwrap().len(), overlap > 0)
    };
    assert_eq!(outcome(&[]), (33, true));
    assert_eq!(outcome(&["--jobs", "1"]), (5, false));
}
