//! Drafts a contract from an OpenAPI description.
//!
//! A wrong line in a contract fails a correct API. So the draft states only what the description shows, and
//! offers the rest as suggestions: comments that are valid once their `#` is removed.

mod description;
mod errors;
mod example;
mod operation;
mod pattern;
mod request;
mod scalar;
mod schema;
mod security;
mod suggestions;
#[cfg(test)]
mod tests;
mod toml_text;
mod write;

use std::collections::BTreeSet;

use description::Description;
use errors::Errors;
use operation::Operation;
use request::Request;
use security::Credentials;

const MAX_ROUTES: usize = 2_000;
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_FILE_BYTES: usize = 32 << 20;

/// A contract for its author to finish.
#[derive(Debug)]
pub struct Draft {
    /// The text of a `wirefault.toml`.
    pub contract: String,
    /// How many routes it has.
    pub routes: usize,
    /// Each operation that got no route, with the reason, on one printable line.
    pub left_out: Vec<String>,
}

/// An operation that the contract can express.
struct Route<'a> {
    operation: &'a Operation<'a>,
    /// Relative to the contract's `base`.
    path: String,
    public: bool,
    request: Request<'a>,
}

/// Drafts a contract from the text of an OpenAPI 3.0 or 3.1 description, in JSON or YAML.
///
/// # Errors
///
/// Names the cause if the text is no such description, is past a limit, or gives no route.
pub fn draft(description: &str) -> Result<Draft, String> {
    // A message may quote the description, and is shown in a terminal.
    Description::parse(description)
        .and_then(|parsed| draft_from(&parsed))
        .map_err(|cause| toml_text::printable(&cause))
}

fn draft_from(description: &Description) -> Result<Draft, String> {
    let mut left_out = Vec::new();
    let operations = operation::all(description, &mut left_out)?;
    let base = operation::common_base(&operations);
    let credentials = Credentials::most_accepted(description, &operations)?;

    let mut routes = Vec::new();
    let mut drafted = BTreeSet::new();
    for operation in &operations {
        description.start_task()?;
        let route = route(description, operation, base, credentials.as_ref()).and_then(|route| {
            let is_new =
                drafted.insert((operation.method, route.path.replace('{', ":").replace('}', "")));
            if is_new { Ok(route) } else { Err("another operation has the same route".to_owned()) }
        });
        match route {
            Ok(route) => routes.push(route),
            Err(reason) => {
                left_out.push(format!("{} {}: {reason}", operation.method, operation.path))
            }
        }
    }
    if routes.is_empty() {
        return Err(match left_out.first() {
            Some(first) => format!("every operation had to be left out, such as {first}"),
            None => "the description has no operations under `paths`".to_owned(),
        });
    }

    let left_out: Vec<String> = left_out.iter().map(|line| toml_text::printable(line)).collect();
    let errors = Errors::described(description, &routes)?;
    let suggestions = suggestions::for_routes(description, &routes, &errors.codes.value)?;
    let contract =
        write::contract(base, credentials.as_ref(), &errors, &routes, &suggestions, &left_out);
    if contract.len() > MAX_FILE_BYTES {
        return Err("the contract would be larger than the limit of 32 MiB".to_owned());
    }
    Ok(Draft { contract, routes: routes.len(), left_out })
}

/// Fails with the reason to leave the operation out.
fn route<'a>(
    description: &'a Description,
    operation: &'a Operation<'a>,
    base: &str,
    credentials: Option<&Credentials>,
) -> Result<Route<'a>, String> {
    // A contract does not put `base` before a path that starts with it, so such a route is written in full.
    let repeats_base = operation
        .path
        .strip_prefix(base)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    let prefix = if repeats_base || operation.base != base { &operation.base } else { "" };
    let path = format!("{prefix}{}", operation.path);
    let public = security::is_public(description, operation, credentials)?;
    Ok(Route { operation, path, public, request: Request::working(description, operation)? })
}
