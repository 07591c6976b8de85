//! The envelope and the identifiers that both ends of a connection use.

use serde_json::{Value, json};

use super::oracle::{Timestamp, base64url};

pub(crate) const VERSION: &str = "0.1";

/// A frame of `frame_type` with a fresh ID, and the members of `body`.
pub(crate) fn frame(frame_type: &str, mut body: Value) -> Value {
    body["protocolVersion"] = VERSION.into();
    body["frameId"] = fresh_id().into();
    body["frameType"] = frame_type.into();
    body
}

pub(crate) fn ping() -> Value {
    frame("PING", json!({"nonce": nonce(), "sentAt": Timestamp::now().to_string()}))
}

/// An Organization's own Events, such as `session_opened`, belong to no Group, and MWP does not say who gets them.
pub(crate) fn is_group_event(frame: &Value) -> bool {
    frame["frameType"] == "EVENT" && frame["event"].get("groupId").is_some()
}

/// The reply that `frame` asks for, if it is a PING and not itself a reply.
pub(crate) fn reply_to_ping(frame: &Value) -> Option<Value> {
    (frame["frameType"] == "PING" && frame.get("replyToNonce").is_none()).then(|| {
        let mut reply = ping();
        reply["replyToNonce"] = frame["nonce"].clone();
        reply
    })
}

pub(crate) fn random_bytes<const N: usize>() -> [u8; N] {
    rand::random()
}

pub(crate) fn nonce() -> String {
    base64url::encode(random_bytes::<24>())
}

pub(crate) fn fresh_id() -> String {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid().urn().to_string()
}

/// An epoch, sequence or revision, which may be written `7.0`.
pub(crate) fn integer(value: &Value) -> Option<u64> {
    value
        .as_f64()
        .filter(|number| *number >= 0.0 && number.fract() == 0.0)
        .map(|number| number as u64)
}

/// A string member, or nothing if it is absent or of another type.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The Event that records a Command of this kind, among any others that the transition has.
pub(crate) fn primary_event_kind(command_kind: &str) -> Option<&'static str> {
    Some(match command_kind {
        "message.post" => "message.posted",
        "mission.renew_coordinator" => "mission.coordinator.renewed",
        "membership.change" => "membership.changed",
        "work.authorize" => "work.authorized",
        "work.offer" => "work.offer.created",
        "work.accept_offer" => "work.offer.accepted",
        "work.start" => "work.started",
        "work.checkpoint" => "work.checkpointed",
        _ => return None,
    })
}
