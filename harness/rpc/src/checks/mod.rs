//! What each check sends. Only `calls` names a real method, tool, prompt or resource.

pub mod calls;
mod input_schema;
pub mod malformed;
pub mod mcp;
pub mod requests;
pub mod streamable_http;

use wirefault_core::Finding;
use wirefault_http::shared::broken;

use crate::session::{Reply, Session};

/// An `Err` says why it proved nothing.
pub type Probe = fn(&mut Session) -> Result<(), String>;

/// For what every official SDK does, so that a user does not look for it in their own code.
const FROM_THE_SDK: &str =
    " The official Python and TypeScript SDKs do this too, so it may come with yours.";

/// A finding unless the reply has one of these `codes`. `what` was sent.
fn unless_code(reply: &Reply, codes: &[i64], what: &str) -> Option<Finding> {
    let class = reply.class();
    // An error without a code is a finding of `responses/form`.
    let is_error = reply.response.as_ref().is_some_and(|response| response.is_error());
    let is_right = is_error && reply.code().is_none_or(|code| codes.contains(&code));
    (!is_right).then(|| {
        broken(
            format!("{class} for {what}"),
            format!("The answer to {what} is {}, and not {}.", in_words(&class), codes[0]),
        )
    })
}

/// The same, where an answer over HTTP must have this `status` too.
fn unless_status_and_code(
    reply: &Reply,
    status: u16,
    codes: &[i64],
    what: &str,
) -> Option<Finding> {
    let got = reply.status_and_class();
    let summary = format!("The answer to {what} is {got}, and not {status} with {}.", codes[0]);
    match reply.status() {
        Some(own) if own != status => Some(broken(format!("{got} for {what}"), summary)),
        _ => unless_code(reply, codes, what),
    }
}

fn in_words(class: &str) -> &str {
    match class {
        "result" => "a result",
        "isError" => "a result with `isError`",
        other => other,
    }
}

fn internal_for_wrong_parameters(reply: &Reply) -> Option<Finding> {
    (reply.code() == Some(crate::protocol::INTERNAL_ERROR))
        .then(|| broken("-32603 for wrong parameters", "Wrong parameters get -32603."))
}
