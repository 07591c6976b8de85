//! Writes docs/traceability.md from rules.toml, the checks, their cases and the defects.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;

use globset::Glob;
use serde::Deserialize;
use serde_json::Value;

use crate::common::{repository, rows, run, suites};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    page: Vec<Page>,
    clauses: BTreeMap<String, String>,
    codes: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Page {
    title: String,
    rules: Vec<Rule>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Rule {
    rule: String,
    checks: Vec<String>,
    untested: String,
}

struct Check {
    id: String,
    basis: String,
    defects: Vec<String>,
}

fn checks() -> Vec<Check> {
    let of_suite = |suite: String| {
        let defects = rows(&["serve", &suite, "--list"]);
        rows(&["list", &suite]).into_iter().map(move |row| {
            let trips = |defect: &&Vec<String>| {
                defect[0] == "defect" && defect[2].split(' ').any(|id| id == row[0])
            };
            let defects = defects.iter().filter(trips).map(|defect| defect[1].clone()).collect();
            Check { id: row[0].clone(), basis: row[3].clone(), defects }
        })
    };
    suites().into_iter().flat_map(of_suite).collect()
}

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap().replace("\r\n", "\n")
}

fn row(name: &str, checks: &[&Check], untested: &str) -> String {
    assert!(!checks.is_empty() || !untested.is_empty(), "{name} has neither a check nor a reason");
    let cell = |check: &&Check| format!("`{}` ({})", check.id, check.defects.join(", "));
    let cells: Vec<_> = checks.iter().map(cell).collect();
    format!("| {name} | {} | {untested} |\n", cells.join("<br>"))
}

fn heading(title: &str, first_column: &str) -> String {
    format!(
        "\n## {title}\n\n| {first_column} | Checks (defects) | Not tested from outside |\n|---|---|---|\n"
    )
}

fn page_table(page: &Page, checks: &[Check]) -> String {
    let mut text = heading(&page.title, "Rule");
    for Rule { rule, checks: globs, untested } in &page.rules {
        let matching = |glob: &String| {
            let matcher = Glob::new(glob).unwrap().compile_matcher();
            let found: Vec<_> = checks.iter().filter(|check| matcher.is_match(&check.id)).collect();
            assert!(!found.is_empty(), "{glob} matches no check");
            found
        };
        text += &row(rule, &globs.iter().flat_map(matching).collect::<Vec<_>>(), untested);
    }
    text
}

/// The `mwp` checks in which a case allows a code.
#[derive(Default)]
struct Uses {
    /// Some step takes no other answer, and the reference server gave it in that check.
    required: BTreeSet<String>,
    allowed: BTreeSet<String>,
}

fn uses_by_code() -> BTreeMap<String, Uses> {
    let schema: Value = serde_json::from_str(&read("schemas/mwp-wire.schema.json")).unwrap();
    let codes = schema["$defs"]["error-code"]["enum"].as_array().unwrap();
    let mut by_code: BTreeMap<_, _> =
        codes.iter().map(|code| (code.as_str().unwrap().to_owned(), Uses::default())).collect();
    let snapshot = read("reports/snapshots/mwp.snap");
    let was_given = |code: &str, check: &str| {
        let mut lines = snapshot.lines().map(|line| line.split([' ', ',']).collect::<Vec<_>>());
        lines.any(|words| words[0] == check && words.contains(&code))
    };
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    for entry in fs::read_dir(repository().join("vectors/errors/mwp")).unwrap() {
        let file: Value =
            serde_json::from_slice(&fs::read(entry.unwrap().path()).unwrap()).unwrap();
        let check = file["check"].as_str().unwrap();
        let steps = items(&file["cases"]).into_iter().flat_map(|case| items(&case["steps"]));
        for expect in steps.map(|step| items(&step["expect"])) {
            for code in expect.iter().map(|code| code.as_str().unwrap()) {
                let Some(uses) = by_code.get_mut(code) else { continue };
                let is_required = expect.len() == 1 && was_given(code, check);
                if is_required { &mut uses.required } else { &mut uses.allowed }
                    .insert(check.into());
            }
        }
    }
    by_code
}

fn code_table(reasons: &BTreeMap<String, String>) -> String {
    let by_code = uses_by_code();
    assert_eq!(by_code.len(), 27);
    let mut text = String::from(
        "\n## MWP error codes\n\nA check requires a code if one of its written cases passes with no other answer, and the reference server gives it.\n\n| Code | Required by, or why by none | Otherwise allowed by |\n|---|---|---|\n",
    );
    for (code, Uses { required, allowed }) in by_code {
        assert_ne!(
            required.is_empty(),
            !reasons.contains_key(&code),
            "{code} needs either a check that requires it or a reason"
        );
        let list = |checks: Vec<&String>| {
            checks.iter().map(|id| format!("`{id}`")).collect::<Vec<_>>().join(", ")
        };
        let cell = reasons.get(&code).cloned().unwrap_or(list(required.iter().collect()));
        writeln!(text, "| {code} | {cell} | {} |", list(allowed.difference(&required).collect()))
            .unwrap();
    }
    text
}

#[test]
fn the_table_is_current() {
    let (source, checks): (Source, _) =
        (toml::from_str(include_str!("rules.toml")).unwrap(), checks());
    let mut text = String::from(
        "# Traceability\n\nEach rule of the two errors pages, with its checks and, in brackets, the defects of the reference target that\ntrip them. `wirefault explain ID` shows a check with links to its basis. `.ci/refresh` writes this page from\n[rules.toml](../harness/tests/traceability/rules.toml).\n",
    );
    source.page.iter().for_each(|page| text += &page_table(page, &checks));
    text += &heading("MWP clauses that the page cites", "Clause");
    for (clause, untested) in &source.clauses {
        let citing: Vec<_> = checks.iter().filter(|check| check.basis.contains(clause)).collect();
        text += &row(clause, &citing, untested);
    }
    text += &code_table(&source.codes);

    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(repository().join("docs/traceability.md"), &text).unwrap();
    }
    assert!(read("docs/traceability.md") == text, "docs/traceability.md is stale; run .ci/refresh");
}

#[test]
fn every_basis_has_a_link() {
    for check in rows(&["list"]) {
        let links = check[6].split(' ').filter(|link| link.starts_with("https://"));
        // The user's own contract and our advice are published nowhere.
        let published =
            check[3].split(", ").filter(|basis| !["contract", "advice"].contains(basis));
        assert_eq!(links.count(), published.count(), "{}", check[0]);
    }
}

#[test]
fn explain_gives_rule_link_fix_and_a_command_that_shows_the_failure() {
    let explained = run(&["explain", "mwp/fence/session"]);
    explained
        .assert_exit(0)
        .assert_says("gets AUTH_STALE_SESSION")
        .assert_says("/0.1/reference/specification/identity-registry-and-sessions/#mwp-idn-008")
        .assert_says("/errors-and-observability/#classify-at-the-correct-layer")
        .assert_says("Compare the epoch");
    let command = explained.output.lines().last().unwrap().split_whitespace().skip(1);
    let command: Vec<_> = command
        .map(|word| if word == "wirefault" { crate::common::WIREFAULT } else { word })
        .collect();
    run(&command).assert_exit(1).assert_says("FAIL mwp/fence/session");
    run(&["explain", "mwp/fence/sesion"]).assert_exit(2).assert_says("mwp/fence/session");
}
