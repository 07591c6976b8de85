//! Holds the published schemas equal to the types.

use schemars::schema_for;
use serde_json::{Value, json};
use wirefault_core::Report;
use wirefault_core::report::baseline::Baseline;
use wirefault_core::settings::{Ready, Settings};

use crate::catalog::catalog;
use crate::common::generated_files::assert_schema_is_current;

#[test]
fn the_report_schema_is_current() {
    assert_schema_is_current("report", schema_for!(Report));
}

#[test]
fn the_baseline_schema_is_current() {
    assert_schema_is_current("baseline", schema_for!(Baseline));
}

// Only there are all the suites, and so all their keys.
#[cfg(unix)]
#[test]
fn the_config_schema_is_current() {
    let mut schema: Value = schema_for!(Settings).into();
    let ready: Value = schema_for!(Ready).into();
    for section in ["properties", "$defs"] {
        for (name, definition) in ready[section].as_object().unwrap() {
            schema[section].as_object_mut().unwrap().entry(name).or_insert(definition.clone());
        }
    }
    let mut common: Vec<_> = schema["properties"].as_object().unwrap().keys().cloned().collect();
    common.sort();
    assert_eq!(common.join(" "), wirefault_core::session::COMMON_KEYS);
    assert_schema_is_current("http-contract", crate::http::schema::of_contract(schema.clone()));
    schema["patternProperties"] =
        json!({"^[A-Z]+ /": {"description": "A route of the suite http"}});
    for suite in &catalog().0 {
        for path in suite.paths {
            let description = format!("A path for the suite {}", suite.name);
            schema["properties"][path.key] = json!({"description": description, "type": "string"});
        }
        for key in suite.own_keys {
            let owners = catalog().0.iter().filter(|suite| suite.own_keys.contains(key));
            let owners: Vec<_> = owners.map(|suite| suite.name.as_str()).collect();
            let description = format!("A setting of the suite {}", owners.join(" or "));
            schema["properties"][key] = json!({ "description": description });
        }
    }
    schema["description"] = json!("wirefault.toml");
    schema["additionalProperties"] = json!(false);
    assert_schema_is_current("config", schema);
}

#[cfg(unix)]
#[test]
fn the_client_schema_is_current() {
    /// The contract of the client suites: the file that `WIREFAULT_TASK` names, or an outcome line.
    #[derive(schemars::JsonSchema)]
    #[schemars(untagged)]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Contract {
        MwpTask(crate::mwp::client::task::Task),
        TenonTask(crate::tenon::client::task::Task),
        OutcomeLine(crate::clients::client_run::OutcomeLine),
    }
    assert_schema_is_current("client", schema_for!(Contract));
}
