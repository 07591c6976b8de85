//! Starting and stopping a command, `setup` and `teardown`.

use std::fs;

use tempfile::TempDir;

use crate::common::{Run, WIREFAULT, assert_ends, run, run_in, wirefault};

const ONE_CHECK: [&str; 2] = ["--filter", "mwp/fence/session"];

/// `$0` is the wirefault binary.
fn run_script(options: &[&str], script: &str) -> Run {
    run(&[&["run", "mwp"], options, &["--", "sh", "-c", script, WIREFAULT]].concat())
}

#[test]
fn logs_before_the_ready_line_are_not_taken_for_it() {
    let script =
        r#"echo '{"level":30,"url":"http://127.0.0.1:1/"}'; printf '\377\n'; exec "$0" serve mwp"#;
    run_script(&ONE_CHECK, script).assert_exit(0);
}

#[test]
fn a_command_that_fails_shows_its_last_words() {
    let run = run_script(&[], "echo 'no such table' >&2; exit 7");
    run.assert_exit(3).assert_says("no such table").assert_says("exit status: 7");
    assert_eq!(run.report["result"], "incomplete");
    assert_eq!(run.with_verdict("unproven").len(), run.checks().len());
}

#[test]
fn a_command_that_is_missing_is_incomplete() {
    run(&["run", "mwp", "--", "./no-such-server"])
        .assert_exit(3)
        .assert_says("could not start ./no-such-server");
}

#[test]
fn a_wrong_ready_line_names_its_mistake() {
    let script = r#"echo '{"url":"ws://127.0.0.1:1","challenge":"txt"}'; sleep 60"#;
    run_script(&[], script).assert_exit(3).assert_says("did you mean `text`");
}

fn run_config(config: &str) -> Run {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("wirefault.toml"), config).unwrap();
    run_in(
        folder,
        wirefault()
            .args(["run", "mwp", "--config", "wirefault.toml"])
            .args(ONE_CHECK)
            .env("SERVER", WIREFAULT),
    )
}

#[test]
fn setup_starts_a_server_that_is_polled_and_teardown_stops_it() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let run = run_config(&format!(
        r#"url = "ws://127.0.0.1:{port}/ws"
        setup = '(sleep 0.3; exec "$SERVER" serve mwp --port {port}) & echo $! > server'
        teardown = 'kill $(cat server)'
        implementation = {{ name = "boxed", version = "2" }}"#
    ));
    assert_eq!(run.assert_exit(0).report["implementation"]["name"], "boxed");
    assert_ends(&run.folder.path().join("server"));
}

#[test]
fn a_script_that_runs_out_of_time_is_stopped_with_its_children() {
    let stuck = "'sleep 60 & echo $! >> children; wait'";
    let run = run_config(&format!(
        "url = 'ws://127.0.0.1:1'\nstartup_timeout = 1\nsetup = {stuck}\nteardown = {stuck}"
    ));
    run.assert_exit(3)
        .assert_says("`setup` did not finish")
        .assert_says("`teardown` did not finish");
    assert_ends(&run.folder.path().join("children"));
}

#[test]
fn a_failed_setup_is_reported_and_torn_down() {
    let run = run_config(
        "url = 'ws://127.0.0.1:1'\nsetup = 'echo no image; exit 1'\nteardown = 'touch torn-down'",
    );
    assert!(run.assert_exit(3).assert_says("no image").folder.path().join("torn-down").exists());
}

#[test]
fn secrets_that_a_server_prints_as_it_dies_stay_out_of_the_report() {
    let dying = r#"grep -e Secret -e signingKey "$WIREFAULT_WORLD" | tee printed >&2; exit 1"#;
    let run = run(&["run", "mwp", "--", "sh", "-c", dying]);
    let everything =
        run.assert_exit(3).assert_says("[redacted").output.clone() + &run.report.to_string();
    let printed = std::fs::read_to_string(run.folder.path().join("printed")).unwrap();
    let secrets: Vec<_> = printed.lines().filter_map(|line| line.split('"').nth(3)).collect();
    assert!(
        secrets.len() == 2 && !secrets.iter().any(|secret| everything.contains(secret)),
        "{everything}"
    );
}
