//! Lays out the draft.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Route;
use super::description::{items, members};
use super::errors::{Errors, Setting};
use super::request::Part;
use super::security::{Credentials, Scheme};
use super::suggestions;
use super::toml_text::{Line, inline, key};

/// A longer table is written with a line for each member.
const MAX_INLINE_WIDTH: usize = 100;

const HEAD: &str = r#"# Drafted from an OpenAPI description. Each route is one request that should work.
# Replace the values that are marked as made up, and any other that your API refuses.
# Then uncomment the suggestions that hold for it.
format = 1
suite = "http"
out = "wirefault-report"

# Either let wirefault start the API, with both of these lines:
# command = ["./server", "--port", "${PORT}"]
# port = { env = "PORT" }    # a free port; or a fixed one, such as 8000
# Or give the URL of one that is running:
# url = "http://127.0.0.1:8000"
"#;

pub fn contract(
    base: &str,
    credentials: Option<&Credentials>,
    errors: &Errors,
    routes: &[Route],
    suggestions: &[Vec<Line>],
    left_out: &[String],
) -> String {
    let mut sections = vec![HEAD.to_owned()];
    sections.push(section(&api_settings(base, credentials, errors, routes)));
    sections.push(section(&codes(errors)));
    sections.push(section(&users(credentials)));
    for (route, suggestions) in routes.iter().zip(suggestions) {
        sections.push(section(&request(route, credentials.is_some())) + &section(suggestions));
    }
    if !left_out.is_empty() {
        sections
            .push(left_out.iter().map(|operation| format!("# Left out: {operation}\n")).collect());
    }
    sections.join("\n")
}

