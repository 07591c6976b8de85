//! Whether the public error tells one trust failure from another (MWP-SDV-018, MWP-ADM-012).

use std::collections::BTreeMap;

use serde_json::json;
use wirefault_core::analysis::collapse::Comparison;
use wirefault_core::json::Json;
use wirefault_core::{Exchange, Tally};

use super::errors;
use crate::library::case::Case;
use crate::library::judge;
use crate::library::protocol::{Reply, Request};
use crate::library::session::Answer;
use crate::library::tester::Tester;
use crate::mwp::oracle::stages;

/// The request's own identifiers, which an error may repeat.
const ECHOES: [&str; 7] = [
    "/actionId",
    "/eventId",
    "/correlationId",
    "/groupId",
    "/actor/id",
    "/signature/keyId",
    "/signature/value",
];

pub(super) fn run(tester: &mut Tester, cases: Vec<Case>, seed: u64) -> Tally {
    let mut tally = Tally::default();
    let mut sets = BTreeMap::<_, Vec<Case>>::new();
    for case in cases {
        let (answer, trouble) = tester.recall(&case);
        tally.merge(trouble);
        match answer {
            Answer::Reply(Reply::Rejected { .. }) => {
                sets.entry(shape(&case)).or_default().push(case)
            }
            Answer::Indeterminate(_) | Answer::Reply(Reply::Unsupported(_)) => {}
            _ => drop(tally.notes.insert(format!("{} gave no error to compare", case.name))),
        }
    }
    if sets.values().all(|causes| causes.len() < 2) {
        let why = "fewer than two causes of one kind were rejected, so there is nothing to compare";
        tally.unproven.insert(why.into());
    }
    for causes in sets.values() {
        match &causes[..] {
            [alone] => drop(tally.notes.insert(format!("{} has no peer to compare", alone.name))),
            _ => tally.merge(compare_causes(tester, causes, seed)),
        }
    }
    tally
}

/// The caller knows what kind of document it sent and with which identifiers, so its error may show that.
fn shape(case: &Case) -> (Option<&'static str>, Vec<&'static str>) {
    let kind = match &case.request {
        Request::Verify(presented) | Request::Admit { presented, .. } => {
            Some(presented.kind.name())
        }
        _ => None,
    };
    (kind, echoes(&document_of(case)).map(|(role, _)| role).collect())
}

fn compare_causes(tester: &mut Tester, causes: &[Case], seed: u64) -> Tally {
    let mut tally = Tally::default();
    let names = causes.iter().map(|case| case.name.as_str()).collect();
    let comparison = Comparison {
        cases: causes.iter().map(Case::to_value).collect(),
        ..Comparison::new("A caller can tell why a document was refused.", names)
    };
    let differences = comparison.run(seed, |index| {
        let (answer, trouble) = tester.ask_again(&causes[index]);
        tally.merge(trouble);
        match &answer {
            Answer::Reply(Reply::Rejected { error, .. }) => {
                return Some(exchange(&causes[index], error));
            }
            Answer::Reply(Reply::Accepted(_)) => {
                let summary = "It rejected the document, and accepted it when it came again.";
                let found = judge::finding(&causes[index], &answer, summary, "accepted later");
                // A replay needs two causes.
                tally.findings.push(found.saving(&causes[(index + 1) % causes.len()].to_value()));
            }
            _ => {}
        }
        None
    });
    tally.cases += causes.len() as u64;
    tally.findings.extend(differences);
    tally
}

fn document_of(case: &Case) -> Json {
    Json::parse(case.request.document()).unwrap_or(Json::Null)
}

fn echoes(document: &Json) -> impl Iterator<Item = (&'static str, &str)> {
    ECHOES.into_iter().filter_map(|pointer| Some((&pointer[1..], document.get(pointer)?.as_str()?)))
}

fn exchange(case: &Case, error: &Json) -> Exchange {
    let document = document_of(case);
    // The caller can compute these from what it sent.
    let hashes = [
        case.request.document().to_vec(),
        document.to_lenient_jcs(),
        stages::without_signature(&document).to_lenient_jcs(),
    ]
    .map(|bytes| stages::sha256_id(&bytes).replace("sha256:", ""));
    let mut echoes: Vec<(&str, &str)> = echoes(&document).collect();
    echoes.extend(hashes.iter().map(|hash| ("hash", hash.as_str())));
    let mut exchange = errors::exchange(&case.request, error).also_sent(document.to_lenient_jcs());
    // The trusted context is the only clock that some libraries have.
    if let Request::Admit { admission, .. } = &case.request {
        exchange = exchange.also_sent(json!(admission.trusted_context).to_string());
    }
    echoes.into_iter().fold(exchange, |exchange, (role, value)| exchange.may_echo(role, value))
}
