//! The trouble that the server makes in each scenario.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wirefault_core::settings::Settings;

use super::attempt::Attempt;
use super::trouble::{Loss, Manner, Move, Replay, Stray};
use crate::clients::REPEATED_WAITS;
use crate::mwp::authority::FRESHNESS_SECONDS;

/// Over a second, so that neither a fixed one-second pause nor rounding down to seconds covers it,
/// and so that a Command made afterwards has another `issuedAt` on any clock.
pub(super) const LONG_WAIT: Duration = Duration::from_millis(1200);
/// Longer than it takes to reconnect.
const MEDIUM_WAIT: Duration = Duration::from_millis(300);
pub(super) const SHORT_WAIT: Duration = Duration::from_millis(100);
/// The window that is declared where a Command is to expire. `LONG_WAIT` outlasts it.
const SHORT_FRESHNESS_SECONDS: u64 = 1;
const SHORT_REPLY_TIMEOUT: Duration = Duration::from_millis(300);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Script {
    Accepted,
    Forbidden,
    ApprovalRequired,
    InternalError,
    InvalidSignature,
    UnendingPressure,
    RepeatedPressure,
    Backpressure,
    RateLimited,
    DroppedAfterApplying,
    DroppedBeforeApplying,
    LateReceipt,
    Expired,
    Collision,
    StaleSession,
    StaleMembership,

    // Other frames come before the answer.
    EventsBeforeReceipt,
    EventsBeforeRefusal,
    EventsDuringWait,
    PingBeforeReceipt,
    PingBeforeRefusal,
    OtherRefusalBeforeReceipt,
    OtherCollisionBeforeReceipt,
    OtherPressureBeforeReceipt,
    UnsolicitedRateLimit,
    UnsolicitedStaleSession,

    // The first refusal comes in another manner.
    BackpressureThenClosed,
    InvalidSignatureThenClosed,
    CollisionThenClosed,
    StaleSessionThenClosed,
    StaleMembershipThenClosed,
    UnnamedRefusal,
    UnnamedBackpressure,
    RetryableStaleSession,
    RetryableStaleMembership,

    // The Command is applied and its receipt is lost. The name ends with the answer to its retry.
    DroppedThenStaleSession,
    DroppedThenRetryableStaleSession,
    DroppedThenUnnamedStaleSession,
    DroppedThenStaleMembership,
    DroppedThenExpired,
    DroppedThenBackpressure,
    DroppedThenRateLimited,
    DroppedThenForbidden,
    DroppedThenInternalError,
    DroppedThenRevisionConflict,
    DroppedThenCollision,
    DroppedThenDropped,
    TimeoutThenStaleSession,
    TimeoutThenStaleMembership,
    TimeoutThenExpired,
    TimeoutThenRateLimited,

    // The same, and the first retry meets a refusal that lifts before the next is fenced.
    DroppedThenRateLimitedThenFenced,
    DroppedThenInternalErrorThenFenced,
    TimeoutThenRateLimitedThenFenced,

    // As `DroppedThenStaleSession`, with more trouble before it or after it.
    BackpressureThenDropped,
    ReconnectAuthRequired,
    ReconnectInvalidSignature,
    ReplayTooOld,
    ReplayRateLimited,
    ReplayDropped,
    ReplayLate,
    ReceiptOvertaken,
}

use Script::*;

