//! `init`, `doctor`, completions and colour.

use serde_json::json;

use crate::common::suites;
use crate::common::{WIREFAULT, run, wirefault};
use crate::workspace::{Workspace, assert_conforms};

#[test]
fn a_clause_is_explained_by_its_link_and_its_checks() {
    let run = run(&["explain", "MWP-FND-006"]);
    run.assert_exit(0).assert_says("#mwp-fnd-006").assert_says("mwp/classify/canonicalization: ");
}

#[test]
#[ignore = "needs python3"]
fn the_library_skeleton_passes_with_its_optional_operations_too() {
    let user = Workspace::new();
    user.run(&["init", "mwp-sdk"]).assert_exit(0);
    let all = r#"["verify", "canonicalize", "validate"]"#;
    user.write("adapter.py", user.text("adapter.py").replace(r#"["verify", "admit"]"#, all));
    let run = user.run(&["run", "--filter", "*/{canonicalize,validate}/*", "--cases", "3"]);
    run.assert_exit(0).assert_says("(3 pass, 0 fail").assert_says("pass     mwp-sdk/validate/wire");
}

#[test]
#[ignore = "needs python3"]
fn every_skeleton_passes_its_suite() {
    for suite in suites() {
        let user = Workspace::new();
        user.run(&["init", &suite]).assert_exit(0);
        assert_conforms(&toml::from_str(&user.text("wirefault.toml")).unwrap(), "config");
        user.run(&["doctor"]).assert_exit(0).assert_says("can be tested");
        user.run(&["run", "--cases", "3", "--strict"]).assert_exit(0);
        let report = user.json("wirefault-report/report.json");
        assert_eq!(report["suite"], suite);
        assert!(report["profiles"]["proven"].as_array().unwrap().contains(&"core".into()));
        if suite == "mwp-sdk" {
            assert_eq!(report["profiles"]["proven"], json!(["admission", "admission-log", "core"]));
        }
        if suite.ends_with("-client") {
            assert_eq!(report["profiles"]["proven"][1], "recovery");
        }
    }
}

#[test]
#[ignore = "needs python3"]
fn every_commented_setting_is_valid() {
    let user = Workspace::new();
    user.run(&["init", "jcs", "sub folder"]).assert_exit(0).assert_says("cd 'sub folder'");
    let config = "sub folder/wirefault.toml";
    let text = user.text(config);
    let lines = text.lines();
    let uncommented =
        lines.map(|line| if line.contains(" = ") { line.trim_start_matches("# ") } else { line });
    user.write(config, uncommented.collect::<Vec<_>>().join("\n"));
    user.run(&["doctor", "--config", config]).assert_exit(0);
}

#[test]
fn init_replaces_nothing() {
    let user = Workspace::new();
    user.write("adapter.py", "mine");
    user.run(&["init", "jcs"]).assert_exit(2).assert_says("adapter.py: already exists");
    assert_eq!(user.text("adapter.py"), "mine");
    assert!(!user.path("wirefault.toml").exists());
}

#[test]
fn doctor_names_the_step_that_broke_and_the_likely_cause() {
    run(&["doctor", "jcs", "--", "./missing"])
        .assert_exit(3)
        .assert_says("broken  start")
        .assert_says("Likely cause: the command cannot be run");
    run(&["doctor", "mwp-sdk", "--", WIREFAULT, "serve", "jcs"])
        .assert_exit(3)
        .assert_says("ok      start")
        .assert_says("broken  hello");
    run(&["doctor", "jcs"]).assert_exit(2).assert_says("no target");
}

#[test]
fn completions_offer_commands_flags_and_suites() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        run(&["completions", shell]).assert_exit(0).assert_says("doctor").assert_says("baseline");
    }
    run(&["completions", "bash"]).assert_says(" mwp-sdk ");
}

#[test]
fn no_color_wins_over_forced_colour() {
    let is_coloured = |no_color| {
        let mut doctor = wirefault();
        doctor.args(["doctor", "jcs", "--", WIREFAULT, "serve", "jcs"]);
        let output = doctor.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap();
        output.stdout.contains(&0x1b)
    };
    assert!(is_coloured("") && !is_coloured("1"));
}
