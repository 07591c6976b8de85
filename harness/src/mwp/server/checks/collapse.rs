//! Checks that refusals with different causes look alike. Each case is one cause.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::analysis::collapse;
use wirefault_core::support::interrupt;
use wirefault_core::{Exchange, Finding, Tally};

use super::Work;
use crate::mwp::server::case::{Case, Step};
use crate::mwp::server::case_runner::CaseRunner;
use crate::mwp::server::connection::Connection;
use crate::mwp::server::expect::Expected;
use crate::mwp::server::observation::{Evidence, Observation};
use crate::mwp::world::Role;

const CODE: &str = "error.code";
const CONNECTION: &str = "connection";
/// A difference takes several times as long to confirm as none, and the rest most likely share its cause.
const MOST_FAILING_COMPARISONS: usize = 3;
const MOST_WATCHED_CONNECTIONS: usize = 16;
const FIRST_LISTENING: Duration = Duration::from_millis(100);
const WHY_REFUSED: &str = "A caller can tell why its Command was refused.";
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
    compare(&work, Rule { summary: WHY_REFUSED, ..Rule::STRICT })
}

/// A server may end the session whose key is revoked, which tells its holder little.
pub(super) fn revocation(work: Work) -> Tally {
    let only_warns = |difference: &Finding, all: &[Finding]| {
        let tells_reason = ["error.message", "error.details"]
            .iter()
            .any(|field| difference.case.starts_with(field));
        all.iter().any(|other| other.case == CONNECTION) && !tells_reason
    };
    let is_compared = |seen: &Observation| {
        seen.evidence == Evidence::Refusal
            && !matches!(seen.answer.code(), Some("AUTH_STALE_SESSION" | "AUTH_REQUIRED"))
    };
    compare(&work, Rule { summary: WHY_REFUSED, only_warns, is_compared })
}

pub(super) fn groups(work: Work) -> Tally {
    compare(&work, Rule { summary: "A caller can tell whether a Group exists.", ..Rule::STRICT })
}

/// Refusing at another step only warns, and so does whatever else differs beside it outside the error itself.
pub(super) fn handshakes(work: Work) -> Tally {
    let only_warns = |difference: &Finding, all: &[Finding]| {
        all.iter().any(|other| other.case == PHASE) && !difference.case.starts_with("error")
    };
    compare(
        &work,
        Rule {
            summary: "A caller can tell why its handshake was refused.",
            only_warns,
            ..Rule::STRICT
        },
    )
}

#[derive(Clone, Copy)]
struct Rule {
    summary: &'static str,
    /// Takes a difference, and all that were found with it.
    only_warns: fn(&Finding, &[Finding]) -> bool,
    is_compared: fn(&Observation) -> bool,
}

impl Rule {
    const STRICT: Self = Self { summary: "", only_warns: |_, _| false, is_compared: |_| true };
}

/// Causes that must look alike.
struct Comparison<'a> {
    cases: Vec<&'a Case>,
    tally: Tally,
    /// Connections that were given up while the server could still react on them.
    watched: Vec<Connection>,
    /// If it has: at most how long after a request of these cases.
    reacts_within: Option<Duration>,
}

