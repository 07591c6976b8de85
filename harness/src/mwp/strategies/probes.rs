//! Documents on both sides of every constraint of MWP's schemas.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wirefault_core::generation::schema::{Dialect, Matcher, Probe, Rules, inlined, probes};
use wirefault_core::support::template::literal;

use crate::mwp::faults::{Edit, Target};
use crate::mwp::oracle::{Timestamp, schema};

/// The definitions of the wire schema that a client sends.
pub(crate) const CLIENT_FRAMES: [&str; 6] = [
    "hello-client-init",
    "hello-client-response",
    "subscribe-frame",
    "command-frame",
    "ack-frame",
    "ping-frame",
];
pub(crate) const SERVER_FRAMES: [&str; 4] =
    ["hello-server-challenge", "hello-server-accept", "event-frame", "error-frame"];

/// One of these fits each kind of string that MWP has.
const STRINGS: [&str; 13] = [
    "aa",
    "urn:wirefault:a",
    "2026-03-01T12:00:00Z",
    "1.0.0",
    "a.b",
    "ext.a.b.c",
    "a/b",
    "wss://a",
    "P1D",
    "AAA",
    "a",
    "a-b",
    "sha256:0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a",
];

fn rules() -> Rules {
    Rules::new(Dialect { samples: &STRINGS, compile })
}

fn compile(keyword: &str, constraint: &Value) -> Matcher {
    if keyword == "format" && constraint == "date-time" {
        return Box::new(|value| {
            value.as_str().is_none_or(|text| Timestamp::parse(text).is_some())
        });
    }
    let options = jsonschema::draft202012::options().should_validate_formats(true);
    let validator =
        options.build(&json!({keyword: constraint})).expect("the whole schema compiles");
    Box::new(move |value| validator.is_valid(value))
}

/// The probes of definitions in `schemas/mwp-wire.schema.json`.
pub(crate) fn of_wire(roots: &[&str]) -> Vec<Probe> {
    let wire = serde_json::from_str(schema::WIRE).expect("it is JSON");
    let files = BTreeMap::from([(String::new(), wire)]);
    let schema = |root| inlined(&files, "", &files[""]["$defs"][root]);
    let rules = rules();
    roots.iter().flat_map(|&root| probes(&rules, root, &schema(root))).collect()
}

/// The probes of the `wanted` ones among schemas that refer to each other as `NAME.schema.json`. A file
/// that holds only definitions is probed through the others.
pub(crate) fn of_files(files: &BTreeMap<String, Value>, wanted: fn(&str) -> bool) -> Vec<Probe> {
    let rules = rules();
    let of_file = |(name, file): (&String, _)| probes(&rules, name, &inlined(files, name, file));
    files.iter().filter(|(name, _)| wanted(name)).flat_map(of_file).collect()
}

/// The edits that make a probe's change to another valid document. `on` gives each path's target.
pub(crate) fn edits(probe: &Probe, on: impl Fn(&str) -> Target) -> Vec<Edit> {
    let edit = |(path, new): (String, Option<Value>)| match new {
        Some(new) => Edit::Set { on: on(&path), value: literal(new.to_string().as_bytes()), path },
        None => Edit::Remove { on: on(&path), path },
    };
    probe.changes().into_iter().map(edit).collect()
}
