//! The `calls` of `admit`, and the profile that they turn on.

use serde_json::{Value, json};
use tempfile::TempDir;
use wirefault::Suite;
use wirefault::adapter::{self, Adapter, Admission, AdmissionLog, Description, Operation, Refusal};

use crate::common::{WIREFAULT, run, run_reference};

const CHECKS: &str = "mwp-sdk/{admission,admission-log}/*";

fn report(library: impl Adapter) -> Value {
    let out = TempDir::new().unwrap();
    json!(Suite::mwp_sdk().filter(CHECKS).out(out.path()).adapter(library).run().unwrap())
}

/// Implements only `admit`, as adapters from before `calls` do.
struct WithoutCalls<A>(A);

impl<A: Adapter> Adapter for WithoutCalls<A> {
    fn describe(&self) -> Description {
        Description::new("without calls", "1", [Operation::Admit])
    }

    fn admit(
        &self,
        kind: &str,
        document: &[u8],
        registry: &[u8],
        admission: &Admission,
    ) -> Result<Vec<u8>, Refusal> {
        self.0.admit(kind, document, registry, admission)
    }
}

/// Appends to the log once more, whatever the outcome.
struct Appending<A>(A);

impl<A: Adapter> Adapter for Appending<A> {
    fn describe(&self) -> Description {
        Description::new("appending", "1", [Operation::Admit])
    }

    fn admit_with_log(
        &self,
        kind: &str,
        document: &[u8],
        registry: &[u8],
        log: &AdmissionLog,
    ) -> Result<Vec<u8>, Refusal> {
        let outcome = self.0.admit_with_log(kind, document, registry, log);
        log.append("urn:a", "sha256:0", b"{}");
        outcome
    }
}

fn verdicts(report: &Value, profile: &str) -> Vec<Value> {
    let checks = report["checks"].as_array().unwrap().iter();
    let ran = checks.filter(|check| check["profile"] == profile && check["skip"] != "filtered");
    ran.map(|check| check["verdict"].clone()).collect()
}

#[test]
fn a_rust_adapter_shows_its_calls_only_through_the_log() {
    let silent = report(WithoutCalls(adapter::reference(None).unwrap()));
    assert_eq!(verdicts(&silent, "admission"), ["pass"; 3]);
    assert_eq!(verdicts(&silent, "admission-log"), ["skipped"; 2]);
    let appending = report(Appending(adapter::reference(None).unwrap()));
    assert_eq!(verdicts(&appending, "admission"), ["pass"; 3]);
    assert_eq!(verdicts(&appending, "admission-log"), ["fail"; 2]);
}

#[test]
fn retries_and_another_spelling_of_the_candidate_are_allowed() {
    let variants = ["--variant", "retries-the-log", "--variant", "indented-candidate"];
    let run = run_reference("mwp-sdk", &["--strict", "--filter", "*/admission-log/*"], &variants);
    assert_eq!(run.assert_exit(0).with_verdict("pass").len(), 2);
}

#[test]
#[cfg(unix)]
fn calls_that_only_some_replies_have_prove_nothing() {
    let script = r#""$0" serve mwp-sdk | while read -r line; do
        case $line in *'"ok":false'*) line="${line%%\"calls\"*}\"other\"${line#*\"calls\"}";; esac
        printf '%s\n' "$line"
    done"#;
    let check = ["run", "mwp-sdk", "--filter", "mwp-sdk/admission-log/calls"];
    run(&[&check[..], &["--", "sh", "-c", script, WIREFAULT]].concat())
        .assert_exit(3)
        .assert_says("have no `calls`");
}
