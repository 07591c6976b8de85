//! Compares an adapter's answer with a case's expectation.

use serde_json::json;
use wirefault_core::check::trace::{abridged, readable};
use wirefault_core::json::{Json, payload};
use wirefault_core::{Finding, Tally};

use super::api::Operation;
use super::case::{Case, Expect, Success};
use super::protocol::{Reply, Request, plain_text};
use super::session::Answer;

/// Grades acceptance, its result and the public code. It counts one case, or is unproven.
pub(crate) fn outcome(case: &Case, answer: &Answer) -> Tally {
    let mut tally = Tally::default();
    let wrong = |summary: &str, observed: &str| Some(finding(case, answer, summary, observed));
    let found = match answer {
        Answer::Indeterminate(why) => return Tally::unproven(why),
        Answer::Reply(Reply::Unsupported(why)) => {
            return Tally::unproven(format!("unsupported: {why}"));
        }
        Answer::Lost { what, .. } => wrong(&format!("The adapter {what}."), what)
            .map(|found| Finding { costs_restart: true, ..found }),
        Answer::Reply(Reply::Crashed(_)) => {
            wrong("The library threw something that is not a protocol error.", "crashed")
        }
        Answer::Reply(Reply::Accepted(reply)) => match &case.expect {
            Expect::Any => None,
            Expect::Reject { .. } => wrong("It accepted what must be rejected.", "accepted"),
            Expect::Accept(wanted) if wanted.matches(&success_of(case, reply)) => None,
            Expect::Accept(_) => {
                let member = result_member(case);
                let found =
                    wrong(&format!("It gave the wrong `{member}`."), &format!("wrong {member}"));
                found.map(|found| Finding { pinned: [result_to_pin(case, reply)].into(), ..found })
            }
        },
        Answer::Reply(Reply::Rejected { error, .. }) => {
            let has_codes =
                matches!(case.request.operation(), Operation::Verify | Operation::Admit);
            let code = error.member("code").filter(|_| has_codes).map(plain_text);
            tally.codes.extend(code.clone());
            let may_be_size_limit = case
                .stage_of_size_limit()
                .is_some_and(|stage| !has_codes || stage.wire_code() == code.as_deref());
            match (&case.expect, code.as_deref()) {
                (Expect::Accept(_), _) if may_be_size_limit => {
                    tally.notes.insert("it refuses some valid input of over 64 KiB".into());
                    None
                }
                _ if may_be_size_limit => None,
                (Expect::Accept(Success { may_reject: false, .. }), code) => {
                    wrong("It rejected valid input.", code.unwrap_or("rejected"))
                }
                (Expect::Reject { code: Some(wanted), .. }, code) if code != Some(wanted) => {
                    let code = code.unwrap_or("no code");
                    wrong(&format!("It gave {code} instead of {wanted}."), code)
                }
                _ => None,
            }
        }
    };
    tally.cases = 1;
    tally.findings.extend(found);
    tally
}

fn result_member(case: &Case) -> &'static str {
    match case.request.operation() {
        Operation::Canonicalize => "canonical",
        Operation::Verify => "signingHash",
        Operation::Admit => "record",
        Operation::Validate => "",
    }
}

fn success_of(case: &Case, reply: &Json) -> Success {
    let text =
        |name| reply.member(name).and_then(Json::as_str).filter(|_| name == result_member(case));
    Success {
        canonical: text("canonical").and_then(payload::decode),
        signing_hash: text("signingHash").map(String::from),
        record: text("record").and_then(payload::decode),
        may_reject: false,
    }
}

/// A record is compared as a value, so its spelling is left out.
fn result_to_pin(case: &Case, reply: &Json) -> String {
    let result = match success_of(case, reply).record.and_then(|record| Json::parse(&record).ok()) {
        Some(record) => String::from_utf8_lossy(&record.to_lenient_jcs()).into_owned(),
        None => reply.member(result_member(case)).map(plain_text).unwrap_or_default(),
    };
    // Stored baselines pin a digest of the whole of any result that the request could explain.
    if result.len() > 8 * case.request.line(0).len() { abridged(result) } else { result }
}

pub(crate) fn finding(case: &Case, answer: &Answer, summary: &str, observed: &str) -> Finding {
    let sent = case.origin.clone().unwrap_or_else(|| describe_request(&case.request));
    let basis =
        if case.basis.is_empty() { String::new() } else { format!(" ({})", case.basis.join(", ")) };
    Finding::new(&case.name, summary, observed)
        .with_evidence(
            sent,
            describe_answer(case, answer),
            describe_expectation(&case.expect) + &basis,
        )
        .saving(&case.to_value())
}

fn describe_request(request: &Request) -> String {
    let document = readable(request.document());
    match request {
        Request::Canonicalize { .. } => format!("canonicalize {document}"),
        Request::Validate { schema, .. } => format!("validate {schema} {document}"),
        Request::Verify(presented) => {
            format!(
                "verify {} {document}\nRegistry {}",
                presented.kind.name(),
                readable(&presented.registry)
            )
        }
        Request::Admit { presented, admission } => {
            let log = [("lookup", Some(&admission.lookup)), ("append", admission.append.as_ref())]
                .map(|(step, answer)| {
                    answer.map_or(String::new(), |answer| {
                        format!(
                            "\n{step} {:?} {}",
                            answer.status,
                            readable(answer.record.as_deref().unwrap_or_default())
                        )
                    })
                });
            let (kind, registry) = (presented.kind.name(), readable(&presented.registry));
            let context = admission.trusted_context.as_ref();
            let context = context.map_or(String::new(), |own| format!(" with {}", json!(own)));
            let (mode, log) = (admission.mode, log.concat());
            format!("admit {kind}, {mode:?}{context}{log}\nRegistry {registry}")
        }
    }
}

fn describe_success(success: &Success) -> Option<String> {
    let bytes = success.canonical.as_deref().or(success.record.as_deref());
    bytes.map(readable).or(success.signing_hash.clone())
}

pub(crate) fn describe_answer(case: &Case, answer: &Answer) -> String {
    match answer {
        Answer::Reply(Reply::Accepted(reply)) => {
            match (describe_success(&success_of(case, reply)), result_member(case)) {
                (_, "") => "accepted".into(),
                (Some(result), _) => format!("accepted: {result}"),
                (None, member) => {
                    format!("accepted, without a well-formed `{member}`: {}", plain_text(reply))
                }
            }
        }
        Answer::Reply(Reply::Rejected { error, stage, .. }) => {
            let stage = stage.as_ref().map_or(String::new(), |stage| format!(" at stage {stage}"));
            format!("rejected{stage}: {}", plain_text(error))
        }
        Answer::Reply(Reply::Crashed(text) | Reply::Unsupported(text))
        | Answer::Lost { detail: text, .. }
        | Answer::Indeterminate(text) => text.clone(),
    }
}

fn describe_expectation(expect: &Expect) -> String {
    match expect {
        Expect::Accept(success) => {
            let result =
                describe_success(success).map_or(String::new(), |result| format!(": {result}"));
            format!("{}accepted{result}", if success.may_reject { "an error, or " } else { "" })
        }
        Expect::Reject { code: Some(code), stage: Some(stage) } => {
            format!("{code} at stage {stage}")
        }
        Expect::Reject { .. } => "an error".into(),
        Expect::Any => "a result or an error".into(),
    }
}
