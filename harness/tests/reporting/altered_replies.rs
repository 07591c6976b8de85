//! The reference library with its replies altered, for verdicts and baselines that hang on a detail.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;
use wirefault::Suite;
use wirefault::adapter::{self, Adapter, Description, Operation, Refusal};

type Reply = Result<String, Refusal>;

const COLLAPSE: &str = "mwp-sdk/collapse/verify";

struct Altered<A, F>(A, F);

impl<A: Adapter, F: Fn(&str, Reply) -> Reply + Send + Sync + 'static> Adapter for Altered<A, F> {
    fn describe(&self) -> Description {
        Description::new("altered", "1", [Operation::Verify])
    }

    fn verify(&self, kind: &str, document: &[u8], registry: &[u8]) -> Reply {
        self.1(&String::from_utf8_lossy(document), self.0.verify(kind, document, registry))
    }
}

/// The report of one check, when `alter` gets each document and the right reply.
fn check(id: &str, alter: impl Fn(&str, Reply) -> Reply + Send + Sync + 'static) -> Value {
    let out = TempDir::new().unwrap();
    let suite = Suite::mwp_sdk().adapter(Altered(adapter::reference(None).unwrap(), alter));
    let report = suite.filter(id).cases(20).out(out.path()).run().unwrap();
    json!(report.checks.iter().find(|check| check.id == id).unwrap())
}

fn observed(check: &Value) -> Vec<String> {
    let findings = check["findings"].as_array().unwrap();
    findings.iter().map(|finding| finding["observed"].as_str().unwrap().into()).collect()
}

fn refusal(mut error: Value) -> Refusal {
    error["code"] = json!("AUTH_INVALID_SIGNATURE");
    Refusal::wire(&error)
}

#[test]
fn an_error_may_repeat_an_action_id_and_a_time_of_its_document() {
    let check = check(COLLAPSE, |document, reply| {
        // Some of these documents hold numbers that serde_json refuses.
        let member = |name| document.split_once(name)?.1.split('"').nth(1);
        let mut error = json!({"occurredAt": member("\"createdAt\"")});
        if let Some(id) = member("\"actionId\"") {
            error["relatedActionId"] = json!(id);
        }
        reply.map_err(|_| refusal(error))
    });
    assert_eq!(check["verdict"], "pass", "{check}");
}

#[test]
fn accepting_a_document_the_second_time_fails_with_a_saved_case() {
    let seen = Mutex::new(HashSet::new());
    let check = check(COLLAPSE, move |document, reply| {
        let is_cached =
            document.contains("eventId") && !seen.lock().unwrap().insert(document.to_owned());
        if is_cached { Ok("sha256:00".into()) } else { reply }
    });
    assert_eq!(check["verdict"], "fail");
    assert_eq!(observed(&check), ["accepted later"; 3]);
    assert!(check["findings"][0]["saved"].is_string());
}

#[test]
fn one_crash_on_a_valid_case_or_on_the_probe_for_audit_is_reported_and_the_check_still_runs() {
    for (crashing, verdict) in [(0, "unproven"), (1, "fail")] {
        let calls = AtomicU32::new(0);
        let check = check("mwp-sdk/audit/stage", move |_, reply| {
            assert!(calls.fetch_add(1, Ordering::Relaxed) != crashing, "once");
            reply
        });
        assert_eq!(check["verdict"], verdict);
        assert!(check["cases"].as_u64().unwrap() > 100);
    }
}

#[test]
fn a_fixed_case_pins_its_wrong_value_and_a_generated_one_does_not() {
    let giving = |id, hash: &'static str| observed(&check(id, move |_, _| Ok(hash.into())));
    let first = giving("mwp-sdk/verify/accept", "sha256:01");
    assert!(first[0].starts_with("wrong signingHash #"));
    assert_eq!(first, giving("mwp-sdk/verify/accept", "sha256:01"));
    assert_ne!(first[0], giving("mwp-sdk/verify/accept", "sha256:02")[0]);
    assert_eq!(giving("mwp-sdk/generated/valid", "sha256:01"), ["wrong signingHash"]);
}

#[test]
fn a_finding_that_stands_for_several_cases_pins_which() {
    let retryable_with = |word: &'static str| {
        observed(&check("mwp-sdk/error/public", move |document, reply| {
            reply.map_err(|_| refusal(json!({"retryable": document.contains(word)})))
        }))
    };
    let (few, all) = (retryable_with("eventId"), retryable_with(""));
    assert!(few.len() == 1 && all.len() == 1 && few[0].starts_with("retryable is true #"));
    assert_ne!(few, all);
}
