//! What holds of every error, whatever request it answers. Live runs and `check-log` share it.

use serde_json::Value;

use super::{codes, is_uuid};
use crate::engine::dumps;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    Envelope,
    ControlCodes,
    IntentStructure,
    IntentCodes,
    NoInternalError,
    RetryDelayName,
    Dumps,
    Secrets,
}

#[derive(Debug)]
pub(crate) struct Violation {
    pub rule: Rule,
    pub is_warning: bool,
    /// The same words for the same mistake, in every run.
    pub what: String,
}

#[derive(Default)]
pub(crate) struct Violations(pub Vec<Violation>);

impl Violations {
    pub fn fail_unless(&mut self, holds: bool, rule: Rule, what: impl Into<String>) {
        self.0.extend((!holds).then(|| Violation { rule, is_warning: false, what: what.into() }));
    }

    fn warn_unless(&mut self, holds: bool, rule: Rule, what: impl Into<String>) {
        self.0.extend((!holds).then(|| Violation { rule, is_warning: true, what: what.into() }));
    }

    /// A whole reply from the socket.
    pub fn of_reply(&mut self, reply: &Value) {
        let mut demand = |holds, what| self.fail_unless(holds, Rule::Envelope, what);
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
        self.fail_unless(has_message, Rule::Envelope, "an error has no string `message`");
        match error["source"].as_str() {
            Some("control") => self.of_control_error(code, error),
            Some("intent") => self.of_intent_error(code, error, error),
            _ => self.fail_unless(false, Rule::Envelope, "`source` is not control or intent"),
        }
    }

    /// `{ok: false, error, meta}` as a plugin sees it, with no `source` and perhaps no `message`.
    pub fn of_plugin_result(&mut self, result: &Value) {
        let error = &result["error"];
        match self.code_of(error) {
            Some("busy") => {
                self.warn_unless(false, Rule::IntentCodes, "a plugin got busy for tenon.overloaded")
            }
            Some(code) => self.of_intent_error(code, error, result.get("meta").unwrap_or(error)),
            None => {}
        }
    }

    /// Exception text in any string of `error`. What `request` holds is an echo.
    pub fn of_text(&mut self, error: &Value, request: &str) {
        if let Some(dump) = dumps::find(&dumps::texts_in(error), request) {
            // What a provider threw is the very diagnostic that this code exists to carry.
            let is_warning = !dump.unmistakable || error["code"] == "tenon.handler-failed";
            let what = format!("an error holds exception text ({})", dump.evidence);
            self.0.push(Violation { rule: Rule::Dumps, is_warning, what });
        }
    }

    /// Also applies the rules that hold in every layer.
    fn code_of<'a>(&mut self, error: &'a Value) -> Option<&'a str> {
        let code = error["code"].as_str();
        self.fail_unless(code.is_some(), Rule::Envelope, "an error has no string `code`");
        let internal = Rule::NoInternalError;
        self.fail_unless(code != Some("internal_error"), internal, "it reported internal_error");
        self.warn_unless(code != Some("tenon.internal"), internal, "it reported tenon.internal");
        for name in ["retryAfterMs", "retryAfterMilliseconds"] {
            let is_count =
                |delay: &Value| delay.as_f64().is_some_and(|n| n >= 0.0 && n.fract() == 0.0);
            let what = format!("`{name}` is not a whole number of milliseconds");
            self.fail_unless(error.get(name).is_none_or(is_count), Rule::Envelope, what);
        }
        self.warn_unless(
            error.get("retryAfterMilliseconds").is_none() || error.get("retryAfterMs").is_some(),
            Rule::RetryDelayName,
            "the retry delay is named `retryAfterMilliseconds`, which tenon-cli drops",
        );
        code
    }

    fn of_control_error(&mut self, code: &str, error: &Value) {
        let what = format!("{code} is not one of the nine control codes");
        self.fail_unless(codes::CONTROL.contains(&code), Rule::ControlCodes, what);
        let is_typed = error.get("retryable").is_none_or(Value::is_boolean);
        self.fail_unless(is_typed, Rule::Envelope, "`retryable` is not a boolean");
        let forbids_retry = code == "busy" && error["retryable"] == false;
        self.fail_unless(!forbids_retry, Rule::Envelope, "busy is marked as not retryable");
    }

    /// `meta` is the object that holds `requestID` and `providerID`.
    fn of_intent_error(&mut self, code: &str, error: &Value, meta: &Value) {
        let kernel = codes::kernel(code);
        let what = format!("{code} is neither a kernel code nor a namespaced domain code");
        self.fail_unless(kernel.is_some() || codes::is_domain(code), Rule::IntentCodes, what);

        let mut demand = |holds, what: &str| self.fail_unless(holds, Rule::IntentStructure, what);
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
            Rule::IntentStructure,
            format!("{code} has `retryable` true, which the app never gives it"),
        );
        self.warn_unless(
            !(codes::is_domain(code) && outcome == Some("notStarted")),
            Rule::IntentStructure,
            "a domain error has `outcome` notStarted, though its provider ran",
        );
    }
}
