//! A TOML file or a JSON ready line as one tree, which keeps the order of keys and where each stands.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};
use wirefault_core::contract::known;

#[derive(Debug, Clone)]
pub struct Node {
    /// Its offset in the file; `None` if it comes from the ready line.
    pub at: Option<usize>,
    pub content: Content,
}

#[derive(Debug, Clone)]
pub enum Content {
    Table(Vec<(String, Node)>),
    List(Vec<Node>),
    Scalar(Value),
}

/// What is wrong, and at which offset of the file.
#[derive(Debug)]
pub struct Mistake {
    pub at: Option<usize>,
    pub problem: String,
}

pub type Parsed<T> = Result<T, Mistake>;

impl Node {
    pub fn of_toml(text: &str) -> Parsed<Self> {
        let table = DeTable::parse(text).map_err(|error| Mistake {
            at: error.span().map(|span| span.start),
            problem: error.message().into(),
        })?;
        Self::convert(&DeValue::Table(table.into_inner()), 0)
    }

    fn convert(value: &DeValue, at: usize) -> Parsed<Self> {
        let no_number = || Mistake { at: Some(at), problem: "JSON has no such number".into() };
        let content = match value {
            DeValue::Table(table) => {
                let mut entries: Vec<_> = table.iter().collect();
                entries.sort_by_key(|(key, _)| key.span().start);
                let entries = entries.into_iter().map(|(key, value)| {
                    let node = Self::convert(value.get_ref(), key.span().start)?;
                    Ok((key.get_ref().to_string(), node))
                });
                Content::Table(entries.collect::<Parsed<_>>()?)
            }
            DeValue::Array(items) => {
                let items =
                    items.iter().map(|item| Self::convert(item.get_ref(), item.span().start));
                Content::List(items.collect::<Parsed<_>>()?)
            }
            DeValue::String(text) => Content::Scalar(text.as_ref().into()),
            DeValue::Boolean(truth) => Content::Scalar((*truth).into()),
            DeValue::Datetime(time) => Content::Scalar(time.to_string().into()),
            DeValue::Integer(number) => {
                let number = i64::from_str_radix(number.as_str(), number.radix());
                Content::Scalar(number.map_err(|_| no_number())?.into())
            }
            DeValue::Float(number) => {
                let number = number.as_str().parse().ok().and_then(serde_json::Number::from_f64);
                Content::Scalar(number.ok_or_else(no_number)?.into())
            }
        };
        Ok(Self { at: Some(at), content })
    }

    pub fn mistake(&self, problem: impl Into<String>) -> Mistake {
        Mistake { at: self.at, problem: problem.into() }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Content::Table(entries) = &self.content else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// What `read` makes of the entry `key`, or the default if there is none.
    pub fn read<T: Default>(&self, key: &str, read: impl FnOnce(&Self) -> Parsed<T>) -> Parsed<T> {
        self.get(key).map_or_else(|| Ok(T::default()), read)
    }

    /// Here and below, `what` names the node in a message. No message quotes a value, which may be
    /// a credential.
    pub fn table(&self, what: &str) -> Parsed<&[(String, Self)]> {
        match &self.content {
            Content::Table(entries) => Ok(entries),
            _ => Err(self.mistake(format!("{what} must be a table"))),
        }
    }

    /// A table whose keys are all among the `valid` ones.
    pub fn table_of(&self, what: &str, valid: &[&str]) -> Parsed<&[(String, Self)]> {
        let entries = self.table(what)?;
        for (key, node) in entries {
            node.known("key", key, valid.iter().copied())?;
        }
        Ok(entries)
    }

    pub fn list(&self, what: &str) -> Parsed<&[Self]> {
        match &self.content {
            Content::List(items) => Ok(items),
            _ => Err(self.mistake(format!("{what} must be a list"))),
        }
    }

    pub fn text(&self, what: &str) -> Parsed<&str> {
        self.scalar()
            .and_then(Value::as_str)
            .ok_or_else(|| self.mistake(format!("{what} must be text")))
    }

    pub fn texts(&self, what: &str) -> Parsed<Vec<(&str, &Self)>> {
        let each = format!("each of {what}");
        self.list(what)?.iter().map(|item| Ok((item.text(&each)?, item))).collect()
    }

    pub fn number(&self, what: &str, most: u64) -> Parsed<u64> {
        let number = self.scalar().and_then(Value::as_u64).filter(|n| (1..=most).contains(n));
        number
            .ok_or_else(|| self.mistake(format!("{what} must be a whole number from 1 to {most}")))
    }

    pub fn scalar(&self) -> Option<&Value> {
        match &self.content {
            Content::Scalar(value) => Some(value),
            _ => None,
        }
    }

    /// Refuses a `name` that is not among the `valid` ones of its `kind`, and names the nearest.
    pub fn known<'a>(
        &self,
        kind: &str,
        name: &str,
        valid: impl IntoIterator<Item = &'a str>,
    ) -> Parsed<()> {
        known(kind, name, valid).map_err(|problem| self.mistake(problem))
    }

    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::Table(entries) => {
                Map::from_iter(entries.iter().map(|(key, node)| (key.clone(), node.to_json())))
                    .into()
            }
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Scalar(value) => value.clone(),
        }
    }

    /// Puts `node` under `key`. Tables are merged, down to `depth` levels; all else is replaced.
    pub fn merge(&mut self, key: &str, node: &Self, depth: usize) {
        let Content::Table(entries) = &mut self.content else { return };
        match (entries.iter_mut().find(|(name, _)| name == key), &node.content) {
            (Some((_, old @ Self { content: Content::Table(_), .. })), Content::Table(new))
                if depth > 0 =>
            {
                new.iter().for_each(|(key, node)| old.merge(key, node, depth - 1));
            }
            (Some((_, old)), _) => *old = node.clone(),
            (None, _) => entries.push((key.into(), node.clone())),
        }
    }
}

/// By hand, as `serde_json::Value` sorts members, and the first user is the one who sends.
impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(InOrder).map(|content| Self { at: None, content })
    }
}

struct InOrder;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Content, E> {
            Ok(Content::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for InOrder {
    type Value = Content;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Content::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Content::Table)
    }
}
