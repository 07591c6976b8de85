//! The profiles that an adapter turns on with an optional member of its replies.

use wirefault_core::Tally;

use super::{reasons, vectors};
use crate::library::case::Case;
use crate::library::protocol::Reply;
use crate::library::session::Answer;
use crate::library::tester::Tester;

/// Whether the checks of `profile` can run; and why not, or what went wrong in asking.
pub(super) fn profile(tester: &mut Tester, profile: &str) -> (bool, Tally) {
    let has_stage =
        |answer: &Answer| matches!(answer, Answer::Reply(Reply::Rejected { stage: Some(_), .. }));
    match profile {
        "audit" => on_forgery(tester, "audit", has_stage),
        "audit-reason" => {
            on_forgery(tester, "audit.reason", |answer| reasons::reason(answer).is_some())
        }
        "admission-log" => gives_calls(tester),
        _ => (true, Tally::default()),
    }
}

/// Whether a forged signature is rejected with `member`.
fn on_forgery(tester: &mut Tester, member: &str, has_it: fn(&Answer) -> bool) -> (bool, Tally) {
    let mut tally = Tally::default();
    for forged in &vectors::of("mwp-sdk/verify/signature") {
        let (answer, trouble) = tester.recall(forged);
        tally.merge(trouble);
        if let Answer::Reply(Reply::Rejected { .. }) = answer {
            let why = format!(
                "the adapter gives no `{member}` member when it rejects a forged signature"
            );
            tally.not_offered = (!has_it(&answer)).then_some(why);
            return (has_it(&answer), tally);
        }
    }
    let why = format!("no forged signature was rejected, so no `{member}` member was seen");
    tally.unproven.insert(why);
    (false, tally)
}

/// Whether the plain case of either mode is answered with `calls`.
fn gives_calls(tester: &mut Tester) -> (bool, Tally) {
    let plain = |check| vectors::of(check).into_iter().take(1);
    let cases: Vec<Case> =
        plain("mwp-sdk/admission/first").chain(plain("mwp-sdk/admission/replay")).collect();
    let (answers, troubles): (Vec<_>, Vec<_>) =
        cases.iter().map(|case| tester.recall(case)).unzip();
    let is_offered = answers.iter().any(|answer| answer.calls().is_some());
    let not_offered = (!is_offered).then(|| "the adapter gives no `calls` with `admit`".into());
    (is_offered, Tally { not_offered, ..troubles.into_iter().collect() })
}
