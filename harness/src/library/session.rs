//! Requests and replies with an adapter that may crash, hang or babble, and is then restarted.

use std::time::{Duration, Instant};

use serde_json::json;
use wirefault_core::json::Json;
use wirefault_core::runner::StartError;
use wirefault_core::support::interrupt;
use wirefault_core::support::text::count;

use super::api::Description;
use super::link::{Link, Silence, Source, excerpt};
use super::protocol::{Reply, Request};

/// A request that outlasts `--timeout` is sent once more, with this many times as long.
const LONGER: u32 = 10;
/// After this many hangs the run has failed whatever follows, so no request gets a second try.
const HANGS_WITH_SECOND_TRY: u32 = 2;
const HUNG: &str = "hung";
const DIED: &str = "died";
const BROKE_PROTOCOL: &str = "broke the protocol";
/// Each hang costs a whole timeout, so this many end the run.
const MOST_HANGS: u32 = 8;
/// This many requests in a row without a reply end the run.
const MOST_LOST_IN_A_ROW: u32 = 50;
/// One in this many lost requests is sent again, to learn whether the request was the cause. A real
/// library may crash on hundreds of requests, so their number alone says nothing.
const RESENT_ONE_IN: u32 = 10;
/// This many that then get a reply end the run.
const MOST_UNREPEATABLE: u32 = 5;
/// All restarts together may take this many times `--startup-timeout`.
const STARTUP_TIMEOUTS_FOR_RESTARTS: u32 = 5;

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

pub(crate) struct Session {
    source: Source,
    /// Or why there will never be another.
    link: Result<Link, String>,
    pub description: Description,
    pub transport: &'static str,
    /// How long it took to come up the first time.
    start_up: Duration,
    last_id: u64,
    hangs: u32,
    lost: u32,
    lost_in_a_row: u32,
    /// Lost requests that got a reply when they were sent again.
    unrepeatable: u32,
    spent_on_restarts: Duration,
    /// It has answered a second try, so every request now gets the longer deadline at once.
    is_slow: bool,
    /// Since [`Self::note_on_late_replies`].
    late_replies: u64,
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
            lost: 0,
            lost_in_a_row: 0,
            unrepeatable: 0,
            spent_on_restarts: Duration::ZERO,
            is_slow: false,
            late_replies: 0,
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

    /// Tells of the requests that outlasted `--timeout` since it was last called.
    pub fn note_on_late_replies(&mut self) -> Option<String> {
        let late = Some(std::mem::take(&mut self.late_replies)).filter(|late| *late > 0)?;
        let (requests, timeout) = (count(late, "request"), self.source.settings.timeout());
        Some(format!("{requests} needed longer than --timeout ({timeout:?}); consider raising it"))
    }

    fn exchange(&mut self, line: impl Fn(u64) -> Vec<u8>, meanwhile: &mut dyn FnMut()) -> Answer {
        let (started, timeout) = (Instant::now(), self.source.settings.timeout());
        let timeouts = if self.is_slow { LONGER } else { 1 };
        let mut answer = self.attempt(&line, timeouts, meanwhile);
        if matches!(answer, Answer::Lost { what: HUNG, .. })
            && !self.is_slow
            && self.hangs < HANGS_WITH_SECOND_TRY
        {
            answer = self.attempt(&line, LONGER, &mut || ());
            self.is_slow = matches!(answer, Answer::Reply(_));
        }
        match &answer {
            Answer::Reply(_) => {
                self.lost_in_a_row = 0;
                self.late_replies += u64::from(self.is_slow && started.elapsed() > timeout);
            }
            Answer::Lost { what, detail } => {
                self.hangs += u32::from(*what == HUNG);
                self.lost += 1;
                self.lost_in_a_row += 1;
                if *what != HUNG && self.lost.is_multiple_of(RESENT_ONE_IN) {
                    let again = self.attempt(&line, timeouts, &mut || ());
                    self.unrepeatable += u32::from(matches!(again, Answer::Reply(_)));
                }
                if let Some(why) = self.reason_to_give_up(what).filter(|_| self.link.is_ok()) {
                    self.link =
                        Err(format!("the adapter {what} too often{why}\nThe last time: {detail}"));
                }
            }
            Answer::Indeterminate(_) => {}
        }
        answer
    }

