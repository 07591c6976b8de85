//! What is notable about a value or a spelling, and the next simpler ones.

use std::collections::BTreeSet;

use crate::engine::generate::Generated;
use crate::json::{Json, Spelling, Text};

const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

impl Json {
    /// The simplest value: it has no traits.
    pub(crate) fn zero() -> Json {
        Json::Number("0".into())
    }

    fn add_traits(&self, depth: usize, traits: &mut BTreeSet<String>) {
        let mut own = Vec::new();
        match self {
            Json::Null => own.push("null"),
            Json::Bool(_) => own.push("boolean"),
            Json::Raw(_) => own.push("malformed JSON"),
            Json::Number(text) => own.extend(number_traits(text)),
            Json::String(text) => own.extend(text_traits(text)),
            Json::Array(_) => {}
            Json::Object(members) => {
                own.push("object");
                own.extend(members.iter().flat_map(|(name, _)| text_traits(name)));
                own.extend(self.find_duplicate().map(|_| "duplicate"));
            }
        }
        traits.extend(own.into_iter().map(String::from));
        traits.extend((depth > 0).then(|| format!("depth {depth}")));
        self.children().for_each(|child| child.add_traits(depth + 1, traits));
    }
}

impl Generated for Json {
    fn traits(&self) -> BTreeSet<String> {
        let mut traits = BTreeSet::new();
        self.add_traits(0, &mut traits);
        traits
    }

    /// The largest cuts come first.
    fn simpler(&self) -> Vec<Json> {
        let mut simpler = Vec::from_iter((*self != Json::zero()).then(Json::zero));
        match self {
            Json::Number(text) => simpler.extend(shorter_numbers(text).map(Json::Number)),
            Json::String(text) => simpler.extend(plainer_texts(text).map(Json::String)),
            Json::Array(items) => {
                let long = items.len() > 4;
                simpler.extend(items.iter().filter(|_| !long).cloned());
                simpler.extend(
                    shorter(items).chain(each_changed(items, Json::simpler)).map(Json::Array),
                );
            }
            Json::Object(members) => {
                simpler.extend(self.children().cloned());
                simpler.extend(members.iter().map(|(name, _)| Json::String(name.clone())));
                simpler.extend(shorter(members).map(Json::Object));
                simpler.push(Json::Array(self.children().cloned().collect()));
                let with_simpler_value = |(name, value): &(Text, Json)| {
                    value.simpler().into_iter().map(|value| (name.clone(), value)).collect()
                };
                simpler.extend(each_changed(members, with_simpler_value).map(Json::Object));
                // Duplicates are renamed together, and so stay duplicates.
                let renamed = |old: &Text, new: Text| {
                    let rename = |(name, value): &(Text, Json)| {
                        (if name == old { &new } else { name }.clone(), value.clone())
                    };
                    Json::Object(members.iter().map(rename).collect())
                };
                for (name, _) in members {
                    simpler.extend(plainer_texts(name).map(|new| renamed(name, new)));
                }
            }
            _ => {}
        }
        simpler
    }
}

/// Each half of `items`, then `items` without each one.
pub(crate) fn shorter<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let (front, back) = items.split_at(items.len() / 2);
    let halves = [front, back].into_iter().filter(|_| items.len() > 3).map(<[T]>::to_vec);
    halves.chain((0..items.len()).map(|index| [&items[..index], &items[index + 1..]].concat()))
}

/// `items` with one of them replaced by one of its `changes`.
pub(crate) fn each_changed<T: Clone>(
    items: &[T],
    changes: impl Fn(&T) -> Vec<T>,
) -> impl Iterator<Item = Vec<T>> {
    items.iter().enumerate().flat_map(move |(index, item)| {
        let replace = move |new| [&items[..index], &[new], &items[index + 1..]].concat();
        changes(item).into_iter().map(replace)
    })
}

fn number_traits(text: &str) -> impl Iterator<Item = &'static str> {
    let size = text.parse::<f64>().unwrap_or_default().abs();
    let digits = significant_digits(text);
    let traits = [
        ("negative", text.starts_with('-')),
        ("fraction", size >= 1e-6 && size.fract() > 0.0),
        ("tiny number", size < 1e-6 && digits > 0),
        ("large number", size >= EXACT_INTEGERS),
        ("overflow", size.is_infinite()),
        ("many digits", digits > 15),
    ];
    traits.into_iter().filter_map(|(name, holds)| holds.then_some(name))
}

/// How many digits of a number's text lie between its first and last that are not zero.
pub(crate) fn significant_digits(text: &str) -> usize {
    let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
    mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count()
}

fn shorter_numbers(text: &str) -> impl Iterator<Item = String> {
    let number: f64 = text.parse().unwrap_or_default();
    let mut numbers = vec!["1".into(), "0.5".into(), text.trim_start_matches('-').into()];
    if number.is_finite() {
        numbers.extend([0, 3, 8, 14, 15, 16].map(|places| format!("{number:.places$e}")));
        numbers.push(number.to_string());
    } else {
        numbers.push("1e400".into());
    }
    numbers.into_iter().filter(move |shorter| shorter.len() < text.len())
}

/// Each class of characters also has the traits of the wider classes that hold it.
fn text_traits(text: &Text) -> impl Iterator<Item = &'static str> + use<> {
    let classes = |character: Result<char, _>| match character {
        Err(_) => &["lone surrogate"][..],
        Ok('\0'..='\u{1f}' | '\u{7f}') => &["control"],
        Ok('a'..='z' | 'A'..='Z' | '0'..='9') => &[],
        Ok(' '..='~') => &["punctuation"],
        Ok('\u{10000}'..) => &["not ASCII", "astral"],
        Ok(_) => &["not ASCII"],
    };
    char::decode_utf16(text.units()).flat_map(classes).copied().chain(["string"])
}

fn plainer_texts(text: &Text) -> impl Iterator<Item = Text> {
    let units = |character: Result<char, std::char::DecodeUtf16Error>| match character {
        Ok(character) => character.encode_utf16(&mut [0; 2]).to_vec(),
        Err(lone) => vec![lone.unpaired_surrogate()],
    };
    let characters: Vec<_> = char::decode_utf16(text.units()).map(units).collect();
    let plainer = |character: &Vec<u16>| {
        let plain = ['a', 'b', 'é'].map(|plain| vec![plain as u16]);
        plain.into_iter().take_while(|plain| plain != character).collect()
    };
    let empty = (characters.len() > 1).then(Vec::new);
    let texts =
        empty.into_iter().chain(shorter(&characters)).chain(each_changed(&characters, plainer));
    texts.map(|characters| Text::from_units(characters.concat())).collect::<Vec<_>>().into_iter()
}

impl Spelling {
    /// Each choice that is not the default, by name, with the spelling that leaves it out.
    fn choices(&self) -> impl Iterator<Item = (&'static str, Spelling)> {
        let Spelling { order, whitespace, escapes, numbers, .. } = Spelling::default();
        let without = [
            ("member order", Spelling { order, ..*self }),
            ("whitespace", Spelling { whitespace, ..*self }),
            ("escapes", Spelling { escapes, ..*self }),
            ("number forms", Spelling { numbers, ..*self }),
        ];
        without.into_iter().filter(move |(_, without)| without != self)
    }
}

impl Generated for Spelling {
    fn traits(&self) -> BTreeSet<String> {
        self.choices().map(|(name, _)| name.into()).collect()
    }

    fn simpler(&self) -> Vec<Self> {
        let plain = self.choices().next().map(|_| Spelling::default());
        plain.into_iter().chain(self.choices().map(|(_, without)| without)).collect()
    }
}
