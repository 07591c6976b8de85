//! The kinds of trouble that scripts are made of. The server suite allows a server each of them.

use std::time::{Duration, Instant};

/// What the server does with one valid Command. A string is an error code.
#[derive(Clone, Copy)]
pub(super) enum Move {
    /// Whatever a correct server would.
    Perform,
    PerformAndLose(Loss),
    Refuse(&'static str),
    AskToWait(&'static str, Duration),
    /// Refuses it at this time.
    LetExpire(Instant),
    Drop,
    /// Opens another session for the Agent, and refuses it.
    FenceSession,
    /// Changes the Agent's Membership, and refuses it.
    FenceMembership,
}

/// How the receipt of an applied Command fails to arrive.
#[derive(Clone, Copy)]
pub(super) enum Loss {
    Drop,
    DropAfter(Duration),
    /// The Event after the receipt is delivered first, which leaves a gap in the sequence.
    DropAfterLaterEvent,
    /// The receipt is kept back until the client asks for it.
    Silence,
    /// Another session opens, and this one ends with an AUTH_STALE_SESSION that names no request.
    Fence,
}

/// How a Command's refusal is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    Plain,
    /// The connection ends after it.
    Closing,
    /// It has neither `relatedActionId` nor `relatedFrameId`, and the connection ends after it.
    Unnamed,
    /// It says `retryable: true`, whatever its code.
    Retryable,
}

/// Frames that come before the answer to a Command, and are not that answer.
#[derive(Clone, Copy)]
pub(super) enum Stray {
    Events,
    Ping,
    /// An error that names another Command, and the wait that it asks for.
    OtherError(&'static str, Option<Duration>),
    /// A RATE_LIMITED that names no request.
    RateLimit,
}

/// What becomes of a SUBSCRIBE.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Replay {
    Prompt,
    /// The Events come a moment later, after the answers to frames that follow it.
    Late,
    /// The receipt has left the online log.
    TooOld,
    RateLimitedOnce,
    DroppedOnce,
}
