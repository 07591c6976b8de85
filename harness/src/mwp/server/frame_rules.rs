//! What can be wrong with one frame, whichever case it answers.

use serde_json::Value;
use wirefault_core::Finding;
use wirefault_core::analysis::leaks::{EXCEPTION_TEXT, Leak};

use super::attribution::Subject;
use super::expect::is_pressure;
use super::observation::{Message, Request};
use crate::mwp::frames::integer;

/// Codes after which the same bytes can never succeed.
const HOPELESS: &[&str] = &[
    "PROTOCOL_VIOLATION",
    "SCHEMA_VALIDATION_FAILED",
    "UNSUPPORTED_VERSION",
    "AUTH_INVALID_SIGNATURE",
    "ACTION_ID_COLLISION",
    "UNKNOWN_CRITICAL_EXTENSION",
];
/// The same bytes cannot succeed after these either, but `retryable` may mean "once you have caught up".
const STALE: &[&str] = &[
    "AUTH_STALE_SESSION",
    "AUTH_STALE_COORDINATOR",
    "MEMBERSHIP_STALE",
    "WORK_STALE_OWNERSHIP",
    "WORK_LEASE_EXPIRED",
];

pub(super) fn lacks_guidance(error: &Value) -> bool {
    is_pressure(error) && (integer(&error["retryAfterMs"]).is_none() || error["retryable"] != true)
}

pub(super) fn misleading_guidance(error: &Value, request: Option<&Request>) -> Option<Finding> {
    let code = error["code"].as_str()?;
    if lacks_guidance(error) {
        let summary = format!("{code} lacks `retryAfterMs`, or says that a retry is not safe.");
        return Some(Finding::named(format!("{code} without guidance"), summary));
    }
    // A revision may yet reach a value that lies ahead, but never falls back to 0.
    let expects_first_revision =
        request.is_some_and(|request| request.value["command"]["expectedRevision"] == 0);
    let is_stale = STALE.contains(&code) || code == "REVISION_CONFLICT" && expects_first_revision;
    let summary =
        format!("{code} says that a retry is safe, yet the same bytes can never succeed.");
    ((is_stale || HOPELESS.contains(&code)) && error["retryable"] == true)
        .then(|| Finding::named(format!("{code} is retryable"), summary).warning_if(is_stale))
}

/// `error` is the answer to `request`.
pub(super) fn unrelated(error: &Value, subject: &Subject, request: &Request) -> Option<Finding> {
    let code = error["code"].as_str().unwrap_or("an error");
    let action_ids = error["relatedActionId"].as_str().zip(request.action_id());
    if matches!(subject, Subject::Unnamed | Subject::EarlierAction) {
        let summary =
            format!("An error ({code}) names neither the frame nor the Action ID that it answers.");
        Some(Finding::named("no related ID", summary))
    } else {
        let summary = format!("An error ({code}) names the right frame, but another Action ID.");
        action_ids
            .filter(|(named, sent)| named != sent)
            .map(|_| Finding::named("wrong Action ID", summary))
    }
}

pub(super) fn misshapen(frame: &Message, definition: &str, what: &str) -> Option<Finding> {
    let problem = frame.violation(definition)?.reason;
    Some(Finding::named(&problem, format!("{what} does not conform to its schema: {problem}.")))
}

pub(super) fn secret_leak(leak: &Leak) -> Finding {
    let (what, place) =
        (leak.what, leak.field.as_ref().map_or(String::new(), |field| format!(" in {field}")));
    match leak.is_warning {
        false => Finding::named(format!("leaks {what}"), format!("The server sent {what}{place}.")),
        true => {
            let summary = format!("The server repeated {what} that it was sent{place}.");
            Finding::named(format!("echoes {what}"), summary).warning()
        }
    }
}

/// `error` names the error that held the leak, unless only a side field did.
pub(super) fn internals_leak(leak: &Leak, error: Option<&str>) -> Finding {
    let place = error.or(leak.field.as_deref()).unwrap_or_default();
    let what =
        if leak.what == EXCEPTION_TEXT && !leak.is_warning { "an exception" } else { leak.what };
    Finding::named(format!("{what} in {place}"), leak.sentence()).warning_if(leak.is_warning)
}

/// Every name and string, decoded.
pub(super) fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(members) => members
            .iter()
            .flat_map(|(name, member)| [vec![name.as_str()], strings_in(member)].concat())
            .collect(),
        _ => Vec::new(),
    }
}

/// Every string value, with its JSON pointer.
pub(super) fn strings_by_pointer(value: &Value) -> Vec<(String, &str)> {
    let children: Vec<_> = match value {
        Value::String(text) => return vec![(String::new(), text)],
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| (name.replace('~', "~0").replace('/', "~1"), member))
            .collect(),
        _ => Vec::new(),
    };
    let below = |(token, child): (String, _)| {
        strings_by_pointer(child)
            .into_iter()
            .map(move |(pointer, text)| (format!("/{token}{pointer}"), text))
    };
    children.into_iter().flat_map(below).collect()
}
