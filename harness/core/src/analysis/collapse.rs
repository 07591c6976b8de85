//! Decides whether a caller can tell causes apart by anything that it can see.
//!
//! Each cause is observed several times, interleaved. Two causes differ if some feature of a field (its
//! value, its length or one of its words) shows in every observation of one and in none of the other.
//! Whatever varies by itself, such as a trace ID, therefore never counts, and cannot hide a word beside it.
//! Times are compared apart from the words around them, and count only if they are not derived from the
//! clock or the request.

mod features;
mod samples;
mod sketch;
mod times;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use hmac_sha256::Hash as Sha256;
use serde_json::Value;

use self::features::Seen;
pub use self::samples::{Certainty, Difference, Samples};
use self::view::View;
use crate::check::{Exchange, Finding, Job, Tally};

const FIRST_ROUNDS: usize = 3;
/// Further rounds for a pair that seems to differ. A coin toss survives them all once in 30 million times.
const CONFIRMING_ROUNDS: usize = 10;

/// Shows that a caller cannot tell the named `causes` of a refusal apart.
///
/// `observe` provokes the cause with that index, and is called several times for each, in a random
/// order. Whatever varies by itself, such as a trace ID or the time, does not count. An `Err` says
/// why the refusal could not be seen, and leaves the check unproven.
pub fn compare_causes(
    job: &Job,
    causes: &[&str],
    mut observe: impl FnMut(usize) -> Result<Exchange, String>,
) -> Tally {
    if causes.len() < 2 {
        return Tally::unproven("there are fewer than two causes to compare");
    }
    let mut tally = Tally { cases: causes.len() as u64, ..Tally::default() };
    let comparison = Comparison::new("A caller can tell why it was refused.", causes.to_vec());
    tally.findings = comparison.run(job.seed, |cause| {
        observe(cause)
            .map_err(|why| tally.unproven.insert(format!("{}: {why}", causes[cause])))
            .ok()
    });
    tally
}

/// Causes that must look alike.
pub struct Comparison<'a> {
    /// What a caller learns if they do not.
    pub summary: &'a str,
    pub causes: Vec<&'a str>,
    /// The case of each cause, as `replay` reads it; or none.
    pub cases: Vec<Value>,
    /// Where this field differs, so does much else, and it alone is reported.
    pub decisive_field: Option<&'a str>,
}

impl<'a> Comparison<'a> {
    pub fn new(summary: &'a str, causes: Vec<&'a str>) -> Self {
        Self { summary, causes, cases: Vec::new(), decisive_field: None }
    }

    /// A finding for each field that depends on the cause, with that field's name as its `case`.
    ///
    /// `observe` gives `None` if it could not see the refusal. It must record why, as the comparison
    /// is then incomplete.
    pub fn run(
        &self,
        seed: u64,
        mut observe: impl FnMut(usize) -> Option<Exchange>,
    ) -> Vec<Finding> {
        let view = |cause| observe(cause).as_ref().map(View::of);
        let mut differences = compare(self.causes.len(), seed, view);
        let is_decisive = |one: &TellingField| Some(one.field.as_str()) == self.decisive_field;
        if differences.iter().any(is_decisive) {
            differences.retain(is_decisive);
        }
        let finding = |difference: &TellingField| {
            let pair = difference.pair.iter().filter_map(|&cause| self.cases.get(cause));
            pair.fold(difference.finding(self.summary, &self.causes), Finding::saving)
        };
        differences.iter().map(finding).collect()
    }
}

/// A field by which two causes can be told apart.
#[derive(Debug)]
struct TellingField {
    field: String,
    /// Indices of two causes that it tells apart.
    pair: [usize; 2],
    /// Causes that look alike in this field, with an example of what they get. The rarest come first.
    groups: Vec<(Vec<usize>, String)>,
}

impl TellingField {
    fn finding(&self, summary: &str, causes: &[&str]) -> Finding {
        let row = |(members, example): &(Vec<usize>, String)| {
            let others = match members.len() - 1 {
                0 => String::new(),
                1 => format!("(and {})", causes[members[1]]),
                count => format!("(and {count} other causes)"),
            };
            vec![causes[members[0]].to_owned(), example.clone(), others]
        };
        let heading = vec!["cause".into(), self.field.clone(), String::new()];
        let table = std::iter::once(heading).chain(self.groups.iter().map(row)).collect();
        let names = |(members, _): &(Vec<usize>, String)| {
            let names: BTreeSet<_> = members.iter().map(|&member| causes[member]).collect();
            Vec::from_iter(names).join("\n")
        };
        let observed = format!("{} varies with the cause", self.field);
        Finding {
            table,
            pinned: self.groups.iter().map(names).collect(),
            ..Finding::new(&self.field, summary, observed)
        }
    }
}

