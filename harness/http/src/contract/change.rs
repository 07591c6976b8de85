//! The values of a request, and changes to them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::source::Source;
use super::tree::{Content, Node, Parsed};

/// The parts of a request that hold values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Path,
    Query,
    Headers,
    Json,
    Form,
}

impl Part {
    pub const ALL: [Self; 5] = [Self::Path, Self::Query, Self::Headers, Self::Json, Self::Form];

    pub fn key(self) -> &'static str {
        ["path", "query", "headers", "json", "form"][self as usize]
    }

    fn of_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|part| part.key() == key)
    }

    /// One value of this part, as it is kept in [`Values`].
    fn value(self, name: &str, node: &Node) -> Parsed<Value> {
        let what = format!("`{}.{name}`", self.key());
        let is_scalar = |node: &Node| node.scalar().is_some();
        match (self, &node.content) {
            (Self::Headers, content) => {
                reqwest::header::HeaderName::try_from(name)
                    .map_err(|_| node.mistake(format!("`{name}` is not a header's name")))?;
                let is_framing = |framing| name.eq_ignore_ascii_case(framing);
                if ["content-length", "transfer-encoding"].into_iter().any(is_framing) {
                    return Err(node.mistake(format!("wirefault sets {name} itself")));
                }
                match content {
                    Content::Scalar(Value::String(text)) if text.contains(char::is_control) => {
                        Err(node.mistake(format!("{what} holds a control character")))
                    }
                    Content::Scalar(value) => Ok(as_text(value).into()),
                    _ => Ok(json!(Source::parse(node, &what)?)),
                }
            }
            (Self::Path, Content::Scalar(value)) if matches!(&*as_text(value), "." | "..") => {
                Err(node.mistake(format!("{what} would lead to another path")))
            }
            (Self::Json, _) | (_, Content::Scalar(_)) => Ok(node.to_json()),
            (Self::Query | Self::Form, Content::List(items)) if items.iter().all(is_scalar) => {
                Ok(node.to_json())
            }
            _ => Err(node.mistake(format!("{what} must be text, a number or a boolean"))),
        }
    }
}

/// A scalar as it stands in a URL, a form or a header.
pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// The JSON Pointer to the member `name`, below its object.
pub fn pointer_to(name: &str) -> String {
    format!("/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// Where one value stands in a request.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Place {
    #[serde(rename = "in")]
    pub part: Part,
    /// A JSON Pointer: `/id` for the slot or parameter `id`, and empty for the whole JSON body.
    pub pointer: String,
}

impl Place {
    pub fn of(part: Part, name: &str) -> Self {
        let name = if part == Part::Headers { &name.to_ascii_lowercase() } else { name };
        Self { part, pointer: pointer_to(name) }
    }

    pub fn whole_body() -> Self {
        Self { part: Part::Json, pointer: String::new() }
    }

    /// The pointer to what holds it, and its name there.
    fn split(&self) -> Option<(&str, String)> {
        let (parent, name) = self.pointer.rsplit_once('/')?;
        Some((parent, name.replace("~1", "/").replace("~0", "~")))
    }
}

/// As a change's long form writes it, such as `json.title`.
impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}{}", self.part.key(), self.pointer.replace('/', "."))
    }
}

/// The values of a request. Each part but `json` is an object, and header names are in lower case.
#[derive(Debug, Clone, Default)]
pub struct Values(BTreeMap<Part, Value>);

impl Values {
    pub fn parse(route: &Node) -> Parsed<Self> {
        let mut values = Self::default();
        for part in Part::ALL {
            let Some(node) = route.get(part.key()) else { continue };
            values.0.insert(part, json!({}));
            for Edit { place, value } in edits_of(part, node)? {
                values.set(&place, value);
            }
        }
        Ok(values)
    }

    pub fn part(&self, part: Part) -> Option<&Value> {
        self.0.get(&part)
    }

    pub fn members(&self, part: Part) -> impl Iterator<Item = (&String, &Value)> {
        self.part(part).and_then(Value::as_object).into_iter().flat_map(Map::iter)
    }

    pub fn get(&self, place: &Place) -> Option<&Value> {
        self.part(place.part)?.pointer(&place.pointer)
    }

