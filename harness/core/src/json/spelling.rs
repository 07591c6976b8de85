//! Other ways to write the same value.

use serde::{Deserialize, Serialize};

use super::text::{push_escape, push_minimal};
use super::{Json, Text};

/// How to write a value. No choice changes what it means; the default changes nothing at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Spelling {
    pub order: Order,
    pub whitespace: Whitespace,
    pub escapes: Escapes,
    pub numbers: Numbers,
    /// Decides each `shuffled` and `mixed` choice.
    pub seed: u32,
}

/// The order of each object's members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    #[default]
    Kept,
    Sorted,
    Reversed,
    Shuffled,
}

/// What stands around each token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Whitespace {
    #[default]
    None,
    Spaces,
    Tabs,
    Crlf,
    Mixed,
}

/// Which characters of names and strings are escaped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Escapes {
    #[default]
    Kept,
    Minimal,
    Solidus,
    NonAscii,
    All,
    AllUpperCase,
    Mixed,
}

/// The form of each number, shown here for 7.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Numbers {
    #[default]
    Kept,
    /// `7.0`
    Fraction,
    /// `7e0`
    Exponent,
    /// `70e-1`
    Scaled,
    /// `0.7E+1`
    Scientific,
    Mixed,
}

impl Spelling {
    pub fn write(&self, value: &Json) -> Vec<u8> {
        const USUAL_BYTES: usize = 1024;
        let out =
            Vec::with_capacity(if value.children().next().is_some() { USUAL_BYTES } else { 0 });
        let mut writer = Writer { spelling: *self, state: self.seed.into(), out };
        writer.value(value);
        writer.out
    }
}

struct Writer {
    spelling: Spelling,
    state: u64,
    out: Vec<u8>,
}

impl Writer {
    /// A fixed generator, so that a saved seed spells the same bytes in every release.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn gap(&mut self) {
        let gap = match self.spelling.whitespace {
            Whitespace::None => "",
            Whitespace::Spaces => " ",
            Whitespace::Tabs => "\t",
            Whitespace::Crlf => "\r\n",
            Whitespace::Mixed => self.pick(&["", " ", "\t", "\n", "\r", " \r\n\t"]),
        };
        self.push(gap);
    }

    fn value(&mut self, value: &Json) {
        self.gap();
        match value {
            Json::Null => self.push("null"),
            Json::Bool(value) => self.push(if *value { "true" } else { "false" }),
            Json::Number(text) => self.number(text),
            Json::String(text) => self.string(text),
            Json::Array(items) => self.list(["[", "]"], items, Self::value),
            Json::Object(members) => {
                let members = self.ordered(members);
                self.list(["{", "}"], &members, |writer, (name, value)| {
                    writer.gap();
                    writer.string(name);
                    writer.gap();
                    writer.push(":");
                    writer.value(value);
                });
            }
            Json::Raw(bytes) => self.out.extend_from_slice(bytes),
        }
        self.gap();
    }

    fn list<T>(&mut self, [open, close]: [&str; 2], items: &[T], write: impl Fn(&mut Self, &T)) {
        self.push(open);
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.push(",");
            }
            write(self, item);
        }
        self.push(close);
    }

    fn ordered<'a>(&mut self, members: &'a [(Text, Json)]) -> Vec<&'a (Text, Json)> {
        let mut members: Vec<_> = members.iter().collect();
        match self.spelling.order {
            Order::Kept => {}
            Order::Sorted => members.sort_by(|a, b| a.0.cmp_units(&b.0)),
            Order::Reversed => members.reverse(),
            Order::Shuffled => {
                (1..members.len()).for_each(|last| members.swap(last, self.below(last + 1)))
            }
        }
        members
    }

    fn string(&mut self, text: &Text) {
        self.push("\"");
        if self.spelling.escapes == Escapes::Kept {
            self.push(text.spelling());
        } else {
            let mut out = String::with_capacity(r"\u0000".len() * text.spelling().len());
            match text.as_str() {
                Some(text) => {
                    text.chars().for_each(|character| self.character(&mut out, character))
                }
                None => char::decode_utf16(text.units()).for_each(|decoded| match decoded {
                    Ok(character) => self.character(&mut out, character),
                    Err(lone) => push_escape(&mut out, lone.unpaired_surrogate()),
                }),
            }
            self.push(&out);
        }
        self.push("\"");
    }

    fn character(&mut self, out: &mut String, character: char) {
        use Escapes::{All, AllUpperCase, Minimal, Mixed, NonAscii, Solidus};
        let escapes = match self.spelling.escapes {
            Mixed => self.pick(&[Minimal, Solidus, NonAscii, All, AllUpperCase]),
            escapes => escapes,
        };
        let mut buffer = [0; 2];
        let units = character.encode_utf16(&mut buffer).iter();
        match escapes {
            Solidus if character == '/' => out.push_str("\\/"),
            NonAscii if !character.is_ascii() => units.for_each(|unit| push_escape(out, *unit)),
            All => units.for_each(|unit| push_escape(out, *unit)),
            AllUpperCase => units.for_each(|unit| {
                push_escape(out, *unit);
                let digits = out.len() - 4;
                out[digits..].make_ascii_uppercase();
            }),
            _ => push_minimal(out, character),
        }
    }

    fn number(&mut self, text: &str) {
        use Numbers::{Exponent, Fraction, Kept, Mixed, Scaled, Scientific};
        let form = match self.spelling.numbers {
            Mixed => self.pick(&[Kept, Fraction, Exponent, Scaled, Scientific]),
            form => form,
        };
        match respell_number(text, form) {
            Some(respelled) => self.push(&respelled),
            None => self.push(text),
        }
    }
}

/// Moves the decimal point in the text, so that the exact value stays and not only the rounded one.
fn respell_number(text: &str, form: Numbers) -> Option<String> {
    if form == Numbers::Kept {
        return None;
    }
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with('-')));
    let (mantissa, suffix) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let exponent = i64::from(suffix.get(1..).map_or(Ok(0), str::parse::<i32>).ok()?);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    Some(match form {
        Numbers::Kept | Numbers::Mixed => return None,
        Numbers::Fraction => format!("{sign}{whole}.{fraction}0{suffix}"),
        Numbers::Exponent => format!("{sign}{mantissa}e{exponent}"),
        Numbers::Scaled => {
            let digits = format!("{whole}{fraction}0");
            let digits = Some(digits.trim_start_matches('0')).filter(|digits| !digits.is_empty());
            format!("{sign}{}e{}", digits.unwrap_or("0"), exponent - fraction.len() as i64 - 1)
        }
        Numbers::Scientific => {
            format!("{sign}0.{whole}{fraction}E{:+}", exponent + whole.len() as i64)
        }
    })
}
