//! A target that serves no core intents. Nothing that it says about an intent can then be graded.

use super::caller::Caller;
use super::case::{Probe, valid_send};
use super::reply::Reply;
use super::target::Target;
use crate::tenon::wire::{self, STATE};

/// The one reason that every check gives for it.
pub(super) const NO_CORE_INTENTS: &str = "the target serves no core intents";
/// What the report says of it, once.
pub(super) const EXPLANATION: &str = "the target serves no core intents. Either it is still loading \
    them (--startup-timeout waits longer), or three strikes in a row have turned them off \
    (relaunch the app).";

/// Whether `reply` says that an intent is missing, and the reason is that all core intents are.
pub(super) fn explains(target: &Target, reply: &Reply) -> bool {
    let name = reply.sent.request["params"]["name"].as_str();
    let names_a_real_intent = name.is_some_and(|name| !name.contains("wirefault"));
    (names_a_real_intent && finds_no_intent(reply) || lists_no_core_intent(reply))
        && is_ongoing(target)
}

/// A target whose calls and list disagree has a fault of another kind, which the checks report.
fn is_ongoing(target: &Target) -> bool {
    let answers = |request, is_missing: fn(&Reply) -> bool| {
        let probe = Probe::new("look for the core intents", &request);
        Caller::unrecorded(target).persist(&probe, || ()).is_ok_and(|(_, reply)| is_missing(&reply))
    };
    answers(valid_send(), finds_no_intent) && answers(wire::list(), lists_no_core_intent)
}

fn finds_no_intent(reply: &Reply) -> bool {
    matches!(
        reply.code(),
        "intent_not_found"
            | "tenon.unknown-intent"
            | "tenon.no-provider"
            | "tenon.provider-unavailable"
            | "tenon.provider-retired"
    )
}

/// Every app has `workspace.state`, so it stands for them all.
pub(super) fn lists_no_core_intent(reply: &Reply) -> bool {
    let items = reply.result().as_array().filter(|_| reply.sent.request["action"] == "intent.list");
    items.is_some_and(|items| items.iter().all(|item| item["name"] != STATE))
}
