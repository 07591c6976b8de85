//! The secrets of a run, and where they stand in some bytes, however they are encoded.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, RwLock, RwLockReadGuard, RwLockWriteGuard};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};

use super::encodings;

const BUCKET_BITS: u32 = 20;
/// The buckets are marked anew once this many spellings have been forgotten.
const MOST_STALE_MARKS: usize = 8192;
/// Shorter secrets would match by chance.
pub const SHORTEST_SECRET: usize = 12;
/// Three quarters of a token count as the token, if they are this long.
const SHORTEST_PART: usize = 16;
/// Redacting a shorter word would garble a report.
const SHORTEST_WORD: usize = 4;
/// How many short-lived secrets, such as session tokens, are remembered.
const REMEMBERED: usize = 1024;
/// Fewer are, if all their spellings take more than this.
const REMEMBERED_BYTES: usize = 32 << 20;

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
    /// A leak, even if the caller had sent it.
    AlwaysFails,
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
    /// By [`bucket`]: one bit, set if an anchor may be there. It spares hashing nearly every window.
    occupancy: Vec<u64>,
    stale_marks: usize,
    by_anchor: HashMap<u64, Vec<Arc<Spelling>>>,
    short_lived: VecDeque<Vec<Arc<Spelling>>>,
    short_lived_bytes: usize,
    lasting: HashSet<(bool, Vec<u8>)>,
    /// Secrets too short to search a reply for. They are redacted where they stand as a word.
    words: Vec<(SecretKind, String)>,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            occupancy: vec![0; (1 << BUCKET_BITS) / 64],
            stale_marks: 0,
            lasting: HashSet::new(),
            words: Vec::new(),
            by_anchor: HashMap::new(),
            short_lived: VecDeque::new(),
            short_lived_bytes: 0,
        }
    }
}

/// A word of the occupancy and a bit of it, by Fibonacci hashing.
fn bucket(anchor: u64) -> (usize, u64) {
    let hash = anchor.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BUCKET_BITS);
    ((hash / 64) as usize, 1 << (hash % 64))
}

fn mark(occupancy: &mut [u64], anchor: u64) {
    let (word, bit) = bucket(anchor);
    occupancy[word] |= bit;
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

    /// Like [`add`](Self::add), where even an echo of the request fails. False if the secret is too
    /// short to be searched for.
    pub fn forbid(&self, name: &'static str, secret: impl AsRef<[u8]>) -> bool {
        self.add_as(SecretKind { name, exposure: Exposure::AlwaysFails }, secret.as_ref());
        secret.as_ref().len() >= SHORTEST_SECRET
    }

    /// Only redacts it: a reply may hold it, but a report may not.
    pub fn hide(&self, name: &'static str, secret: impl AsRef<[u8]>) {
        self.add_as(SecretKind { name, exposure: Exposure::IsOnlyRedacted }, secret.as_ref());
    }

    #[doc(hidden)]
    pub fn add_as(&self, kind: SecretKind, secret: &[u8]) {
        let mut index = self.index_mut();
        // A secret that was only to be hidden may be forbidden later.
        if !index.lasting.insert((kind.exposure == Exposure::AlwaysFails, secret.into())) {
            return;
        }
        index.insert(kind, secret);
        let Ok(text) = str::from_utf8(secret) else { return };
        if (SHORTEST_WORD..SHORTEST_SECRET).contains(&text.len()) {
            index.words.push((kind, text.into()));
        }
        // A report may quote a part, which may be common text and so proves no leak.
        let of_part = SecretKind { exposure: Exposure::IsOnlyRedacted, ..kind };
        for line in text.lines().filter(|line| *line != text && !line.starts_with("-----")) {
            index.insert(of_part, line.as_bytes());
        }
        // A URL, a path or a name shares long parts with harmless ones. A token does not.
        let is_of_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=_-.".contains(byte);
        if secret.iter().all(is_of_token) && !text.starts_with('/') {
            secret.windows(SHORTEST_SECRET).for_each(|part| drop(index.insert(of_part, part)));
            // Most of a signed token is its claims, which are no secret.
            let most = secret.len() * 3 / 4;
            if most >= SHORTEST_PART && !text.contains('.') {
                index.insert(kind, &secret[..most]);
                index.insert(kind, &secret[secret.len() - most..]);
            }
        }
    }

    /// For secrets that a target issues without end. The oldest are forgotten.
    #[doc(hidden)]
    pub fn add_short_lived(&self, kind: SecretKind, secret: &[u8]) {
        let mut index = self.index_mut();
        let spellings = index.insert(kind, secret);
        index.short_lived_bytes += spellings.iter().map(|one| one.bytes.len()).sum::<usize>();
        index.short_lived.push_back(spellings);
        while index.short_lived.len() > REMEMBERED || index.short_lived_bytes > REMEMBERED_BYTES {
            for old in index.short_lived.pop_front().unwrap_or_default() {
                index.short_lived_bytes -= old.bytes.len();
                index.stale_marks += 1;
                let mut others = index.by_anchor.remove(&old.anchor()).unwrap_or_default();
                others.retain(|other| !Arc::ptr_eq(other, &old));
                index.by_anchor.extend((!others.is_empty()).then(|| (old.anchor(), others)));
            }
        }
        if index.stale_marks > MOST_STALE_MARKS {
            let Index { occupancy, by_anchor, stale_marks, .. } = &mut *index;
            occupancy.fill(0);
            by_anchor.keys().for_each(|anchor| mark(occupancy, *anchor));
            *stale_marks = 0;
        }
    }

    /// The secrets in `bytes`: plain, hex, base64 at any alignment, or in any of the [`encodings`].
    pub(super) fn find(&self, bytes: &[u8]) -> BTreeSet<SecretKind> {
        let index = self.index();
        let mut found = BTreeSet::new();
        encodings::for_each_reading(bytes, |reading| {
            found.extend(index.matches(reading).iter().map(|(_, spelling)| spelling.kind));
        });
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
            mark(&mut self.occupancy, spelling.anchor());
            self.by_anchor.entry(spelling.anchor()).or_default().push(Arc::clone(spelling));
        }
        spellings
    }

    /// Each match with the offset of its end, in order.
    fn matches(&self, bytes: &[u8]) -> Vec<(usize, &Spelling)> {
        let (mut found, mut window, occupancy) = (Vec::new(), 0u64, &self.occupancy[..]);
        for (&byte, end) in bytes.iter().zip(1..) {
            window = window << 8 | u64::from(byte);
            let (word, bit) = bucket(window);
            if occupancy[word] & bit != 0 {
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

#[cfg(test)]
mod tests;
