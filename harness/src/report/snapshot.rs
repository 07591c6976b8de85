//! The part of a report that is the same from run to run.

use super::Report;
use crate::text::{list, plain};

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

/// Compares [`Report::snapshot`] with an [insta](https://insta.rs) snapshot in the calling crate, so
/// that `cargo insta review` shows which verdicts changed. The name defaults to the suite's.
///
/// A snapshot records verdicts; accepting one does not make them passes. Assert on the report too:
///
/// ```ignore
/// let report = wirefault::Suite::mwp().launch(["./my-server"]).run().unwrap();
/// wirefault::assert_report_snapshot!(report);
/// assert_eq!(report.exit_code(), 0);
/// ```
#[macro_export]
macro_rules! assert_report_snapshot {
    ($report:expr $(,)?) => {{
        let report: &$crate::Report = &$report;
        $crate::assert_report_snapshot!(report.suite.as_str(), report)
    }};
    ($name:expr, $report:expr $(,)?) => {
        $crate::__insta::assert_snapshot!($name, $crate::Report::snapshot(&$report), "wirefault")
    };
}
