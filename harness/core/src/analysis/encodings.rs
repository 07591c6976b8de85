//! Undoes the ways in which programs print bytes, so that a secret is found in any of them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// Three layers reach JSON inside a URL inside a JSON string.
const MOST_LAYERS: usize = 3;

/// Calls `read` with `bytes`, and with them once more for each layer of escapes or list of bytes.
pub(super) fn for_each_reading(bytes: &[u8], mut read: impl FnMut(&[u8])) {
    let mut text = Cow::Borrowed(bytes);
    for _ in 0..=MOST_LAYERS {
        read(&text);
        listed_bytes(&text).for_each(|listed| read(&listed));
        if !text.contains(&b'\\') && !text.contains(&b'%') {
            break;
        }
        let decoded: Vec<u8> = percent_encoding::percent_decode(&unescaped(&text)).collect();
        if decoded == *text {
            break;
        }
        text = decoded.into();
    }
}

/// Without the escapes of JSON, and those of a byte string in Python, Rust or Go.
fn unescaped(text: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:\\u[[:xdigit:]]{4}|\\["\\/bfnrt])+|\\x([[:xdigit:]]{2})|\\'"#)
            .expect("valid")
    });
    ESCAPES.replace_all(text, |escapes: &Captures| match escapes.get(1) {
        Some(digits) => hex::decode(digits.as_bytes()).expect("they are two hex digits"),
        None if &escapes[0] == br"\'" => b"'".to_vec(),
        None => serde_json::from_slice::<String>(&[b"\"", &escapes[0], b"\""].concat())
            .map_or(escapes[0].to_vec(), String::into_bytes),
    })
}

/// The bytes of each list, such as `[116, -7, …]`, `74:f9:…` or `<74f96c69 …>`.
fn listed_bytes(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(?:(?:-|0x)?[[:xdigit:]]{1,16}[,:\s]+){2,}(?:-|0x)?[[:xdigit:]]{1,16}")
            .expect("valid")
    });
    // No secret is short enough for a shorter list.
    let lists = LIST.find_iter(text).filter(|list| list.len() >= 24);
    lists.flat_map(|list| {
        let list = String::from_utf8_lossy(list.as_bytes());
        let items = || list.split([',', ':']).flat_map(str::split_whitespace);
        // Java's bytes are signed.
        let in_decimal = items().map(|item| item.parse::<i16>().unwrap_or_default() as u8);
        let in_hex =
            items().flat_map(|item| hex::decode(item.trim_start_matches("0x")).unwrap_or_default());
        [in_decimal.collect(), in_hex.collect()]
    })
}
