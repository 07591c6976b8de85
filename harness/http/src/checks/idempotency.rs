//! `idempotency`: one key has one effect, and its answer is for one user.
//!
//! The Idempotency-Key draft has no MUST on outcomes, so only a second effect or another user's
//! answer fails. A key left in progress, or a changed body that gets the first answer, warns.

mod effects;

use std::sync::{Barrier, LazyLock};
use std::time::Duration;

use regex::Regex;
use wirefault_core::contract::wait;
use wirefault_core::{Finding, Tally};

use self::effects::Meter;
use super::derived;
use crate::compose::Nonce;
use crate::contract::change::{Change, Fault, Part, Place};
use crate::contract::{Idempotency, Route};
use crate::tester::{Changes, Probe, Reply, Tester};

const RACERS: usize = 6;
const RACES: usize = 5;
/// How long a queued write gets to land, and a key to leave its progress.
const PAUSE: Duration = Duration::from_millis(600);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    Replay,
    Race,
    ChangedBody,
    OtherUser,
    AfterRefusal,
}

/// What a trial found: `None` if the key was kept to.
type Found = Result<Option<Finding>, String>;

pub fn run(
    tester: &mut Tester,
    route: &Route,
    rule: &Idempotency,
    trial: Trial,
) -> Result<Tally, String> {
    let contract = tester.contract();
    let other = contract.users.get(1).filter(|_| !route.is_public).map(|user| user.name.as_str());
    if trial == Trial::OtherUser && other.is_none() {
        return Ok(Tally::ruled_out("the route is public, or the contract has no second user"));
    }
    let mut attempt = |pause| {
        let mut keys = Keys {
            tester,
            route,
            rule,
            pause,
            is_certain: false,
            has_a_case: true,
            changes: Changes::new(),
        };
        let found = match trial {
            Trial::Replay => keys.replay(),
            Trial::Race => keys.race(),
            Trial::ChangedBody => keys.changed_body(),
            Trial::OtherUser => keys.other_user(other.unwrap_or_default()),
            Trial::AfterRefusal => keys.after_refusal(),
        };
        (found, keys.is_certain, keys.has_a_case)
    };
    match attempt(Duration::ZERO) {
        (Ok(None), _, false) => Ok(Tally::ruled_out("no change to the request was refused")),
        (Ok(None), ..) => Ok(Tally::of(None)),
        (Ok(finding), true, _) => Ok(Tally::of(finding)),
        // A write that lands late looks like a second effect, or like none. So again, slowly.
        (first, ..) => match attempt(PAUSE).0? {
            None if trial == Trial::Race && first.is_ok() => {
                Err("a race seemed to have two effects once, and not again".into())
            }
            finding => Ok(Tally::of(finding)),
        },
    }
}

struct Keys<'a> {
    tester: &'a mut Tester,
    route: &'a Route,
    rule: &'a Idempotency,
    /// After each request.
    pause: Duration,
    /// No late write can explain the finding.
    is_certain: bool,
    has_a_case: bool,
    /// What the last request that was measured did to the state.
    changes: Changes,
}

