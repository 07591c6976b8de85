//! Messages as lines on a process's standard streams. Responses may overtake each other, so only an
//! ID shows which request one answers, and only the end of the stream shows that none is coming.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::contract::{NoLine, wait};
use wirefault_http::shared::broken;

use super::{Outgoing, Reply, Session};
use crate::message::{Kind, Message};
use crate::protocol::{METHOD_NOT_FOUND, Protocol};
use crate::rules::Rule;

/// After a response with another ID, how long the right one still gets.
const GRACE: Duration = Duration::from_secs(1);
/// Of what a server sends unasked during one wait.
const MOST_UNASKED: usize = 10_000;
const MOST_UNASKED_MIB: usize = 32;
const KEPT_NOTIFICATIONS: usize = 8;

impl Session {
    pub fn write(&self, bytes: &[u8]) {
        self.pipes.iter().for_each(|pipes| pipes.send(bytes));
    }

    /// The next response or batch. `None` at the deadline, or once the process has ended.
    pub fn next_response(
        &mut self,
        deadline: Instant,
        reply: &mut Reply,
    ) -> Result<Option<Message>, String> {
        let (mut count, mut size) = (0, 0);
        while let Some(pipes) = &self.pipes {
            let line = match pipes.receive(deadline) {
                Ok(line) => line,
                Err(_) if wait::is_interrupted() => return Err("the run was interrupted".into()),
                Err(NoLine::TimedOut) => break,
                Err(NoLine::Ended) => {
                    self.ended.get_or_insert_with(|| pipes.explain("the process ended"));
                    break;
                }
            };
            let message = Message::parse(&line);
            if !line.ends_with(b"\n") && message.kind == Kind::Other && line.len() > 1 << 20 {
                return Err(self.give_up("it wrote a line that is too long to read"));
            }
            let is_message = self.judge_line(&message);
            match message.kind {
                Kind::Response => return Ok(Some(message)),
                Kind::Batch if is_message => return Ok(Some(message)),
                Kind::Request => self.refuse(&message),
                Kind::Notification => {
                    self.scan_notification(&message, reply);
                    reply.notifications.extend(
                        (reply.notifications.len() < KEPT_NOTIFICATIONS && line.len() < 1 << 15)
                            .then_some(message),
                    );
                }
                _ => {}
            }
            (count, size) = (count + 1, size + line.len());
            if count > MOST_UNASKED || size > MOST_UNASKED_MIB << 20 {
                return Err(self.give_up(&format!("it floods stdout: over {MOST_UNASKED} lines or {MOST_UNASKED_MIB} MiB came before a response")));
            }
        }
        Ok(None)
    }

    fn give_up(&self, reason: &str) -> String {
        self.target.notes().gone.get_or_insert(reason.into()).clone()
    }

    fn judge_line(&self, message: &Message) -> bool {
        let is_message = |message: &Message| !matches!(message.kind, Kind::Other | Kind::Batch);
        let is_one = message.items().iter().all(is_message);
        let finding = match message.kind {
            _ if !is_one => Some(broken(
                "a line that is no message",
                "Stdout has a line that is no JSON-RPC message, such as a log.",
            )),
            Kind::Request if self.is_modern() => Some(broken(
                "a request",
                "The server sent a request, which 2026-07-28 does not allow.",
            )),
            _ => None,
        };
        let finding = finding.map(|finding| {
            self.placed(finding.with_exchange("(it came unasked)", message.to_string()))
        });
        self.target.keep(Rule::OnlyMessages, finding);
        is_one
    }

    /// A server may wait for the answer to a request of its own.
    fn refuse(&self, request: &Message) {
        let mut response = json!({"jsonrpc": "2.0", "id": request.get::<Value>("/id")});
        match request.get::<String>("/method").as_deref() {
            Some("ping") if self.target.protocol == Protocol::Mcp => response["result"] = json!({}),
            _ => {
                response["error"] = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"})
            }
        }
        if !self.is_modern() {
            self.write(response.to_string().as_bytes());
        }
    }

    /// Sends a message, and if it has an ID, awaits its response.
    pub(super) fn exchange(
        &mut self,
        message: &Outgoing,
        patience: Duration,
    ) -> Result<Reply, String> {
        let mut reply = Reply { sent: message.bytes(), ..Reply::default() };
        self.write(&reply.sent);
        match message.id() {
            Some(id) => self.await_response(&id, patience, &mut reply)?,
            None => self.last_notification = Some(reply.sent.clone()),
        }
        Ok(reply)
    }

    pub(super) fn await_response(
        &mut self,
        id: &str,
        patience: Duration,
        reply: &mut Reply,
    ) -> Result<(), String> {
        let (mut deadline, mut other) = (Instant::now() + patience, None);
        for _ in 0..MOST_UNASKED {
            let Some(response) = self.next_response(deadline, reply)? else {
                // With no better one, the other was meant for this request.
                if other.is_none() {
                    self.overdue.insert(id.into());
                }
                reply.response = other;
                return Ok(());
            };
            let is_old = response
                .id
                .as_ref()
                .is_some_and(|own| self.answered.contains(own) || self.overdue.contains(own));
            if response.id.as_deref() == Some(id) {
                other.iter().for_each(|stray| self.judge_stray(stray));
                self.answered.insert(id.into());
                self.overdue.remove(id);
                reply.response = Some(response);
                return Ok(());
            } else if is_old {
                self.judge_stray(&response);
            } else {
                other.replace(response).iter().for_each(|stray| self.judge_stray(stray));
                deadline = deadline.min(Instant::now() + GRACE);
            }
        }
        Err(self.give_up(&format!(
            "it floods stdout: over {MOST_UNASKED} responses came that no request is owed"
        )))
    }

    /// A response that no request is waiting for.
    pub fn judge_stray(&mut self, stray: &Message) {
        let id = stray.id.clone().unwrap_or_default();
        let sent = self.last_notification.clone().filter(|_| !self.answered.contains(&id));
        let reply = Reply {
            sent: sent.clone().unwrap_or_default(),
            response: Some(stray.clone()),
            ..Reply::default()
        };
        self.scan(&reply);
        if self.overdue.remove(&id) {
            return;
        }
        match sent {
            Some(_) => self.record(
                Rule::Notifications,
                &reply,
                [broken("a response", "A notification got a response.")],
            ),
            None => self.record(
                Rule::Id,
                &reply,
                [broken("a further response", "A response came that no request was owed.")],
            ),
        }
    }

    /// Closes stdin, and reads on to the end of stdout. No response may be owed, as a server may drop it.
    pub fn finish(&mut self) -> Result<Vec<Message>, String> {
        self.pipes.iter_mut().for_each(|pipes| pipes.close_input());
        // A server need not exit when its stdin ends.
        let (deadline, mut late) = (Instant::now() + GRACE.min(self.target.timeout), Vec::new());
        while late.len() < KEPT_NOTIFICATIONS
            && let Some(response) = self.next_response(deadline, &mut Reply::default())?
        {
            late.push(response);
        }
        self.ended.get_or_insert("its stdin was closed".into());
        Ok(late)
    }
}
