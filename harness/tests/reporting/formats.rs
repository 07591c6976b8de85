//! The files of a run, and `wirefault report`. `.ci/browser.test.js` reads them with real parsers.

use serde_json::json;

use crate::workspace::{FILES, REPORT, Workspace};

#[test]
fn report_json_alone_gives_every_file_again() {
    let user = Workspace::new();
    user.jcs(&[], &["code-point-order", "last-duplicate-wins"]).assert_exit(1);
    user.run(&["report", REPORT, "--out", "again"]).assert_exit(0);
    for name in FILES {
        let first = user.text(&format!("target/wirefault/{name}"));
        assert_eq!(user.text(&format!("again/{name}")), first, "{name}");
    }
    let printed = user.run(&["report", REPORT, "--format", "markdown"]).output;
    assert_eq!(printed, user.text("again/summary.md"));
}

#[test]
fn a_stored_name_of_any_length_is_shown_short_and_kept_whole() {
    let user = Workspace::new();
    user.jcs(&[], &["code-point-order"]);
    let long = "<".repeat(200_000);
    user.edit(REPORT, |report| report["implementation"] = json!({"name": long, "version": long}));
    user.run(&["report", REPORT, "--out", "site"]).assert_exit(0);
    user.run(&["report", REPORT, REPORT, "--out", "site"]).assert_exit(0);
    for name in FILES[1..].iter().chain(&["matrix.md", "matrix.html"]) {
        assert!(user.text(&format!("site/{name}")).len() < long.len(), "{name}");
    }
    assert!(user.run(&["verify", REPORT]).output.len() < long.len());
    assert_eq!(user.json("site/report.json")["implementation"]["name"], long);
}

#[test]
fn several_reports_become_one_matrix() {
    let user = Workspace::new();
    user.whole_jcs(&["--out", "good"], &[]);
    user.jcs(&["--out", "bad"], &["overflow-as-null"]);
    let compare = |format| user.run(&["report", "good", "bad/report.json", "--format", format]);
    let text = compare("text").output;
    let row = text.lines().find(|line| line.starts_with("jcs/reject/data-model")).unwrap();
    assert_eq!(row.split_whitespace().skip(1).collect::<Vec<_>>(), ["pass", "fail"]);
    compare("markdown").assert_says("| `jcs/reject/data-model` | ✅ pass | ❌ fail |");
    compare("badge").assert_exit(2);

    user.edit("good/report.json", |report| {
        report["checksDigest"] = json!("sha256:00");
        report["checks"].as_array_mut().unwrap().remove(0);
    });
    for format in ["text", "markdown", "html"] {
        compare(format).assert_says("absent").assert_says("different checks or vectors");
    }
}

#[test]
fn a_targets_words_never_command_the_terminal_or_the_ci_log() {
    let words = "::error::a\n::warning::b\r\u{1b}[2J\u{9b}1m\u{7}\u{202e} ##[error]c ##vso[d]";
    let user = Workspace::new();
    user.jcs(&[], &["code-point-order"]);
    user.edit(REPORT, |report| {
        report["implementation"] = json!({"name": words, "version": words});
        report["problem"] = json!(words);
        for check in report["checks"].as_array_mut().unwrap() {
            check["message"] = json!(words);
            check["findings"] = json!([{
                "case": words, "verdict": "fail", "summary": words, "observed": words,
                "sent": words, "table": [[words], [words, words]],
                "trace": [{"milliseconds": 1, "direction": "received", "text": words}],
            }]);
        }
    });
    let formats = ["text", "markdown", "html", "junit", "badge", "shields"];
    let mut commands: Vec<_> = formats.map(|name| vec!["report", REPORT, "--format", name]).into();
    commands
        .extend(formats[..3].iter().map(|name| vec!["report", REPORT, REPORT, "--format", name]));
    commands.push(vec!["verify", REPORT]);
    for command in commands {
        let output = user.run(&command).output;
        let is_active = |c: char| c.is_control() && c != '\n' || c == '\u{202e}';
        let is_command = |line: &str| {
            line.trim_start().starts_with("::") || line.contains("##[") || line.contains("##vso[")
        };
        assert!(output.contains("jcs"), "{command:?}: {output}");
        assert!(!output.contains(is_active) && !output.lines().any(is_command), "{command:?}");
    }
}
