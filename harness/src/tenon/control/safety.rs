//! Decides from its bytes whether a request is safe to send to someone's working desktop.
//!
//! It assumes a faulty server: one that forgives any mistake in a request and runs what it names.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::{Value, json};
use wirefault_core::json::Json;

use crate::tenon::wire::{GET_SECRET, STATE, WAIT};

pub(super) const CAPACITY: &str = "capacity";
pub(super) const FOCUS: &str = "focus";
pub(super) const PROMPT: &str = "prompt";
pub(super) const STRIKE: &str = "strike";
pub(super) const WRITE: &str = "write";
pub(super) const ALLOWANCES: &[&str] = &[CAPACITY, FOCUS, PROMPT, STRIKE, WRITE];

/// A workspace cursor holds a UUID, so a shorter one cannot be current.
const SHORTEST_REAL_CURSOR: usize = 32;
const MISSING_PATH: &str = "/wirefault-missing-";

/// The allowances without which `bytes` may not be sent.
pub(super) fn allowances_for(bytes: &[u8]) -> Vec<&'static str> {
    bytes.split(|&byte| byte == b'\n').flat_map(allowances_for_line).copied().collect()
}

fn allowances_for_line(line: &[u8]) -> &'static [&'static str] {
    // Either word, also in UTF-16, or an escape that could spell a letter of it.
    static COULD_ACT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)s\x00*e\x00*n\x00*d|f\x00*o\x00*c\x00*u\x00*s|\\\x00*u\x00*0")
            .expect("valid")
    });
    if !COULD_ACT.is_match(line) {
        return &[];
    }
    // Nobody can say which request a lenient parser would find in these bytes.
    let Some(json) = Json::parse(line).ok().filter(|json| json.find_duplicate().is_none()) else {
        return &[FOCUS, PROMPT, STRIKE, WRITE];
    };
    let request = json.to_value();
    let action = if request.is_object() { &request["action"] } else { &request };
    match action.to_string().to_lowercase() {
        action if action.contains("focus") => &[FOCUS],
        action if !action.contains("send") => &[],
        _ if request.is_object() && request["params"].as_array().is_none_or(Vec::is_empty) => {
            allowances_for_call(&request["params"])
        }
        _ => &[FOCUS, PROMPT, STRIKE, WRITE],
    }
}

fn allowances_for_call(params: &Value) -> &'static [&'static str] {
    let input = &params["input"];
    let has_cursor = !input["cursor"].is_null();
    let is_missing = |path: &str| path.starts_with(MISSING_PATH) && !path[1..].contains('/');
    match params["name"].as_str().unwrap_or_default() {
        STATE if input["cursor"].to_string().len() >= SHORTEST_REAL_CURSOR => &[STRIKE],
        STATE
        | WAIT
        | "workspace.pane.owner.v1"
        | "filesystem.path.exists.v1"
        | "terminal.process.read.v1" => &[],
        "filesystem.file.read.v1" | "terminal.scrollback.read.v1" if has_cursor => &[STRIKE],
        "filesystem.file.read.v1" if input["path"].as_str().is_some_and(is_missing) => &[],
        "workspace.pane.focus-next.v1"
        | "workspace.tab.create.v1"
        | "workspace.tab.next.v1"
        | "workspace.tab.previous.v1" => &[STRIKE, WRITE],
        // It never asks for confirmation, and without a key there is nothing to look up.
        GET_SECRET if *input == json!({}) => &[],
        name if name.starts_with("ui.") => &[PROMPT],
        // Every real name has letters and a dot, and none holds ours.
        name if name.to_lowercase().contains("wirefault") => &[],
        _ if !params["name"].to_string().contains('.') || params["name"].is_number() => &[],
        _ => &[PROMPT, WRITE],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tenon::wire::{line, send};

    #[test]
    fn a_disguised_write_is_never_safe() {
        let write =
            String::from_utf8(line(&send("terminal.write.v1", json!({"text": "x"})))).unwrap();
        let disguises = [
            write.clone().into_bytes(),
            write.replace("intent.send", r"intent.\u0073\u0065nd").into(),
            write.replace("intent.send", "INTENT.SEND").into(),
            write.replace(r#""terminal.write.v1""#, r#"["terminal.write.v1"]"#).into(),
            write.replace(r#""scope""#, r#""name":"workspace.state.v1","scope""#).into(),
            write.replace("}\n", ",}").into(),
            format!("[{}]", write.trim()).into(),
            format!("{{}}\n{write}").into(),
            write.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ];
        for bytes in disguises {
            assert!(allowances_for(&bytes).contains(&WRITE), "{}", bytes.escape_ascii());
        }
    }

    #[test]
    fn a_name_that_is_a_fraction_names_no_intent() {
        let request = crate::tenon::wire::with(send("", json!({})), "name", 2.5);
        assert_eq!(allowances_for(&line(&request)), [""; 0]);
    }

    #[test]
    fn a_read_is_safe_only_with_harmless_input() {
        let needs = |name, input| allowances_for(&line(&send(name, input)));
        assert_eq!(needs(STATE, json!({"cursor": "x"})), [""; 0]);
        assert_eq!(needs(GET_SECRET, json!({})), [""; 0]);
        assert_eq!(needs(GET_SECRET, json!({"key": "a"})), [PROMPT, WRITE]);
        assert_eq!(
            needs(STATE, json!({"cursor": format!("{}:999", crate::tenon::wire::uuid())})),
            [STRIKE]
        );
        assert_eq!(
            needs("filesystem.file.read.v1", json!({"path": "/wirefault-missing-1"})),
            [""; 0]
        );
        assert_eq!(
            needs(
                "filesystem.file.read.v1",
                json!({"path": "/wirefault-missing-1", "cursor": "x"})
            ),
            [STRIKE]
        );
        assert!(
            !needs("filesystem.file.read.v1", json!({"path": "/wirefault-missing-1/../etc/hosts"}))
                .is_empty()
        );
    }
}
