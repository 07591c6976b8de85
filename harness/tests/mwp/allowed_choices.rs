//! What the protocol allows never fails, and what it only advises against is a warning.

use std::collections::BTreeSet;

use crate::common::{Run, in_parallel, rows, run_reference};

/// Runs the checks that `filter` selects, or all, against a server with these space-separated variants.
fn run_with(filter: &str, variants: &str) -> Run {
    let options = ["--strict", "--cases", "3", "--timeout", "3", "--filter", filter];
    let variants: Vec<_> =
        variants.split_whitespace().flat_map(|name| ["--variant", name]).collect();
    run_reference("mwp", &options[..if filter.is_empty() { 5 } else { 7 }], &variants)
}

#[test]
fn no_choice_that_the_protocol_allows_is_failed() {
    let runs = [
        (
            "",
            "closes-fenced closes-revoked repeats-events several-events sends-pings trace-ids \
             ignores-foreign-subscribe collides-across-actors non-object-as-framing own-payload \
             bad-text-as-protocol-error handshake-refused-as-required routes-before-validating \
             short-history jcs-transcript size-limit",
        ),
        (
            "",
            "closes-after-errors repeats-events sequence-as-revision fixed-keys announces-sessions",
        ),
        ("mwp/{fence,retry,pressure,error,refusal}/*", "announces-fencing sends-limit-notices"),
        ("mwp/{collapse/freshness,collapse/handshake,work/revision}", "closes-late"),
        ("mwp/work/revision", "sequence-as-revision hides-current-revision"),
        ("mwp/work/{lease,offer,lapsed-owner}", "rounds-leases-up"),
        ("mwp/work/{lease,offer,lapsed-owner}", "declared-leases"),
        ("mwp/work/*", "long-leases"),
        ("mwp/{tls/version,retry/collision}", "client-certificate core-only"),
        ("mwp/admission/{log,registry}", "closes-in-outage"),
        ("mwp/pressure/retry", "slow-commands"),
        ("mwp/{pressure/*,retry/unchanged}", "rate-limit"),
    ];
    let tried: BTreeSet<_> = runs.iter().flat_map(|(_, names)| names.split_whitespace()).collect();
    let listed = rows(&["serve", "mwp", "--list"]);
    let variants = listed.iter().filter(|row| row[0] == "variant").map(|row| row[1].as_str());
    assert_eq!(tried, variants.collect());

    let problems = in_parallel(&runs, |(filter, variants)| {
        let run = run_with(filter, variants);
        (run.exit != 0).then(|| format!("{variants}\n{}", run.output))
    });
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn what_no_clause_forbids_only_warns() {
    let choices = [
        ("drops-bad-text", "mwp/classify/parse"),
        ("extensions-before-signature", "mwp/classify/stage-order"),
        ("stale-epoch-retryable", "mwp/retry/flag"),
        ("conflict-retryable", "mwp/retry/flag"),
        ("one-sequence-for-all-groups", "mwp/refusal/sequence"),
    ];
    for (defect, check) in choices {
        let run = run_reference("mwp", &["--filter", check], &["--defect", defect]);
        assert_eq!(run.assert_exit(0).with_verdict("warn"), [check], "{defect}");
    }
}

#[test]
fn a_lease_that_is_too_long_to_wait_for_rules_out_only_the_cases_that_wait() {
    let run = run_with("mwp/work/{lease,offer}", "long-leases");
    assert_eq!(
        run.assert_exit(0).assert_says("60 s, which is too long").with_verdict("pass"),
        ["mwp/work/lease"]
    );
    assert_eq!(run.check("mwp/work/offer")["skip"], "ruled-out");
}

#[test]
fn faults_of_the_content_follow_the_servers_own_payload() {
    let options = ["--filter", "mwp/classify/{parse,canonicalization}"];
    let cases = |serve_options| {
        let run = run_reference("mwp", &options, serve_options);
        run.assert_exit(0).checks().iter().map(|check| check["cases"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(cases(&["--variant", "own-payload"]), cases(&[]));
}

#[test]
fn a_payload_without_content_blames_the_server_for_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("wirefault.toml");
    let payload = r#"payloads."message.post" = '{"id":"${messageId}","body":{"text":"fixed"}}'"#;
    std::fs::write(&config, payload).unwrap();
    let filter = "mwp/{audit/record,retry/collision,observability/logs}";
    let options = ["--strict", "--config", config.to_str().unwrap(), "--filter", filter];
    let run = run_reference("mwp", &options, &["--variant", "own-payload"]);
    assert_eq!(run.assert_exit(0).with_verdict("pass").len(), 3);
}