impl Script {
    pub fn next_move(self, earlier: &[Attempt], command: &Value) -> Move {
        let first = earlier.first();
        let has_first_id = first.is_none_or(|first| first.has_id_of(command));
        let expiry = first.map_or_else(Instant::now, |first| first.arrived) + LONG_WAIT;
        if let Some(loss) = self.loss() {
            return match earlier.iter().position(|attempt| attempt.is_applied) {
                None if self == BackpressureThenDropped && first.is_none() => {
                    Move::AskToWait("BACKPRESSURE", SHORT_WAIT)
                }
                None => Move::PerformAndLose(loss),
                Some(applied) if earlier[applied].command == *command => {
                    self.answer_to_retry(earlier.len() == applied + 1, expiry)
                }
                Some(_) => Move::Perform,
            };
        }
        match self {
            Forbidden | EventsBeforeRefusal | PingBeforeRefusal | UnnamedRefusal => {
                Move::Refuse("AUTH_FORBIDDEN")
            }
            ApprovalRequired => Move::Refuse("APPROVAL_REQUIRED"),
            InvalidSignature | InvalidSignatureThenClosed => Move::Refuse("AUTH_INVALID_SIGNATURE"),
            UnendingPressure => Move::AskToWait("BACKPRESSURE", SHORT_WAIT),
            RepeatedPressure => REPEATED_WAITS.get(earlier.len()).map_or(Move::Perform, |&wait| {
                Move::AskToWait(["BACKPRESSURE", "RATE_LIMITED"][earlier.len() % 2], wait)
            }),
            Collision | CollisionThenClosed if has_first_id => Move::Refuse("ACTION_ID_COLLISION"),
            Expired if has_first_id => Move::LetExpire(expiry),
            _ if first.is_some() => Move::Perform,
            InternalError => Move::Refuse("INTERNAL_ERROR"),
            Backpressure => Move::AskToWait("BACKPRESSURE", LONG_WAIT),
            RateLimited => Move::AskToWait("RATE_LIMITED", LONG_WAIT),
            BackpressureThenClosed | EventsDuringWait => {
                Move::AskToWait("BACKPRESSURE", MEDIUM_WAIT)
            }
            UnnamedBackpressure => Move::AskToWait("BACKPRESSURE", SHORT_WAIT),
            DroppedBeforeApplying => Move::Drop,
            StaleSession | StaleSessionThenClosed | RetryableStaleSession => Move::FenceSession,
            StaleMembership | StaleMembershipThenClosed | RetryableStaleMembership => {
                Move::FenceMembership
            }
            _ => Move::Perform,
        }
    }

    /// How the receipt of the first applied Command is lost, if it is.
    fn loss(self) -> Option<Loss> {
        Some(match self {
            LateReceipt
            | TimeoutThenStaleSession
            | TimeoutThenStaleMembership
            | TimeoutThenExpired
            | TimeoutThenRateLimited
            | TimeoutThenRateLimitedThenFenced => Loss::Silence,
            DroppedThenExpired => Loss::DropAfter(LONG_WAIT),
            ReceiptOvertaken => Loss::DropAfterLaterEvent,
            UnsolicitedStaleSession => Loss::Fence,
            DroppedAfterApplying
            | DroppedThenStaleSession
            | DroppedThenRetryableStaleSession
            | DroppedThenUnnamedStaleSession
            | DroppedThenStaleMembership
            | DroppedThenBackpressure
            | DroppedThenRateLimited
            | DroppedThenRateLimitedThenFenced
            | DroppedThenInternalErrorThenFenced
            | DroppedThenForbidden
            | DroppedThenInternalError
            | DroppedThenRevisionConflict
            | DroppedThenCollision
            | BackpressureThenDropped
            | DroppedThenDropped
            | ReconnectAuthRequired
            | ReconnectInvalidSignature
            | ReplayTooOld
            | ReplayRateLimited
            | ReplayDropped
            | ReplayLate => Loss::Drop,
            _ => return None,
        })
    }

    /// A server may check epochs, freshness, roles and limits before it looks for an earlier receipt.
    fn answer_to_retry(self, is_first_retry: bool, expiry: Instant) -> Move {
        match self {
            DroppedThenStaleMembership | TimeoutThenStaleMembership if is_first_retry => {
                Move::FenceMembership
            }
            TimeoutThenStaleSession if is_first_retry => Move::FenceSession,
            DroppedThenBackpressure if is_first_retry => {
                Move::AskToWait("BACKPRESSURE", SHORT_WAIT)
            }
            DroppedThenRateLimited
            | TimeoutThenRateLimited
            | DroppedThenRateLimitedThenFenced
            | TimeoutThenRateLimitedThenFenced
                if is_first_retry =>
            {
                Move::AskToWait("RATE_LIMITED", SHORT_WAIT)
            }
            DroppedThenInternalError | DroppedThenInternalErrorThenFenced if is_first_retry => {
                Move::Refuse("INTERNAL_ERROR")
            }
            TimeoutThenRateLimitedThenFenced => Move::FenceSession,
            DroppedThenDropped if is_first_retry => Move::Drop,
            DroppedThenStaleMembership | TimeoutThenStaleMembership => {
                Move::Refuse("MEMBERSHIP_STALE")
            }
            DroppedThenExpired | TimeoutThenExpired => Move::LetExpire(expiry),
            DroppedThenForbidden => Move::Refuse("AUTH_FORBIDDEN"),
            DroppedThenRevisionConflict => Move::Refuse("REVISION_CONFLICT"),
            DroppedThenCollision => Move::Refuse("ACTION_ID_COLLISION"),
            DroppedAfterApplying
            | LateReceipt
            | DroppedThenBackpressure
            | DroppedThenRateLimited
            | TimeoutThenRateLimited
            | DroppedThenInternalError
            | DroppedThenDropped => Move::Perform,
            _ => Move::Refuse("AUTH_STALE_SESSION"),
        }
    }

