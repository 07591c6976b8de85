//! Stdout and stderr that cannot be written.

use std::io::PipeWriter;

use crate::common::WIREFAULT;
use crate::workspace::{REPORT, Workspace};

const FAILING: &[&str] = &[
    "run",
    "jcs",
    "--filter",
    "jcs/order/*",
    "--",
    WIREFAULT,
    "serve",
    "jcs",
    "--defect",
    "code-point-order",
];

fn closed_pipe() -> PipeWriter {
    std::io::pipe().unwrap().1
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_is_never_a_success() {
    let user = Workspace::new();
    for (args, code) in [
        (FAILING, 1),
        (&FAILING[..8], 2),
        (&["report", REPORT], 2),
        (&["list"], 2),
        (&["completions", "bash"], 2),
        (&["world"], 2),
        (&["serve", "mwp", "--world", "world.json"], 2),
        (&["--help"], 2),
    ] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let ended = user.command(args).stdout(full).output().unwrap();
        let stderr = String::from_utf8(ended.stderr).unwrap();
        assert_eq!(ended.status.code(), Some(code), "{args:?}: {stderr}");
        assert_eq!(stderr.matches("cannot write to stdout").count(), 1, "{args:?}: {stderr}");
        assert!(user.path(REPORT).exists());
    }
}

#[test]
fn a_closed_stdout_is_quiet_and_keeps_the_exit_code() {
    let user = Workspace::new();
    for (args, code) in
        [(FAILING, 1), (&["verify", REPORT], 1), (&["report", REPORT], 0), (&["--help"], 0)]
    {
        let ended = user.command(args).stdout(closed_pipe()).output().unwrap();
        assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(code), &b""[..]), "{args:?}");
    }
}

#[test]
fn a_closed_stderr_costs_neither_the_report_nor_the_exit_code() {
    let user = Workspace::new();
    user.write("hooks.toml", "teardown = 'exit 1'");
    let options = ["run", "--config", "hooks.toml", "--write-baseline", "known.json"];
    for (args, code) in [(&[&options, &FAILING[1..]].concat()[..], 1), (&["explain", "x"], 2)] {
        let ended = user.command(args).stdout(closed_pipe()).stderr(closed_pipe()).status();
        assert_eq!(ended.unwrap().code(), Some(code), "{args:?}");
    }
    assert!(user.path(REPORT).exists() && user.path("known.json").exists());
}
