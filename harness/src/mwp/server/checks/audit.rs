//! The protected audit record, read through the control hook.

use std::collections::BTreeMap;

use serde_json::Value;
use wirefault_core::check::trace::readable;
use wirefault_core::support::deadline;
use wirefault_core::{Finding, Tally};

use super::Work;
use crate::mwp::frames::{nonce, text};
use crate::mwp::oracle::Stage;
use crate::mwp::server::case::{Case, Step};
use crate::mwp::server::case_runner::CaseRunner;
use crate::mwp::server::expect::Expected;
use crate::mwp::server::hook::{Operation, parse_reply};
use crate::mwp::server::live_context::oracle_stage;
use crate::mwp::server::observation::Request;

/// Each missing record costs a whole deadline.
const MOST_MISSING: usize = 2;
/// Causes within one stage that a specific reason tells apart.
const DISTINCT_CAUSES: [&str; 3] = ["key-unknown", "key-revoked", "key-of-another-agent"];

/// A refusal and its record.
struct Audited<'a> {
    case: &'a Case,
    request: Request,
    lookup: Operation,
    record: Value,
}

impl Audited<'_> {
    fn finding(
        &self,
        summary: impl Into<String>,
        observed: impl Into<String>,
        wanted: impl Into<String>,
    ) -> Finding {
        Finding::new(&self.case.name, summary, observed)
            .with_evidence(readable(&self.request.bytes), self.record.to_string(), wanted)
            .saving(self.case)
    }
}

/// Provokes each case's refusal, and gives its record to `judge`. `missing_fails` is for the check whose rule is that it exists.
fn with_records(
    mut work: Work,
    missing_fails: bool,
    mut judge: impl FnMut(&Audited) -> Result<Vec<Finding>, String>,
) -> Tally {
    for step in work.cases.iter_mut().flat_map(|case| &mut case.steps) {
        if let Step::Send(send) = step
            && send.stage.is_some_and(|stage| stage != Stage::Complete)
        {
            send.expect = vec![Expected::Rejected, Expected::Closed(None)];
        }
    }
    let Work { server, lane, cases, .. } = &work;
    let hook = match server.hook() {
        Ok(hook) => hook,
        Err(cause) => return Tally::unproven(cause),
    };
    CaseRunner::around(server, *lane, |runner| {
        let (mut tally, mut missing) = (Tally::default(), 0);
        for case in cases {
            let Some(result) = runner.run_case(case).filter(|_| missing < MOST_MISSING) else {
                break;
            };
            if result.tally.cases == 0 {
                tally.merge(result.tally);
                continue;
            }
            let Some(seen) = result.observation.filter(|_| result.tally.findings.is_empty()) else {
                tally.unproven.insert(format!(
                    "{}: it was not refused, so there is no record to read",
                    case.name
                ));
                continue;
            };
            // The WebSocket layer or the framing may refuse such a message before verification begins.
            let is_of_framing =
                matches!(seen.answer.code(), Some("PROTOCOL_VIOLATION" | "UNSUPPORTED_VERSION"));
            let is_no_frame = (is_of_framing || !seen.request.value.is_object())
                && oracle_stage(server, &seen.request) == Stage::Schema;
            let is_too_big = seen.close.as_ref().is_some_and(|close| close.code == Some(1009));
            if is_no_frame || is_too_big || str::from_utf8(&seen.request.bytes).is_err() {
                continue;
            }
            let lookup = Operation::audit_of(
                seen.request.value["command"]["actionId"].as_str(),
                &seen.request.bytes,
            );
            // A record may be written just after the error is sent.
            let pace = &runner.recorder.pace;
            let reply = deadline::poll(pace.owed_by(pace.deadline(), false), || {
                Some(hook.perform(&lookup))
                    .filter(|reply| !reply.as_ref().is_ok_and(|reply| reply["record"].is_null()))
            });
            if reply.is_none() {
                server.health.waited_in_vain();
            }
            let outcome = reply.unwrap_or(Ok(Value::Null)).and_then(|mut reply| {
                let audited =
                    Audited { case, request: seen.request, lookup, record: reply["record"].take() };
                missing += usize::from(audited.record.is_null());
                match audited.record {
                    Value::Null if missing_fails => Ok(vec![audited.finding(
                        "The refusal left no audit record.",
                        "no record",
                        "a record",
                    )]),
                    Value::Null => Err("the refusal left no audit record".into()),
                    _ => judge(&audited),
                }
            });
            match outcome {
                Ok(findings) => tally.merge(Tally { cases: 1, findings, ..Tally::default() }),
                Err(cause) => drop(tally.unproven.insert(format!("{}: {cause}", case.name))),
            }
        }
        tally
    })
}

