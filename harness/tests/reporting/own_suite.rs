//! A suite that wirefault has never heard of gets the same badge and the same gate.

use serde_json::json;
use wirefault_core::{
    Check, Exchange, Finding, Outcome, Suite, Tally, compare_causes, find_leaks, generate,
};

use crate::workspace::{REPORT, Workspace, assert_conforms};

/// Tests a target that refuses each card with `reply`.
fn run(workspace: &Workspace, reply: fn(u8) -> String) -> Outcome {
    let must = |id| Check::must(id, &["manual"], "A rule.", "A fix.");
    let refuse = move |card| Exchange::error([card], reply(card));
    let suite = Suite::new("till", "2.1", |secrets| Ok(secrets.clone()))
        .check(must("till/collapse/card"), move |_, job| {
            compare_causes(job, &["unknown", "blocked"], |cause| Ok(refuse(cause as u8)))
        })
        .check(must("till/leak/any-card").generated(), move |secrets, job| {
            generate(job, 50, 0..=u8::MAX, |card| {
                Tally::of(find_leaks(&refuse(*card), secrets).pop())
            })
        });
    suite.out(workspace.path("target/wirefault")).run().unwrap().result
}

#[test]
fn a_pass_is_green_and_verified_and_its_checks_cannot_be_dropped() {
    let workspace = Workspace::new();
    assert_eq!(run(&workspace, |_| "declined".into()), Outcome::Pass);
    assert_conforms(&workspace.json(REPORT), "report");
    assert_eq!(workspace.badge(), "pass: core");
    workspace.run(&["report", REPORT, "--format", "shields"]).assert_says("pass: core");
    workspace.run(&["verify", REPORT, "--suite", "till", "--require", "core"]).assert_exit(0);
    workspace.run(&["verify", REPORT, "--suite", "jcs"]).assert_exit(3);

    workspace.edit(REPORT, |report| drop(report["checks"].as_array_mut().unwrap().pop()));
    workspace
        .run(&["verify", REPORT])
        .assert_exit(3)
        .assert_says("not the one that its digest names");
}

#[test]
fn a_failure_is_shrunk_and_refused() {
    let workspace = Workspace::new();
    let reply = |card| if card < 100 { format!("card {card}") } else { "KeyError: 'card'".into() };
    assert_eq!(run(&workspace, reply), Outcome::Fail);
    let verify = workspace.run(&["verify", REPORT]);
    verify.assert_exit(1).assert_says("failed: till/collapse/card, till/leak/any-card");
    assert_eq!(
        verify.check("till/leak/any-card")["findings"][0]["sent"],
        char::from(100).to_string()
    );
}

#[test]
fn a_known_failure_in_a_profile_that_is_not_offered_does_not_prove_it() {
    let workspace = Workspace::new();
    let suite = Suite::new("till", "1", |_| Ok(()))
        .check(Check::must("till/a/b", &[], "", ""), |(), _| Tally::of(None))
        .check(Check::must("till/c/d", &[], "", "").in_profile("extra"), |(), _| {
            let mut tally = Tally::not_offered("it gave up");
            tally.add(Finding::new("case", "It spun.", "spun"));
            tally
        });
    suite.out(workspace.path("target/wirefault")).run().unwrap();
    let entry = json!({"check": "till/c/d", "case": "case", "observed": "spun"});
    workspace.write("known.json", json!({"format": 1, "suite": "till", "failures": [entry]}));
    let verify = ["verify", REPORT, "--baseline", "known.json", "--require", "extra"];
    workspace.run(&verify[..4]).assert_exit(0).assert_says("not proven: extra");
    workspace.run(&verify).assert_exit(3);
}

#[test]
fn it_cannot_pass_for_a_built_in_suite() {
    let workspace = Workspace::new();
    let suite = Suite::new("jcs", env!("CARGO_PKG_VERSION"), |_| Ok(()))
        .check(Check::must("jcs/order/members", &[], "", ""), |(), _| Tally::of(None));
    suite.out(workspace.path("target/wirefault")).run().unwrap();
    workspace.run(&["verify", REPORT]).assert_exit(3).assert_says("digest is not this program's");
}
