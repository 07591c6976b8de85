//! The protected reason for a refusal, and the public error that tells less.

use serde_json::{Value, json};

use crate::mwp::frames;
use crate::mwp::oracle::{Rejection, Stage, Timestamp, schema};

/// The rule that a request broke.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Verification(Stage),
    Freshness,
    Handshake,
    Version,
    NotAuthenticated,
    OutOfPlace,
    StaleSession,
    NoSuchGroup,
    NotMember,
    StaleMembership,
    StaleCoordinator,
    Forbidden,
    Revision,
    Collision,
    CriticalExtension,
    InvalidCommand,
    InvalidTransition,
    OfferExpired,
    AlreadyOwned,
    CursorTooOld,
    StaleOwnership,
    LeaseExpired,
    RateLimit,
    Backpressure,
}

/// The protected diagnostic. It is not `Serialize`, and a public error is made from its cause alone.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub cause: Cause,
    pub reason: String,
    /// For pressure: how long it will last.
    pub retry_after: Option<std::time::Duration>,
    /// For a conflict of revisions.
    pub current_revision: Option<u64>,
}

impl From<Rejection> for Refusal {
    fn from(rejection: Rejection) -> Self {
        Cause::Verification(rejection.stage).because(rejection.reason)
    }
}

impl Cause {
    pub fn because(self, reason: impl Into<String>) -> Refusal {
        Refusal { cause: self, reason: reason.into(), retry_after: None, current_revision: None }
    }

    pub fn code(self) -> &'static str {
        match self {
            Self::Verification(stage) => stage.wire_code().unwrap_or("INTERNAL_ERROR"),
            Self::Freshness | Self::Handshake => "AUTH_INVALID_SIGNATURE",
            Self::Version => "UNSUPPORTED_VERSION",
            Self::NotAuthenticated => "AUTH_REQUIRED",
            Self::OutOfPlace => "PROTOCOL_VIOLATION",
            Self::StaleSession => "AUTH_STALE_SESSION",
            Self::NoSuchGroup | Self::NotMember => "GROUP_NOT_FOUND",
            Self::StaleMembership => "MEMBERSHIP_STALE",
            Self::StaleCoordinator => "AUTH_STALE_COORDINATOR",
            Self::Forbidden => "AUTH_FORBIDDEN",
            Self::Revision => "REVISION_CONFLICT",
            Self::Collision => "ACTION_ID_COLLISION",
            Self::CriticalExtension => "UNKNOWN_CRITICAL_EXTENSION",
            Self::InvalidCommand => "INVALID_COMMAND",
            Self::InvalidTransition => "INVALID_STATE_TRANSITION",
            Self::OfferExpired => "WORK_OFFER_EXPIRED",
            Self::AlreadyOwned => "WORK_ALREADY_OWNED",
            Self::CursorTooOld => "CURSOR_TOO_OLD",
            Self::StaleOwnership => "WORK_STALE_OWNERSHIP",
            Self::LeaseExpired => "WORK_LEASE_EXPIRED",
            Self::RateLimit => "RATE_LIMITED",
            Self::Backpressure => "BACKPRESSURE",
        }
    }

    /// The ERROR frame that answers `request`, which is `null` if it did not parse. Its text follows from the code alone.
    pub fn error_frame(self, request: &Value) -> Value {
        let mut error = json!({
            "code": self.code(),
            "message": format!("refused: {}", self.code().to_lowercase().replace('_', " ")),
            "retryable": matches!(self, Self::RateLimit | Self::Backpressure),
            "occurredAt": Timestamp::now().to_string(),
        });
        for (member, id) in [
            ("relatedFrameId", &request["frameId"]),
            ("relatedActionId", &request["command"]["actionId"]),
        ] {
            error[member] = id.clone();
            // An ID that is itself malformed cannot be echoed.
            if schema::wire("error").check_value(&error).is_err() {
                error.as_object_mut().expect("an object").remove(member);
            }
        }
        frames::frame("ERROR", json!({"error": error}))
    }
}
