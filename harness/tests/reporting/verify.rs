//! The release gate.

use serde_json::{Value, json};

use crate::common::{WIREFAULT, repository};
use crate::workspace::{REPORT, Workspace, assert_conforms};

#[test]
fn a_whole_passing_run_is_verified_for_its_revision_only() {
    let user = Workspace::new();
    assert_conforms(
        &user.whole_jcs(&["--revision", "abc123"], &[]).assert_exit(0).report,
        "report",
    );
    assert_eq!(user.badge(), "pass: core");
    user.run(&["verify", REPORT, "--revision", "abc123"]).assert_exit(0).assert_says("verified");
    user.run(&["verify", "target/wirefault", "--revision", "abc124"])
        .assert_exit(3)
        .assert_says("is for the revision abc123, not abc124");
    user.run(&["verify", REPORT, "--suite", "jcs"]).assert_exit(0);
    user.run(&["verify", REPORT, "--suite", "mwp"])
        .assert_exit(3)
        .assert_says("suite jcs, not mwp");
    user.run(&["verify", REPORT, "--suite", "jsc"]).assert_exit(2);
    user.run(&["verify", REPORT, "--require", "cor"]).assert_exit(2).assert_says("`core`?");
    user.edit(REPORT, |report| report["revision"] = Value::Null);
    user.run(&["verify", REPORT, "--revision", "abc123"]).assert_exit(3).assert_says("no revision");
}

#[test]
fn a_profile_that_was_not_offered_is_refused_when_required() {
    let user = Workspace::new();
    user.run(&["run", "mwp-client", "--", WIREFAULT, "serve", "mwp-client"]).assert_exit(0);
    user.run(&["verify", REPORT, "--require", "recovery"]).assert_exit(0);
    user.run(&[
        "run",
        "mwp-client",
        "--",
        WIREFAULT,
        "serve",
        "mwp-client",
        "--variant",
        "gives-up",
    ])
    .assert_exit(0);
    user.run(&["verify", REPORT]).assert_exit(0);
    user.run(&["verify", REPORT, "--require", "recovery"])
        .assert_exit(3)
        .assert_says("the profile recovery is not proven");
}

#[test]
fn a_filtered_run_passes_but_makes_no_claim() {
    let user = Workspace::new();
    for filter in ["jcs/order/*", "*"] {
        user.jcs(&["--filter", filter], &[]).assert_exit(0).assert_says("no claim");
        assert_eq!(user.badge(), "partial run");
        user.run(&["verify", REPORT]).assert_exit(3).assert_says("filtered");
    }
}

#[test]
fn a_target_that_never_came_up_is_refused() {
    let user = Workspace::new();
    user.run(&["run", "jcs", "--", "./missing"]).assert_exit(3);
    assert_eq!(user.badge(), "incomplete");
    user.run(&["verify", REPORT]).assert_exit(3).assert_says("never came up");
}

#[test]
fn a_warning_is_refused_only_on_demand() {
    let user = Workspace::new();
    user.whole_jcs(&[], &["last-duplicate-wins"]).assert_exit(0);
    assert!(user.badge().starts_with("pass: core (") && user.badge().contains("warning"));
    user.run(&["verify", REPORT]).assert_exit(0);
    user.run(&["verify", REPORT, "--strict"]).assert_exit(1).assert_says("jcs/reject/i-json");
}

#[test]
fn a_profile_of_should_rules_is_not_proven_by_a_warning() {
    let user = Workspace::new();
    let proves_it = |report: &Value| {
        report["profiles"]["proven"].as_array().unwrap().contains(&json!("observability"))
    };
    let run = |defect: &[&str]| {
        let filters = ["--filter", "mwp/observability/*", "--filter", "mwp/retry/unchanged"];
        let target = ["--", WIREFAULT, "serve", "mwp"];
        user.run(&[&["run", "mwp"], &filters[..], &target, defect].concat())
    };
    assert!(proves_it(&run(&[]).assert_exit(0).report));

    let why = "observability is not proven: it rests on `should` rules, and mwp/observability/logs";
    assert!(!proves_it(&run(&["--defect", "logs-token"]).assert_exit(0).assert_says(why).report));
    user.run(&["verify", REPORT, "--require", "observability"]).assert_exit(3).assert_says(why);

    // Version 0.1.0 listed it as proven. Its report was honest, and is shown by today's rule.
    user.edit(REPORT, |report| report["profiles"]["proven"] = json!(["observability"]));
    user.run(&["report", REPORT, "--format", "shields"]).assert_says("invalid report");
    user.edit(REPORT, |report| report["wirefault"] = json!("0.1.0"));
    user.run(&["report", REPORT, "--format", "shields"]).assert_says("other checks");
    user.run(&["verify", REPORT, "--require", "observability"]).assert_exit(3).assert_says(why);
    user.run(&["report", REPORT, "--format", "markdown"]).assert_says("**Proven:** none");
    user.run(&["report", REPORT, "--format", "html"]).assert_says("no profile</span>");
    user.run(&["report", REPORT, REPORT, "--format", "markdown"])
        .assert_says("| **Proven** | none | none |");
}

