//! The `verify` vectors.

use serde_json::json;

use super::{Files, clauses, fault, made_up};
use crate::library::case::{Case, Expect};
use crate::mwp::faults::{self, Edit, Fault, Target};
use crate::mwp::oracle::{Kind, Stage};
use crate::mwp::sdk::fixture::{Fixture, principal, sorted};

/// Faults that edit different places, so that any two can meet.
const PAIRED: [&str; 12] = [
    "duplicate-kind",
    "trailing-text",
    "unknown-member",
    "algorithm-none",
    "created-at-earlier",
    "signature-s-plus-l",
    "key-unknown",
    "key-revoked",
    "registry-key-id-alias",
    "number-overflow",
    "surrogate-in-payload",
    "tampered-correlation-id",
];

pub(super) fn files() -> Files {
    let command = Fixture::command();
    let mut files = Files::new();
    let is_for_verify = |fault: &&Fault| {
        let is_elsewhere = |edit: &Edit| matches!(edit.target(), Target::Frame | Target::Record);
        !fault.is_long() && !fault.edits.iter().any(is_elsewhere)
    };
    let plain = made_up("plain", Stage::Complete, "SDV-015", json!([]));
    for fault in std::iter::once(&plain).chain(faults::catalogue().iter().filter(is_for_verify)) {
        files.entry(check_of(fault)).or_default().push(command.case(fault).expect(&fault.name));
    }
    for fault in event_faults() {
        let case = event().case(&fault).unwrap();
        files
            .entry(check_of(&fault))
            .or_default()
            .push(Case { name: format!("event-{}", fault.name), ..case });
    }
    files
        .insert("verify/stage-order", pairs().map(|fault| command.case(&fault).unwrap()).collect());
    files.insert("verify/survival", left_open(&command));
    files
}

fn check_of(fault: &Fault) -> &'static str {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| fault.name.starts_with(prefix));
    match fault.stage {
        _ if starts(&["registry-id-"]) => "verify/registry-identifiers",
        _ if starts(&["registry-"]) => "verify/registry",
        _ if starts(&["time-", "created-at-"]) => "verify/timestamps",
        _ if starts(&["uri-", "key-id-relative"]) => "verify/identifiers",
        _ if fault.name.ends_with("-with-newline")
            || starts(&["kind-extension-with", "extension-version-"]) =>
        {
            "verify/patterns"
        }
        Stage::Parse => "verify/parse",
        Stage::Schema => "verify/schema",
        Stage::SignatureEnvelope => "verify/signature-envelope",
        Stage::KeyResolution => "verify/key-resolution",
        Stage::Canonicalization => "verify/canonicalization",
        Stage::Signature => "verify/signature",
        Stage::Admission | Stage::Complete => "verify/accept",
    }
}

fn pairs() -> impl Iterator<Item = Fault> {
    let all =
        PAIRED.map(fault).into_iter().flat_map(|first| PAIRED.map(|second| (first, fault(second))));
    all.filter(|(first, second)| first.stage < second.stage).map(|(first, second)| Fault {
        name: format!("{}-and-{}", first.name, second.name),
        basis: clauses("SDV-015 SDV-016"),
        edits: [first.edits.clone(), second.edits.clone()].concat(),
        ..first.clone()
    })
}

/// Its actor holds the Registry's other key, so a verifier that looks at `actor` is caught.
pub(super) fn event() -> Fixture {
    let event = json!({"protocolVersion": "0.1", "eventId": "urn:wirefault:event", "kind": "message.posted",
        "groupId": "urn:wirefault:group", "sequence": 1, "aggregateRevision": 0, "payload": {},
        "actor": principal("agent", "other"), "acceptedBy": principal("service", "authority"),
        "cause": {"type": "command", "id": "urn:wirefault:action"},
        "correlationId": "urn:wirefault:correlation", "occurredAt": "2026-03-01T12:00:01Z"});
    Fixture::new(Kind::Event, &sorted(event)).unwrap()
}

fn event_faults() -> Vec<Fault> {
    let set = |on, path, value| json!([{"op": "set", "on": on, "path": path, "value": value}]);
    vec![
        made_up("plain", Stage::Complete, "SDV-015", json!([])),
        made_up(
            "signed-by-its-actor",
            Stage::KeyResolution,
            "SDV-013",
            json!([{"op": "key", "role": "other-agent"}]),
        ),
        made_up("sequence-zero", Stage::Schema, "FND-007", set("content", "/sequence", "0")),
        made_up("tampered-sequence", Stage::Signature, "SDV-006", set("signed", "/sequence", "2")),
        fault("created-at-earlier").clone(),
    ]
}

/// Input on which the specification is silent or has two readings.
fn left_open(command: &Fixture) -> Vec<Case> {
    let set = |path: &str, value: &str| json!([{"op": "set", "path": path, "value": value}]);
    let registry = |value| json!([{"op": "replace", "on": "registry", "value": value}]);
    let arrays =
        |depth| set("/payload/deep", &format!("${{repeat:[:{depth}}}${{repeat:]:{depth}}}"));
    let inputs = [
        ("arrays-100-deep", arrays(100)),
        ("arrays-600-deep", arrays(600)),
        ("arrays-20000-deep", arrays(20_000)),
        ("near-integer-epoch", set("/sessionEpoch", "7.0000000000000000001")),
        ("noncharacters", set("/payload/content", r#""\uffff\ufdd0\udbff\udfff""#)),
        ("registry-empty", registry("")),
        ("registry-null", registry("null")),
        ("registry-with-null-binding", registry(r#"{"organizationId":"x:","bindings":[null]}"#)),
    ];
    let case = |(name, edits)| {
        let case = command.case(&made_up(name, Stage::Complete, "EXT-004", edits)).unwrap();
        Case { expect: Expect::Any, ..case }
    };
    inputs.into_iter().map(case).collect()
}
