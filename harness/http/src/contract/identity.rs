//! What a report's digest covers of a contract: all that it says, but no address or secret value.

use serde_json::{Map, Value, json};

use super::source::{Source, names_a_credential};
use super::{Contract, is_route};

pub fn of(contract: &Contract) -> String {
    let literals = contract.sources().filter_map(|(source, _)| match source {
        Source::Text(text) if !text.is_empty() => Some(text.as_str()),
        _ => None,
    });
    // The password of a `basic` login may also stand in a request.
    let secrets: Vec<_> = literals
        .flat_map(|text| [text, text.split_once(':').map_or(text, |(_, password)| password)])
        .filter(|secret| !secret.is_empty())
        .collect();
    let mut terms = Map::new();
    for (key, node) in contract.tree.table("").unwrap_or_default() {
        if is_route(key) {
            terms.insert(key.clone(), masked(node.to_json(), &secrets));
        } else if ["base", "code", "codes", "members", "packs", "state"].contains(&key.as_str()) {
            terms.insert(key.clone(), node.to_json());
        }
    }
    let user = |user: &super::User| {
        let credentials = user.credentials.iter();
        let kinds: Vec<_> =
            credentials.map(|one| format!("{} {:?}", one.header, one.scheme)).collect();
        json!([user.name, kinds])
    };
    terms.insert("users".into(), contract.users.iter().map(user).collect());
    terms.insert("secrets".into(), contract.secrets.len().into());
    let mut terms = Value::from(terms);
    terms.sort_all_objects();
    terms.to_string()
}

/// Without these secrets, and without what its name shows to be a credential.
pub fn masked(value: Value, secrets: &[&str]) -> Value {
    // A short secret may be a part of any text by chance.
    let holds =
        |text: &str, secret: &str| text == secret || secret.len() >= 12 && text.contains(secret);
    match value {
        Value::String(text) if secrets.iter().any(|secret| holds(&text, secret)) => Value::Null,
        Value::Array(items) => items.into_iter().map(|item| masked(item, secrets)).collect(),
        Value::Object(members) => {
            let member = |(name, value): (String, Value)| {
                // A class may be called `bad_password` too, and holds changes.
                let is_secret =
                    names_a_credential(&name) && (value.is_string() || value.is_number());
                (name, if is_secret { Value::Null } else { masked(value, secrets) })
            };
            Value::Object(members.into_iter().map(member).collect())
        }
        other => other,
    }
}
