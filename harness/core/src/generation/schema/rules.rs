//! Which constraints a document breaks. A validator says only whether there is one.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value, json};

use super::strings::LongText;

/// The keywords whose constraints apply only to some documents.
pub(super) const CONDITIONAL: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

/// `schema`, a part of the file `name`, with each `$ref` replaced by what it refers to.
pub fn inlined(files: &BTreeMap<String, Value>, name: &str, schema: &Value) -> Value {
    match schema {
        Value::Array(items) => items.iter().map(|item| inlined(files, name, item)).collect(),
        Value::Object(keywords) => {
            let mut whole = json!({});
            if let Some(reference) = keywords.get("$ref").and_then(Value::as_str) {
                let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
                let name = file.strip_suffix(".schema.json").unwrap_or(name);
                whole = inlined(files, name, files[name].pointer(pointer).expect("it is defined"));
            }
            for (keyword, value) in keywords.iter().filter(|(keyword, _)| !keyword.starts_with('$'))
            {
                whole[keyword] = inlined(files, name, value);
            }
            // The order of probes must not depend on serde_json's `preserve_order`.
            whole.as_object_mut().into_iter().for_each(Map::sort_keys);
            whole
        }
        _ => schema.clone(),
    }
}

#[derive(Debug)]
pub struct BrokenConstraint<'s> {
    /// The value of the keyword, whose address tells it from every other constraint.
    constraint: &'s Value,
    keyword: &'s str,
    path: String,
}

impl BrokenConstraint<'_> {
    pub fn identity(&self) -> *const Value {
        self.constraint
    }

    pub fn describe(&self) -> String {
        format!("conditional `{}` broken{}", self.keyword, self.path.replacen('/', " by ", 1))
    }
}

/// Whether a value keeps one `pattern` or `format`.
pub type Matcher = Box<dyn Fn(&Value) -> bool>;

/// How a protocol's schemas treat strings.
pub struct Dialect {
    /// One of these must fit each `pattern` and `format`.
    pub samples: &'static [&'static str],
    /// Takes one of those two keywords, and its value.
    pub compile: fn(&str, &Value) -> Matcher,
}

pub struct Rules {
    pub(super) dialect: Dialect,
    /// Each `pattern` and `format`, compiled by itself.
    matchers: RefCell<HashMap<String, Matcher>>,
    /// By schema. Hundreds of members share a few, and these are costly to make and to keep.
    long_texts: RefCell<HashMap<String, Vec<LongText>>>,
}

impl Rules {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, matchers: RefCell::default(), long_texts: RefCell::default() }
    }

    pub(super) fn long_texts(
        &self,
        schema: &Value,
        make: impl FnOnce() -> Vec<LongText>,
    ) -> Vec<LongText> {
        self.long_texts.borrow_mut().entry(schema.to_string()).or_insert_with(make).clone()
    }

    pub fn holds(&self, schema: &Value, value: &Value) -> bool {
        self.broken(schema, value, |_| true).is_empty()
    }

    pub fn broken_conditions<'s>(
        &self,
        schema: &'s Value,
        value: &Value,
    ) -> Vec<BrokenConstraint<'s>> {
        self.broken(schema, value, |keyword| CONDITIONAL.contains(&keyword))
    }

    /// Reads only those of the schema's own keywords that are `wanted`.
    pub fn broken<'s>(
        &self,
        schema: &'s Value,
        value: &Value,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<BrokenConstraint<'s>> {
        let mut found = Vec::new();
        if *schema == false {
            found.push(BrokenConstraint {
                constraint: schema,
                keyword: "false",
                path: String::new(),
            });
        }
        for (keyword, constraint) in members(schema).filter(|(keyword, _)| wanted(keyword)) {
            self.add_inner(schema, keyword, value, &mut found);
            if !self.keyword_holds(keyword, constraint, value) {
                found.push(BrokenConstraint { constraint, keyword, path: String::new() });
            }
        }
        found
    }

    /// The keywords that hand parts of `value`, or all of it, to other schemas.
    fn add_inner<'s>(
        &self,
        schema: &'s Value,
        keyword: &str,
        value: &Value,
        found: &mut Vec<BrokenConstraint<'s>>,
    ) {
        let constraint = &schema[keyword];
        let mut add = |schema: &'s Value, value: &Value, step: Option<&str>| {
            for mut broken in self.broken(schema, value, |_| true) {
                step.into_iter().for_each(|step| broken.path.insert_str(0, &format!("/{step}")));
                found.push(broken);
            }
        };
        match keyword {
            "allOf" => items(constraint).iter().for_each(|part| add(part, value, None)),
            "if" => add(
                &schema[if self.holds(constraint, value) { "then" } else { "else" }],
                value,
                None,
            ),
            "items" => items(value).iter().for_each(|item| add(constraint, item, Some("0"))),
            "propertyNames" => {
                members(value).for_each(|(name, _)| add(constraint, &json!(name), None))
            }
            "properties" => {
                for (name, inner) in members(constraint) {
                    value.get(name).into_iter().for_each(|member| add(inner, member, Some(name)));
                }
            }
            "additionalProperties" => members(value)
                .filter(|(name, _)| schema["properties"].get(name).is_none())
                .for_each(|(name, member)| add(constraint, member, Some(name))),
            "required" if value.is_object() => {
                for constraint in
                    items(constraint).iter().filter(|name| value.get(text(name)).is_none())
                {
                    found.push(BrokenConstraint {
                        constraint,
                        keyword: "required",
                        path: format!("/{}", text(constraint)),
                    });
                }
            }
            _ => {}
        }
    }

    fn keyword_holds(&self, keyword: &str, constraint: &Value, value: &Value) -> bool {
        let length = || value.as_str().map(|text| text.chars().count() as f64);
        let count = value.as_array().map(|items| items.len() as f64);
        let at_least = |size: Option<f64>| size.is_none() || size >= constraint.as_f64();
        let at_most = |size: Option<f64>| size.is_none() || size <= constraint.as_f64();
        let matching = || items(constraint).iter().filter(|branch| self.holds(branch, value));
        let equals =
            |other: &Value| other == value || other.is_number() && other.as_f64() == value.as_f64();
        match keyword {
            "type" => {
                is_of_type(value, constraint)
                    || items(constraint).iter().any(|one| is_of_type(value, one))
            }
            "const" => equals(constraint),
            "enum" => items(constraint).iter().any(equals),
            "minimum" => at_least(value.as_f64()),
            "maximum" => at_most(value.as_f64()),
            "minLength" => at_least(length()),
            "maxLength" => at_most(length()),
            "minItems" => at_least(count),
            "uniqueItems" => {
                let all = items(value);
                *constraint == false
                    || (0..all.len()).all(|index| !all[..index].contains(&all[index]))
            }
            "anyOf" => matching().next().is_some(),
            "oneOf" => matching().count() == 1,
            "not" => !self.holds(constraint, value),
            "pattern" | "format" => {
                let mut matchers = self.matchers.borrow_mut();
                let compile = || (self.dialect.compile)(keyword, constraint);
                matchers.entry(text(constraint).into()).or_insert_with(compile)(value)
            }
            _ => true,
        }
    }
}

fn is_of_type(value: &Value, name: &Value) -> bool {
    match text(name) {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "number" => value.is_number(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "string" => value.is_string(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => false,
    }
}

pub fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
