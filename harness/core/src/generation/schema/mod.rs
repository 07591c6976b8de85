//! Documents on both sides of every constraint of a JSON Schema.

mod choices;
mod explore;
mod rules;
mod strings;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use proptest::prelude::*;
use serde_json::Value;

pub use rules::{Dialect, Matcher, Rules, inlined, items, members};
pub use strings::{TIMES, URIS};

use crate::generation::{EachInTurn, Generated};
use crate::json::Json;

/// A small valid document, changed in one respect.
pub struct Probe {
    /// The name of the schema or definition.
    pub root: String,
    /// With a short text in the place of a very long one; [`Self::in_full`] has the text.
    pub document: Value,
    long: Option<Rc<str>>,
    /// Where it was changed.
    pub path: String,
    /// How, in words that are the same wherever the same constraint applies.
    pub change: String,
    pub is_valid: bool,
    /// Without a change.
    pub base: Rc<Value>,
}

/// The probes of `schema`, which has no `$ref` left; see [`inlined`].
pub fn probes(rules: &Rules, root: &str, schema: &Value) -> Vec<Probe> {
    let explored = explore::explore(rules, schema);
    let base = Rc::new(explored.sample);
    let mut seen = HashSet::new();
    let distinct = explored.variants.into_iter().filter(|variant| {
        let long = variant.long.as_ref().map(|text| (variant.path.clone(), Rc::as_ptr(text)));
        seen.insert((variant.value.to_string(), long))
    });
    distinct
        .map(|mut variant| {
            variant.value.sort_all_objects();
            Probe {
                root: root.into(),
                is_valid: rules.holds(schema, &variant.value),
                document: variant.value,
                long: variant.long,
                path: variant.path,
                change: variant.change,
                base: Rc::clone(&base),
            }
        })
        .collect()
}

impl Probe {
    pub fn name(&self) -> String {
        format!("{}{}: {}", self.root, self.path, self.change)
    }

    pub fn in_full(&self) -> Value {
        let mut document = self.document.clone();
        if let Some(text) = &self.long {
            *document.pointer_mut(&self.path).expect("the short text is there") = (**text).into();
        }
        document
    }

    /// A repeated object has its members in another order, which a comparison of texts misses.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut document = Json::from(self.in_full());
        if self.change == explore::REPEATED
            && let Some(Json::Array(mut items)) = document.get(&self.path).cloned()
            && let Some(Json::Object(members)) = items.last_mut()
        {
            members.reverse();
            document.set(&self.path, Json::Array(items)).expect("the array is there");
        }
        document.to_bytes()
    }

    /// Whether only a timestamp profile stricter than RFC 3339 makes it invalid, which a bare schema does not know.
    pub fn needs_timestamp_profile(&self) -> bool {
        strings::is_outside_profile(&self.change)
    }

    /// The kind of change, if it is one that an implementation may get wrong in a single member.
    fn kind_for_each_member(&self) -> Option<&'static str> {
        match self.change.as_str() {
            _ if self.long.is_some() => Some("long"),
            explore::RENAMED => Some("name"),
            change => strings::is_of_format(change).then_some("format"),
        }
    }

    /// Its place and those above it. All items of an array are one place.
    fn places(&self) -> impl Iterator<Item = String> {
        self.path.split('/').scan(self.root.clone(), |place, step| {
            if !step.is_empty() {
                *place += "/";
                *place += if step.parse::<usize>().is_ok() { "0" } else { step };
            }
            Some(place.clone())
        })
    }

    /// Each pointer at which it differs from its base, with the new value unless that is removed.
    pub fn changes(&self) -> Vec<(String, Option<Value>)> {
        let (document, mut differences) = (self.in_full(), Vec::new());
        differ(Some(&self.base), Some(&document), String::new(), &mut differences);
        differences.into_iter().map(|(path, new)| (path, new.cloned())).collect()
    }
}

