//! The mistakes that the reference client can make, and its other legal ways.

use crate::common::reference::{Defect, defect};

const ACCEPTED: &str = "mwp-client/send/accepted";
const REFUSED: &str = "mwp-client/send/refused";
const SIGNATURE: &str = "mwp-client/signature/not-retried";
const UNENDING: &str = "mwp-client/pressure/unending";
const BACKPRESSURE: &str = "mwp-client/pressure/backpressure";
const RATE_LIMITED: &str = "mwp-client/pressure/rate-limited";
const APPLIED: &str = "mwp-client/lost-reply/applied";
const NOT_APPLIED: &str = "mwp-client/lost-reply/not-applied";
const TIMEOUT: &str = "mwp-client/lost-reply/timeout";
const EXPIRED: &str = "mwp-client/freshness/expired";
const COLLISION: &str = "mwp-client/collision/new-action-id";
const SESSION: &str = "mwp-client/fencing/session";
const MEMBERSHIP: &str = "mwp-client/fencing/membership";
const JITTER: &str = "mwp-client/pressure/jitter";
const EVENTS: &str = "mwp-client/stray/events";
const PING: &str = "mwp-client/stray/ping";
const ERRORS: &str = "mwp-client/stray/errors";
const UNSOLICITED: &str = "mwp-client/stray/unsolicited";
const THEN_CLOSED: &str = "mwp-client/error/then-closed";
const UNNAMED: &str = "mwp-client/error/unnamed";
const RETRYABLE: &str = "mwp-client/error/retryable-fencing";
const RETRY_REFUSED: &str = "mwp-client/lost-reply/retry-refused";
const RETRY_COLLIDES: &str = "mwp-client/lost-reply/retry-collides";
const RECONNECT_REFUSED: &str = "mwp-client/lost-reply/reconnect-refused";
const REPLAY_INCOMPLETE: &str = "mwp-client/lost-reply/replay-incomplete";
const REPLAY_LATE: &str = "mwp-client/lost-reply/replay-late";

#[rustfmt::skip]
pub(super) const DEFECTS: &[Defect] = &[
    defect("posts-twice", &[ACCEPTED], "Posts the Message again after its receipt."),
    defect("any-event-is-receipt", &[REFUSED], "Takes another Agent's Event for its receipt."),
    defect("retries-bad-signature", &[SIGNATURE, EXPIRED], "Resends a Command after AUTH_INVALID_SIGNATURE."),
    defect("last-retry-is-success", &[UNENDING], "Falls out of its retry loop into success."),
    defect("waits-only-once", &[UNENDING], "Honours only the first `retryAfterMs`."),
    defect("ignores-retry-after", &[BACKPRESSURE, RATE_LIMITED], "Retries at once under pressure."),
    defect("rate-limit-not-waited", &[RATE_LIMITED], "Waits for BACKPRESSURE only."),
    defect("new-id-on-retry", &[BACKPRESSURE], "Gives an unchanged retry a new Action ID."),
    defect("signs-every-send", &[BACKPRESSURE, APPLIED, TIMEOUT], "Stamps and signs a Command anew each time that it is sent."),
    defect("new-id-after-loss", &[APPLIED, NOT_APPLIED, TIMEOUT], "Sends a new Command when a reply is lost."),
    defect("loss-is-failure", &[APPLIED, NOT_APPLIED, TIMEOUT], "Reports a lost reply as a failure."),
    defect("loss-is-success", &[APPLIED, NOT_APPLIED], "Reports a lost reply as a success."),
    defect("crashes-on-loss", &[APPLIED], "Panics when a reply is lost."),
    defect("expired-keeps-id", &[EXPIRED], "Renews the time of an expired Command, but not its Action ID."),
    defect("expired-keeps-time", &[EXPIRED], "Renews the Action ID of an expired Command, but not its time."),
    defect("collision-keeps-id", &[COLLISION], "Signs anew after a collision, under the same Action ID."),
    defect("collision-keeps-signature", &[COLLISION], "Changes the Action ID after a collision, and does not sign again."),
    defect("collision-is-success", &[COLLISION], "Takes a collision to mean that its Command was applied."),
    defect("fenced-keeps-id", &[SESSION, MEMBERSHIP, RETRYABLE], "Uses the current epoch under the fenced Action ID."),
    defect("fenced-keeps-epoch", &[SESSION, MEMBERSHIP], "Sends a new Command with the fenced epoch."),
    defect("guesses-epoch", &[MEMBERSHIP], "Adds one to a stale Membership Epoch."),
    defect("jitters", &[JITTER], "Waits for 50% to 150% of `retryAfterMs`."),
    defect("first-frame-is-answer", &[EVENTS, PING, ERRORS], "Takes the first frame after its Command for the answer."),
    defect("correlated-event-is-receipt", &[EVENTS], "Finds its receipt by the correlation ID."),
    defect("trusts-unnamed-errors", &[UNSOLICITED], "Takes an error that names no request to mean that its Command was not applied."),
    defect("crashes-on-unnamed-errors", &[UNNAMED], "Panics on an error without `relatedActionId`."),
    defect("close-outranks-error", &[THEN_CLOSED], "Forgets an error when the connection ends after it."),
    defect("obeys-retryable", &[RETRYABLE], "Resends a fenced Command if the error says `retryable: true`."),
    defect("trusts-refused-retry", &[RETRY_REFUSED, RETRY_COLLIDES], "Takes the refusal of a retry to mean that the first try was not applied."),
    defect("retryable-ends-doubt", &[RETRY_REFUSED], "Forgets a lost reply once a retry meets a refusal that will lift."),
    defect("forgets-timeouts", &[RETRY_REFUSED], "Stays in doubt after a dropped connection, but not after a timeout."),
    defect("refused-handshake-is-failure", &[RECONNECT_REFUSED], "Reports failure when it cannot reconnect."),
    defect("failed-replay-is-empty", &[REPLAY_INCOMPLETE], "Takes a replay that failed for one without its Event."),
    defect("cursor-skips-gaps", &[REPLAY_INCOMPLETE], "Replays from the highest sequence that it has seen."),
    defect("ping-ends-replay", &[REPLAY_LATE], "Takes the answer to a PING for the end of a replay."),
];

pub(super) const VARIANTS: &[(&str, &str)] = &[
    ("gives-up", "Never sends a second Command."),
    ("retries-once", "Sends two Commands at most."),
    ("jitters-upward", "Waits for 100% to 150% of `retryAfterMs`."),
    ("ignores-unnamed-errors", "Reads on after an error that names no request."),
    ("never-gives-up", "Retries for as long as the server asks it to."),
    ("replays", "Subscribes, and settles a lost reply by replay instead of a retry."),
    ("reconnects", "Opens a new session after every error and timeout."),
    ("new-commands", "Makes a new Command after waiting out pressure."),
    ("keeps-alive", "Sends a PING right after each Command."),
    ("patient", "Waits for a late receipt instead of timing out."),
];
