//! One conversation with the server: a process on stdio, or a series of POSTs.

mod http;
mod judge;
mod open;
mod stdio;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use wirefault_core::contract::{Pipes, wait};
use wirefault_http::shared::{Answer, Request, broken};

pub use self::http::{SESSION_HEADER, header_value};
pub use self::open::NotOpened;
use crate::message::{Message, text};
use crate::protocol::{
    JULY_2026, META_CAPABILITIES, META_VERSION, NO_SUCH_NAME, Protocol, Revision,
};
use crate::rules::Rule;
use crate::target::Target;

const MOST_HANGS: u32 = 3;

pub struct Session {
    /// First, so that the process stops before the target is torn down.
    pipes: Option<Pipes>,
    pub target: Arc<Target>,
    /// `None` under plain JSON-RPC.
    pub revision: Option<Revision>,
    /// The names of those that the server has declared.
    pub capabilities: BTreeSet<String>,
    /// Its Mcp-Session-Id.
    pub id: Option<String>,
    /// Why its process is of no further use.
    pub ended: Option<String>,
    last_id: i64,
    /// The IDs of the requests that have had their response, and of those that are still owed one.
    answered: BTreeSet<String>,
    overdue: BTreeSet<String>,
    last_notification: Option<Vec<u8>>,
}

/// A message to send.
#[derive(Debug, Clone)]
pub struct Outgoing {
    pub body: Value,
    /// Sent in the place of `body`.
    pub raw: Option<Vec<u8>>,
    /// Over HTTP. `None` leaves a header out.
    pub headers: Vec<(String, Option<String>)>,
    /// If it is not, its response may have a null ID.
    pub is_valid: bool,
}

/// What came back for one message.
#[derive(Clone, Default)]
pub struct Reply {
    pub sent: Vec<u8>,
    /// A response, or a batch of them.
    pub response: Option<Message>,
    /// Further responses, where a batch is answered one by one.
    pub more: Vec<Message>,
    /// The notifications that came meanwhile.
    pub notifications: Vec<Message>,
    pub http: Option<(Request, Answer)>,
}

impl Outgoing {
    pub fn invalid(self) -> Self {
        Self { is_valid: false, ..self }
    }

    pub fn with_header(mut self, name: &str, value: Option<&str>) -> Self {
        self.headers.push((name.into(), value.map(String::from)));
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.raw.clone().unwrap_or_else(|| self.body.to_string().into())
    }

    fn id(&self) -> Option<String> {
        self.body.get("id").map(Value::to_string)
    }
}

impl Reply {
    pub fn status(&self) -> Option<u16> {
        self.http.as_ref().map(|(_, answer)| answer.status)
    }

    pub fn code(&self) -> Option<i64> {
        self.response.as_ref()?.code()
    }

    pub fn is_success(&self) -> bool {
        self.response.as_ref().is_some_and(Message::is_success)
    }

    /// Its response's class, or what came in the place of one.
    pub fn class(&self) -> String {
        self.response.as_ref().map_or("no response".into(), Message::class)
    }

    /// Such as `400 with -32602`.
    pub fn status_and_class(&self) -> String {
        self.status().map_or(self.class(), |status| format!("{status} with {}", self.class()))
    }

    pub fn received(&self) -> String {
        match (&self.http, &self.response) {
            (Some((_, answer)), Some(response)) => {
                format!("{} {} | {response}", answer.status, answer.reason)
            }
            (Some((_, answer)), None) => answer.to_string(),
            (None, response) => response.as_ref().map_or("nothing".into(), Message::to_string),
        }
    }
}

impl Session {
    pub fn is_modern(&self) -> bool {
        self.revision == Some(JULY_2026)
    }

    pub fn is_over_http(&self) -> bool {
        self.target.endpoint().is_some()
    }

    pub fn has(&self, capability: &str) -> bool {
        self.capabilities.contains(capability)
    }

    pub fn notification(&self, method: &str, params: Option<Value>) -> Outgoing {
        let mut body = json!({"jsonrpc": "2.0", "method": method});
        params.into_iter().for_each(|params| body["params"] = params);
        Outgoing { body, raw: None, headers: Vec::new(), is_valid: true }
    }