/// Observing each cause until nothing more can follow would take minutes. So all are first observed
/// without waiting, and only a server that then reacts late is observed again with a wait.
fn compare(work: &Work, rule: Rule) -> Tally {
    let mut comparisons: Vec<Comparison> = Vec::new();
    for case in &work.cases {
        match comparisons.iter_mut().find(|known| known.cases[0].comparison == case.comparison) {
            Some(known) => known.cases.push(case),
            None => comparisons.push(Comparison {
                cases: vec![case],
                tally: Tally::default(),
                watched: Vec::new(),
                reacts_within: None,
            }),
        }
    }
    // A late close shows only on the session that is open at the end, so the plainest causes come
    // first and are sent again last, and those that share that session come just before.
    comparisons
        .sort_by_key(|one| (one.cases[0].comparison.is_some(), !one.cases[0].replaces_session()));
    work.around(|runner| {
        runner.recorder.looks_closely = true;
        let mut observer = Observer { runner, work, rule, failing: 0, watched: 0 };
        for comparison in &mut comparisons {
            observer.compare(comparison, &comparison.cases.clone());
        }
        if let [plainest, _, ..] = &mut comparisons[..]
            && plainest.tally.findings.is_empty()
            && !plainest.cases.iter().any(|case| case.replaces_session())
        {
            plainest
                .cases
                .iter()
                .for_each(|case| drop(observer.observe(case, &mut plainest.tally)));
        }
        observer.await_late_reactions(&mut comparisons);
        for comparison in comparisons.iter_mut().filter(|one| one.tally.findings.is_empty()) {
            observer.compare_with_waiting(comparison);
            // With waiting, one difference already takes as long to confirm as the whole check.
            if !comparison.tally.findings.is_empty() {
                break;
            }
        }
        let counted = |Comparison { tally, cases, .. }| Tally {
            cases: tally.cases.min(cases.len() as u64),
            ..tally
        };
        comparisons.into_iter().map(counted).collect()
    })
}

struct Observer<'a, 'b> {
    runner: &'a mut CaseRunner<'b>,
    work: &'a Work<'a>,
    rule: Rule,
    failing: usize,
    watched: usize,
}

impl Observer<'_, '_> {
    /// `None` if it was not refused as its case expects; `tally` then says why.
    fn observe(&mut self, case: &Case, tally: &mut Tally) -> Option<Observation> {
        let result = self.runner.run_case(case)?;
        let is_clean = result.tally.cases > 0 && result.tally.findings.is_empty();
        tally.merge(result.tally);
        let seen = result.observation.filter(|_| is_clean)?;
        if seen.timed_out {
            tally.unproven.insert(format!(
                "{}: what followed the refusal could not be seen in time",
                case.name
            ));
        }
        (!seen.timed_out && (self.rule.is_compared)(&seen)).then_some(seen)
    }

    fn compare(&mut self, comparison: &mut Comparison, cases: &[&Case]) {
        let Comparison { tally, watched, .. } = comparison;
        if self.failing >= MOST_FAILING_COMPARISONS {
            tally.notes.insert(format!("no further causes are compared once {MOST_FAILING_COMPARISONS} comparisons have failed"));
            return;
        }
        if cases.len() < 2 {
            return cases.iter().for_each(|case| drop(self.observe(case, tally)));
        }
        let Work { server, job, lane, .. } = self.work;
        let session_key = &server.private_world.agent(*lane, Role::Worker).keys[0].id;
        let mut is_watched = vec![false; cases.len()];
        let differences = collapse::Comparison {
            summary: self.rule.summary,
            causes: cases.iter().map(|case| case.name.as_str()).collect(),
            cases: cases.iter().map(|case| json!(case)).collect(),
            // A named comparison is one of many, so it says no more than it must.
            decisive_field: cases[0].comparison.as_ref().map(|_| CODE),
        }
        .run(job.seed, |cause| {
            let seen = self.observe(cases[cause], tally)?;
            if self.watched < MOST_WATCHED_CONNECTIONS
                && !std::mem::replace(&mut is_watched[cause], true)
            {
                self.watched += usize::from(self.runner.spent.is_some());
                watched.extend(self.runner.spent.take());
            }
            Some(exchange_of(&seen, session_key))
        });
        for difference in &differences {
            let mut finding = difference.clone();
            if let Some(name) = &cases[0].comparison {
                finding.case = format!("{name}: {}", finding.case);
            }
            tally
                .findings
                .push(finding.warning_if((self.rule.only_warns)(difference, &differences)));
        }
        self.failing += usize::from(!tally.findings.is_empty());
    }

