//! Known failures.

use serde_json::json;

use crate::common::{WIREFAULT, rows};
use crate::workspace::{REPORT, Workspace, assert_conforms};

const FILE: &str = "known.json";
const KNOWN: [&str; 2] = ["--baseline", FILE];
const ORDER: &str = "code-point-order";

fn with_baseline_of(defects: &[&str]) -> Workspace {
    let user = Workspace::new();
    user.jcs(&["--write-baseline", FILE], defects).assert_exit(1).assert_says("wrote");
    user
}

#[test]
fn known_failures_change_the_exit_code_and_nothing_else() {
    let user = with_baseline_of(&[ORDER]);
    assert_conforms(&user.json(FILE), "baseline");
    // As an editor on Windows saves it.
    user.write(FILE, format!("\u{feff}{}", user.text(FILE).replace('\n', "\r\n")));
    let run = user.jcs(&KNOWN, &[ORDER]);
    run.assert_exit(0).assert_says("baseline: matches");
    assert_conforms(&run.report, "report");
    assert_eq!(run.report["result"], "fail");
    assert_eq!(run.report["profiles"]["proven"], json!([]));
    assert!(user.badge().ends_with("failing"));
    let junit = user.text("target/wirefault/junit.xml");
    assert!(junit.contains("<skipped message=\"known failure") && !junit.contains("<failure"));
    user.run(&["verify", REPORT]).assert_exit(1);
}

#[test]
fn the_gate_passes_exactly_the_failures_of_its_own_baseline_and_says_so() {
    let user = Workspace::new();
    user.whole_jcs(&["--write-baseline", FILE], &[ORDER]).assert_exit(1);
    let written = user.json(FILE);
    let known = format!("{} known failures", written["failures"].as_array().unwrap().len());
    let verify = || user.run(&["verify", REPORT, "--baseline", FILE, "--require", "core"]);
    let passed = verify();
    passed.assert_exit(0).assert_says(&format!("verified with {known}"));
    assert!(passed.output.contains("known: jcs/order/members, astral-before-private-use: "));

    assert!(user.badge().ends_with("failing"));
    user.run(&["report", REPORT, "--baseline", FILE, "--out", "target/wirefault"]).assert_exit(0);
    assert_eq!(user.badge(), known);
    let claim = format!("Apart from {known} in ");
    assert!(user.text("target/wirefault/summary.md").contains(&claim));
    assert!(user.text("target/wirefault/report.html").contains(&claim));
    user.run(&["verify", REPORT]).assert_exit(1);

    user.edit(FILE, |file| drop(file["failures"].as_array_mut().unwrap().pop()));
    verify().assert_exit(1).assert_says("new failure");
    user.write(FILE, &written);
    let stale = json!({"check": "jcs/reject/data-model", "case": "a", "observed": "b"});
    user.edit(FILE, |file| file["failures"].as_array_mut().unwrap().push(stale));
    verify().assert_exit(1).assert_says("unexpected pass");
    user.edit(FILE, |file| file["suite"] = json!("mwp"));
    verify().assert_exit(2);

    user.write(FILE, &written);
    user.edit(REPORT, |report| {
        let mut checks = report["checks"].as_array_mut().unwrap().iter_mut();
        checks.find(|check| check["verdict"] == "fail").unwrap()["unproven"] = json!(["timed out"]);
    });
    verify().assert_exit(3).assert_says("unproven: jcs/");
    user.jcs(&["--filter", "jcs/order/*"], &[ORDER]);
    verify().assert_exit(3).assert_says("filtered");
}

