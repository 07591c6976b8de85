//! A recorded Tenon failure: a reply, what `tenon-cli` printed, or a plugin's result.

use serde_json::Value;

use super::Problem;
use crate::Verdict;
use crate::tenon::wire::codes;
use crate::tenon::wire::error_rules::{Rule, Violation, Violations};

/// `None` for a success or a request.
pub(super) fn grade(entry: &Value, declared: &[String]) -> Option<Vec<Problem>> {
    let has = |member| entry.get(member).is_some();
    if !has("error") && (entry["ok"] == true || has("action")) {
        return None;
    }
    let error = entry.get("error").unwrap_or(entry);
    let mut violations = Violations::default();
    if has("v") {
        violations.of_reply(entry);
    } else if !has("error") {
        violations.of_error(entry);
    } else {
        violations.fail_unless(
            entry["ok"] == false,
            Rule::Envelope,
            "a result with an `error` has no `ok`: false",
        );
        if error.get("source").is_some() {
            violations.of_error(error)
        } else {
            violations.of_plugin_result(entry)
        }
    }
    let code = error["code"].as_str().unwrap_or_default();
    let is_known = codes::is_known_core_code(code) || declared.iter().any(|own| own == code);
    violations.fail_unless(
        is_known || !code.starts_with(codes::CORE_PREFIX),
        Rule::IntentCodes,
        format!("{code} is no known core code; if your app declares it, give --declared"),
    );
    violations.of_text(error, "");
    let problem = |Violation { is_warning, what, .. }| {
        (if is_warning { Verdict::Warn } else { Verdict::Fail }, what)
    };
    Some(violations.0.into_iter().map(problem).collect())
}
