//! Opens a session, and learns which revision of MCP the server takes for it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::de::IgnoredAny;
use serde_json::json;
use wirefault_http::shared::broken;

use super::{Outgoing, Reply, SESSION_HEADER, Session, client_info};
use crate::protocol::{JULY_2026, REVISIONS, Revision};
use crate::rules::Rule;
use crate::target::{Target, Transport};

const MOST_RESTARTS: u32 = 50;

pub enum NotOpened {
    /// The server answered, and does not speak this revision.
    Declined(String),
    Down(String),
}

impl From<String> for NotOpened {
    fn from(cause: String) -> Self {
        Self::Down(cause)
    }
}

impl std::fmt::Display for NotOpened {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Declined(cause) | Self::Down(cause)) = self;
        formatter.write_str(cause)
    }
}

impl Session {
    /// On stdio it starts a process. Nothing is sent yet.
    pub fn connect(target: &Arc<Target>, revision: Option<Revision>) -> Result<Self, String> {
        let pipes = match &target.transport {
            Transport::Stdio(command) => Some(command.spawn()?),
            Transport::Http(_) => None,
        };
        Ok(Self {
            pipes,
            target: Arc::clone(target),
            revision,
            capabilities: BTreeSet::new(),
            id: None,
            ended: None,
            last_id: 100,
            answered: BTreeSet::new(),
            overdue: BTreeSet::new(),
            last_notification: None,
        })
    }

    /// A legacy server may offer another revision than the `wanted` one, which the session then has.
    pub fn open(target: &Arc<Target>, wanted: Option<Revision>) -> Result<Self, NotOpened> {
        let mut session = Self::connect(target, wanted.filter(|revision| *revision == JULY_2026))?;
        match wanted {
            None => session.open_plain(),
            Some(JULY_2026) => session.discover(),
            Some(revision) => session.initialize(revision),
        }?;
        target.keep(Rule::Answered, None);
        Ok(session)
    }

    /// After a request has ended its process, the others go on in a new one.
    pub fn reopen_if_ended(&mut self) -> Result<(), String> {
        let Some(cause) = self.ended.clone() else { return Ok(()) };
        self.target.notes().restarts += 1;
        if self.target.notes().restarts > MOST_RESTARTS {
            self.target.notes().gone.get_or_insert(format!(
                "it had to be started again {MOST_RESTARTS} times; the last time, {cause}"
            ));
        }
        self.target.notes().gone.clone().map_or(Ok(()), Err)?;
        // The old process goes first, as it may hold a port or a lock. Without it, nothing can be sent here.
        self.pipes = None;
        *self = Self::open(&self.target, self.revision).map_err(|cause| cause.to_string())?;
        Ok(())
    }

    /// The first process has `--startup-timeout`, as `npx` may download it. Later ones start as fast.
    fn patience(&self) -> Duration {
        let (startup, timeout) = (self.target.notes().startup, self.target.timeout);
        match (&self.target.transport, startup) {
            (Transport::Stdio(command), None) => command.startup_timeout(),
            (_, startup) => timeout + 5 * startup.unwrap_or_default(),
        }
    }

    /// Sends the first request of a session. Its answer is not yet graded: it may be of another revision.
    pub fn first_request(&mut self, request: &Outgoing) -> Result<Reply, String> {
        self.check_is_usable()?;
        let started = Instant::now();
        let reply = if self.is_over_http() {
            self.post(request)
        } else {
            self.exchange(request, self.patience())
        }?;
        self.scan(&reply);
        if reply.response.is_some() {
            self.target.notes().startup.get_or_insert(started.elapsed());
        }
        self.id = reply
            .http
            .as_ref()
            .and_then(|(_, answer)| answer.header(SESSION_HEADER))
            .filter(|_| reply.is_success() && !self.is_modern());
        self.id.iter().for_each(|id| self.target.secrets.hide("a session ID", id));
        Ok(reply)
    }