#[test]
fn an_entry_is_missed_if_the_target_stops_offering_its_check_but_not_if_the_run_does() {
    let user = Workspace::new();
    for (suite, other, profile, target, exit) in [
        ("mwp-sdk", "mwp-sdk/collapse/*", "release", &[][..], 0),
        ("mwp", "mwp/retry/unchanged", "timing", &[], 0),
        ("mwp", "mwp/retry/unchanged", "metrics", &["--variant", "core-only"], 1),
    ] {
        let check = rows(&["list", suite]).into_iter().find(|row| row[2] == profile).unwrap();
        let entry = json!({"check": check[0], "case": "a", "observed": "b"});
        user.write(FILE, json!({"format": 1, "suite": suite, "failures": [entry]}));
        let filters = ["run", suite, "--filter", other, "--filter", &check[0]];
        let rest = ["--write-baseline", FILE, "--", WIREFAULT, "serve", suite];
        let run = user.run(&[&filters[..], &KNOWN, &rest, target].concat());
        assert_conforms(&run.assert_exit(exit).report, "report");
        assert_eq!(user.json(FILE)["failures"][0] == entry, exit == 0);
    }
}

#[test]
fn any_difference_fails_the_run() {
    let user = with_baseline_of(&[ORDER]);
    user.jcs(&KNOWN, &[ORDER, "overflow-as-null"])
        .assert_exit(1)
        .assert_says("BASELINE jcs/reject/data-model: new failure");
    user.jcs(&KNOWN, &[]).assert_exit(1).assert_says("unexpected pass");
    assert!(user.text("target/wirefault/junit.xml").contains("<failure"));

    let written = user.json(FILE);
    let fixed =
        written["failures"].as_array().unwrap().iter().position(|entry| entry["case"].is_string());
    for (member, reason) in
        [("observed", "no failure matches the entry"), ("case", "no failure matches the entry")]
    {
        user.write(FILE, &written);
        user.edit(FILE, |file| file["failures"][fixed.unwrap()][member] = json!("another"));
        user.jcs(&KNOWN, &[ORDER]).assert_exit(1).assert_says(reason).assert_says("new failure");
    }
}

#[test]
fn a_filtered_run_neither_misses_nor_drops_the_other_entries() {
    let user = with_baseline_of(&[ORDER]);
    user.edit(FILE, |file| file["failures"][0]["note"] = json!("ticket 12"));
    let written = user.json(FILE);
    let options = [&KNOWN[..], &["--filter", "jcs/reject/*", "--write-baseline", FILE]].concat();
    user.jcs(&options, &[]).assert_exit(0);
    assert_eq!(user.json(FILE), written);
    user.jcs(&["--write-baseline", FILE], &[ORDER]);
    assert_eq!(user.json(FILE), written);
    user.jcs(&["--write-baseline", FILE], &[]).assert_exit(0);
    assert_eq!(user.json(FILE)["failures"], json!([]));
}

#[test]
fn a_target_that_never_came_up_is_neither_excused_nor_recorded() {
    let user = with_baseline_of(&[ORDER]);
    let written = user.text(FILE);
    user.run(&["run", "jcs", "--baseline", FILE, "--write-baseline", FILE, "--", "./missing"])
        .assert_exit(3)
        .assert_says("was not written");
    assert_eq!(user.text(FILE), written);
}

#[test]
fn a_known_failure_does_not_excuse_unproven_cases_of_the_same_check() {
    let user = with_baseline_of(&[ORDER]);
    let mut report = user.jcs(&KNOWN, &[ORDER]).report;
    let exit_code = |report: &serde_json::Value| {
        serde_json::from_value::<wirefault::Report>(report.clone()).unwrap().exit_code()
    };
    assert_eq!(exit_code(&report), 0);
    let mut checks = report["checks"].as_array_mut().unwrap().iter_mut();
    checks.find(|check| check["verdict"] == "fail").unwrap()["unproven"] = json!(["timed out"]);
    assert_eq!(exit_code(&report), 3);
}

#[test]
fn under_strict_a_warning_needs_an_entry_too() {
    let user = Workspace::new();
    let (strict, defect) = ([&KNOWN[..], &["--strict"]].concat(), ["last-duplicate-wins"]);
    user.jcs(&["--write-baseline", FILE], &defect).assert_exit(0);
    user.jcs(&strict, &defect).assert_exit(1);
    user.jcs(&["--strict", "--write-baseline", FILE], &defect).assert_exit(1);
    user.jcs(&strict, &defect).assert_exit(0);
}

