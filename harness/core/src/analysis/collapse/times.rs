//! Times in a reply, and whether the clock or the request accounts for them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use chrono::NaiveDate;
use regex::{Captures, Regex};

const DAY: i64 = 86_400;
/// A target's clock may be two days off, and a time without a zone nearly another.
const NEAR: i64 = 3 * DAY;
const MASK: &str = "<time>";

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let civil = r"(\d{4})-(\d\d)-(\d\d)[t ](\d\d):(\d\d):(\d\d)(?:\.\d+)?";
    Regex::new(&format!(r"(?i-u){civil}(?:z|([+-])(\d\d):?(\d\d))?")).expect("valid")
});

/// The times of one request, in seconds since 1970.
#[derive(Debug, Clone, Default)]
pub(super) struct Known(Vec<i64>);

#[derive(Debug, Clone)]
pub(super) struct Time {
    pub text: String,
    is_near: bool,
    /// How far it lies from each time of the request.
    distances: BTreeSet<i64>,
}

impl Known {
    pub fn add(&mut self, request: &str) {
        self.0.extend(TIME.captures_iter(request).map(|time| seconds(&time)));
    }

    pub fn times_in(&self, text: &str) -> Vec<Time> {
        TIME.captures_iter(text).map(|time| self.time(&time)).collect()
    }

    /// `text` with only those times left that neither the clock nor the request is near.
    pub fn mask_near(&self, text: &str) -> String {
        let shown = |found: &Captures| match self.time(found) {
            Time { is_near: true, .. } => MASK.to_owned(),
            time => time.text,
        };
        TIME.replace_all(text, shown).into_owned()
    }

    fn time(&self, found: &Captures) -> Time {
        let at = seconds(found);
        Time {
            text: found[0].into(),
            is_near: self.0.iter().chain([&now()]).any(|known| (at - known).abs() <= NEAR),
            distances: self.0.iter().map(|known| at - known).collect(),
        }
    }
}

pub(super) fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64
}

pub(super) fn find_all(text: &str) -> impl Iterator<Item = &str> {
    TIME.find_iter(text).map(|time| time.as_str())
}

pub(super) fn mask_all(text: &str) -> Cow<'_, str> {
    TIME.replace_all(text, MASK)
}

/// Whether both may come from the clock or their requests: each is near one of those, or both lie
/// equally far from their requests.
pub(super) fn are_derived(one: &Time, other: &Time) -> bool {
    one.is_near && other.is_near || !one.distances.is_disjoint(&other.distances)
}

fn seconds(time: &Captures) -> i64 {
    let number = |group| -> i64 {
        time.get(group).and_then(|found| found.as_str().parse().ok()).unwrap_or(0)
    };
    // A request may hold February 30 on purpose, so days past the month's end run on into the next.
    let month = NaiveDate::from_ymd_opt(number(1) as i32, number(2) as u32, 1).unwrap_or_default();
    let days: i64 = i64::from(month.to_epoch_days()) + number(3) - 1;
    let sign = if time.get(7).is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
    let offset = sign * (number(8) * 3600 + number(9) * 60);
    days * DAY + number(4) * 3600 + number(5) * 60 + number(6) - offset
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_spelling_gives_its_instant() {
        let mut known = Known::default();
        known.add("1970-01-01T00:00:00Z, 2024-02-29 23:30:00.5-0130, 0001-01-01t01:00:00+01:00");
        assert_eq!(known.0, [0, 1_709_254_800, -62_135_596_800]);
    }
}