    fn not_opened(&self, method: &str, reply: &Reply) -> NotOpened {
        let advice = match reply.status() {
            Some(401 | 403) => "; give its credentials under `[headers]`",
            Some(300..=399) => "; redirects are not followed, so give that address",
            _ => "",
        };
        match (&self.ended, &reply.response, reply.status()) {
            (Some(cause), None, _) => NotOpened::Down(cause.replacen("the process ended", &format!("it ended without answering {method}"), 1)),
            (None, None, None) => NotOpened::Down(self.explain(&format!(
                "it did not answer {method} within {:?} (--startup-timeout). It must write one JSON message a line to stdout, and flush it",
                self.patience()
            ))),
            (.., Some(429 | 502..=504)) => NotOpened::Down(format!("{method} got {}", reply.received())),
            _ => NotOpened::Declined(format!("{method} got {}{advice}", reply.received())),
        }
    }

    fn open_plain(&mut self) -> Result<(), NotOpened> {
        let request = self.harmless();
        let reply = self.first_request(&request)?;
        if reply.response.is_some() {
            self.judge_response(&request, &reply);
            return Ok(());
        }
        // One that answers malformed input is there, and has left a request unanswered.
        let malformed = Outgoing { raw: Some(b"[".into()), ..self.harmless() };
        let is_there = !matches!(reply.status(), Some(401 | 403 | 429))
            && self.attempt(&malformed).is_ok_and(|other| other.response.is_some());
        if !is_there || self.overdue.is_empty() && !self.is_over_http() {
            return Err(self.not_opened("a request", &reply));
        }
        self.record(
            Rule::Answered,
            &reply,
            [broken("no response", "A request for an unknown method gets no response.")],
        );
        if !self.is_over_http() {
            self.target.notes().gone = Some(
                "an unknown method gets no response, and no other request is safe to send".into(),
            );
        }
        Ok(())
    }

    pub fn initialize_request(&mut self, revision: &str) -> Outgoing {
        self.request("initialize", Some(json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client_info()})))
    }

    fn initialize(&mut self, wanted: Revision) -> Result<(), NotOpened> {
        let request = self.initialize_request(wanted);
        let reply = self.first_request(&request)?;
        let Some(offered) = reply
            .response
            .as_ref()
            .and_then(|response| response.get::<String>("/result/protocolVersion"))
        else {
            return Err(self.not_opened("initialize", &reply));
        };
        self.revision =
            REVISIONS.into_iter().find(|known| *known == offered && *known != JULY_2026);
        if self.revision.is_none() {
            return Err(NotOpened::Declined(format!(
                "initialize offered the revision {offered:.40}, which this suite does not grade"
            )));
        }
        self.take_description(&request, &reply, "/result/serverInfo");
        let reply = self.attempt(&self.notification("notifications/initialized", None))?;
        self.judge_notified(&reply);
        Ok(())
    }

    fn discover(&mut self) -> Result<(), NotOpened> {
        let request = self.request("server/discover", None);
        let reply = self.first_request(&request)?;
        let supported = reply
            .response
            .as_ref()
            .and_then(|response| response.get::<Vec<String>>("/result/supportedVersions"));
        if !supported.is_some_and(|all| all.iter().any(|revision| revision == JULY_2026)) {
            // A legacy server may also stay silent, or end.
            return Err(NotOpened::Declined(
                self.not_opened("server/discover", &reply).to_string(),
            ));
        }
        self.take_description(
            &request,
            &reply,
            "/result/_meta/io.modelcontextprotocol~1serverInfo",
        );
        Ok(())
    }

    fn take_description(&mut self, request: &Outgoing, reply: &Reply, server_info: &str) {
        self.judge_response(request, reply);
        let Some(response) = &reply.response else { return };
        let capabilities =
            response.get::<BTreeMap<String, Option<IgnoredAny>>>("/result/capabilities");
        self.capabilities = capabilities
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| value.map(|_| name))
            .collect();
        let text = |name: &str| response.get::<String>(&format!("{server_info}/{name}"));
        if let Some(name) = text("name") {
            self.target
                .notes()
                .implementation
                .get_or_insert((name, text("version").unwrap_or_default()));
        }
    }
}
