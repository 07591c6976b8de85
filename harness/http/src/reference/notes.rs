//! The reference API's routes for notes.

use std::time::{Duration, Instant, SystemTime};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::Api;
use super::message::{Request, Response};
use super::problems::{Problem, milliseconds};

const PAGE: usize = 10;
const SEARCHES_IN_A_WINDOW: u32 = 20;

pub struct Note {
    owner: &'static str,
    is_deleted: bool,
    json: Value,
}

impl Api {
    fn first_id(&self) -> usize {
        if self.has("run-time-ids") { 101 } else { 1 }
    }

    pub(super) fn add_note(&self, owner: &'static str, title: &str, text: &str) -> Value {
        let (first_id, mut store) = (self.first_id(), self.store());
        let json = json!({"id": first_id + store.notes.len(), "title": title, "text": text});
        store.notes.push(Note { owner, is_deleted: false, json: json.clone() });
        *store.counts.entry(owner).or_default() += 1;
        json
    }

    pub(super) fn body(&self, request: &Request) -> Result<Value, Problem> {
        let is_json =
            request.header("content-type").is_some_and(|name| name.starts_with("application/json"));
        let problem = match serde_json::from_slice::<Value>(&request.body) {
            _ if !is_json && !self.has("lenient") => Problem::new(
                415,
                if self.has("unlisted-code") { "unsupported" } else { "not_json" },
                "Send JSON.",
            ),
            Ok(body) if body.is_object() => return Ok(body),
            Ok(_) => self.invalid("The body must be an object."),
            Err(_) if self.has("crash-on-malformed-json") => Problem::crash(),
            Err(_) if self.has("stack-trace") => Problem::new(
                400,
                "bad_json",
                "Traceback (most recent call last):\n  File \"app.py\", line 7, in create",
            ),
            Err(_) => Problem {
                is_html: self.has("html-for-parser-errors"),
                ..Problem::new(400, "bad_json", "The body is not JSON.")
            },
        };
        Err(if self.has("one-refusal") { self.invalid(problem.detail) } else { problem })
    }

    pub(super) fn text(&self, body: &Value, name: &str) -> Result<String, Problem> {
        match &body[name] {
            Value::String(text) if text.contains('\0') && self.has("crash-on-nul") => {
                Err(Problem::crash())
            }
            Value::String(text) => Ok(text.clone()),
            other if self.has("lenient") => Ok(other.to_string()),
            _ if self.has("alternating-code") && self.next_number().is_multiple_of(2) => {
                Err(Problem::new(400, "bad_json", format!("`{name}` must be text.")))
            }
            _ => Err(self.invalid(format!("`{name}` must be text."))),
        }
    }

    pub(super) fn list(&self, request: &Request) -> Result<Response, Problem> {
        let (user, store) = (self.caller(request)?, self.store());
        let own = store.notes.iter().filter(|note| note.owner == user && !note.is_deleted);
        let count = store.counts[user];
        let first: Vec<_> = own.take(count.min(PAGE)).map(|note| &note.json).collect();
        let mut page = json!({"count": count, "notes": first});
        if self.has("noisy") {
            page["reads"] = self.next_number().into();
            page["now"] = (milliseconds() / 1000).into();
        }
        Ok(Response::json(200, page))
    }

    pub(super) fn create(&self, request: &Request) -> Result<Response, Problem> {
        if self.has("validates-first") {
            self.body(request)?;
        }
        let user = self.caller(request)?;
        if self.store().is_broken {
            return Err(Problem::crash());
        }
        self.store().is_broken =
            self.has("broken-by-bad-json") && str::from_utf8(&request.body).is_err();
        self.once(request, user, || {
            let body = self.body(request)?;
            let (title, text) = (self.text(&body, "title")?, self.text(&body, "text"));
            if title == "first" && !self.has("takes-duplicate-title") {
                return Err(Problem::new(409, "title_taken", "Another note has this title."));
            } else if text.is_err() && self.has("saves-before-validating") {
                self.add_note(user, &title, "");
            }
            Ok(Response::json(201, self.add_note(user, &title, &text?)))
        })
    }

