//! What a library's rejection says beside its code.

use wirefault_core::analysis::leaks;
use wirefault_core::json::Json;
use wirefault_core::{Exchange, Secrets, Tally};

use crate::library::case::Case;
use crate::library::judge::finding;
use crate::library::protocol::{Reply, Request};
use crate::library::session::Answer;

/// In characters, by the error schema.
const LONGEST_MESSAGE: usize = 2000;

/// Grades the protected stage of a rejection. It counts no case where the adapter gives none, or
/// where the code is wrong already, which the check of its vector reports.
pub(super) fn protected_stage(case: &Case, answer: &Answer) -> Tally {
    let mut tally = Tally::default();
    if let Answer::Reply(Reply::Rejected { error, stage: Some(given), .. }) = answer
        && let Some(wanted) = case.expect.stage()
        && error.member("code").and_then(Json::as_str) == wanted.wire_code()
    {
        tally.pass();
        let is_size_limit = case.stage_of_size_limit().is_some_and(|stage| stage.name() == given);
        if given != wanted.name() && !is_size_limit {
            let summary = format!("It recorded stage {given} instead of {wanted}.");
            tally.findings.push(finding(case, answer, &summary, &format!("stage {given}")));
        }
    }
    tally
}

/// Grades the public error of a rejection.
pub(super) fn public_error(case: &Case, answer: &Answer, secrets: &Secrets) -> Tally {
    let mut tally = Tally::default();
    let Answer::Reply(Reply::Rejected { error, .. }) = answer else { return tally };
    tally.pass();
    if error.member("retryable") == Some(&Json::Bool(true)) {
        let summary = "It invites a retry that cannot succeed unchanged.";
        tally.findings.push(finding(case, answer, summary, "retryable is true"));
    }
    let message = error.member("message").and_then(Json::as_str).unwrap_or_default();
    if message.chars().count() > LONGEST_MESSAGE {
        let summary = "Its `message` is longer than the error schema allows.";
        tally.findings.push(finding(case, answer, summary, "message too long"));
    }
    for leak in leaks::scan(&exchange(&case.request, error), secrets) {
        let found = finding(case, answer, &leak.sentence(), leak.what);
        tally.findings.push(found.warning_if(leak.is_warning));
    }
    for found in &mut tally.findings {
        found.wanted = Some(format!(
            "an error that is not retryable and gives nothing away, with a `message` of at most {LONGEST_MESSAGE} characters"
        ));
    }
    tally
}

/// What a server that is built on the library would show its caller.
pub(super) fn exchange(request: &Request, error: &Json) -> Exchange {
    let reply = [br#"{"error":"#, &error.to_bytes()[..], b"}"].concat();
    Exchange::error(request.document(), reply)
}
