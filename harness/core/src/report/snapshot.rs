//! The part of a report that is the same from run to run.

use super::Report;
use crate::support::Error;
use crate::support::text::{list, plain};

impl Report {
    /// The result, the proven profiles, and each check's ID, verdict and observed codes, sorted by ID.
    ///
    /// # Panics
    ///
    /// If the run was filtered, as its snapshot would replace or contradict that of the whole suite.
    #[track_caller]
    pub fn snapshot(&self) -> String {
        match self.try_snapshot() {
            Ok(snapshot) => snapshot,
            Err(error) => panic!("{error}"),
        }
    }

    #[doc(hidden)]
    pub fn try_snapshot(&self) -> Result<String, Error> {
        if !self.run.filters.is_empty() {
            return Err(Error::new("a filtered run has no snapshot; remove the filter"));
        }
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
        Ok(heading.iter().chain(&lines).map(|line| plain(line.trim_end()) + "\n").collect())
    }
}
