//! Whatever its suite, a broken or costly target gets a report within the cap on time and memory.

use libtest_mimic::Trial;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::capped::{LEAVE_A_CHILD, Running};
use crate::common::suites;
use crate::padder::PADDING;

/// Scripts that need to know no protocol to break it.
const BROKEN: [(&str, &str); 5] = [
    ("exits", "exit 9"),
    ("hangs", "exec sleep 300"),
    ("one-endless-line", "exec cat /dev/zero"),
    ("endless-logs", "yes >&2 & exec yes '{}'"),
    (
        "many-values",
        r#"printf '['; yes '{"a":0},' | head -n 1500000 | tr -d '\n'; echo '0]'; wait"#,
    ),
];

/// For each suite whose target replies: checks that hold on to many replies, and how many small
/// objects to add to each reply. Those take the most memory for their length.
const KEEPING_REPLIES: [(&str, &str, usize); 4] = [
    ("mwp", "mwp/{collapse/freshness,receipt/replay}", 10_000),
    ("mwp-sdk", "mwp-sdk/verify/{signature*,parse}", 10_000),
    ("jcs", "jcs/{order/*,numbers/format}", 10_000),
    ("tenon", "tenon/version/skew", 30_000),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    let mut add = |suite: &str, name: &str, test: Box<dyn FnOnce(&str) + Send>| {
        let suite = suite.to_owned();
        trials.push(Trial::test(format!("{suite}::{name}"), move || {
            test(&suite);
            Ok(())
        }));
    };
    for suite in suites() {
        for (name, script) in BROKEN {
            add(&suite, name, Box::new(|suite| proves_nothing(suite, script)));
        }
        if suite.ends_with("-client") {
            add(&suite, "unfinished-messages", Box::new(is_stopped_for_hoarding));
        }
    }
    for (suite, checks, rows) in KEEPING_REPLIES {
        let padding = json!({"trace": "NOISE", "rows": vec![json!({"a": 0}); rows]});
        add(suite, "large-replies", Box::new(move |suite| passes_with(padding, suite, checks)));
    }
    trials
}

fn proves_nothing(suite: &str, script: &str) {
    let (options, script) =
        (["--startup-timeout", "0.5", "--timeout", "1"], format!("{LEAVE_A_CHILD}; {script}"));
    let folder = TempDir::new().unwrap();
    if suite == "http" {
        std::fs::write(folder.path().join("wirefault.toml"), "['GET /']").unwrap();
    }
    let run = Running::start(folder, suite, &options, &script).finish();
    assert!(run.assert_exit(3).report["problem"].is_string());
    assert_eq!(run.with_verdict("unproven").len(), run.checks().len());
}

fn is_stopped_for_hoarding(suite: &str) {
    let run = Running::start(TempDir::new().unwrap(), suite, &[], r#"exec "$0" hoarder"#).finish();
    run.assert_exit(3).assert_says("it would not stop sending");
}

fn passes_with(padding: Value, suite: &str, checks: &str) {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join(PADDING), padding.to_string()).unwrap();
    let script = format!(r#"exec "$0" padder {suite}"#);
    Running::start(folder, suite, &["--filter", checks], &script).finish().assert_exit(0);
}
