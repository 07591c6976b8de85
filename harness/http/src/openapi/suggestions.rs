//! Proposes the checks that a description cannot show: `alike`, `idempotency`, `rate_limit`, `unique` and `state`.

use serde_json::Value;

use super::Route;
use super::description::{Description, members};
use super::errors::Codes;
use super::example::Examples;
use super::operation::slots;
use super::scalar::Variant;
use super::schema::Schema;
use super::toml_text::{Line, inline, key};

/// Every `state` path is read around every refusal, and every rate limit is waited out, so a few are enough.
const MAX_STATE_PATHS: usize = 5;
const MAX_RATE_LIMITS: usize = 3;
const MAX_MEMBERS_TRIED: usize = 16;

/// A change needs its long form for a member with one of these names.
const RESERVED_WORDS: [&str; 7] = ["path", "query", "json", "form", "headers", "without", "user"];
const ACCOUNT_NAMES: [&str; 5] = ["username", "email", "login", "user", "name"];

/// The lines to add to each route, in the order of `routes`. They name only statuses that are in `codes`.
pub fn for_routes<'a>(
    description: &'a Description,
    routes: &[Route<'a>],
    codes: &Codes,
) -> Result<Vec<Vec<Line>>, String> {
    let mut all = Vec::new();
    let mut rate_limits = 0;
    // If the description declares none, one route shows how the key is written.
    let mut needs_idempotency_sample =
        routes.iter().all(|route| route.request.idempotency_header.is_none());
    let rate_limit_sample = if routes.iter().any(|route| route.operation.declares("429")) {
        None
    } else {
        routes.iter().position(is_plain_get)
    };
    for (index, route) in routes.iter().enumerate() {
        description.start_task()?;
        let mut lines = Vec::new();
        if codes.contains_key(&404) {
            lines.extend(hidden_resource(description, route).into_iter().flatten());
        }
        let is_login = login_members(route).is_some();
        let creates = route.operation.method == "POST" && !is_login;
        if is_login && !route.public {
            // Generators tend to give a login the security of the whole API.
            lines.push(
                Line::suggestion("public = true").note("if logging in needs no other credentials"),
            );
        }
        lines.extend(login(description, route, codes));
        lines.extend(unique(route).filter(|_| creates));
        if let Some((header, is_required)) = route.request.idempotency_header {
            let line = idempotency(header, changed_body(description, route).as_deref());
            lines.push(line.suggested_if(!is_required));
        } else if needs_idempotency_sample
            && creates
            && let Some(changed) = changed_body(description, route)
        {
            needs_idempotency_sample = false;
            lines.push(
                idempotency("Idempotency-Key", Some(&changed))
                    .note("on each route that takes such a key"),
            );
        }
        if (route.operation.declares("429") && rate_limits < MAX_RATE_LIMITS)
            || rate_limit_sample == Some(index)
        {
            rate_limits += 1;
            lines.push(
                Line::suggestion("rate_limit = 10").note("if about that many calls reach 429"),
            );
        }
        all.push(lines);
    }
    Ok(all)
}

/// Paths that can be read as they stand, and that some route writes to. Failing that, the first that can be read.
pub fn state(routes: &[Route]) -> Vec<Value> {
    let readable =
        || routes.iter().filter(|route| is_plain_get(route)).map(|route| route.path.as_str());
    let is_written = |path: &&str| {
        let mut writes = routes
            .iter()
            .filter(|route| !matches!(route.operation.method, "GET" | "HEAD" | "OPTIONS"));
        let items = format!("{}/{{", path.trim_end_matches('/'));
        writes.any(|route| route.path == *path || route.path.starts_with(&items))
    };
    let written: Vec<_> =
        readable().filter(is_written).take(MAX_STATE_PATHS).map(Value::from).collect();
    if written.is_empty() { readable().take(1).map(Value::from).collect() } else { written }
}

fn is_plain_get(route: &Route) -> bool {
    route.operation.method == "GET" && route.request.parts.is_empty()
}

/// Another user's resource should look like one that does not exist.
fn hidden_resource<'a>(description: &'a Description, route: &Route<'a>) -> Option<[Line; 2]> {
    let path =
        route.request.part("path").filter(|_| route.operation.method == "GET" && !route.public)?;
    let slot = slots(route.operation.path)?.pop().filter(|slot| path.to_replace.contains(*slot))?;
    // What lies below a resource is hidden with it.
    route.path.rsplit('/').find(|segment| !segment.is_empty()).filter(|last| last.contains('{'))?;
    let [other, missing] =
        [Variant::Other, Variant::Missing].map(|it| route.request.slot(description, slot, it).ok());
    let (other, missing) = (other?, missing?);
    if other == missing || [&other, &missing].contains(&&path.value[slot]) {
        return None;
    }
    let [other, missing] = [other, missing].map(|value| assignment(route, "path", slot, &value));
    Some([
        Line::suggestion(format!("works_for.ben = {{ {other} }}")),
        Line::suggestion(format!("alike.404 = [{{ {other} }}, {{ {missing} }}]"))
            .note("ben's, and nobody's"),
    ])
}

