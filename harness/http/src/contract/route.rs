//! A route: one request that works, and what the contract says of changes to it.

use serde_json::Value;

use super::change::{Change, Names, Part, Place, Values};
use super::source::names_a_password;
use super::tree::{Content, Node, Parsed};
use super::{Class, Envelope};

pub const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
pub const KEYS: [&str; 12] = [
    "path",
    "query",
    "headers",
    "json",
    "form",
    "public",
    "fails",
    "alike",
    "works_for",
    "idempotency",
    "rate_limit",
    "unique",
];
const LARGEST_BODY_MIB: usize = 1;
const MOST_CHANGES: usize = 32;
const HIGHEST_RATE_LIMIT: u64 = 10_000;

#[derive(Debug, Default)]
pub struct Route {
    /// As the file has it, such as `GET /notes/{id}`.
    pub key: String,
    pub at: Option<usize>,
    pub method: &'static str,
    /// The path with its slots, and with `base` before it.
    pub template: String,
    pub slots: Vec<String>,
    pub working: Values,
    pub is_public: bool,
    pub fails: Vec<Declared>,
    pub alike: Vec<Declared>,
    /// Each change names its user.
    pub works_for: Vec<(Change, Option<usize>)>,
    pub idempotency: Option<Idempotency>,
    pub rate_limit: Option<(u64, Option<usize>)>,
    /// Values that get a fresh suffix in each request.
    pub unique: Vec<Place>,
}

/// Changes that must each get one class.
#[derive(Debug)]
pub struct Declared {
    pub class: Class,
    pub at: Option<usize>,
    pub changes: Vec<Change>,
}

#[derive(Debug)]
pub struct Idempotency {
    pub header: String,
    pub changed: Option<Change>,
    pub at: Option<usize>,
}

/// What a route takes from the rest of the contract.
pub struct Context<'a> {
    pub base: &'a str,
    pub envelope: &'a Envelope,
    pub credential_headers: &'a [String],
}

impl Route {
    /// A GET that the contract does not list as a route. `target` may have a query.
    pub fn get(target: String, at: Option<usize>) -> Self {
        Self {
            key: format!("GET {target}"),
            at,
            method: "GET",
            template: target,
            ..Self::default()
        }
    }

    pub fn parse(key: &str, node: &Node, context: &Context) -> Parsed<Self> {
        let (method, path) = key.split_once(' ').unwrap_or(("", key));
        node.known("method", method, METHODS)?;
        let slots =
            slots_of(path).map_err(|problem| node.mistake(format!("`{key}`: {problem}")))?;
        node.table_of(&format!("`{key}`"), &KEYS)?;
        let working = Values::parse(node)?;
        for (slot, node) in node.get("path").map_or(Ok(&[][..]), |path| path.table("`path`"))? {
            node.known("slot", slot, slots.iter().map(String::as_str))?;
        }
        let header = node.read("idempotency", |node| idempotency_header(node).map(Some))?;
        let implied = [context.credential_headers, header.as_slice()].concat();
        let names = Names { working: &working, slots: &slots, implied_headers: &implied };
        let change = |node: &Node| {
            let change = Change::parse(node, &names)?;
            check_body(&working.changed(&change), node).map(|()| change)
        };
        check_body(&working, node)?;
        let declared = |key: &str, fewest: usize| {
            node.read(key, |table| {
                let classes = table.table(&format!("`{key}`"))?.iter();
                let each = classes.map(|(name, node)| {
                    let class = context.envelope.class(name, node, key == "alike")?;
                    Ok(Declared {
                        class,
                        at: node.at,
                        changes: parse_changes(node, fewest, &change)?,
                    })
                });
                each.collect::<Parsed<Vec<_>>>()
            })
        };
        let works_for = node.read("works_for", |users| {
            let each = users.table("`works_for`")?.iter().map(|(user, node)| {
                Ok((Change { user: Some(user.clone()), ..change(node)? }, node.at))
            });
            each.collect()
        })?;
        let idempotency = node.read("idempotency", |node| {
            let changed = node.read("changed", |node| change(node).map(Some))?;
            Ok(header.clone().map(|header| Idempotency { header, changed, at: node.at }))
        })?;
        let route = Self {
            key: key.into(),
            at: node.at,
            method: METHODS.into_iter().find(|own| *own == method).expect("it is known"),
            template: below(context.base, path),
            is_public: node.read("public", |node| {
                let truth = node.scalar().and_then(Value::as_bool);
                truth.ok_or_else(|| node.mistake("`public` must be true or false"))
            })?,
            fails: declared("fails", 1)?,
            alike: declared("alike", 2)?,
            works_for,
            idempotency,
            rate_limit: node.read("rate_limit", |node| {
                Ok(Some((node.number("`rate_limit`", HIGHEST_RATE_LIMIT)?, node.at)))
            })?,
            unique: node.read("unique", |node| unique(node, &names))?,
            slots,
            working,
        };
        match node.get("idempotency") {
            Some(node) if route.method == "DELETE" => {
                Err(node.mistake("`idempotency` needs a request that works more than once"))
            }
            _ => Ok(route),
        }
    }

