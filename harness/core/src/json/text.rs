//! JSON strings, which are sequences of UTF-16 code units and need not be Unicode.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

/// A string with its spelling. Two texts are equal when they decode to the same code units.
#[derive(Clone, Debug)]
pub struct Text {
    decoded: Decoded,
    /// What stands between the quotes, unless that is the decoded text.
    escaped: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Decoded {
    Unicode(String),
    WithLoneSurrogate(Vec<u16>),
}

impl Text {
    /// Spells `units` with as few escapes as JSON allows.
    pub fn from_units(units: Vec<u16>) -> Text {
        let mut spelling = String::new();
        for decoded in char::decode_utf16(units.iter().copied()) {
            match decoded {
                Ok(character) => push_minimal(&mut spelling, character),
                Err(lone) => push_escape(&mut spelling, lone.unpaired_surrogate()),
            }
        }
        Text::spelled(units, spelling)
    }

    pub(super) fn spelled(units: Vec<u16>, spelling: String) -> Text {
        let decoded =
            String::from_utf16(&units).map_or(Decoded::WithLoneSurrogate(units), Decoded::Unicode);
        Text { decoded, escaped: Some(spelling.into()) }
    }

    /// For text that is its own spelling.
    pub(super) fn unescaped(text: String) -> Text {
        Text { decoded: Decoded::Unicode(text), escaped: None }
    }

    /// The decoded string, unless it holds a lone surrogate.
    pub fn as_str(&self) -> Option<&str> {
        match &self.decoded {
            Decoded::Unicode(text) => Some(text),
            Decoded::WithLoneSurrogate(_) => None,
        }
    }

    pub fn units(&self) -> Vec<u16> {
        match &self.decoded {
            Decoded::Unicode(text) => text.encode_utf16().collect(),
            Decoded::WithLoneSurrogate(units) => units.clone(),
        }
    }

    /// The order of RFC 8785: by code unit.
    pub(super) fn cmp_units(&self, other: &Text) -> Ordering {
        match (self.as_str(), other.as_str()) {
            // The orders of UTF-8 and UTF-16 differ only where neither text is ASCII.
            (Some(own), Some(other)) if own.is_ascii() || other.is_ascii() => own.cmp(other),
            (Some(own), Some(other)) => own.encode_utf16().cmp(other.encode_utf16()),
            _ => self.units().cmp(&other.units()),
        }
    }

    pub fn spelling(&self) -> &str {
        self.escaped.as_deref().or(self.as_str()).unwrap_or_default()
    }

    /// The spelling with as few escapes as JSON allows.
    pub(super) fn minimal_spelling(&self) -> Cow<'_, str> {
        match self.as_str() {
            Some(text) if !text.bytes().any(needs_escape) => text.into(),
            _ => Text::from_units(self.units()).spelling().to_owned().into(),
        }
    }

    /// The decoded string, with each lone surrogate moved to its own private-use character.
    pub(super) fn with_substitutes(&self) -> String {
        let substitute = |unit: u16| {
            char::from_u32(0x10_0000 + u32::from(unit)).expect("plane 16 holds every code unit")
        };
        match &self.decoded {
            Decoded::Unicode(text) => text.clone(),
            Decoded::WithLoneSurrogate(units) => char::decode_utf16(units.iter().copied())
                .map(|decoded| decoded.unwrap_or_else(|lone| substitute(lone.unpaired_surrogate())))
                .collect(),
        }
    }
}

pub(super) fn push_minimal(out: &mut String, character: char) {
    match character {
        '"' => out.push_str("\\\""),
        '\\' => out.push_str("\\\\"),
        '\u{8}' => out.push_str("\\b"),
        '\u{c}' => out.push_str("\\f"),
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        '\0'..='\u{1f}' => push_escape(out, character as u16),
        _ => out.push(character),
    }
}

pub(super) fn push_escape(out: &mut String, unit: u16) {
    let digit = |shift: u16| char::from(b"0123456789abcdef"[usize::from(unit >> shift & 0xf)]);
    out.extend(['\\', 'u', digit(12), digit(8), digit(4), digit(0)]);
}

pub(super) fn needs_escape(byte: u8) -> bool {
    matches!(byte, b'"' | b'\\' | ..0x20)
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        let escaped = text.bytes().any(needs_escape).then(|| {
            let mut spelling = String::new();
            text.chars().for_each(|character| push_minimal(&mut spelling, character));
            spelling.into()
        });
        Text { decoded: Decoded::Unicode(text), escaped }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        text.to_owned().into()
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.decoded == other.decoded
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.decoded.hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.spelling())
    }
}
