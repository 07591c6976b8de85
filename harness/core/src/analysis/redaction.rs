//! Keeps secrets out of all that wirefault writes.
//!
//! Text is redacted before it is cut, as half a secret would go unrecognised. So nothing else cuts a
//! target's text to a length that a report shows: it calls [`Secrets::excerpt`].

use std::ops::Range;

use serde_json::Value;

use super::{Secrets, credentials};
use crate::check::Finding;

/// The most characters of one piece of evidence that a report keeps.
pub const LONGEST_EVIDENCE: usize = 2000;

type Place = (Range<usize>, &'static str);

impl Secrets {
    /// `text` without these secrets, and without any credential that its shape gives away.
    #[doc(hidden)]
    pub fn redact(&self, text: &str) -> String {
        self.excerpt(text, usize::MAX)
    }

    /// The first `length` characters of `text`, redacted, and how much is left out.
    pub fn excerpt(&self, text: &str, length: usize) -> String {
        let mut places = self.places(text);
        places.extend(credentials::places(text));
        let whole = masked(text, &mut places);
        if let Some(kind) = self.find(whole.as_bytes()).first() {
            return format!("[withheld: holds {}, escaped]", kind.name);
        }
        let Some((end, _)) = text.char_indices().nth(length) else { return whole };
        places.retain(|(place, _)| place.start < end);
        format!("{}… ({} more bytes)", masked(&text[..end], &mut places), text.len() - end)
    }

    /// Redacts and cuts all its texts. The runner does so; a suite need only while it still
    /// remembers a short-lived secret.
    #[doc(hidden)]
    pub fn redact_finding(&self, finding: &mut Finding) {
        let length = if finding.is_cut { usize::MAX } else { LONGEST_EVIDENCE };
        finding.texts_mut().for_each(|text| *text = self.excerpt(text, length));
        finding.cause =
            finding.cause.take().map(|all| all.iter().map(|one| self.redact(one)).collect());
        finding.to_save.iter_mut().for_each(|case| self.redact_saved(case));
        finding.is_cut = true;
    }

    /// Without these secrets, where they stand unescaped. Credentials that are only guessed at stay.
    pub(super) fn mask(&self, text: &str) -> String {
        masked(text, &mut self.places(text))
    }

    /// Masks each string of a saved case that holds a secret, and leaves all others as they are.
    fn redact_saved(&self, case: &mut Value) {
        match case {
            Value::String(text) if !self.find(text.as_bytes()).is_empty() => {
                *text = self.redact(text);
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_saved(item)),
            Value::Object(members) => members.values_mut().for_each(|one| self.redact_saved(one)),
            _ => {}
        }
    }
}

/// Places may overlap, and may run past the end of `text`.
fn masked(text: &str, places: &mut [Place]) -> String {
    places.sort_by_key(|(place, _)| place.start);
    let (text, mut shown, mut copied) = (text.as_bytes(), Vec::new(), 0);
    for (place, name) in places {
        if place.start >= copied {
            shown.extend_from_slice(&text[copied..place.start]);
            shown.extend_from_slice(format!("[redacted: {name}]").as_bytes());
        }
        copied = copied.max(place.end).min(text.len());
    }
    shown.extend_from_slice(&text[copied..]);
    String::from_utf8(shown)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_shows_a_part_of_a_secret() {
        let secrets = Secrets::default();
        secrets.add("one", "QQQQWWWWXXXXZZZZ");
        secrets.add("two", "XXXXZZZZJJJJKKKK");
        let text = "é QQQQWWWWXXXXZZZZJJJJKKKK é XXXXZZZZJJJJKKKK.";
        for length in 0..60 {
            let shown = secrets.excerpt(text, length);
            assert!(!shown.contains(char::is_uppercase), "{shown}");
        }
        assert_eq!(secrets.redact(text), "é [redacted: one] é [redacted: two].");
        assert_eq!(secrets.excerpt(text, 5), "é [redacted: one]… (42 more bytes)");
    }

    #[test]
    fn a_short_secret_is_redacted_as_a_word_and_a_long_one_line_by_line() {
        let secrets = Secrets::default();
        secrets.add("short", "hunter2");
        secrets.add("long", "the first line of it\nand the second line");
        assert_eq!(secrets.redact("u:hunter2@h hunter22"), "u:[redacted: short]@h hunter22");
        assert_eq!(secrets.redact("and the second line"), "[redacted: long]");
    }

    #[test]
    fn a_key_that_nobody_declared_is_not_published() {
        let text =
            r#"{"m":"-----BEGIN PRIVATE KEY-----\nMC4CAQ\n-----END PRIVATE KEY-----","n":1}"#;
        assert_eq!(Secrets::default().redact(text), r#"{"m":"[redacted: a private key]","n":1}"#);
    }
}
