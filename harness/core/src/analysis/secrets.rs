//! The secrets of a run, and where they stand in some bytes, however they are encoded.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock, RwLock, RwLockReadGuard, RwLockWriteGuard};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use regex::bytes::{Captures, Regex};
use serde::{Deserialize, Serialize};

const BUCKET_BITS: u32 = 17;
/// Shorter secrets would match by chance.
pub const SHORTEST_SECRET: usize = 12;
/// Redacting a shorter word would garble a report.
const SHORTEST_WORD: usize = 4;
/// How many short-lived secrets, such as session tokens, are remembered.
const REMEMBERED: usize = 1024;

/// Text that prints redacted.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    #[doc(hidden)]
    pub fn new(text: impl Into<String>) -> Self {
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

/// What a secret is, and what it means when a target sends it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SecretKind {
    /// Such as "the session secret".
    pub name: &'static str,
    pub exposure: Exposure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    /// A leak. If the caller had sent it, a warning.
    Fails,
    /// A leak, unless the caller had sent it.
    FailsUnlessEchoed,
    /// A warning, as the caller sends it with every request.
    Warns,
    /// No rule is broken, but it is not ours to publish.
    IsOnlyRedacted,
}

impl SecretKind {
    pub const fn new(name: &'static str) -> Self {
        Self { name, exposure: Exposure::Fails }
    }
}

/// The values that no reply may hold, and that are redacted from all that a run writes. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Index>>);

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("[redacted]")
    }
}

struct Index {
    /// By [`bucket`]: how many anchors are there. It spares hashing nearly every window.
    occupancy: Vec<u32>,
    by_anchor: HashMap<u64, Vec<Arc<Spelling>>>,
    short_lived: VecDeque<Vec<Arc<Spelling>>>,
    lasting: HashSet<Vec<u8>>,
    /// Secrets too short to search a reply for. They are redacted where they stand as a word.
    words: Vec<(SecretKind, String)>,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            occupancy: vec![0; 1 << BUCKET_BITS],
            lasting: HashSet::new(),
            words: Vec::new(),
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
    kind: SecretKind,
    bytes: Vec<u8>,
}

impl Spelling {
    /// Spellings are looked up by their last eight bytes, as tokens often share their first ones.
    fn anchor(&self) -> u64 {
        u64::from_be_bytes(*self.bytes.last_chunk().expect("spellings are longer than an anchor"))
    }
}

impl Secrets {
    /// `name` says what the secret is, as in "the database password". One of under 12 bytes is only
    /// redacted, since a reply could hold it by chance.
    pub fn add(&self, name: &'static str, secret: impl AsRef<[u8]>) {
        self.add_as(SecretKind::new(name), secret.as_ref());
    }

    #[doc(hidden)]
    pub fn add_as(&self, kind: SecretKind, secret: &[u8]) {
        let mut index = self.index_mut();
        if !index.lasting.insert(secret.into()) {
            return;
        }
        index.insert(kind, secret);
        let Ok(text) = str::from_utf8(secret) else { return };
        if (SHORTEST_WORD..SHORTEST_SECRET).contains(&text.len()) {
            index.words.push((kind, text.into()));
        }
        // A report may quote one line of several. A line may be common text, so it proves no leak.
        let of_line = SecretKind { exposure: Exposure::IsOnlyRedacted, ..kind };
        for line in text.lines().filter(|line| *line != text && !line.starts_with("-----")) {
            index.insert(of_line, line.as_bytes());
        }
    }

    /// For secrets that a target issues without end. The oldest are forgotten.
    #[doc(hidden)]
    pub fn add_short_lived(&self, kind: SecretKind, secret: &[u8]) {
        let mut index = self.index_mut();
        let spellings = index.insert(kind, secret);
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

    /// The secrets in `bytes`: plain, hex, base64 at any alignment, percent-encoded or JSON-escaped.
    pub(super) fn find(&self, bytes: &[u8]) -> BTreeSet<SecretKind> {
        let index = self.index();
        let mut found = BTreeSet::new();
        let mut view = Cow::Borrowed(bytes);
        // Three layers reach JSON inside a URL inside a JSON string.
        for _ in 0..=3 {
            found.extend(index.matches(&view).iter().map(|(_, spelling)| spelling.kind));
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

    /// Where secrets stand in `text` without escapes, and their names.
    pub(super) fn places(&self, text: &str) -> Vec<(Range<usize>, &'static str)> {
        let index = self.index();
        let long = index.matches(text.as_bytes()).into_iter();
        let long = long.map(|(end, found)| (end - found.bytes.len()..end, found.kind.name));
        let is_word = |place: &Range<usize>| {
            !text[..place.start].ends_with(char::is_alphanumeric)
                && !text[place.end..].starts_with(char::is_alphanumeric)
        };
        let short = index.words.iter().flat_map(|(kind, word)| {
            let places = text.match_indices(word).map(|(start, _)| start..start + word.len());
            places.filter(is_word).map(|place| (place, kind.name))
        });
        long.chain(short).collect()
    }

    fn index(&self) -> RwLockReadGuard<'_, Index> {
        self.0.read().expect("no panic under the lock")
    }

    fn index_mut(&self) -> RwLockWriteGuard<'_, Index> {
        self.0.write().expect("no panic under the lock")
    }
}

impl Index {
    fn insert(&mut self, kind: SecretKind, secret: &[u8]) -> Vec<Arc<Spelling>> {
        let spellings: Vec<_> = spellings_of(secret)
            .into_iter()
            .map(|bytes| Arc::new(Spelling { kind, bytes }))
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
        secrets.add("the token", TOKEN);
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
            assert_eq!(
                secrets().find(text.as_bytes()),
                [SecretKind::new("the token")].into(),
                "{leak}"
            );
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
            let kind = SecretKind::new("a session");
            secrets.add_short_lived(kind, format!("<{n}>-same-long-suffix").as_bytes())
        });
        assert!(secrets.find(b"<0>-same-long-suffix").is_empty());
        assert_eq!(secrets.find(format!("<1>-same-long-suffix {TOKEN}").as_bytes()).len(), 2);
    }
}
