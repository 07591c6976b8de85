//! `junit.xml`: one test case for each check.

use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::claim::{self, Standing};
use super::terminal::{self, ReplayHint};
use super::{CheckReport, Report, Verdict};
use crate::support::text::{list, plain};

pub fn render(report: &Report) -> String {
    let name = plain(&report.suite);
    let mut suite = TestSuite::new(&name);
    let properties = [
        ("implementation", report.implementation_name()),
        ("revision", report.revision.clone().unwrap_or_default()),
        ("result", report.result.to_string()),
        ("claim", claim::sentence(report)),
        ("proven", list(&report.judged_profiles().proven)),
        ("notProven", list(&report.judged_profiles().not_proven)),
        ("seed", report.run.seed.to_string()),
        ("wirefault", report.wirefault.clone()),
    ];
    for (name, value) in properties {
        suite.add_property((name, plain(&value).as_str()));
    }
    let mut cases: Vec<_> = report.checks.iter().map(|check| case_of(report, check)).collect();
    // A reader of this file alone must see whatever makes the run exit with an error.
    if let Some(problem) = &report.problem {
        cases.push(about_the_run(
            "run",
            NonSuccessKind::Error,
            problem.lines().map(plain).collect(),
        ));
    }
    let unmet = claim::unmet_requirements(report);
    if Standing::of(report) == Standing::Invalid {
        cases.push(about_the_run(
            "report",
            NonSuccessKind::Error,
            vec![plain(&claim::sentence(report))],
        ));
    } else if !unmet.is_empty() {
        let lines = unmet.iter().map(|line| plain(line)).collect();
        cases.push(about_the_run("required profiles", NonSuccessKind::Error, lines));
    }
    if !report.mismatches().is_empty() {
        let lines = report.mismatches().iter();
        let lines = lines.map(|odd| plain(&format!("{}: {}", odd.check, odd.message))).collect();
        cases.push(about_the_run("baseline", NonSuccessKind::Failure, lines));
    }
    for mut case in cases {
        case.set_classname(&name);
        suite.add_test_case(case);
    }
    let took = Duration::from_millis(report.run.milliseconds);
    suite.set_time(took);
    let mut document = quick_junit::Report::new("wirefault");
    document.set_time(took).add_test_suite(suite);
    document.to_string().expect("writing to memory cannot fail")
}

fn case_of(report: &Report, check: &CheckReport) -> TestCase {
    let story = terminal::check_text(check, &ReplayHint::new(Path::new(""), ""));
    let message = plain(&check.cause());
    let (mut status, message) = match check.verdict {
        Verdict::Unproven => (TestCaseStatus::non_success(NonSuccessKind::Error), message),
        Verdict::Skipped => (TestCaseStatus::skipped(), message),
        _ if report.is_known(check) => {
            (TestCaseStatus::skipped(), format!("known failure: {message}"))
        }
        verdict if report.fails_on(verdict) => {
            (TestCaseStatus::non_success(NonSuccessKind::Failure), message)
        }
        _ => (TestCaseStatus::success(), message),
    };
    status.set_message(message);
    if check.verdict != Verdict::Skipped {
        status.set_type(check.verdict.to_string()).set_description(&story);
    }
    let mut case = TestCase::new(plain(&check.id), status);
    case.set_time(Duration::from_millis(check.milliseconds));
    if check.verdict == Verdict::Warn && !report.run.strict {
        case.set_system_out(story);
    }
    case
}

fn about_the_run(name: &str, kind: NonSuccessKind, lines: Vec<String>) -> TestCase {
    let mut status = TestCaseStatus::non_success(kind);
    status
        .set_message(lines.first().cloned().unwrap_or_default())
        .set_description(lines.join("\n"));
    TestCase::new(name, status)
}