    /// Listens on every connection on which the server may yet react, for one grace period in all.
    fn await_late_reactions(&mut self, comparisons: &mut [Comparison]) {
        let (mut shared, end) = (self.runner.take_unsettled(), self.runner.recorder.pace.grace());
        let recorder = &mut self.runner.recorder;
        let mut on_shared = recorder.pace.reacts_within.take();
        let mut listen = |connections: &mut Vec<Connection>, within: &mut Option<Duration>| {
            connections.retain_mut(|connection| connection.look_for_late_reaction(recorder));
            *within = recorder.pace.reacts_within.take().max(*within);
            !connections.is_empty() && within.is_none()
        };
        let wait = || {
            let mut is_waiting = true;
            while is_waiting && Instant::now() < end && !interrupt::requested() {
                is_waiting = listen(&mut shared, &mut on_shared);
                for Comparison { watched, reacts_within, .. } in comparisons.iter_mut() {
                    is_waiting |= listen(watched, reacts_within);
                }
            }
        };
        match self.work.job.turn {
            Some(turn) => turn.pass_while(wait),
            None => self.work.job.while_waiting(wait),
        }
        for comparison in comparisons {
            comparison.watched.clear();
            comparison.reacts_within = comparison.reacts_within.max(on_shared);
        }
    }

    /// Finds a wait that is long enough for the late reaction, and compares again with it.
    fn compare_with_waiting(&mut self, comparison: &mut Comparison) {
        let Some(bound) = comparison.reacts_within.filter(|_| comparison.cases.len() > 1) else {
            return;
        };
        let longest = self.runner.recorder.pace.grace_period();
        // What we heard may have been a reaction to another check's outage, with our own yet to come.
        let bound = if self.work.job.turn.is_some() { longest } else { bound };
        let mut period = FIRST_LISTENING;
        while self.failing < MOST_FAILING_COMPARISONS {
            let pace = &mut self.runner.recorder.pace;
            (pace.listens_for, pace.reacts_within) = (Some(period), None);
            let mut by_reaction = BTreeMap::<_, Vec<_>>::new();
            for &case in &comparison.cases {
                if let Some(seen) = self.observe(case, &mut comparison.tally) {
                    by_reaction
                        .entry((seen.frames.len(), seen.close.is_some()))
                        .or_default()
                        .push(case);
                }
            }
            if let Some(delay) = self.runner.recorder.pace.reacts_within {
                self.runner.recorder.pace.listens_for =
                    Some(longest.min(delay * 3 / 2) + FIRST_LISTENING / 2);
                // Where reactions differ at a glance, two causes of each kind are enough to confirm it.
                let each = if by_reaction.len() > 1 { 2 } else { usize::MAX };
                let cases: Vec<_> = by_reaction
                    .into_values()
                    .flat_map(|cases| cases.into_iter().take(each))
                    .collect();
                return self.compare(comparison, &cases);
            }
            if period >= bound.min(longest) {
                return;
            }
            period = longest.min(period * 4);
        }
    }
}

fn exchange_of(seen: &Observation, session_key: &str) -> Exchange {
    let request = &seen.request.value;
    let mut echoes = vec![("keyId", session_key)];
    identifiers("", request, &mut echoes);
    let connection = match &seen.close {
        None => "stays open".into(),
        Some(close) => close.code.map_or("ends without a Close frame".into(), |code| {
            format!("closes with {code} {}", close.reason)
        }),
    };
    let mut exchange = Exchange::default()
        .also_sent(request.to_string())
        .with_field(PHASE, request["phase"].as_str().unwrap_or_default())
        .with_field(CONNECTION, connection);
    for (frame, number) in seen.frames.iter().zip(1..) {
        exchange = exchange.also_received(&frame.bytes[..]);
        if frame.is_binary {
            exchange = exchange.with_field(format!("frame {number} (type)"), "binary");
        }
    }
    if let Some((name, payload)) = &seen.control_frame {
        exchange = exchange.with_field(*name, &payload[..]);
    }
    // A SUBSCRIBE is the one request that other Events than its receipt can answer.
    if request["groups"].as_array().is_some_and(|groups| groups.len() > 1) {
        let events = if seen.has_events { "Events come" } else { "no Event comes" };
        exchange = exchange.with_field("replay", events);
    }
    echoes.into_iter().fold(exchange, |exchange, (role, value)| exchange.may_echo(role, value))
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
