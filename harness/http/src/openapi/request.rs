//! Builds the request that is likeliest to work for an operation.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::header::HeaderName;
use serde_json::{Map, Value};

use super::MAX_BODY_BYTES;
use super::description::{Description, essence, is_json, items, members, plain_text};
use super::example::Examples;
use super::operation::{Operation, slots};
use super::scalar::Variant;
use super::schema::Schema;

/// OpenAPI has a parameter ignored if it names one of the first three. The HTTP client sets the rest.
const RESERVED_HEADERS: [&str; 6] =
    ["accept", "content-type", "authorization", "host", "content-length", "transfer-encoding"];

/// One of a route's keys `path`, `query`, `headers`, `json` and `form`.
pub struct Part {
    pub key: &'static str,
    pub value: Value,
    /// The names whose values are unlikely to work until the user replaces them.
    pub to_replace: BTreeSet<String>,
}

pub struct Request<'a> {
    pub parts: Vec<Part>,
    /// Each parameter's definition, by its location and name.
    parameters: BTreeMap<(&'a str, &'a str), &'a Value>,
    pub body_schema: Option<&'a Value>,
    /// The name of the header for an idempotency key, and whether it is required.
    pub idempotency_header: Option<(&'a str, bool)>,
}

impl<'a> Request<'a> {
    /// Fails with the reason why a contract cannot express the request.
    pub fn working(
        description: &'a Description,
        operation: &Operation<'a>,
    ) -> Result<Self, String> {
        let mut parameters = BTreeMap::new();
        // The operation's own come last, to override those of its path.
        for parameter in [operation.path_item, operation.definition]
            .iter()
            .flat_map(|it| items(&it["parameters"]))
        {
            let parameter = description.resolve(parameter)?;
            if let (Some(location), Some(name)) =
                (parameter["in"].as_str(), parameter["name"].as_str())
            {
                description.count_bytes(name.len())?;
                parameters.insert((location, name), parameter);
            }
        }
        // A DELETE works only once, so its idempotency cannot be checked.
        let idempotency_header = parameters
            .iter()
            .filter(|_| operation.method != "DELETE")
            .find(|((location, name), _)| *location == "header" && is_idempotency_header(name))
            .map(|((_, name), parameter)| (*name, parameter["required"] == true));
        let mut request =
            Self { parts: Vec::new(), parameters, body_schema: None, idempotency_header };
        let body = body(description, operation)?;
        let media_type =
            body.as_ref().map(|body| body.media_type).filter(|it| is_json(it) && !it.contains('*'));
        request.parts = vec![
            request.path(description, operation)?,
            request.query(description)?,
            request.headers(
                description,
                media_type.filter(|media_type| essence(media_type) != "application/json"),
            )?,
        ];
        request.parts.retain(|part| members(&part.value).next().is_some());
        if let Some(body) = body {
            request.body_schema = body.schema;
            request.parts.push(body.part);
        }
        Ok(request)
    }

    pub fn part(&self, key: &str) -> Option<&Part> {
        self.parts.iter().find(|part| part.key == key)
    }

    pub fn body(&self) -> Option<&Part> {
        self.part("json").or(self.part("form"))
    }

    /// A value for one of the path's slots.
    pub fn slot(
        &self,
        description: &'a Description,
        name: &'a str,
        variant: Variant,
    ) -> Result<Value, String> {
        let parameter = self.parameters.get(&("path", name)).copied().unwrap_or(&Value::Null);
        let value = joined(
            parameter_value(&mut Examples::new(description, variant), name, parameter)?,
            ",",
        );
        // These would lead to another route.
        Ok(if matches!(value.as_str(), Some("" | "." | "..")) {
            "replace-me".into()
        } else {
            value
        })
    }