    /// That of the first refusal. Later ones are plain, so a client that missed it is not stuck.
    pub fn manner(self) -> Manner {
        match self {
            BackpressureThenClosed
            | InvalidSignatureThenClosed
            | CollisionThenClosed
            | StaleSessionThenClosed
            | StaleMembershipThenClosed => Manner::Closing,
            UnnamedRefusal | UnnamedBackpressure | DroppedThenUnnamedStaleSession => {
                Manner::Unnamed
            }
            RetryableStaleSession
            | RetryableStaleMembership
            | DroppedThenRetryableStaleSession
            | DroppedThenRevisionConflict => Manner::Retryable,
            _ => Manner::Plain,
        }
    }

    pub fn stray(self) -> Option<Stray> {
        Some(match self {
            EventsBeforeReceipt | EventsBeforeRefusal | EventsDuringWait => Stray::Events,
            PingBeforeReceipt | PingBeforeRefusal => Stray::Ping,
            OtherRefusalBeforeReceipt => Stray::OtherError("AUTH_FORBIDDEN", None),
            OtherCollisionBeforeReceipt => Stray::OtherError("ACTION_ID_COLLISION", None),
            OtherPressureBeforeReceipt => Stray::OtherError("BACKPRESSURE", Some(SHORT_WAIT)),
            UnsolicitedRateLimit => Stray::RateLimit,
            _ => return None,
        })
    }

    /// What a SUBSCRIBE meets once the first Command has been sent.
    pub fn replay(self) -> Replay {
        match self {
            ReplayTooOld => Replay::TooOld,
            ReplayRateLimited => Replay::RateLimitedOnce,
            ReplayDropped => Replay::DroppedOnce,
            ReplayLate => Replay::Late,
            _ => Replay::Prompt,
        }
    }

    /// The code that refuses the first handshake after the first Command.
    pub fn handshake_refusal(self) -> Option<&'static str> {
        match self {
            ReconnectAuthRequired => Some("AUTH_REQUIRED"),
            ReconnectInvalidSignature => Some("AUTH_INVALID_SIGNATURE"),
            _ => None,
        }
    }

    pub fn freshness_seconds(self) -> u64 {
        match self {
            Expired | DroppedThenExpired | TimeoutThenExpired => SHORT_FRESHNESS_SECONDS,
            _ => FRESHNESS_SECONDS as u64,
        }
    }

    /// Whether a reply is lost. The reply timeout is then short, so a retry that load set off can
    /// cross our refusal and look like a reaction to it.
    pub fn loses_reply(self) -> bool {
        self.loss().is_some() || self == DroppedBeforeApplying
    }

    pub fn reply_timeout(self, settings: &Settings) -> Duration {
        match self.loss() {
            _ if self == TimeoutThenExpired => LONG_WAIT.min(settings.timeout() / 8),
            // The receipt is kept back for half a timeout, which must be far longer.
            Some(Loss::Silence) => SHORT_REPLY_TIMEOUT.min(settings.timeout() / 8),
            // A replay has no last frame, so a client may wait this long for its end.
            _ if self.loses_reply() => settings.timeout() / 5,
            _ => settings.timeout() + LONG_WAIT,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_is_told_to_time_out_long_before_a_late_receipt_comes() {
        for (seconds, wanted) in [(0.4, 50), (1.0, 125), (10.0, 300)] {
            let settings = Settings { timeout: Some(seconds), ..Settings::default() };
            assert_eq!(Script::LateReceipt.reply_timeout(&settings).as_millis(), wanted);
        }
    }
}