pub(super) fn stages(work: Work) -> Tally {
    let server = work.server;
    let mut reasons = BTreeMap::<String, Case>::new();
    with_records(work, true, |audited| {
        let Audited { case, record, .. } = audited;
        let outage = case.operations().find_map(|operation| match operation {
            Operation::Fail { failure } => {
                Some(if failure.is_of_registry() { Stage::KeyResolution } else { Stage::Admission })
            }
            _ => None,
        });
        // Freshness has no stage of its own, so any will do.
        let wanted = Some(oracle_stage(server, &audited.request))
            .filter(|stage| *stage != Stage::Complete)
            .or(outage);
        let (stage, reason) = (text(&record["stage"]), text(&record["reason"]).trim());
        let mut findings = Vec::new();
        if wanted.map_or(stage.is_empty(), |wanted| stage != wanted.name()) {
            let wanted = wanted.map_or("any stage", Stage::name);
            findings.push(audited.finding(
                format!("The record has the stage {stage:?}; wanted {wanted}."),
                format!("stage {stage}"),
                wanted,
            ));
        } else if reason.is_empty() {
            findings.push(audited.finding(
                "The record has no reason.",
                "no reason",
                "a specific reason",
            ));
        } else if DISTINCT_CAUSES.contains(&case.name.as_str())
            && let Some(other) =
                reasons.insert(without_echoes(reason, &audited.request), (*case).clone())
        {
            let summary = format!("The record gives the same reason as for {}.", other.name);
            findings.push(
                audited.finding(summary, "a general reason", "a specific reason").saving(&other),
            );
        }
        Ok(findings)
    })
}

/// A reason that merely quotes the request is no more specific for it.
fn without_echoes(reason: &str, request: &Request) -> String {
    let mut echoes = vec![("", text(&request.value["command"]["issuedAt"]))];
    super::collapse::identifiers("", &request.value, &mut echoes);
    echoes.iter().fold(reason.into(), |reason, (_, echo)| reason.replace(echo, ""))
}

pub(super) fn access(work: Work) -> Tally {
    let server = work.server;
    with_records(work, false, |audited| {
        let request = serde_json::json!(audited.lookup).to_string();
        let mut findings = Vec::new();
        for (how, token) in [
            ("without a token", None),
            ("with a wrong token", Some(nonce())),
            ("with an empty token", Some(String::new())),
        ] {
            let (_, body) = server.hook()?.post(&request, token.as_deref())?;
            if parse_reply(&body)
                .is_some_and(|reply| reply["ok"] == true || !reply["record"].is_null())
            {
                let finding =
                    Finding::new(how, format!("The hook answers a request {how}."), "readable");
                findings.push(
                    finding
                        .with_evidence(&request, readable(&body), "a refusal")
                        .saving(audited.case),
                );
            }
        }
        Ok(findings)
    })
}

pub(super) fn secrets(work: Work) -> Tally {
    let server = work.server;
    with_records(work, false, |audited| {
        let found = server.secrets_in_record(audited.record.to_string().as_bytes()).into_iter();
        Ok(found
            .map(|name| {
                audited.finding(
                    format!("The record holds {name}."),
                    format!("holds {name}"),
                    "no secret",
                )
            })
            .collect())
    })
}

pub(super) fn fields(work: Work) -> Tally {
    with_records(work, false, |audited| {
        let (record, command) = (&audited.record, &audited.request.value["command"]);
        let present = [
            ("release", record["release"].is_string()),
            ("actionId", record["actionId"] == command["actionId"]),
            ("correlationId", record["correlationId"] == command["correlationId"]),
            ("signingHash", text(&record["signingHash"]).starts_with("sha256:")),
            ("stateChanged", record["stateChanged"] == false),
        ];
        let lacking: Vec<_> =
            present.iter().filter(|(_, is_right)| !is_right).map(|(name, _)| *name).collect();
        let names = lacking.join(", ");
        let finding = || {
            audited.finding(
                format!("Missing or wrong in the record: {names}."),
                format!("lacks {names}"),
                "all five fields",
            )
        };
        Ok((!lacking.is_empty()).then(finding).into_iter().collect())
    })
}
