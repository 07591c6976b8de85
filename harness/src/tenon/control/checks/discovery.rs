//! What `intent.list` and `intent.describe` reveal, and what they must not.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wirefault_core::analysis::collapse::Comparison;

use super::ScenarioRun;
use crate::tenon::control::caller::{Caller, Stop};
use crate::tenon::control::case::VALID_REQUEST;
use crate::tenon::control::case::{Expect, valid_send};
use crate::tenon::control::discovery;
use crate::tenon::control::reply::{OK, Reply};
use crate::tenon::control::safety::PROMPT;
use crate::tenon::wire::{self, GET_SECRET, HIDDEN, TOAST, codes};

/// In no namespace, in a hidden one, and in a visible one.
const ABSENT: [&str; 3] =
    ["wirefault.absent.v1", "ui.wirefault-absent.v1", "workspace.wirefault-absent.v1"];

/// The description of `intent`, and its `domainErrors`.
pub(super) fn contract(caller: &Caller, intent: &str) -> Result<(Reply, BTreeSet<String>), Stop> {
    let reply = caller.accepted(&format!("describe {intent}"), &wire::describe(intent))?;
    match serde_json::from_value(reply.result()["domainErrors"].clone()) {
        Ok(declared) => Ok((reply, declared)),
        Err(_) => {
            Err(reply.wrong("its `domainErrors` is not an array of codes", "such an array").into())
        }
    }
}

fn hidden<'a>(scenario: &ScenarioRun<'a>, listed: &BTreeSet<String>) -> Vec<&'a str> {
    let declared = scenario.run.target.declared.hidden.iter().map(String::as_str);
    HIDDEN.into_iter().chain(declared).filter(|name| !listed.contains(*name)).collect()
}

pub(super) fn list_agrees(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    let listed = discovery::list(&scenario.caller)?;
    if listed.is_empty() {
        return Err(Stop::Unproven("intent.list is empty".into()));
    }
    let unlisted = hidden(scenario, &listed)
        .into_iter()
        .chain(ABSENT)
        .map(|name| (name, "unlisted", "intent_not_found"));
    for (name, kind, code) in
        listed.iter().map(|name| (name.as_str(), "listed", OK)).chain(unlisted)
    {
        let reply = scenario
            .caller
            .call(&format!("describe {name}, which is {kind}"), &wire::describe(name))?;
        let finding = Expect::one_of(&[code]).judge(&reply);
        // A plugin may have been loaded or unloaded since the list was made.
        if finding.is_none()
            || discovery::list(&scenario.caller)?.contains(name) == listed.contains(name)
        {
            scenario.tally.codes.insert(reply.code().into());
            scenario.count(finding);
        }
    }
    Ok(())
}

pub(super) fn namespaces(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    for intent in discovery::list(&scenario.caller)? {
        let (reply, declared) = contract(&scenario.caller, &intent)?;
        let is_core = reply.result()["owner"]["kind"] == "core";
        for code in declared {
            let in_core = code.strip_prefix(codes::CORE_PREFIX);
            if in_core.is_some_and(|name| !codes::ON_THE_PAGE.contains(&name)) {
                scenario
                    .tally
                    .notes
                    .insert(format!("{code} is declared, and is not on the errors page"));
            }
            let is_right = codes::is_domain(&code) && (in_core.is_some() || !is_core);
            let wanted = if is_core {
                "a code under dev.tenon.core"
            } else {
                "a code in its owner's namespace"
            };
            scenario.count((!is_right).then(|| reply.wrong(format!("it declares {code}"), wanted)));
        }
    }
    Ok(())
}

pub(super) fn describe_collapses(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    scenario.caller.accepted(VALID_REQUEST, &wire::describe(wire::STATE))?;
    let hidden = hidden(scenario, &discovery::list(&scenario.caller)?);
    if hidden.is_empty() {
        return Err(Stop::Unproven(
            "it lists every intent known to be hidden; name another in `hidden`".into(),
        ));
    }
    let names =
        hidden.into_iter().map(|name| ("hidden", name)).chain(ABSENT.map(|name| ("absent", name)));
    let causes: Vec<_> =
        names.map(|(kind, name)| (format!("{kind} {name}"), wire::describe(name))).collect();
    compare(scenario, &causes, Some(&Expect::one_of(&["intent_not_found"])))
}

pub(super) fn send_collapses(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    scenario.caller.accepted(VALID_REQUEST, &valid_send())?;
    let is_hidden = |name| !scenario.run.discovery.listed.contains(name);
    let (has_toast, has_secret) = (is_hidden(TOAST), is_hidden(GET_SECRET));
    if !has_toast && !has_secret {
        return Err(Stop::Unproven(format!("{TOAST} is not hidden from this caller")));
    }
    if scenario.run.target.withholds(PROMPT).is_some() {
        scenario
            .tally
            .notes
            .insert(format!("only invalid input was sent; --allow {PROMPT} adds valid input"));
    } else if has_toast {
        let toast = json!({"message": "wirefault", "kind": "info"});
        let causes = [
            ("absent".into(), wire::send(ABSENT[0], toast.clone())),
            ("hidden, invalid input".into(), wire::send(TOAST, json!({}))),
            ("hidden, valid input".into(), wire::send(TOAST, toast)),
        ];
        compare(scenario, &causes, None)?;
    }
    // One finding is enough: a second intent would show the same oracle again.
    if has_secret && scenario.tally.findings.is_empty() {
        let causes = [
            ("absent".into(), wire::send(ABSENT[0], json!({}))),
            ("hidden, invalid input".into(), wire::send(GET_SECRET, json!({}))),
        ];
        compare(scenario, &causes, None)?;
    }
    Ok(())
}

fn compare(
    scenario: &mut ScenarioRun,
    causes: &[(String, Value)],
    expect: Option<&Expect>,
) -> Result<(), Stop> {
    let mut stop = None;
    let mut wrong_answer = None;
    let names = causes.iter().map(|(name, _)| name.as_str()).collect();
    let comparison = Comparison {
        decisive_field: Some("error.code"),
        ..Comparison::new("A caller can tell a hidden intent from an absent one.", names)
    };
    let differences = comparison.run(scenario.seed, |cause| {
        let (name, mut request) = causes[cause].clone();
        request["id"] = wire::uuid().into();
        let reply = stop.is_none().then(|| scenario.caller.call(&name, &request))?;
        let reply = reply.map_err(|why| stop = Some(why)).ok()?;
        scenario.tally.codes.insert(reply.code().into());
        wrong_answer = wrong_answer.take().or_else(|| expect?.judge(&reply));
        Some(reply.exchange())
    });
    scenario.tally.cases += causes.len() as u64;
    scenario.tally.findings.extend(differences);
    scenario.tally.findings.extend(wrong_answer);
    stop.map_or(Ok(()), Err)
}
