//! What `intent.list` and `intent.describe` reveal, and what they must not.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wirefault_core::analysis::collapse::Comparison;

use super::Scene;
use crate::tenon::control::caller::{Caller, Stop};
use crate::tenon::control::case::{Expect, valid_send};
use crate::tenon::control::reply::{OK, Reply};
use crate::tenon::control::safety::PROMPT;
use crate::tenon::control::survey;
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

fn hidden<'a>(scene: &Scene<'a>, listed: &BTreeSet<String>) -> Vec<&'a str> {
    let declared = scene.run.plane.declared.hidden.iter().map(String::as_str);
    HIDDEN.into_iter().chain(declared).filter(|name| !listed.contains(*name)).collect()
}

pub(super) fn list_agrees(scene: &mut Scene) -> Result<(), Stop> {
    let listed = survey::list(&scene.caller)?;
    if listed.is_empty() {
        return Err(Stop::Unproven("intent.list is empty".into()));
    }
    let unlisted = hidden(scene, &listed)
        .into_iter()
        .chain(ABSENT)
        .map(|name| (name, "unlisted", "intent_not_found"));
    for (name, kind, code) in
        listed.iter().map(|name| (name.as_str(), "listed", OK)).chain(unlisted)
    {
        let reply = scene
            .caller
            .call(&format!("describe {name}, which is {kind}"), &wire::describe(name))?;
        let finding = Expect::one_of(&[code]).judge(&reply);
        // A plugin may have been loaded or unloaded since the list was made.
        if finding.is_none() || survey::list(&scene.caller)?.contains(name) == listed.contains(name)
        {
            scene.tally.codes.insert(reply.code().into());
            scene.count(finding);
        }
    }
    Ok(())
}

pub(super) fn namespaces(scene: &mut Scene) -> Result<(), Stop> {
    for intent in survey::list(&scene.caller)? {
        let (reply, declared) = contract(&scene.caller, &intent)?;
        let is_core = reply.result()["owner"]["kind"] == "core";
        for code in declared {
            let in_core = code.strip_prefix(codes::CORE_PREFIX);
            if in_core.is_some_and(|name| !codes::ON_THE_PAGE.contains(&name)) {
                scene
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
            scene.count((!is_right).then(|| reply.wrong(format!("it declares {code}"), wanted)));
        }
    }
    Ok(())
}

pub(super) fn describe_collapses(scene: &mut Scene) -> Result<(), Stop> {
    scene.caller.accepted("the valid twin", &wire::describe(wire::STATE))?;
    let hidden = hidden(scene, &survey::list(&scene.caller)?);
    if hidden.is_empty() {
        return Err(Stop::Unproven(
            "it lists every intent known to be hidden; name another in `hidden`".into(),
        ));
    }
    let names =
        hidden.into_iter().map(|name| ("hidden", name)).chain(ABSENT.map(|name| ("absent", name)));
    let causes: Vec<_> =
        names.map(|(kind, name)| (format!("{kind} {name}"), wire::describe(name))).collect();
    compare(scene, &causes, Some(&Expect::one_of(&["intent_not_found"])))
}

pub(super) fn send_collapses(scene: &mut Scene) -> Result<(), Stop> {
    scene.caller.accepted("the valid twin", &valid_send())?;
    let is_hidden = |name| !scene.run.survey.listed.contains(name);
    let (has_toast, has_secret) = (is_hidden(TOAST), is_hidden(GET_SECRET));
    if !has_toast && !has_secret {
        return Err(Stop::Unproven(format!("{TOAST} is not hidden from this caller")));
    }
    if scene.run.plane.withholds(PROMPT).is_some() {
        scene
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
        compare(scene, &causes, None)?;
    }
    // One finding is enough: a second intent would show the same oracle again.
    if has_secret && scene.tally.findings.is_empty() {
        let causes = [
            ("absent".into(), wire::send(ABSENT[0], json!({}))),
            ("hidden, invalid input".into(), wire::send(GET_SECRET, json!({}))),
        ];
        compare(scene, &causes, None)?;
    }
    Ok(())
}

fn compare(
    scene: &mut Scene,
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
    let differences = comparison.run(scene.seed, |cause| {
        let (name, mut request) = causes[cause].clone();
        request["id"] = wire::uuid().into();
        let reply = stop.is_none().then(|| scene.caller.call(&name, &request))?;
        let reply = reply.map_err(|why| stop = Some(why)).ok()?;
        scene.tally.codes.insert(reply.code().into());
        wrong_answer = wrong_answer.take().or_else(|| expect?.judge(&reply));
        Some(reply.exchange())
    });
    scene.tally.cases += causes.len() as u64;
    scene.tally.findings.extend(differences);
    scene.tally.findings.extend(wrong_answer);
    stop.map_or(Ok(()), Err)
}
