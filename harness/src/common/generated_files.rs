//! Holds committed files equal to what the code would write. `INSTA_UPDATE=always` rewrites them.

use std::path::Path;

use serde_json::Value;
use wirefault_core::support::user_files;

/// `path` is from the package's root.
pub(crate) fn assert_current(path: &str, text: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        user_files::write(&file, text).unwrap();
    }
    let published = user_files::read_text(&file).unwrap().replace("\r\n", "\n");
    assert!(published == text, "{path} is stale; run .ci/refresh");
}

pub(crate) fn assert_schema_is_current(name: &str, schema: impl Into<Value>) {
    let mut schema = schema.into();
    schema["title"] = format!("wirefault {name}").into();
    schema.sort_all_objects();
    assert_current(&format!("schemas/{name}.schema.json"), &user_files::pretty_json(&schema));
}
