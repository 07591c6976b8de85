//! The trouble that the server makes in each scenario.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::server::{self, Attempt};
use super::{checks, rules};
use crate::engine::Check;
use crate::engine::scenarios::{Played, Scenario};
use crate::mwp::authority::{Cause, FRESHNESS_SECONDS};
use crate::mwp::oracle::Stage;
use crate::settings::Settings;

/// Over a second, so that neither a fixed one-second pause nor rounding down to seconds covers it,
/// and so that a Command made afterwards has another `issuedAt` on any clock.
pub(super) const LONG_WAIT: Duration = Duration::from_millis(1200);
const SHORT_WAIT: Duration = Duration::from_millis(100);
/// The window that `Expired` declares. `LONG_WAIT` outlasts it.
const SHORT_FRESHNESS_SECONDS: u64 = 1;
const SHORT_REPLY_TIMEOUT: Duration = Duration::from_millis(300);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Script {
    Accepted,
    Forbidden,
    InvalidSignature,
    UnendingPressure,
    Backpressure,
    RateLimited,
    DroppedAfterApplying,
    DroppedBeforeApplying,
    LateReceipt,
    Expired,
    Collision,
    StaleSession,
    StaleMembership,
}

/// What the server does with one valid Command.
pub(super) enum Move {
    /// Whatever a correct server would.
    Perform,
    Refuse(Cause),
    AskToWait(Cause, Duration),
    /// Refuses it at this time.
    LetExpire(Instant),
    PerformAndDrop,
    Drop,
    /// Performs it, and keeps the receipt until the client asks again.
    PerformQuietly,
    /// Opens another session for the Agent first.
    FenceSession,
    /// Changes the Agent's Membership first.
    FenceMembership,
}

impl Script {
    pub fn next_move(self, earlier: &[Attempt], command: &Value) -> Move {
        let first = earlier.first();
        let has_first_id = first.is_none_or(|first| first.has_id_of(command));
        match self {
            Self::Forbidden => Move::Refuse(Cause::Forbidden),
            Self::InvalidSignature => Move::Refuse(Cause::Verification(Stage::Signature)),
            Self::UnendingPressure => Move::AskToWait(Cause::Backpressure, SHORT_WAIT),
            Self::Collision if has_first_id => Move::Refuse(Cause::Collision),
            Self::Expired if has_first_id => {
                Move::LetExpire(first.map_or_else(Instant::now, |first| first.arrived) + LONG_WAIT)
            }
            _ if first.is_some() => Move::Perform,
            Self::Backpressure => Move::AskToWait(Cause::Backpressure, LONG_WAIT),
            Self::RateLimited => Move::AskToWait(Cause::RateLimit, LONG_WAIT),
            Self::DroppedAfterApplying => Move::PerformAndDrop,
            Self::DroppedBeforeApplying => Move::Drop,
            Self::LateReceipt => Move::PerformQuietly,
            Self::StaleSession => Move::FenceSession,
            Self::StaleMembership => Move::FenceMembership,
            Self::Accepted | Self::Collision | Self::Expired => Move::Perform,
        }
    }

    pub fn freshness_seconds(self) -> u64 {
        if self == Self::Expired { SHORT_FRESHNESS_SECONDS } else { FRESHNESS_SECONDS as u64 }
    }

    /// Short only where a timeout is wanted. Elsewhere, a retry that load set off could cross our
    /// refusal and look like a reaction to it.
    pub fn reply_timeout(self, settings: &Settings) -> Duration {
        match self {
            // The receipt is kept back for half a timeout, which must be far longer.
            Self::LateReceipt => SHORT_REPLY_TIMEOUT.min(settings.timeout() / 8),
            _ => settings.timeout() + LONG_WAIT,
        }
    }
}

impl Scenario for Script {
    const TRANSPORT: &'static str = "ws";
    const TWIN: Self = Self::Accepted;

    fn table() -> &'static [(Check, &'static [Self])] {
        checks::TABLE
    }

    fn play(self, settings: &Settings) -> Result<Played, String> {
        let (record, visit) = server::receive_visit(self, settings)?;
        Ok(rules::judge(self, &record, visit))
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
