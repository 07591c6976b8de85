//! An API's error contract, as `wirefault.toml` gives it.

pub mod change;
mod envelope;
mod identity;
mod port;
mod route;
pub mod source;
#[cfg(test)]
mod tests;
pub mod tree;
mod user;

use std::collections::HashMap;

use wirefault_core::Error;
use wirefault_core::contract::ConfigFile;

use self::change::{Change, Part};
pub use self::envelope::{Class, Envelope};
pub use self::identity::masked;
pub use self::port::Port;
use self::route::Context;
pub use self::route::{Declared, Idempotency, Route, parse_changes};
use self::source::Source;
use self::tree::{Content, Mistake, Node, Parsed};
pub use self::user::{Credential, Scheme, User};

/// Beside those of every suite, and the routes.
pub const KEYS: &[&str] =
    &["base", "code", "codes", "members", "packs", "port", "secrets", "state", "users"];
const MOST_ROUTES: usize = 2000;
const MOST_STATE_PATHS: usize = 50;
/// What a ready line may say of a route. It gives values; what is expected comes from the file.
const RUN_TIME_KEYS: [&str; 9] =
    ["path", "query", "headers", "json", "form", "fails", "alike", "works_for", "idempotency"];

#[derive(Debug)]
pub struct Contract {
    pub file: ConfigFile,
    tree: Node,
    pub base: String,
    pub envelope: Envelope,
    pub has_bearer_pack: bool,
    pub secrets: Vec<(Source, Option<usize>)>,
    pub state: Vec<Route>,
    pub users: Vec<User>,
    pub routes: Vec<Route>,
    pub port: Option<Port>,
}

/// Even a route that is misspelt has one of these characters, and no other key does.
pub fn is_route(key: &str) -> bool {
    key.contains([' ', '/'])
}

impl Contract {
    pub fn read(file: &ConfigFile) -> Result<Self, Error> {
        let tree = Node::of_toml(file.text());
        tree.and_then(|tree| Self::parse(file, tree)).map_err(|mistake| explain(file, mistake))
    }

    fn parse(file: &ConfigFile, tree: Node) -> Parsed<Self> {
        let base = tree.read("base", |node| {
            let base = node.text("`base`")?;
            route::check_path(base)
                .map_err(|problem| node.mistake(format!("`base`: {problem}")))?;
            Ok(base.trim_end_matches('/').to_owned())
        })?;
        let packs = tree.read("packs", |node| {
            let pack = |(name, node): (&str, &Node)| {
                node.known("pack", name, ["problem-details", "bearer"]).map(|()| name.to_owned())
            };
            node.texts("`packs`")?.into_iter().map(pack).collect::<Parsed<Vec<_>>>()
        })?;
        let has_pack = |name| packs.iter().any(|pack| pack == name);
        let envelope = Envelope::parse(&tree, has_pack("problem-details"))?;
        let users = tree.read("users", User::parse_all)?;
        let credentials = users.iter().flat_map(|user| &user.credentials);
        let mut headers: Vec<_> = credentials.map(|one| one.header.clone()).collect();
        headers.push("authorization".into());
        let context = Context { base: &base, envelope: &envelope, credential_headers: &headers };
        Ok(Self {
            file: file.clone(),
            routes: routes(&tree, &context)?,
            has_bearer_pack: has_pack("bearer"),
            secrets: Source::parse_secrets(&tree)?,
            state: tree.read("state", |node| state(node, &base))?,
            port: Port::parse(&tree)?,
            base,
            envelope,
            users,
            tree,
        })
    }

    /// This contract with the `users` and `routes` of a ready line, ready to be sent.
    pub fn at_run_time(&self, ready_line: &str) -> Result<Self, Error> {
        let ready: Node =
            serde_json::from_str(ready_line).map_err(|error| Error::new(error.to_string()))?;
        let complete = || {
            let contract = Self::parse(&self.file, self.merged_with(&ready)?)?;
            contract.routes.iter().try_for_each(|route| contract.check_is_complete(route))?;
            Ok(contract)
        };
        complete().map_err(|mistake| explain(&self.file, mistake))
    }

    fn merged_with(&self, ready: &Node) -> Parsed<Node> {
        let mut tree = self.tree.clone();
        ready.get("users").into_iter().for_each(|users| tree.merge("users", users, 1));
        for (key, new) in ready.get("routes").map_or(Ok(&[][..]), |all| all.table("`routes`"))? {
            new.known("route", key, self.routes.iter().map(|route| route.key.as_str()))?;
            let old = self.tree.get(key).expect("it is known");
            for (name, node) in new.table_of(&format!("`{key}`"), &RUN_TIME_KEYS)? {
                let adds_a_check = match (name.as_str(), old.get(name), &node.content) {
                    ("fails" | "alike" | "idempotency", Some(old), Content::Table(entries)) => {
                        entries.iter().any(|(class, _)| old.get(class).is_none())
                    }
                    (name, ..) => ["fails", "alike", "idempotency"].contains(&name),
                };
                if adds_a_check {
                    let problem = format!("`{key}` has more under `{name}` than the contract has");
                    return Err(node.mistake(problem));
                }
            }
            tree.merge(key, new, 2);
        }
        Ok(tree)
    }

