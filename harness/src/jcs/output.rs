//! Rules that hold for whatever `canonicalize` gives, whichever input it came from.

use wirefault_core::check::trace::readable;
use wirefault_core::json::{Json, payload};
use wirefault_core::{Job, Tally};

use super::cases::is_beyond_i_json;
use crate::library::case::{Case, Expect, Success};
use crate::library::protocol::{Reply, Request};
use crate::library::session::Answer;
use crate::library::tester::Tester;
use crate::library::{judge, vectors};

/// A library may accept input that is not UTF-8, but RFC 8785 3.2.4 lets it write nothing else.
pub(super) fn encoding(tester: &mut Tester, job: &Job) -> Tally {
    let cases = job.cases(|| vectors::under("jcs/"));
    tester.with_users_outcomes(job, |tester| tester.review_grouped(&cases, &is_utf8))
}

fn is_utf8(case: &Case, answer: &Answer) -> Tally {
    let mut tally = Tally::default();
    let Answer::Reply(Reply::Accepted(reply)) = answer else { return tally };
    let output = reply.member("canonical").and_then(Json::as_str).and_then(payload::decode);
    match output.map(String::from_utf8) {
        Some(Err(_)) => {
            let mut found = judge::finding(case, answer, "Its output is not UTF-8.", "not UTF-8");
            found.wanted = Some("UTF-8, or an error".into());
            tally.add(found);
        }
        Some(Ok(_)) => tally.pass(),
        None => {}
    }
    tally
}

/// Gives the library its own output. A wrong output is left to the check of its vector.
pub(super) fn round_trip(tester: &mut Tester, job: &Job) -> Tally {
    let mut tally = Tally::default();
    let mut is_right = |first: &Case| {
        let (answer, trouble) = tester.recall(first);
        tally.merge(trouble);
        answer.is_acceptance() && judge::outcome(first, &answer).findings.is_empty()
    };
    let cases = job.cases(|| {
        let firsts = vectors::under("jcs/");
        firsts.iter().filter_map(|first| again(first).filter(|_| is_right(first))).collect()
    });
    tally.merge(tester.run_all(&cases));
    tally.merge(tester.review(&cases, &note_allowed_refusal));
    tally
}

/// The case that has the output of `first` as its input, if that is another text.
fn again(first: &Case) -> Option<Case> {
    let Expect::Accept(Success { canonical: Some(output), .. }) = &first.expect else {
        return None;
    };
    let may_reject = Json::parse(output).ok()?.contains(&is_beyond_i_json);
    let success = Success { canonical: Some(output.clone()), may_reject, ..Success::default() };
    let request = Request::Canonicalize { document: output.clone() };
    (output != first.request.document())
        .then(|| Case::new(format!("{}-again", first.name), request, Expect::Accept(success)))
}

fn note_allowed_refusal(case: &Case, answer: &Answer) -> Tally {
    let is_refused = matches!(answer, Answer::Reply(Reply::Rejected { .. }));
    let is_allowed = matches!(case.expect, Expect::Accept(Success { may_reject: true, .. }));
    let note = (is_refused && is_allowed).then(|| {
        let output = readable(case.request.document());
        format!("it refuses its own output {output}, which RFC 7493 2.2 allows")
    });
    Tally { notes: note.into_iter().collect(), ..Tally::default() }
}
