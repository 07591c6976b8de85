//! The reference servers for JSON-RPC and MCP. They keep one note, and one more that is private.

mod http;
mod mcp;
mod quirks;

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use wirefault_http::shared::Nonce;

pub use self::quirks::{JSON_RPC_DEFECTS, JSON_RPC_VARIANTS, MCP_DEFECTS, MCP_VARIANTS};
use crate::protocol::*;

pub const JSON_RPC_CONTRACT: &str = include_str!("jsonrpc.toml");
pub const MCP_CONTRACT: &str = include_str!("mcp.toml");
const MAILER_KEY: &str = "planted-mailer-key-51c2e07a";

pub struct Server {
    is_mcp: bool,
    quirks: Vec<String>,
    is_broken: AtomicBool,
    /// Over HTTP, by their ID.
    sessions: Mutex<HashMap<String, Peer>>,
    /// The events that wait for a client to come back, by the ID of the last that it got.
    unsent: Mutex<HashMap<String, String>>,
}

/// What a server knows of one client.
#[derive(Clone, Default)]
struct Peer {
    revision: Option<String>,
    has_asked: bool,
    /// What goes out before the next response.
    pending: Vec<Value>,
}

/// The `error` member of a response.
type Refusal = Value;

fn refusal(code: i64, message: impl Into<String>) -> Refusal {
    json!({"code": code, "message": message.into()})
}

impl Server {
    /// `quirks` are names of defects and variants.
    pub fn new(is_mcp: bool, quirks: Vec<String>) -> Self {
        Self {
            is_mcp,
            quirks,
            is_broken: false.into(),
            sessions: Mutex::default(),
            unsent: Mutex::default(),
        }
    }

    /// Panics on a misspelt name, which would otherwise be a defect that nothing can turn on.
    fn has(&self, name: &str) -> bool {
        let mut listed =
            MCP_DEFECTS.iter().map(|(own, ..)| own).chain(MCP_VARIANTS.iter().map(|(own, _)| own));
        assert!(listed.any(|own| *own == name), "no reference server lists `{name}`");
        self.quirks.iter().any(|asked| asked == name)
    }

    /// Serves until stdin ends.
    pub fn serve_stdio(&self) -> io::Result<()> {
        let lock = self.has("one-process").then(|| std::fs::File::open(".")).transpose()?;
        lock.iter().try_for_each(|folder| folder.try_lock().map_err(io::Error::other))?;
        let (mut stdout, mut peer, mut held) = (io::stdout().lock(), Peer::default(), None);
        if self.has("banner") {
            writeln!(stdout, "Notes server is running")?;
        }
        for line in io::stdin().lock().split(b'\n') {
            let line = line?;
            let mut reply = self.answer(&line, &mut peer);
            let earlier = held.take();
            if self.has("overtakes") && serde_json::from_slice::<Value>(&line).is_err() {
                held = reply.take();
            }
            peer.pending
                .drain(..)
                .chain(reply)
                .chain(earlier)
                .try_for_each(|message| writeln!(stdout, "{message}"))?;
            let is_cancel = line.windows(9).any(|word| word == b"cancelled");
            if self.has("exits-on-malformed") && line.contains(&0xff)
                || self.has("exits-on-cancel") && is_cancel
            {
                return Err(io::Error::other("it cannot go on"));
            }
        }
        Ok(())
    }

    fn answer(&self, bytes: &[u8], peer: &mut Peer) -> Option<Value> {
        let takes_batches = !self.is_mcp || peer.revision.as_deref() == Some(MARCH_2025);
        match serde_json::from_slice(bytes) {
            Err(_) if self.has("drops-malformed") => None,
            Err(_) if self.has("one-code-for-malformed") => Some(self.unreadable(INVALID_REQUEST)),
            Err(_) => Some(self.unreadable(PARSE_ERROR)),
            Ok(Value::Array(items)) if takes_batches && !items.is_empty() => {
                let responses: Vec<_> =
                    items.iter().filter_map(|item| self.answer_one(item, peer)).collect();
                (!responses.is_empty() || self.has("empty-batch-reply")).then(|| responses.into())
            }
            Ok(message) => self.answer_one(&message, peer),
        }
    }

