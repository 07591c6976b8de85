//! An error is in the envelope that the contract declares, and has one of its codes.

use wirefault_core::Finding;

use super::{Judged, Rule, Seen, broken};
use crate::contract::Envelope;
use crate::wire::{Answer, json};

const PROBLEM_JSON: &str = "application/problem+json";

pub(super) fn judge(seen: &Seen, judged: &mut Judged) {
    let Seen { contract, answer, .. } = seen;
    let (form, code) = (form(&contract.envelope, answer), code(&contract.envelope, answer));
    if seen.is_unrouted {
        let outside = form.or(code).map(|_| {
            let summary =
                "An unknown route or method is answered outside the declared envelope and codes.";
            broken("outside the envelope", summary)
        });
        return judged.add(Rule::UnknownRoute, outside);
    }
    // Without its envelope an error has no code either, which is the same cause.
    if contract.envelope.codes.is_some() && form.is_none() {
        judged.add(Rule::Codes, code);
    }
    if contract.envelope.is_json() {
        judged.add(Rule::Envelope, form);
    }
}

pub fn is_outside(envelope: &Envelope, answer: &Answer) -> bool {
    form(envelope, answer).or_else(|| code(envelope, answer)).is_some()
}

fn form(envelope: &Envelope, answer: &Answer) -> Option<Finding> {
    let status = answer.status;
    let listed = envelope.codes.as_ref().and_then(|codes| codes.get(&status));
    let pointer = envelope.code.as_ref().filter(|_| !listed.is_some_and(Vec::is_empty));
    if pointer.is_none() && envelope.members.is_none() && !envelope.is_problem_details {
        return None;
    }
    let flaw = |what: &str| {
        Some(broken(format!("{status} {what}"), format!("An error of status {status} {what}.")))
    };
    let Some(body) = json::parse(&answer.body) else {
        return flaw(if answer.body.is_empty() { "has no body" } else { "is not JSON" });
    };
    // A pointer such as `/0/code` makes a list the envelope.
    let members = json::object(body);
    if members.is_none() && (envelope.members.is_some() || envelope.is_problem_details) {
        return flaw("is not a JSON object");
    }
    let is_missing = |name: &&String| members.as_ref().is_none_or(|all| !all.contains_key(*name));
    let missing: Vec<_> =
        envelope.members.iter().flatten().filter(is_missing).map(String::as_str).collect();
    match pointer {
        Some(pointer) if answer.code(pointer).is_none() => {
            flaw(&format!("has no code at {pointer}"))
        }
        _ if !missing.is_empty() => flaw(&format!("lacks `{}`", missing.join("`, `"))),
        _ if envelope.is_problem_details
            && answer.media_type().as_deref() != Some(PROBLEM_JSON) =>
        {
            let summary = format!("A problem is not sent as {PROBLEM_JSON}.");
            Some(broken(format!("not {PROBLEM_JSON}"), summary))
        }
        _ => None,
    }
}

fn code(envelope: &Envelope, answer: &Answer) -> Option<Finding> {
    let (codes, status) = (envelope.codes.as_ref()?, answer.status);
    let Some(code) = envelope.code.as_ref().and_then(|pointer| answer.code(pointer)) else {
        let summary = format!("The status {status} is not in `[codes]`.");
        return (!codes.contains_key(&status)).then(|| broken(format!("status {status}"), summary));
    };
    let statuses: Vec<_> = envelope.statuses_of(&code).iter().map(u16::to_string).collect();
    let summary = match statuses.is_empty() {
        _ if statuses.contains(&status.to_string()) => return None,
        true => format!("The code `{code}` is not in `[codes]`."),
        false => format!(
            "The code `{code}` came with {status}, and is listed under {}.",
            statuses.join(" and ")
        ),
    };
    Some(broken(format!("{status} {code}"), summary))
}
