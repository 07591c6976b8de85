//! Keeps a run from turning off the core intents of someone's app.
//!
//! A provider's reply that breaks its contract is a strike. Three in a row disable the provider,
//! and a valid call clears the count.

use std::time::Duration;

use serde_json::Value;

use super::caller::{Caller, Stop};
use super::case::valid_send;
use super::target::Target;
use crate::tenon::wire;
use crate::transport::unix;

pub(super) const WHAT_THEY_DO: &str = "That is a strike: three in a row turn every core intent \
    off until the app is relaunched. A valid call clears the count, and wirefault sends one after \
    each strike.";

pub(super) const MAY_BE_STANDING: &str = "a strike may be standing, as the call that clears it was \
    not accepted. Three in a row turn every core intent off; `tenon-cli state` clears the count.";

/// Short, because someone who pressed Ctrl-C is waiting for it.
const LAST_TRY: Duration = Duration::from_secs(2);

/// Comes before a request that may strike, as other clients may have left two strikes already.
pub(super) fn clear(target: &Target) -> Result<(), Stop> {
    Caller::unrecorded(target).accepted("the call that clears strikes", &valid_send()).map(drop)
}

/// Comes after a strike, even if the run has been interrupted or has given the target up.
pub(super) fn clear_afterwards(target: &Target) {
    let last_try = || {
        let reply =
            unix::exchange_despite_interrupt(&target.socket, wire::line(&valid_send()), LAST_TRY);
        reply.is_some_and(|line| {
            serde_json::from_slice::<Value>(&line).is_ok_and(|reply| reply["ok"] == true)
        })
    };
    if clear(target).is_err() && !last_try() && !target.has_exited() {
        target.note_problem(MAY_BE_STANDING);
    }
}
