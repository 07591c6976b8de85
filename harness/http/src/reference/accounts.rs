//! The reference API's users, and how it knows who is calling.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::Api;
use super::message::{Request, Response};
use super::problems::Problem;

const MOST_FAILED_LOGINS: u32 = 5;

#[derive(Clone, Copy)]
pub struct User {
    pub name: &'static str,
    pub password: &'static str,
    token: &'static str,
}

pub const USERS: [User; 2] = [
    User { name: "ada", password: "ada-test-password", token: "ada-test-token-0123456789" },
    User { name: "ben", password: "ben-test-password", token: "ben-test-token-9876543210" },
];

impl Api {
    pub(super) fn takes_basic(&self) -> bool {
        ["basic", "basic-names-user", "basic-locks-real-accounts"].iter().any(|name| self.has(name))
    }

    /// The caller's name.
    pub(super) fn caller(&self, request: &Request) -> Result<&'static str, Problem> {
        let header = request.header("authorization");
        if self.takes_basic() {
            let login = header
                .and_then(|header| BASE64_STANDARD.decode(header.strip_prefix("Basic ")?).ok());
            let login = String::from_utf8(login.unwrap_or_default()).unwrap_or_default();
            let (name, password) = login
                .split_once(':')
                .ok_or_else(|| self.unauthorized("no_session", "Log in.", false))?;
            let user = self.check_password(name, password, "basic-locks-real-accounts");
            return user.map(|user| user.name);
        }
        let token = header.and_then(|header| header.strip_prefix("Bearer "));
        let is_right = |user: &User| match self.has("token-prefix") {
            true => token.and_then(|token| token.get(..8)) == user.token.get(..8),
            false => token == Some(user.token),
        };
        let user = USERS.into_iter().find(is_right);
        user.map(|user| user.name)
            .ok_or_else(|| self.unauthorized("no_session", "Log in.", token.is_some()))
    }

    pub(super) fn unauthorized(
        &self,
        code: &'static str,
        detail: &str,
        had_token: bool,
    ) -> Problem {
        let problem = Problem::new(401, code, detail);
        let challenge = match () {
            _ if self.has("no-challenge") => return problem,
            _ if self.takes_basic() => r#"Basic realm="notes""#,
            _ if had_token && !self.has("no-invalid-token") => {
                r#"Bearer realm="notes", error="invalid_token""#
            }
            _ if self.has("bare-bearer") => "Bearer",
            _ => r#"Bearer realm="notes""#,
        };
        problem.with("WWW-Authenticate", challenge)
    }

    pub(super) fn log_in(&self, request: &Request) -> Result<Response, Problem> {
        let body = self.body(request)?;
        let (name, password) = (self.text(&body, "name")?, self.text(&body, "password")?);
        if password.len() > 72 && self.has("crash-on-long-password") {
            return Err(Problem::crash());
        }
        let user = self.check_password(&name, &password, "locks-real-accounts")?;
        Ok(Response::json(200, json!({"token": user.token})))
    }

    /// With the defect `locks_real_accounts`, no other name is locked.
    fn check_password(
        &self,
        name: &str,
        password: &str,
        locks_real_accounts: &str,
    ) -> Result<User, Problem> {
        let user = USERS.into_iter().find(|user| user.name == name);
        if user.is_some() && self.has("slow-real-accounts") {
            std::thread::sleep(Duration::from_millis(15));
        }
        let right = user.filter(|user| user.password == password);
        if self.has("locks-any-name") || user.is_some() && self.has(locks_real_accounts) {
            let mut store = self.store();
            let failures = store.failed_logins.entry(name.into()).or_default();
            if *failures >= MOST_FAILED_LOGINS {
                return Err(Problem::new(429, "slow_down", "Too many failed logins.")
                    .with("Retry-After", "900"));
            }
            *failures = if right.is_some() { 0 } else { *failures + 1 };
        }
        let detail = match () {
            _ if user.is_none() && self.has("basic-names-user") => "There is no such user.".into(),
            _ if self.has("echoes") => format!("Could not log {name} in."),
            _ => "The name or the password is wrong.".into(),
        };
        right.ok_or_else(|| self.unauthorized("bad_login", &detail, false))
    }
}
