//! MWP's timestamp profile (MWP-FND-004, 005). Date parsers drop digits or accept too much.

#[cfg(test)]
#[path = "timestamp/model.rs"] // Explicit, for when `fuzz/` includes this file.
mod model;

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::{DateTime, NaiveDate, NaiveDateTime};

/// An instant of unlimited precision. It prints in UTC with `Z` and at least six fraction digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Timestamp {
    unix_seconds: i64,
    /// Digits without trailing zeros, so that their text order is their numeric order.
    fraction: String,
}

impl Timestamp {
    pub(crate) fn parse(text: &str) -> Option<Timestamp> {
        let (civil, rest) = text.split_at_checked(19)?;
        if !has_shape(&civil.to_ascii_uppercase(), "0000-00-00T00:00:00") {
            return None;
        }
        let field = |start: usize, length: usize| civil[start..start + length].parse::<u32>().ok();
        let year = field(0, 4).filter(|year| *year > 0)? as i32;
        let date = NaiveDate::from_ymd_opt(year, field(5, 2)?, field(8, 2)?)?;
        let civil = date.and_hms_opt(field(11, 2)?, field(14, 2)?, field(17, 2)?)?.and_utc();
        let (fraction, zone) = match rest.strip_prefix('.') {
            Some(rest) => {
                rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).filter(|&end| end > 0)?)
            }
            None => ("", rest),
        };
        Some(Timestamp {
            unix_seconds: civil.timestamp() - offset_seconds(zone)?,
            fraction: fraction.trim_end_matches('0').to_owned(),
        })
    }

    /// The present, cut to microseconds.
    pub(crate) fn now() -> Timestamp {
        Timestamp::from_now(Duration::ZERO)
    }

    pub(crate) fn from_now(duration: Duration) -> Timestamp {
        let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default() + duration;
        let fraction = format!("{:06}", elapsed.subsec_micros()).trim_end_matches('0').to_owned();
        Timestamp { unix_seconds: elapsed.as_secs() as i64, fraction }
    }

    pub(crate) fn plus_seconds(&self, seconds: i64) -> Timestamp {
        Timestamp {
            unix_seconds: self.unix_seconds.saturating_add(seconds),
            fraction: self.fraction.clone(),
        }
    }

    /// Negative if `earlier` is later.
    pub(crate) fn seconds_since(&self, earlier: &Timestamp) -> f64 {
        let fraction = |time: &Timestamp| format!("0.{}", time.fraction).parse().unwrap_or(0.0);
        (self.unix_seconds - earlier.unix_seconds) as f64 + fraction(self) - fraction(earlier)
    }

    /// `2026-07-15`, in UTC.
    pub(crate) fn date(&self) -> String {
        self.in_utc().date().to_string()
    }

    /// `08:30:00`, in UTC.
    pub(crate) fn clock(&self) -> String {
        self.in_utc().time().to_string()
    }

    fn in_utc(&self) -> NaiveDateTime {
        DateTime::from_timestamp(self.unix_seconds, 0)
            .map_or(NaiveDateTime::MAX, |time| time.naive_utc())
    }

    /// At least six digits.
    pub(crate) fn fraction(&self) -> String {
        format!("{:0<6}", self.fraction)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}T{}.{}Z", self.date(), self.clock(), self.fraction())
    }
}

/// In `shape`, `0` stands for any ASCII digit.
fn has_shape(text: &str, shape: &str) -> bool {
    text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(shape.bytes())
}

fn offset_seconds(zone: &str) -> Option<i64> {
    let sign = match zone {
        "Z" | "z" => return Some(0),
        "-00:00" => return None,
        _ if has_shape(zone, "+00:00") => 1,
        _ if has_shape(zone, "-00:00") => -1,
        _ => return None,
    };
    let (hours, minutes): (i64, i64) = (zone[1..3].parse().ok()?, zone[4..].parse().ok()?);
    (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60))
}

#[cfg(test)]
mod tests {
    use proptest::strategy::{Strategy, ValueTree};
    use wirefault_core::generation::seeded_runner;

    use super::*;

    #[test]
    fn agrees_with_the_model_on_texts_near_the_profile() {
        let date = "(000[01]|[12][0-9]00|20[0-9]{2}|9999|[0-9]{4})-(02|0[0-9]|1[0-3])-(29|[0-2][0-9]|3[0-2])";
        let time =
            r"([01][0-9]|2[0-4]):([0-5][0-9]|60|00|59):([0-5][0-9]|60|00|59)(\.[0-9]{0,12})?";
        let pattern = format!("{date}[Tt]{time}([Zz]|[+-](00|[01][0-9]|2[34]):(00|[0-6][0-9]))");
        let text = proptest::string::string_regex(&pattern).unwrap();
        let strategy = (text, 0..20usize, "[-+:.Z0 é٣\n]?");
        let (mut runner, mut accepted) = (seeded_runner(1), 0);
        for _ in 0..3000 {
            let (mut text, place, other) = strategy.new_tree(&mut runner).unwrap().current();
            model::check(&text);
            accepted += usize::from(Timestamp::parse(&text).is_some());
            let place = text.len() - 1 - place;
            text.replace_range(place..=place, &other);
            model::check(&text);
        }
        assert!((300..2700).contains(&accepted), "{accepted} of 3000 were accepted");
    }
}
