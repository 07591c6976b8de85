//! What a server sends: a line, a body or an event.

use serde::de::DeserializeOwned;
use serde_json::Value;
use wirefault_http::shared::json;

/// Far more than a report shows, so that a secret that this cuts in two is never in view.
const SHOWN_BYTES: usize = 32 * 1024;
const LARGEST_BATCH: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Or what is meant as one, however malformed.
    Response,
    Request,
    Notification,
    /// An array. Its items are messages of their own.
    Batch,
    /// Not JSON-RPC: text, or JSON of another kind, such as a log's.
    Other,
}

#[derive(Debug, Clone)]
pub struct Message {
    pub bytes: Vec<u8>,
    pub kind: Kind,
    /// As JSON text. `None` if it has no such member.
    pub id: Option<String>,
}

impl Message {
    pub fn parse(bytes: &[u8]) -> Self {
        let bytes = bytes.trim_ascii();
        let value = json::parse(bytes);
        let members = value.and_then(json::object).unwrap_or_default();
        let has = |name: &str| members.contains_key(name);
        let has_outcome = has("result") || has("error");
        let kind = match () {
            _ if value.is_some() && bytes.starts_with(b"[") => Kind::Batch,
            _ if has("jsonrpc") && has("method") && !has_outcome && has("id") => Kind::Request,
            _ if has("jsonrpc") && has("method") && !has_outcome => Kind::Notification,
            _ if has("jsonrpc") || has("id") && has_outcome => Kind::Response,
            _ => Kind::Other,
        };
        // So that an ID is the same however its text is escaped, or its number is written.
        let plain = |id: &str| match serde_json::from_str(id) {
            Ok(Value::Number(number)) if number.is_f64() => {
                number.as_f64().unwrap_or_default().to_string()
            }
            Ok(value @ Value::String(_)) => value.to_string(),
            _ => id.to_owned(),
        };
        Self { bytes: bytes.into(), kind, id: members.get("id").map(|id| plain(id.get())) }
    }

    /// The items of a batch, or else itself.
    pub fn items(&self) -> Vec<Self> {
        match json::parse(&self.bytes).and_then(json::items) {
            Some(items) => items
                .iter()
                .take(LARGEST_BATCH)
                .map(|item| Self::parse(item.get().as_bytes()))
                .collect(),
            None => vec![self.clone()],
        }
    }

    /// The JSON text at `pointer`.
    pub fn raw(&self, pointer: &str) -> Option<&str> {
        Some(json::pointer(json::parse(&self.bytes)?, pointer)?.get())
    }

    pub fn get<T: DeserializeOwned>(&self, pointer: &str) -> Option<T> {
        serde_json::from_str(self.raw(pointer)?).ok()
    }

    pub fn has_no_id(&self) -> bool {
        self.id.as_deref().is_none_or(|id| id == "null")
    }

    pub fn is_error(&self) -> bool {
        self.raw("/error").is_some_and(|error| error != "null")
    }

    /// A tool's own failure, which is a result to JSON-RPC.
    pub fn is_tool_error(&self) -> bool {
        self.raw("/result/isError") == Some("true")
    }

    pub fn is_success(&self) -> bool {
        self.raw("/result").is_some() && !self.is_error() && !self.is_tool_error()
    }

    pub fn code(&self) -> Option<i64> {
        let code = self.get::<f64>("/error/code")?;
        (code.fract() == 0.0).then_some(code as i64)
    }

    /// Its code, `isError` or `result`, as a contract names it.
    pub fn class(&self) -> String {
        match self.code() {
            Some(code) => code.to_string(),
            None if self.is_error() => "an error without a code".into(),
            None if self.is_tool_error() => "isError".into(),
            None => "result".into(),
        }
    }
}

impl std::fmt::Display for Message {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&text(&self.bytes))
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN_BYTES)]).into()
}
