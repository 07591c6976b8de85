//! The geometry of the page's two plots.

use std::collections::BTreeMap;

/// The `viewBox` of a timing row is this many units wide, and 100 high.
const BINS: usize = 60;

/// One bucket of generated cases.
pub(super) struct Bar<'a> {
    pub name: &'a str,
    pub cases: u64,
    /// Of the longest bar.
    pub percent: f64,
}

impl<'a> Bar<'a> {
    pub fn all_of(spread: &'a BTreeMap<String, u64>) -> Vec<Self> {
        let most = spread.values().copied().max().unwrap_or(0).max(1) as f64;
        let bar = |(name, &cases): (&'a String, &u64)| Self {
            name,
            cases,
            percent: (1000.0 * cases as f64 / most).round() / 10.0,
        };
        spread.iter().map(bar).collect()
    }
}

/// A histogram of response times for each cause, all on one axis.
pub(super) struct Timing<'a> {
    pub causes: Vec<Histogram<'a>>,
    /// Labels for the left end, the middle and the right end.
    pub ticks: [String; 3],
}

pub(super) struct Histogram<'a> {
    pub cause: &'a str,
    pub samples: usize,
    pub median: String,
    pub median_at: f64,
    /// SVG path data.
    pub outline: String,
}

impl<'a> Timing<'a> {
    pub fn of(samples: &'a BTreeMap<String, Vec<u64>>) -> Option<Self> {
        let mut series: Vec<_> =
            samples.iter().map(|(cause, times)| (cause, times.clone())).collect();
        series.retain(|(_, times)| !times.is_empty());
        series.iter_mut().for_each(|(_, times)| times.sort_unstable());
        let percentile = |times: &[u64], percent: usize| times[(times.len() - 1) * percent / 100];
        // One slow outlier would squeeze everything else into the first bin.
        let low = series.iter().map(|(_, times)| times[0]).min()? as f64;
        let high = series.iter().map(|(_, times)| percentile(times, 95)).max()? as f64;
        let span = (high - low).max(1.0);
        let position = |time: u64| (time as f64 - low) / span * BINS as f64;

        let histogram = |(cause, times): &(&'a String, Vec<u64>)| {
            let mut bins = [0; BINS];
            times.iter().for_each(|&time| bins[(position(time) as usize).min(BINS - 1)] += 1);
            let tallest = bins.into_iter().max().unwrap_or(1);
            let steps: String =
                bins.iter().map(|samples| format!("V{}h1", 100 - samples * 95 / tallest)).collect();
            let median = percentile(times, 50);
            Histogram {
                cause,
                samples: times.len(),
                median: readable(median as f64),
                median_at: (position(median) * 100.0).round() / 100.0,
                outline: format!("M0 100{steps}V100z"),
            }
        };
        let ticks = [0.0, 0.5, 1.0].map(|share| readable(low + share * span));
        Some(Self { causes: series.iter().map(histogram).collect(), ticks })
    }
}

fn readable(microseconds: f64) -> String {
    match microseconds {
        ..1000.0 => format!("{microseconds:.0} µs"),
        _ => format!("{:.2} ms", microseconds / 1000.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn causes_share_one_axis_that_an_outlier_does_not_stretch() {
        let fast = [vec![1000; 99], vec![9_000_000]].concat();
        let samples = BTreeMap::from([
            ("empty".into(), Vec::new()),
            ("fast".into(), fast),
            ("slow".into(), vec![2000; 100]),
        ]);
        let timing = Timing::of(&samples).unwrap();
        assert_eq!(timing.ticks, ["1.00 ms", "1.50 ms", "2.00 ms"]);
        let medians: Vec<_> = timing.causes.iter().map(|cause| cause.median_at).collect();
        assert_eq!(medians, [0.0, 60.0]);
    }
}
