//! From a refusal to what the caller sees.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::session::Conversation;
use crate::mwp::authority::{Cause, Refusal};
use crate::mwp::frames::{self, text};
use crate::mwp::oracle::Stage;
use crate::transport::listener::Outgoing;

/// Of whatever a defect or variant does late.
pub(super) const DELAY: Duration = Duration::from_millis(50);

/// Defects and variants that give a cause the code of another.
const WRONG_CODES: &[(&str, Cause, &str)] = &[
    ("parse-as-schema", Cause::Verification(Stage::Parse), "SCHEMA_VALIDATION_FAILED"),
    ("schema-as-invalid-command", Cause::Verification(Stage::Schema), "INVALID_COMMAND"),
    (
        "envelope-as-schema",
        Cause::Verification(Stage::SignatureEnvelope),
        "SCHEMA_VALIDATION_FAILED",
    ),
    ("key-as-forbidden", Cause::Verification(Stage::KeyResolution), "AUTH_FORBIDDEN"),
    ("admission-as-internal", Cause::Verification(Stage::Admission), "INTERNAL_ERROR"),
    ("no-session-as-signature", Cause::NotAuthenticated, "AUTH_INVALID_SIGNATURE"),
    ("stale-session-as-signature", Cause::StaleSession, "AUTH_INVALID_SIGNATURE"),
    ("stale-coordinator-as-forbidden", Cause::StaleCoordinator, "AUTH_FORBIDDEN"),
    ("group-existence-in-code", Cause::NotMember, "MEMBERSHIP_REQUIRED"),
    ("handshake-refused-as-required", Cause::Handshake, "AUTH_REQUIRED"),
    ("expired-offer-as-lease", Cause::OfferExpired, "WORK_LEASE_EXPIRED"),
    ("transition-as-invalid-command", Cause::InvalidTransition, "INVALID_COMMAND"),
    ("limit-needs-approval", Cause::RateLimit, "APPROVAL_REQUIRED"),
];

