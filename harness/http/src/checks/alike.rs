//! `alike`: a caller cannot tell several causes of one answer apart.

use std::collections::BTreeMap;

use wirefault_core::{Certainty, Difference, Finding, Samples, Tally};

use super::likeness::{self, Digests, HEADER_ORDER, LARGEST_BODY_KIB, NOT_COMPARED, STATUS};
use super::{Outcome, fails};
use crate::contract::{Class, Declared, Route};
use crate::tester::{Probe, Reply, Tester};

/// The advice where the causes look alike, but are not of the declared class.
pub const IN_ANOTHER_CLASS: &str = "The causes do look alike. If their answer is the intended one, write its class after `alike.`.";
pub(super) const ROUNDS: usize = 6;
/// Enough to see a lockout after ten failed logins.
pub(super) const ROUNDS_WITH_A_PASSWORD: usize = 13;
/// Until then, a suspected difference gets further rounds, so many at a time.
const MOST_ROUNDS: usize = 48;
const FURTHER_ROUNDS: usize = 7;

pub fn run(tester: &mut Tester, route: &Route, declared: &Declared) -> Result<Outcome, String> {
    let Declared { class, at, changes } = declared;
    let probes: Vec<_> =
        changes.iter().map(|change| Probe::declared(route, change, class, *at)).collect();
    let echoes = likeness::echoes(&tester.contract(), &probes);
    let rounds = if route.takes_a_password() { ROUNDS_WITH_A_PASSWORD } else { ROUNDS };
    let mut comparison = Comparison::new(probes, echoes, Some(class));
    comparison.sample(tester, rounds)?;
    let mut outcome = comparison.outcome(tester);
    if route.works_for.is_empty() && tester.contract().sender(route).is_some() {
        outcome.tally.merge(Tally::note("no `works_for` shows that the hidden thing exists"));
    }
    Ok(outcome)
}

pub(super) struct Comparison<'a> {
    probes: Vec<Probe<'a>>,
    class: Option<&'a Class>,
    /// Every answer: a lockout that only one cause meets is a difference.
    all: Samples,
    /// The answers of the class: a lockout that all causes meet must not hide a difference in those.
    usual: Samples,
    /// For each cause, its first answer of each class.
    replies: Vec<BTreeMap<String, Reply>>,
    digests: Digests,
}

impl<'a> Comparison<'a> {
    /// Without a `class`, any answer but a lockout is a usual one.
    pub fn new(probes: Vec<Probe<'a>>, echoes: Vec<Vec<String>>, class: Option<&'a Class>) -> Self {
        Self {
            replies: vec![BTreeMap::new(); probes.len()],
            probes: probes.into_iter().map(|probe| Probe { waits: false, ..probe }).collect(),
            class,
            all: Samples::new(echoes.clone()),
            usual: Samples::new(echoes),
            digests: Digests::default(),
        }
    }

    fn fewest_usual(&self) -> usize {
        self.usual.counts().min().unwrap_or(0)
    }

    fn is_usual(&self, tester: &Tester, reply: &Reply) -> bool {
        match self.class {
            Some(class) => reply.is_of(class, &tester.api.contract),
            None => !matches!(reply.answer.status, 423 | 429),
        }
    }

    pub fn sample(&mut self, tester: &mut Tester, fewest_rounds: usize) -> Result<(), String> {
        for round in 1..=MOST_ROUNDS {
            let mut put_off = Vec::new();
            for cause in self.all.next_order() {
                let probe = &self.probes[cause];
                // A read of `state` with the right password would reset the count of wrong ones.
                let is_watched = round == 1 && probe.change.fault.is_none();
                let reply =
                    if is_watched { tester.send_watched(probe) } else { tester.send(probe) }?;
                let is_usual = self.is_usual(tester, &reply);
                if is_usual && reply.answer.body.len() > LARGEST_BODY_KIB << 10 {
                    return Err(format!(
                        "the answer to {probe} is over the {LARGEST_BODY_KIB} KiB that are compared"
                    ));
                }
                put_off.extend(
                    (!is_usual && reply.answer.asks_to_wait()).then(|| reply.answer.clone()),
                );
                self.add(cause, reply, is_usual);
            }
            let is_due =
                round >= fewest_rounds && (round - fewest_rounds).is_multiple_of(FURTHER_ROUNDS);
            let is_all_put_off = put_off.len() == self.probes.len();
            if !is_due && !is_all_put_off {
                continue;
            }
            let [all, usual] =
                [&self.all, &self.usual].map(|samples| certainty(&samples.differences()));
            if all.max(usual) == Some(Certainty::Confirmed) {
                break;
            }
            let wants_usual = usual.is_some() || self.fewest_usual() < ROUNDS;
            let has_waited = is_all_put_off && wants_usual && {
                // Answers that are the same so far are not worth a long wait.
                let is_short = put_off[0].retry_after().unwrap_or_default() <= tester.api.timeout;
                (is_short || usual.is_some() || self.fewest_usual() == 0)
                    && tester.wait_out(&put_off[0], 0)
            };
            let may_get_usual = wants_usual && (has_waited || !is_all_put_off);
            if round >= fewest_rounds && all.is_none() && !may_get_usual {
                break;
            }
        }
        Ok(())
    }

