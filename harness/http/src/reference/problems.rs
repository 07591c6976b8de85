//! How the reference API words its errors.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::Ordering;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Api;
use super::message::{Request, Response};
use crate::compose::Nonce;

const MAILER_KEY: &str = "planted-mailer-key-51c2e07a";

#[derive(Clone, Default)]
pub struct Problem {
    pub status: u16,
    pub code: &'static str,
    pub detail: String,
    pub headers: Vec<(&'static str, String)>,
    /// The framework answers, and not the API's own handler.
    pub is_html: bool,
    pub is_reversed: bool,
}

impl Problem {
    pub fn new(status: u16, code: &'static str, detail: impl Into<String>) -> Self {
        Self { status, code, detail: detail.into(), ..Self::default() }
    }

    pub fn crash() -> Self {
        Self::new(500, "internal", "Something went wrong.")
    }

    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

pub fn milliseconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

impl Api {
    pub(super) fn next_number(&self) -> u64 {
        self.requests.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn invalid(&self, detail: impl Into<String>) -> Problem {
        Problem::new(
            if self.has("code-under-another-status") { 400 } else { 422 },
            "invalid",
            detail,
        )
    }

    pub(super) fn unknown_route(&self) -> Problem {
        Problem {
            is_html: self.has("framework-404"),
            ..Problem::new(404, "not_found", "There is no such route.")
        }
    }

    pub(super) fn wrong_method(&self, allowed: &str) -> Problem {
        let problem = Problem::new(405, "wrong_method", "This path does not take that method.");
        match () {
            _ if self.has("hides-methods") => self.unknown_route(),
            _ if self.has("no-allow") => problem,
            _ => problem.with("Allow", allowed),
        }
    }

    pub(super) fn render(&self, problem: Problem, request: &Request) -> Response {
        let Problem { status, code, detail, mut headers, is_html, is_reversed } = problem;
        if is_html {
            return Response::new(status, "text/html", format!("<h1>{status}</h1>"));
        }
        let stated = if status == 422 && self.has("stale-problem-status") { 400 } else { status };
        let detail = if self.has("null-detail") { Value::Null } else { detail.into() };
        let mut members = vec![
            ("title", json!(code.replace('_', " "))),
            ("status", json!(stated)),
            ("code", json!(code)),
            ("detail", detail),
        ];
        if is_reversed {
            members.reverse();
        }
        match status {
            415 if self.has("secret-in-header") => {
                headers.push(("X-Debug-Config", format!("mailer={MAILER_KEY}")))
            }
            415 if self.has("secret-in-gzip") => members
                .push(("context", BASE64_STANDARD.encode(format!("key={MAILER_KEY};")).into())),
            422 if self.has("echoes-token") => {
                members.push(("caller", request.header("authorization").into()))
            }
            _ => {}
        }
        if self.has("noisy") {
            let (Nonce { key, suffix }, now) = (Nonce::fresh(), milliseconds());
            members.extend([
                ("request_id", json!(key)),
                ("at", json!(now / 1000)),
                ("node", json!(format!("n{}", suffix % 3))),
            ]);
            headers.extend([
                ("X-Requests", self.next_number().to_string()),
                ("X-Response-Time", format!("{}ms", request.path.len() % 7)),
            ]);
            headers.extend(
                suffix.is_multiple_of(2).then(|| ("Set-Cookie", format!("visit={key}; Path=/"))),
            );
        }
        members.extend(self.has("echoes").then(|| ("instance", json!(request.path))));
        let members: Vec<_> =
            members.iter().map(|(name, value)| format!("\"{name}\":{value}")).collect();
        let mut response =
            Response::new(status, "application/problem+json", format!("{{{}}}", members.join(",")));
        if status == 405 && self.has("no-content-type") {
            response.headers.clear();
        }
        if self.has("echoes") {
            let mut hasher = DefaultHasher::new();
            response.body.hash(&mut hasher);
            headers.push(("ETag", format!("\"{:x}\"", hasher.finish())));
        }
        response.headers.extend(headers);
        response
    }
}
