//! Generated values in the places of the working ones. Failures shrink to their cause.
//!
//! A value keeps its type, so that it gets past validation. Other types are among the derived changes.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wirefault_core::proptest::prelude::*;
use wirefault_core::proptest::sample::select;
use wirefault_core::proptest::{char, collection};
use wirefault_core::{EachInTurn, Generated, Job, Tally, generate_by_cause};

use super::derived::MOST_PLACES;
use crate::contract::Route;
use crate::contract::change::{Change, Part, Place, as_text};
use crate::tester::{Probe, Tester};

const CASES_FOR_A_PLACE: u64 = 24;
/// Text that parsers, databases and templates treat in ways of their own. None is an attack.
const FRAGMENTS: [&str; 20] = [
    " ", "'", "\"", "%", "_", "(", "[", "*", "{", "$", "<", "&", ";", "-", "\\", "\n", "\0", "é",
    "😀", "\u{202e}",
];
/// Past the usual 255 of a column, and within the 4 KiB that servers allow a request's first line.
const LONG: usize = 300;

#[derive(Debug, Clone)]
struct Case {
    /// An index into the run's places.
    place: usize,
    part: Part,
    value: Value,
}

impl Generated for Case {
    /// They leave out the route, so that one cause is one finding.
    fn traits(&self) -> BTreeSet<String> {
        let mut traits = BTreeSet::from([format!("in {}", self.part.key())]);
        add_traits(&self.value, &mut traits);
        traits
    }

    fn simpler(&self) -> Vec<Self> {
        let Value::String(text) = &self.value else { return Vec::new() };
        let kinds: BTreeSet<_> = text.chars().collect();
        let without = kinds.into_iter().map(|kind| text.replace(kind, ""));
        let tame = text.replace(|c: char| !c.is_ascii_alphanumeric(), "a");
        let texts = without
            .chain([tame])
            .filter(|other| other != text && (self.part != Part::Path || fits_a_slot(other)));
        texts.map(|text| Self { value: text.into(), ..self.clone() }).collect()
    }
}

fn add_traits(value: &Value, traits: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => {
            let special = text.chars().filter(|c| !c.is_ascii_alphanumeric());
            traits.extend(special.map(|c| match c {
                _ if c.is_ascii() => format!("{c:?}"),
                _ if c.len_utf8() == 4 => "a character beyond U+FFFF".into(),
                _ => "a character beyond ASCII".into(),
            }));
            traits.insert("text".into());
            traits.extend((text.len() > 64).then(|| "long".into()));
            traits.extend(text.is_empty().then(|| "empty".into()));
        }
        Value::Number(number) => {
            let size = number.as_f64().unwrap_or_default();
            let all = [
                ("a number", true),
                ("zero", size == 0.0),
                ("negative", size < 0.0),
                ("a fraction", size.fract() != 0.0),
                ("beyond 32 bits", size.abs() > f64::from(i32::MAX)),
            ];
            traits.extend(all.into_iter().filter(|(_, has)| *has).map(|(name, _)| name.into()));
        }
        Value::Array(items) => {
            traits.insert("a list".into());
            items.iter().for_each(|item| add_traits(item, traits));
        }
        other => drop(traits.insert(other.to_string())),
    }
}

/// A server or its proxy may refuse other text before any route sees it, or take it for another path.
fn fits_a_slot(text: &str) -> bool {
    !text.trim_matches(['.', ' ']).is_empty()
        && !text.contains(|c: char| c.is_control() || "/\\;%".contains(c))
}

fn texts() -> BoxedStrategy<String> {
    let piece = prop_oneof![
        2 => char::range('a', 'z').prop_map(String::from),
        8 => select(&FRAGMENTS[..]).prop_map(String::from),
        1 => Just("a".repeat(LONG)),
        1 => char::range('\u{80}', char::MAX).prop_map(String::from),
    ];
    collection::vec(piece, 0..10).prop_map(|pieces| pieces.concat()).boxed()
}

