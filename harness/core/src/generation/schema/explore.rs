//! From a schema to its smallest valid document, and to the documents next to that one.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::choices::Choices;
use super::rules::{Rules, items, members, text};
use super::strings::string;

const RESPELLED: &str = "an integer written as a fraction";
pub(super) const RENAMED: &str = "a name in another case";
pub(super) const REPEATED: &str = "a repeated item";
/// Past every count that fits a byte with a sign.
const MANY_ITEMS: usize = 130;
pub(super) const LISTED: &str = "another listed value";

pub(super) struct Explored {
    pub sample: Value,
    /// Valid or not.
    pub variants: Vec<Variant>,
}

pub(super) struct Variant {
    pub value: Value,
    pub path: String,
    pub change: String,
    /// A very long text for `path`, where `value` holds a short one that is as valid.
    pub long: Option<Rc<str>>,
}

impl Explored {
    pub fn of(sample: Value) -> Self {
        Self { sample, variants: Vec::new() }
    }

    pub fn add(&mut self, change: impl ToString, value: Value) {
        self.add_at(String::new(), change, value);
    }

    fn add_at(&mut self, path: String, change: impl ToString, value: Value) {
        self.variants.push(Variant { value, path, change: change.to_string(), long: None });
    }

    /// Adds the sample and the variants of a member or item, each put into its place by `embed`.
    fn add_inner(&mut self, step: &str, inner: &Explored, embed: impl Fn(Value) -> Value) {
        self.add_at(format!("/{step}"), "present", embed(inner.sample.clone()));
        for Variant { value, path, change, long } in &inner.variants {
            let (value, path) = (embed(value.clone()), format!("/{step}{path}"));
            self.variants.push(Variant { value, path, change: change.clone(), long: long.clone() });
        }
    }
}

pub(super) fn explore(rules: &Rules, schema: &Value) -> Explored {
    let listed = schema.get("const").map_or(items(&schema["enum"]), std::slice::from_ref);
    let branches = [&schema["anyOf"], &schema["oneOf"]].map(items).concat();
    let (mut explored, other_types) = match text(&schema["type"]) {
        _ if !listed.is_empty() => (listed_values(listed), json!([null])),
        "object" => (object(rules, schema), json!([null, []])),
        "array" => (array(rules, schema), json!([null, {}])),
        "string" => (string(rules, schema), json!([null, 1])),
        "integer" => (number(schema), json!([null, true, "1", 1.5])),
        "number" => (number(schema), json!([null, true, "1"])),
        "boolean" => (listed_values(&[json!(false), json!(true)]), json!([null, 0, "false"])),
        _ if schema.get("allOf").is_some() => {
            let (shape, narrower) = items(&schema["allOf"]).split_first().expect("it is not empty");
            let mut narrowed = shape.clone();
            narrowed["allOf"] = [items(&shape["allOf"]), narrower].concat().into();
            narrowed["required"] =
                [&shape["required"], &schema["required"]].map(items).concat().into();
            return explore(rules, &narrowed);
        }
        _ if !branches.is_empty() => (alternatives(rules, &branches), json!([])),
        _ => (Explored::of(json!(1)), json!([])),
    };
    for other in items(&other_types) {
        let wanted = schema["type"].as_str().unwrap_or("listed value");
        explored.add(format!("{other} for the {wanted}"), other.clone());
    }
    explored
}

/// A null is left out, since many take it for an absent member.
pub(super) fn is_of_wrong_type(change: &str) -> bool {
    ["[] for the object", "{} for the array", "1 for the string"].contains(&change)
}

fn alternatives(rules: &Rules, branches: &[Value]) -> Explored {
    let mut all = explore(rules, &branches[0]);
    for branch in branches[1..].iter().map(|branch| explore(rules, branch)) {
        all.add(LISTED, branch.sample);
        all.variants.extend(branch.variants);
    }
    all
}

fn listed_values(listed: &[Value]) -> Explored {
    let mut explored = Explored::of(listed[0].clone());
    listed[1..].iter().for_each(|value| explored.add(LISTED, value.clone()));
    match &listed[0] {
        Value::String(first) => {
            explored.add("an unlisted value", json!(format!("{first}0")));
            let others = [first.to_uppercase(), first.to_lowercase()];
            for other in others.into_iter().filter(|other| other != first) {
                explored.add("a listed value in another case", json!(other));
            }
        }
        Value::Bool(first) if listed.len() == 1 => explored.add("an unlisted value", json!(!first)),
        Value::Array(_) => explored.add("an unlisted value", json!([])),
        _ => {}
    }
    explored
}

fn number(schema: &Value) -> Explored {
    let least = schema["minimum"].as_i64().unwrap_or(0);
    let mut explored = Explored::of(json!(least.max(1)));
    explored.add(RESPELLED, json!(least.max(1) as f64));
    for (keyword, step, beyond) in [("minimum", -1, "below"), ("maximum", 1, "above")] {
        if let Some(bound) = schema[keyword].as_i64() {
            explored.add(format!("exactly {bound}"), json!(bound));
            explored.add(format!("{beyond} {bound}"), json!(bound + step));
        }
    }
    explored
}

