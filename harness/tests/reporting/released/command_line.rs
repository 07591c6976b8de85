//! Commands, flags, their values, environment variables and exit codes.

use serde_json::json;
use tempfile::TempDir;

use crate::common::{Run, WIREFAULT, run, run_in, wirefault};
use crate::workspace::Workspace;

/// What `run`, `replay` and `doctor` all take. A flag that may be repeated is given twice.
const TARGET: &str = "--config f --url ws://127.0.0.1:1 --world f --socket f --ca f --cli f \
    --startup-timeout 0.5 --out d --seed 9007199254740991 --cases 1 --duration 0.5 \
    --timeout 0.5 --filter a --filter b --require a --require b --allow a --allow b --strict \
    --jobs 1 --release d --vectors a --vectors b --revision r --baseline f --write-baseline f \
    --ready f --verbose";

/// Each command, the number of arguments that it requires, and ways to call it.
#[rustfmt::skip]
const COMMANDS: &[(&str, usize, &[&str])] = &[
    ("demo", 0, &["--out d"]),
    ("run", 0, &["mwp", "--seed random", TARGET]),
    ("replay", 1, &["f", "--seed random", TARGET]),
    ("doctor", 0, &["mwp", "--seed random", TARGET]),
    ("serve", 1, &["mwp --list --defect a --defect b --variant a --variant b --tls --http \
        --port 65535 --socket f --world f --request-log f"]),
    ("verify", 1, &["f --suite mwp --require a --require b --revision r --strict", "f --baseline f --config f"]),
    ("report", 1, &["a b c --out d", "--format text", "--format markdown", "--format html",
        "--format junit", "--format badge", "--format shields",
        "--format snapshot", "--baseline f --verbose"]),
    ("init", 1, &["mwp d", "http --openapi f"]),
    ("world", 0, &["--out d --force"]),
    ("list", 0, &["mwp", "--config f"]),
    ("explain", 1, &["mwp/collapse/command"]),
    ("check-log", 2, &["mwp f --secrets f --declared a --declared b --strict", #[cfg(unix)] "tenon f"]),
    ("vectors export", 1, &["d --force"]),
    ("release fetch", 1, &["d --from http://127.0.0.1:1/"]),
    ("release verify", 1, &["d"]),
    ("completions", 1, &["bash", "elvish", "fish", "powershell", "zsh"]),
];

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().map(|word| if word == "SELF" { WIREFAULT } else { word }).collect()
}

/// The words before `--help` are parsed, and the command is not run.
fn help_after(line: &str) -> Run {
    run(&words(&format!("{line} --help")))
}

#[test]
fn every_command_takes_what_it_took_and_requires_no_more() {
    for (command, required, calls) in COMMANDS {
        for call in *calls {
            help_after(&format!("{command} {call}")).assert_exit(0);
        }
        let help = help_after(command).output;
        let usage = help.lines().find(|line| line.starts_with("Usage:")).unwrap();
        let before_options = usage.split("[--").next().unwrap();
        assert!(before_options.matches('<').count() <= *required, "{usage}");
    }
    for flag in ["-h", "--help", "help", "-V", "--version"] {
        run(&[flag]).assert_exit(0).assert_says("wirefault");
    }
}

#[test]
fn help_does_not_hide_a_word_that_is_not_taken() {
    for line in ["ran", "run --sed 1", "run --seed x", "report --format pdf", "explain a b"] {
        help_after(line).assert_exit(2);
    }
    help_after("run --jobs 1 --jobs 2").assert_exit(2);
}

#[test]
fn every_exit_code_keeps_its_meaning() {
    let user = Workspace::new();
    let error = json!({
        "code": "AUTH_FORBIDDEN", "message": "refused", "retryable": false,
        "occurredAt": "2026-01-01T00:00:00Z", "relatedActionId": "urn:example:action",
    });
    user.write("right.jsonl", error);
    user.write("wrong.jsonl", json!({"code": "NO_SUCH_CODE"}));
    user.write("failure.json", include_str!("../format-1/failures/jcs.json"));
    #[rustfmt::skip]
    let session = [
        (0, "run jcs --out green -- SELF serve jcs"),
        (1, "run jcs --out red --filter jcs/order/* -- SELF serve jcs --defect code-point-order"),
        (2, "run no-such-suite"),
        (3, "run jcs --out down -- ./missing"),
        (0, "verify green"), (1, "verify red"), (2, "verify missing"), (3, "verify down"),
        (0, "report red"), (2, "report missing"),
        (0, "replay failure.json -- SELF serve jcs"),
        (1, "replay failure.json -- SELF serve jcs --defect code-point-order"),
        (2, "replay missing -- SELF serve jcs"),
        (3, "replay failure.json -- ./missing"),
        (0, "doctor jcs -- SELF serve jcs"), (3, "doctor jcs -- ./missing"),
        (0, "check-log mwp right.jsonl"), (1, "check-log mwp wrong.jsonl"), (2, "check-log mwp missing"),
        (0, "init jcs project"), (2, "init jcs project"),
        (0, "world"), (2, "world"), (0, "world --force"),
        (0, "explain jcs/order/members"), (2, "explain jcs/no/such"),
        (2, "serve jcs --defect no-such-defect"),
    ];
    for (code, line) in session {
        let run = user.run(&words(line));
        assert_eq!(run.exit, code, "{line}\n{}", run.output);
    }
}

fn run_with(variables: &[(&str, &str)], line: &str) -> Run {
    run_in(TempDir::new().unwrap(), wirefault().envs(variables.iter().copied()).args(words(line)))
}

#[test]
fn every_environment_variable_stands_in_for_its_flag() {
    let variables = [
        ("WIREFAULT_OUT", "elsewhere"),
        ("WIREFAULT_SEED", "7"),
        ("WIREFAULT_CASES", "2"),
        ("WIREFAULT_REVISION", "abc"),
        ("WIREFAULT_WRITE_BASELINE", "known.json"),
    ];
    let run = run_with(&variables, "run jcs --filter jcs/order/* -- SELF serve jcs");
    let folder = run.assert_exit(0).folder.path();
    let report = std::fs::read(folder.join("elsewhere/report.json")).unwrap();
    let report: serde_json::Value = serde_json::from_slice(&report).unwrap();
    let settings = json!([report["run"]["seed"], report["run"]["cases"], report["revision"]]);
    assert_eq!(settings, json!([7, 2, "abc"]));
    assert!(folder.join("known.json").exists());

    for (variable, line) in [
        ("WIREFAULT_RELEASE", "run mwp-sdk -- SELF serve mwp-sdk"),
        ("WIREFAULT_WORLD", "serve mwp"),
        ("WIREFAULT_TASK", "serve mwp-client"),
    ] {
        run_with(&[(variable, "not-there")], line).assert_exit(2).assert_says("not-there");
    }
}

#[cfg(unix)]
#[test]
fn a_launched_target_is_given_its_environment_variables() {
    for (suite, variable) in [
        ("mwp", "WIREFAULT_WORLD"),
        ("mwp-client", "WIREFAULT_TASK"),
        ("tenon-client", "WIREFAULT_TASK"),
        ("tenon-client", "TENON_SOCKET_PATH"),
    ] {
        let script = format!(r#"test -e "${variable}" && touch given; exit 1"#);
        let run = run(&["run", suite, "--", "sh", "-c", &script]);
        assert!(run.folder.path().join("given").exists(), "{suite} gives no {variable}");
    }
}
