//! The reference servers over HTTP: plain for JSON-RPC, and Streamable HTTP for MCP.

use std::io::{Read, Write};

use serde_json::{Value, json};
use wirefault_http::reference::message::{self, Request, Response};
use wirefault_http::shared::{Nonce, as_text};

use super::{Peer, Server, refusal};
use crate::protocol::*;
use crate::session::{SESSION_HEADER, header_value};

const TOKEN: &str = "Bearer reference-token-0123456789";

fn bare(status: u16) -> Response {
    Response { status, headers: Vec::new(), body: String::new() }
}

fn stream(events: String) -> Response {
    Response::new(200, "text/event-stream", events)
}

impl Server {
    /// Answers the requests of one connection.
    pub fn serve_http(&self, connection: impl Read + Write) {
        message::serve(connection, false, |request| Some(self.route(request)));
    }

    fn route(&self, request: &Request) -> Response {
        let body = serde_json::from_slice::<Value>(&request.body);
        if body.is_err() && request.method == "POST" && self.has("http-bare-text") {
            return Response::new(400, "text/plain", "Bad JSON");
        }
        let (body, token) = (body.unwrap_or_default(), request.header("authorization"));
        let is_modern = request.header("mcp-protocol-version") == Some(JULY_2026)
            || body["params"]["_meta"].get(META_VERSION).is_some();
        match request.method.as_str() {
            "POST" if !self.is_mcp => self
                .answer(&request.body, &mut Peer::default())
                .map_or(bare(204), |reply| Response::json(200, reply)),
            _ if !self.is_mcp => bare(405),
            _ if self.has("http-token") && token != Some(TOKEN)
                || self.has("http-any-token") && token.is_none()
                || self.has("http-session-for-token")
                    && body["method"] == "initialize"
                    && token != Some(TOKEN) =>
            {
                Response {
                    headers: vec![("WWW-Authenticate", r#"Bearer realm="notes""#.into())],
                    ..bare(401)
                }
            }
            _ if request.header("origin").is_some() => {
                bare(if self.has("http-400-for-origin") { 400 } else { 403 })
            }
            "POST" if is_modern && !self.has("legacy-only") => self.modern(request, &body),
            "POST" if body["method"] == "initialize" => self.initialize(request),
            _ => self.in_session(request).unwrap_or_else(bare),
        }
    }

    fn modern(&self, request: &Request, body: &Value) -> Response {
        let params = &body["params"];
        let title = params["arguments"]
            .get("title")
            .filter(|title| params["name"] == "read_note" && title.is_string());
        let mirrored = [
            ("mcp-protocol-version", params["_meta"].get(META_VERSION)),
            ("mcp-method", body.get("method").filter(|_| !self.has("http-ignores-headers"))),
            (
                "mcp-name",
                params
                    .get("name")
                    .or(params.get("uri").filter(|_| !self.has("http-ignores-uri-header"))),
            ),
            ("mcp-param-title", title),
        ];
        let differs = |(name, value): &(&str, Option<&Value>)| {
            value.is_some_and(|value| request.header(name) != Some(&header_value(&as_text(value))))
        };
        let mut peer = Peer::default();
        let reply = match mirrored.iter().any(differs) {
            true => Some(
                json!({"jsonrpc": "2.0", "id": body["id"], "error": refusal(HEADER_MISMATCH, "A header differs from the body")}),
            ),
            false => self.answer(&request.body, &mut peer),
        };
        let status = match reply.as_ref().and_then(|reply| reply["error"]["code"].as_i64()) {
            Some(METHOD_NOT_FOUND) if !self.has("http-200-for-unknown-method") => 404,
            Some(PARSE_ERROR | INVALID_REQUEST | HEADER_MISMATCH | UNSUPPORTED_VERSION) => 400,
            Some(INVALID_PARAMS) if params["_meta"].get(META_CAPABILITIES).is_none() => 400,
            _ => return self.deliver(reply, peer.pending, false),
        };
        Response::json(status, reply.unwrap_or_default())
    }

    fn initialize(&self, request: &Request) -> Response {
        let (mut peer, id) = (Peer::default(), Nonce::fresh().key);
        let mut response = self.deliver(self.answer(&request.body, &mut peer), Vec::new(), true);
        if peer.revision.is_some() && !self.has("http-stateless") {
            response.headers.push(("Mcp-Session-Id", id.clone()));
            self.sessions
                .lock()
                .expect("no panic under the lock")
                .insert(id, Peer { pending: Vec::new(), ..peer });
        }
        response
    }

    /// The error is a status.
    fn in_session(&self, request: &Request) -> Result<Response, u16> {
        let (id, revision) =
            (request.header(SESSION_HEADER), request.header("mcp-protocol-version"));
        if revision.is_some_and(|revision| !self.revisions().contains(&revision))
            && !self.has("http-any-version")
        {
            return Err(400);
        }
        let mut sessions = self.sessions.lock().expect("no panic under the lock");
        let mut peer = match id {
            _ if self.has("http-stateless") => {
                Peer { revision: Some(revision.unwrap_or(MARCH_2025).into()), ..Peer::default() }
            }
            Some(id) => sessions
                .get(id)
                .cloned()
                .ok_or(if self.has("http-400-for-ended-session") { 400u16 } else { 404 })?,
            None => return Err(400),
        };
        match (request.method.as_str(), request.header("last-event-id")) {
            ("POST", _) => {
                Ok(self.deliver(self.answer(&request.body, &mut peer), peer.pending, true))
            }
            ("DELETE", _) => id.and_then(|id| sessions.remove(id)).map(|_| bare(204)).ok_or(405),
            ("GET", Some(last)) => self
                .unsent
                .lock()
                .expect("no panic under the lock")
                .remove(last)
                .map(stream)
                .ok_or(404),
            ("GET", None) if self.has("http-event-streams") => {
                Ok(stream(": nothing yet\n\n".into()))
            }
            _ => Err(if self.has("http-404-for-get") { 404 } else { 405 }),
        }
    }

    fn deliver(&self, reply: Option<Value>, before: Vec<Value>, may_resume: bool) -> Response {
        let Some(reply) = reply else {
            return bare(if self.has("http-200-for-notification") { 200 } else { 202 });
        };
        let resumes = may_resume && self.has("http-resumes");
        if before.is_empty() && !self.has("http-event-streams") && !resumes {
            return Response::json(200, reply);
        }
        let events = before
            .iter()
            .chain([&reply])
            .map(|message| format!("event: message\r\ndata: {message}\r\n\r\n"))
            .collect();
        if !resumes {
            return stream(events);
        }
        let id = Nonce::fresh().key;
        self.unsent.lock().expect("no panic under the lock").insert(id.clone(), events);
        stream(format!("id: {id}\nretry: 1\ndata:\n\n"))
    }
}
