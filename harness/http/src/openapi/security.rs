//! Chooses the credentials that users send, and finds the operations that need none.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::description::{Description, items, members};
use super::operation::Operation;
use super::request::is_header_name;

/// How a security scheme is sent, the most preferred first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scheme {
    Bearer,
    Header(String),
    Basic,
    Cookie(String),
}

/// The schemes that a user sends together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Credentials(pub BTreeSet<Scheme>);

impl Credentials {
    /// Those that the most operations accept. `None` if no operation names any that a user can send.
    pub fn most_accepted(
        description: &Description,
        operations: &[Operation],
    ) -> Result<Option<Self>, String> {
        let mut counts = BTreeMap::<Self, usize>::new();
        for operation in operations {
            description.start_task()?;
            let accepted = requirements(description, operation).iter().map_while(|requirement| {
                description
                    .count_steps(1)
                    .ok()
                    .map(|()| Self::for_requirement(description, requirement))
            });
            for credentials in
                accepted.flatten().filter(|it| !it.0.is_empty()).collect::<BTreeSet<_>>()
            {
                *counts.entry(credentials).or_default() += 1;
            }
        }
        // Of equals, `max_by_key` takes the last.
        Ok(counts
            .into_iter()
            .rev()
            .max_by_key(|(_, count)| *count)
            .map(|(credentials, _)| credentials))
    }

    fn for_requirement(description: &Description, requirement: &Value) -> Option<Self> {
        members(requirement)
            .map(|(name, _)| scheme(description, name))
            .collect::<Option<_>>()
            .map(Self)
    }

    pub fn only(&self) -> Option<&Scheme> {
        self.0.first().filter(|_| self.0.len() == 1)
    }
}

/// `None` for what a contract's user cannot send, such as a key in the query or a client certificate.
fn scheme(description: &Description, name: &str) -> Option<Scheme> {
    let definition =
        description.resolve(&description.root["components"]["securitySchemes"][name]).ok()?;
    let name = definition["name"]
        .as_str()
        .filter(|it| description.count_bytes(it.len()).is_ok() && is_header_name(it));
    match (definition["type"].as_str()?, definition["in"].as_str()) {
        ("oauth2" | "openIdConnect", _) => Some(Scheme::Bearer),
        ("apiKey", Some("header")) => Some(Scheme::Header(name?.to_owned())),
        ("apiKey", Some("cookie")) => Some(Scheme::Cookie(name?.to_owned())),
        ("http", _) => match definition["scheme"].as_str()?.to_ascii_lowercase().as_str() {
            "bearer" => Some(Scheme::Bearer),
            "basic" => Some(Scheme::Basic),
            "digest" => None,
            _ => Some(Scheme::Header("Authorization".to_owned())),
        },
        _ => None,
    }
}

/// An operation accepts any one of these.
fn requirements<'a>(description: &'a Description, operation: &Operation<'a>) -> &'a [Value] {
    items(operation.definition.get("security").unwrap_or(&description.root["security"]))
}

/// Whether an operation works without credentials. Fails if it needs others than the users have.
pub fn is_public(
    description: &Description,
    operation: &Operation,
    sent: Option<&Credentials>,
) -> Result<bool, String> {
    let requirements = requirements(description, operation);
    description.count_steps(requirements.len())?;
    if requirements.is_empty()
        || requirements.iter().any(|requirement| members(requirement).next().is_none())
    {
        return Ok(true);
    }
    let mut accepted =
        requirements.iter().filter_map(|it| Credentials::for_requirement(description, it));
    if accepted.any(|accepted| sent.is_some_and(|sent| accepted.0.is_subset(&sent.0))) {
        return Ok(false);
    }
    let names = members(&requirements[0]).map(|(name, _)| name).collect::<Vec<_>>().join("` and `");
    description.count_bytes(names.len())?;
    Err(match sent {
        Some(_) => format!("it needs `{names}`, and the users have other credentials"),
        None => {
            format!("it needs `{names}`, and a user can send only a token, a password or headers")
        }
    })
}