    pub fn set(&mut self, place: &Place, value: Value) {
        let whole = self.0.entry(place.part).or_insert_with(|| json!({}));
        if let Some(old) = whole.pointer_mut(&place.pointer) {
            *old = value;
        } else if let Some((parent, name)) = place.split()
            && let Some(Value::Object(members)) = whole.pointer_mut(parent)
        {
            members.insert(name, value);
        }
    }

    fn remove(&mut self, place: &Place) {
        let Some((parent, name)) = place.split() else { return };
        match self.0.get_mut(&place.part).and_then(|whole| whole.pointer_mut(parent)) {
            Some(Value::Object(members)) => drop(members.remove(&name)),
            Some(Value::Array(items)) => items.clear(),
            _ => {}
        }
    }

    pub fn changed(&self, change: &Change) -> Self {
        let mut values = self.clone();
        change.set.iter().for_each(|edit| values.set(&edit.place, edit.value.clone()));
        change.without.iter().for_each(|place| values.remove(place));
        values
    }

    /// Every value with its place, the outermost first. Of a list in JSON, only the first item,
    /// unless the list is the whole: its items may then be positional parameters.
    pub fn places(&self) -> Vec<(Place, &Value)> {
        let whole = |(&part, value)| (Place { part, pointer: String::new() }, value);
        let mut found: Vec<(Place, &Value)> = self.0.iter().map(whole).collect();
        let mut next = 0;
        while let Some((Place { part, pointer }, value)) = found.get(next).cloned() {
            let below = |step: String| Place { part, pointer: format!("{pointer}{step}") };
            match value {
                Value::Object(members) if part == Part::Json || pointer.is_empty() => {
                    found.extend(members.iter().map(|(name, one)| (below(pointer_to(name)), one)));
                }
                Value::Array(items) if part == Part::Json => {
                    let taken = if pointer.is_empty() { MOST_POSITIONS } else { 1 };
                    let items = items.iter().enumerate().take(taken);
                    found.extend(items.map(|(index, item)| (below(format!("/{index}")), item)));
                }
                _ => {}
            }
            next += 1;
        }
        found.split_off(self.0.len())
    }
}

const MOST_POSITIONS: usize = 8;

fn edits_of(part: Part, node: &Node) -> Parsed<Vec<Edit>> {
    if part == Part::Json && !matches!(node.content, Content::Table(_)) {
        return Ok(vec![Edit { place: Place::whole_body(), value: node.to_json() }]);
    }
    let entries = node.table(&format!("`{}`", part.key()))?;
    let edit = |(name, node): &(String, Node)| {
        Ok(Edit { place: Place::of(part, name), value: part.value(name, node)? })
    };
    entries.iter().map(edit).collect()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub place: Place,
    pub value: Value,
}

/// What sets a request apart from its route's working one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Change {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub set: Vec<Edit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
}

/// A change that no edit of a value can make.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    MalformedJson,
    EmptyBody,
    NotUtf8,
    LoneSurrogate,
    DeepJson,
    NotANumber,
    HugeNumber,
    LongNumber,
    BinaryBody,
    NoCredentials,
    /// The user's own, with one character changed.
    WrongCredentials,
    MalformedCredentials,
    NonAsciiCredentials,
    UnknownUser,
    Patch,
    Post,
    Put,
}

impl Fault {
    pub fn method(self) -> Option<&'static str> {
        match self {
            Self::Patch => Some("PATCH"),
            Self::Post => Some("POST"),
            Self::Put => Some("PUT"),
            _ => None,
        }
    }

    pub fn spoils_body(self) -> bool {
        self != Self::NoCredentials && !self.spoils_credentials() && self.method().is_none()
    }

    pub fn spoils_credentials(self) -> bool {
        use Fault::*;
        matches!(self, WrongCredentials | MalformedCredentials | NonAsciiCredentials | UnknownUser)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::MalformedJson => "malformed JSON",
            Self::EmptyBody => "an empty body",
            Self::NotUtf8 => "a body that is not UTF-8",
            Self::LoneSurrogate => "a lone surrogate",
            Self::DeepJson => "deeply nested JSON",
            Self::NotANumber => "NaN as a value",
            Self::HugeNumber => "1e999 as a value",
            Self::LongNumber => "a number of 5,000 digits",
            Self::BinaryBody => "an image as its body",
            Self::NoCredentials => "no credentials",
            Self::WrongCredentials => "wrong credentials",
            Self::MalformedCredentials => "malformed credentials",
            Self::NonAsciiCredentials => "credentials that are not ASCII",
            Self::UnknownUser => "an unknown user",
            Self::Patch | Self::Post | Self::Put => "a wrong method",
        }
    }
}

