//! Credentials that can be recognised without knowing them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

pub(super) const PRIVATE_KEY: &str = "a private key";

/// The credential is the group `token`, which must look random, or the group `exact`.
const SHAPES: [(&str, &str); 9] = [
    (
        PRIVATE_KEY,
        // The opening line alone may be advice on what to send. The body may be in a JSON string.
        r"(?<exact>-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?:[\r\n]|\\+[rn])+ *[\w+/]| ?[\w+/]{16})(?:(?s:.*?)-----END [A-Z ]*PRIVATE KEY-----|[\w+/=\\\s]*))",
    ),
    // A JSON Web Key, with its members in either order.
    (PRIVATE_KEY, r#"\bkty\b[^{}]*?\bd\\*"? *[:=] *\\*"?(?<token>[\w-]{32,})"#),
    (PRIVATE_KEY, r#"\bd\\*"? *[:=] *\\*"?(?<token>[\w-]{32,})[^{}]*?\bkty\b"#),
    ("an API key", r"\b(?<token>(?:[sr]k_live_|gh[opsu]_|github_pat_|glpat-|xox[abp]-)[\w-]{20,})"),
    (
        "a database's password",
        r#"(?i)\b(?:server|host|data source|user(?: id)?|uid)=[^"\t]*?[; ](?:password|pwd)=(?<exact>[^;\s"\\]+)"#,
    ),
    ("a signed token", r"\b(?<exact>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"),
    ("a bearer token", r"\bBearer (?<token>[\w.~+/-]{20,})"),
    (
        "a token or a key",
        r#"(?i)\b(?:(?:session|capability|access|refresh)_?token|private_?key)\\?"? *[:=] *\\?"?(?<token>[\w.~+/=-]{16,})"#,
    ),
    (
        "a database's password",
        r"\b(?:postgres(?:ql)?|mysql|mariadb|mssql|mongodb|rediss?|amqps?)(?:\+\w+)?://[^\s:/@]*:(?<exact>[^\s/@]+)@",
    ),
];

/// Where each stands in `text`, and what it is.
pub(super) fn places(text: &str) -> Vec<(Range<usize>, &'static str)> {
    static PATTERNS: LazyLock<[(&str, Regex); 9]> = LazyLock::new(|| {
        SHAPES.map(|(name, shape)| (name, Regex::new(&format!("(?-u){shape}")).expect("valid")))
    });
    let mut places = Vec::new();
    for (name, pattern) in &*PATTERNS {
        for found in pattern.captures_iter(text.as_bytes()) {
            let token = found.name("token").filter(|token| looks_random(token.as_bytes()));
            let exact = found.name("exact").filter(|exact| !is_placeholder(exact.as_bytes()));
            places.extend(token.or(exact).map(|place| (place.range(), *name)));
        }
    }
    places
}

/// What advice or a server's own masking puts in the place of a password.
fn is_placeholder(password: &[u8]) -> bool {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i-u)^(?:[*\[<{$].*|x+|\.+|(?:your|my)?_?(?:pass(?:word|wd)?|pwd|secret)|redacted)$",
        )
        .expect("valid")
    });
    PLACEHOLDER.is_match(password)
}

/// Tells a token from a code such as `must_be_a_nonempty_string`.
fn looks_random(token: &[u8]) -> bool {
    let count = |is: fn(&u8) -> bool| token.iter().filter(|byte| is(byte)).count();
    token.iter().all(u8::is_ascii_alphabetic)
        || count(u8::is_ascii_digit) > 0
        || count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) > 4
}
