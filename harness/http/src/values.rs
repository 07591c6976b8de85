//! Other values for one place in a request: of other types, and generated ones of its own type.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wirefault_core::Generated;
use wirefault_core::proptest::prelude::*;
use wirefault_core::proptest::sample::select;
use wirefault_core::proptest::{char, collection};

use crate::contract::change::{Part, as_text};

/// Of one request, the outermost first.
pub const MOST_PLACES: usize = 40;
pub const CASES_FOR_A_PLACE: usize = 24;
/// Text that parsers, databases and templates treat in ways of their own. None is an attack.
const FRAGMENTS: [&str; 20] = [
    " ", "'", "\"", "%", "_", "(", "[", "*", "{", "$", "<", "&", ";", "-", "\\", "\n", "\0", "é",
    "😀", "\u{202e}",
];
/// Past the usual 255 of a column, and within the 4 KiB that servers allow a request's first line.
const LONG: usize = 300;

#[derive(Debug, Clone)]
pub struct GeneratedValue {
    /// An index into the run's places.
    pub place: usize,
    part: Part,
    pub value: Value,
}

impl Generated for GeneratedValue {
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

                _ => "a character beyond ASCII".into(),
            }));
            traits.insert("text".into());
            traits.extend(
                text.contains(|c: char| c.len_utf8() == 4)
                    .then(|| "a character beyond U+FFFF".into()),
            );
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

/// `None` if values of this type are not generated. `place` is handed on to each.
pub fn generated(place: usize, part: Part, value: &Value) -> Option<BoxedStrategy<GeneratedValue>> {
    Some(
        values_like(part, value)?
            .prop_map(move |value| GeneratedValue { place, part, value })
            .boxed(),
    )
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

pub fn other_types(value: &Value) -> impl Iterator<Item = Value> {
    let each = [Value::Null, json!(true), json!(7), json!("seven"), json!([7]), json!({"a": 7})];
    each.into_iter().filter(|other| std::mem::discriminant(other) != std::mem::discriminant(value))
}
