//! What the contract says of every error: its code, its status and its members.

use std::collections::BTreeMap;

use super::change::as_text;
use super::tree::{Node, Parsed};

#[derive(Debug, Default)]
pub struct Envelope {
    /// A JSON Pointer to an error's code.
    pub code: Option<String>,
    /// The closed list. A status with no code listed is that of errors without one.
    pub codes: Option<BTreeMap<u16, Vec<String>>>,
    pub members: Option<Vec<String>>,
    pub is_problem_details: bool,
}

/// What a declared change must get.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Class {
    Code(String),
    Status(u16),
}

impl std::fmt::Display for Class {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => code.fmt(formatter),
            Self::Status(status) => status.fmt(formatter),
        }
    }
}

impl Envelope {
    pub fn parse(root: &Node, is_problem_details: bool) -> Parsed<Self> {
        let code = root.read("code", |node| match node.text("`code`")? {
            pointer if pointer.starts_with('/') => Ok(Some(pointer.to_owned())),
            name => Err(node.mistake(format!("`code` is a JSON Pointer, such as \"/{name}\""))),
        })?;
        let codes = root.read("codes", |table| {
            let entries = table.table("`codes`")?.iter();
            let each = entries.map(|(status, node)| codes_of(status, node, code.is_some()));
            each.collect::<Parsed<_>>().map(Some)
        })?;
        let members = root.read("members", |node| {
            Ok(Some(node.texts("`members`")?.into_iter().map(|(name, _)| name.into()).collect()))
        })?;
        Ok(Self { code, codes, members, is_problem_details })
    }

    /// Whether an error must be a JSON object.
    pub fn is_json(&self) -> bool {
        self.code.is_some() || self.members.is_some() || self.is_problem_details
    }

    /// The statuses under which `code` is listed.
    pub fn statuses_of(&self, code: &str) -> Vec<u16> {
        let listed = self.codes.iter().flatten();
        let with_code = listed.filter(|(_, codes)| codes.iter().any(|own| own == code));
        with_code.map(|(status, _)| *status).collect()
    }

    /// The class that `fails.NAME` or `alike.NAME` names.
    pub fn class(&self, name: &str, node: &Node, may_succeed: bool) -> Parsed<Class> {
        if !self.statuses_of(name).is_empty() {
            return Ok(Class::Code(name.into()));
        }
        match (name.parse::<u16>(), &self.codes) {
            (Ok(200..300), _) if !may_succeed => {
                Err(node.mistake(format!("{name} is a success, so it is no class of `fails`")))
            }
            (Ok(status @ 400..600), Some(codes)) if !codes.contains_key(&status) => {
                Err(node.mistake(format!("the status {status} is not in `[codes]`")))
            }
            (Ok(status @ 200..600), _) => Ok(Class::Status(status)),
            _ if self.code.is_none() => Err(node.mistake(format!(
                "`{name}` is not a status. To name a class by its code, say where codes stand: code = \"/code\""
            ))),
            (_, Some(codes)) => {
                node.known("code", name, codes.values().flatten().map(String::as_str))?;
                Ok(Class::Code(name.into()))
            }
            (_, None) => Ok(Class::Code(name.into())),
        }
    }
}

fn codes_of(status: &str, node: &Node, has_pointer: bool) -> Parsed<(u16, Vec<String>)> {
    let number = status.parse().ok().filter(|status| (400..600).contains(status));
    let number = number.ok_or_else(|| {
        node.mistake(format!(
            "`{status}` is not a status from 400 to 599. Other keys must stand above `[codes]`"
        ))
    })?;
    let code = |node: &Node| match node.scalar() {
        _ if !has_pointer => Err(node.mistake("say where codes stand, as in code = \"/code\"")),
        Some(code) if code.is_string() || code.is_i64() => Ok(as_text(code)),
        _ => Err(node.mistake("a code is text or a whole number")),
    };
    Ok((number, node.list(&format!("`{status}`"))?.iter().map(code).collect::<Parsed<_>>()?))
}
