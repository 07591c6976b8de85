//! Stdio adapters that are wrong in every way at once. None may get exit 0.

use crate::FEW_CASES;
use crate::common::{Run, WIREFAULT, in_parallel, run};

/// Answers `hello` properly, and runs `action` for each other request, with `$id` set.
fn run_adapter(suite: &str, options: &[&str], action: &str) -> Run {
    let script = format!(
        r#"while read -r line; do
            id=${{line##*\"id\":}}; id=${{id%%[,\}}]*}}
            case $line in
                *'"op":"hello"'*) echo '{{"id":'$id',"ok":true,"ops":["verify","canonicalize"]}}';;
                *) {action};;
            esac
        done"#
    );
    run(&[&["run", suite], &FEW_CASES[..], options, &["--", "sh", "-c", &script]].concat())
}

#[test]
fn accepting_everything_fails() {
    let run = run_adapter("jcs", &[], r#"echo '{"id":'$id',"ok":true}'"#);
    assert_eq!(run.assert_exit(1).with_verdict("pass"), ["jcs/reject/survival"]);
}

#[test]
fn rejecting_everything_passes_no_check() {
    let reject = r#"echo '{"id":'$id',"ok":false,"error":{"code":"AUTH_INVALID_SIGNATURE"}}'"#;
    let filter =
        ["--filter", "mwp-sdk/{verify/accept,verify/signature,collapse/verify,error/public}"];
    let run = run_adapter("mwp-sdk", &filter, reject);
    assert_eq!(run.assert_exit(1).with_verdict("pass"), [""; 0]);
    run_adapter("mwp-sdk", &["--filter", "mwp-sdk/verify/signature"], reject)
        .assert_exit(3)
        .assert_says("prove nothing");
}

#[test]
fn unsupported_is_never_a_pass() {
    let run = run_adapter("jcs", &[], r#"echo '{"id":'$id',"ok":false,"unsupported":"later"}'"#);
    assert_eq!(run.assert_exit(3).with_verdict("pass"), [""; 0]);
}

#[test]
fn an_adapter_that_never_replies_properly_fails_in_bounded_time() {
    for (action, says) in [
        ("echo oops >&2; exit 9", "oops"),
        (r#"echo '{"id":0,"ok":true}'"#, "does not echo"),
        (r#"echo '{"id":'$id',"ok":false}'"#, "has none of"),
        ("echo '<html>'", "is not JSON"),
        (":", "no reply within"),
    ] {
        let run =
            run_adapter("jcs", &["--timeout", "0.3", "--filter", "jcs/structure/values"], action);
        assert_eq!(run.assert_exit(1).assert_says(says).with_verdict("pass"), [""; 0]);
    }
}

/// Relays to the reference adapter, after running `habit` with the request's number as `$n`.
fn run_with_habit(options: &[&str], habit: &str) -> Run {
    let script = format!(
        r#"echo >> starts; n=0; "$0" serve jcs | while read -r reply; do
            n=$((n + 1)); {habit}; printf '%s\n' "$reply"
        done"#
    );
    run(&[&["run", "jcs"], options, &["--", "sh", "-c", &script, WIREFAULT]].concat())
}

#[test]
fn an_adapter_that_fails_whatever_the_request_is_given_up_and_the_cause_named() {
    let habits = [
        ("[ $((n % 5)) = 0 ] && echo 'debug: hi'", "logs belong on stderr"),
        ("[ $n = 5 ] && echo 'out of handles' >&2 && kill 0", "out of handles"),
    ];
    in_parallel(&habits, |(habit, cause)| {
        let run = run_with_habit(&["--cases", "1000000"], habit);
        let problem = run.assert_exit(1).report["problem"].as_str().unwrap();
        assert!(
            problem.contains("answers after a restart") && problem.contains(cause),
            "{problem}"
        );
        let starts = std::fs::read_to_string(run.folder.path().join("starts")).unwrap();
        assert!(starts.lines().count() < 60);
        None
    });
}

#[test]
fn crashes_on_certain_requests_end_a_run_only_once_the_restarts_take_too_long() {
    let on_refusals = r#"case $reply in *'"ok":false'*) kill 0;; esac"#;
    let run = run_with_habit(&["--cases", "5"], on_refusals);
    let starts = std::fs::read_to_string(run.folder.path().join("starts")).unwrap();
    assert!(starts.lines().count() > 60 && run.assert_exit(1).report["problem"].is_null());
    let slow_to_start = format!("[ $n = 1 ] && sleep 0.5; {on_refusals}");
    run_with_habit(&["--startup-timeout", "2"], &slow_to_start)
        .assert_says("5 times --startup-timeout");
}

#[test]
fn an_adapter_that_never_says_hello_is_incomplete() {
    let launch = |script| run(&["run", "jcs", "--startup-timeout", "1", "--", "sh", "-c", script]);
    launch("echo 'no module named x' >&2; exit 1").assert_exit(3).assert_says("no module named x");
    launch("cat >/dev/null").assert_exit(3).assert_says("flushed");
    launch(r#"echo '{"id":1,"ok":true}'; cat"#).assert_exit(3).assert_says("`ops`");
}

#[test]
fn a_banner_before_hello_and_crlf_line_ends_are_tolerated() {
    let script = r#"echo '> npm banner'; "$0" serve jcs | while read -r line; do printf '%s\r\n' "$line"; done"#;
    run(&["run", "jcs", "--filter", "jcs/order/*", "--", "sh", "-c", script, WIREFAULT])
        .assert_exit(0);
}

#[test]
fn a_missing_core_operation_is_incomplete() {
    let run = run(&["run", "mwp-sdk", "--cases", "5", "--", WIREFAULT, "serve", "jcs"]);
    assert_eq!(run.assert_exit(3).check("mwp-sdk/verify/accept")["verdict"], "unproven");
    assert_eq!(run.check("mwp-sdk/canonicalize/bytes")["verdict"], "pass");
    assert_eq!(run.check("mwp-sdk/admission/first")["verdict"], "skipped");
}

#[test]
fn the_doctor_finds_an_adapter_that_dies_on_an_optional_operation() {
    let script = r#"while read -r line; do
        case $line in *'"op":"canonicalize"'*) exit 9;; esac
        printf '%s\n' "$line" | "$0" serve mwp-sdk
    done"#;
    run(&["doctor", "mwp-sdk", "--", "sh", "-c", script, WIREFAULT])
        .assert_exit(3)
        .assert_says("`canonicalize`: ");
}
