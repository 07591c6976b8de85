//! What holds of every error, whatever request it answers. Live runs and `check-log` share it.

use serde_json::Value;
use wirefault_core::analysis::leaks::{self, LeakKind, SERVER_PATH};
use wirefault_core::{Exchange, Finding, Secrets};

use super::{codes, is_uuid};

/// The checks that these rules belong to.
pub(crate) mod ids {
    pub const ENVELOPE: &str = "tenon/errors/envelope";
    pub const CONTROL_CODES: &str = "tenon/errors/control-codes";
    pub const INTENT_STRUCTURE: &str = "tenon/errors/intent-structure";
    pub const INTENT_CODES: &str = "tenon/errors/intent-codes";
    pub const NO_INTERNAL_ERROR: &str = "tenon/errors/no-internal-error";
    pub const RETRY_DELAY_NAME: &str = "tenon/errors/retry-delay-name";
    pub const DUMPS: &str = "tenon/leaks/dumps";
    pub const SECRETS: &str = "tenon/leaks/secrets";
}

/// Each with the ID of its check. A finding has the same words for the same mistake, in every run.
#[derive(Default)]
pub(crate) struct BrokenRules(pub Vec<(&'static str, Finding)>);

/// `observed` is a clause, in the same words in every run.
pub(crate) fn finding(case: &str, observed: impl Into<String>) -> Finding {
    let observed = observed.into();
    let mut summary = format!("{observed}.");
    // A code or a command keeps its spelling.
    if ["it ", "its ", "a ", "an ", "the "].iter().any(|word| summary.starts_with(word)) {
        summary[..1].make_ascii_uppercase();
    }
    Finding::new(case, summary, observed)
}

impl BrokenRules {
    pub fn fail_unless(&mut self, holds: bool, check: &'static str, what: impl Into<String>) {
        self.0.extend((!holds).then(|| (check, finding("", what))));
    }

    fn warn_unless(&mut self, holds: bool, check: &'static str, what: impl Into<String>) {
        self.0.extend((!holds).then(|| (check, finding("", what).warning())));
    }

    /// A whole reply from the socket.
    pub fn of_reply(&mut self, reply: &Value) {
        let mut demand = |holds, what| self.fail_unless(holds, ids::ENVELOPE, what);
        demand(reply["v"].as_f64() == Some(super::VERSION as f64), "a reply's `v` is not 3");
        if reply["ok"] == true {
            demand(reply["id"].is_string(), "a success has no string `id`");
            demand(reply.get("result").is_some(), "a success has no `result`");
            demand(reply["error"].is_null(), "a success carries an `error`");
        } else {
            let has_id = reply.get("id").is_some_and(|id| id.is_string() || id.is_null());
            demand(has_id, "a failure's `id` is neither a string nor null");
            demand(reply["result"].is_null(), "a failure carries a `result`");
            self.of_error(&reply["error"]);
        }
    }

    /// The `error` of a reply, which is also what `tenon-cli` prints.
    pub fn of_error(&mut self, error: &Value) {
        let Some(code) = self.code_of(error) else { return };
        let has_message = error["message"].is_string();
        self.fail_unless(has_message, ids::ENVELOPE, "an error has no string `message`");
        match error["source"].as_str() {
            Some("control") => self.of_control_error(code, error),
            Some("intent") => self.of_intent_error(code, error, error),
            _ => self.fail_unless(false, ids::ENVELOPE, "`source` is not control or intent"),
        }
    }

    /// `{ok: false, error, meta}` as a plugin sees it, with no `source` and perhaps no `message`.
    #[cfg(feature = "cli")]
    pub fn of_plugin_result(&mut self, result: &Value) {
        let error = &result["error"];
        match self.code_of(error) {
            Some("busy") => {
                self.warn_unless(false, ids::INTENT_CODES, "a plugin got busy for tenon.overloaded")
            }
            Some(code) => self.of_intent_error(code, error, result.get("meta").unwrap_or(error)),
            None => {}
        }
    }

    /// What `exchange`, whose answer holds `error`, gives away. `may_name_files` is whether the call
    /// may have been about the caller's own files.
    pub fn of_leaks(
        &mut self,
        exchange: &Exchange,
        error: &Value,
        may_name_files: bool,
        secrets: &Secrets,
    ) {
        for leak in leaks::scan(exchange, secrets) {
            if leak.what == SERVER_PATH && may_name_files && error["source"] != "control" {
                continue;
            }
            // What a provider threw is the very diagnostic that this code exists to carry.
            let is_diagnostic = matches!(leak.kind, LeakKind::Internals(_))
                && error["code"] == "tenon.handler-failed";
            let check = if leak.kind == LeakKind::Secret { ids::SECRETS } else { ids::DUMPS };
            self.0.push((
                check,
                finding("", leak.statement()).warning_if(leak.is_warning || is_diagnostic),
            ));
        }
    }

    /// Also applies the rules that hold in every layer.
    fn code_of<'a>(&mut self, error: &'a Value) -> Option<&'a str> {
        let code = error["code"].as_str();
        self.fail_unless(code.is_some(), ids::ENVELOPE, "an error has no string `code`");
        let internal = ids::NO_INTERNAL_ERROR;
        self.fail_unless(code != Some("internal_error"), internal, "it reported internal_error");
        self.warn_unless(code != Some("tenon.internal"), internal, "it reported tenon.internal");
        for name in ["retryAfterMs", "retryAfterMilliseconds"] {
            let is_count =
                |delay: &Value| delay.as_f64().is_some_and(|n| n >= 0.0 && n.fract() == 0.0);
            let what = format!("`{name}` is not a whole number of milliseconds");
            self.fail_unless(error.get(name).is_none_or(is_count), ids::ENVELOPE, what);
        }
        self.warn_unless(
            error.get("retryAfterMilliseconds").is_none() || error.get("retryAfterMs").is_some(),
            ids::RETRY_DELAY_NAME,
            "the retry delay is named `retryAfterMilliseconds`, which tenon-cli drops",
        );
        code
    }

    fn of_control_error(&mut self, code: &str, error: &Value) {
        let what = format!("{code} is not one of the nine control codes");
        self.fail_unless(codes::CONTROL.contains(&code), ids::CONTROL_CODES, what);
        let is_typed = error.get("retryable").is_none_or(Value::is_boolean);
        self.fail_unless(is_typed, ids::ENVELOPE, "`retryable` is not a boolean");
        let forbids_retry = code == "busy" && error["retryable"] == false;
        self.fail_unless(!forbids_retry, ids::ENVELOPE, "busy is marked as not retryable");
    }

    /// `meta` is the object that holds `requestID` and `providerID`.
    fn of_intent_error(&mut self, code: &str, error: &Value, meta: &Value) {
        let kernel = codes::kernel(code);
        let what = format!("{code} is neither a kernel code nor a namespaced domain code");
        self.fail_unless(kernel.is_some() || codes::is_domain(code), ids::INTENT_CODES, what);

        let mut demand = |holds, what: &str| self.fail_unless(holds, ids::INTENT_STRUCTURE, what);
        let (retryable, outcome) = (error["retryable"].as_bool(), error["outcome"].as_str());
        let outcome = outcome.filter(|outcome| ["notStarted", "unknown"].contains(outcome));
        demand(retryable.is_some(), "an intent error has no boolean `retryable`");
        demand(outcome.is_some(), "an intent error's `outcome` is not notStarted or unknown");
        demand(
            meta["requestID"].as_str().is_some_and(is_uuid),
            "an intent error has no UUID `requestID`",
        );
        demand(meta.get("providerID").is_none_or(Value::is_string), "`providerID` is not a string");

        let decided = codes::is_final(code).then_some(false);
        let fixed_retryable = kernel.as_ref().and_then(|kernel| kernel.retryable).or(decided);
        if let Some((seen, wanted)) = retryable.zip(fixed_retryable) {
            demand(seen == wanted, &format!("{code} has `retryable` {seen}"));
        }
        if let Some((seen, wanted)) = outcome.zip(kernel.and_then(|kernel| kernel.outcome)) {
            demand(seen == wanted, &format!("{code} has `outcome` {seen}"));
        }
        self.warn_unless(
            !(retryable == Some(true)
                && fixed_retryable.is_none()
                && codes::is_never_retryable_in_the_app(code)),
            ids::INTENT_STRUCTURE,
            format!("{code} has `retryable` true, which the app never gives it"),
        );
        self.warn_unless(
            !(codes::is_domain(code) && outcome == Some("notStarted")),
            ids::INTENT_STRUCTURE,
            "a domain error has `outcome` notStarted, though its provider ran",
        );
    }
}
