//! RFC 6901 pointers. Where a name is repeated, they reach its last occurrence.

use std::borrow::Cow;
use std::fmt;

use super::{Json, Members, Text};

#[derive(Debug)]
pub struct PointerError(pub String);

impl fmt::Display for PointerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the document has nothing at `{}`", self.0)
    }
}

impl Json {
    pub fn get(&self, pointer: &str) -> Option<&Json> {
        tokens(pointer)?.try_fold(self, |node, token| match node {
            Json::Array(items) => items.get(token.parse::<usize>().ok()?),
            _ => node.member(&token),
        })
    }

    /// Replaces or adds a value, creating the objects above it. The index `-` appends to an array.
    pub fn set(&mut self, pointer: &str, value: Json) -> Result<(), PointerError> {
        let slot = tokens(pointer).and_then(|mut tokens| {
            tokens.try_fold(self, |node, token| {
                let empty = Json::Object(Vec::new());
                match node {
                    Json::Array(items) if token == "-" => {
                        items.push(empty);
                        return node.child_mut(&(node.as_array()?.len() - 1).to_string());
                    }
                    Json::Object(members) if position(members, &token).is_none() => {
                        members.push((token.as_ref().into(), empty));
                    }
                    _ => {}
                }
                node.child_mut(&token)
            })
        });
        *slot.ok_or_else(|| PointerError(pointer.to_owned()))? = value;
        Ok(())
    }

    pub fn remove(&mut self, pointer: &str) -> Result<Json, PointerError> {
        let removed = self.parent_mut(pointer).and_then(|(parent, token)| match parent {
            Json::Array(items) => token
                .parse()
                .ok()
                .filter(|&index| index < items.len())
                .map(|index| items.remove(index)),
            Json::Object(members) => position(members, &token).map(|index| members.remove(index).1),
            _ => None,
        });
        removed.ok_or_else(|| PointerError(pointer.to_owned()))
    }

    /// The members of the object that holds `pointer`, and the position of that member.
    pub fn siblings_mut(&mut self, pointer: &str) -> Result<(&mut Members, usize), PointerError> {
        let found = self.parent_mut(pointer).and_then(|(parent, token)| match parent {
            Json::Object(members) => position(members, &token).map(|index| (members, index)),
            _ => None,
        });
        found.ok_or_else(|| PointerError(pointer.to_owned()))
    }

    fn parent_mut<'p>(&mut self, pointer: &'p str) -> Option<(&mut Json, Cow<'p, str>)> {
        let mut tokens = tokens(pointer)?;
        let last = tokens.next_back()?;
        Some((tokens.try_fold(self, |node, token| node.child_mut(&token))?, last))
    }

    fn child_mut(&mut self, token: &str) -> Option<&mut Json> {
        match self {
            Json::Array(items) => items.get_mut(token.parse::<usize>().ok()?),
            Json::Object(members) => position(members, token).map(|index| &mut members[index].1),
            _ => None,
        }
    }
}

fn position(members: &[(Text, Json)], name: &str) -> Option<usize> {
    members.iter().rposition(|(key, _)| key.as_str() == Some(name))
}

fn tokens(pointer: &str) -> Option<impl DoubleEndedIterator<Item = Cow<'_, str>>> {
    let mut parts = pointer.split('/');
    (parts.next() == Some("")).then(|| {
        parts.map(|token| match token.contains('~') {
            true => token.replace("~1", "/").replace("~0", "~").into(),
            false => token.into(),
        })
    })
}
