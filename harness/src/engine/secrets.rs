//! Finds known secrets in received bytes, however they are encoded, and redacts them from reports.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fmt;
use std::sync::{Arc, LazyLock, RwLock};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use regex::bytes::{Captures, Regex};
use serde::{Deserialize, Serialize};

const BUCKET_BITS: u32 = 17;
/// Shorter secrets would match by chance.
pub(crate) const SHORTEST_SECRET: usize = 12;
/// How many short-lived secrets, such as session tokens, are remembered.
const REMEMBERED: usize = 1024;

/// Text that prints redacted.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The text itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("[redacted]")
    }
}

#[derive(Default)]
pub(crate) struct Secrets(RwLock<Index>);

struct Index {
    /// By [`bucket`]: how many anchors are there. It spares hashing nearly every window.
    occupancy: Vec<u32>,
    by_anchor: HashMap<u64, Vec<Arc<Spelling>>>,
    short_lived: VecDeque<Vec<Arc<Spelling>>>,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            occupancy: vec![0; 1 << BUCKET_BITS],
            by_anchor: HashMap::new(),
            short_lived: VecDeque::new(),
        }
    }
}

/// Fibonacci hashing.
fn bucket(anchor: u64) -> usize {
    (anchor.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BUCKET_BITS)) as usize
}

struct Spelling {
    name: &'static str,
    bytes: Vec<u8>,
}

impl Spelling {
    /// Spellings are looked up by their last eight bytes, as tokens often share their first ones.
    fn anchor(&self) -> u64 {
        u64::from_be_bytes(*self.bytes.last_chunk().expect("spellings are longer than an anchor"))
    }
}

impl Secrets {
    /// `name` says what the secret is, as in "the session secret".
    pub fn add(&self, name: &'static str, secret: &[u8]) {
        self.0.write().expect("no panic under the lock").insert(name, secret);
    }

    /// Like [`Self::add`], for secrets that a target issues without end. The oldest are forgotten.
    pub fn add_short_lived(&self, name: &'static str, secret: &[u8]) {
        let mut index = self.0.write().expect("no panic under the lock");
        let spellings = index.insert(name, secret);
        index.short_lived.push_back(spellings);
        if index.short_lived.len() > REMEMBERED {
            for old in index.short_lived.pop_front().unwrap_or_default() {
                index.occupancy[bucket(old.anchor())] -= 1;
                let mut others = index.by_anchor.remove(&old.anchor()).unwrap_or_default();
                others.retain(|other| !Arc::ptr_eq(other, &old));
                index.by_anchor.extend((!others.is_empty()).then(|| (old.anchor(), others)));
            }
        }
    }

    /// The names of the secrets in `bytes`: plain, hex, base64 at any alignment, percent-encoded or JSON-escaped.
    pub fn find(&self, bytes: &[u8]) -> BTreeSet<&'static str> {
        let index = self.0.read().expect("no panic under the lock");
        let mut found = BTreeSet::new();
        let mut view = Cow::Borrowed(bytes);
        // Three layers reach JSON inside a URL inside a JSON string.
        for _ in 0..=3 {
            found.extend(index.matches(&view).iter().map(|(_, spelling)| spelling.name));
            if !view.contains(&b'\\') && !view.contains(&b'%') {
                break;
            }
            let decoded: Cow<[u8]> =
                percent_encoding::percent_decode(&json_unescape(&view)).collect();
            if *decoded == *view {
                break;
            }
            view = decoded.into_owned().into();
        }
        found
    }

    pub fn redact(&self, text: &str) -> String {
        let mut redacted = Vec::new();
        let mut copied = 0;
        for (end, spelling) in
            self.0.read().expect("no panic under the lock").matches(text.as_bytes())
        {
            let start = end - spelling.bytes.len();
            if start >= copied {
                redacted.extend_from_slice(&text.as_bytes()[copied..start]);
                redacted.extend_from_slice(format!("[redacted: {}]", spelling.name).as_bytes());
            }
            copied = end;
        }
        redacted.extend_from_slice(&text.as_bytes()[copied..]);
        match self.find(&redacted).first() {
            Some(name) => format!("[withheld: holds {name}, escaped]"),
            None => String::from_utf8_lossy(&redacted).into_owned(),
        }
    }
}

