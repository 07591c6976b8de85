//! The `core` profile.

use wirefault_core::Check;

use super::{
    Entry, challenge, collapse, generated, group_cases, ids, model, refusals, run_wide, silence,
};
use crate::mwp::faults::{Fault, Target};
use crate::mwp::oracle::Stage;

pub(super) const CLASSIFY: &str = "page: Classify at the correct layer";
pub(super) const RETRY: &str = "page: Retry decisions";
pub(super) const PROTECTED: &str = "page: Protected audit record";

fn is_of_frame(fault: &Fault) -> bool {
    fault.stage != Stage::Complete && fault.edits.iter().all(|edit| edit.target() == Target::Frame)
}

fn is_of_revision(fault: &Fault) -> bool {
    fault.basis.iter().any(|clause| clause == "MWP-SDV-019")
}

pub(super) fn stops_at(stage: Stage, fault: &Fault) -> bool {
    fault.stage == stage && !is_of_frame(fault) && !is_of_revision(fault)
}

fn must(id: &str, basis: &[&str], rule: &str, fix: &str) -> Entry {
    Entry::new(Check::must(id, basis, rule, fix))
}

fn everywhere(check: Check) -> Entry {
    Entry::new(check.run_wide()).by(run_wide).before_authentication()
}

#[rustfmt::skip]
pub(super) fn entries() -> Vec<Entry> {
    vec![
        must("mwp/handshake/malformed", &["MWP-EVT-008", "MWP-SDV-018", CLASSIFY],
            "A first frame that is not JSON gets PROTOCOL_VIOLATION, and one that breaks the schema gets SCHEMA_VALIDATION_FAILED.",
            "Send handshake frames through the same strict parser and schema as every other frame.").before_authentication(),
        must("mwp/handshake/version", &["MWP-IDN-007", "MWP-EXT-004"],
            "A HELLO that offers only unknown versions gets UNSUPPORTED_VERSION or SCHEMA_VALIDATION_FAILED.",
            "Refuse the HELLO before issuing a challenge.").before_authentication(),
        must("mwp/handshake/required", &["MWP-EVT-009", "MWP-EXT-004"],
            "A frame before the handshake is complete gets AUTH_REQUIRED or PROTOCOL_VIOLATION.",
            "Answer with AUTH_REQUIRED: no signature has been checked yet.").before_authentication(),
        must("mwp/handshake/response", &["MWP-IDN-007", "MWP-SDV-018", CLASSIFY],
            "A malformed client_response is classified like any malformed frame. Accepting one that echoes another nonce or Agent is a warning.",
            "Parse and validate client_response strictly, then compare it with the challenge that you issued."),
        must("mwp/handshake/trust", &["MWP-IDN-007", "MWP-EXT-004"],
            "A handshake with an unknown, invalid or wrongly bound key, or with a bad signature, gets AUTH_INVALID_SIGNATURE or AUTH_REQUIRED.",
            "Check the key's binding and validity, and the signature over this challenge, before opening a session."),
        must("mwp/handshake/challenge", &["MWP-IDN-007", "MWP-IDN-008"],
            "Every handshake gets a challenge that cannot be guessed, and a higher Session Epoch.",
            "Draw at least 16 bytes from the system's random source for each challenge, and count each Agent's sessions.").by(challenge::freshness),
        must("mwp/accept/unusual", &["MWP-EVT-012", "MWP-FND-006", "MWP-SDV-015"],
            "A valid frame or Command is accepted however it is spelled.",
            "Verify over the JCS form of the value as received, and apply no rule that the specification lacks.")
            .with_faults(|fault| fault.stage == Stage::Complete),
        must("mwp/accept/optional", &["MWP-EVT-008", "MWP-EVT-009", "MWP-EVT-011", "MWP-EVT-001"],
            "Every optional member of every frame is accepted.",
            "Add the member to your frame's type, even if you make no use of it.").graded_by(silence::overlapping).in_lanes(14..21),
        must("mwp/classify/frame", &["MWP-EVT-008", "MWP-EVT-012", CLASSIFY],
            "A frame that is not strict JSON text gets PROTOCOL_VIOLATION, and one that breaks the frame schema gets SCHEMA_VALIDATION_FAILED.",
            "Parse every frame strictly, then validate all of it, and answer each failure with an ERROR frame.").with_faults(is_of_frame),
        must("mwp/classify/parse", &["MWP-SDV-015", "MWP-SDV-018", CLASSIFY],
            "Invalid JSON or a duplicate member gets PROTOCOL_VIOLATION.",
            "Use a parser that refuses duplicates, byte-order marks, trailing data and every extension of JSON.")
            .with_faults(|fault| stops_at(Stage::Parse, fault)),
        must("mwp/classify/schema", &["MWP-EVT-001", "MWP-SDV-015", "MWP-SDV-018", "MWP-FND-009", CLASSIFY],
            "A Command that breaks its schema gets SCHEMA_VALIDATION_FAILED.",
            "Validate the whole Command, with the `uri` format and the timestamp profile asserted, before any cryptography.")
            .with_faults(|fault| stops_at(Stage::Schema, fault)),
        must("mwp/classify/signature-envelope", &["MWP-SDV-002", "MWP-SDV-003", "MWP-SDV-018"],
            "A fault in the signature's envelope or encoding gets AUTH_INVALID_SIGNATURE.",
            "Compare the two times byte for byte, and decode base64url, R and S strictly.")
            .with_faults(|fault| stops_at(Stage::SignatureEnvelope, fault)),
        must("mwp/classify/key-resolution", &["MWP-SDV-013", "MWP-SDV-014", "MWP-SDV-018"],
            "A key that is unknown, not valid at the signed time, or bound to someone else gets AUTH_INVALID_SIGNATURE.",
            "Resolve the key under the Command's actor, and check its interval at `issuedAt`.")
            .with_faults(|fault| stops_at(Stage::KeyResolution, fault)),
        must("mwp/classify/canonicalization", &["MWP-FND-006", "MWP-SDV-016", "MWP-SDV-018"],
            "A value that JCS cannot represent gets PROTOCOL_VIOLATION.",
            "Refuse non-finite numbers and lone surrogates when you produce the signing bytes.")
            .with_faults(|fault| stops_at(Stage::Canonicalization, fault)),
        must("mwp/classify/signature", &["MWP-SDV-006", "MWP-SDV-018"],
            "A signature that does not match gets AUTH_INVALID_SIGNATURE.",
            "Verify pure Ed25519 over the JCS bytes of the Command without its top-level `signature`.")
            .with_faults(|fault| stops_at(Stage::Signature, fault)),
        must("mwp/classify/signing-revision", &["MWP-SDV-019"],
            "A signature over another revision's signing bytes gets AUTH_INVALID_SIGNATURE.",
            "Remove the fallback: v0.1 has exactly one form of signing bytes.").with_faults(is_of_revision),
        must("mwp/classify/stage-order", &["MWP-SDV-015", "MWP-SDV-016"],
            "With two faults, the earlier stage decides the code, and nothing is authorized before all six stages pass.",
            "Keep enough of the document to finish the earlier stages before you report a later one."),
        must("mwp/classify/freshness", &["MWP-ADM-013", "MWP-SDV-018"],
            "A Command issued far in the past or future gets AUTH_INVALID_SIGNATURE.",
            "Bound `issuedAt` on both sides. If your window is longer than a day, declare it as `freshness`."),
        must("mwp/classify/forbidden", &["MWP-ADM-014", "MWP-MSN-004", CLASSIFY],
            "A validly signed Command that its actor may not give gets AUTH_FORBIDDEN.",
            "Check the actor's role after verification, and refuse with AUTH_FORBIDDEN."),
        must("mwp/classify/membership", &["MWP-EVT-004", "MWP-EVT-009", CLASSIFY],
            "A validly signed Command to a foreign or absent Group gets MEMBERSHIP_REQUIRED, GROUP_NOT_FOUND or AUTH_FORBIDDEN.",
            "Report a missing Membership as such: the signature was good."),
        must("mwp/classify/revision", &["MWP-EVT-007", CLASSIFY],
            "A Command on the Mission is accepted with the right `expectedRevision`, and gets REVISION_CONFLICT with any other.",
            "Compare `expectedRevision` in every Command that changes structured state."),
        must("mwp/classify/extension", &["MWP-EVT-012", "MWP-EXT-002"],
            "An unknown critical extension gets UNKNOWN_CRITICAL_EXTENSION, and an unknown noncritical one is accepted.",
            "Look at `critical` in every member of `extensions`."),
        must("mwp/fence/session", &["MWP-FND-016", "MWP-IDN-008", CLASSIFY],
            "A Command with a fenced Session Epoch gets AUTH_STALE_SESSION.",
            "Compare the epoch on every Command, and give this failure its own code so that the sender knows to reconnect."),
        must("mwp/fence/subscription", &["MWP-IDN-008", "MWP-EVT-009"],
            "A SUBSCRIBE on a fenced connection delivers no Event.",
            "Check on every frame that its session is the Agent's latest, or close a connection when it is fenced.").graded_by(silence::overlapping).in_lanes(6..8),
        Entry::new(Check::should("mwp/fence/delivery", &["MWP-IDN-008"],
            "A connection gets no new Event once it is fenced.",
            "End a session's subscriptions when the Agent is issued a higher epoch.")).in_lane(4),
        must("mwp/fence/membership", &["MWP-MSN-010", CLASSIFY],
            "A Command with an old Membership Epoch gets MEMBERSHIP_STALE.",
            "Compare the Membership Epoch on every Command, and refuse with MEMBERSHIP_STALE."),
        must("mwp/fence/coordinator", &["MWP-MSN-004", "MWP-MSN-005", CLASSIFY],
            "An old Coordinator Epoch, or a replaced Coordinator, gets AUTH_STALE_COORDINATOR.",
            "Check the Coordinator Epoch before the role, so that a replaced Coordinator is told that it is stale."),
        must("mwp/collapse/command", &["MWP-SDV-018"],
            "A caller cannot tell why a signature was refused.",
            "Send one error for all of them, and keep the reason in the audit record.")
            .with_faults(|fault| fault.stage.collapses()).by(collapse::signatures).in_lane(8),
        Entry::new(Check::should("mwp/collapse/freshness", &["MWP-SDV-018", CLASSIFY],
            "A freshness failure looks like any refused signature.",
            "Send the same error as for a bad signature.")).by(collapse::signatures).in_lane(9),
        must("mwp/collapse/handshake", &["MWP-SDV-018", PROTECTED],
            "A caller cannot tell why its handshake was refused.",
            "Challenge every well-formed HELLO, and refuse the response with one error whatever the cause.").by(collapse::handshakes).in_lane(10),
        must("mwp/collapse/group-command", &["MWP-EVT-009", PROTECTED],
            "A Command cannot tell a foreign Group from an absent one.",
            "Check Membership before anything else of the Group, and give one error whether or not it exists.")
            .with_cases(group_cases::commands).by(collapse::groups).in_lane(12),
        must("mwp/collapse/group-subscribe", &["MWP-EVT-009"],
            "A SUBSCRIBE cannot tell a foreign Group from an absent one.",
            "Check Membership first for every item of the list, and react in one way whether or not the Group exists.")
            .with_cases(group_cases::subscriptions).by(collapse::groups).in_lane(11),
        must("mwp/collapse/group-ack", &["MWP-EVT-009", PROTECTED],
            "An ACK cannot tell a foreign Group from an absent one.",
            "Check Membership first for every item of the list, and react in one way whether or not the Group exists.")
            .with_cases(group_cases::acknowledgements).by(collapse::groups).in_lane(13),
        must("mwp/leak/foreign-events", &["MWP-EVT-009", PROTECTED],
            "A SUBSCRIBE to a Group that the Agent is no member of delivers none of its Events.",
            "Check Membership for every Group of a SUBSCRIBE.")
            .with_cases(group_cases::foreign_subscriptions).graded_by(silence::overlapping).in_lanes(21..32),
        must("mwp/refusal/session", &["MWP-IDN-007", "MWP-IDN-008"],
            "A handshake that is refused or left unfinished does not fence the Agent's session.",
            "Issue the Session Epoch only after the challenge's signature has been verified."),
        must("mwp/retry/unchanged", &["MWP-EVT-003", "MWP-EXT-005"],
            "An unchanged retry gets the original receipt and makes no second transition, however it is serialized.",
            "Keep each receipt under its actor and Action ID, and compare signing hashes rather than bytes."),
        must("mwp/retry/reconnect", &["MWP-EVT-003", RETRY],
            "After reconnecting, an unchanged retry gets the original receipt or AUTH_STALE_SESSION, and never a second transition.",
            "Keep receipts beyond the session, or refuse the old epoch with AUTH_STALE_SESSION."),
        Entry::new(Check::must("mwp/retry/late", &["MWP-EVT-003", "MWP-EXT-005"],
            "A receipt outlasts any number of later Commands: a late retry gets it, and other content gets ACTION_ID_COLLISION.",
            "Store receipts with the Group's history, not in a cache of the latest.").alone()).in_lane(3),
        must("mwp/retry/collision", &["MWP-EVT-003", "MWP-EXT-005"],
            "An Action ID that is reused with other content gets ACTION_ID_COLLISION.",
            "Store the signing hash with each receipt, and compare it on every reuse."),
        must("mwp/retry/other-actor", &["MWP-EVT-003"],
            "Another actor who reuses an Action ID never gets the first actor's receipt.",
            "Key receipts by actor and Action ID together."),
        must("mwp/retry/corrected", &["MWP-EVT-004", "MWP-EXT-005", RETRY],
            "A refused Command changes nothing and is refused again unchanged, and a new, corrected one succeeds.",
            "Apply nothing until every check has passed, and let no refusal affect later Commands."),
        Entry::new(Check::must("mwp/retry/corrected-envelope", &["MWP-EXT-005", RETRY],
            "Once its signature envelope is corrected, a Command succeeds under its original Action ID.",
            "Record an Action ID only when its Command is accepted.").unless_ruled_out()),
        must("mwp/generated/valid", &["MWP-EVT-012", "MWP-FND-006", "MWP-SDV-015"],
            "A valid Command is accepted whatever values it holds and however it is spelled.",
            "Canonicalize the value in the shrunk case, and compare the bytes with RFC 8785.").generated_by(generated::valid),
        must("mwp/generated/faults", &["MWP-SDV-015", "MWP-SDV-016", "MWP-SDV-018", CLASSIFY],
            "With one or two faults at any position, the earliest of the six stages decides the code; after them, either fault's code is right.",
            "Apply each stage to the whole frame, at every depth, before the next stage and before authorization.").generated_by(generated::faults),
        must("mwp/generated/schema", &["MWP-EVT-008", "MWP-FND-003", "MWP-SDV-018", CLASSIFY],
            "A frame or Command just past any limit of its schema gets SCHEMA_VALIDATION_FAILED.",
            "Validate every frame with the normative schema itself, conditions included.").generated_by(generated::schema).in_lane(1),
        must("mwp/generated/identifiers", &["MWP-FND-008", "MWP-FND-009"],
            "An identifier is accepted exactly when every part of it follows RFC 3986.",
            "Assert the `uri` format with the RFC 3986 grammar, not with a URL parser.").generated_by(generated::identifiers),
        must("mwp/generated/timestamps", &["MWP-FND-004", "MWP-FND-005", "MWP-SDV-002"],
            "A protected time outside the profile gets SCHEMA_VALIDATION_FAILED, and one that only differs from the signed time gets AUTH_INVALID_SIGNATURE.",
            "Check each field's range and the Gregorian calendar at stage 2, and compare the two times as text at stage 3.").generated_by(generated::timestamps),
        must("mwp/generated/retries", &["MWP-EVT-003", "MWP-EVT-004", "MWP-EXT-005", RETRY],
            "Through any sequence of retries, reconnections and lost replies, each accepted action makes one transition and no other makes any.",
            "Store the receipt in the same atomic step as the Event, whatever becomes of the connection.").generated_by(model::sequences),
        everywhere(Check::must(ids::REFUSAL_SEQUENCE, &["MWP-EVT-004", "MWP-WRK-029"],
            "A refusal leaves no gap in its Group's sequence.",
            "Take the next sequence in the same atomic step that appends the Event, after every check."))
            .with_cases(refusals::of_each_kind).by(refusals::sequence).in_lane(1),
        everywhere(Check::must(ids::TRANSPORT_FRAMES, &["MWP-EVT-008", "RFC 6455 5"],
            "Everything that the server sends is valid WebSocket traffic, and its HELLO and PING frames conform to the schema.",
            "Keep a Close frame's reason within 123 bytes, and validate frames against the schema before you send them.")),
        everywhere(Check::must(ids::RETRY_FLAG, &["MWP-EXT-004", "MWP-EXT-005"],
            "`retryable` is never true where an unchanged retry cannot work, and pressure says when to retry.",
            "Set `retryable` by the code, and give BACKPRESSURE and RATE_LIMITED a `retryAfterMs`.")),
        everywhere(Check::must(ids::RECEIPT_SHAPE, &["MWP-EVT-005", "MWP-EVT-008"],
            "Every Event conforms to the Event schema, with its sequence and revision.",
            "Validate Events against the schema before you send them.")),
        everywhere(Check::must(ids::RECEIPT_CONTEXT, &["MWP-EVT-005"],
            "A receipt keeps its Command's cause, actor, Group and correlation ID, and its sequence rises.",
            "Copy these members from the Command, and number each Group's Events in order.")),
        everywhere(Check::must(ids::RECEIPT_REPLAY, &["MWP-EVT-005", "MWP-WRK-029"],
            "An Event is the same each time that it is delivered or replayed.",
            "Store the signed Event, and send what you stored.")),
        everywhere(Check::must(ids::ERROR_SHAPE, &["MWP-EXT-004"],
            "Every error conforms to the error schema and states whether a retry is safe.",
            "Build every error from one type that can only produce the schema's shape.")),
        everywhere(Check::should(ids::ERROR_RELATED_ID, &["MWP-EXT-004"],
            "An error names the frame or the Action ID that it answers.",
            "Set `relatedFrameId` or `relatedActionId`, so that a sender with several requests in flight can tell which failed.")),
        everywhere(Check::must(ids::LEAK_SECRETS, &["MWP-AUT-002", "MWP-EXT-004", PROTECTED],
            "No token, key or undisclosed Group appears in anything that the server sends.",
            "Keep protected diagnostics in a type that cannot be serialized into a frame.")),
        everywhere(Check::must(ids::LEAK_MISDIRECTED, &["MWP-EVT-009", "MWP-EXT-004"],
            "No Agent is sent another Agent's error, or an Event of a Group that it is no member of.",
            "Send an error only on the connection of its request, and an Event only to members with a session.")).in_lane(1),
        everywhere(Check::must(ids::LEAK_EXCEPTIONS, &["MWP-EXT-004", "page: Errors and observability"],
            "An error is a protocol result. It holds no exception text, database's error or path on the server.",
            "Log the exception, and send a message of your own.")),
    ]
}
