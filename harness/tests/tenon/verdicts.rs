//! What the suite says of the reference target in each of its modes.

use crate::common::{Run, WIREFAULT, rows, run, run_reference};
use crate::target::Target;

#[test]
fn page_mode_passes_every_check() {
    let run = run_reference("tenon", &["--strict", "--cases", "50"], &["--variant", "slow-start"]);
    assert_eq!(run.assert_exit(0).with_verdict("pass").len(), run.checks().len(), "{}", run.output);
}

#[test]
fn app_mode_gives_exactly_the_predicted_verdicts() {
    let run = run_reference("tenon", &["--cases", "50"], &["--variant", "app"]);
    let predicted = [
        "tenon/busy/retry-delay",
        "tenon/hidden/send",
        "tenon/deadline/confirmation",
        "tenon/domain/vanished-pane",
    ];
    assert_eq!(run.with_verdict("warn"), predicted);
    assert_eq!(run.with_verdict("fail"), ["tenon/bounds/reply"]);
    assert_eq!(
        run.with_verdict("skipped"),
        ["tenon/startup/not-ready", "tenon/confirmation/expires", "tenon/errors/retry-delay-name"]
    );
}

#[test]
fn a_rule_that_only_the_source_has_does_not_cite_the_page() {
    let source_only = [
        "tenon/framing/",
        "tenon/decode/order",
        "tenon/decode/id-echo",
        "tenon/bounds/",
        "tenon/generated/",
        "tenon/errors/intent-structure",
        "tenon/idempotency/",
    ];
    let checks = rows(&["list", "tenon"]);
    for prefix in source_only {
        let own: Vec<_> = checks
            .iter()
            .filter(|row| row[0].starts_with(prefix) && row[0] != "tenon/bounds/reply")
            .collect();
        assert!(!own.is_empty(), "{prefix}");
        for row in own {
            assert!(!row[3].contains("page:") && row[6].contains("/9eed25e/Sources/"), "{row:?}");
        }
    }
}

#[test]
fn a_retry_delay_beyond_the_timeout_is_no_failure() {
    let options = ["--filter", "tenon/busy/*", "--strict"];
    let run = run_reference("tenon", &options, &["--variant", "long-delays"]);
    assert_eq!(run.assert_exit(0).with_verdict("pass").len(), 4);
}

#[test]
fn the_app_with_its_prompts_on_lets_a_confirmation_expire() {
    let options = ["--filter", "tenon/confirmation/expires", "--require", "policy", "--strict"];
    run_reference("tenon", &options, &["--variant", "app", "--variant", "prompts-on"])
        .assert_exit(0);
    run_reference("tenon", &options, &["--variant", "prompts-off"])
        .assert_exit(3)
        .assert_says("prompts = true");
}

#[test]
fn a_call_that_is_refused_before_any_dialog_proves_nothing_about_dialogs() {
    let target = Target::start(&["--variant", "app"]);
    for call in [
        "{ name = 'filesystem.path.exists.v1', input = { path = 'relative' } }",
        "{ name = 'workspace.state.v1', input = { limit = 0 } }",
    ] {
        let config = target.folder.path().join("wirefault.toml");
        std::fs::write(
            &config,
            format!("allow = ['prompt']\ndeclined = {call}\nunanswered = {call}"),
        )
        .unwrap();
        let checks = "tenon/{confirmation/declined,deadline/confirmation}";
        let run = run(&[
            "run",
            "tenon",
            "--config",
            config.to_str().unwrap(),
            "--socket",
            target.socket(),
            "--filter",
            checks,
        ]);
        assert_eq!(
            run.assert_exit(3).assert_says("nobody was asked").with_verdict("unproven").len(),
            2
        );
    }
}

fn replay(found: &Run, check: &str, serve_options: &[&str]) -> Run {
    let saved = found.out().join(found.check(check)["findings"][0]["saved"].as_str().unwrap());
    run(&[&["replay", saved.to_str().unwrap(), "--", WIREFAULT, "serve", "tenon"], serve_options]
        .concat())
}

#[test]
fn each_kind_of_failure_replays_until_it_is_fixed() {
    for (defect, check) in [
        ("counts-the-line-feed", "tenon/bounds/bytes"),
        ("null-means-omitted", "tenon/generated/params"),
        ("hidden-in-message", "tenon/hidden/describe"),
        ("undeclared-domain-code", "tenon/errors/intent-codes"),
        ("long-retry-name", "tenon/errors/retry-delay-name"),
    ] {
        let found = run_reference("tenon", &["--filter", check], &["--defect", defect]);
        let verdict = &found.check(check)["verdict"];
        assert_ne!(verdict, "pass");
        let verdict_with = |options| {
            let replayed = replay(&found, check, options);
            let report = std::fs::read(replayed.out().join("replay/report.json")).unwrap();
            Run { report: serde_json::from_slice(&report).unwrap(), ..replayed }.check(check)["verdict"].clone()
        };
        let defective = ["--defect", defect];
        assert_eq!(
            (&verdict_with(&defective), verdict_with(&[])),
            (verdict, "pass".into()),
            "{defect}"
        );
    }
}

#[test]
fn a_generated_failure_shrinks_to_one_fault() {
    let check = "tenon/generated/envelopes";
    let run = run_reference("tenon", &["--filter", check], &["--defect", "accepts-newer-versions"]);
    let findings = run.check(check)["findings"].as_array().unwrap();
    assert!(findings.iter().any(|finding| finding["case"] == "another version"), "{}", run.output);
}

#[test]
fn the_builder_reaches_a_running_plane() {
    let target = Target::start(&[]);
    let suite = wirefault::Suite::tenon().socket(&target.socket).filter("tenon/version/*");
    let report = suite.out(target.folder.path().join("out")).run().unwrap();
    assert_eq!(report.result, wirefault::Outcome::Pass);
}

#[test]
fn a_declared_secret_that_a_dying_plane_prints_is_redacted() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("wirefault.toml");
    let text = r#"suite = "tenon"
        secrets = ["marker-0123456789"]
        command = ["sh", "-c", "printf 'marker-%s' 0123456789 >&2; exit 1"]"#;
    std::fs::write(&config, text).unwrap();
    let run = run(&["run", "--config", config.to_str().unwrap()]);
    assert!(!run.assert_exit(3).assert_says("[redacted").output.contains("marker-0123456789"));
}