fn section(lines: &[Line]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn api_settings(
    base: &str,
    credentials: Option<&Credentials>,
    errors: &Errors,
    routes: &[Route],
) -> Vec<Line> {
    let setting = |name: &str, value: Value, is_shown: bool, condition: &str| {
        let text = format!("{name} = {}", inline(&value));
        if is_shown { Line::setting(text) } else { Line::suggestion(text).note(condition) }
    };
    let mut lines = Vec::new();
    if !base.is_empty() {
        lines.push(Line::setting(format!("base = {}", inline(&base.into()))));
    }

    let is_bearer = credentials.and_then(Credentials::only) == Some(&Scheme::Bearer);
    let condition = "if every error follows RFC 9457";
    match (errors.problem_details.as_ref().map(|it| it.is_shown), is_bearer) {
        (Some(true), true) => lines.push(Line::setting(r#"packs = ["problem-details", "bearer"]"#)),
        (None, true) => lines.push(Line::setting(r#"packs = ["bearer"]"#)),
        (Some(false), true) => lines.extend([
            Line::setting(r#"packs = ["bearer","#),
            Line::suggestion(r#"         "problem-details","#).note(condition),
            Line::setting("]"),
        ]),
        (shown, false) => {
            lines.push(setting("packs", json!(["problem-details"]), shown == Some(true), condition))
        }
    }

    let (code, is_shown) =
        errors.code.as_ref().map_or(("/code", false), |code| (code.value, code.is_shown));
    lines.push(setting("code", code.into(), is_shown, "if every error has a stable code there"));
    lines.push(match &errors.members {
        Some(it) => {
            setting("members", it.value.clone().into(), it.is_shown, "if every error has these")
        }
        None => setting("members", json!([]), false, "if every error is a JSON object"),
    });
    let state = suggestions::state(routes);
    if !state.is_empty() {
        lines.push(setting(
            "state",
            state.into(),
            false,
            "a refused request must not change these",
        ));
    }
    lines
}

fn codes(errors: &Errors) -> Vec<Line> {
    let Setting { value: by_status, is_shown } = &errors.codes;
    let header = if *is_shown {
        Line::setting("[codes]").note("any other status or code fails")
    } else {
        Line::suggestion("[codes]")
            .note("needs `code`; list every code under its status, as any other fails")
    };
    let line = |(status, codes): (&u16, &Vec<Value>)| {
        let line = Line::setting(format!("{status} = {}", inline(&codes.clone().into())))
            .suggested_if(!is_shown);
        if errors.made_up_statuses.contains(status) { line.note("made up") } else { line }
    };
    std::iter::once(header).chain(by_status.iter().map(line)).collect()
}

fn users(credentials: Option<&Credentials>) -> Vec<Line> {
    let other_user = "another user, who must not see what is ada's";
    match credentials {
        Some(credentials) => {
            vec![
                Line::setting("[users]"),
                user("ada", credentials),
                user("ben", credentials).suggested_if(true).note(other_user),
            ]
        }
        None => vec![
            Line::suggestion("[users]")
                .note("if the API needs credentials; routes that need none take `public = true`"),
            user("ada", &Credentials([Scheme::Bearer].into())).suggested_if(true),
        ],
    }
}

fn user(name: &str, credentials: &Credentials) -> Line {
    let from_env = |what: &str| {
        let variable = format!("{name}_{what}")
            .to_ascii_uppercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        json!({ "env": variable })
    };
    match credentials.only() {
        Some(Scheme::Bearer) => {
            return Line::setting(format!("{name}.bearer = {}", inline(&from_env("token"))));
        }
        Some(Scheme::Basic) => {
            return Line::setting(format!("{name}.basic = {}", inline(&from_env("login"))))
                .note("name:password");
        }
        _ => {}
    }
    let header = |scheme: &Scheme| match scheme {
        Scheme::Bearer | Scheme::Basic => "Authorization".to_owned(),
        Scheme::Header(header) => header.clone(),
        Scheme::Cookie(_) => "Cookie".to_owned(),
    };
    // Two schemes may use one header, and spell it differently.
    let headers: BTreeMap<_, _> =
        credentials.0.iter().map(header).map(|it| (it.to_ascii_lowercase(), it)).collect();
    let headers = headers.values().map(|header| (header, from_env(header))).collect();
    let cookie = credentials.0.iter().find_map(|scheme| match scheme {
        Scheme::Cookie(name) => Some(format!(", such as {name}=...")),
        _ => None,
    });
    let note = format!("the header's whole value{}", cookie.unwrap_or_default());
    Line::setting(format!("{name}.headers = {}", inline(&headers))).note(&note)
}

fn request(route: &Route, has_users: bool) -> Vec<Line> {
    let mut lines = vec![Line::setting(format!(
        "[{}]",
        key(&format!("{} {}", route.operation.method, route.path))
    ))];
    if route.public && has_users {
        lines.push(Line::setting("public = true"));
    }
    for part in &route.request.parts {
        let mut to_replace: BTreeSet<&str> = part.to_replace.iter().map(String::as_str).collect();
        if matches!(part.key, "json" | "form") {
            to_replace.extend(suggestions::login_members(route).into_iter().flatten());
        }
        lines.extend(part_lines(part, &to_replace));
    }
    lines
}

fn part_lines(part: &Part, to_replace: &BTreeSet<&str>) -> Vec<Line> {
    let line = |name: &str, value: &Value, mut used: BTreeSet<&str>| {
        used.retain(|name| to_replace.contains(name));
        let names = Vec::from_iter(used).join(", ");
        let line = Line::setting(format!("{name} = {}", inline(value)));
        if names.is_empty() { line } else { line.note(&format!("made up: replace {names}")) }
    };
    if part.key == "path"
        || inline(&part.value).len() <= MAX_INLINE_WIDTH
        || !part.value.is_object()
    {
        return vec![line(part.key, &part.value, names_in(part.key, &part.value))];
    }
    members(&part.value)
        .map(|(name, it)| line(&format!("{}.{}", part.key, key(name)), it, names_in(name, it)))
        .collect()
}

/// `name`, and every name within its value. A field such as `items[0][id]` counts as each of its pieces too.
fn names_in<'a>(name: &'a str, value: &'a Value) -> BTreeSet<&'a str> {
    let mut names: BTreeSet<_> =
        name.split(['[', ']']).chain([name]).filter(|name| !name.is_empty()).collect();
    names.extend(members(value).flat_map(|(name, member)| names_in(name, member)));
    names.extend(items(value).iter().flat_map(|item| names_in("", item)));
    names
}