    fn unreadable(&self, code: i64) -> Value {
        let id = if self.has("http-invents-id") { "server-error".into() } else { Value::Null };
        let mut response = self.respond(id, Err(refusal(code, "The message cannot be read")));
        if self.has("omits-null-id") {
            response.as_object_mut().expect("it is one").remove("id");
        }
        response
    }

    fn answer_one(&self, message: &Value, peer: &mut Peer) -> Option<Value> {
        let params = message.get("params").cloned().unwrap_or(json!({}));
        let method = match message["method"].as_str() {
            _ if message.get("result").is_some() => return None,
            Some(method) if params.is_object() || params.is_array() => method,
            _ => return Some(self.unreadable(INVALID_REQUEST)),
        };
        let id = match message.get("id") {
            Some(id) if *id == 0 && self.has("zero-is-no-id") => return None,
            Some(id) if id.as_u64() >= Some(1 << 32) && self.has("id-as-text") => {
                id.to_string().into()
            }
            Some(id) => id.clone(),
            None if self.has("answers-notifications") && !method.starts_with("notifications/") => {
                Value::Null
            }
            None => return None,
        };
        let outcome = match self.is_mcp {
            true => self.mcp(method, &params, &id, peer)?,
            false if method == "read_note" => self.read_note(&params).map(Value::from),
            false => Err(self.unknown_method()),
        };
        let mut response = self.respond(id, outcome);
        if self.has("noisy") {
            peer.pending.push(json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "handled"}}));
            if let Some(error) = response.get_mut("error") {
                error["data"]["trace"] = Nonce::fresh().key.into();
                error["data"]["request"] = params;
            }
        }
        Some(response)
    }

    fn respond(&self, id: Value, outcome: Result<Value, Refusal>) -> Value {
        let mut response = json!({"jsonrpc": "2.0", "id": id});
        match outcome {
            Ok(result) => response["result"] = result,
            Err(mut error) => {
                if self.has("code-as-text") {
                    error["code"] = error["code"].to_string().into();
                }
                response["error"] = error;
                if self.has("null-result-beside-error") {
                    response["result"] = Value::Null;
                }
            }
        }
        response
    }

    fn unknown_method(&self) -> Refusal {
        let mut error = refusal(
            if self.has("unknown-method-is-invalid") { INVALID_PARAMS } else { METHOD_NOT_FOUND },
            "Method not found",
        );
        if self.has("stack-trace") {
            error["data"] =
                "Traceback (most recent call last):\n  File \"server.py\", line 9, in dispatch"
                    .into();
        }
        error
    }

    fn invalid_params(&self, message: &str) -> Refusal {
        refusal(
            if self.has("internal-for-wrong-params") { INTERNAL_ERROR } else { INVALID_PARAMS },
            message,
        )
    }

    fn read_note(&self, params: &Value) -> Result<&'static str, Refusal> {
        let is_null = params.get("title").is_some_and(Value::is_null);
        if self.is_broken.fetch_or(is_null && self.has("broken-by-null"), Ordering::Relaxed) {
            return Err(refusal(INTERNAL_ERROR, "Internal error"));
        }
        let code = if self.has("reserved-code") { -32500 } else { 404 };
        match params["title"].as_str() {
            Some("first") => Ok("hello"),
            None if self.has("takes-any-arguments") => Ok("hello"),
            None => Err(self.invalid_params("`title` must be text")),
            Some(_) if self.has("serves-any-note") => Ok(""),
            Some("private") if self.has("names-hidden-things") => {
                Err(refusal(code, "This note is private"))
            }
            Some(title) if title.contains('\0') && self.has("path-on-nul") => {
                Err(refusal(code, "Cannot open /var/lib/notes/index"))
            }
            Some(_) if self.has("secret-in-error") => {
                Err(refusal(code, format!("No such note; the mailer {MAILER_KEY} was told")))
            }
            Some(_) => Err(refusal(code, "No such note")),
        }
    }
}
