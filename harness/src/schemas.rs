//! Holds the published schemas equal to the types.

use schemars::schema_for;
use serde_json::{Value, json};

use crate::generated_files::assert_schema_is_current;
use crate::report::Report;
use crate::report::baseline::Baseline;
use crate::settings::Settings;
use crate::{Ready, suites};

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
    assert_eq!(common.join(" "), crate::settings::config_file::COMMON_KEYS);
    for suite in suites::all() {
        for key in suite.own_keys {
            let owners = suites::all().into_iter().filter(|suite| suite.own_keys.contains(key));
            let owners: Vec<_> = owners.map(|suite| suite.name).collect();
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
        OutcomeLine(crate::transport::client_task::OutcomeLine),
    }
    assert_schema_is_current("client", schema_for!(Contract));
}
