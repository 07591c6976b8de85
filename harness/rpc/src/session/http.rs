//! Messages as POSTs, whose answer is JSON or a stream of events. The finished answer decides.

use base64::prelude::{BASE64_STANDARD, Engine};
use wirefault_core::contract::wait;
use wirefault_http::shared::{Answer, Header, NoAnswer, Request};

use super::{Outgoing, Reply, Session};
use crate::events::Events;
use crate::message::{Kind, Message};
use crate::protocol::{JUNE_2025, Protocol};
use crate::target::Endpoint;

pub const SESSION_HEADER: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";
const MOST_RESUMPTIONS: usize = 5;
const MOST_EVENTS: usize = 1000;

/// A value as MCP's own headers carry it.
pub fn header_value(text: &str) -> String {
    let is_plain = text.trim() == text
        && text.chars().all(|c| c.is_ascii_graphic() || c == ' ')
        && !text.starts_with("=?base64?");
    if is_plain { text.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) }
}

impl Session {
    fn endpoint(&self) -> &Endpoint {
        self.target.endpoint().expect("a session without a process is over HTTP")
    }

    /// With the headers of the configuration and of this session.
    pub fn http_request(&self, method: &'static str) -> Request {
        let Endpoint { path, headers, .. } = self.endpoint();
        let mut request = Request { method, target: path.clone(), headers: Vec::new(), body: None };
        let accepted = match (self.target.protocol, method) {
            (Protocol::JsonRpc, _) => "application/json",
            (_, "GET") => EVENT_STREAM,
            _ => "application/json, text/event-stream",
        };
        request.set(Header::new("accept", accepted));
        headers.iter().for_each(|header| request.set(header.clone()));
        let revision = self.revision.filter(|revision| *revision >= JUNE_2025);
        revision
            .into_iter()
            .for_each(|revision| request.set(Header::new("mcp-protocol-version", revision)));
        self.id.iter().for_each(|id| request.set(Header::new(SESSION_HEADER, id)));
        request
    }

    pub(super) fn post(&mut self, message: &Outgoing) -> Result<Reply, String> {
        let mut request = Request { body: Some(message.bytes()), ..self.http_request("POST") };
        request.set(Header::new("content-type", "application/json"));
        if self.is_modern() {
            let params = &message.body["params"];
            let mirrored = [
                ("mcp-method", &message.body["method"]),
                ("mcp-name", params.get("name").unwrap_or(&params["uri"])),
            ];
            for (name, value) in mirrored {
                value
                    .as_str()
                    .into_iter()
                    .for_each(|value| request.set(Header::new(name, header_value(value))));
            }
        }
        for (name, value) in &message.headers {
            match value {
                Some(value) => request.set(Header::new(name, value)),
                None => request.remove(name),
            }
        }
        // A batch may be answered one by one, so its stream is read to the end.
        let is_batch = message.raw.as_ref().is_some_and(|raw| raw.starts_with(b"["));
        let mut reply = Reply { sent: message.bytes(), ..Reply::default() };
        let answer = self.send_http(&request, if is_batch { 2 } else { 1 })?;
        let mut events = self.read(&answer, &mut reply);
        // From 2025-11-25, a server may close the stream early and let the client come back for the rest.
        for _ in 0..MOST_RESUMPTIONS {
            let Some(last_id) =
                events.last_id.take().filter(|_| reply.response.is_none() && !self.is_modern())
            else {
                break;
            };
            wait::sleep(events.retry.min(self.target.timeout));
            let mut resume = self.http_request("GET");
            resume.set(Header::new("last-event-id", last_id));
            answer
                .header(SESSION_HEADER)
                .into_iter()
                .for_each(|id| resume.set(Header::new(SESSION_HEADER, id)));
            let rest = self.send_http(&resume, 1)?;
            events =
                if rest.is_success() { self.read(&rest, &mut reply) } else { Events::default() };
        }
        Ok(Reply { http: Some((request, answer)), ..reply })
    }

    /// An event stream is left once it has had so many `responses`.
    pub fn send_http(&self, request: &Request, responses: usize) -> Result<Answer, String> {
        let (mut events, mut seen) = (Events::default(), 0);
        let is_enough = move |stream: &[u8]| {
            for message in events.take(stream).iter().map(|data| Message::parse(data)) {
                seen += match message.kind {
                    Kind::Response if !message.has_no_id() => 1,
                    Kind::Response | Kind::Batch => responses,
                    _ => 0,
                };
            }
            seen >= responses
        };
        match self.endpoint().client.send_until(request, is_enough) {
            Ok(answer) => Ok(answer),
            // It is an answer without a response.
            Err(NoAnswer::Broken(cause)) if !wait::is_interrupted() => {
                Ok(Answer { reason: format!("(no HTTP answer: {cause})"), ..Answer::default() })
            }
            Err(failure) => {
                let mut notes = self.target.notes();
                notes.hangs += u32::from(request.method == "POST");
                if matches!(failure, NoAnswer::Unreachable(_)) || notes.hangs > super::MOST_HANGS {
                    notes.gone.get_or_insert_with(|| self.explain(&failure.to_string()));
                }
                Err(failure.to_string())
            }
        }
    }

    fn read(&self, answer: &Answer, reply: &mut Reply) -> Events {
        let mut events = Events::default();
        let bodies = match answer.media_type().as_deref() {
            Some(EVENT_STREAM) => events.take(&answer.body),
            _ => vec![answer.body.clone()],
        };
        for message in bodies.iter().map(|body| Message::parse(body)).take(MOST_EVENTS) {
            let is_response = match message.kind {
                // A proxy's or a framework's own error may look like one.
                Kind::Response => answer.is_success() || message.raw("/jsonrpc").is_some(),
                Kind::Batch => message.items().iter().all(|item| item.kind == Kind::Response),
                _ => false,
            };
            if message.kind == Kind::Notification {
                self.scan_notification(&message, reply);
                reply.notifications.push(message);
            } else if is_response && reply.response.is_some() {
                reply.more.push(message);
            } else if is_response {
                reply.response = Some(message);
            }
        }
        events
    }

    /// Ends the session with a DELETE. `None` if it has no ID.
    pub fn delete(&mut self) -> Option<Result<Reply, String>> {
        self.id.as_ref()?;
        let request = self.http_request("DELETE");
        let answer = self.send_http(&request, 0);
        Some(answer.map(|answer| Reply {
            sent: b"DELETE".into(),
            http: Some((request, answer)),
            ..Reply::default()
        }))
    }
}

/// A stranger's server is left with no session of ours.
impl Drop for Session {
    fn drop(&mut self) {
        if self.check_is_usable().is_ok() {
            self.delete();
        }
    }
}
