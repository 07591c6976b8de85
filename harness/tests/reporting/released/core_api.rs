//! The documented API of `wirefault-core`. If this stops compiling, so do suites that users wrote.

use std::process::ExitCode;

use wirefault_core::{
    Check, CheckReport, Error, Exchange, Finding, Job, Outcome, Report, RunWideFindings, Secrets,
    Suite, Tally, Verdict, compare_causes, find_leaks, generate,
};

fn every_way_to_record(secrets: &Secrets, job: &Job) -> Tally {
    let exchange = Exchange::success("", "").also_sent("").also_received("");
    let exchange = exchange.with_field("status", "404").may_echo("order", "41");
    let run_wide = RunWideFindings::default();
    run_wide.record("s/t/all", find_leaks(&exchange, secrets));
    let mut own = Tally::of(None);
    own.pass();
    own.add(Finding::new("case", "Summary.", "observed").with_evidence("", "", "").warning());
    own.merge(run_wide.tally("s/t/all"));
    let compared = compare_causes(job, &["a", "b"], |_| Ok(Exchange::error("", "")));
    let generated = generate(job, 2, wirefault_core::proptest::bool::ANY, |_| Tally::of(None));
    [own, compared, generated].into_iter().collect()
}

#[test]
fn a_suite_that_uses_all_of_it_runs() {
    let _: fn(Suite<()>) -> ExitCode = |suite| suite.baseline("known.json").main();
    let out = tempfile::tempdir().unwrap();
    let should = |id| Check::should(id, &["basis"], "Rule.", "Fix.");
    let start = |secrets: &Secrets| {
        secrets.add("a secret", "0123456789abcdef");
        Ok(secrets.clone())
    };
    let outcome: Result<Report, Error> = Suite::new("s", "1", start)
        .check(Check::must("s/t/all", &[], "", "").generated(), every_way_to_record)
        .check(should("s/t/more").in_profile("more"), |_, _| Tally::not_offered("no"))
        .check(should("s/t/last").run_wide(), |_, _| Tally::unproven("no"))
        .implementation("name", "1")
        .seed(2)
        .out(out.path())
        .run();
    let report = outcome.unwrap();
    let verdicts: Vec<_> = report.checks.iter().map(|check: &CheckReport| check.verdict).collect();
    assert_eq!(verdicts, [Verdict::Warn, Verdict::Skipped, Verdict::Unproven]);
    assert_eq!((report.result, report.exit_code()), (Outcome::Incomplete, 3));
}
