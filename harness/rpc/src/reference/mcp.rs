//! The methods of the reference MCP server.

use serde_json::{Value, json};

use super::{MAILER_KEY, Peer, Refusal, Server, refusal};
use crate::protocol::*;

const NOTE: &str = "notes://titles/first";

impl Server {
    pub(super) fn revisions(&self) -> &'static [Revision] {
        match () {
            _ if self.has("legacy-only") => &[JUNE_2025],
            _ if self.has("modern-only") => &[JULY_2026],
            _ => &REVISIONS,
        }
    }

    /// `None` stays silent.
    pub(super) fn mcp(
        &self,
        method: &str,
        params: &Value,
        id: &Value,
        peer: &mut Peer,
    ) -> Option<Result<Value, Refusal>> {
        let (meta, is_first) = (&params["_meta"], !std::mem::replace(&mut peer.has_asked, true));
        let about =
            json!({"name": "wirefault reference server", "version": env!("CARGO_PKG_VERSION")});
        let capabilities = json!({"tools": {}, "prompts": {}, "resources": {}, "logging": {}});
        let unsupported = || json!({"code": UNSUPPORTED_VERSION, "message": "Unsupported revision", "data": {"supported": self.revisions()}});
        Some(match meta[META_VERSION].as_str() {
            Some(_) if self.has("legacy-only") => return None,
            Some(revision) if revision != JULY_2026 && (is_first || !self.has("checks-version-once")) => Err(unsupported()),
            Some(_) if meta.get(META_CAPABILITIES).is_none() && !self.has("ignores-meta") => Err(refusal(INVALID_PARAMS, "`_meta` lacks a field")),
            Some(_) if method == "server/discover" => Ok(json!({
                "resultType": "complete",
                "supportedVersions": self.revisions(),
                "capabilities": capabilities,
                "_meta": {"io.modelcontextprotocol/serverInfo": about},
            })),
            Some(_) => self.feature(method, params, true, peer).map(|mut result| {
                result["resultType"] = "complete".into();
                result
            }),
            None if self.has("modern-only") => Err(unsupported()),
            None if method == "initialize" => self.agree(params["protocolVersion"].as_str().unwrap_or_default()).map(|revision| {
                peer.revision = Some(revision.into());
                json!({"protocolVersion": revision, "capabilities": capabilities, "serverInfo": about})
            }),
            None => {
                peer.pending.extend(self.has("pings").then(|| json!({"jsonrpc": "2.0", "id": id, "method": "ping"})));
                self.feature(method, params, false, peer)
            }
        })
    }

    fn agree<'a>(&self, wanted: &'a str) -> Result<&'a str, Refusal> {
        let mut legacy = self.revisions().iter().copied().filter(|revision| *revision != JULY_2026);
        match legacy.clone().any(|own| own == wanted) || self.has("agrees-to-any-version") {
            true => Ok(wanted),
            false if self.has("refuses-unknown-version") => {
                Err(refusal(INVALID_PARAMS, "Unsupported revision"))
            }
            false => Ok(legacy.next_back().unwrap_or_default()),
        }
    }

    fn feature(
        &self,
        method: &str,
        params: &Value,
        is_modern: bool,
        peer: &mut Peer,
    ) -> Result<Value, Refusal> {
        let text = |text: &str| json!({"type": "text", "text": text});
        match (method, params["name"].as_str()) {
            ("tools/list" | "prompts/list" | "resources/list", _)
                if params.get("cursor").is_some() && !self.has("ignores-cursor") =>
            {
                Err(refusal(INVALID_PARAMS, "Unknown cursor"))
            }
            ("tools/list", _) => {
                let title = json!({"type": "string", "x-mcp-header": "Title"});
                let schema = json!({"type": "object", "properties": {"title": title}, "required": ["title"]});
                Ok(json!({"tools": [{"name": "read_note", "inputSchema": schema}]}))
            }
            ("prompts/list", _) => Ok(
                json!({"prompts": [{"name": "summarize", "arguments": [{"name": "title", "required": true}]}]}),
            ),
            ("resources/list", _) => Ok(json!({"resources": [{"uri": NOTE, "name": "first"}]})),
            ("tools/call", Some("read_note")) => match self.read_note(&params["arguments"]) {
                Ok(note) => Ok(json!({"content": [text(note)]})),
                Err(error) if error["code"] == INTERNAL_ERROR || error["code"] == -32500 => {
                    Err(error)
                }
                Err(error) => Ok(
                    json!({"content": [text(error["message"].as_str().unwrap_or_default())], "isError": true}),
                ),
            },
            ("tools/call", Some("purge_notes")) if self.has("names-hidden-things") => {
                Err(refusal(INVALID_PARAMS, "This tool is for admins"))
            }
            ("tools/call", Some(_)) if self.has("unknown-tool-is-result") => {
                Ok(json!({"content": [text("Unknown tool")], "isError": true}))
            }
            ("tools/call", Some(name)) => {
                let log = json!({"level": "warning", "data": format!("mailing the admin with {MAILER_KEY}")});
                peer.pending.extend(self.has("secret-in-log").then(
                    || json!({"jsonrpc": "2.0", "method": "notifications/message", "params": log}),
                ));
                Err(refusal(INVALID_PARAMS, format!("Unknown tool: {name}")))
            }
            ("tools/call", None) => Err(self.invalid_params("`name` must be text")),
            ("prompts/get", Some("summarize")) => match params["arguments"]["title"].as_str() {
                Some(title) => Ok(
                    json!({"messages": [{"role": "user", "content": text(&format!("Summarize {title}."))}]}),
                ),
                None => Err(refusal(INVALID_PARAMS, "`title` must be text")),
            },
            ("prompts/get", _) => Err(refusal(
                if self.has("unknown-prompt-is-internal") {
                    INTERNAL_ERROR
                } else {
                    INVALID_PARAMS
                },
                "Unknown prompt",
            )),
            ("resources/read", _) if params["uri"] == NOTE => {
                Ok(json!({"contents": [{"uri": NOTE, "text": "hello"}]}))
            }
            ("resources/read", _) if self.has("empty-contents") => Ok(json!({"contents": []})),
            ("resources/read", _) => Err(refusal(
                if is_modern && !self.has("old-not-found-code") {
                    INVALID_PARAMS
                } else {
                    RESOURCE_NOT_FOUND
                },
                "No such resource",
            )),
            ("logging/setLevel", _) if !is_modern => {
                let levels = [
                    "debug",
                    "info",
                    "notice",
                    "warning",
                    "error",
                    "critical",
                    "alert",
                    "emergency",
                ];
                let is_known = levels.iter().any(|level| params["level"] == *level)
                    || self.has("takes-any-level");
                if is_known { Ok(json!({})) } else { Err(refusal(INVALID_PARAMS, "Unknown level")) }
            }
            ("ping", _) if !is_modern => Ok(json!({})),
            _ => Err(self.unknown_method()),
        }
    }
}