/// Observes each of `causes` causes and returns the fields that depend on the cause.
fn compare(
    causes: usize,
    seed: u64,
    observe: impl FnMut(usize) -> Option<View>,
) -> Vec<TellingField> {
    let mut sampler = Sampler {
        observe,
        views: vec![Vec::new(); causes],
        lost: BTreeSet::new(),
        seed,
        shuffles: 0,
    };
    sampler.sample((0..causes).collect(), FIRST_ROUNDS);
    let mut confirmed_pairs = BTreeSet::new();
    let mut has_confirmed_all = false;
    let mut differences = Vec::<TellingField>::new();
    loop {
        let fields: BTreeSet<_> =
            sampler.views.iter().flatten().flat_map(|view| view.fields.keys().cloned()).collect();
        let mut open = fields
            .into_iter()
            .filter(|field| differences.iter().all(|known| known.field != *field));
        let Some(difference) =
            open.find_map(|field| sampler.difference_in(field, &confirmed_pairs))
        else {
            return differences;
        };
        if confirmed_pairs.insert(difference.pair) {
            sampler.sample(difference.pair.into(), CONFIRMING_ROUNDS);
        } else if !has_confirmed_all && sampler.varies_by_itself(&difference.field) {
            // Baselines pin the groups, so chance must not decide where any cause belongs.
            has_confirmed_all = true;
            sampler.sample((0..causes).collect(), CONFIRMING_ROUNDS);
        } else {
            differences.push(difference);
        }
    }
}

/// A fixed order would mistake a round-robin load balancer for a difference.
pub(super) fn shuffled(mut causes: Vec<usize>, seed: u64, round: u64) -> Vec<usize> {
    causes.sort_by_cached_key(|cause| Sha256::hash(format!("{seed} {round} {cause}").as_bytes()));
    causes
}

struct Sampler<Observe> {
    observe: Observe,
    views: Vec<Vec<View>>,
    /// Causes that could not be observed every time, and so take no further part.
    lost: BTreeSet<usize>,
    seed: u64,
    shuffles: u64,
}

impl<Observe: FnMut(usize) -> Option<View>> Sampler<Observe> {
    fn sample(&mut self, mut causes: Vec<usize>, rounds: usize) {
        for _ in 0..rounds {
            self.shuffles += 1;
            causes = shuffled(causes, self.seed, self.shuffles);
            for &cause in &causes {
                match (!self.lost.contains(&cause)).then(|| (self.observe)(cause)).flatten() {
                    Some(view) => self.views[cause].push(view),
                    None => drop(self.lost.insert(cause)),
                }
            }
        }
    }

    fn varies_by_itself(&self, field: &str) -> bool {
        let mut pairs = self.views.iter().flat_map(|views| views.windows(2));
        pairs.any(|pair| pair[0].shown(field) != pair[1].shown(field))
    }

