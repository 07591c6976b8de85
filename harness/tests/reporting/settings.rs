//! Settings that a suite has no use for, and vectors of the user's own.

use serde_json::json;

use crate::workspace::{REPORT, Workspace};

#[test]
fn a_flag_or_key_that_the_suite_does_not_use_is_named() {
    let workspace = Workspace::new();
    let run = workspace.jcs(&["--world", "nope", "--cli", "nope", "--release", "nope"], &[]);
    for key in ["world", "cli", "release"] {
        run.assert_exit(0).assert_says(&format!("warning: the jcs suite does not use `{key}`"));
    }
    workspace.write("other.toml", "control = 'http://127.0.0.1:1'");
    workspace.jcs(&["--config", "other.toml"], &[]).assert_says("does not use `control`");
    assert!(!workspace.jcs(&[], &[]).output.contains("warning"));
}

#[test]
fn a_users_vectors_are_part_of_the_digest_and_the_report_still_verifies() {
    let workspace = Workspace::new();
    let plain = workspace.jcs(&[], &[]).report["checksDigest"].clone();
    std::fs::create_dir(workspace.path("own")).unwrap();
    let write = |text: &str| {
        let case = json!({"name": "mine", "request": {"op": "canonicalize", "document": {"text": text}},
            "expect": {"outcome": "accept", "canonical": {"text": text}}});
        let check = "jcs/structure/values";
        workspace.write(
            "own/a.json",
            json!({"format": 1, "suite": "jcs", "check": check, "cases": [case]}),
        );
    };
    write("[1]");
    let first =
        workspace.jcs(&["--vectors", "own"], &[]).assert_exit(0).report["checksDigest"].clone();
    write("[2]");
    let second = workspace.whole_jcs(&["--vectors", "own"], &[]).report["checksDigest"].clone();
    assert!(plain != first && first != second && second != plain);
    workspace.run(&["verify", REPORT]).assert_exit(0);
    workspace
        .edit(REPORT, |report| drop(report.as_object_mut().unwrap().remove("userVectorsDigest")));
    workspace.run(&["verify", REPORT]).assert_exit(3).assert_says("contradicts itself");
}
