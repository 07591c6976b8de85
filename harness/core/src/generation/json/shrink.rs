//! What is notable about a value or a spelling, and the next simpler ones.

use std::collections::BTreeSet;

use crate::generation::Generated;
use crate::json::{Json, Spelling, Text};

const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;
/// Trying every item of a longer list would take more steps and memory than a shrink has.
const SHORT: usize = 32;
/// Generators fill a long list, and put up to this many drawn items at its end.
const DRAWN_END: usize = 6;

impl Json {
    /// The simplest value: it has no traits.
    pub fn zero() -> Json {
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
                let longest = members.iter().map(|(name, _)| name.units().len()).max();
                traits.extend(size_traits(longest.unwrap_or(0), "characters"));
                own.extend(self.find_duplicate().map(|_| "duplicate"));
            }
        }
        traits.extend(own.into_iter().map(String::from));
        let (size, unit) = match self {
            Json::Number(text) => (text.len().saturating_sub(24), "extra digits"),
            Json::String(text) => (text.units().len(), "characters"),
            _ => (self.children().count(), "values"),
        };
        traits.extend(size_traits(size, unit));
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
                let zeros = |kept: usize| {
                    let start = items.len().checked_sub(kept).filter(|_| items.len() > SHORT)?;
                    Some([&vec![Json::zero(); start], &items[start..]].concat())
                };
                let zeros = [0, DRAWN_END].into_iter().filter_map(zeros);
                let lists = zeros.filter(|zeros| zeros != items).chain(shorter(items));
                simpler.extend(lists.chain(each_changed(items, Json::simpler)).map(Json::Array));
            }
            Json::Object(members) => {
                let tried = || worth_trying(members.len()).map(|index| &members[index]);
                simpler.extend(tried().map(|(_, value)| value.clone()));
                simpler.extend(tried().map(|(name, _)| Json::String(name.clone())));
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
                for (name, _) in members.iter().filter(|_| members.len() <= SHORT) {
                    simpler.extend(plainer_texts(name).map(|new| renamed(name, new)));
                }
            }
            _ => {}
        }
        simpler
    }
}

/// A size has the traits of all smaller ones.
pub fn size_traits(size: usize, unit: &str) -> impl Iterator<Item = String> {
    let exceeded = [8, 64, 512, 4096].into_iter().filter(move |bound| size > *bound);
    exceeded.map(move |bound| format!("over {bound} {unit}"))
}

/// Each half of `items`, then `items` without each one. A long list loses ever smaller pieces from its
/// start, middle and end instead.
pub fn shorter<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let length = items.len();
    let (front, back) = items.split_at(length / 2);
    let halves = [front, back].into_iter().filter(move |_| length > 3).map(<[T]>::to_vec);
    let cuts: Vec<_> = match length {
        ..=SHORT => (0..length).map(|start| (start, 1)).collect(),
        _ => (0..length.ilog2())
            .rev()
            .map(|power| 1 << power)
            .flat_map(|size| [0, (length - size) / 2, length - size].map(|start| (start, size)))
            .collect(),
    };
    let without =
        |(start, size): (usize, usize)| [&items[..start], &items[start + size..]].concat();
    halves.chain(cuts.into_iter().map(without))
}

/// `items` with one of them replaced by one of its `changes`.
pub fn each_changed<T: Clone>(
    items: &[T],
    changes: impl Fn(&T) -> Vec<T>,
) -> impl Iterator<Item = Vec<T>> {
    worth_trying(items.len()).flat_map(move |index| {
        let replace = move |new| [&items[..index], &[new], &items[index + 1..]].concat();
        changes(&items[index]).into_iter().map(replace)
    })
}

/// Every index of a short list, and the ends of a long one.
fn worth_trying(length: usize) -> impl Iterator<Item = usize> {
    (0..length).filter(move |index| length <= SHORT || *index == 0 || index + DRAWN_END >= length)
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
pub fn significant_digits(text: &str) -> usize {
    let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
    mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count()
}

fn shorter_numbers(text: &str) -> impl Iterator<Item = String> {
    let number: f64 = text.parse().unwrap_or_default();
    let mut numbers = vec!["1".into(), "0.5".into(), text.trim_start_matches('-').into()];
    if text.len() > SHORT && !text.contains(['e', 'E']) {
        numbers.push(text[..text.len() * 3 / 4].trim_end_matches('.').into());
    }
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
    let characters: Vec<_> = char::decode_utf16(text.units())
        .map(|character| character.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from))
        .collect();
    let plainer = |character: &u32| {
        ['a', 'b', 'é'].map(u32::from).into_iter().take_while(|plain| plain != character).collect()
    };
    let empty = (characters.len() > 1).then(Vec::new);
    let letters = (characters.len() > SHORT).then(|| vec![u32::from('a'); characters.len()]);
    let whole = empty.into_iter().chain(letters.filter(|letters| *letters != characters));
    let texts = whole.chain(shorter(&characters)).chain(each_changed(&characters, plainer));
    texts.map(|characters| text_of(&characters)).collect::<Vec<_>>().into_iter()
}

/// A code that is no character is a lone surrogate.
fn text_of(codes: &[u32]) -> Text {
    let mut units = Vec::new();
    for &code in codes {
        match char::from_u32(code) {
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            None => units.push(code as u16),
        }
    }
    Text::from_units(units)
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
