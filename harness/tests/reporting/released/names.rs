//! The names that users write in filters, baselines and scripts, as listed in `names.txt`.

use std::collections::BTreeSet;

use crate::common::{rows, run, suites};

/// Each is `check ID`, or `profile`, `allowance` or `behaviour` with a suite and a name.
fn released() -> impl Iterator<Item = &'static str> {
    include_str!("names.txt").lines()
}

#[test]
fn every_check_profile_defect_and_variant_keeps_its_name() {
    let mut current = BTreeSet::new();
    for suite in suites() {
        for check in rows(&["list", &suite]) {
            current.insert(format!("check {}", check[0]));
            current.insert(format!("profile {suite} {}", check[2]));
        }
        // A corrected verdict may turn a defect into a variant, or the reverse.
        let behaviours = rows(&["serve", &suite, "--list"]);
        current.extend(behaviours.iter().map(|row| format!("behaviour {suite} {}", row[1])));
    }
    let listed = released().filter(|line| !line.starts_with("allowance "));
    let gone: Vec<_> = listed.filter(|line| !current.contains(*line)).collect();
    assert_eq!(gone, [""; 0]);
}

#[test]
fn every_allowance_keeps_its_name() {
    // The target is looked for only once the flags are found right.
    let allow = |suite, name| run(&["run", suite, "--allow", name, "--", "./missing"]);
    allow("mwp", "no-such-allowance").assert_exit(2);
    for line in released().filter_map(|line| line.strip_prefix("allowance ")) {
        let (suite, name) = line.split_once(' ').unwrap();
        allow(suite, name).assert_exit(3);
    }
}
