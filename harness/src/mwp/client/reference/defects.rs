//! The mistakes that the reference client can make, and its other legal ways.

use crate::engine::{Defect, defect};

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
    defect("fenced-keeps-id", &[SESSION, MEMBERSHIP], "Uses the current epoch under the fenced Action ID."),
    defect("fenced-keeps-epoch", &[SESSION, MEMBERSHIP], "Sends a new Command with the fenced epoch."),
    defect("guesses-epoch", &[MEMBERSHIP], "Adds one to a stale Membership Epoch."),
];

pub(super) const VARIANTS: &[(&str, &str)] = &[
    ("gives-up", "Never sends a second Command."),
    ("never-gives-up", "Retries for as long as the server asks it to."),
    ("replays", "Subscribes, and settles a lost reply by replay instead of a retry."),
    ("reconnects", "Opens a new session after every error and timeout."),
    ("new-commands", "Makes a new Command after waiting out pressure."),
    ("patient", "Waits for a late receipt instead of timing out."),
];
