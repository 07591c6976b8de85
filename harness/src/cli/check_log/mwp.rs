//! A recorded MWP error: an ERROR frame, or the `error` inside one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use wirefault_core::analysis::leaks;
use wirefault_core::{Exchange, Finding, Secrets};

use super::broken;
use crate::library::stage::AUTH_INVALID_SIGNATURE;
use crate::mwp::oracle::schema::wire;

#[derive(Default)]
pub(super) struct Grader {
    /// The wording of the first trust failure.
    collapsed: Option<String>,
}

impl Grader {
    /// `None` for a frame of another type.
    pub fn grade(
        &mut self,
        entry: &Value,
        exchange: &Exchange,
        secrets: &Secrets,
    ) -> Option<Vec<Finding>> {
        let is_frame = entry.get("frameType").is_some();
        if is_frame && entry["frameType"] != "ERROR" && entry.get("error").is_none() {
            return None;
        }
        let error = entry.get("error").unwrap_or(entry);
        let mut problems = Vec::new();
        let shape = if is_frame {
            wire("error-frame").check_value(entry)
        } else {
            wire("error").check_value(error)
        };
        problems
            .extend(shape.err().map(|why| broken(format!("it breaks the error schema: {why}"))));
        let leaks = leaks::scan(exchange, secrets).into_iter();
        problems.extend(leaks.map(|leak| broken(leak.statement()).warning_if(leak.is_warning)));
        match error["code"].as_str().unwrap_or_default() {
            code @ ("BACKPRESSURE" | "RATE_LIMITED") if error.get("retryAfterMs").is_none() => {
                problems.push(broken(format!("{code} has no `retryAfterMs`")).warning());
            }
            // A log does not say what caused each one, so a difference is only a suspicion.
            AUTH_INVALID_SIGNATURE
                if *self.collapsed.get_or_insert_with(|| wording(error)) != wording(error) =>
            {
                problems.push(broken(format!("{AUTH_INVALID_SIGNATURE} is not always worded alike, which may reveal its cause")).warning());
            }
            _ => {}
        }
        Some(problems)
    }
}

/// What an error says, without identifiers, times and numbers.
fn wording(error: &Value) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b(?:urn:|https?://)[^\s"]+|[\w:.+-]*\d[\w:.+-]*"#).expect("valid")
    });
    VARYING
        .replace_all(
            &format!("{} {} {}", error["message"], error["details"], error["retryable"]),
            "#",
        )
        .into_owned()
}