/// Collects each pointer at which `new` is not `old`, with its new value.
fn differ<'a>(
    old: Option<&Value>,
    new: Option<&'a Value>,
    path: String,
    found: &mut Vec<(String, Option<&'a Value>)>,
) {
    match (old, new) {
        _ if old == new => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                differ(old.get(name), new.get(name), format!("{path}/{name}"), found);
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                differ(Some(old), Some(new), format!("{path}/{index}"), found);
            }
        }
        _ => found.push((path, new)),
    }
}

/// One probe out of a list.
#[derive(Clone)]
pub struct Pick {
    probes: Rc<[Probe]>,
    index: usize,
    blame: Blame,
}

/// What a probe's failure is put down to.
#[derive(Clone, Copy, PartialEq)]
enum Blame {
    Both,
    /// The same change has failed in another place too.
    Change,
    /// Another change has failed below this place too, where not even the type is checked.
    Place,
}

/// Every probe once, before any comes again.
pub fn each(probes: Vec<Probe>) -> impl Strategy<Value = Pick> {
    EachInTurn::new(picks(probes).map(Just))
}

/// For a target that can afford only a few cases, and how many those are: every change in one place,
/// and every member with another name, one long text and one text of its format.
pub fn each_change(probes: Vec<Probe>) -> (impl Strategy<Value = Pick>, usize) {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for pick in picks(probes) {
        let of_member =
            pick.kind_for_each_member().map(|kind| format!("{}{} {kind}", pick.root, pick.path));
        for group in of_member.into_iter().chain([pick.change.clone()]) {
            groups.entry(group).or_default().push(Just(pick.clone()));
        }
    }
    let cases = groups.len();
    (EachInTurn::new(groups.into_values().map(EachInTurn::new)), cases)
}

fn picks(probes: Vec<Probe>) -> impl Iterator<Item = Pick> {
    let probes: Rc<[Probe]> = probes.into();
    (0..probes.len()).map(move |index| Pick {
        probes: Rc::clone(&probes),
        index,
        blame: Blame::Both,
    })
}

impl Deref for Pick {
    type Target = Probe;

    fn deref(&self) -> &Probe {
        &self.probes[self.index]
    }
}

impl fmt::Debug for Pick {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "probe {}", self.index)
    }
}

impl Generated for Pick {
    fn traits(&self) -> BTreeSet<String> {
        let change = (self.blame != Blame::Place).then(|| self.change.clone());
        self.places().filter(|_| self.blame != Blame::Change).chain(change).collect()
    }

    /// Other probes that would show a wider cause.
    fn simpler(&self) -> Vec<Self> {
        /// Each try costs a case, and a cause in one place only would use up all of them.
        const MOST_PLACES: usize = 40;
        let others = |blame, test: &dyn Fn(&Probe) -> bool| -> Vec<_> {
            let all = (0..self.probes.len())
                .filter(|&index| index != self.index && test(&self.probes[index]));
            all.map(|index| Self { index, blame, ..self.clone() }).collect()
        };
        let places: Vec<_> = self.places().collect();
        let mut around = others(Blame::Place, &|other| {
            self.blame != Blame::Change
                && explore::is_of_wrong_type(&other.change)
                && places.contains(&format!("{}{}", other.root, other.path))
        });
        around.sort_by_key(|other| other.path.len());
        let mut elsewhere = others(Blame::Change, &|other| {
            self.blame == Blame::Both
                && (&other.change, other.is_valid) == (&self.change, self.is_valid)
                && (&other.root, &other.path) != (&self.root, &self.path)
        });
        // The same member of another document is the likeliest to share a cause.
        let member = |probe: &Probe| probe.path.rsplit('/').next().map(String::from);
        elsewhere.sort_by_key(|other| member(other) != member(self));
        around.into_iter().chain(elsewhere.into_iter().take(MOST_PLACES)).collect()
    }
}