impl Index {
    fn insert(&mut self, name: &'static str, secret: &[u8]) -> Vec<Arc<Spelling>> {
        let spellings: Vec<_> = spellings_of(secret)
            .into_iter()
            .map(|bytes| Arc::new(Spelling { name, bytes }))
            .collect();
        for spelling in &spellings {
            self.occupancy[bucket(spelling.anchor())] += 1;
            self.by_anchor.entry(spelling.anchor()).or_default().push(Arc::clone(spelling));
        }
        spellings
    }

    /// Each match with the offset of its end, in order.
    fn matches(&self, bytes: &[u8]) -> Vec<(usize, &Spelling)> {
        let (mut found, mut window, occupancy) = (Vec::new(), 0u64, &self.occupancy[..]);
        for (&byte, end) in bytes.iter().zip(1..) {
            window = window << 8 | u64::from(byte);
            if occupancy[bucket(window)] > 0 {
                let candidates = self.by_anchor.get(&window).into_iter().flatten();
                let whole = candidates.filter(|spelling| bytes[..end].ends_with(&spelling.bytes));
                found.extend(whole.map(|spelling| (end, &**spelling)));
            }
        }
        found
    }
}

fn spellings_of(secret: &[u8]) -> BTreeSet<Vec<u8>> {
    if secret.len() < SHORTEST_SECRET {
        return BTreeSet::new();
    }
    let mut spellings = BTreeSet::from([
        secret.to_vec(),
        hex::encode(secret).into(),
        hex::encode_upper(secret).into(),
    ]);
    for skipped in 0..3 {
        // Only whole groups of three bytes are spelled the same whatever surrounds them.
        let whole_groups = &secret[skipped..][..(secret.len() - skipped) / 3 * 3];
        spellings.extend(
            [STANDARD_NO_PAD, URL_SAFE_NO_PAD]
                .map(|alphabet| alphabet.encode(whole_groups).into_bytes()),
        );
    }
    spellings
}

fn json_unescape(bytes: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+"#).expect("valid"));
    ESCAPE.replace_all(bytes, |run: &Captures| {
        serde_json::from_slice::<String>(&[b"\"", &run[0], b"\""].concat())
            .map_or(run[0].to_vec(), String::into_bytes)
    })
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;

    use super::*;

    const TOKEN: &str = "tok/en?>>~with+odd=bytes-0123456789";

    fn secrets() -> Secrets {
        let secrets = Secrets::default();
        secrets.add("the token", TOKEN.as_bytes());
        secrets
    }

    #[test]
    fn finds_and_redacts_every_encoding() {
        let percent =
            percent_encoding::percent_encode(TOKEN.as_bytes(), percent_encoding::NON_ALPHANUMERIC)
                .to_string();
        let escaped: String = TOKEN.chars().map(|c| format!("\\u{:04X}", c as u32)).collect();
        let mut leaks = vec![
            TOKEN.into(),
            hex::encode(TOKEN),
            hex::encode_upper(TOKEN),
            TOKEN.replace('/', "\\/"),
        ];
        leaks.extend([escaped.replace('\\', "\\\\"), escaped, percent]);
        for prefix in ["", "a", "ab"] {
            leaks.extend(
                [STANDARD, URL_SAFE_NO_PAD]
                    .map(|alphabet| alphabet.encode(format!("{prefix}{TOKEN}tail"))),
            );
        }
        for leak in leaks {
            let text = format!(r#"{{"message":"saw {leak} here"}}"#);
            assert_eq!(secrets().find(text.as_bytes()), BTreeSet::from(["the token"]), "{leak}");
            assert!(!secrets().redact(&text).contains(&leak), "{leak}");
        }
    }

    #[test]
    fn leaves_other_text_alone() {
        let text = "tok/en?>>~with+odd=bytes-012345678 \\ud800 %zz é";
        assert!(secrets().find(text.as_bytes()).is_empty());
        assert_eq!(secrets().redact(text), text);
        assert_eq!(secrets().redact(&format!("a {TOKEN} b")), "a [redacted: the token] b");
    }

    #[test]
    fn forgets_only_the_oldest_short_lived_secrets() {
        let secrets = secrets();
        (0..=REMEMBERED).for_each(|n| {
            secrets.add_short_lived("a session", format!("<{n}>-same-long-suffix").as_bytes())
        });
        assert!(secrets.find(b"<0>-same-long-suffix").is_empty());
        assert_eq!(secrets.find(format!("<1>-same-long-suffix {TOKEN}").as_bytes()).len(), 2);
    }
}
