//! A comparison of causes whose caller decides when to observe them, and when to stop.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::features::Seen;
use super::view::View;
use super::{CONFIRMING_ROUNDS, FIRST_ROUNDS, shuffled, times};
use crate::check::{Exchange, Finding};

/// With this many observations of each cause, a coin toss passes for a difference once in 128 times.
const LIKELY_ROUNDS: usize = 4;
/// Something that only one cause has got so often is suspected, and then confirmed. By chance, all
/// of twenty go to one of two causes once in half a million times.
const SUSPECTED_TIMES: usize = 3;
const CONFIRMED_TIMES: usize = 20;
const ECHO: &str = "<echo>";

/// The answers to several causes that a caller must not be able to tell apart.
///
/// Unlike [`compare_causes`](super::compare_causes), it also finds an answer that one cause gets only
/// now and then, or only after some time, such as a lockout.
#[derive(Debug, Clone)]
pub struct Samples {
    echoes: Vec<Vec<String>>,
    views: Vec<Vec<View>>,
    rounds: u64,
}

/// How two causes can be told apart.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Difference {
    /// The indices of the two.
    pub causes: [usize; 2],
    /// The name of each field that differs, and what each of the two got there.
    pub fields: Vec<[String; 3]>,
    /// Whether more observations could still show it to be chance.
    pub certainty: Certainty,
}

/// How well the observations so far support a [`Difference`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It may well be chance. Observe more.
    Suspected,
    /// It held in each of four or more observations. Observe more if you can.
    Likely,
    /// It is not chance.
    Confirmed,
}

impl Difference {
    /// The two answers side by side, under these `names` of the two causes.
    pub fn finding(&self, [one, other]: [String; 2]) -> Finding {
        let fields =
            self.fields.iter().map(|[field, ..]| field.as_str()).collect::<Vec<_>>().join(", ");
        let summary = format!(
            "A caller can tell them apart by {}.",
            fields.replace("(members)", "(its members or their order)")
        );
        let finding =
            Finding::new(format!("{one} against {other}"), summary, format!("differ in {fields}"));
        let rows = std::iter::once([String::new(), one, other]).chain(self.fields.clone());
        finding.with_table(rows.map(Vec::from).collect())
    }
}

impl Samples {
    /// For each cause, the texts that set its request apart, in any spelling that an answer may
    /// repeat. Such a text is no difference at a place where each cause gets its own.
    pub fn new(mut echoes: Vec<Vec<String>>) -> Self {
        echoes.iter_mut().for_each(|own| own.retain(|text| !text.is_empty()));
        Self { views: vec![Vec::new(); echoes.len()], echoes, rounds: 0 }
    }

    /// The indices of the causes, shuffled for one more round.
    pub fn next_order(&mut self) -> Vec<usize> {
        self.rounds += 1;
        shuffled((0..self.views.len()).collect(), 0, self.rounds)
    }

    /// Adds one answer to the cause with this index.
    pub fn add(&mut self, cause: usize, exchange: &Exchange) {
        let mut view = View::of(exchange);
        let echoes: Vec<_> = self.echoes.iter().flatten().map(String::as_str).collect();
        // A sketch no longer shows where an echo stood, so there each is masked wherever it stands.
        if view.has_sketch {
            view = View::of(
                &echoes.iter().fold(exchange.clone(), |all, echo| all.may_echo("echo", echo)),
            );
        }
        for (name, text) in std::mem::take(&mut view.fields) {
            let name = masked(&name, echoes_in(&name, &echoes).iter());
            view.fields.entry(name).or_default().push_str(&text);
        }
        self.views[cause].push(view);
    }

