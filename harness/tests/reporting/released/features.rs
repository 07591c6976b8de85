//! The Cargo features.

use crate::common::repository;

/// Each feature, with the features that it turns on.
const RELEASED: &[(&str, &[&str])] = &[
    ("default", &["cli", "reference", "html"]),
    ("cli", &["reference"]),
    ("reference", &[]),
    ("html", &[]),
];

#[test]
fn every_feature_still_exists_and_turns_on_what_it_did() {
    let manifest = std::fs::read_to_string(repository().join("Cargo.toml")).unwrap();
    let manifest: serde_json::Value = toml::from_str(&manifest).unwrap();
    for (feature, implied) in RELEASED {
        let enables = manifest["features"][feature].as_array();
        let enables = enables.unwrap_or_else(|| panic!("the feature {feature} is gone"));
        for other in *implied {
            assert!(enables.iter().any(|name| name == other), "{feature} lost {other}");
        }
    }
}
