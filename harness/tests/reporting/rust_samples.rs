//! The manual's samples for `cargo test`. Each has a copy that is compiled with the other tests,
//! which spares a second build of every dependency.

use std::process::Command;

use crate::common::repository;
use crate::workspace::Workspace;

include!("samples/readme.rs");

const COPIES: [(&str, &str); 2] = [
    ("README.md", "harness/tests/reporting/samples/readme.rs"),
    ("docs/own-suite.md", "examples/own-suite/tests/digits.rs"),
];

fn read(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

#[test]
fn the_readmes_adapter_finds_what_the_readme_says() {
    let _: fn() -> std::process::ExitCode = main;
    let out = tempfile::tempdir().unwrap();
    let suite = wirefault::Suite::jcs().adapter(Library).cases(20).out(out.path());
    let checks = suite.run().unwrap().checks;
    let mut failed = checks.iter().filter(|check| check.verdict == wirefault::Verdict::Fail);
    assert!(failed.any(|check| check.id.starts_with("jcs/numbers/")));
}

#[test]
fn each_copy_is_the_sample() {
    for (page, copy) in COPIES {
        assert!(read(page).contains(&format!("```rust\n{}```", read(copy))), "{page}");
    }
}

#[cfg(unix)]
#[test]
fn the_commands_before_each_sample_make_it_a_test_of_a_new_crate() {
    for (page, copy) in COPIES {
        let (text, user) = (read(page), Workspace::new());
        let commands = text.split("```sh\ncargo add").nth(1).unwrap().split("```").next().unwrap();
        let commands = commands.replace("PATH/TO/CHECKOUT", r#""$0""#);
        let script = format!(
            r#"cargo init --lib --name user --vcs none; cargo add{commands}
            cp "$0/{copy}" tests/conformance.rs; cargo metadata --no-deps --format-version 1"#
        );
        let mut shell = Command::new("sh");
        shell.args(["-ec", &script]).arg(repository()).current_dir(user.path(""));
        let output = shell.env("CARGO_NET_OFFLINE", "true").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let metadata = String::from_utf8_lossy(&output.stdout);
        assert!(
            metadata.contains(r#""name":"conformance""#)
                && metadata.contains(r#""name":"wirefault"#)
        );
    }
}
