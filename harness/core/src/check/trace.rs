//! The latest traffic of a case, for its failure text.

use std::collections::VecDeque;
use std::time::Instant;

use hmac_sha256::Hash as Sha256;

use super::{Direction, TraceLine};

const KEPT_LINES: usize = 24;
/// Far more than a report shows, so that a secret that this cuts in two is never in view.
const KEPT_BYTES: usize = 32 * 1024;
/// The same for a text of which a check may hold thousands until it ends.
pub(crate) const KEPT_CHARACTERS: usize = 8 * 1024;

pub struct Trace {
    started: Instant,
    lines: VecDeque<TraceLine>,
}

impl Default for Trace {
    fn default() -> Self {
        Self { started: Instant::now(), lines: VecDeque::new() }
    }
}

impl Trace {
    pub fn record(&mut self, direction: Direction, bytes: &[u8]) {
        if self.lines.len() == KEPT_LINES {
            self.lines.pop_front();
        }
        let milliseconds = self.started.elapsed().as_millis() as u64;
        self.lines.push_back(TraceLine { milliseconds, direction, text: readable(bytes) });
    }

    pub fn note(&mut self, text: &str) {
        self.record(Direction::Note, text.as_bytes());
    }

    /// Takes back the latest sent line that holds `mark`, and says whether there was one.
    pub fn forget_sent(&mut self, mark: &str) -> bool {
        let is_it =
            |line: &TraceLine| line.direction == Direction::Sent && line.text.contains(mark);
        self.lines.iter().rposition(is_it).and_then(|index| self.lines.remove(index)).is_some()
    }

    pub fn lines(&self) -> Vec<TraceLine> {
        self.lines.iter().cloned().collect()
    }
}

/// The start of a long text, and a digest that keeps it apart from others with that start.
pub fn abridged(text: impl Into<String>) -> String {
    let text = text.into();
    // Twice as many, so that an abridged text is left as it is.
    if text.chars().count() <= 2 * KEPT_CHARACTERS {
        return text;
    }
    let start: String = text.chars().take(KEPT_CHARACTERS).collect();
    format!("{start}… {}", hex::encode(&Sha256::hash(text.as_bytes())[..8]))
}

/// Text as it is, with each byte that is not UTF-8 written `\xNN`.
pub fn readable(bytes: &[u8]) -> String {
    let kept = &bytes[..bytes.len().min(KEPT_BYTES)];
    // Every frame passes through here, and this is several times as fast as the loop.
    if let Ok(text) = str::from_utf8(kept) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in kept.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