    pub(super) fn read_or_delete(&self, request: &Request, id: &str) -> Result<Response, Problem> {
        let user = self.caller(request)?;
        let number = id.parse::<i64>().map_err(|_| self.invalid("An ID is a whole number."))?;
        if i32::try_from(number).is_err() && self.has("crash-on-huge-id") {
            return Err(Problem::crash());
        }
        let index = usize::try_from(number).ok().and_then(|id| id.checked_sub(self.first_id()));
        let mut store = self.store();
        match index.and_then(|index| store.notes.get_mut(index)).filter(|note| !note.is_deleted) {
            Some(note) if note.owner == user && request.method == "GET" => {
                Ok(Response::json(200, note.json.clone()))
            }
            Some(note) if note.owner == user => {
                note.is_deleted = true;
                *store.counts.entry(user).or_default() -= 1;
                Ok(Response { status: 204, headers: Vec::new(), body: String::new() })
            }
            other => Err(self.not_found(number, other.is_some())),
        }
    }

    fn not_found(&self, id: i64, is_anothers: bool) -> Problem {
        let detail = if self.has("echoes") {
            format!("There is no note {id} (rule 2).")
        } else {
            "There is no such note.".into()
        };
        let problem = Problem::new(404, "not_found", detail);
        match is_anothers {
            true if self.has("forbidden-for-others") => {
                self.unauthorized("no_session", "This note is not yours.", false)
            }
            true if self.has("other-words-for-others") => {
                Problem::new(404, "not_found", "You have no such note.")
            }
            true if self.has("header-for-others") && self.next_number().is_multiple_of(2) => {
                problem.with("X-Cache", "HIT")
            }
            true => Problem { is_reversed: self.has("order-for-others"), ..problem },
            false => problem,
        }
    }

    pub(super) fn search(&self, request: &Request) -> Result<Response, Problem> {
        let user =
            self.caller(request).or_else(|refusal| match request.header("authorization") {
                None if self.has("open-search") => Ok("ada"),
                _ => Err(refusal),
            })?;
        self.count_search()?;
        let words = request.query.split('&').find_map(|pair| pair.strip_prefix("q="));
        let words = percent_decode_str(words.ok_or_else(|| self.invalid("`q` is missing."))?)
            .decode_utf8_lossy();
        let store = self.store();
        let own =
            store.notes.iter().take(PAGE).filter(|note| note.owner == user && !note.is_deleted);
        let found = own.filter(|note| {
            note.json["title"].as_str().is_some_and(|title| title.contains(&*words))
        });
        Ok(Response::json(200, found.map(|note| note.json.clone()).collect()))
    }

    fn count_search(&self) -> Result<(), Problem> {
        let window = Duration::from_secs(if self.has("short-retry-after") { 2 } else { 1 });
        let mut store = self.store();
        if store.refused_since.take_if(|since| since.elapsed() >= window).is_some() {
            store.searches = 0;
        }
        store.searches += 1;
        // The window starts with the first refusal, so that it is reached however slowly the calls come.
        let is_refused = store.searches > SEARCHES_IN_A_WINDOW;
        if is_refused {
            store.refused_since.get_or_insert_with(Instant::now);
        }
        let problem = Problem::new(429, "slow_down", "Too many searches.");
        match () {
            _ if !is_refused || self.has("no-limit") => Ok(()),
            _ if self.has("no-retry-after") => Err(problem),
            _ if self.has("fractional-retry-after") => Err(problem.with("Retry-After", "0.9")),
            _ if self.has("retry-after-date") => {
                Err(problem
                    .with("Retry-After", httpdate::fmt_http_date(SystemTime::now() + window)))
            }
            _ => Err(problem.with("Retry-After", "1")),
        }
    }
}