/// What the names in a change can stand for.
pub struct Names<'a> {
    pub working: &'a Values,
    pub slots: &'a [String],
    /// The headers that a route gets without naming them: credentials and the idempotency key.
    pub implied_headers: &'a [String],
}

impl Names<'_> {
    fn all(&self) -> Vec<(&str, Place)> {
        let slots = self.slots.iter().map(|slot| (slot, Part::Path));
        let members = [Part::Query, Part::Json, Part::Form].into_iter();
        let members =
            members.flat_map(|part| self.working.members(part).map(move |(name, _)| (name, part)));
        slots.chain(members).map(|(name, part)| (name.as_str(), Place::of(part, name))).collect()
    }

    pub fn bare(&self, name: &str, node: &Node) -> Parsed<Place> {
        let all = self.all();
        let places: Vec<_> = all.iter().filter(|(own, _)| *own == name).collect();
        match places[..] {
            [(_, place)] => Ok(place.clone()),
            [(_, one), (_, other), ..] => {
                Err(node.mistake(format!("`{name}` stands in two places; write {one} or {other}")))
            }
            [] => {
                let valid = all.iter().map(|(name, _)| *name).chain(["without", "user"]);
                let unknown = node.known("name", name, valid).err().map(|mistake| mistake.problem);
                let hint = format!("To add one, write json.{name}, query.{name} or form.{name}");
                Err(node.mistake(format!("{} {hint}", unknown.unwrap_or_default())))
            }
        }
    }

    fn to_remove(&self, name: &str, node: &Node) -> Parsed<Place> {
        let headers = self.working.members(Part::Headers).map(|(name, _)| name);
        let headers =
            headers.chain(self.implied_headers).map(|name| Place::of(Part::Headers, name));
        let all = self.all();
        let mut places = headers.chain(all.iter().map(|(_, place)| place.clone()));
        let long =
            name.split_once('.').and_then(|(key, name)| Some(Place::of(Part::of_key(key)?, name)));
        let wanted = long.unwrap_or_else(|| Place::of(Part::Headers, name));
        let is_bare = all.iter().any(|(own, _)| *own == name);
        let place = match places.find(|place| *place == wanted && !is_bare) {
            Some(place) => place,
            None => self.bare(name, node)?,
        };
        match place.part {
            Part::Path => {
                Err(node.mistake(format!("the path cannot be without its slot `{name}`")))
            }
            _ => Ok(place),
        }
    }
}

impl Change {
    pub fn parse(node: &Node, names: &Names) -> Parsed<Self> {
        let mut change = Self::default();
        for (key, node) in node.table("a change")? {
            match (key.as_str(), Part::of_key(key)) {
                ("user", _) => change.user = Some(node.text("`user`")?.into()),
                ("without", _) => {
                    for (name, node) in node.texts("`without`")? {
                        change.without.push(names.to_remove(name, node)?);
                    }
                }
                (_, Some(part)) => {
                    if part == Part::Path {
                        for (slot, node) in node.table("`path`")? {
                            node.known("slot", slot, names.slots.iter().map(String::as_str))?;
                        }
                    }
                    change.set.extend(edits_of(part, node)?);
                }
                (name, None) => {
                    let place = names.bare(name, node)?;
                    change.set.push(Edit { value: place.part.value(name, node)?, place });
                }
            }
        }
        Ok(change)
    }

    pub fn setting(place: Place, value: Value) -> Self {
        Self { set: vec![Edit { place, value }], ..Self::default() }
    }

    pub fn removing(place: Place) -> Self {
        Self { without: vec![place], ..Self::default() }
    }

    pub fn of(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}

/// Such as `path.id = 2, as ben`.
impl std::fmt::Display for Change {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let fault = self.fault.map(|fault| match fault.method() {
            Some(method) => format!("the method {method}"),
            None => fault.name().into(),
        });
        let parts: Vec<_> =
            (self.set.iter().map(|edit| format!("{} = {}", edit.place, edit.value)))
                .chain(self.without.iter().map(|place| format!("no {place}")))
                .chain(fault)
                .chain(self.user.iter().map(|user| format!("as {user}")))
                .collect();
        formatter.write_str(&if parts.is_empty() { "no change".into() } else { parts.join(", ") })
    }
}
