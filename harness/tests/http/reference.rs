//! What a user sees of a run against the reference API.

use crate::common::{Run, WIREFAULT, in_parallel, repository, rows, run, run_reference};
use crate::workspace::{Workspace, assert_conforms};

/// A folder with the reference API's contract, whose reports go to the default folder.
pub fn project() -> Workspace {
    let user = Workspace::new();
    user.run(&["init", "http"]).assert_exit(0);
    user.write("wirefault.toml", user.text("wirefault.toml").replace("out = ", "# out = "));
    user
}

pub fn run_with(user: &Workspace, options: &[&str], defects: &[&str]) -> Run {
    let defects: Vec<_> = defects.iter().flat_map(|name| ["--defect", name]).collect();
    user.run(&[&["run", "http"], options, &["--", WIREFAULT, "serve", "http"], &defects].concat())
}

#[test]
fn every_variant_passes_without_a_warning() {
    let variants: Vec<_> =
        rows(&["serve", "http", "--list"]).into_iter().filter(|row| row[0] == "variant").collect();
    let flagged = in_parallel(&variants, |row| {
        let run = run_reference(
            "http",
            &["--strict", "--cases", "20", "--require", "writes"],
            &["--variant", &row[1]],
        );
        (run.exit != 0).then(|| format!("{}:\n{}", row[1], run.output))
    });
    assert!(variants.len() > 10 && flagged.is_empty(), "{}", flagged.join("\n"));
}