fn array(rules: &Rules, schema: &Value) -> Explored {
    let item = explore(rules, &schema["items"]);
    let least = schema["minItems"].as_u64().unwrap_or(0) as usize;
    let others = item.variants.iter().filter(|variant| variant.change != RESPELLED);
    let valid = others.map(|variant| &variant.value);
    let valid =
        valid.filter(|value| **value != item.sample && rules.holds(&schema["items"], value));
    let distinct: Vec<_> = [&item.sample].into_iter().chain(valid).take(least.max(2)).collect();
    let mut explored = Explored::of(json!(distinct[..least]));
    if least > 0 {
        explored.add("too few items", json!(distinct[..least - 1]));
    }
    explored.add("several items", json!(distinct));
    let beside = |first: Value| {
        [&first].into_iter().chain(distinct[1..least.max(1)].to_vec()).cloned().collect()
    };
    explored.add_inner("0", &item, beside);
    if schema["uniqueItems"] == true {
        explored.add(REPEATED, json!([&distinct[..], &distinct[..1]].concat()));
    }
    let is_wrong = |variant: &&Variant| !rules.holds(&schema["items"], &variant.value);
    if let Some(wrong) = item.variants.iter().rfind(is_wrong) {
        explored.add_at(
            format!("/{}", distinct.len()),
            "a wrong item after a right one",
            json!([&distinct[..], &[&wrong.value]].concat()),
        );
        if let Some(mut many) = many_items(rules, schema, &item.sample) {
            explored.add("many items", json!(many));
            many.push(wrong.value.clone());
            explored.add_at(format!("/{MANY_ITEMS}"), "a wrong item after many", json!(many));
        }
    }
    explored
}

/// Copies of `sample` that differ by a number at the end of one string, if it has one that takes that.
fn many_items(rules: &Rules, schema: &Value, sample: &Value) -> Option<Vec<Value>> {
    let numbered = |pointer: &str, number: usize| {
        let mut item = sample.clone();
        let slot = item.pointer_mut(pointer)?;
        *slot = format!("{}{number}", slot.as_str()?).into();
        Some(item)
    };
    let mut pointers = members(sample).map(|(name, _)| format!("/{name}")).chain([String::new()]);
    let pointer = pointers.find(|pointer| {
        numbered(pointer, MANY_ITEMS).is_some_and(|item| rules.holds(&schema["items"], &item))
    })?;
    (0..MANY_ITEMS).map(|number| numbered(&pointer, number)).collect()
}

fn object(rules: &Rules, schema: &Value) -> Explored {
    let inner: BTreeMap<_, _> = members(&schema["properties"])
        .map(|(name, inner)| (name.as_str(), explore(rules, inner)))
        .collect();
    let required: Vec<_> = items(&schema["required"]).iter().map(text).collect();
    let sample_of = |name: &str| inner.get(name).map_or(json!(1), |inner| inner.sample.clone());
    let smallest: Value = required.iter().map(|&name| (name, sample_of(name))).collect();

    let mut explored = Explored::of(Value::Null);
    let choices = Choices::of(schema, &required, &inner);
    let hosts = choices.combine(rules, schema, smallest, &sample_of, &mut explored);
    explored.sample = hosts.first().expect("some combination meets the conditions").clone();
    let base = explored.sample.clone();
    let with = |host: &Value, name: &str, value: Value| {
        let mut host = host.clone();
        host[name] = value;
        host
    };
    for (name, inner) in &inner {
        // A host that meets the conditions leaves the member's own constraint as the only fault.
        let embed = |value: Value| {
            let holders = hosts.iter().filter(|host| host.get(name).is_some()).chain([&base]);
            let mut whole = holders
                .map(|host| with(host, name, rebased(&value, &inner.sample, host.get(name))));
            let first = whole.clone().next();
            whole
                .find(|whole| rules.broken_conditions(schema, whole).is_empty())
                .or(first)
                .expect("there is a host")
        };
        let mut renamed = embed(inner.sample.clone());
        explored.add_inner(name, inner, embed);
        let member = renamed.as_object_mut().and_then(|members| members.remove(*name));
        renamed[in_another_case(name)] = member.expect("it was embedded");
        explored.add_at(format!("/{name}"), RENAMED, renamed);
    }
    if let Some(name) = required.first() {
        explored.add("a name in two cases", with(&base, &name.to_uppercase(), base[name].clone()));
    }
    // Where `required` implies an `anyOf`, only this breaks it.
    if schema.get("anyOf").is_some() && !required.is_empty() {
        explored.add("no member", json!({}));
    }
    for name in required {
        let mut without = base.clone();
        without.as_object_mut().map(|members| members.remove(name));
        explored.add_at(format!("/{name}"), "missing", without);
    }
    match &schema["additionalProperties"] {
        other @ Value::Object(_) => {
            let (names, values) = (explore(rules, &schema["propertyNames"]), explore(rules, other));
            let name = names.sample.as_str().unwrap_or("a");
            explored.add_inner(name, &values, |value| with(&base, name, value));
            let is_name = |variant: &&Variant| variant.value.is_string() && variant.long.is_none();
            for variant in names.variants.iter().filter(is_name) {
                let renamed = with(&base, text(&variant.value), values.sample.clone());
                explored.add(&variant.change, renamed);
            }
        }
        _ => explored.add("an unknown member", with(&base, "surplus", json!(1))),
    }
    explored
}

/// As Go spells names, whose decoder ignores their case: `actionID`, or else `Kind`.
fn in_another_case(name: &str) -> String {
    match name.contains("Id") {
        true => name.replace("Id", "ID"),
        false => name[..1].to_uppercase() + &name[1..],
    }
}

/// `variant` with those of its members that are still the sample's taken from `host`, where a condition
/// may have changed them.
fn rebased(variant: &Value, sample: &Value, host: Option<&Value>) -> Value {
    match (variant, host) {
        (Value::Object(own), Some(host @ Value::Object(_))) => {
            let member = |(name, value): (&String, &Value)| {
                let kept = host.get(name).filter(|_| sample.get(name) == Some(value));
                (name.clone(), kept.unwrap_or(value).clone())
            };
            own.iter().map(member).collect()
        }
        _ => variant.clone(),
    }
}
