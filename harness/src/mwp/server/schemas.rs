//! Holds this suite's published schemas to its types and to the reference server.

use schemars::schema_for;
use serde_json::{Value, json};
use wirefault_core::runner::vectors::VectorFile;
use wirefault_core::settings::Ready;

use super::case::Case;
use super::options::Options;
use crate::common::generated_files::assert_schema_is_current;
use crate::mwp::world::{PrivateWorld, World};

#[test]
fn the_world_and_vector_schemas_are_current() {
    assert_schema_is_current("world", schema_for!(World));
    assert_schema_is_current("private-world", schema_for!(PrivateWorld));
    assert_schema_is_current("mwp-vectors", schema_for!(VectorFile<Case>));
}

#[test]
fn the_ready_line_schema_is_current() {
    let mut schema: Value = schema_for!(Ready).into();
    let own: Value = schema_for!(Options).into();
    for section in ["properties", "$defs"] {
        schema[section].as_object_mut().unwrap().extend(own[section].as_object().unwrap().clone());
    }
    schema["description"] = json!("The ready line, with the members that an MWP server may add.");
    assert_schema_is_current("ready-line", schema);
}
