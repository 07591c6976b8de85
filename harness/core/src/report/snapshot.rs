//! The part of a report that is the same from run to run.

use super::Report;
use crate::support::text::{list, plain};

impl Report {
    /// The result, the proven profiles, and each check's ID, verdict and observed codes, sorted by ID.
    ///
    /// # Panics
    ///
    /// If the run was filtered, as its snapshot would replace or contradict that of the whole suite.
    #[track_caller]
    pub fn snapshot(&self) -> String {
        assert!(self.run.filters.is_empty(), "a filtered run has no snapshot; remove the filter");
        let mut lines: Vec<_> = self
            .checks
            .iter()
            .map(|check| format!("{} {} {}", check.id, check.verdict, check.codes.join(", ")))
            .collect();
        lines.sort();
        let heading = [
            format!("{}: {}", self.suite, self.result),
            format!("proven: {}", list(&self.judged_profiles().proven)),
            String::new(),
        ];
        heading.iter().chain(&lines).map(|line| plain(line.trim_end()) + "\n").collect()
    }
}