#[test]
fn a_difference_shows_its_line_both_answers_and_commands_without_secrets() {
    let user = project();
    let run = run_with(&user, &["--filter", "*/alike/not_found/*"], &["other-words-for-others"]);
    let line = user
        .text("wirefault.toml")
        .lines()
        .position(|line| line.starts_with("alike.not_found"))
        .unwrap()
        + 1;
    run.assert_exit(1)
        .assert_says(&format!("contract wirefault.toml:{line}\n"))
        .assert_says(r#"detail   "You have no such note."   "There is no such note.""#)
        .assert_says("/notes/9999999' -H")
        .assert_says("authorization: Bearer [redacted: that of ada]");
    assert!(user.text("target/wirefault/report.html").contains("curl -i"));
}

#[test]
fn no_file_of_a_report_holds_a_secret() {
    let user = project();
    let defects = ["echoes-token", "secret-in-header", "token-prefix", "crash-on-malformed-json"];
    let run = run_with(&user, &["--filter", "*/still-works/POST/*", "--cases", "1"], &defects);
    run.assert_exit(1)
        .assert_says("holds a user's token")
        .assert_says("x-debug-config holds a declared secret");
    let files = ["", "failures"]
        .map(|folder| user.path("target/wirefault").join(folder).read_dir().unwrap());
    let texts = files
        .into_iter()
        .flatten()
        .filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    for text in texts.chain([run.output]) {
        assert!(
            !["test-token", "mailer-key", "ada-test-password"]
                .iter()
                .any(|secret| text.contains(secret)),
            "{text}"
        );
    }
}

#[test]
fn one_cause_is_one_finding_and_a_baseline_excuses_it_route_by_route() {
    let (user, crash) = (project(), ["crash-on-malformed-json"]);
    let (notes, both) = (
        ["--filter", "*/still-works/POST/notes", "--cases", "1"],
        ["--filter", "*/still-works/POST/*", "--cases", "1"],
    );
    run_with(&user, &[&notes[..], &["--write-baseline", "known.json"]].concat(), &crash)
        .assert_exit(1);
    run_with(&user, &[&notes[..], &["--baseline", "known.json"]].concat(), &crash).assert_exit(0);
    let run = run_with(
        &user,
        &[&both[..], &["--baseline", "known.json", "--write-baseline", "all.json"]].concat(),
        &crash,
    );
    run.assert_exit(1).assert_says("new failure in POST /login");
    assert_eq!(run.with_verdict("fail"), ["http/errors/no-5xx"]);
    assert_eq!(run.check("http/errors/no-5xx")["findings"].as_array().unwrap().len(), 1);
    // A run that leaves a route out does not miss that route's entries.
    run_with(&user, &[&notes[..], &["--baseline", "all.json"]].concat(), &crash).assert_exit(0);
    user.run(&["run", "--baseline", "all.json", "--cases", "1"])
        .assert_exit(1)
        .assert_says("unexpected pass");
    assert_conforms(&user.json("all.json"), "baseline");
    assert_conforms(&run.report, "report");
}

#[test]
fn each_kind_of_saved_failure_replays() {
    let cases = [
        ("crash-on-malformed-json", "*/still-works/POST/notes"),
        ("crash-on-huge-id", "*/still-works/GET/notes/*"),
        ("token-prefix", "*/still-works/GET/notes"),
        ("framework-404", "*/still-works/GET/notes"),
        ("basic-names-user", "*/still-works/GET/notes"),
        ("order-for-others", "*/alike/not_found/*"),
    ];
    let wrong = in_parallel(&cases, |(defect, filter)| {
        let user = project();
        let run = run_with(&user, &["--filter", filter], &[defect]);
        let saved =
            run.checks().iter().find_map(|check| check["findings"][0]["saved"].as_str()).unwrap();
        let file = format!("target/wirefault/{saved}");
        let replay = |quirk: &[&str]| {
            user.run(
                &[&["replay", &file, "--strict", "--", WIREFAULT, "serve", "http"], quirk].concat(),
            )
        };
        let mended: &[&str] =
            if defect.starts_with("basic") { &["--variant", "basic"] } else { &[] };
        let (broken, mended) = (replay(&["--defect", defect]), replay(mended));
        (broken.exit != 1 || mended.exit != 0)
            .then(|| format!("{defect}:\n{}{}", broken.output, mended.output))
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_generated_failure_shrinks_to_its_cause() {
    let run = run_reference(
        "http",
        &["--filter", "*/still-works/POST/notes"],
        &["--defect", "crash-on-nul"],
    );
    let findings = run.check("http/generated/values")["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 1, "{}", run.output);
    assert!(findings[0]["sent"].as_str().unwrap().ends_with(r#" = "\u0000""#), "{}", run.output);
}

#[test]
fn a_users_vector_is_run_or_refused() {
    let user = project();
    std::fs::create_dir(user.path("mine")).unwrap();
    let with = |check: &str, route: &str| {
        let change =
            r#"{"set": [{"place": {"in": "json", "pointer": "/text"}, "value": "\u0000"}]}"#;
        let case = format!(r#"{{"route": "{route}", "change": {change}}}"#);
        user.write(
            "mine/a.json",
            format!(r#"{{"format": 1, "suite": "http", "check": "{check}", "cases": [{case}]}}"#),
        );
        run_with(
            &user,
            &["--vectors", "mine", "--filter", "*/fails/title_taken/*"],
            &["crash-on-nul"],
        )
    };
    assert_eq!(
        with("http/errors/no-5xx", "POST /notes").with_verdict("fail"),
        ["http/errors/no-5xx"]
    );
    with("http/errors/no-5xx", "POST /note")
        .assert_exit(2)
        .assert_says("did you mean `POST /notes`?");
    with("http/fails/title_taken/POST/notes", "POST /notes")
        .assert_exit(2)
        .assert_says("add yours there");
}

#[test]
fn list_and_explain_know_kinds_and_a_contracts_own_ids() {
    let (user, id) = (project(), "http/alike/not_found/GET/notes/:id");
    user.run(&["list", "--config", "wirefault.toml"])
        .assert_exit(0)
        .assert_says(&format!("{id}\tmust\tcore"));
    run(&["explain", id])
        .assert_exit(0)
        .assert_says("http/alike/CLASS/ROUTE")
        .assert_says("--filter 'http/alike/*'");
    run(&["run", "http", "--url", "http://127.0.0.1:1"])
        .assert_exit(2)
        .assert_says("wirefault init http");
}

#[test]
fn the_schema_takes_every_contract_here_and_no_misspelt_key() {
    let examples = repository().join("examples");
    let folders =
        examples.join("http").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let files = folders
        .chain([examples.join("axum-api")])
        .map(|folder| folder.join("wirefault.toml"))
        .filter(|file| file.is_file());
    let manual = std::fs::read_to_string(repository().join("docs/http.md")).unwrap();
    let sample = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap().to_owned();
    let user = project();
    for text in files
        .map(|file| std::fs::read_to_string(file).unwrap())
        .chain([user.text("wirefault.toml"), sample])
    {
        user.write("wirefault.toml", &text);
        user.run(&["list", "--config", "wirefault.toml"]).assert_exit(0);
        for schema in ["http-contract", "config"] {
            assert_conforms(&toml::from_str(&text).unwrap(), schema);
        }
    }
    let misspelt = || assert_conforms(&serde_json::json!({"GET /": {"fail": {}}}), "http-contract");
    assert!(std::panic::catch_unwind(misspelt).is_err());
}

#[test]
fn a_draft_from_the_reference_apis_description_passes() {
    let user = Workspace::new();
    let description = repository().join("harness/http/src/reference/openapi.json");
    user.run(&["init", "http", "--openapi", description.to_str().unwrap()])
        .assert_exit(0)
        .assert_says("a draft of 6 routes");
    let contract = user.text("wirefault.toml");
    let variable = contract.split("bearer = { env = \"").nth(1).unwrap().split('"').next().unwrap();
    let mut command = user.command(&["run", "http", "--strict", "--", WIREFAULT, "serve", "http"]);
    let output = command.env(variable, "ada-test-token-0123456789").output().unwrap();
    assert!(output.status.success(), "{contract}{}", String::from_utf8_lossy(&output.stdout));
}
