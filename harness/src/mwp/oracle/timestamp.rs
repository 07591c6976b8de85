//! MWP's timestamp profile (MWP-FND-004, 005). Date crates drop digits or accept too much.

#[cfg(test)]
#[path = "timestamp/model.rs"] // Explicit, for when `fuzz/` includes this file.
mod model;

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

const DAY: i64 = 86_400;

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
        let field = |start: usize, length: usize| civil[start..start + length].parse::<i64>().ok();
        let (year, month, day) = (field(0, 4)?, field(5, 2)?, field(8, 2)?);
        let (hour, minute, second) = (field(11, 2)?, field(14, 2)?, field(17, 2)?);
        let days = days_from_civil(year, month, day);
        if year == 0
            || civil_from_days(days) != (year, month, day)
            || hour > 23
            || minute > 59
            || second > 59
        {
            return None;
        }
        let (fraction, zone) = match rest.strip_prefix('.') {
            Some(rest) => {
                rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).filter(|&end| end > 0)?)
            }
            None => ("", rest),
        };
        Some(Timestamp {
            unix_seconds: days * DAY + hour * 3600 + minute * 60 + second - offset_seconds(zone)?,
            fraction: fraction.trim_end_matches('0').to_owned(),
        })
    }

    /// The present, cut to microseconds.
    pub(crate) fn now() -> Timestamp {
        let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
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
        let (year, month, day) = civil_from_days(self.unix_seconds.div_euclid(DAY));
        format!("{year:04}-{month:02}-{day:02}")
    }

    /// `08:30:00`, in UTC.
    pub(crate) fn clock(&self) -> String {
        let seconds = self.unix_seconds.rem_euclid(DAY);
        format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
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

// Both conversions count 400-year eras that begin on 1 March, which puts leap days last.
const ERA: i64 = 146_097;
const UNIX_EPOCH_DAY: i64 = 719_468;

fn days_from_civil(year: i64, month: i64, day: i64) -> i64 {
    let year = year - i64::from(month <= 2);
    let year_of_era = year.rem_euclid(400);
    let day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    let day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
    year.div_euclid(400) * ERA + day_of_era - UNIX_EPOCH_DAY
}

fn civil_from_days(days: i64) -> (i64, i64, i64) {
    let (era, day) =
        ((days + UNIX_EPOCH_DAY).div_euclid(ERA), (days + UNIX_EPOCH_DAY).rem_euclid(ERA));
    let year_of_era = (day - day / 1460 + day / 36_524 - day / (ERA - 1)) / 365;
    let day_of_year = day - (year_of_era * 365 + year_of_era / 4 - year_of_era / 100);
    let month_from_march = (5 * day_of_year + 2) / 153;
    let month = (month_from_march + 2) % 12 + 1;
    let year = era * 400 + year_of_era + i64::from(month <= 2);
    (year, month, day_of_year - (153 * month_from_march + 2) / 5 + 1)
}

#[cfg(test)]
mod tests {
    use proptest::strategy::{Strategy, ValueTree};

    use super::*;
    use crate::engine::generate::seeded_runner;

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
