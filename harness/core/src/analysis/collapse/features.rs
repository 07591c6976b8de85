//! What stays the same in a field over the observations of one cause.

use std::collections::BTreeSet;

use super::times::{self, Time};
use super::view::{ABSENT, View};

/// One field over all observations of one cause.
pub(super) struct Seen {
    /// Of its text, with every time masked.
    words: Features,
    /// For each place where it always holds a time: those times, and their features.
    times: Vec<(Vec<Time>, Features)>,
}

impl Seen {
    pub fn of(views: &[View], field: &str) -> Self {
        let each: Vec<_> =
            views.iter().map(|view| view.request_times.times_in(view.get(field))).collect();
        let at = |place: usize| {
            let times: Vec<_> = each.iter().map(|times| times[place].clone()).collect();
            let features = Features::of(times.iter().map(|time| time.text.clone()));
            (times, features)
        };
        Self {
            words: Features::of(
                views.iter().map(|view| times::mask_all(view.get(field)).into_owned()),
            ),
            times: (0..each.iter().map(Vec::len).min().unwrap_or(0)).map(at).collect(),
        }
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        let mut places = self.times.iter().zip(&other.times);
        self.words.differ_from(&other.words)
            || places.any(|((ours, our_features), (theirs, their_features))| {
                our_features.differ_from(their_features)
                    && !ours.iter().zip(theirs).any(|(our, their)| times::are_derived(our, their))
            })
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

struct Features {
    always: BTreeSet<String>,
    ever: BTreeSet<String>,
}

impl Features {
    fn of(texts: impl Iterator<Item = String>) -> Self {
        let features = |text: String| -> BTreeSet<String> {
            words(&text)
                .map(String::from)
                .chain([
                    format!("={text}"),
                    format!("#{}", text.len()),
                    format!("?{}", text == ABSENT),
                ])
                .collect()
        };
        let each: Vec<_> = texts.map(features).collect();
        let ever: BTreeSet<_> = each.iter().flatten().cloned().collect();
        Self {
            always: ever
                .iter()
                .filter(|feature| each.iter().all(|one| one.contains(*feature)))
                .cloned()
                .collect(),
            ever,
        }
    }

    fn differ_from(&self, other: &Self) -> bool {
        !self.always.is_subset(&other.ever) || !other.always.is_subset(&self.ever)
    }
}
