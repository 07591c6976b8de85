//! Credentials that can be recognised without knowing them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// The credential is the group `token`, which must look random, or the group `exact`.
const SHAPES: [(&str, &str); 5] = [
    (
        "a private key",
        // The opening line alone may be advice on what to send. The body may be in a JSON string.
        r"(?<exact>-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?:[\r\n]|\\+[rn])+ *[\w+/]| ?[\w+/]{16})(?:(?s:.*?)-----END [A-Z ]*PRIVATE KEY-----|[\w+/=\\\s]*))",
    ),
    ("a signed token", r"\b(?<exact>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"),
    ("a bearer token", r"\bBearer (?<token>[\w.~+/-]{20,})"),
    (
        "a token or a key",
        r#"(?i)\b(?:(?:session|capability|access|refresh)_?token|private_?key)\\?"? *[:=] *\\?"?(?<token>[\w.~+/=-]{16,})"#,
    ),
    (
        "a database's password",
        r"\b(?:postgres(?:ql)?|mysql|mariadb|mssql|mongodb|rediss?|amqps?)(?:\+\w+)?://[^\s:/@]*:(?<exact>[^\s/@*\[<]+)@",
    ),
];

/// Where each stands in `text`, and what it is.
pub(super) fn places(text: &str) -> Vec<(Range<usize>, &'static str)> {
    static PATTERNS: LazyLock<[(&str, Regex); 5]> = LazyLock::new(|| {
        SHAPES.map(|(name, shape)| (name, Regex::new(&format!("(?-u){shape}")).expect("valid")))
    });
    let mut places = Vec::new();
    for (name, pattern) in &*PATTERNS {
        for found in pattern.captures_iter(text.as_bytes()) {
            let token = found.name("token").filter(|token| looks_random(token.as_bytes()));
            places.extend(token.or(found.name("exact")).map(|place| (place.range(), *name)));
        }
    }
    places
}

/// Tells a token from a code such as `must_be_a_nonempty_string`.
fn looks_random(token: &[u8]) -> bool {
    let count = |is: fn(&u8) -> bool| token.iter().filter(|byte| is(byte)).count();
    count(u8::is_ascii_digit) > 0
        || count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) > 4
}
