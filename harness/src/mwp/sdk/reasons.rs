//! Whether the protected diagnostic tells the causes of one stage apart (MWP-SDV-018, MWP-ADM-012).

use std::collections::BTreeMap;

use wirefault_core::{Finding, Tally};

use super::vectors;
use crate::library::case::Case;
use crate::library::protocol::Reply;
use crate::library::session::Answer;
use crate::library::tester::Tester;
use crate::mwp::oracle::Stage;

/// One case for each check that the specification names apart within a stage. How finely a library
/// words a parse or schema failure is its own affair.
const CAUSES: [&str; 11] = [
    "created-at-earlier",
    "signature-s-plus-l",
    "key-unknown",
    "key-revoked",
    "key-of-another-agent",
    "record-missing",
    "replay-lookup-unavailable",
    "record-truncated",
    "record-other-key-id",
    "record-other-accepting-service",
    "record-time-equals-valid-until",
];

pub(super) fn causes() -> Vec<Case> {
    let all = [vectors::under("mwp-sdk/verify/"), vectors::under("mwp-sdk/admission/")].concat();
    let named = |name| all.iter().find(|case| case.name == name).expect("it is a vector").clone();
    CAUSES.map(named).into()
}

pub(super) fn run(tester: &mut Tester, cases: Vec<Case>) -> Tally {
    let mut tally = Tally::default();
    let mut by_stage = BTreeMap::<Stage, Vec<(&Case, String)>>::new();
    for case in &cases {
        let is_offered = tester.offers(case.request.operation());
        let Some(stage) = case.expect.stage().filter(|_| is_offered) else { continue };
        let [first, second] = [Tester::recall, Tester::ask_again].map(|ask| {
            let (answer, trouble) = ask(tester, case);
            tally.merge(trouble);
            reason(&answer).map(String::from)
        });
        let Some(first) = first else { continue };
        if let Some(second) = second.filter(|second| stage == Stage::Admission && *second != first)
        {
            let summary = "It recorded another reason when the same request came again.";
            let found = Finding::new(&case.name, summary, "unstable reason").warning();
            let found =
                found.with_evidence(&case.name, format!("{first}\n{second}"), "a stable reason");
            tally.findings.push(found.saving(&case.to_value()));
        }
        by_stage.entry(stage).or_default().push((case, first));
    }
    for (stage, causes) in by_stage.iter().filter(|(_, causes)| causes.len() > 1) {
        tally.cases += causes.len() as u64;
        tally.findings.extend(shared_reason(*stage, causes));
    }
    tally
}

pub(super) fn reason(answer: &Answer) -> Option<&str> {
    match answer {
        Answer::Reply(Reply::Rejected { reason, .. }) => reason.as_deref(),
        _ => None,
    }
}

/// One reason for a whole stage says no more than the stage does. The specification does not say how
/// specific a reason must be, so anything finer is at most a warning.
fn shared_reason(stage: Stage, causes: &[(&Case, String)]) -> Option<Finding> {
    let is_shared = |reason: &String| causes.iter().filter(|(_, own)| own == reason).count() > 1;
    let alike: Vec<_> = causes.iter().filter(|(_, reason)| is_shared(reason)).collect();
    let (_, first) = alike.first()?;
    let mut found = match causes.iter().all(|(_, reason)| reason == first) {
        true => Finding::new(
            stage.name(),
            format!("It records one reason for every cause at stage {stage}."),
            "one reason",
        ),
        false => Finding::new(
            stage.name(),
            format!("It records one reason for different causes at stage {stage}."),
            "shared reason",
        )
        .warning(),
    };
    found.table.push(vec!["cause".into(), "audit.reason".into()]);
    found.table.extend(causes.iter().map(|(case, reason)| vec![case.name.clone(), reason.clone()]));
    Some(causes.iter().fold(found, |found, (case, _)| found.saving(&case.to_value())))
}