/// The members for the account and its password, if the route looks like a login.
pub fn login_members<'a>(route: &'a Route) -> Option<[&'a str; 2]> {
    let body = route.request.body().filter(|_| route.operation.method == "POST")?;
    let last_segment =
        route.path.rsplit('/').find(|segment| !segment.is_empty())?.to_ascii_lowercase();
    let words = ["login", "signin", "sign-in", "sign_in", "token", "session", "auth"];
    words.into_iter().find(|word| last_segment.contains(word))?;
    let named = |wanted: &str| {
        members(&body.value).map(|(name, _)| name).find(|it| it.eq_ignore_ascii_case(wanted))
    };
    Some([ACCOUNT_NAMES.into_iter().find_map(named)?, named("password")?])
}

/// A wrong password should look like an unknown account.
fn login<'a>(description: &'a Description, route: &Route<'a>, codes: &Codes) -> Option<Line> {
    let [account, password] =
        login_members(route)?.map(|name| member_change(description, route, name, Variant::Missing));
    let (account, password) = (account?, password?);
    let declared =
        [401, 400, 403].into_iter().filter(|status| route.operation.declares(&status.to_string()));
    let status = declared.chain([401]).find(|status| codes.contains_key(status))?;
    let changes = format!("[{{ {password} }}, {{ {account}, {password} }}]");
    Some(
        Line::suggestion(format!("alike.{status} = {changes}"))
            .note("under the status that a wrong password gets"),
    )
}

fn unique(route: &Route) -> Option<Line> {
    let is_unique = |name: &str| match name.to_ascii_lowercase().as_str() {
        "username" | "email" | "login" | "slug" => true,
        "name" | "title" => route.operation.declares("409"),
        _ => false,
    };
    let texts = members(&route.request.body()?.value).filter(|(_, value)| value.is_string());
    let names: Vec<_> = texts
        .map(|(name, _)| name)
        .filter(|name| is_unique(name) && is_in_one_place(route, name))
        .collect();
    let line = Line::suggestion(format!("unique = {}", inline(&names.clone().into())));
    (!names.is_empty()).then(|| line.note("if a second request with the same value is refused"))
}

fn idempotency(header: &str, changed: Option<&str>) -> Line {
    let changed = changed.map(|changed| format!(", changed = {{ {changed} }}")).unwrap_or_default();
    Line::suggestion(format!("idempotency = {{ header = {}{changed} }}", inline(&header.into())))
}

/// A change to the body that should be as valid as the original.
fn changed_body<'a>(description: &'a Description, route: &Route<'a>) -> Option<String> {
    let body = route.request.body()?;
    let names =
        members(&body.value).map(|(name, _)| name).filter(|name| !body.to_replace.contains(*name));
    names
        .take(MAX_MEMBERS_TRIED)
        .find_map(|name| member_change(description, route, name, Variant::Other))
}

/// Gives a scalar member of the body another value.
fn member_change<'a>(
    description: &'a Description,
    route: &Route<'a>,
    name: &str,
    variant: Variant,
) -> Option<String> {
    let body = route.request.body()?;
    let current = &body.value[name];
    let fits = |value: &Value| {
        let is_scalar = !value.is_array() && !value.is_object();
        is_scalar
            && value != current
            && std::mem::discriminant(value) == std::mem::discriminant(current)
    };
    let value = Schema::new(description, route.request.body_schema).and_then(|schema| {
        schema.find_alternative(&mut |schema| {
            Ok(Examples::new(description, variant)
                .value(name, &schema.property(name)?, &[])?
                .filter(fits))
        })
    });
    Some(assignment(route, body.key, name, &value.ok()??))
}

fn is_in_one_place(route: &Route, name: &str) -> bool {
    route.request.parts.iter().filter(|part| part.value.get(name).is_some()).count() == 1
}

/// One entry of a change, in the short form where that has only one meaning.
fn assignment(route: &Route, part: &str, name: &str, value: &Value) -> String {
    let prefix = if is_in_one_place(route, name) && !RESERVED_WORDS.contains(&name) {
        String::new()
    } else {
        format!("{part}.")
    };
    format!("{prefix}{} = {}", key(name), inline(value))
}