    fn add(&mut self, cause: usize, mut reply: Reply, is_usual: bool) {
        // An answer of another class is wrong whatever its end holds.
        reply.answer.body.truncate(LARGEST_BODY_KIB << 10);
        let is_lockout = !is_usual && reply.answer.is_error();
        let exchange = self.digests.exchange(&reply, is_lockout);
        self.all.add(cause, &exchange);
        if is_usual {
            self.usual.add(cause, &exchange);
        }
        self.replies[cause].entry(reply.class.clone()).or_insert(reply);
    }

    /// For each cause, its first answer of each class.
    pub fn first_replies(&self) -> impl Iterator<Item = (&Probe<'a>, &Reply)> {
        self.replies
            .iter()
            .zip(&self.probes)
            .flat_map(|(own, probe)| own.values().map(move |reply| (probe, reply)))
    }

    pub fn outcome(&self, tester: &Tester) -> Outcome {
        let mut outcome = Outcome::default();
        let replies = || self.first_replies();
        if let Some(reason) = replies().find_map(|(probe, reply)| {
            tester
                .is_spent(probe.route, reply)
                .filter(|_| !self.is_usual(tester, reply) && self.fewest_usual() == 0)
        }) {
            return Tally::unproven(reason).into();
        }
        // Where a lockout has ended the usual answers, few of them must do.
        let (usual, all) = (self.usual.differences(), self.all.differences());
        let likely = usual.iter().filter(|difference| difference.certainty >= Certainty::Likely);
        let confirmed =
            all.iter().filter(|difference| difference.certainty == Certainty::Confirmed);
        let mut differences: Vec<_> = likely.collect();
        if differences.is_empty() {
            differences.extend(confirmed);
        }
        for difference in differences {
            let finding = self.finding(tester, difference);
            let is_success = |cause: &usize| {
                self.replies[*cause].values().any(|reply| reply.answer.is_success())
            };
            match difference.causes.iter().any(is_success) {
                true => outcome.tally.add(finding),
                false => outcome.if_it_works.push(finding),
            }
        }
        if certainty(&all) == Some(Certainty::Confirmed)
            || certainty(&usual) >= Some(Certainty::Likely)
        {
            return outcome;
        }

        let is_lockout = |probe: &Probe, reply: &Reply| {
            let is_shared = self.replies.iter().all(|own| own.contains_key(&reply.class));
            reply.answer.asks_to_wait()
                || probe.route.takes_a_password()
                    && reply.answer.is_refusal()
                    && is_shared
                    && self.usual.counts().any(|count| count > 0)
        };
        let wrong = replies()
            .find(|(probe, reply)| !self.is_usual(tester, reply) && !is_lockout(probe, reply));
        match (wrong, self.class) {
            (Some((probe, reply)), Some(class)) => {
                fails::wrong_class(tester, probe, reply, class, Some(IN_ANOTHER_CLASS))
            }
            _ if self.fewest_usual() == 0 || !usual.is_empty() && self.fewest_usual() < 4 => {
                let route = &self.probes[0].route.key;
                Tally::unproven(format!(
                    "a lockout on {route} leaves too few answers to compare; relax it for the test"
                ))
                .into()
            }
            _ => {
                let usual = replies().filter(|(_, reply)| self.is_usual(tester, reply));
                let mut tally: Tally =
                    usual.map(|(_, reply)| Tally::answered(&reply.class)).collect();
                let skipped = [format!("the headers {}", NOT_COMPARED.join(", "))];
                let ignored = [self.usual.varying_fields(), skipped.into()].concat();
                tally.merge(Tally::note(format!("not compared: {}", ignored.join(", "))));
                tally.into()
            }
        }
    }

    /// The two answers side by side, field by field.
    fn finding(&self, tester: &Tester, difference: &Difference) -> Finding {
        let mut difference = difference.clone();
        // Where the status differs so does much else, and one header more changes their order.
        let fields = &mut difference.fields;
        if fields.iter().any(|[field, ..]| field == STATUS) {
            fields.retain(|[field, ..]| field == STATUS);
        } else if fields.len() > 1 {
            fields.retain(|[field, ..]| field != HEADER_ORDER);
        }
        let probes = difference.causes.map(|cause| &self.probes[cause]);
        let finding = difference.finding(probes.map(|probe| probe.change.to_string()));
        let commands = difference.causes.map(|cause| {
            let reply = self.replies[cause].values().next().expect("each cause was sent");
            tester.curl(&reply.request)
        });
        let finding = finding.in_contract(tester.lines(probes[0].at));
        commands.into_iter().fold(finding, Finding::with_command).saving(&tester.whole_check())
    }
}

fn certainty(differences: &[Difference]) -> Option<Certainty> {
    differences.iter().map(|difference| difference.certainty).max()
}
