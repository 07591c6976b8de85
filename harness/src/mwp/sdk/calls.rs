//! Grades what a library asked of its Admission Log and its trusted context (MWP-ADM-003 to 008).

use std::collections::BTreeSet;

use wirefault_core::check::trace::readable;
use wirefault_core::json::Json;
use wirefault_core::{Finding, Tally};

use crate::library::case::{Case, Expect};
use crate::library::protocol::{Call, Request};
use crate::library::session::Answer;
use crate::library::{Admission, LogStatus, Mode, judge};
use crate::mwp::oracle::{self, Registry, Stage, Verified, admission, stages};

/// How far through Admission a request must get.
struct Due<'a> {
    script: &'a Admission,
    /// `None` if one of the six stages fails.
    verified: Option<Verified>,
    /// The record to append, if an append is due.
    candidate: Option<Json>,
}

impl<'a> Due<'a> {
    fn of(case: &'a Case) -> Option<Self> {
        let Request::Admit { presented, admission: script } = &case.request else { return None };
        let verified = match case.expect.stage() {
            _ if case.expect == Expect::Any => return None,
            Some(stage) if stage < Stage::Admission => None,
            _ => {
                let document = stages::parse(&presented.document).ok()?;
                let registry = Registry::parse(&presented.registry);
                Some(oracle::verify_conforming(presented.kind, &document, registry.as_ref()).ok()?)
            }
        };
        let is_new = admission::is_new(script.mode, &script.lookup).unwrap_or(false);
        let candidate = verified.as_ref().filter(|_| is_new).and_then(|verified| {
            admission::prepare(verified, script.trusted_context.as_ref()).ok()
        });
        Some(Self { script, verified, candidate })
    }

    /// Why `call` must not follow the `earlier` ones. The specification forbids no repeated call, and
    /// a library may well ask again after an outage.
    fn objection(&self, call: &Call, earlier: &[Call]) -> Option<String> {
        let name = call.name();
        let Some(verified) = &self.verified else {
            return Some(format!("{name} although verification fails"));
        };
        let too_far = match (call, self.script.lookup.status) {
            (Call::Lookup(_), _) => None,
            _ if self.script.mode == Mode::HistoricalReplay => Some("in historical replay"),
            _ if !earlier.iter().any(Call::is_lookup) => Some("before any lookup"),
            (_, LogStatus::Found) => Some("although the lookup found a record"),
            (_, status) if status != LogStatus::AuthoritativeAbsence => {
                Some("although the lookup failed")
            }
            (Call::Append(..), _) if self.candidate.is_none() => {
                Some("although the trusted context is not valid")
            }
            _ => None,
        };
        let wrong_key = || match call.key()? {
            key if key.organization_id != verified.organization_id => {
                Some("with the wrong organizationId")
            }
            key if key.signing_hash != verified.signing_hash => Some("with the wrong signingHash"),
            _ => None,
        };
        too_far.or_else(wrong_key).map(|how| format!("{name} {how}"))
    }

    /// The candidate shows that the context was obtained, so that call may be left out: some libraries
    /// take the context as an argument.
    fn omission(&self, calls: &[Call]) -> Option<&'static str> {
        if self.verified.is_some() && !calls.iter().any(Call::is_lookup) {
            Some("no lookup")
        } else if self.candidate.is_some() && appended(calls).next().is_none() {
            Some("no append")
        } else {
            None
        }
    }

    fn describe(&self) -> String {
        let Some(Verified { organization_id, signing_hash, .. }) = &self.verified else {
            return "no call".into();
        };
        let rest = match admission::is_new(self.script.mode, &self.script.lookup) {
            _ if self.candidate.is_some() => ", then trusted-context, then append",
            Ok(true) => ", then trusted-context, and no append",
            _ => ", and nothing else",
        };
        format!("lookup {organization_id} {signing_hash}{rest}")
    }
}

