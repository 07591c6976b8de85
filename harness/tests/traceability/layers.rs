//! Imports run one way. Cargo keeps the core from using a suite; these tests hold the rest.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;

use crate::common::repository;
use crate::imports::Imports;

/// Each crate's layers, from the lowest. A module may use only those of the layers before its own.
const CRATES: [(&str, &[&str]); 4] = [
    (
        "harness/core/src",
        &[
            "json",
            "support",
            "check",
            "analysis",
            "generation",
            "settings",
            "launch",
            "runner",
            "report",
            "session",
            "contract",
        ],
    ),
    (
        "harness/http/src",
        &[
            "profiles wire",
            "contract",
            "address compose rules values",
            "tester",
            "checks diagnose start",
            "driver",
            "openapi reference",
        ],
    ),
    (
        "harness/rpc/src",
        &[
            "events message protocol",
            "contract rules",
            "target",
            "session",
            "checks",
            "driver",
            "reference",
        ],
    ),
    (
        "harness/src",
        &["common", "transport", "clients library", "http jcs mwp rpc tenon", "catalog", "api cli"],
    ),
];

fn imports(source: &str) -> Imports {
    Imports::of(&repository().join(source))
}

fn top(module: &str) -> &str {
    module.split("::").next().unwrap()
}

#[test]
fn each_layer_uses_only_those_below_it() {
    for (source, layers) in CRATES {
        let height = |module: &str| {
            let layer =
                layers.iter().position(|names| names.split(' ').any(|name| name == top(module)));
            layer.unwrap_or_else(|| panic!("{source}: `{module}` is in no layer"))
        };
        let Imports(imports) = imports(source);
        assert!(imports.values().flatten().count() > 50, "the imports of {source} were not read");
        for (module, used) in imports.iter().filter(|(module, _)| !module.is_empty()) {
            // A crate's root holds the constants that all its layers share.
            for used in used.iter().filter(|used| !used.is_empty() && top(used) != top(module)) {
                assert!(height(used) < height(module), "{source}: {module} uses {used}");
            }
        }
    }
}

#[test]
fn no_import_circle_crosses_folders() {
    let mut crossings = Vec::new();
    for (source, _) in CRATES {
        let imports = imports(source);
        for (module, used) in &imports.0 {
            let elsewhere =
                used.iter().filter(|used| imports.folder_of(used) != imports.folder_of(module));
            let circular = elsewhere.filter(|used| imports.reached_from(used).contains(&**module));
            crossings.extend(circular.map(|used| format!("{module} uses {used}")));
        }
    }
    assert_eq!(crossings, [""; 0]);
}

#[test]
fn a_suite_in_its_own_crate_uses_only_the_cores_public_api() {
    let sources = |folder: &str| {
        crate::imports::texts(&repository().join(folder)).into_values().collect::<String>()
    };
    let (core, suites) =
        (sources("harness/core/src"), sources("harness/http/src") + &sources("harness/rpc/src"));
    let names = |pattern: &str| -> BTreeSet<String> {
        Regex::new(pattern).unwrap().captures_iter(&core).map(|found| found[1].to_owned()).collect()
    };
    let modules = names(r"#\[doc\(hidden\)\]\s+pub mod (\w+)");
    let functions = names(r"#\[doc\(hidden\)\]\s+pub fn (\w+)");
    assert!(modules.len() > 5 && functions.len() > 5);
    let used = modules.iter().map(|name| format!("wirefault_core::{name}"));
    // These names are also those of public functions.
    let own_names = functions
        .iter()
        .filter(|name| !["cases", "named", "new", "of", "over", "read"].contains(&name.as_str()));
    let used = used.chain(own_names.flat_map(|name| [format!(".{name}("), format!("::{name}(")]));
    assert_eq!(used.filter(|text| suites.contains(text)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn only_a_suites_definition_uses_its_reference_target() {
    let is_reference = |module: &str| module.split("::").any(|name| name == "reference");
    let definitions =
        "http rpc catalog jcs mwp::server mwp::sdk mwp::client tenon::control tenon::client common";
    for (module, used) in imports("harness/src").0 {
        let may = is_reference(&module)
            || ["", "api", "cli"].contains(&top(&module))
            || definitions.split(' ').any(|definition| definition == module);
        assert!(
            may || !used.iter().any(|used| is_reference(used)),
            "{module} uses one of {used:?}"
        );
    }
}

#[test]
fn the_core_cannot_reach_a_network() {
    let lock = fs::read_to_string(repository().join("Cargo.lock")).unwrap();
    let core =
        lock.split("[[package]]").find(|package| package.contains(r#"name = "wirefault-core""#));
    for name in ["reqwest", "tungstenite", "rustls", "tokio", "hyper"] {
        assert!(!core.unwrap().contains(name), "the core depends on {name}");
    }
}

/// `fuzz/` includes it by path, as it does the `json` layer.
#[test]
fn the_timestamp_parser_uses_nothing_else_of_its_crate() {
    let used = &imports("harness/src").0["mwp::oracle::timestamp"];
    assert!(used.iter().all(|used| used.starts_with("mwp::oracle::timestamp")), "{used:?}");
}