    fn required(&self, location: &str) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let required = self
            .parameters
            .iter()
            .filter(move |((at, _), it)| *at == location && it["required"] == true);
        required.map(|((_, name), parameter)| (*name, *parameter))
    }

    fn path(
        &self,
        description: &'a Description,
        operation: &Operation<'a>,
    ) -> Result<Part, String> {
        let mut values = Map::new();
        let mut to_replace = BTreeSet::new();
        for name in slots(operation.path).unwrap_or_default() {
            values.insert(name.to_owned(), self.slot(description, name, Variant::Working)?);
            let schema =
                self.parameters.get(&("path", name)).and_then(|parameter| parameter.get("schema"));
            if Schema::new(description, schema)?.allowed_values()?.is_none() {
                to_replace.insert(name.to_owned());
            }
        }
        Ok(Part { key: "path", value: values.into(), to_replace })
    }

    fn query(&self, description: &'a Description) -> Result<Part, String> {
        let mut examples = Examples::new(description, Variant::Working);
        let mut fields = Map::new();
        for (name, parameter) in self.required("query") {
            add_field(
                &mut fields,
                name,
                parameter_value(&mut examples, name, parameter)?,
                parameter,
            );
        }
        Ok(Part { key: "query", value: fields.into(), to_replace: examples.to_replace })
    }

    fn headers(
        &self,
        description: &'a Description,
        content_type: Option<&str>,
    ) -> Result<Part, String> {
        let mut examples = Examples::new(description, Variant::Working);
        let mut text = |name, parameter| {
            parameter_value(&mut examples, name, parameter)
                .map(|value| plain_text(&joined(value, ",")))
        };
        let mut headers =
            BTreeMap::from_iter(content_type.map(|value| ("Content-Type", value.to_owned())));
        for (name, parameter) in self.required("header") {
            // The route's `idempotency` sends a fresh key each time.
            let is_key = self.idempotency_header.is_some_and(|(header, _)| header == name);
            if !is_key && !RESERVED_HEADERS.contains(&name.to_ascii_lowercase().as_str()) {
                headers.insert(name, text(name, parameter)?);
            }
        }
        let cookies =
            self.required("cookie").map(|(name, it)| Ok(format!("{name}={}", text(name, it)?)));
        let cookies = cookies.collect::<Result<Vec<_>, String>>()?;
        if !cookies.is_empty() {
            headers.insert("Cookie", cookies.join("; "));
            examples.to_replace.insert("Cookie".to_owned());
        }
        match headers
            .iter()
            .find(|(name, value)| !is_header_name(name) || value.contains(char::is_control))
        {
            Some((name, _)) => {
                Err(format!("HTTP does not allow the name or value of its header `{name}`"))
            }
            None => Ok(Part {
                key: "headers",
                value: Value::from_iter(headers),
                to_replace: examples.to_replace,
            }),
        }
    }
}

pub fn is_header_name(name: &str) -> bool {
    HeaderName::try_from(name).is_ok()
}

fn is_idempotency_header(name: &str) -> bool {
    is_header_name(name) && name.to_ascii_lowercase().contains("idempoten")
}

fn parameter_value<'a>(
    examples: &mut Examples<'a>,
    name: &str,
    parameter: &'a Value,
) -> Result<Value, String> {
    match members(&parameter["content"]).next() {
        Some((media_type, media)) if is_json(media_type) => {
            Ok(examples.for_owner(name, media)?.to_string().into())
        }
        Some((_, media)) => examples.for_owner(name, media),
        None => examples.for_owner(name, parameter),
    }
}

struct Body<'a> {
    media_type: &'a str,
    schema: Option<&'a Value>,
    part: Part,
}