impl<'a> Keys<'a> {
    fn probe(&self, change: &Change, nonce: &Nonce) -> Probe<'a> {
        let (change, nonce) = (change.clone(), Some(nonce.clone()));
        Probe {
            change,
            nonce,
            at: self.rule.at,
            kind: "a request that is sent again with its idempotency key",
            ..Probe::working(self.route)
        }
    }

    fn send(&mut self, probe: &Probe) -> Result<Reply, String> {
        let reply = self.tester.send(probe);
        wait::sleep(self.pause);
        reply
    }

    /// Sends a request that must work, with a new key.
    fn first(&mut self, change: &Change) -> Result<(Probe<'a>, Reply), String> {
        let probe = self.probe(change, &Nonce::fresh());
        let reply = self.send(&Probe { kind: "the working request", ..probe.clone() })?;
        if reply.works() {
            return Ok((probe, reply));
        }
        self.tester.confirm(self.route)?;
        let spent = self.tester.is_spent(self.route, &reply);
        Err(spent.unwrap_or_else(|| {
            format!("{probe} must work with a new key, and got {}", reply.answer)
        }))
    }

    /// Learns how one effect of `change` shows.
    fn meter(&mut self, change: &Change) -> Result<Meter, String> {
        let mut effects = Vec::new();
        for _ in 0..2 {
            let before = self.tester.read_state()?;
            let (_, reply) = self.first(change)?;
            effects.push((self.tester.changes_since(&before)?, reply.answer));
        }
        Ok(Meter::of(&effects[0], &effects[1]))
    }

    /// Sends a probe whose key `first` has used, and tells whether it had an effect.
    fn again(
        &mut self,
        meter: &Meter,
        first: &Reply,
        probe: &Probe,
    ) -> Result<(Reply, bool), String> {
        let before = self.tester.read_state()?;
        let reply = self.send(probe)?;
        self.changes = self.tester.changes_since(&before)?;
        let had_effect = match meter.effects_in(&self.changes) {
            Some(effects) => effects > 0,
            None if !reply.works() => false,
            None => meter.effects_among([&first.answer, &reply.answer])? > 1,
        };
        Ok((reply, had_effect))
    }

    /// With the first answer and the later one side by side.
    fn finding(
        &self,
        observed: &str,
        summary: &str,
        probe: &Probe,
        [first, later]: [&Reply; 2],
    ) -> Option<Finding> {
        let row =
            |name: &str, cell: fn(&Reply) -> String| vec![name.into(), cell(first), cell(later)];
        let heading = ["", "first", "with the same key"].map(String::from).to_vec();
        let mut table = vec![
            heading,
            row("class", |one| one.class.clone()),
            row("body", |one| one.answer.text()),
        ];
        for (name, delta) in self.changes.iter().take(3).filter(|_| observed == "a second effect") {
            let [old, new] = delta.examples.each_ref().map(|values| values.join(", "));
            table.push(vec![name.clone(), old, new]);
        }
        let finding = Finding::new(probe.to_string(), summary, observed)
            .with_table(table)
            .with_command(self.tester.curl(&first.request));
        let wanted = match observed {
            "the first answer" => "a refusal, such as 422",
            "left in progress" => "the first answer again, or a new attempt",
            _ => "one effect for one key, and its answer for one user",
        };
        Some(self.tester.with_evidence(finding, probe, later, wanted))
    }

    fn second_effect(&self, what: &str, probe: &Probe, replies: [&Reply; 2]) -> Found {
        Ok(self.finding(
            "a second effect",
            &format!("{what} had an effect of its own."),
            probe,
            replies,
        ))
    }

    /// The same, unless a plain replay has a second effect too, which its own check reports.
    fn second_effect_after(
        &mut self,
        meter: &Meter,
        what: &str,
        probe: &Probe,
        replies: [&Reply; 2],
    ) -> Found {
        let (plain, first) = self.first(&Change::default())?;
        let found = self.second_effect(what, probe, replies);
        if self.again(meter, &first, &plain)?.1 { Ok(None) } else { found }
    }

    /// A warning if the key is still in progress, by `is_busy`, after two pauses.
    fn left_in_progress(
        &mut self,
        probe: &Probe,
        [first, later]: [&Reply; 2],
        is_busy: impl Fn(&Reply) -> bool,
    ) -> Found {
        let mut later = later.clone();
        for _ in 0..2 {
            if is_busy(&later) {
                wait::sleep(PAUSE);
                later = self.tester.send(probe)?;
            }
        }
        self.is_certain = is_busy(&later);
        let summary =
            "The key stays in progress after its request has ended, so no retry can succeed.";
        let finding = self.finding("left in progress", summary, probe, [first, &later]);
        Ok(finding.filter(|_| self.is_certain).map(Finding::warning))
    }

    fn replay(&mut self) -> Found {
        let meter = self.meter(&Change::default())?;
        let (probe, first) = self.first(&Change::default())?;
        let mut last = first.clone();
        // With another key in between, as a server may remember only the last one.
        for is_after_another in [false, false, true] {
            if is_after_another {
                self.first(&Change::default())?;
            }
            let (reply, had_effect) = self.again(&meter, &first, &probe)?;
            if had_effect {
                return self.second_effect(
                    "The same request with the same key",
                    &probe,
                    [&first, &reply],
                );
            }
            last = reply;
        }
        self.left_in_progress(&probe, [&first, &last], says_in_progress)
    }

    fn race(&mut self) -> Found {
        let meter = self.meter(&Change::default())?;
        for _ in 0..RACES {
            let (probe, before) =
                (self.probe(&Change::default(), &Nonce::fresh()), self.tester.read_state()?);
            let replies = self.send_at_once(&probe)?;
            let winners: Vec<_> = replies.iter().filter(|reply| reply.works()).collect();
            let by_answers = meter.effects_among(winners.iter().map(|reply| &reply.answer));
            self.changes = self.tester.changes_since(&before)?;
            let by_state = meter.effects_in(&self.changes);
            if by_state.map_or_else(|| by_answers.clone(), Ok)? > 1 {
                self.is_certain = by_answers.is_ok_and(|effects| effects > 1);
                let first = winners.first().copied().unwrap_or(&replies[0]);
                let other =
                    winners.iter().copied().find(|other| other.answer.body != first.answer.body);
                let what = format!("More than one of {RACERS} requests at once with one key");
                return self.second_effect(
                    &what,
                    &probe,
                    [first, other.or(winners.last().copied()).unwrap_or(first)],
                );
            }
            let first = winners.first().copied().unwrap_or(&replies[0]);
            let (retry, had_effect) =
                match winners.is_empty() && by_state.is_none_or(|effects| effects == 0) {
                    true => (self.send(&probe)?, false),
                    false => self.again(&meter, first, &probe)?,
                };
            if had_effect {
                return self.second_effect("A retry after a race", &probe, [first, &retry]);
            }
            let is_busy = |reply: &Reply| {
                says_in_progress(reply) || winners.is_empty() && reply.answer.status == 409
            };
            if let Some(finding) = self.left_in_progress(&probe, [first, &retry], is_busy)? {
                return Ok(Some(finding));
            }
        }
        Ok(None)
    }

    fn send_at_once(&mut self, probe: &Probe) -> Result<Vec<Reply>, String> {
        let (request, start, client) =
            (self.tester.request(probe)?, Barrier::new(RACERS), &self.tester.api.client);
        let outcomes = std::thread::scope(|scope| {
            let race = || {
                start.wait();
                client.send(&request)
            };
            [(); RACERS]
                .map(|()| scope.spawn(race))
                .map(|racer| racer.join().expect("sending does not panic"))
        });
        wait::sleep(self.pause);
        let judged = |outcome| {
            let reply = self.tester.receive(probe, request.clone(), outcome)?;
            self.tester.judge(probe, &reply, false);
            Ok(reply)
        };
        outcomes.into_iter().map(judged).collect()
    }

    fn changed_body(&mut self) -> Found {
        let changed = self.rule.changed.as_ref().expect("the check exists only with it");
        let (meter, meter_of_changed) = (self.meter(&Change::default())?, self.meter(changed)?);
        let (probe, first) = self.first(&Change::default())?;
        let other = Probe { change: changed.clone(), ..probe.clone() };
        let (reply, had_effect) = self.again(&meter_of_changed, &first, &other)?;
        if had_effect {
            return self.second_effect("Another body with the same key", &other, [&first, &reply]);
        }
        if let (retry, true) = self.again(&meter, &first, &probe)? {
            return self.second_effect(
                "The first body, sent again after another,",
                &probe,
                [&first, &retry],
            );
        }
        let summary = "Another body with the same key gets a success, so its sender believes in a change that was not made.";
        Ok(self
            .finding("the first answer", summary, &other, [&first, &reply])
            .filter(|_| reply.works())
            .map(Finding::warning))
    }

    fn other_user(&mut self, name: &str) -> Found {
        let same_body = Change { user: Some(name.into()), ..Change::default() };
        let own_body = self
            .route
            .works_for
            .iter()
            .map(|(change, _)| change)
            .find(|change| change.user == same_body.user);
        let change = own_body.unwrap_or(&same_body);
        let meter = self.meter(change)?;
        // Where each user counts their own IDs, this keeps two of them from being equal twice.
        if !self.pause.is_zero() {
            self.first(&Change::default())?;
        }
        let (probe, first) = self.first(&Change::default())?;
        let summary = format!("With the first user's key, {name} gets that user's answer.");
        // A server that compares bodies gives the answer away only for the very same one.
        if *change != same_body {
            let same = Probe { change: same_body.clone(), ..probe.clone() };
            let is_refused_otherwise =
                !self.send(&self.probe(&same_body, &Nonce::fresh()))?.works();
            let (reply, had_effect) = self.again(&meter, &first, &same)?;
            if reply.works()
                && (is_refused_otherwise || !had_effect && reply.answer.body == first.answer.body)
            {
                return Ok(self.finding(
                    "another user's answer",
                    &summary,
                    &same,
                    [&first, &reply],
                ));
            }
        }
        let (probe, first) =
            if *change == same_body { (probe, first) } else { self.first(&Change::default())? };
        let other = Probe { change: change.clone(), ..probe.clone() };
        let (reply, had_effect) = self.again(&meter, &first, &other)?;
        if reply.works() && !had_effect {
            return Ok(self.finding("another user's answer", &summary, &other, [&first, &reply]));
        }
        let meter = self.meter(&Change::default())?;
        match self.again(&meter, &first, &probe)? {
            (retry, true) => self.second_effect_after(
                &meter,
                "A retry after another user took the key",
                &probe,
                [&first, &retry],
            ),
            _ => Ok(None),
        }
    }

    fn after_refusal(&mut self) -> Found {
        let meter = self.meter(&Change::default())?;
        // A server may refuse every key that it has seen, which is not to leave one in progress.
        let (probe, _) = self.first(&Change::default())?;
        let duplicate = self.send(&probe)?;
        self.has_a_case = false;
        for change in self.refusals() {
            let nonce = Nonce::fresh();
            let (wrong, right) =
                (self.probe(&change, &nonce), self.probe(&Change::default(), &nonce));
            let refusal = self.send(&Probe { kind: derived::kind_of(&change), ..wrong.clone() })?;
            if !refusal.answer.is_refusal() {
                continue;
            }
            self.has_a_case = true;
            let again = self.send(&wrong)?;
            let is_busy = |reply: &Reply| {
                let is_new = ![&refusal.class, &duplicate.class].contains(&&reply.class);
                reply.class != refusal.class
                    && (says_in_progress(reply) || is_new && reply.answer.status == 409)
            };
            if let Some(finding) = self.left_in_progress(&wrong, [&refusal, &again], is_busy)? {
                return Ok(Some(finding));
            }
            let retry = self.send(&right)?;
            let found = match retry.works() {
                true => match self.again(&meter, &retry, &right)? {
                    (reply, true) => self.second_effect_after(
                        &meter,
                        "A second retry after a refusal",
                        &right,
                        [&retry, &reply],
                    )?,
                    _ => None,
                },
                false => self.left_in_progress(&right, [&refusal, &retry], |reply| {
                    reply.class != refusal.class && says_in_progress(reply)
                })?,
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Changes that may be refused at different depths: by a parser, by validation, by the handler.
    fn refusals(&self) -> Vec<Change> {
        let working = &self.route.working;
        let declared = self.route.fails.iter().flat_map(|declared| &declared.changes);
        let declared =
            declared.filter(|change| change.user.is_none() && !self.route.takes_a_password());
        let members = [Part::Json, Part::Form].into_iter();
        let members = members
            .flat_map(|part| working.members(part).map(move |(name, _)| Place::of(part, name)));
        let malformed = working.part(Part::Json).map(|_| Change::of(Fault::MalformedJson));
        declared
            .take(3)
            .cloned()
            .chain(members.take(3).map(Change::removing))
            .chain(malformed)
            .collect()
    }
}

fn says_in_progress(reply: &Reply) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i-u)progress|processing|in[-_ ]?flight|outstanding|pending|concurrent")
            .expect("valid")
    });
    matches!(reply.answer.status, 409 | 423 | 425) && WORDS.is_match(&reply.answer.text())
}