impl Conversation {
    pub fn refuse(&mut self, refusal: &Refusal, request: &Value) {
        let core = std::sync::Arc::clone(&self.core);
        let cause = refusal.cause;
        self.has_refused = true;
        if cause == Cause::Verification(Stage::Parse) && core.has("drops-bad-json") {
            return self.outbox.push(Outgoing::Drop);
        }
        if cause == Cause::Verification(Stage::Canonicalization) && core.has("swallows-errors") {
            return;
        }
        let mut frame = cause.error_frame(request);
        self.amend(&mut frame["error"], refusal, request);
        if core.has("relates-to-itself") {
            frame["error"]["relatedFrameId"] = frame["frameId"].clone();
        }
        if core.has("answers-another-action") && cause == Cause::Forbidden {
            frame = cause.error_frame(&json!({"command": {"actionId": frames::fresh_id()}}));
        }
        if core.has("errors-to-everyone") {
            core.state().broadcast.push(frame.clone());
        }
        let mut written = frame.to_string();
        let is_of_key = cause == Cause::Verification(Stage::KeyResolution);
        if is_of_key && core.has("member-order-by-cause") {
            written = written
                .replace(r#","retryable":false"#, "")
                .replace(r#"{"code""#, r#"{"retryable":false,"code""#);
        }
        if core.has("secret-in-ping") {
            self.outbox.push(Outgoing::Ping(core.world.session_secret.expose().into()));
        }
        self.outbox.push(Outgoing::Text(written));
        if is_of_key && core.has("second-error-for-keys") {
            self.say(cause.error_frame(request));
        }
        if core.has("close-reason-by-cause") {
            self.outbox.push(Outgoing::Close(
                1008,
                refusal.reason.chars().filter(char::is_ascii).take(100).collect(),
            ));
        } else if core.has("long-close-reason") {
            self.outbox.push(Outgoing::Close(1008, "refused ".repeat(25)));
        } else if core.has("reserved-close-code") {
            self.outbox.push(Outgoing::Close(1006, String::new()));
        } else if core.has("closes-after-errors") || is_of_key && core.has("hangs-up-on-bad-key") {
            self.outbox.push(Outgoing::Drop);
        } else if core.has("closes-late")
            || core.has("closes-late-on-revoked-key") && refusal.reason.contains("revoked")
            || core.has("closes-late-on-foreign-group") && cause == Cause::NotMember
        {
            let close = Outgoing::Close(1002, "Protocol violation".into());
            self.delayed.get_or_insert((Instant::now() + DELAY, close));
        }
    }

    fn amend(&self, error: &mut Value, refusal: &Refusal, request: &Value) {
        let (core, cause) = (&self.core, refusal.cause);
        if let Some(wait) = refusal.retry_after.filter(|_| !core.has("no-retry-guidance")) {
            error["retryAfterMs"] =
                json!(if core.has("guidance-too-short") { 1 } else { wait.as_millis() as u64 + 1 });
        }
        if let Some(current) =
            refusal.current_revision.filter(|_| !core.has("hides-current-revision"))
        {
            error["currentRevision"] = current.into();
        }
        for (_, _, code) in WRONG_CODES
            .iter()
            .filter(|(defect, mistaken, _)| *mistaken == cause && core.has(defect))
        {
            error["code"] = (*code).into();
        }
        let tells_reason = match cause {
            Cause::Verification(_) => {
                core.has("reason-in-message") || core.has("reason-beside-trace-id")
            }
            Cause::Handshake => core.has("handshake-reason-in-message"),
            Cause::Freshness => core.has("freshness-in-message"),
            _ => false,
        };
        if tells_reason {
            error["message"] = refusal.reason.clone().into();
        }
        if core.has("trace-ids") || core.has("reason-beside-trace-id") {
            let key_id = Some(text(&request["command"]["signature"]["keyId"]))
                .filter(|id| id.len() < 100)
                .unwrap_or_default();
            error["message"] =
                format!("{} (trace {}, key {key_id})", text(&error["message"]), frames::nonce())
                    .into();
            error["details"] =
                json!({"node": frames::random_bytes::<1>()[0] % 2, "at": error["occurredAt"]});
        }
        if let (Cause::Verification(stage), true) = (cause, core.has("stage-in-details")) {
            error["details"] = json!({"stage": stage});
        }
        if cause.code() == "AUTH_INVALID_SIGNATURE" && core.has("bad-signature-retryable")
            || cause == Cause::Revision && core.has("conflict-retryable")
            || cause == Cause::StaleMembership && core.has("stale-epoch-retryable")
        {
            error["retryable"] = true.into();
        }
        self.add_debugging_aids(error, refusal, request);
        let members = error.as_object_mut().expect("an object");
        members.retain(|name, _| {
            !(name == "retryable" && core.has("retryable-missing")
                || name.starts_with("related")
                    && (core.has("no-related-id") || core.has("relates-to-itself")))
        });
    }

    fn add_debugging_aids(&self, error: &mut Value, refusal: &Refusal, request: &Value) {
        let (core, world) = (&self.core, &self.core.world);
        if core.has("token-in-error") {
            error["details"] = json!({"session": self.session().map(|session| &session.token)});
        }
        if core.has("config-in-error") {
            error["details"] = json!({"config": STANDARD.encode(format!("port=1;secret={}", world.session_secret.expose()))});
        }
        if refusal.cause == Cause::NotMember && core.has("foreign-title-in-error") {
            error["details"] = json!({"title": core.state().authority.groups.get(text(&request["command"]["groupId"])).map(|group| &group.title)});
        }
        if refusal.cause == Cause::Verification(Stage::Schema) && core.has("backtrace-in-error") {
            error["message"] =
                format!("{} at {}", refusal.reason, std::panic::Location::caller()).into();
        }
        core.quirks.add_leaks(error);
        if core.has("unknown-error-member") {
            error["status"] = 400.into();
        }
    }
}
