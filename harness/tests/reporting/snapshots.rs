//! What `reports/` publishes: reference snapshots and the comparison. `.ci/refresh` rewrites both.

use std::collections::BTreeSet;
use std::fs;

use crate::common::{Run, repository, run, run_reference, suites};

fn print_snapshot(of: &Run) -> Run {
    run(&["report", of.out().to_str().unwrap(), "--format", "snapshot"])
}

#[test]
fn every_reference_run_matches_its_snapshot() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(repository().join("reports/snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    let _bound = settings.bind_to_scope();
    for suite in suites() {
        // A snapshot depends on neither the seed nor the number of generated cases.
        let run = run_reference(&suite, &["--seed", "7", "--cases", "3"], &[]);
        run.assert_exit(0);
        let printed = print_snapshot(&run);
        let report: wirefault::Report = serde_json::from_value(run.report).unwrap();
        assert_eq!(printed.assert_exit(0).output, report.snapshot());
        wirefault::assert_report_snapshot!(report);
    }
}

#[test]
#[should_panic = "a filtered run has no snapshot"]
fn a_filtered_run_is_never_compared() {
    let run = run_reference("jcs", &["--filter", "jcs/order/*"], &[]);
    assert_eq!(print_snapshot(&run).exit, 2);
    serde_json::from_value::<wirefault::Report>(run.report).unwrap().snapshot();
}

#[test]
fn the_published_comparison_is_that_of_the_published_reports() {
    let folder = repository().join("reports");
    let reports =
        fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path().join("report.json"));
    let reports: BTreeSet<_> =
        reports.filter(|path| path.exists()).map(|path| path.display().to_string()).collect();
    let mut args = vec!["report", "--format", "markdown"];
    args.extend(reports.iter().map(String::as_str));
    let published = fs::read_to_string(folder.join("matrix.md")).unwrap();
    let is_current = run(&args).assert_exit(0).output.lines().eq(published.lines());
    assert!(is_current, "reports/matrix.md is stale; run .ci/refresh");
}