/// Grades which calls were made, in what order and under which key.
pub(super) fn sequence(case: &Case, answer: &Answer) -> Tally {
    grade(case, answer, |due, calls, tally| {
        let objections = (0..calls.len()).filter_map(|at| due.objection(&calls[at], &calls[..at]));
        // A library that wrongly gave up early is reported for that, by the check of the outcome.
        let gave_up = matches!(case.expect, Expect::Accept(_)) && !answer.is_acceptance();
        let omission = due.omission(calls).filter(|_| !gave_up).map(String::from);
        let received = calls.iter().map(Call::to_string).collect::<Vec<_>>().join("\n");
        let found = |what: &str| {
            let summary = format!("Its calls to the Admission Log show: {what}.");
            finding(case, answer, &summary, what, received.clone(), due.describe())
        };
        let wrong: BTreeSet<_> = objections.chain(omission).collect();
        tally.pass();
        tally.findings.extend(wrong.iter().map(|what| found(what)));
        // Harmless on a log that keeps its promises, but the official runner counts one append.
        let is_answered = due.script.append.as_ref().is_some_and(|answer| answer.record.is_some());
        if wrong.is_empty() && is_answered && appended(calls).count() > 1 {
            tally.findings.push(found("append again after it succeeded").warning());
        }
    })
}

/// Grades each appended record as a JSON value: the specification fixes its members, not its bytes.
pub(super) fn candidate(case: &Case, answer: &Answer) -> Tally {
    grade(case, answer, |due, calls, tally| {
        let Some(wanted) = &due.candidate else { return };
        for record in appended(calls) {
            tally.cases = 1;
            tally.findings.extend(difference(record, wanted).map(|what| {
                let summary = format!("The record that it appended has {what}.");
                let [record, wanted] = [record, &wanted.to_bytes()].map(readable);
                finding(case, answer, &summary, &format!("candidate with {what}"), record, wanted)
            }));
        }
    })
}

pub(super) fn sequence_and_candidate(case: &Case, answer: &Answer) -> Tally {
    let mut tally = sequence(case, answer);
    tally.findings.extend(candidate(case, answer).findings);
    tally
}

fn grade(case: &Case, answer: &Answer, grade: impl Fn(&Due, &[Call], &mut Tally)) -> Tally {
    let mut tally = Tally::default();
    let Some(due) = Due::of(case).filter(|_| answer.is_decision()) else { return tally };
    match answer.calls().map(Call::list) {
        Some(Some(calls)) => grade(&due, &calls, &mut tally),
        Some(None) => return Tally::unproven("a reply's `calls` is not an array of calls"),
        // Many serializers leave out an empty array.
        None if due.verified.is_none() => grade(&due, &[], &mut tally),
        None => return Tally::unproven("some replies to `admit` have no `calls`"),
    }
    tally
}

fn appended(calls: &[Call]) -> impl Iterator<Item = &[u8]> {
    calls.iter().filter_map(|call| match call {
        Call::Append(_, record) => Some(&record[..]),
        _ => None,
    })
}

fn difference(record: &[u8], wanted: &Json) -> Option<String> {
    let Ok(record @ Json::Object(_)) = stages::parse(record) else {
        return Some("no strict JSON object in it".into());
    };
    let (record, wanted) = (record.to_value(), wanted.to_value());
    let names = wanted.as_object().into_iter().flat_map(|members| members.keys());
    let wrong: BTreeSet<_> = names.filter(|name| record[name] != wanted[name]).cloned().collect();
    match wrong.is_empty() {
        true => (record != wanted).then(|| "a member too many".into()),
        false => Some(format!("a wrong or missing {}", Vec::from_iter(wrong).join(", "))),
    }
}

fn finding(
    case: &Case,
    answer: &Answer,
    summary: &str,
    observed: &str,
    received: String,
    wanted: String,
) -> Finding {
    let (received, wanted) = (Some(received), Some(wanted));
    Finding { received, wanted, ..judge::finding(case, answer, summary, observed) }
}
