use wirefault_core::generation::schema::{TIMES, URIS, items, members};

use super::*;
use crate::mwp::oracle::Schemas;

/// The constraints of `schema` that a document can break, by address, with their places.
fn constraints(schema: &Value, place: String, found: &mut BTreeMap<*const Value, String>) {
    if *schema == false {
        found.insert(schema, place.clone());
    }
    for (keyword, value) in members(schema) {
        let place = format!("{place}/{keyword}");
        match keyword.as_str() {
            "properties" => members(value)
                .for_each(|(name, inner)| constraints(inner, format!("{place}/{name}"), found)),
            "allOf" => items(value)
                .iter()
                .enumerate()
                .for_each(|(index, inner)| constraints(inner, format!("{place}/{index}"), found)),
            "then" | "else" | "items" | "additionalProperties" | "propertyNames" => {
                constraints(value, place, found)
            }
            "required" => found.extend(
                items(value).iter().map(|name| (name as *const _, format!("{place}/{name}"))),
            ),
            "if" | "title" | "description" => {}
            "type" if place.ends_with("/propertyNames/type") => {}
            _ => drop(found.insert(value, place)),
        }
    }
}

/// What is wrong with the probes of one schema.
fn problems(root: &str, schema: &Value, oracle: &Schemas) -> Vec<String> {
    let (rules, mut unbroken, mut problems) = (rules(), BTreeMap::new(), Vec::new());
    constraints(schema, root.into(), &mut unbroken);
    for probe in probes(&rules, root, schema) {
        let oracle = oracle.get(root).unwrap();
        assert_eq!(oracle.check_value(&probe.base), Ok(()), "{root}");
        let is_meant_valid = probe.change.starts_with("exactly")
            || ["present", "many items"].contains(&probe.change.as_str());
        if oracle.check_value(&probe.in_full()).is_ok() != probe.is_valid {
            problems.push(format!("the oracle disagrees with {}", probe.name()));
        } else if is_meant_valid && !probe.is_valid {
            problems.push(format!("{} is not valid", probe.name()));
        }
        for broken in rules.broken(schema, &probe.document, |_| true) {
            unbroken.remove(&broken.identity());
        }
    }
    // Conditions restate an actor's whole shape to narrow its `type`; the shape has its own probes.
    let is_restated = |place: &String| {
        let narrowed =
            place.split_once("/then/properties/").or(place.split_once("/else/properties/"));
        narrowed.is_some_and(|(_, rest)| {
            ["actor/", "approver/", "missionOwner/"].iter().any(|actor| rest.starts_with(actor))
                && !rest.contains("/properties/type/")
        })
    };
    problems.extend(
        unbroken
            .into_values()
            .filter(|place| !is_restated(place))
            .map(|place| format!("no probe breaks {place}")),
    );
    problems
}

#[test]
fn every_constraint_of_the_wire_is_broken_and_the_oracle_agrees() {
    let wire: Value = serde_json::from_str(crate::mwp::oracle::schema::WIRE).unwrap();
    let files = BTreeMap::from([(String::new(), wire)]);
    for root in CLIENT_FRAMES.into_iter().chain(SERVER_FRAMES).chain(["first-admission-record"]) {
        let schema = inlined(&files, "", &files[""]["$defs"][root]);
        assert_eq!(problems(root, &schema, Schemas::embedded()), [""; 0]);
    }
}

#[test]
#[ignore = "needs the official release in WIREFAULT_RELEASE"]
fn every_constraint_of_the_release_is_broken_and_the_oracle_agrees() {
    let folder = std::env::var_os("WIREFAULT_RELEASE").unwrap();
    let release = crate::mwp::sdk::release::Release::load(folder.as_ref()).unwrap();
    let files = release.schema_files();
    assert_eq!(files.len(), 22);
    let of_file = |(name, file): (&String, _)| {
        let schema = inlined(&files, name, file);
        // Each kind of frame is a branch, whose own constraints a `oneOf` hides.
        let branches = items(&schema["oneOf"]).iter().chain([&schema]);
        branches.flat_map(|schema| problems(name, schema, &release.schemas)).collect::<Vec<_>>()
    };
    let found: Vec<_> = files.iter().flat_map(of_file).collect();
    assert_eq!(found, [""; 0]);
}

#[test]
fn each_listed_text_is_as_right_as_its_list_says() {
    let holds = |format: &str, (_, text): &(&str, &str)| {
        rules().holds(&json!({"format": format}), &json!(text))
    };
    for (format, lists) in [("uri", &URIS[..]), ("date-time", &TIMES)] {
        assert!(lists[0].iter().all(|change| holds(format, change)));
        assert!(!lists[1..].concat().iter().any(|change| holds(format, change)));
    }
}
