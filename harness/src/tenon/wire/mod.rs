//! Control protocol v3 without I/O: its codes, its requests and its replies.

pub(crate) mod codes;
pub(crate) mod error_rules;
pub(super) mod request;

use serde_json::{Value, json};
use wirefault_core::support::fresh_uuid;

pub(super) const VERSION: u64 = 3;
/// The most bytes in a request or a reply, without its LF.
pub(super) const LONGEST_LINE: usize = 1 << 20;

pub(super) const STATE: &str = "workspace.state.v1";
pub(super) const WAIT: &str = "terminal.wait.v1";
pub(super) const GET_SECRET: &str = "secrets.get.v1";
pub(super) const TOAST: &str = "ui.toast.v1";
/// The core intents that only plugins may call.
pub(super) const HIDDEN: [&str; 12] = [
    TOAST,
    "ui.pick.v1",
    "ui.prompt.v1",
    "ui.confirm.v1",
    GET_SECRET,
    "secrets.set.v1",
    "secrets.delete.v1",
    "clipboard.write.v1",
    "browser.surface.load.v1",
    "browser.surface.back.v1",
    "browser.surface.forward.v1",
    "browser.surface.reload.v1",
];

/// A random UUID, in upper case as Tenon writes them.
pub(super) fn uuid() -> String {
    format!("{:X}", fresh_uuid())
}

/// Only in the form with hyphens.
pub(super) fn is_uuid(text: &str) -> bool {
    text.parse::<uuid::fmt::Hyphenated>().is_ok()
}

pub(super) fn request(action: &str, params: Value) -> Value {
    json!({"v": VERSION, "id": uuid(), "action": action, "params": params})
}

pub(super) fn ping() -> Value {
    request("ping", json!({}))
}

pub(super) fn list() -> Value {
    request("intent.list", json!({}))
}

pub(super) fn describe(name: &str) -> Value {
    request("intent.describe", json!({"name": name}))
}

pub(super) fn send(name: &str, input: Value) -> Value {
    request("intent.send", json!({"name": name, "input": input, "scope": {}}))
}

/// `request` with one more parameter.
pub(super) fn with(mut request: Value, parameter: &str, value: impl Into<Value>) -> Value {
    request["params"][parameter] = value.into();
    request
}

/// The envelope for a result or an error.
pub(super) fn reply(id: Option<&str>, answer: Result<Value, Value>) -> Value {
    match answer {
        Ok(result) => json!({"v": VERSION, "id": id, "ok": true, "result": result}),
        Err(error) => json!({"v": VERSION, "id": id, "ok": false, "error": error}),
    }
}

pub(super) fn control_error(code: &str, message: &str) -> Value {
    json!({"source": "control", "code": code, "message": message})
}

/// A failure from before a provider was chosen.
pub(super) fn kernel_error(code: &str, reason: &str) -> Value {
    json!({
        "source": "intent", "code": code, "message": reason, "details": {"reason": reason},
        "retryable": false, "outcome": "notStarted", "requestID": uuid(),
    })
}

/// A failure of the core provider once it was running.
pub(super) fn provider_error(code: &str, reason: &str) -> Value {
    let mut error = kernel_error(code, reason);
    error["outcome"] = "unknown".into();
    error["providerID"] = codes::CORE_PROVIDER.into();
    error
}

pub(super) fn line(message: &Value) -> Vec<u8> {
    format!("{message}\n").into_bytes()
}

/// Where to cut `line` in two: inside a character if one has several bytes, or else in the middle.
pub(crate) fn split_point(line: &[u8]) -> usize {
    line.iter().position(|byte| !byte.is_ascii()).map_or(line.len() / 2, |start| start + 1)
}