    /// Prefers a pair that is already confirmed, which saves observations.
    fn difference_in(
        &self,
        field: String,
        confirmed: &BTreeSet<[usize; 2]>,
    ) -> Option<TellingField> {
        let causes: Vec<_> =
            (0..self.views.len()).filter(|cause| !self.lost.contains(cause)).collect();
        let seen: BTreeMap<_, _> =
            causes.iter().map(|&cause| (cause, Seen::of(&self.views[cause], &field))).collect();
        let differ = |[a, b]: &[usize; 2]| {
            seen.get(a).zip(seen.get(b)).is_some_and(|(a, b)| a.differs_from(b))
        };
        let all_pairs = causes
            .iter()
            .flat_map(|&a| causes.iter().filter(move |&&b| a < b).map(move |&b| [a, b]));
        let pair = confirmed.iter().copied().chain(all_pairs).find(differ)?;

        let mut groups: Vec<(Vec<usize>, String)> = Vec::new();
        for &cause in &causes {
            match groups
                .iter_mut()
                .find(|(members, _)| members.iter().all(|&member| !differ(&[member, cause])))
            {
                Some((members, _)) => members.push(cause),
                None => groups.push((vec![cause], self.views[cause][0].shown(&field))),
            }
        }
        groups.sort_by_key(|(members, _)| members.len());
        Some(TellingField { field, pair, groups })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What differs when cause `c`, in a request of the year 1900 + `c`, gets `reply(c, n)` as the
    /// `n`th reply of all.
    fn differences(seed: u64, reply: impl Fn(usize, u64) -> String) -> Vec<TellingField> {
        let mut sent = 0;
        compare(20, seed, |cause| {
            sent += 1;
            let key = format!("urn:key:{cause}");
            let time = format!("19{cause:02}-03-01T12:00:00.5Z");
            let reply = format!(r#"{{"error":{}}}"#, reply(cause, sent));
            Some(View::of(&Exchange::error(time, reply).may_echo("keyId", &key)))
        })
    }

    fn differing(seed: u64, reply: impl Fn(usize, u64) -> String) -> Vec<String> {
        differences(seed, reply).into_iter().map(|difference| difference.field).collect()
    }

    #[test]
    fn a_time_counts_only_if_it_follows_the_cause() {
        let tells = |time: &dyn Fn(usize, u64) -> String| {
            !differing(0, |cause, n| format!(r#""at {}""#, time(cause, n))).is_empty()
        };
        let now = times::now();
        let clock =
            |off: i64| format!("{:?}", chrono::DateTime::from_timestamp(now + off, 0).unwrap());
        assert!(!tells(&|cause, _| clock(2 * 86_400 * (cause as i64 % 3 - 1))), "skewed clocks");
        assert!(!tells(&|_, n| clock(n as i64 / 7 - 99_000_000)), "a clock that is years off");
        assert!(!tells(&|_, _| "1903-03-01T12:00:00Z".into()), "a stopped clock");
        assert!(!tells(&|cause, _| format!("19{cause:02}-03-01 00:00:00+02:00")), "an echo");
        assert!(!tells(&|cause, _| format!("19{cause:02}-05-30T12:00:00Z")), "90 days later");
        let zero_for_one = |cause, usual: String| match cause {
            7 => "0001-01-01T00:00:00Z".into(),
            _ => usual,
        };
        assert!(tells(&|cause, n| zero_for_one(cause, clock(n as i64))));
        assert!(tells(&|cause, _| zero_for_one(cause, "2001-01-01T00:00:00Z".into())));
    }

    #[test]
    fn a_leak_pins_the_same_groups_under_any_seed_and_trace_ids() {
        let names: Vec<_> = ('a'..='t').map(String::from).collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        for seed in 0..10 {
            let found = differences(seed, |cause, n| {
                let noise = Sha256::hash(format!("{seed} {n}").as_bytes());
                let word = if cause == 2 || cause == 7 { "revoked" } else { "refused" };
                format!(r#""{word} on node {}, trace {}""#, noise[0] % 2, noise[1])
            });
            let pinned = found[0].finding("", &names).pinned;
            let groups: Vec<_> = pinned.iter().map(|group| group.replace('\n', "")).collect();
            assert_eq!(groups, ["abdefgijklmnopqrst", "ch"]);
        }
    }

    #[test]
    fn what_varies_by_itself_is_no_difference() {
        for seed in 0..20 {
            let found = differing(seed, |cause, n| {
                format!(
                    r#"{{"m":"no for urn:key:{cause}","node":"n{}","n":{n},"second":{},"at":"19{:02}-03-01T12:00:00Z"}}"#,
                    n % 2,
                    n / 50,
                    cause
                )
            });
            assert_eq!(found, [""; 0]);
        }
    }

    #[test]
    fn a_word_beside_a_trace_id_is_a_difference() {
        let found = differing(0, |cause, n| {
            format!(r#"{{"m":"trace {n}: {}"}}"#, if cause == 7 { "revoked" } else { "refused" })
        });
        assert_eq!(found, ["error.m"]);
    }

    #[test]
    fn a_large_reply_is_kept_small_and_a_word_in_its_middle_still_counts() {
        let (text, rows) = ("lorem ipsum ".repeat(1000), "[0],".repeat(300));
        let in_text = |word: &str, n| format!(r#"{{"m":"{text} {word} {n:04} {text}"}}"#);
        let in_rows = |word: &str, n| format!(r#"{{"m":[{rows}["{word} {n:04}"],{rows}0]}}"#);
        for reply in [&in_text as &dyn Fn(&str, u64) -> String, &in_rows] {
            let view = |word, n| View::of(&Exchange::error("", reply(word, n)));
            let found = |words: [&'static str; 2]| {
                let mut sent = 0..;
                compare(2, 0, |cause| Some(view(words[cause], sent.next()?))).len()
            };
            assert_eq!((found(["refused"; 2]), found(["refused", "revoked"])), (0, 1));
            let kept = view("", 0).fields.into_iter().map(|(name, text)| name.len() + text.len());
            assert!(kept.sum::<usize>() < 12 << 10);
        }
    }

    #[test]
    fn member_order_and_presence_are_differences() {
        assert_eq!(
            differing(0, |cause, _| if cause == 3 {
                r#"{"a":1,"b":2}"#
            } else {
                r#"{"b":2,"a":1}"#
            }
            .into()),
            ["error (members)"]
        );
        assert_eq!(
            differing(0, |cause, n| if cause == 3 {
                format!(r#"{{"id":{n}}}"#)
            } else {
                "{}".into()
            }),
            ["error (members)", "error.id"]
        );
    }
}
