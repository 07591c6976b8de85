//! One leak policy: what fails in one suite fails in all, and in `check-log`.

use serde_json::json;

use crate::common::{in_parallel, run_reference};
use crate::workspace::Workspace;

const DEFECTS: [&str; 4] = [
    "private-key-in-message",
    "database-error-in-message",
    "path-in-message",
    "exception-as-member-name",
];

#[test]
fn each_kind_of_leak_fails_in_every_suite_that_sees_errors() {
    let suites = [
        ("mwp", "mwp/leak/{secrets,exceptions}"),
        ("mwp-sdk", "mwp-sdk/error/public"),
        #[cfg(unix)]
        ("tenon", "tenon/leaks/dumps"),
    ];
    let mut runs: Vec<_> =
        suites.iter().flat_map(|suite| DEFECTS.map(|one| (suite, one))).collect();
    runs.extend(["secret-in-upgrade-header", "secret-in-ping"].map(|one| (&suites[0], one)));
    let missed = in_parallel(&runs, |((suite, filter), defect)| {
        let run = run_reference(suite, &["--filter", filter], &["--defect", defect]);
        let shows_key = (run.report.to_string() + &run.output).contains("bm90IGEgcmVhbCBrZXk");
        (run.exit != 1 || shows_key).then(|| format!("{suite} {defect}\n{}", run.output))
    });
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[cfg(unix)]
#[test]
fn check_log_applies_the_same_policy() {
    let workspace = Workspace::new();
    for (message, holds) in [
        ("-----BEGIN PRIVATE KEY-----\nMC4CAQ\n-----END PRIVATE KEY-----", Some("a private key")),
        ("violates unique constraint (SQLSTATE 23505)", Some("a database's error")),
        ("cannot read /var/lib/app/state", Some("a path on the server")),
        ("select a product from the list", None),
    ] {
        let of_mwp = json!({"code": "INVALID_COMMAND", "message": message,
            "retryable": false, "fatal": false, "occurredAt": "2026-01-01T00:00:00Z"});
        let of_tenon = json!({"source": "control", "code": "invalid_params", "message": message});
        for (protocol, error) in [("mwp", of_mwp), ("tenon", of_tenon)] {
            workspace.write("log", error);
            let run = workspace.run(&["check-log", protocol, "log"]);
            run.assert_exit(holds.is_some().into()).assert_says(holds.unwrap_or("pass"));
        }
    }
}