    /// How many answers each cause has.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.views.iter().map(Vec::len)
    }

    /// One for each cause that looks like none before it, against the first cause with an answer.
    pub fn differences(&self) -> Vec<Difference> {
        let (mut kinds, mut differences) = (Vec::new(), Vec::new());
        for cause in (0..self.views.len()).filter(|cause| !self.views[*cause].is_empty()) {
            let against: Option<Vec<_>> =
                kinds.iter().map(|kind| self.difference([*kind, cause])).collect();
            if let Some(against) = against {
                differences.extend(against.into_iter().next());
                kinds.push(cause);
            }
        }
        differences
    }

    /// The fields that vary by themselves, and so could be compared only in part.
    pub fn varying_fields(&self) -> Vec<String> {
        let pairs = || self.views.iter().flat_map(|views| views.windows(2));
        let varies = |field: &&String| pairs().any(|pair| pair[0].get(field) != pair[1].get(field));
        let fields: BTreeSet<_> =
            self.views.iter().flatten().flat_map(|view| view.fields.keys()).collect();
        fields.into_iter().filter(varies).cloned().collect()
    }

    fn difference(&self, causes: [usize; 2]) -> Option<Difference> {
        let views = causes.iter().flat_map(|&cause| &self.views[cause]);
        let fields: BTreeSet<_> = views.flat_map(|view| view.fields.keys()).collect();
        let found: Vec<_> =
            fields.into_iter().filter_map(|field| self.difference_in(field, causes)).collect();
        let certainty = found.iter().map(|(certainty, _)| *certainty).max()?;
        let fields = found.into_iter().filter(|(own, _)| *own == certainty).map(|(_, row)| row);
        Some(Difference { causes, fields: fields.collect(), certainty })
    }

    fn difference_in(&self, field: &str, causes: [usize; 2]) -> Option<(Certainty, [String; 3])> {
        let aligned = self.aligned(field, causes);
        let rounds = aligned[0].len().min(aligned[1].len());
        let always = Seen::of(&aligned[0], field)
            .differs_from(&Seen::of(&aligned[1], field))
            .then_some(match rounds {
                _ if rounds >= FIRST_ROUNDS + CONFIRMING_ROUNDS => Certainty::Confirmed,
                _ if rounds >= LIKELY_ROUNDS => Certainty::Likely,
                _ => Certainty::Suspected,
            });
        let exclusive = [0, 1].map(|side| exclusive(&aligned[side], &aligned[1 - side], field));
        // A cause with far fewer answers has had no chance to get the same.
        let times = exclusive.iter().map(|(times, _)| *times).max()?.min(rounds);
        let sometimes = match times {
            CONFIRMED_TIMES.. => Some(Certainty::Confirmed),
            SUSPECTED_TIMES.. => Some(Certainty::Suspected),
            _ => None,
        };
        let [one, other] =
            [0, 1].map(|side| self.views[causes[side]][exclusive[side].1].shown(field));
        Some((always.max(sometimes)?, [field.into(), one, other]))
    }

    /// The field in each answer of the two causes, with a mask where each repeats its own request.
    /// The ID 2 is also in "line 2", which is no echo if the other cause has "line 2" too.
    fn aligned(&self, field: &str, causes: [usize; 2]) -> [Vec<View>; 2] {
        let echoes: Vec<_> =
            causes.iter().flat_map(|&cause| &self.echoes[cause]).map(String::as_str).collect();
        let found = causes.map(|cause| {
            let each =
                self.views[cause].iter().map(|view| (view, echoes_in(view.get(field), &echoes)));
            each.collect::<Vec<_>>()
        });
        let all = || (0..2).flat_map(|side| found[side].iter().map(move |one| (causes[side], one)));
        let counts: BTreeSet<_> = all().map(|(_, (_, places))| places.len()).collect();
        let is_own = |index: usize| {
            all().all(|(cause, (view, places))| {
                self.echoes[cause].iter().any(|own| *own == view.get(field)[places[index].clone()])
            })
        };
        // Where noise holds such a text now and then, places cannot be matched, and all are masked.
        let is_echo: Vec<_> = (0..*counts.last().unwrap_or(&0))
            .map(|index| counts.len() > 1 || is_own(index))
            .collect();
        found.each_ref().map(|views| {
            let align = |(view, places): &(&View, Vec<Range<usize>>)| {
                let places =
                    places.iter().zip(&is_echo).filter(|(_, is)| **is).map(|(place, _)| place);
                view.with_only(field, masked(view.get(field), places))
            };
            views.iter().map(align).collect()
        })
    }
}

