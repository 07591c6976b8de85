//! Checks that refusals with different causes look alike. Each case is one cause.

use serde_json::Value;

use super::Work;
use crate::engine::collapse::{self, Difference, View};
use crate::engine::{Finding, Tally};
use crate::mwp::server::bench::{Bench, Played};
use crate::mwp::server::case::{Case, Step};
use crate::mwp::server::expect::Expected;
use crate::mwp::world::Role;
use crate::transport::trace::readable;

const PHASE: &str = "handshake step";
/// Shorter strings of a request are common words, and could mask a server's own.
const SHORTEST_ECHO: usize = 16;

pub(super) fn signatures(mut work: Work) -> Tally {
    // Whether the catalogue's faults get the right code is for the classification checks to say.
    for step in work.cases.iter_mut().flat_map(|case| &mut case.steps) {
        if let Step::Send(send) = step
            && send.stage.is_some_and(|stage| stage.collapses())
        {
            send.expect = vec![Expected::Rejected];
        }
    }
    compare(&work, "A caller can tell why its Command was refused.", |_, _| false)
}

pub(super) fn groups(work: Work) -> Tally {
    compare(&work, "A caller can tell whether a Group exists.", |_, _| false)
}

/// Refusing at another step only warns, and so does whatever else differs beside it outside the error itself.
pub(super) fn handshakes(work: Work) -> Tally {
    compare(&work, "A caller can tell why its handshake was refused.", |difference, all| {
        all.iter().any(|other| other.field == PHASE) && !difference.field.starts_with("error")
    })
}

fn compare(
    work: &Work,
    summary: &str,
    only_warns: fn(&Difference, &[Difference]) -> bool,
) -> Tally {
    let Work { server, cases, .. } = work;
    Bench::around(server, work.slot, |bench| {
        bench.tap.looks_closely = true;
        let was_known = bench.tap.closes_late;
        let (mut tally, mut differences) = observe(bench, work);
        if bench.tap.closes_late && !was_known {
            // Until we knew, a late close was taken for a connection that stays open.
            (tally, differences) = observe(bench, work);
        }
        let names: Vec<_> = cases.iter().map(|case| case.name.as_str()).collect();
        for difference in &differences {
            let pair: [&Case; 2] = difference.pair.map(|cause| &cases[cause]);
            let finding: Finding =
                difference.finding(summary, &names).saving(pair[0]).saving(pair[1]);
            tally.findings.push(if only_warns(difference, &differences) {
                finding.warning()
            } else {
                finding
            });
        }
        Tally { cases: tally.cases.min(cases.len() as u64), ..tally }
    })
}

fn observe(bench: &mut Bench, work: &Work) -> (Tally, Vec<Difference>) {
    let session_key = &work.server.cast.agent(work.slot, Role::Worker).keys[0].id;
    let mut tally = Tally::default();
    let differences = collapse::compare(work.cases.len(), work.job.seed, |cause| {
        let case = &work.cases[cause];
        let played = bench.play(case)?;
        let is_clean = played.tally.cases > 0 && played.tally.findings.is_empty();
        let view = is_clean.then(|| view_of(&played, session_key));
        if let Some(None) = view {
            tally.unproven.insert(format!(
                "{}: what followed the refusal could not be seen in time",
                case.name
            ));
        }
        tally.merge(played.tally);
        view.flatten()
    });
    (tally, differences)
}

fn view_of(played: &Played, session_key: &str) -> Option<View> {
    let seen = played.observation.as_ref().filter(|seen| !seen.timed_out)?;
    let mut echoes = vec![("keyId", session_key)];
    identifiers("", &seen.request.value, &mut echoes);
    let mut view = View::masking(echoes).with_times_of(&seen.request.value.to_string());
    view.set(PHASE, seen.request.value["phase"].as_str().unwrap_or_default());
    for (index, frame) in seen.frames.iter().enumerate() {
        let field = if index == 0 { String::new() } else { format!("frame {}", index + 1) };
        match frame.json.as_ref().filter(|_| !frame.is_binary) {
            Some(json) => view.add_json(&field, json),
            None => view.set(&format!("frame {} (raw)", index + 1), &readable(&frame.bytes)),
        }
    }
    view.set(
        "connection",
        &match &seen.close {
            None => "stays open".into(),
            Some(close) => close.code.map_or("ends without a Close frame".into(), |code| {
                format!("closes with {code} {}", close.reason)
            }),
        },
    );
    Some(view)
}

/// Each long string of a request, with the name of its member.
pub(super) fn identifiers<'a>(
    name: &'a str,
    value: &'a Value,
    found: &mut Vec<(&'a str, &'a str)>,
) {
    match value {
        // Times are compared as such.
        Value::String(text) if text.len() >= SHORTEST_ECHO && !name.ends_with("At") => {
            found.push((name, text))
        }
        Value::Array(items) => items.iter().for_each(|item| identifiers(name, item, found)),
        Value::Object(members) => {
            members.iter().for_each(|(name, member)| identifiers(name, member, found))
        }
        _ => {}
    }
}