fn numbers() -> BoxedStrategy<Value> {
    let edges = vec![
        json!(0),
        json!(-1),
        json!(1.5),
        json!(1u64 << 31),
        json!(i64::MAX),
        json!(1u64 << 63),
        json!(u64::MAX),
        json!(i64::MIN),
        json!(1e30),
        json!(1e308),
        json!(-1e308),
        json!(1e-308),
    ];
    prop_oneof![3 => select(edges), 1 => any::<i64>().prop_map(Value::from)].boxed()
}

fn values_like(part: Part, value: &Value) -> Option<BoxedStrategy<Value>> {
    let text = texts()
        .prop_filter("it must fit a slot", move |text| part != Part::Path || fits_a_slot(text));
    // Added to the right text, it may pass a check of the start, such as that of a URL.
    let right = as_text(value);
    let added = (text, any::<bool>()).prop_map(move |(text, is_added)| {
        json!(if is_added { right.clone() + &text } else { text })
    });
    Some(match value {
        _ if part == Part::Headers => return None,
        Value::Number(_) => numbers(),
        Value::String(text) if part != Part::Json && text.parse::<i64>().is_ok() => numbers(),
        Value::String(_) => added.boxed(),
        Value::Array(_) if part == Part::Json => {
            let item = prop_oneof![Just(Value::Null), numbers(), texts().prop_map(Value::from)];
            collection::vec(item, 0..4).prop_map(Value::from).boxed()
        }
        _ => return None,
    })
}

/// A change that a DELETE accepts would use up its fixture, or that of another route.
pub fn run(tester: &mut Tester, job: &Job, routes: &[&Route]) -> Tally {
    let (mut places, mut strategies) = (Vec::<(&Route, Place)>::new(), Vec::new());
    for &route in routes.iter().filter(|route| route.method != "DELETE") {
        let own = route.working.places().into_iter().take(MOST_PLACES);
        let own: Vec<_> = own
            .filter_map(|(place, value)| Some((values_like(place.part, value)?, place)))
            .collect();
        // Each window of a rate limit costs a wait.
        let allowed = route
            .rate_limit
            .map_or(u64::MAX, |(limit, _)| (2 * limit).div_ceil(own.len().max(1) as u64));
        for (values, place) in own {
            let (index, part) = (places.len(), place.part);
            let cases = values.prop_map(move |value| Case { place: index, part, value }).boxed();
            strategies.extend(std::iter::repeat_n(cases, CASES_FOR_A_PLACE.min(allowed) as usize));
            places.push((route, place));
        }
    }
    if strategies.is_empty() {
        return Tally::ruled_out("no route was tested that has a value to change");
    }
    let cases = strategies.len() as u64;
    let tally = generate_by_cause(job, cases, &EachInTurn::new(strategies), |case| {
        let (route, place) = &places[case.place];
        let tally = send(tester, route, Change::setting(place.clone(), case.value.clone()));
        tester.gone.is_none().then_some(tally)
    });
    // This puts back what a PUT has changed.
    for route in routes.iter().filter(|route| matches!(route.method, "PUT" | "PATCH")) {
        let _ = tester.confirm(route);
    }
    tally
}

/// Its findings are those that no earlier request has shown.
pub fn send(tester: &mut Tester, route: &Route, change: Change) -> Tally {
    let waits = !route.takes_a_password() || route.rate_limit.is_some();
    let probe = Probe { waits, ..Probe::new(route, change, "a generated value") };
    tester.diverted = Some(Vec::new());
    let outcome =
        if route.only_reads() { tester.send(&probe) } else { tester.send_watched(&probe) };
    let findings = tester.diverted.take().unwrap_or_default();
    let mut tally = match outcome {
        Ok(reply) => Tally::answered(&reply.class),
        Err(reason) if tester.is_reported(&reason) => Tally::of(None),
        Err(reason) => Tally::unproven(reason),
    };
    findings.into_iter().for_each(|finding| tally.add(finding));
    tally
}
