//! Counts how often a request has been carried out: by `state`, or else by the IDs in its answers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::tester::Changes;
use crate::wire::{Answer, json};

const LOCATION: &str = "Location";
const MOST_LEAVES: usize = 1000;

pub(super) struct Meter {
    /// How far one effect moves each value of the state that it moves evenly.
    steps: BTreeMap<String, f64>,
    /// The paths of an answer that differed between two effects.
    marks: Vec<String>,
    /// They are IDs. Other marks may differ in every answer, also in a replayed one.
    are_ids: bool,
}

impl Meter {
    /// Takes two effects of one request, each with its answer.
    pub fn of(
        (first, first_answer): &(Changes, Answer),
        (second, second_answer): &(Changes, Answer),
    ) -> Self {
        let is_even = |name: &String, step: f64| {
            step != 0.0
                && second.get(name).is_some_and(|other| (other.size / step - 1.0).abs() < 0.01)
        };
        let steps = first.iter().filter(|(name, delta)| is_even(name, delta.size));
        let (one, other) = (leaves(first_answer), leaves(second_answer));
        let differing =
            one.iter().filter(|(path, value)| other.get(*path).is_some_and(|own| own != *value));
        let (ids, rest): (Vec<_>, Vec<_>) =
            differing.map(|(path, _)| path.clone()).partition(|path| is_id(path));
        Self {
            steps: steps.map(|(name, delta)| (name.clone(), delta.size)).collect(),
            are_ids: !ids.is_empty(),
            marks: if ids.is_empty() { rest } else { ids },
        }
    }

    /// `None` if the state does not show this request's effect.
    pub fn effects_in(&self, changes: &Changes) -> Option<u64> {
        let effects = |(name, step): (&String, &f64)| {
            changes.get(name).map_or(0, |delta| (delta.size / step).round() as u64)
        };
        self.steps.iter().map(effects).max()
    }

    /// How many effects these successes tell of.
    pub fn effects_among<'a>(
        &self,
        answers: impl IntoIterator<Item = &'a Answer>,
    ) -> Result<u64, String> {
        let answers: Vec<_> = answers.into_iter().map(leaves).collect();
        let distinct = |mark: &String| {
            answers.iter().filter_map(|one| one.get(mark)).collect::<BTreeSet<_>>().len()
        };
        let counts = self.marks.iter().map(distinct).filter(|count| *count > 0);
        match counts.min() {
            _ if answers.len() < 2 => Ok(answers.len() as u64),
            Some(count) if self.are_ids => Ok(count as u64),
            // A time may be the same in two answers that came in one second.
            Some(1) if answers.windows(2).all(|pair| pair[0] == pair[1]) && !self.marks.iter().all(|mark| is_time(mark)) => Ok(1),
            _ => Err("neither `state` nor an ID in the answer shows whether the request had an effect; add a `state` path that does".into()),
        }
    }
}

fn leaves(answer: &Answer) -> BTreeMap<String, Vec<u8>> {
    let mut leaves = BTreeMap::<String, Vec<u8>>::new();
    json::for_each_leaf(&answer.body, &mut |path, value| {
        if leaves.len() < MOST_LEAVES && !is_of_request(path) {
            leaves.entry(path.into()).or_default().extend(value);
        }
    });
    leaves.extend(answer.header("location").map(|value| (LOCATION.into(), value.into())));
    leaves
}

fn is_id(path: &str) -> bool {
    static ID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([/_-](id|ID|uuid|pk)|[a-z](Id|ID))$").expect("valid"));
    path == LOCATION || ID.is_match(path)
}

fn is_of_request(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    ["request", "req_", "reqid", "trace", "correlation", "span", "idempotency"]
        .iter()
        .any(|word| path.contains(word))
}

fn is_time(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    ["time", "date", "_at", "edat", "created", "now"].iter().any(|word| path.contains(word))
}
