//! Whether the time that a refusal takes depends on its cause.
//!
//! Each cause is timed once a round, and paired with that round's time of the first cause. The last
//! cause must be the first once more, as a control. The interval of a median difference is that of the
//! sign test, so it assumes no distribution, and Bonferroni's correction covers the several comparisons.

use std::time::Duration;

use serde_json::Value;

use super::collapse::shuffled;
use crate::check::{Finding, Tally};

/// Below this the sign test has no interval at our confidence.
pub const FEWEST_ROUNDS: u64 = 20;
/// The chance, over all comparisons, of flagging a server that has no gap.
const FALSE_ALARMS: f64 = 0.01;
/// Smaller gaps are reported and not flagged: any two code paths differ a little.
const SMALLEST_FLAGGED_MICROSECONDS: i64 = 100;

/// Shows that the named `causes` of a refusal take the same time. It belongs in a `should` check.
///
/// `time` provokes the cause with that index, and is called `rounds` times for each, at least 20,
/// in a random order. An `Err` leaves the check unproven.
pub fn compare_times(
    causes: &[String],
    rounds: usize,
    mut time: impl FnMut(usize) -> Result<Duration, String>,
) -> Tally {
    let [first, _, ..] = causes else {
        return Tally::unproven("there are fewer than two causes to compare");
    };
    let control = format!("{first} (control)");
    let names: Vec<_> =
        causes.iter().chain([&control]).map(|name| (name.as_str(), Value::Null)).collect();
    let mut times = vec![Vec::new(); names.len()];
    for round in 0..FEWEST_ROUNDS.max(rounds as u64) {
        for series in shuffled((0..names.len()).collect(), 0, round) {
            match time(series % causes.len()) {
                Ok(took) => times[series].push(took.as_micros() as u64),
                Err(reason) => return Tally::unproven(reason),
            }
        }
    }
    judge(&names, times)
}

/// `times` has a series of microseconds for each of the `causes`, which is a name and its case, if any.
pub fn judge(causes: &[(&str, Value)], times: Vec<Vec<u64>>) -> Tally {
    let mut tally =
        Tally { cases: times.iter().map(|series| series.len() as u64).sum(), ..Tally::default() };
    let control = causes.len() - 1;
    for cause in (1..causes.len()).rev() {
        let differences =
            times[cause].iter().zip(&times[0]).map(|(own, base)| *own as i64 - *base as i64);
        let gap = Gap::of(differences.collect(), FALSE_ALARMS / control as f64);
        let statement = format!(
            "{} against {}: median {:+} µs, interval {:+} to {:+} µs; a gap over about {} µs would have been flagged",
            causes[cause].0,
            causes[0].0,
            gap.median,
            gap.low,
            gap.high,
            gap.smallest_visible()
        );
        if gap.is_flagged() && cause == control {
            tally.unproven.insert(format!(
                "the same cause differs from itself, so the measurement is too noisy ({statement})"
            ));
        } else if gap.is_flagged() && tally.unproven.is_empty() {
            let finding = Finding::new(
                causes[cause].0,
                format!("Its refusal takes another time: {statement}."),
                "a gap in time",
            );
            let cases = [&causes[0].1, &causes[cause].1].into_iter().filter(|case| !case.is_null());
            tally.findings.push(cases.fold(finding, Finding::saving));
        }
        tally.notes.insert(statement);
    }
    tally.samples = causes.iter().map(|(name, _)| (*name).into()).zip(times).collect();
    tally
}

/// A median paired difference and its confidence interval, in microseconds.
#[derive(Debug, PartialEq)]
struct Gap {
    low: i64,
    median: i64,
    high: i64,
}

impl Gap {
    /// The interval misses the true median with a chance of at most `risk`.
    fn of(mut differences: Vec<i64>, risk: f64) -> Self {
        differences.sort_unstable();
        let n = differences.len();
        // The largest k with P(Binomial(n, 1/2) <= k) <= risk / 2. Logarithms keep 2^-n from vanishing.
        let (mut log_chance, mut tail, mut k) = (-(n as f64) * 2f64.ln(), 0.0, 0);
        for below in 0..n / 2 {
            tail += log_chance.exp();
            if tail > risk / 2.0 {
                break;
            }
            k = below;
            log_chance += ((n - below) as f64 / (below + 1) as f64).ln();
        }
        Self { low: differences[k], median: differences[n / 2], high: differences[n - 1 - k] }
    }

    fn is_flagged(&self) -> bool {
        self.low > SMALLEST_FLAGGED_MICROSECONDS || self.high < -SMALLEST_FLAGGED_MICROSECONDS
    }

    fn smallest_visible(&self) -> i64 {
        SMALLEST_FLAGGED_MICROSECONDS + (self.high - self.median).max(self.median - self.low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_the_textbook_one() {
        // For 100 values the 95% interval of the median runs from the 40th to the 61st.
        assert_eq!(Gap::of((1..=100).rev().collect(), 0.05), Gap { low: 40, median: 51, high: 61 });
        assert_eq!(Gap::of((1..=20).collect(), 0.05), Gap { low: 6, median: 11, high: 15 });
    }

    #[test]
    fn outliers_neither_make_nor_hide_a_gap() {
        let noisy = |shift: i64| {
            (0..200).map(|n| shift + if n % 10 == 0 { 50_000 } else { n % 41 - 20 }).collect()
        };
        assert!(!Gap::of(noisy(0), 0.002).is_flagged());
        assert!(Gap::of(noisy(-1000), 0.002).is_flagged());
    }
}
