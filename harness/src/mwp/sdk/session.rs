//! Requests and replies with an adapter that may crash, hang or babble, and is then restarted.

use std::time::{Duration, Instant};

use serde_json::json;

use super::api::Description;
use super::link::{Link, Silence, Source, excerpt};
use super::protocol::{Reply, Request};
use crate::engine::{StartError, interrupt};
use crate::json::Json;

/// Each hang costs a whole timeout, so this many end the run.
const MOST_HANGS: u32 = 8;
/// This many requests in a row without a reply end the run.
const MOST_LOST_IN_A_ROW: u32 = 50;

/// What became of one request.
#[derive(Clone, Debug)]
pub(crate) enum Answer {
    Reply(Reply),
    /// The adapter died, hung or broke the protocol.
    Lost {
        /// In a few words that are the same in every run.
        what: &'static str,
        /// With the end of its stderr.
        detail: String,
    },
    /// Nothing can be held against the library.
    Indeterminate(String),
}

impl Answer {
    /// The library accepted or rejected the request.
    pub fn is_decision(&self) -> bool {
        matches!(self, Self::Reply(Reply::Accepted(_) | Reply::Rejected { .. }))
    }

    pub fn is_acceptance(&self) -> bool {
        matches!(self, Self::Reply(Reply::Accepted(_)))
    }

    /// The `calls` of a reply to `admit`.
    pub fn calls(&self) -> Option<&Json> {
        match self {
            Self::Reply(Reply::Accepted(reply)) => {
                reply.member("calls").filter(|calls| **calls != Json::Null)
            }
            Self::Reply(Reply::Rejected { calls, .. }) => calls.as_ref(),
            _ => None,
        }
    }
}

pub(super) struct Session {
    source: Source,
    /// Or why there will never be another.
    link: Result<Link, String>,
    pub description: Description,
    pub transport: &'static str,
    /// How long it took to come up the first time.
    start_up: Duration,
    last_id: u64,
    hangs: u32,
    lost_in_a_row: u32,
}

impl Session {
    pub fn open(source: Source) -> Result<Self, StartError> {
        let started = Instant::now();
        let (link, description) = source.open(source.settings.startup_patience())?;
        let transport = link.transport();
        Ok(Self {
            source,
            link: Ok(link),
            description,
            transport,
            start_up: started.elapsed(),
            last_id: 1,
            hangs: 0,
            lost_in_a_row: 0,
        })
    }

    pub fn send(&mut self, request: &Request) -> Answer {
        self.send_while(request, &mut || ())
    }

    pub fn send_while(&mut self, request: &Request, meanwhile: &mut dyn FnMut()) -> Answer {
        self.exchange(|id| request.line(id), meanwhile)
    }

    /// Shows that the adapter outlived the last request.
    pub fn say_hello(&mut self) -> Answer {
        self.exchange(|id| json!({"id": id, "op": "hello"}).to_string().into(), &mut || ())
    }

    pub fn gone(&self) -> Option<String> {
        self.link.as_ref().err().cloned()
    }

    fn exchange(&mut self, line: impl Fn(u64) -> Vec<u8>, meanwhile: &mut dyn FnMut()) -> Answer {
        let link = match &self.link {
            Ok(link) if !interrupt::requested() => link,
            _ => return Answer::Indeterminate("the run ended before every case was sent".into()),
        };
        self.last_id += 1;
        let timeout = self.source.settings.timeout();
        let outcome = link.exchange(&line(self.last_id), timeout, meanwhile);
        let timed_out = matches!(outcome, Err(Silence::TimedOut));
        let (what, detail) = match outcome {
            Ok(line) => match Reply::parse(&line, self.last_id) {
                Ok(reply) => {
                    self.lost_in_a_row = 0;
                    return Answer::Reply(reply);
                }
                Err(problem) => {
                    ("broke the protocol", format!("a line that {problem}: {}", excerpt(&line)))
                }
            },
            Err(Silence::TimedOut) => ("hung", format!("no reply within {timeout:?}")),
            Err(Silence::Ended(cause)) => ("died", format!("no reply: {cause}")),
            Err(Silence::Unusable(cause)) => ("broke the protocol", format!("no reply: {cause}")),
        };
        let detail = link.explain(&detail);
        self.hangs += u32::from(timed_out);
        self.lost_in_a_row += 1;
        let recovered = self.restart();
        if recovered && (self.hangs >= MOST_HANGS || self.lost_in_a_row >= MOST_LOST_IN_A_ROW) {
            self.link = Err(format!("the adapter {what} too often"));
        }
        // Only a later answer shows that the silence was about this request, and not the network.
        match timed_out && !recovered {
            true => Answer::Indeterminate(format!("the adapter stopped answering: {detail}")),
            false => Answer::Lost { what, detail },
        }
    }

    fn restart(&mut self) -> bool {
        // The old process goes first, as it may hold the port.
        self.link = Err(String::new());
        let settings = &self.source.settings;
        let patience = if settings.command.is_empty() {
            settings.timeout()
        } else {
            settings.startup_timeout().min(settings.timeout() + 5 * self.start_up)
        };
        self.last_id = 1;
        self.link = self.source.open(patience).map(|(link, _)| link).map_err(|error| match error {
            StartError::Down(cause) => format!("the adapter did not come back: {cause}"),
            StartError::Usage(error) => format!("the adapter did not come back: {error}"),
        });
        self.link.is_ok()
    }
}
