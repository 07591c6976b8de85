//! What `fuzz/` includes by path must build without the rest of the crate.

use std::fs;

use crate::common::repository;

#[test]
fn the_fuzzed_parsers_use_nothing_else_of_the_crate() {
    let source = repository().join("harness/src");
    let json = fs::read_dir(source.join("json")).unwrap().map(|entry| entry.unwrap().path());
    for path in json.chain([source.join("mwp/oracle/timestamp.rs")]) {
        let text = fs::read_to_string(&path).unwrap();
        let (code, _tests) = text.split_once("\nmod tests {").unwrap_or((&text, ""));
        assert!(path.ends_with("tests.rs") || !code.contains("crate::"), "{}", path.display());
    }
}
