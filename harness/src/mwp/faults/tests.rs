use std::collections::HashSet;

use ed25519_dalek::SigningKey;
use serde_json::json;
use wirefault_core::json::Json;

use super::*;
use crate::mwp::oracle::{self, Kind, Registry, Rejection, Timestamp, base64url, schema, stages};

const ROLES: [&str; 6] = ["valid", "expired", "revoked", "not-yet-valid", "other-agent", "unknown"];

/// Shaped like a live world: the present time, and keys whose boundaries are a day away.
struct World;

impl FaultContext for World {
    fn variable(&self, name: &str) -> Option<String> {
        (name == "session-epoch").then(|| "7".to_owned())
    }

    fn key(&self, role: &str) -> Option<(String, SigningKey)> {
        let index = ROLES.iter().position(|known| *known == role)?;
        Some((format!("urn:test:key:{role}"), SigningKey::from_bytes(&[index as u8; 32])))
    }
}

fn registry() -> Registry {
    let day = |count: i64| Timestamp::now().plus_seconds(count * 86_400).to_string();
    let binding = |role: &&str| {
        let (id, key) = World.key(role).unwrap();
        let history = match *role {
            "expired" => json!([{"sequence": 1, "recordedAt": day(-2), "validUntil": day(-1)}]),
            "revoked" => json!([{"sequence": 1, "recordedAt": day(-2), "revokedAt": day(-1)}]),
            _ => json!([]),
        };
        let agent = if *role == "other-agent" { "urn:test:other" } else { "urn:test:agent" };
        json!({"keyId": id, "principal": {"type": "agent", "id": agent}, "algorithm": "Ed25519",
            "publicKey": base64url::encode(key.verifying_key()), "validityHistory": history,
            "validFrom": day(if *role == "not-yet-valid" { 1 } else { -9 })})
    };
    let bindings: Vec<_> = ROLES[..5].iter().map(binding).collect();
    Registry::from_json(&json!({"organizationId": "urn:test:org", "bindings": bindings}).into())
        .unwrap()
}

fn command(issued_at: &Timestamp) -> Json {
    Json::from(json!({"protocolVersion": "0.1", "actionId": "urn:test:action",
        "actor": {"type": "agent", "id": "urn:test:agent"}, "sessionEpoch": 7, "membershipEpoch": 2,
        "groupId": "urn:test:group", "conversationId": "urn:test:group:mission", "kind": "message.post",
        "correlationId": "urn:test:correlation", "issuedAt": issued_at.to_string(),
        "payload": {"messageId": "urn:test:message", "conversationId": "urn:test:group:mission", "content": "hi"}}))
}

fn send(fault: &Fault, command: &Json, registry: &Registry) -> Result<Json, Rejection> {
    let signed = sign_command(command, &fault.edits, &World).expect(&fault.name);
    let mut frame = Json::from(
        json!({"protocolVersion": "0.1", "frameId": "urn:test:frame", "frameType": "COMMAND"}),
    );
    frame.set("/command", Json::Raw(signed.bytes)).unwrap();
    let sent = edit_frame(&frame, &fault.edits, &World).expect(&fault.name);
    if sent.binary {
        return Err(Stage::Parse.reject("binary"));
    }
    let frame = stages::parse(&sent.bytes)?;
    schema::wire("websocket-frame").check(&frame).map_err(|error| Stage::Schema.reject(error))?;
    let received = frame.member("command").unwrap();
    oracle::verify(Kind::Command, &received.to_bytes(), registry).map(|_| received.clone())
}

#[test]
fn the_oracle_gives_each_live_fault_its_stage() {
    let (now, registry) = (Timestamp::now(), registry());
    for fault in catalogue().iter().filter(|fault| fault.live) {
        match send(fault, &command(&now), &registry) {
            Err(rejection) => {
                assert_eq!(rejection.stage, fault.stage, "{}: {rejection}", fault.name)
            }
            Ok(received) => {
                assert_eq!(Stage::Complete, fault.stage, "{}", fault.name);
                let issued_at =
                    Timestamp::parse(received.get("/issuedAt").unwrap().as_str().unwrap()).unwrap();
                assert_eq!(issued_at.to_string()[..26], now.to_string()[..26], "{}", fault.name);
            }
        }
    }
}

#[test]
fn a_fault_has_the_same_stage_without_a_frame() {
    let (command, registry) = (command(&Timestamp::now()), registry());
    let on_document = |edit: &Edit| matches!(edit.target(), Target::Content | Target::Signed);
    for fault in
        catalogue().iter().filter(|fault| fault.live && fault.edits.iter().all(on_document))
    {
        let signed =
            sign_document(Kind::Command, &command, &fault.edits, &World).expect(&fault.name);
        let outcome = oracle::verify(Kind::Command, &signed.bytes, &registry);
        assert_eq!(
            outcome.map_or_else(|error| error.stage, |_| Stage::Complete),
            fault.stage,
            "{}",
            fault.name
        );
    }
}

#[test]
fn faults_have_distinct_names_and_a_basis() {
    let mut names = HashSet::new();
    for fault in catalogue() {
        assert!(names.insert(&fault.name) && !fault.basis.is_empty(), "{}", fault.name);
    }
}

#[test]
fn templates_expand_or_name_what_is_missing() {
    let expanded = expand("${session-epoch-1},${session-epoch+1}${hex:ff}${repeat:a::2}", &World);
    assert_eq!(expanded.unwrap(), b"6,8\xffa:a:");
    assert!(expand("${nobody}", &World).unwrap_err().to_string().contains("nobody"));
    assert!(expand("${repeat:a:99999999999}", &World).is_err());
}