    /// Refuses what only a ready line could still have mended.
    fn check_is_complete(&self, route: &Route) -> Parsed<()> {
        let declared = route.declared().flat_map(|all| all.changes.iter().map(|one| (one, all.at)));
        let works_for = route.works_for.iter().map(|(change, at)| (change, *at));
        for (change, at) in declared.chain(works_for) {
            self.check_change(route, change).map_err(|problem| Mistake { at, problem })?;
        }
        match (&route.idempotency, route.open_slot(&Change::default())) {
            (Some(Idempotency { at, .. }), Some(slot)) => Err(Mistake {
                at: *at,
                problem: format!("`idempotency` needs a request that works; give `path.{slot}`"),
            }),
            (Some(Idempotency { changed: Some(change), at, .. }), None) => {
                self.check_change(route, change).map_err(|problem| Mistake { at: *at, problem })
            }
            _ => Ok(()),
        }
    }

    fn check_change(&self, route: &Route, change: &Change) -> Result<(), String> {
        if let Some(slot) = route.open_slot(change) {
            return Err(format!("the slot `{slot}` has no value; give it here or in `path`"));
        }
        change.user.iter().try_for_each(|name| self.user(name).map(drop))
    }

    pub fn user(&self, name: &str) -> Result<&User, String> {
        let names = self.users.iter().map(|user| user.name.as_str());
        match self.users.iter().find(|user| user.name == name) {
            Some(user) => Ok(user),
            None if self.users.is_empty() => Err(format!("unknown user `{name}`; add `[users]`")),
            None => Err(wirefault_core::contract::known("user", name, names).unwrap_err()),
        }
    }

    /// Who sends a route's requests, unless a change says otherwise.
    pub fn sender(&self, route: &Route) -> Option<&User> {
        self.users.first().filter(|_| !route.is_public)
    }

    /// The declared secrets and the users' credentials, each with its offset.
    pub fn sources(&self) -> impl Iterator<Item = (&Source, Option<usize>)> {
        let users = self.users.iter();
        let credentials =
            users.flat_map(|user| user.credentials.iter().map(|one| (&one.source, user.at)));
        self.secrets.iter().map(|(source, at)| (source, *at)).chain(credentials)
    }

    /// The values of headers that routes and their changes take from a variable or a file.
    pub fn header_sources(&self) -> impl Iterator<Item = (Source, Option<usize>)> {
        self.routes.iter().flat_map(|route| {
            let changes = route.declared().flat_map(|declared| &declared.changes);
            let changes = changes.chain(route.works_for.iter().map(|(change, _)| change));
            let changes = changes.chain(route.idempotency.iter().flat_map(|rule| &rule.changed));
            let edits = changes.flat_map(|change| &change.set);
            let edited =
                edits.filter(|edit| edit.place.part == Part::Headers).map(|edit| &edit.value);
            let values = route.working.members(Part::Headers).map(|(_, value)| value).chain(edited);
            let sources = values.filter(|value| value.is_object());
            sources
                .filter_map(|value| Some((serde_json::from_value(value.clone()).ok()?, route.at)))
        })
    }

    /// The offset of a top-level key.
    pub fn at(&self, key: &str) -> Option<usize> {
        self.tree.get(key)?.at
    }

    pub fn identity(&self) -> String {
        identity::of(self)
    }

    pub fn mistake(&self, at: Option<usize>, problem: String) -> Error {
        explain(&self.file, Mistake { at, problem })
    }
}

pub fn explain(file: &ConfigFile, Mistake { at, problem }: Mistake) -> Error {
    match at {
        Some(offset) => file.mistake(offset, problem),
        None => Error::new(format!("the ready line is wrong: {problem}")),
    }
}

fn routes(tree: &Node, context: &Context) -> Parsed<Vec<Route>> {
    let (mut routes, mut keys_by_id) = (Vec::new(), HashMap::new());
    for (key, node) in tree.table("the file")?.iter().filter(|(key, _)| is_route(key)) {
        if routes.len() == MOST_ROUTES {
            return Err(node
                .mistake(format!("there are more than {MOST_ROUTES} routes; split the contract")));
        }
        let route = Route::parse(key, node, context)?;
        if let Some(other) = keys_by_id.insert(route.id(), key) {
            return Err(node.mistake(format!("`{key}` and `{other}` are the same route")));
        }
        routes.push(route);
    }
    match routes.is_empty() {
        true => Err(tree.mistake(r#"the contract has no route; add one such as ["GET /notes"]"#)),
        false => Ok(routes),
    }
}

fn state(node: &Node, base: &str) -> Parsed<Vec<Route>> {
    let paths = node.texts("`state`")?;
    if paths.len() > MOST_STATE_PATHS {
        return Err(node.mistake(format!("`state` has more than {MOST_STATE_PATHS} paths")));
    }
    let read = |(target, node): (&str, &Node)| {
        let path = target.split_once('?').map_or(target, |(path, _)| path);
        let checked = if path.contains('{') { Err("its paths have no slots") } else { Ok(()) };
        let checked = checked.and(route::check_path(path));
        checked.map_err(|problem| node.mistake(format!("`state`: {problem}")))?;
        Ok(Route::get(route::below(base, target), node.at))
    };
    paths.into_iter().map(read).collect()
}
