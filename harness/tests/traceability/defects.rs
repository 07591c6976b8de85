//! In every suite, each check is tripped by a defect, and each defect trips the checks that it names.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::common::{in_parallel, rows, run_reference, suites};

/// A defect, and the checks that it names.
type Defect = (String, Vec<String>);

fn defects(suite: &str) -> Vec<Defect> {
    let defect = |row: Vec<String>| (row[1].clone(), row[2].split(' ').map(String::from).collect());
    rows(&["serve", suite, "--list"])
        .into_iter()
        .filter(|row| row[0] == "defect")
        .map(defect)
        .collect()
}

/// What a contract fills in stands in capitals.
fn glob_of(id: &str) -> String {
    id.find(char::is_uppercase).map_or(id.into(), |end| format!("{}*", &id[..end]))
}

#[test]
fn every_check_is_named_by_a_defect() {
    for suite in suites() {
        let named: Vec<_> = defects(&suite).into_iter().flat_map(|(_, checks)| checks).collect();
        let checks: Vec<_> =
            rows(&["list", &suite]).into_iter().map(|row| row[0].clone()).collect();
        let untripped: Vec<_> = checks.iter().filter(|id| !named.contains(id)).collect();
        let unknown: Vec<_> = named.iter().filter(|id| !checks.contains(id)).collect();
        assert!(
            untripped.is_empty() && unknown.is_empty(),
            "untripped: {untripped:?}; unknown: {unknown:?}"
        );
    }
}

#[test]
fn every_defect_trips_its_checks_and_each_must_check_fails_on_one() {
    // The `release` profile needs files that `cargo test` cannot count on, so its own test target covers it.
    let (of_release, others): (Vec<_>, Vec<_>) =
        rows(&["list"]).into_iter().partition(|row| row[2] == "release");
    let musts = others.iter().filter(|row| row[1] == "must").map(|row| row[0].as_str());
    let never_failed = Mutex::new(BTreeSet::from_iter(musts));
    let with_suite =
        |suite: String| defects(&suite).into_iter().map(move |defect| (suite.clone(), defect));
    let all: Vec<_> = suites().into_iter().flat_map(with_suite).collect();
    let missed = in_parallel(&all, |(suite, (name, checks))| {
        let ids: Vec<_> =
            checks.iter().filter(|id| !of_release.iter().any(|row| row[0] == **id)).collect();
        let options: &[&str] = match suite.as_str() {
            _ if ids.is_empty() => return None,
            // A busy machine drowns one millisecond, so the `steadiness` benchmark looks for this one.
            "mwp" if name == "slow-known-key" => return None,
            "mwp" if name == "very-slow-known-key" => &["--allow", "timing", "--cases", "40"],
            "mwp" => &["--timeout", "3"],
            "mwp-sdk" if name == "hangs-on-empty-input" => &["--timeout", "1"],
            "http" if name == "slow-real-accounts" => &["--allow", "timing"],
            "jsonrpc" | "mcp" => &["--timeout", "3"],
            "tenon" => &["--timeout", "7"],
            _ => &[],
        };
        let globs: Vec<_> = ids.iter().map(|id| glob_of(id)).collect();
        let filters: Vec<_> = globs.iter().flat_map(|glob| ["--filter", glob]).collect();
        let run =
            run_reference(suite, &[options, &["--strict"], &filters].concat(), &["--defect", name]);
        let has = |id: &str, verdict| {
            let matcher = globset::Glob::new(&glob_of(id)).unwrap().compile_matcher();
            run.with_verdict(verdict).iter().any(|own| matcher.is_match(own))
        };
        never_failed.lock().unwrap().retain(|id| !has(id, "fail"));
        let is_tripped = |id: &&String| has(id, "fail") || has(id, "warn");
        (run.exit != 1 || !ids.iter().all(is_tripped))
            .then(|| format!("{suite} missed {name}:\n{}", run.output))
    });
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    assert_eq!(never_failed.into_inner().unwrap(), BTreeSet::new(), "no defect makes these fail");
}