fn body<'a>(
    description: &'a Description,
    operation: &Operation<'a>,
) -> Result<Option<Body<'a>>, String> {
    let definition = description.resolve(&operation.definition["requestBody"])?;
    let is_required = definition["required"] == true;
    let content: Vec<_> = members(&definition["content"]).collect();
    description.count_steps(content.len())?;
    if content.is_empty() || (matches!(operation.method, "GET" | "HEAD") && !is_required) {
        return Ok(None);
    }
    let of_type =
        |wanted: &str| content.iter().find(|(media_type, _)| essence(media_type) == wanted);
    let json = of_type("application/json")
        .or(content.iter().find(|(it, _)| is_json(it)))
        .or(of_type("*/*"));
    let Some(&(media_type, media)) = json.or(of_type("application/x-www-form-urlencoded")) else {
        // Many descriptions forget `required`, so only an explicit `false` shows that no body will do.
        let reason = format!("its body is {}, not JSON or a form", content[0].0);
        return if definition["required"] == false { Ok(None) } else { Err(reason) };
    };

    let mut examples = Examples::new(description, Variant::Working);
    let value = examples.for_owner("", media)?;
    let (key, value) =
        if json.is_some() { ("json", value) } else { ("form", form(value, &media["encoding"])?) };
    if value.to_string().len() > MAX_BODY_BYTES {
        return Err("its body is larger than the limit of 1 MiB".to_owned());
    }
    // An empty JSON object is kept where a body is usual, as only a route with `json` is sent malformed JSON.
    let is_empty = value.as_object().is_some_and(Map::is_empty);
    if is_empty && !is_required && (key == "form" || operation.method == "DELETE") {
        return Ok(None);
    }
    let part = Part { key, value, to_replace: examples.to_replace };
    Ok(Some(Body { media_type, schema: media.get("schema"), part }))
}

fn form(value: Value, encodings: &Value) -> Result<Value, String> {
    let Value::Object(object) = value else {
        return Err("its form is not described as an object".to_owned());
    };
    let mut fields = Map::new();
    for (name, value) in object {
        let encoding = &encodings[&name];
        // Unlike a query, a form carries an object as JSON unless a style is given.
        let has_style = encoding.get("style").or(encoding.get("explode")).is_some();
        add_field(
            &mut fields,
            &name,
            if value.is_object() && !has_style { scalar(value) } else { value },
            encoding,
        );
    }
    Ok(fields.into())
}

/// Adds a value to a query or a form, as the `style` and `explode` of `encoding` say.
fn add_field(fields: &mut Map<String, Value>, name: &str, value: Value, encoding: &Value) {
    let style = encoding["style"].as_str().unwrap_or("form");
    let explode = encoding["explode"].as_bool().unwrap_or(style == "form");
    match (style, value) {
        ("deepObject", Value::Object(object)) => {
            object
                .into_iter()
                .for_each(|(key, it)| add_field(fields, &format!("{name}[{key}]"), it, encoding));
        }
        ("deepObject", Value::Array(array)) => {
            (0..).zip(array).for_each(|(index, it)| {
                add_field(fields, &format!("{name}[{index}]"), it, encoding)
            });
        }
        (_, Value::Object(object)) if explode => {
            fields.extend(object.into_iter().map(|(key, it)| (key, scalar(it))))
        }
        (_, Value::Array(array)) if explode => {
            fields.extend([(name.into(), array.into_iter().map(scalar).collect())])
        }
        ("spaceDelimited", value) => fields.extend([(name.into(), joined(value, " "))]),
        ("pipeDelimited", value) => fields.extend([(name.into(), joined(value, "|"))]),
        (_, value) => fields.extend([(name.into(), joined(value, ","))]),
    }
}

/// An array's items, or an object's names and values, as one string. A scalar stays as it is.
fn joined(value: Value, separator: &str) -> Value {
    let pieces: Vec<String> = match &value {
        Value::Array(array) => array.iter().map(plain_text).collect(),
        Value::Object(object) => {
            object.iter().flat_map(|(name, it)| [name.clone(), plain_text(it)]).collect()
        }
        _ => return value,
    };
    pieces.join(separator).into()
}

/// An array or object as JSON text. A scalar stays as it is.
fn scalar(value: Value) -> Value {
    if value.is_array() || value.is_object() { value.to_string().into() } else { value }
}
