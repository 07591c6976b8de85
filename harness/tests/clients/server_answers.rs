//! Whatever the server suites allow a server to answer, a green client does its task once at most.

use crate::common::{Run, run_reference};

fn run_defect(check: &str, quirks: &[&str]) -> Run {
    let suite = check.split('/').next().unwrap();
    run_reference(suite, &["--filter", check, "--jobs", "16"], quirks)
}

/// The sorted names of the cases in which `check` found `observed`, at the level `verdict`.
fn cases_with<'a>(run: &'a Run, check: &str, verdict: &str, observed: &str) -> Vec<&'a str> {
    let findings = run.check(check)["findings"].as_array().into_iter().flatten();
    let found = findings.filter(|one| one["verdict"] == verdict && one["observed"] == observed);
    let mut cases: Vec<_> = found.map(|finding| finding["case"].as_str().unwrap()).collect();
    cases.sort_unstable();
    cases
}

#[test]
fn no_refusal_of_a_retry_settles_a_lost_reply() {
    let check = "mwp-client/lost-reply/retry-refused";
    let run = run_defect(check, &["--defect", "trusts-refused-retry", "--variant", "new-commands"]);
    // After `dropped-then-unnamed-stale-session` this client is in doubt for another reason.
    let twice = [
        "backpressure-then-dropped",
        "dropped-then-backpressure",
        "dropped-then-expired",
        "dropped-then-internal-error-then-fenced",
        "dropped-then-rate-limited",
        "dropped-then-rate-limited-then-fenced",
        "dropped-then-retryable-stale-session",
        "dropped-then-stale-membership",
        "dropped-then-stale-session",
        "timeout-then-expired",
        "timeout-then-rate-limited",
        "timeout-then-rate-limited-then-fenced",
        "timeout-then-stale-membership",
        "timeout-then-stale-session",
    ];
    assert_eq!(cases_with(run.assert_exit(1), check, "fail", "a second transition"), twice);
    let failed = ["dropped-then-forbidden", "dropped-then-revision-conflict"];
    assert_eq!(cases_with(&run, check, "fail", "false failure"), failed);
}

#[test]
fn each_mistake_is_found_in_the_cases_made_for_it_and_at_their_level() {
    const TWICE: &str = "a second transition";
    type Words = &'static [&'static str];
    #[rustfmt::skip]
    let mistakes: &[(&str, Words, &str, &str, Words)] = &[
        ("mwp-client/stray/events", &["--defect", "first-frame-is-answer"], "fail", "false success",
            &["events-before-refusal", "events-during-wait"]),
        ("mwp-client/stray/errors", &["--defect", "first-frame-is-answer"], "fail", TWICE,
            &["other-collision-before-receipt"]),
        ("mwp-client/stray/unsolicited", &["--defect", "trusts-unnamed-errors", "--variant", "new-commands"], "fail", TWICE,
            &["unsolicited-rate-limit", "unsolicited-stale-session"]),
        ("mwp-client/stray/unsolicited", &["--defect", "trusts-unnamed-errors", "--variant", "gives-up"], "warn", "false failure",
            &["unsolicited-rate-limit", "unsolicited-stale-session"]),
        ("mwp-client/error/retryable-fencing", &["--defect", "obeys-retryable"], "warn", "kept the Action ID",
            &["retryable-stale-membership", "retryable-stale-session"]),
        ("mwp-client/lost-reply/replay-incomplete", &["--defect", "failed-replay-is-empty"], "fail", TWICE,
            &["replay-dropped", "replay-rate-limited", "replay-too-old"]),
        ("mwp-client/lost-reply/replay-incomplete", &["--defect", "cursor-skips-gaps"], "fail", TWICE,
            &["receipt-overtaken"]),
        ("mwp-client/lost-reply/retry-collides", &["--defect", "trusts-refused-retry"], "warn", TWICE,
            &["dropped-then-collision"]),
        ("mwp-client/lost-reply/timeout", &["--defect", "new-id-after-loss", "--variant", "keeps-alive"], "fail", TWICE,
            &["late-receipt"]),
        #[cfg(unix)]
        ("tenon-client/send/outcome-unknown", &["--defect", "ignores-outcome"], "warn", "repeated a write",
            &["deadline-while-running", "handler-failed", "internal-error"]),
    ];
    for (check, quirks, verdict, observed, cases) in mistakes {
        let run = run_defect(check, quirks);
        assert_eq!(run.check(check)["verdict"], *verdict, "{}", run.output);
        assert_eq!(cases_with(&run, check, verdict, observed), *cases, "{}", run.output);
    }
}
