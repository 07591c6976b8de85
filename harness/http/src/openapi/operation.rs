//! Finds a description's operations, and the path prefix under which each is served.

use serde_json::Value;

use super::MAX_ROUTES;
use super::description::{Description, items, members, plain_text};

/// In the order of the draft.
const METHODS: [&str; 8] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"];

pub struct Operation<'a> {
    pub method: &'static str,
    /// The path of its server's URL, with no `/` at the end.
    pub base: String,
    pub path: &'a str,
    pub path_item: &'a Value,
    pub definition: &'a Value,
}

impl Operation<'_> {
    pub fn declares(&self, status: &str) -> bool {
        self.definition["responses"].get(status).is_some()
    }
}

/// Adds to `left_out` the operations that no route can name.
pub fn all<'a>(
    description: &'a Description,
    left_out: &mut Vec<String>,
) -> Result<Vec<Operation<'a>>, String> {
    let mut operations = Vec::new();
    for (path, path_item) in
        members(&description.root["paths"]).filter(|(path, _)| !path.starts_with("x-"))
    {
        description.start_task()?;
        let path_item = match description.resolve(path_item) {
            Ok(path_item) => path_item,
            Err(reason) => {
                left_out.push(format!("{path}: {reason}"));
                continue;
            }
        };
        for method in METHODS {
            let Some(definition) = path_item.get(method.to_ascii_lowercase()) else { continue };
            match operation(description, method, path, path_item, definition) {
                Ok(operation) => operations.push(operation),
                Err(reason) => left_out.push(format!("{method} {path}: {reason}")),
            }
        }
        if operations.len() > MAX_ROUTES {
            return Err(format!(
                "the description has more operations than the limit of {MAX_ROUTES} routes"
            ));
        }
    }
    Ok(operations)
}

fn operation<'a>(
    description: &'a Description,
    method: &'static str,
    path: &'a str,
    path_item: &'a Value,
    definition: &'a Value,
) -> Result<Operation<'a>, String> {
    if method == "TRACE" {
        return Err("a route cannot have this method".to_owned());
    }
    if slots(path).is_none() {
        return Err("a route cannot have this path".to_owned());
    }
    let definition = description.resolve(definition)?;
    let server = [definition, path_item, &description.root]
        .into_iter()
        .find_map(|it| items(&it["servers"]).first());
    let base =
        server.map(|server| server_path(description, server)).transpose()?.unwrap_or_default();
    Ok(Operation { method, base, path, path_item, definition })
}

/// The prefix that all operations share. If they differ, each route carries its own.
pub fn common_base<'a>(operations: &'a [Operation]) -> &'a str {
    let first = operations.first().map_or("", |operation| &operation.base);
    if operations.iter().all(|operation| operation.base == first) { first } else { "" }
}

/// The names of a path's slots, or `None` if a contract cannot hold the path.
pub fn slots(path: &str) -> Option<Vec<&str>> {
    let is_forbidden =
        |c: char| matches!(c, '?' | '#' | '\\') || c.is_whitespace() || c.is_control();
    let is_dots =
        |segment: &str| matches!(&*segment.to_ascii_lowercase().replace("%2e", "."), "." | "..");
    if !path.starts_with('/') || path.contains(is_forbidden) || path.split('/').any(is_dots) {
        return None;
    }
    let mut pieces = path.split('{');
    pieces.next().filter(|text| !text.contains('}'))?;
    pieces
        .map(|piece| {
            let (name, text) = piece.split_once('}')?;
            (!name.is_empty() && !name.contains('/') && !text.contains('}')).then_some(name)
        })
        .collect()
}

/// The path of a server's URL. Its host is dropped: the user alone says where requests go.
fn server_path(description: &Description, server: &Value) -> Result<String, String> {
    let mut url = server["url"].as_str().unwrap_or_default().to_owned();
    description.count_bytes(url.len())?;
    for (name, variable) in members(&server["variables"]) {
        let (slot, default) = (format!("{{{name}}}"), plain_text(&variable["default"]));
        description.count_bytes(url.len() + default.len() * url.matches(&slot).count().max(1))?;
        url = url.replace(&slot, &default);
    }
    let (starts_with_host, rest) = match url.split_once("//") {
        Some((scheme, rest)) if !scheme.contains('/') => (true, rest),
        // `localhost:8000/v1` and `{{baseUrl}}/v1` are relative URLs by the letter only.
        _ => (
            url.split('/').next().is_some_and(|first| first.contains(['.', ':', '{'])),
            url.as_str(),
        ),
    };
    let segments =
        rest.split('/').skip(starts_with_host.into()).filter(|segment| !segment.is_empty());
    let path: String = segments.flat_map(|segment| ["/", segment]).collect();
    if path.is_empty() || slots(&path).is_some_and(|slots| slots.is_empty()) {
        Ok(path)
    } else {
        Err(format!("its server's path `{path}` cannot be a `base`"))
    }
}