    pub fn request(&mut self, method: &str, params: Option<Value>) -> Outgoing {
        let mut request = self.notification(method, params);
        self.last_id += 1;
        request.body["id"] = self.last_id.into();
        if self.is_modern() {
            request.body["params"]["_meta"] = json!({
                META_VERSION: JULY_2026,
                META_CAPABILITIES: {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        request
    }

    /// One that any server answers, and that does nothing.
    pub fn harmless(&mut self) -> Outgoing {
        match self.target.protocol {
            Protocol::JsonRpc => self.request(NO_SUCH_NAME, None),
            Protocol::Mcp if !self.is_modern() => self.request("ping", None),
            Protocol::Mcp => {
                self.request(&self.list_method().unwrap_or("server/discover".into()), None)
            }
        }
    }

    pub fn list_method(&self) -> Option<String> {
        ["tools", "prompts", "resources"]
            .into_iter()
            .find(|name| self.has(name))
            .map(|name| format!("{name}/list"))
    }

    /// Sends a request that is owed a response, and holds that to the rules for all responses. An
    /// `Err` says why there is none.
    pub fn call(&mut self, request: &Outgoing) -> Result<Reply, String> {
        let reply = self.attempt(request)?;
        if reply.response.is_some() {
            self.judge_response(request, &reply);
            self.target.keep(Rule::Answered, None);
            return Ok(reply);
        }
        let method = request.body["method"].as_str().unwrap_or_default();
        // A real call may take as long as it likes.
        let may_be_slow = self.ended.is_none()
            && !self.is_over_http()
            && !text(&reply.sent).contains(NO_SUCH_NAME)
            && !is_cheap(method);
        let summary = match (reply.status(), self.ended.clone()) {
            (Some(status), _)
                if matches!(status, 401 | 403 | 429 | 502..=504) || !request.is_valid =>
            {
                return Err(format!("{method} got {}", reply.received()));
            }
            (Some(0), _) => "A request got no HTTP answer.".into(),
            (Some(status), _) => {
                format!("A request got the status {status} and no JSON-RPC response.")
            }
            (None, Some(_)) => "The process ended without answering a request.".into(),
            (None, None) if !self.still_answers() => return Err(self.give_up_on_hang()),
            (None, None) if may_be_slow => {
                return Err(format!("{method} had no response within {:?}", self.target.timeout));
            }
            (None, None) => format!(
                "A request had no response within {:?}, though a later one had.",
                self.target.timeout
            ),
        };
        let finding =
            broken(if self.ended.is_some() { "the process ends" } else { "no response" }, summary);
        self.record(
            Rule::Answered,
            &reply,
            [if request.is_valid { finding } else { finding.warning() }],
        );
        Err(format!("{method} got no response"))
    }

    /// Sends a message, and takes what comes. Only leaks and stdout are judged.
    pub fn attempt(&mut self, message: &Outgoing) -> Result<Reply, String> {
        self.check_is_usable()?;
        let reply = match self.is_over_http() {
            true => self.post(message)?,
            false => self.exchange(message, self.target.timeout)?,
        };
        self.scan(&reply);
        Ok(reply)
    }

    pub fn check_is_usable(&self) -> Result<(), String> {
        let cause = self.target.notes().gone.clone().or(self.ended.clone());
        match cause {
            Some(cause) => Err(cause.lines().next().unwrap_or_default().into()),
            None if wait::is_interrupted() => Err("the run was interrupted".into()),
            None => Ok(()),
        }
    }

    pub fn still_answers(&mut self) -> bool {
        let request = self.harmless();
        self.attempt(&request).is_ok_and(|reply| {
            reply.response.is_some() || reply.status().is_some_and(|status| status < 500)
        })
    }

    /// Before a probe, so that an earlier silence is not put down to it.
    pub fn confirm_it_answers(&mut self) -> Result<(), String> {
        if self.still_answers() {
            return Ok(());
        }
        self.check_is_usable()?;
        Err(match self.is_over_http() {
            true => "the server no longer answers a plain request".into(),
            false => self.give_up_on_hang(),
        })
    }

    fn give_up_on_hang(&mut self) -> String {
        let reason =
            format!("the server stopped answering: nothing came within {:?}", self.target.timeout);
        let explained = self.explain(&reason);
        self.target.remark(Rule::Answered, wirefault_core::Tally::unproven(&reason));
        let mut notes = self.target.notes();
        notes.hangs += 1;
        if notes.hangs >= MOST_HANGS {
            notes.gone.get_or_insert(explained.clone());
        }
        self.ended.get_or_insert(explained);
        reason
    }

    /// `what` happened, with the state and last output of the process if wirefault started it.
    pub fn explain(&self, what: &str) -> String {
        match (&self.pipes, self.target.endpoint()) {
            (Some(pipes), _) => pipes.explain(what),
            (_, endpoint) => endpoint.map_or(what.into(), |endpoint| endpoint.server.explain(what)),
        }
    }
}

fn is_cheap(method: &str) -> bool {
    ["ping", "server/discover", "logging/setLevel"].contains(&method)
}

fn client_info() -> Value {
    json!({"name": "wirefault", "version": env!("CARGO_PKG_VERSION")})
}
