//! A recorded Tenon failure: a reply, what `tenon-cli` printed, or a plugin's result.

use serde_json::Value;
use wirefault_core::{Exchange, Finding, Secrets};

use crate::tenon::wire::codes;
use crate::tenon::wire::error_rules::{BrokenRules, ids};

/// `None` for a success or a request.
pub(super) fn grade(
    entry: &Value,
    exchange: &Exchange,
    secrets: &Secrets,
    declared: &[String],
) -> Option<Vec<Finding>> {
    let has = |member| entry.get(member).is_some();
    if !has("error") && (entry["ok"] == true || has("action")) {
        return None;
    }
    let error = entry.get("error").unwrap_or(entry);
    let mut broken = BrokenRules::default();
    if has("v") {
        broken.of_reply(entry);
    } else if !has("error") {
        broken.of_error(entry);
    } else {
        broken.fail_unless(
            entry["ok"] == false,
            ids::ENVELOPE,
            "a result with an `error` has no `ok`: false",
        );
        if error.get("source").is_some() {
            broken.of_error(error)
        } else {
            broken.of_plugin_result(entry)
        }
    }
    let code = error["code"].as_str().unwrap_or_default();
    let is_known = codes::is_known_core_code(code) || declared.iter().any(|own| own == code);
    broken.fail_unless(
        is_known || !code.starts_with(codes::CORE_PREFIX),
        ids::INTENT_CODES,
        format!("{code} is no known core code; if your app declares it, give --declared"),
    );
    // A log does not say what was asked.
    broken.of_leaks(exchange, error, true, secrets);
    Some(broken.0.into_iter().map(|(_, finding)| finding).collect())
}
