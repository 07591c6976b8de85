//! Snapshot tests of a report.

/// Compares [`Report::snapshot`](crate::Report::snapshot) with an [insta](https://insta.rs) snapshot in the calling crate, so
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
