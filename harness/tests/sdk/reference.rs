//! The reference adapters, clean and with defects.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::FEW_CASES;
use crate::common::{run, run_reference, wirefault};

#[test]
fn both_pass_over_stdio_and_http() {
    for suite in ["mwp-sdk", "jcs"] {
        for (transport, options) in [("stdio", &[][..]), ("http", &["--http"])] {
            let run = run_reference(suite, &[&FEW_CASES[..], &["--strict"]].concat(), options);
            assert_eq!(run.assert_exit(0).report["transport"], transport);
            for check in run.checks() {
                let verdict = if check["profile"] == "release" { "skipped" } else { "pass" };
                assert_eq!(check["verdict"], verdict, "{check}");
            }
        }
    }
}

#[test]
fn a_crash_or_garbage_fails_only_its_own_cases() {
    for transport in [&[][..], &["--http"]] {
        let defects = ["--defect", "aborts-on-invalid-utf8", "--defect", "logs-to-stdout"];
        let run = run_reference(
            "mwp-sdk",
            &["--filter", "mwp-sdk/verify/*"],
            &[&defects, transport].concat(),
        );
        run.assert_exit(1)
            .assert_says("fatal: the input is not UTF-8")
            .assert_says("warning: byte-order mark");
        assert_eq!(run.with_verdict("fail"), ["mwp-sdk/verify/parse"]);
        assert_eq!(run.with_verdict("unproven"), [""; 0]);
        for finding in run.check("mwp-sdk/verify/parse")["findings"].as_array().unwrap() {
            let case = finding["case"].as_str().unwrap();
            assert!(case.starts_with("utf8-") || case == "byte-order-mark", "{case}");
        }
    }
}

#[test]
fn a_hang_fails_its_case_and_shows_the_end_of_stderr() {
    let options = ["--timeout", "1", "--filter", "mwp-sdk/verify/parse"];
    let run = run_reference("mwp-sdk", &options, &["--defect", "hangs-on-empty-input"]);
    run.assert_exit(1).assert_says("10 times --timeout").assert_says("waiting for more input");
    let findings = run.check("mwp-sdk/verify/parse")["findings"].as_array().unwrap();
    assert_eq!(findings.iter().map(|finding| &finding["case"]).collect::<Vec<_>>(), ["empty-text"]);
}

#[test]
fn a_slow_case_passes_on_its_second_try_and_a_note_names_the_flag() {
    let options = ["--timeout", "1", "--strict", "--filter", "mwp-sdk/verify/parse"];
    let slow = ["--variant", "slow-on-empty-input"];
    let served = Served::start(&slow);
    let by_url = run(&[&["run", "mwp-sdk", "--url", &served.1], &options[..]].concat());
    for run in [by_url, run_reference("mwp-sdk", &options, &slow)] {
        run.assert_exit(0).assert_says("longer than --timeout");
    }
}

#[test]
fn refusing_its_own_output_where_i_json_allows_that_gets_a_note() {
    let options = ["--strict", "--cases", "50"];
    run_reference("jcs", &options, &["--variant", "refuses-unsafe-integers"])
        .assert_exit(0)
        .assert_says("note: it refuses its own output [100000000000000000000]");
}

#[test]
fn a_size_limit_is_allowed_and_noted() {
    let options = ["--strict", "--filter", "mwp-sdk/verify/long-values"];
    run_reference("mwp-sdk", &options, &["--variant", "size-limit"])
        .assert_exit(0)
        .assert_says("over 64 KiB");
}

#[test]
fn a_required_release_that_is_missing_is_incomplete() {
    let options = ["--require", "release", "--filter", "mwp-sdk/release/*"];
    run_reference("mwp-sdk", &options, &[]).assert_exit(3).assert_says("release fetch");
    run_reference("mwp-sdk", &["--release", "."], &[])
        .assert_exit(2)
        .assert_says("holds no MWP release");
}

struct Served(Child, String);

impl Served {
    fn start(options: &[&str]) -> Self {
        let mut child = wirefault()
            .args(["serve", "mwp-sdk", "--http"])
            .args(options)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(child, serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().into())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_running_adapter_is_reached_by_url_and_its_death_is_a_failure() {
    let served = Served::start(&["--defect", "aborts-on-invalid-utf8"]);
    let with =
        |filter| run(&["run", "mwp-sdk", "--url", &served.1, "--timeout", "2", "--filter", filter]);
    with("mwp-sdk/verify/accept").assert_exit(0);
    let run = with("mwp-sdk/verify/*");
    run.assert_exit(1).assert_says("did not come back");
    assert_eq!(run.check("mwp-sdk/verify/schema")["verdict"], "unproven");
}

#[test]
fn a_missing_or_malformed_target_is_bad_usage() {
    run(&["run", "jcs"]).assert_exit(2);
    run(&["run", "jcs", "--url", "ws://127.0.0.1:1/"]).assert_exit(2).assert_says("http://");
}
