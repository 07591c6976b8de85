//! Finds a value that a schema accepts: the description's example, or else the least that is required.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::description::Description;
use super::scalar::{self, Variant};
use super::schema::Schema;

const MAX_DEPTH: usize = 24;

/// Makes the values of one part of a request.
pub struct Examples<'a> {
    description: &'a Description,
    variant: Variant,
    /// The schemas whose values are being made, to notice one that contains itself.
    open: Vec<Option<*const Value>>,
    /// The names whose values are unlikely to work until the user replaces them.
    pub to_replace: BTreeSet<String>,
}

impl<'a> Examples<'a> {
    pub fn new(description: &'a Description, variant: Variant) -> Self {
        Self { description, variant, open: Vec::new(), to_replace: BTreeSet::new() }
    }

    /// A value for a parameter or a media type, each of which has a `schema` and may have examples.
    pub fn for_owner(&mut self, name: &str, owner: &'a Value) -> Result<Value, String> {
        let schema = Schema::new(self.description, owner.get("schema"))?;
        let given: Vec<_> = self.description.examples(owner).collect();
        self.value(name, &schema, &given)?
            .ok_or_else(|| "it requires a value that is null or has no end".to_owned())
    }

    /// `None` if the schema allows only null, which TOML lacks, or requires itself.
    pub fn value(
        &mut self,
        name: &str,
        schema: &Schema<'a>,
        given: &[&'a Value],
    ) -> Result<Option<Value>, String> {
        let location = schema.location();
        if self.open.len() == MAX_DEPTH || (location.is_some() && self.open.contains(&location)) {
            return Ok(None);
        }
        self.open.push(location);
        // An example that stands outside a `oneOf` may be of any branch.
        let has_examples =
            !given.is_empty() || schema.examples().chain(schema.all("default")).next().is_some();
        let mut value = None;
        if has_examples {
            value = schema.find_alternative(&mut |schema| self.given_value(name, schema, given))?;
        }
        if value.is_none() {
            value =
                schema.find_alternative(
                    &mut |schema| match self.given_value(name, schema, &[])? {
                        Some(value) => Ok(Some(value)),
                        None => self.made_value(name, schema),
                    },
                )?;
        }
        self.open.pop();
        Ok(value)
    }

    /// The first example or default that fits. Those of the wrong type are common.
    fn given_value(
        &mut self,
        name: &str,
        schema: &Schema<'a>,
        given: &[&'a Value],
    ) -> Result<Option<Value>, String> {
        if self.variant != Variant::Working {
            return Ok(None);
        }

        for example in given.iter().copied().chain(schema.examples()).chain(schema.all("default")) {
            let is_allowed =
                schema.allowed_values()?.is_none_or(|allowed| allowed.contains(example));
            if !is_allowed || !has_type(example, schema.type_name()) || example == "" {
                continue;
            }
            let Some(mut value) = self.copy(name, example, self.open.len())? else { continue };
            if let Value::Object(object) = &mut value {
                for member in object.keys().cloned().collect::<Vec<_>>() {
                    // A member whose schema is out of reach stays as the example has it.
                    if schema.property(&member).is_ok_and(|property| property.is("readOnly")) {
                        object.remove(&member);
                        self.to_replace.remove(&member);
                    }
                }
            }
            return Ok(Some(value));
        }
        Ok(None)
    }

    /// Copies what TOML can hold of an example: no null, and no integer beyond 64 signed bits.
    fn copy(&mut self, name: &str, example: &Value, depth: usize) -> Result<Option<Value>, String> {
        self.description.count_bytes(name.len() + example.as_str().map_or(0, str::len))?;
        Ok(match example {
            _ if depth > MAX_DEPTH => {
                return Err(format!("an example is nested more than {MAX_DEPTH} deep"));
            }
            Value::Null => None,
            Value::Number(number) if number.is_u64() && !number.is_i64() => None,
            Value::Array(items) => {
                let copies =
                    items.iter().filter_map(|item| self.copy(name, item, depth + 1).transpose());
                Some(copies.collect::<Result<_, _>>()?)
            }
            Value::Object(members) => {
                let mut object = Map::new();
                for (name, member) in members {
                    object.extend(
                        self.copy(name, member, depth + 1)?.map(|copy| (name.clone(), copy)),
                    );
                }
                Some(object.into())
            }
            scalar => {
                self.note_if_id(name);
                Some(scalar.clone())
            }
        })
    }

    fn made_value(&mut self, name: &str, schema: &Schema<'a>) -> Result<Option<Value>, String> {
        if let Some(allowed) = schema.allowed_values()? {
            let chosen = allowed
                .iter()
                .filter(|it| !it.is_null() && *it != "")
                .take(self.variant as usize + 1)
                .last();
            return self.copy(
                "",
                chosen.or(allowed.first()).unwrap_or(&Value::Null),
                self.open.len(),
            );
        }
        Ok(match schema.type_name() {
            Some("null") => None,
            Some("object") => self.object(schema)?,
            Some("array") => self.array(name, schema)?,
            Some("boolean") => Some((self.variant == Variant::Working).into()),
            Some("integer" | "number") => {
                self.note_if_id(name);
                Some(scalar::number(schema, self.variant))
            }
            // Only a body has no name. One without a schema is most often an object.
            None if name.is_empty() => Some(Map::new().into()),
            _ if schema.text("format") == Some("binary") => {
                return Err("it needs a file".to_owned());
            }
            _ => {
                self.note_if_id(name);
                let text = scalar::string(self.description, schema, name, self.variant)?
                    .unwrap_or_else(|| {
                        self.to_replace.insert(name.to_owned());
                        "replace-me".to_owned()
                    });
                Some(text.into())
            }
        })
    }

    fn object(&mut self, schema: &Schema<'a>) -> Result<Option<Value>, String> {
        let mut object = Map::new();
        for name in schema.required()? {
            let property = schema.property(name)?;
            if property.is("readOnly") {
                continue;
            }
            match self.value(name, &property, &[])? {
                Some(value) => drop(object.insert(name.to_owned(), value)),
                None if property
                    .find_alternative(&mut |it| Ok(it.is_nullable().then_some(())))?
                    .is_some() => {}
                None => return Ok(None),
            }
        }
        let fewest = schema.at_least("minProperties");
        if object.len() < fewest {
            for name in schema.property_names()? {
                let property = schema.property(name)?;
                if object.len() < fewest && !object.contains_key(name) && !property.is("readOnly") {
                    object.extend(
                        self.value(name, &property, &[])?.map(|value| (name.to_owned(), value)),
                    );
                }
            }
        }
        if let Some((name, value)) = schema.discriminator() {
            self.description.count_bytes(name.len() + value.len())?;
            if schema
                .property(name)?
                .allowed_values()?
                .is_none_or(|allowed| allowed.contains(&value.into()))
            {
                object.insert(name.to_owned(), value.into());
            }
        }
        Ok(Some(object.into()))
    }

    fn array(&mut self, name: &str, schema: &Schema<'a>) -> Result<Option<Value>, String> {
        let fewest = schema.at_least("minItems");
        // Servers often refuse an empty list that their schema allows.
        let length = fewest.max(1).min(schema.at_most("maxItems"));
        let mut array = Vec::new();
        let variant = self.variant;
        for index in 0..length {
            self.description.count_steps(1)?;
            if index > 0 && schema.is("uniqueItems") {
                self.variant = if index == 1 { Variant::Other } else { Variant::Missing };
            }
            let item = self.value(name, &schema.item(index)?, &[])?;
            self.variant = variant;
            let Some(item) = item else { break };
            array.push(item);
        }
        Ok((array.len() >= fewest).then(|| array.into()))
    }

    /// No description knows the IDs of the user's fixtures, whatever its examples say.
    fn note_if_id(&mut self, name: &str) {
        let singular = name.strip_suffix('s').unwrap_or(name);
        if singular == "id"
            || ["_id", "-id", "Id", "ID", "Sid", "uuid"].iter().any(|it| singular.ends_with(it))
        {
            self.to_replace.insert(name.to_owned());
        }
    }
}

fn has_type(value: &Value, type_name: Option<&str>) -> bool {
    match type_name {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("integer") => value.is_i64(),
        Some("number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        Some("null") => false,
        _ => true,
    }
}
