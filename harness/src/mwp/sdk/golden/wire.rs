//! The `validate` vectors. A bare schema need not know the timestamp profile, so none tests it.

use serde_json::{Value, json};

use super::{Files, clauses};
use crate::library::case::{Case, Expect};
use crate::library::protocol::Request;
use crate::mwp::sdk::fixture::sorted;

const TIME: &str = "2026-03-01T12:00:00Z";

/// A name, a pointer, the value to put there (null removes it), and whether the result is valid.
type Variant = (&'static str, &'static str, Value, bool);

pub(super) fn files() -> Files {
    Files::from([("validate/wire", [errors(), frames()].concat()), ("release/patterns", leases())])
}

fn family(
    name: &str,
    schema: &str,
    basis: &str,
    valid: Value,
    variants: Vec<Variant>,
) -> Vec<Case> {
    let case = |(variant, pointer, value, is_valid): Variant| {
        let mut document = sorted(valid.clone());
        match value {
            Value::Null => drop(document.remove(pointer).unwrap()),
            value => document.set(pointer, sorted(value)).unwrap(),
        }
        let request = Request::Validate { schema: schema.into(), document: document.to_bytes() };
        Case {
            basis: clauses(basis),
            ..Case::new(format!("{name}-{variant}"), request, Expect::validity(is_valid))
        }
    };
    std::iter::once(("plain", "", valid.clone(), true)).chain(variants).map(case).collect()
}

fn errors() -> Vec<Case> {
    let hash = format!("sha256:{}", "0a".repeat(32));
    let error =
        json!({"code": "BACKPRESSURE", "message": "wait", "retryable": true, "occurredAt": TIME});
    let variants = vec![
        ("unknown-code", "/code", json!("TEAPOT"), false),
        ("without-retryable", "/retryable", Value::Null, false),
        ("retryable-as-number", "/retryable", json!(1), false),
        ("with-reason", "/reason", json!("key revoked"), false),
        ("with-details", "/details", json!({"any": [1]}), true),
        ("empty-message", "/message", json!(""), false),
        ("longest-message-in-astral-characters", "/message", json!("😀".repeat(2000)), true),
        ("message-too-long", "/message", json!("a".repeat(2001)), false),
        ("retry-after-written-as-fraction", "/retryAfterMs", json!(250.0), true),
        ("retry-after-negative", "/retryAfterMs", json!(-1), false),
        ("retry-after-as-boolean", "/retryAfterMs", json!(true), false),
        ("time-not-a-date", "/occurredAt", json!("2026-02-30T00:00:00Z"), false),
        ("time-with-offset", "/occurredAt", json!("2026-03-01T13:00:00+01:00"), true),
        ("related-id-bad-percent", "/relatedActionId", json!("urn:a:%zz"), false),
        ("with-hash", "/snapshotArtifactHash", json!(hash), true),
        ("hash-in-upper-case", "/snapshotArtifactHash", json!(hash.replace("0a", "0A")), false),
        ("hash-with-newline", "/snapshotArtifactHash", json!(format!("{hash}\n")), false),
    ];
    family("error", "error", "EXT-004 FND-009", error, variants)
}

fn frames() -> Vec<Case> {
    let of = |name: &str, mut frame: Value, variants| {
        frame["protocolVersion"] = json!("0.1");
        frame["frameId"] = json!("urn:wirefault:frame");
        frame["frameType"] = json!(name.to_uppercase());
        family(name, "websocket-frame", "EVT-008 FND-009", frame, variants)
    };
    let hello = json!({"phase": "client_init", "agentId": "urn:wirefault:agent", "keyId": "urn:wirefault:key",
        "clientNonce": "AAAA", "supportedVersions": ["0.1"]});
    let hello_variants = vec![
        ("members-of-another-phase", "/phase", json!("client_response"), false),
        ("no-versions", "/supportedVersions", json!([]), false),
        ("repeated-version", "/supportedVersions", json!(["0.1", "0.1"]), false),
        ("padded-nonce", "/clientNonce", json!("AAA="), false),
        ("nonce-with-newline", "/clientNonce", json!("AAAA\n"), false),
    ];
    let subscribe = json!({"subscriptionId": "urn:wirefault:subscription",
        "groups": [{"groupId": "urn:wirefault:group", "afterSequence": 0}]});
    let subscribe_variants = vec![
        ("no-groups", "/groups", json!([]), false),
        ("largest-position", "/groups/0/afterSequence", json!(9_007_199_254_740_991_u64), true),
        ("unsafe-position", "/groups/0/afterSequence", json!(9_007_199_254_740_992_u64), false),
        ("with-filter", "/groups/0/attention/eventKinds", json!(["message.posted"]), true),
        ("kind-with-newline", "/groups/0/attention/eventKinds", json!(["message.posted\n"]), false),
    ];
    let ping_variants = vec![
        ("without-frame-id", "/frameId", Value::Null, false),
        ("unknown-member", "/surplus", json!(1), false),
        ("members-of-another-type", "/frameType", json!("ACK"), false),
        ("time-without-zone", "/sentAt", json!("2026-03-01T12:00:00"), false),
        ("empty-presence", "/presence", json!({}), false),
    ];
    let ping = json!({"nonce": "AAAA", "sentAt": TIME});
    [
        of("hello", hello, hello_variants),
        of("subscribe", subscribe, subscribe_variants),
        of("ping", ping, ping_variants),
    ]
    .concat()
}

/// Only spaces on which ECMA-262 and Unicode agree.
fn leases() -> Vec<Case> {
    let lease = json!({"leaseId": "urn:wirefault:lease", "leaseType": "coordinator", "coordinatorEpoch": 1,
        "missionId": "urn:wirefault:mission", "groupId": "urn:wirefault:group", "holderAgentId": "urn:wirefault:agent",
        "sessionEpoch": 1, "issuedAt": TIME, "startsAt": TIME, "expiresAt": "2026-03-01T13:00:00Z",
        "state": "released", "renewalCount": 0, "closedAt": TIME, "closureReason": "done"});
    let reasons = [
        ("reason-among-spaces", " \n x ", true),
        ("reason-in-chinese", "\u{5b8c}", true),
        ("reason-of-ascii-spaces", " \t\r\n", false),
        ("reason-of-vertical-tab", "\u{b}", false),
        ("reason-of-no-break-space", "\u{a0}", false),
        ("reason-of-em-space", "\u{2003}", false),
        ("reason-of-line-separator", "\u{2028}", false),
        ("reason-of-ideographic-space", "\u{3000}", false),
    ];
    let variants =
        reasons.map(|(name, reason, is_valid)| (name, "/closureReason", json!(reason), is_valid));
    family("lease", "lease", "FND-003", lease, variants.into())
}
