//! The reference API: a small service for notes, which keeps [`CONTRACT`] unless it is given a defect.

mod accounts;
mod keys;
pub mod message;
mod notes;
mod problems;
mod quirks;

use std::collections::HashMap;
use std::io::{Read, Write};
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use serde_json::{Value, json};

use self::message::{Request, Response};
pub use self::quirks::{DEFECTS, VARIANTS};

pub const CONTRACT: &str = include_str!("contract.toml");
const OPENAPI: &str = include_str!("openapi.json");

pub struct Api {
    quirks: Vec<String>,
    store: Mutex<Store>,
    requests: AtomicU64,
}

#[derive(Default)]
struct Store {
    notes: Vec<notes::Note>,
    /// How many notes each user has.
    counts: HashMap<&'static str, usize>,
    keys: HashMap<String, keys::Use>,
    failed_logins: HashMap<String, u32>,
    searches: u32,
    refused_since: Option<Instant>,
    is_broken: bool,
}

impl Api {
    /// `quirks` are names of defects and variants.
    pub fn new(quirks: Vec<String>) -> Self {
        let api = Self { quirks, store: Mutex::default(), requests: AtomicU64::new(0) };
        api.add_note("ada", "first", "");
        api.add_note("ben", "second", "");
        api
    }

    /// What its ready line holds beside the address.
    pub fn ready_members(&self) -> Vec<(&'static str, Value)> {
        let users = accounts::USERS.map(|user| {
            (user.name.to_owned(), json!({"basic": format!("{}:{}", user.name, user.password)}))
        });
        let routes = json!({
            "GET /notes/{id}": {
                "path": {"id": 101},
                "works_for": {"ben": {"id": 102}},
                "alike": {"not_found": [{"id": 102}, {"id": 9999999}]},
            },
            "DELETE /notes/{id}": {"path": {"id": 101}, "fails": {"not_found": {"id": 102}}},
        });
        let users = self.takes_basic().then(|| ("users", Value::from_iter(users)));
        users.into_iter().chain(self.has("run-time-ids").then_some(("routes", routes))).collect()
    }

    /// Answers the requests of one connection.
    pub fn serve(&self, stream: impl Read + Write) {
        message::serve(stream, self.has("gzip") || self.has("secret-in-gzip"), |request| {
            self.answer(request)
        });
    }

    /// Panics on a misspelt name, which would otherwise be a defect that nothing can turn on.
    fn has(&self, name: &str) -> bool {
        !self.quirks.is_empty() && {
            let mut listed =
                DEFECTS.iter().map(|(own, ..)| own).chain(VARIANTS.iter().map(|(own, _)| own));
            assert!(listed.any(|own| *own == name), "the reference API does not list `{name}`");
            self.quirks.iter().any(|asked| asked == name)
        }
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().expect("no panic under the lock")
    }

    /// `None` hangs up.
    fn answer(&self, request: &Request) -> Option<Response> {
        if self.has("hangs-up-on-deep-json") && request.body.starts_with(b"[[[[") {
            return None;
        }
        Some(self.route(request).unwrap_or_else(|problem| self.render(problem, request)))
    }

    fn route(&self, request: &Request) -> Result<Response, problems::Problem> {
        let mut segments: Vec<_> = request.path.split('/').skip(1).collect();
        // Every route is also under /v1, /v2 and so on, which gives a contract of any size.
        if segments
            .first()
            .and_then(|first| first.strip_prefix('v'))
            .is_some_and(|n| n.parse::<u32>().is_ok())
        {
            segments.remove(0);
        }
        match (request.method.as_str(), &segments[..]) {
            ("GET", ["openapi.json"]) => Ok(Response::new(200, "application/json", OPENAPI)),
            ("POST", ["login"]) => self.log_in(request),
            ("GET", ["notes"]) => self.list(request),
            ("POST", ["notes"]) => self.create(request),
            ("GET" | "DELETE", ["notes", id]) => self.read_or_delete(request, id),
            ("GET", ["search"]) => self.search(request),
            (_, ["login"]) => Err(self.wrong_method("POST")),
            (_, ["notes"]) => Err(self.wrong_method("GET, POST")),
            (_, ["notes", _]) => Err(self.wrong_method("GET, DELETE")),
            (_, ["search"]) => Err(self.wrong_method("GET")),
            _ => Err(self.unknown_route()),
        }
    }
}
