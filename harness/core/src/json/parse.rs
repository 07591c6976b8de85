//! A strict RFC 8259 parser that loses nothing but whitespace.

use std::fmt;

use super::text::needs_escape;
use super::{Json, Text};

/// Deeper documents are refused, so that no input can exhaust the stack.
pub const MAX_DEPTH: usize = 256;

/// A value takes about 100 bytes of memory, and only two on the wire.
pub const MAX_VALUES: usize = 100_000;

/// Of an identifier, in code units.
const USUAL_LENGTH: usize = 64;

const TOO_DEEP: &str = "nesting deeper than 256";
const TOO_MANY: &str = "more than 100000 values";

#[derive(Debug)]
pub struct ParseError {
    problem: &'static str,
    offset: usize,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", self.problem, self.offset)
    }
}

impl ParseError {
    /// The limit that the text broke, if that is why it was refused.
    #[cfg_attr(not(unix), allow(dead_code, reason = "only the tenon suite asks"))]
    pub fn limit(&self) -> Option<&'static str> {
        [TOO_DEEP, TOO_MANY].into_iter().find(|limit| *limit == self.problem)
    }
}

impl Json {
    /// Parses exactly one UTF-8 JSON value. Duplicate members are kept: see `find_duplicate`.
    pub fn parse(bytes: &[u8]) -> Result<Json, ParseError> {
        let source = str::from_utf8(bytes).map_err(|error| ParseError {
            problem: "invalid UTF-8",
            offset: error.valid_up_to(),
        })?;
        let mut parser = Parser { source, offset: 0, values: 0 };
        if source.starts_with('\u{feff}') {
            return parser.fail("byte-order mark");
        }
        let value = parser.value(0)?;
        if parser.peek().is_some() { parser.fail("data after the value") } else { Ok(value) }
    }
}

struct Parser<'a> {
    source: &'a str,
    offset: usize,
    values: usize,
}

impl Parser<'_> {
    fn fail<T>(&self, problem: &'static str) -> Result<T, ParseError> {
        Err(ParseError { problem, offset: self.offset })
    }

    fn peek(&self) -> Option<u8> {
        self.source.as_bytes().get(self.offset).copied()
    }

    fn next(&mut self) -> Option<char> {
        let character = match self.peek()? {
            ascii @ ..0x80 => ascii.into(),
            _ => self.source[self.offset..].chars().next()?,
        };
        self.offset += character.len_utf8();
        Some(character)
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.source.as_bytes()[self.offset..].starts_with(token.as_bytes());
        if found {
            self.offset += token.len();
        }
        found
    }

    fn skip_whitespace(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\n' | b'\r')) {
            self.offset += 1;
        }
    }

    /// One value and the whitespace around it.
    fn value(&mut self, depth: usize) -> Result<Json, ParseError> {
        self.skip_whitespace();
        self.values += 1;
        let value = match self.peek() {
            _ if self.values > MAX_VALUES => return self.fail(TOO_MANY),
            Some(b'[' | b'{') if depth == MAX_DEPTH => return self.fail(TOO_DEEP),
            Some(b'[') => Json::Array(self.list("]", |parser| parser.value(depth + 1))?),
            Some(b'{') => Json::Object(self.list("}", |parser| parser.member(depth + 1))?),
            Some(b'"') => Json::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => self.number()?,
            _ if self.eat("null") => Json::Null,
            _ if self.eat("true") => Json::Bool(true),
            _ if self.eat("false") => Json::Bool(false),
            _ => return self.fail("expected a value"),
        };
        self.skip_whitespace();
        Ok(value)
    }

    fn list<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Result<T, ParseError>,
    ) -> Result<Vec<T>, ParseError> {
        self.next();
        self.skip_whitespace();
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.fail("expected a comma or a closing bracket");
            }
            items.push(item(self)?);
        }
        // Spare capacity would triple the memory of a document that is all small lists.
        if self.values > MAX_VALUES / 100 {
            items.shrink_to_fit();
        }
        Ok(items)
    }

    fn member(&mut self, depth: usize) -> Result<(Text, Json), ParseError> {
        self.skip_whitespace();
        let name = self.string()?;
        self.skip_whitespace();
        if !self.eat(":") {
            return self.fail("expected a colon");
        }
        Ok((name, self.value(depth)?))
    }

    fn string(&mut self) -> Result<Text, ParseError> {
        if !self.eat("\"") {
            return self.fail("expected a string");
        }
        let start = self.offset;
        // Most strings have no escape.
        let rest = &self.source[start..];
        let (plain, rest) = rest.split_at(rest.bytes().position(needs_escape).unwrap_or(0));
        if rest.starts_with('"') {
            self.offset += plain.len() + 1;
            return Ok(Text::unescaped(plain.into()));
        }
        let mut units = Vec::with_capacity(USUAL_LENGTH);
        loop {
            match self.next() {
                None => return self.fail("unterminated string"),
                Some('"') => break,
                Some('\\') => units.push(self.escape()?),
                Some('\0'..='\u{1f}') => return self.fail("unescaped control character"),
                Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            }
        }
        Ok(Text::spelled(units, self.source[start..self.offset - 1].to_owned()))
    }

    fn escape(&mut self) -> Result<u16, ParseError> {
        Ok(match self.next() {
            Some(character @ ('"' | '\\' | '/')) => character as u16,
            Some('b') => 0x8,
            Some('f') => 0xc,
            Some('n') => 0xa,
            Some('r') => 0xd,
            Some('t') => 0x9,
            Some('u') => {
                let mut unit = 0;
                for _ in 0..4 {
                    let Some(digit) = self.next().and_then(|digit| digit.to_digit(16)) else {
                        return self.fail("expected four hexadecimal digits");
                    };
                    unit = unit * 16 + digit as u16;
                }
                unit
            }
            _ => return self.fail("unknown escape"),
        })
    }

    fn number(&mut self) -> Result<Json, ParseError> {
        let start = self.offset;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            if !self.eat("+") {
                self.eat("-");
            }
            self.digits()?;
        }
        Ok(Json::Number(self.source[start..self.offset].to_owned()))
    }

    fn digits(&mut self) -> Result<(), ParseError> {
        let count = self.source[self.offset..].bytes().take_while(u8::is_ascii_digit).count();
        self.offset += count;
        if count == 0 { self.fail("expected a digit") } else { Ok(()) }
    }
}
