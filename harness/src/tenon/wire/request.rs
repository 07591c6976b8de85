//! Decodes a request as a control plane does. The first fault found decides the code.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};
use wirefault_core::json::Json;

use super::{VERSION, control_error, is_uuid, reply};

/// Inclusive bounds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub depth: usize,
    pub values: usize,
    pub members: usize,
    pub key_bytes: usize,
    pub id_bytes: usize,
}

impl Limits {
    pub const WIRE: Self =
        Self { depth: 64, values: 4096, members: 1024, key_bytes: 1024, id_bytes: 128 };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unreadable {
    NotJson,
    OverABound,
}

/// A control error, with the `id` that its reply echoes.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub id: Option<String>,
    pub code: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn new(id: Option<&str>, code: &'static str, message: impl Into<String>) -> Self {
        Self { id: id.map(String::from), code, message: message.into() }
    }

    pub fn reply(&self) -> Value {
        reply(self.id.as_deref(), Err(control_error(self.code, &self.message)))
    }
}

#[derive(Debug)]
pub(crate) struct Request {
    pub id: String,
    pub action: Action,
}

#[derive(Debug)]
pub(crate) enum Action {
    Ping,
    Focus,
    List,
    Describe(String),
    Send(Call),
}

#[derive(Debug, Clone)]
#[cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "only the reference target reads every field")
)]
pub(crate) struct Call {
    pub name: String,
    pub input: Value,
    pub scope: Value,
    pub target: Option<String>,
    pub idempotency_key: Option<String>,
    pub timeout_ms: Option<u64>,
}

/// Reads JSON as leniently as Foundation does: a BOM, UTF-16, trailing commas and duplicates pass.
pub(crate) fn parse(line: &[u8], limits: &Limits) -> Result<Value, Unreadable> {
    static TRAILING_COMMA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|,[ \t\r]*([\]}])"#).expect("valid"));
    let units = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&line.as_chunks().0.iter().map(|pair| unit(*pair)).collect::<Vec<_>>())
    };
    let text = match line {
        [0xff, 0xfe, ..] | [_, 0, ..] => units(u16::from_le_bytes).ok(),
        [0xfe, 0xff, ..] | [0, ..] => units(u16::from_be_bytes).ok(),
        _ => String::from_utf8(line.into()).ok(),
    };
    let text = text.ok_or(Unreadable::NotJson)?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let json = Json::parse(text.as_bytes())
        .or_else(|_| Json::parse(TRAILING_COMMA.replace_all(text, "$1$2").as_bytes()));
    bounded(&json.map_err(|_| Unreadable::NotJson)?, 1, &mut 0, limits)
}

fn bounded(
    json: &Json,
    depth: usize,
    values: &mut usize,
    limits: &Limits,
) -> Result<Value, Unreadable> {
    *values += 1;
    let within = |holds: bool| holds.then_some(()).ok_or(Unreadable::OverABound);
    within(depth <= limits.depth && *values <= limits.values)?;
    match json {
        Json::Array(items) => {
            within(items.len() <= limits.members)?;
            items.iter().map(|item| bounded(item, depth + 1, values, limits)).collect()
        }
        Json::Object(members) => {
            within(members.len() <= limits.members)?;
            let mut object = Map::new();
            for (key, member) in members {
                let key = key.as_str().ok_or(Unreadable::NotJson)?;
                within(key.len() <= limits.key_bytes)?;
                object.entry(key).or_insert(bounded(member, depth + 1, values, limits)?);
            }
            Ok(object.into())
        }
        Json::String(text) if text.as_str().is_none() => Err(Unreadable::NotJson),
        Json::Number(_) if json.as_f64().is_some_and(f64::is_infinite) => Err(Unreadable::NotJson),
        Json::Number(text) => Ok(whole_number(text).map_or_else(|| json.to_value(), Value::from)),
        scalar => Ok(scalar.to_value()),
    }
}

/// Any spelling of a 64-bit integer counts as one, such as `3.0` or `1e18`.
fn whole_number(text: &str) -> Option<i64> {
    let is_whole = |number: &f64| number.fract() == 0.0 && number.abs() < i64::MAX as f64;
    text.parse().ok().or_else(|| text.parse().ok().filter(is_whole).map(|number| number as i64))
}