/// How often the most frequent value or word of `own` comes that `other` never has, and in which
/// answer first. Numbers are left to the value as a whole, as a counter repeats its digits.
fn exclusive(own: &[View], other: &[View], field: &str) -> (usize, usize) {
    let features = |view: &View| -> BTreeSet<String> {
        let text = times::mask_all(view.get(field));
        let words = text.split(|c: char| !c.is_alphanumeric());
        let words = words.filter(|word| word.contains(char::is_alphabetic)).map(String::from);
        words.chain([format!("={text}")]).collect()
    };
    let theirs: BTreeSet<_> = other.iter().flat_map(features).collect();
    let mut counts = BTreeMap::new();
    for (index, view) in own.iter().enumerate() {
        for feature in features(view).into_iter().filter(|feature| !theirs.contains(feature)) {
            counts.entry(feature).or_insert((0, index)).0 += 1;
        }
    }
    counts.into_values().max().unwrap_or_default()
}

/// Where any of `echoes` stands in `text` as whole words. Of two that overlap, the first and longest.
fn echoes_in(text: &str, echoes: &[&str]) -> Vec<Range<usize>> {
    let splits_a_word = |at: usize| {
        text[..at].ends_with(char::is_alphanumeric) && text[at..].starts_with(char::is_alphanumeric)
    };
    let places = echoes
        .iter()
        .flat_map(|echo| text.match_indices(echo).map(|(at, echo)| at..at + echo.len()));
    let mut places: Vec<_> =
        places.filter(|place| !splits_a_word(place.start) && !splits_a_word(place.end)).collect();
    places.sort_by_key(|place| (place.start, std::cmp::Reverse(place.end)));
    places.dedup_by(|later, earlier| later.start < earlier.end);
    places
}

fn masked<'a>(text: &str, places: impl Iterator<Item = &'a Range<usize>>) -> String {
    let (mut shown, mut copied) = (String::new(), 0);
    for place in places {
        shown.extend([&text[copied..place.start], ECHO]);
        copied = place.end;
    }
    shown + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of the IDs 2 and 9999, where `message` takes the ID and the round.
    fn certainty(rounds: usize, message: impl Fn(&str, usize) -> String) -> Option<Certainty> {
        let ids = ["2", "9999"];
        let mut samples = Samples::new(ids.map(|id| vec![id.into()]).into());
        for round in 0..rounds {
            for cause in samples.next_order() {
                samples.add(
                    cause,
                    &Exchange::error("", format!(r#"{{"m":"{}"}}"#, message(ids[cause], round))),
                );
            }
        }
        samples.differences().first().map(|difference| difference.certainty)
    }

    #[test]
    fn an_echo_is_no_difference_only_where_each_cause_gets_its_own() {
        assert_eq!(certainty(13, |id, _| format!("no note {id}, line 2 of 2026")), None);
        assert_eq!(certainty(48, |id, round| format!("no note {id}, try {}", round % 4)), None);
        assert_eq!(certainty(13, |id, _| format!("{}no note {id}", "a ".repeat(9000))), None);
        let crossed = |id: &str, _| if id == "2" { "rule 9999" } else { "rule 2" }.into();
        assert_eq!(certainty(13, crossed), Some(Certainty::Confirmed));
        let inside_a_word = |id: &str, _| format!("code 40{id}");
        assert_eq!(certainty(13, inside_a_word), Some(Certainty::Confirmed));
    }

    #[test]
    fn an_answer_that_only_one_cause_ever_gets_is_a_difference() {
        let locks = |only: bool| {
            move |id: &str, round| {
                if round > 5 && (id == "2" || !only && round > 8) {
                    format!("locked {round}")
                } else {
                    "no".into()
                }
            }
        };
        assert_eq!(certainty(13, locks(true)), Some(Certainty::Suspected));
        assert_eq!(certainty(27, locks(true)), Some(Certainty::Confirmed));
        assert_eq!(certainty(27, locks(false)), None);
    }
}