#[test]
fn a_file_that_is_no_baseline_for_this_suite_is_refused_and_left_alone() {
    let user = Workspace::new();
    user.jcs(&KNOWN, &[]).assert_exit(2).assert_says(FILE);
    let unpinned = json!([{"check": "jcs/order/members", "observed": "anything"}]);
    for (file, reason) in [
        (
            json!({"format": 1, "suite": "mwp", "failures": []}),
            "line 1: is a baseline for the `mwp` suite",
        ),
        (json!({"format": 1, "suite": "jcs", "failures": unpinned}), "needs a `case`"),
        (json!({"format": 1, "suite": "jcs", "failure": []}), "did you mean `failures`"),
    ] {
        user.write(FILE, &file);
        user.jcs(&KNOWN, &[]).assert_exit(2).assert_says(reason);
        user.jcs(&["--write-baseline", FILE], &[]).assert_exit(2).assert_says(reason);
        assert_eq!(user.json(FILE), file);
    }
}

#[test]
fn a_generated_failure_is_known_under_any_seed_and_missed_only_under_its_own() {
    let defects = rows(&["serve", "mwp", "--list"]);
    let defect = defects.iter().find(|row| row[2].starts_with("mwp/generated/")).unwrap();
    let (check, broken) = (defect[2].split(' ').next().unwrap(), ["--defect", &defect[1]]);
    let user = Workspace::new();
    let run = |options: &[&str], target: &[&str]| {
        let serve = ["--", WIREFAULT, "serve", "mwp"];
        user.run(&[&["run", "mwp", "--filter", check], options, &serve, target].concat())
    };
    let other_seed = [&KNOWN[..], &["--seed", "2"]].concat();
    run(&["--write-baseline", FILE], &broken).assert_exit(1);
    assert!(user.json(FILE)["failures"][0]["case"].is_null());
    run(&other_seed, &broken).assert_exit(0);
    run(&other_seed, &[]).assert_exit(0);
    run(&KNOWN, &[]).assert_exit(1).assert_says("unexpected pass");
}

#[test]
fn a_generated_entry_excuses_only_its_cause_and_one_without_a_cause_gains_it() {
    let user = Workspace::new();
    let run = |options: &[&str], defects: &[&str]| {
        let check = ["run", "jcs", "--filter", "jcs/generated/values", "--cases", "200"];
        let defects: Vec<_> = defects.iter().flat_map(|name| ["--defect", name]).collect();
        user.run(&[&check[..], options, &["--", WIREFAULT, "serve", "jcs"], &defects].concat())
    };
    let (known, wider) =
        (["escapes-bidi-override"], ["escapes-bidi-override", "drops-null-members"]);
    run(&["--write-baseline", FILE], &known).assert_exit(1);
    user.edit(FILE, |file| file["failures"][0]["note"] = json!("ticket 12"));
    let written = user.json(FILE);
    assert_conforms(&written, "baseline");
    run(&[&KNOWN[..], &["--seed", "2"]].concat(), &known).assert_exit(0);
    run(&KNOWN, &wider).assert_exit(1).assert_says("new failure");

    // As version 0.1 wrote it.
    user.edit(FILE, |file| drop(file["failures"][0].as_object_mut().unwrap().remove("cause")));
    run(&KNOWN, &known).assert_exit(0);
    assert!(user.text(REPORT).contains("has no `cause`"));
    run(&["--write-baseline", FILE], &known);
    assert_eq!(user.json(FILE), written);
}

#[test]
fn an_entry_for_a_check_that_does_not_exist_is_refused_and_writing_drops_it() {
    let user = Workspace::new();
    let entry = json!({"check": "jcs/order/member", "observed": "accepted"});
    user.write(FILE, json!({"format": 1, "suite": "jcs", "failures": [entry]}));
    let known = [&KNOWN[..], &["--filter", "jcs/order/*"]].concat();
    user.jcs(&known, &[])
        .assert_exit(2)
        .assert_says("line 1: unknown check `jcs/order/member`; did you mean `jcs/order/members`?");
    user.jcs(&[&known[..], &["--write-baseline", FILE]].concat(), &[]).assert_exit(1);
    assert_eq!(user.json(FILE)["failures"], json!([]));
}