pub(crate) fn decode(envelope: &Value, limits: &Limits) -> Result<Request, Refusal> {
    let id = envelope["id"].as_str();
    let malformed = |id, message| Refusal::new(id, "malformed_json", message);
    let members = envelope.as_object().ok_or_else(|| malformed(None, "a request is an object"))?;
    if members.keys().any(|key| !["v", "id", "action", "params"].contains(&key.as_str())) {
        return Err(malformed(id, "the envelope has a member too many"));
    }
    let version = envelope["v"].as_i64().ok_or_else(|| malformed(id, "`v` is no integer"))?;
    if version != VERSION as i64 {
        return Err(Refusal::new(id, "unsupported_version", "only version 3 is spoken here"));
    }
    let sized = |text: &&str| (1..=limits.id_bytes).contains(&text.len());
    let valid_id = id.filter(sized).ok_or_else(|| malformed(None, "`id` is no short string"))?;
    let action = envelope["action"].as_str().filter(sized);
    let action = action.ok_or_else(|| malformed(id, "`action` is no short string"))?;
    let invalid = |message| Refusal::new(id, "invalid_params", message);
    let mut params = match members.get("params") {
        None => Params::default(),
        Some(Value::Object(params)) => Params(params.clone()),
        Some(_) => return Err(invalid("`params` is no object".into())),
    };
    let action = match action {
        "ping" => Action::Ping,
        "app.focus" => Action::Focus,
        "intent.list" => Action::List,
        "intent.describe" => Action::Describe(params.name().map_err(invalid)?),
        "intent.send" => Action::Send(params.call().map_err(invalid)?),
        other => return Err(Refusal::new(id, "unknown_action", format!("no action '{other}'"))),
    };
    match params.0.keys().next() {
        Some(extra) => Err(invalid(format!("'{extra}' is no parameter of this action"))),
        None => Ok(Request { id: valid_id.into(), action }),
    }
}

/// The parameters that have not been taken yet.
#[derive(Default)]
struct Params(Map<String, Value>);

impl Params {
    fn optional<T>(
        &mut self,
        key: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let value = self.0.remove(key);
        value.map(|value| read(&value).ok_or(format!("`{key}` is not valid"))).transpose()
    }

    fn required<T>(&mut self, key: &str, read: impl Fn(&Value) -> Option<T>) -> Result<T, String> {
        self.optional(key, read)?.ok_or(format!("`{key}` is missing"))
    }

    fn name(&mut self) -> Result<String, String> {
        self.required("name", text_that(|name| is_dotted(name) && is_versioned(name)))
    }

    fn call(&mut self) -> Result<Call, String> {
        let is_scope_member = |(key, id): (&String, &Value)| {
            ["workspaceID", "tabID", "paneID"].contains(&key.as_str())
                && id.as_str().is_some_and(is_uuid)
        };
        let scope =
            |scope: &Value| scope.as_object()?.iter().all(is_scope_member).then(|| scope.clone());
        let timeout =
            |millis: &Value| millis.as_u64().filter(|millis| (1..=60_000).contains(millis));
        Ok(Call {
            name: self.name()?,
            input: self.required("input", |input| Some(input.clone()))?,
            scope: self.required("scope", scope)?,
            target: self.optional("target", text_that(is_dotted))?,
            idempotency_key: self
                .optional("idempotencyKey", text_that(|key| (1..=512).contains(&key.len())))?,
            timeout_ms: self.optional("timeoutMs", timeout)?,
        })
    }
}

fn text_that(holds: fn(&str) -> bool) -> impl Fn(&Value) -> Option<String> {
    move |value| value.as_str().filter(|text| holds(text)).map(String::from)
}

fn is_dotted(name: &str) -> bool {
    let is_segment = |segment: &str| {
        !segment.is_empty()
            && segment.trim_matches('-') == segment
            && segment.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    name.len() <= 128 && name.split('.').all(is_segment)
}

fn is_versioned(name: &str) -> bool {
    let version = name.rsplit('.').next().and_then(|last| last.strip_prefix('v'));
    version.is_some_and(|digits| !digits.starts_with('0') && digits.parse::<u64>().is_ok())
}