#[test]
fn a_run_that_requires_timing_is_incomplete_once_a_gap_is_found() {
    let user = Workspace::new();
    let options = ["--filter", "mwp/timing/*", "--require", "timing", "--cases", "40"];
    let target = ["--", WIREFAULT, "serve", "mwp", "--defect", "very-slow-known-key"];
    let run = user.run(&[&["run", "mwp"], &options[..], &target].concat());
    let why = "timing is not proven: it rests on `should` rules, and mwp/timing/refusals warned";
    assert_eq!(run.assert_exit(3).assert_says(why).report["profiles"]["proven"], json!([]));
    assert_eq!(user.badge(), "incomplete");
    assert!(user.text("target/wirefault/junit.xml").contains(r#"errors="1""#));
    assert!(user.text("target/wirefault/summary.md").contains("the required profile timing"));
    user.run(&["verify", REPORT]).assert_exit(3).assert_says(why);
}

#[test]
fn a_report_of_an_earlier_release_is_refused_for_its_age_and_not_called_false() {
    let stored = repository().join("harness/tests/reporting/format-1/report.json");
    let user = Workspace::new();
    let red = user.run(&["verify", stored.to_str().unwrap()]);
    red.assert_exit(1).assert_says("failed: jcs/").assert_says("made by wirefault 0.1.0");

    // It has fewer checks than today's suite, and so another digest.
    user.whole_jcs(&[], &[]);
    user.edit(REPORT, |report| {
        report["checks"].as_array_mut().unwrap().pop();
        (report["wirefault"], report["checksDigest"]) = (json!("0.1.0"), json!("sha256:00"));
    });
    let green = user.run(&["verify", REPORT]);
    green.assert_exit(3).assert_says("run the suite again, or verify with 0.1.0");
    assert!(![red, green].iter().any(|run| run.output.contains("contradicts")));
}

#[test]
fn an_edited_report_is_refused_with_the_reason() {
    const NOT_ITS_DIGEST: &str = "not the one that its digest names";
    type Edit = fn(&mut Value);
    let edits: [(&str, Edit); 12] = [
        ("made by wirefault 9.0.0", |report| {
            (report["wirefault"], report["suite"]) = (json!("9.0.0"), json!("later"));
        }),
        ("made by wirefault 0.0.1", |report| report["wirefault"] = json!("0.0.1")),
        ("was ruled out, though it always applies", |report| {
            report["checks"][0]["verdict"] = json!("skipped");
            report["checks"][0]["skip"] = json!("ruled-out");
            report["checks"][0]["cases"] = json!(0);
        }),
        (NOT_ITS_DIGEST, |report| drop(report["checks"].as_array_mut().unwrap().pop())),
        (NOT_ITS_DIGEST, |report| report["checks"] = json!([])),
        ("listed twice", |report| report["checks"][1] = report["checks"][0].clone()),
        (NOT_ITS_DIGEST, |report| report["checksDigest"] = json!("sha256:00")),
        ("passed without a case", |report| report["checks"][0]["cases"] = json!(0)),
        (NOT_ITS_DIGEST, |report| report["checks"][0]["level"] = json!("should")),
        ("its profiles", |report| report["profiles"]["proven"] = json!(["core", "tls"])),
        ("its checks give pass", |report| report["result"] = json!("incomplete")),
        ("its profile is required", |report| {
            report["checks"][0]["verdict"] = json!("skipped");
            report["checks"][0]["skip"] = json!("not-offered");
        }),
    ];
    let user = Workspace::new();
    let honest = user.whole_jcs(&[], &[]).report;
    for (reason, edit) in edits {
        user.write(REPORT, &honest);
        user.edit(REPORT, edit);
        user.run(&["verify", REPORT]).assert_exit(3).assert_says(reason);
        let badge = match reason {
            "made by wirefault 0.0.1" | "made by wirefault 9.0.0" => "other checks",
            _ => "invalid report",
        };
        user.run(&["report", REPORT, "--format", "shields"]).assert_says(badge);
        user.run(&["report", REPORT]).assert_says("no claim: ");
        let errors = if badge == "invalid report" { r#"errors="1""# } else { r#"errors="0""# };
        user.run(&["report", REPORT, "--format", "junit"]).assert_says(errors);
    }
}

#[test]
fn a_failure_cannot_be_edited_into_a_pass_or_a_green_badge() {
    let user = Workspace::new();
    user.jcs(&[], &["code-point-order"]).assert_exit(1);
    user.edit(REPORT, |report| report["result"] = json!("pass"));
    user.run(&["verify", REPORT]).assert_exit(1).assert_says("its checks give fail");
    user.edit(REPORT, |report| {
        report["profiles"] = json!({"proven": ["core"], "notProven": []});
        let checks = report["checks"].as_array_mut().unwrap();
        checks.iter_mut().for_each(|check| check["verdict"] = json!("pass"));
    });
    user.run(&["verify", REPORT]).assert_exit(3).assert_says("a failure that its verdict hides");
    user.run(&["report", REPORT, "--format", "badge"]).assert_says("invalid report");
}

#[test]
fn a_file_that_is_no_report_is_bad_usage() {
    let user = Workspace::new();
    for (text, reason) in [("{\"format\": 2}", "upgrade wirefault"), ("", "EOF"), ("{}", "format")]
    {
        user.write("other.json", text);
        user.run(&["verify", "other.json"]).assert_exit(2).assert_says(reason);
    }
}

#[test]
fn fewer_than_the_default_cases_make_no_claim() {
    let user = Workspace::new();
    user.run(&["run", "mwp", "--cases", "2", "--", WIREFAULT, "serve", "mwp"]).assert_exit(0);
    assert_eq!(user.badge(), "partial run");
    user.run(&["verify", REPORT]).assert_exit(3).assert_says("fewer than the default cases");
    user.edit(REPORT, |report| {
        report["run"]["cases"] = Value::Null;
        let checks = report["checks"].as_array_mut().unwrap();
        checks.iter_mut().for_each(|check| check["generated"] = Value::Null);
    });
    user.run(&["verify", REPORT]).assert_exit(3).assert_says("records none");
}