    /// The end of a sentence that says `what` the adapter did too often.
    fn reason_to_give_up(&self, what: &str) -> Option<String> {
        let restart_time = self.source.settings.startup_timeout() * STARTUP_TIMEOUTS_FOR_RESTARTS;
        let why = if self.hangs >= MOST_HANGS || self.lost_in_a_row >= MOST_LOST_IN_A_ROW {
            String::new()
        } else if self.unrepeatable >= MOST_UNREPEATABLE {
            ", on requests that it answers after a restart".into()
        } else if self.spent_on_restarts > restart_time {
            format!(
                ": restarting it has taken {STARTUP_TIMEOUTS_FOR_RESTARTS} times --startup-timeout"
            )
        } else {
            return None;
        };
        let prints_more = what == BROKE_PROTOCOL && self.transport == "stdio";
        Some(
            why + if prints_more {
                "; stdout is for replies, and logs belong on stderr"
            } else {
                ""
            },
        )
    }

    /// Waits for `timeouts` times `--timeout`, and restarts an adapter that gives no proper reply.
    fn attempt(
        &mut self,
        line: &impl Fn(u64) -> Vec<u8>,
        timeouts: u32,
        meanwhile: &mut dyn FnMut(),
    ) -> Answer {
        let link = match &self.link {
            Ok(link) if !interrupt::requested() => link,
            _ => return Answer::Indeterminate("the run ended before every case was sent".into()),
        };
        self.last_id += 1;
        let timeout = self.source.settings.timeout() * timeouts;
        let secrets = &self.source.settings.secrets;
        let (what, detail) = match link.exchange(&line(self.last_id), timeout, secrets, meanwhile) {
            Ok(line) => match Reply::parse(&line, self.last_id) {
                Ok(reply) => return Answer::Reply(reply),
                Err(problem) => {
                    (BROKE_PROTOCOL, format!("a line that {problem}: {}", excerpt(&line, secrets)))
                }
            },
            Err(Silence::TimedOut) => {
                let times = if timeouts > 1 { format!("{timeouts} times ") } else { String::new() };
                (HUNG, format!("no reply within {timeout:?}, which is {times}--timeout"))
            }
            Err(Silence::Ended(cause)) => (DIED, format!("no reply: {cause}")),
            Err(Silence::Unusable(cause)) => (BROKE_PROTOCOL, format!("no reply: {cause}")),
        };
        let detail = link.explain(&detail);
        // Only a later answer shows that the silence was about this request, and not the network.
        match !self.restart(what == HUNG) && what == HUNG {
            true => Answer::Indeterminate(format!("the adapter stopped answering: {detail}")),
            false => Answer::Lost { what, detail },
        }
    }

    fn restart(&mut self, has_timed_out: bool) -> bool {
        let started = Instant::now();
        // The old process goes first, as it may hold the port.
        self.link = Err(String::new());
        let settings = &self.source.settings;
        let patience = match settings.command.is_empty() {
            // An adapter that we cannot stop may still be at work on the last request.
            true if has_timed_out => settings.timeout() * LONGER,
            true => settings.timeout(),
            false => settings.startup_timeout().min(settings.timeout() + 5 * self.start_up),
        };
        self.last_id = 1;
        self.link = self.source.open(patience).map(|(link, _)| link).map_err(|error| match error {
            StartError::Down(cause) => format!("the adapter did not come back: {cause}"),
            StartError::Usage(error) => format!("the adapter did not come back: {error}"),
        });
        self.spent_on_restarts += started.elapsed();
        self.link.is_ok()
    }
}