    /// How check IDs name it, such as `GET/notes/:id`. Filters would read `{id}` as a choice.
    pub fn id(&self) -> String {
        self.key.replacen(' ', "", 1).replace('{', ":").replace('}', "")
    }

    pub fn only_reads(&self) -> bool {
        matches!(self.method, "GET" | "HEAD")
    }

    /// Whether its checks are only for a target that may be written to.
    pub fn needs_writes(&self) -> bool {
        !self.only_reads() || self.takes_a_password()
    }

    pub fn declared(&self) -> impl Iterator<Item = &Declared> {
        self.fails.iter().chain(&self.alike)
    }

    /// The first slot that has no value, even after `change`.
    pub fn open_slot(&self, change: &Change) -> Option<&String> {
        let values = self.working.changed(change);
        self.slots.iter().find(|slot| values.get(&Place::of(Part::Path, slot)).is_none())
    }

    /// Whether a change to it can be a wrong password, and so lock an account.
    pub fn takes_a_password(&self) -> bool {
        let edits = self.declared().flat_map(|declared| &declared.changes).flat_map(|one| &one.set);
        let mut places = self.working.places().into_iter().map(|(place, _)| place);
        places.any(|place| names_a_password(&place.pointer))
            || edits.into_iter().any(|edit| names_a_password(&edit.place.pointer))
    }

    /// Whether the two can name one path.
    pub fn may_share_a_path_with(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|route| route.template.trim_end_matches('/').split('/'));
        ours.clone().count() == theirs.clone().count()
            && ours.zip(theirs).all(|(a, b)| a == b || a.contains('{') || b.contains('{'))
    }
}

/// `path` with `base` before it, unless it is there already.
pub fn below(base: &str, path: &str) -> String {
    let rest = path.strip_prefix(base);
    let has_base = rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
    if has_base { path.into() } else { format!("{base}{path}") }
}

/// Refuses what would not reach the server as it is written.
pub fn check_path(path: &str) -> Result<(), &'static str> {
    let is_dots =
        |segment: &str| matches!(&*segment.to_lowercase().replace("%2e", "."), "." | "..");
    if !path.starts_with('/') {
        Err("a path starts with `/`")
    } else if path.contains('?') {
        Err("a path has no `?`; a route takes its parameters as `query`")
    } else if path.contains(|c: char| c.is_whitespace() || c.is_control() || "#\\".contains(c)) {
        Err("a path has no space, `#` or `\\`")
    } else if path.split('/').any(is_dots) {
        Err("a path has no `.` or `..` between slashes")
    } else {
        Ok(())
    }
}

fn slots_of(path: &str) -> Result<Vec<String>, &'static str> {
    check_path(path)?;
    let malformed = "write a slot as `{name}`";
    let mut pieces = path.split('{');
    if pieces.next().is_some_and(|start| start.contains('}')) {
        return Err(malformed);
    }
    let slot = |piece: &str| match piece.split_once('}') {
        Some((name, rest)) if !name.is_empty() && !name.contains('/') && !rest.contains('}') => {
            Ok(name.to_owned())
        }
        _ => Err(malformed),
    };
    pieces.map(slot).collect()
}

fn check_body(values: &Values, node: &Node) -> Parsed<()> {
    match (values.part(Part::Json), values.part(Part::Form)) {
        (Some(_), Some(_)) => Err(node.mistake("a request has `json` or `form`, and not both")),
        (Some(body), _) | (_, Some(body)) if body.to_string().len() > LARGEST_BODY_MIB << 20 => {
            Err(node.mistake(format!("the body is over the limit of {LARGEST_BODY_MIB} MiB")))
        }
        _ => Ok(()),
    }
}

/// One change, or a list of them.
pub fn parse_changes<Change: PartialEq>(
    node: &Node,
    fewest: usize,
    parse: &dyn Fn(&Node) -> Parsed<Change>,
) -> Parsed<Vec<Change>> {
    let nodes = match &node.content {
        Content::List(items) => items,
        _ => std::slice::from_ref(node),
    };
    if !(fewest..=MOST_CHANGES).contains(&nodes.len()) {
        return Err(node.mistake(format!("give a list of {fewest} to {MOST_CHANGES} changes")));
    }
    let mut changes = Vec::new();
    for node in nodes {
        let change = parse(node)?;
        if changes.contains(&change) {
            return Err(node.mistake("this change stands twice in its list"));
        }
        changes.push(change);
    }
    Ok(changes)
}

fn idempotency_header(node: &Node) -> Parsed<String> {
    node.table_of("`idempotency`", &["header", "changed"])?;
    let Some(header) = node.get("header") else { return Ok("idempotency-key".into()) };
    let name = reqwest::header::HeaderName::try_from(header.text("`header`")?);
    Ok(name.map_err(|_| header.mistake("`header` is not a header's name"))?.as_str().into())
}

fn unique(node: &Node, names: &Names) -> Parsed<Vec<Place>> {
    let place = |(name, node): (&str, &Node)| {
        let place = names.bare(name, node)?;
        match names.working.get(&place) {
            Some(value) if value.is_string() || value.is_u64() => Ok(place),
            _ => Err(node.mistake(format!("`{name}` must be text or a whole number to be unique"))),
        }
    };
    node.texts("`unique`")?.into_iter().map(place).collect()
}
