//! Sends requests on behalf of one check, and shows every reply to the run-wide checks.

use std::fmt;
use std::time::{Duration, Instant};

use serde_json::Value;
use wirefault_core::support::{deadline, interrupt};
use wirefault_core::{Finding, Tally};

use super::case::{Delivery, Probe, Traffic};
use super::reply::{Reply, Sent};
use super::target::Target;
use super::{outage, safety, strikes};
use crate::tenon::wire::{self, LONGEST_LINE};
use crate::transport::unix::{Connection, End};

/// A longer retry delay is not waited for, as a target that is serving again must be seen to be.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// Why a request gave no reply to judge.
#[derive(Clone)]
pub(super) enum Stop {
    Failed(Box<Finding>),
    Unproven(String),
}

impl Stop {
    pub fn enter(self, tally: &mut Tally) {
        match self {
            Self::Failed(finding) => tally.add(*finding),
            Self::Unproven(reason) => drop(tally.unproven.insert(reason)),
        }
    }
}

impl From<Finding> for Stop {
    fn from(finding: Finding) -> Self {
        Self::Failed(Box::new(finding))
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Unproven(format!("wirefault could not prepare the case: {error}"))
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(finding) => write!(formatter, "{}: {}", finding.case, finding.observed),
            Self::Unproven(reason) => formatter.write_str(reason),
        }
    }
}

/// What `replay` must run to see a reply again.
#[derive(Clone, Copy)]
enum Origin {
    /// Nothing: the reply is kept from the run-wide checks, and no further request follows from it.
    Unrecorded,
    /// The request alone.
    Request,
    /// The whole of this check.
    Scenario(&'static str),
}

#[derive(Clone, Copy)]
pub(super) struct Caller<'a> {
    pub target: &'a Target,
    origin: Origin,
    /// Its check runs only when allowed, so its requests are not examined one by one.
    is_allowed: bool,
}

impl<'a> Caller<'a> {
    /// For requests that stand alone.
    pub fn new(target: &'a Target) -> Self {
        Self { target, origin: Origin::Request, is_allowed: false }
    }

    pub fn unrecorded(target: &'a Target) -> Self {
        Self { origin: Origin::Unrecorded, ..Self::new(target) }
    }

    pub fn during(target: &'a Target, check: &'static str, is_allowed: bool) -> Self {
        Self { target, origin: Origin::Scenario(check), is_allowed }
    }

    pub fn call(&self, name: &str, request: &Value) -> Result<Reply, Stop> {
        self.send(&Probe::new(name, request))
    }

    /// A valid request. Nothing that depends on it is proven unless it succeeds.
    pub fn accepted(&self, name: &str, request: &Value) -> Result<Reply, Stop> {
        let reply = self.call(name, request).and_then(|reply| match reply.is_ok() {
            true => Ok(reply),
            false => Err(reply.wrong_code("a success").into()),
        });
        if request["action"] == "ping" && !matches!(reply, Err(Stop::Unproven(_))) {
            self.target.note_ping(reply.as_ref().err().map(Stop::to_string));
        }
        reply.map_err(|stop| match stop {
            Stop::Failed(_) => Stop::Unproven(format!("a valid request was not accepted ({stop})")),
            unproven => unproven,
        })
    }

    pub fn ping(&self) -> Result<Reply, Stop> {
        self.accepted("ping", &wire::ping())
    }

    pub fn send(&self, probe: &Probe) -> Result<Reply, Stop> {
        self.served(probe).map(|(_, reply)| reply)
    }

    /// Waits out `busy` and its like, which the target's other clients can cause at any time.
    pub fn served(&self, probe: &Probe) -> Result<(Pending<'a>, Reply), Stop> {
        match self.persist(probe, || ())? {
            (_, reply) if reply.defers() => Err(Stop::Unproven(self.target.note_timeout(format!(
                "{}: it still answered {} after {:?}",
                probe.name,
                reply.code(),
                self.target.timeout
            )))),
            (_, reply) if outage::explains(self.target, &reply) => {
                Err(Stop::Unproven(outage::NO_CORE_INTENTS.into()))
            }
            served => Ok(served),
        }
    }

    /// The first reply that does not defer, or the last one within the timeout.
    pub fn persist(
        &self,
        probe: &Probe,
        mut before_each: impl FnMut(),
    ) -> Result<(Pending<'a>, Reply), Stop> {
        let (end, mut pause) = (self.target.deadline(), Duration::from_millis(10));
        loop {
            before_each();
            let mut pending = self.open(probe)?;
            let reply = pending.reply()?;
            let left = end.saturating_duration_since(Instant::now());
            if !reply.defers() || left.is_zero() || interrupt::requested() {
                return Ok((pending, reply));
            }
            drop(pending);
            let asked = reply.retry_delay().and_then(Value::as_u64).map(Duration::from_millis);
            pause = pause.max(asked.unwrap_or_default()).min(LONGEST_PAUSE);
            deadline::sleep(pause.min(left));
            pause *= 2;
        }
    }

    /// Takes the first reply as it is, even one that defers.
    pub fn send_once(&self, probe: &Probe) -> Result<Reply, Stop> {
        self.open(probe)?.reply()
    }

    pub fn open(&self, probe: &Probe) -> Result<Pending<'a>, Stop> {
        self.write(None, probe)
    }

    /// The only place where a request is written: on `connection`, or else on a new one.
    pub fn write(
        &self,
        connection: Option<Connection>,
        probe: &Probe,
    ) -> Result<Pending<'a>, Stop> {
        let mut bytes = probe.bytes().map_err(Stop::Unproven)?;
        let needed = safety::allowances_for(&bytes);
        let withheld = needed.iter().find_map(|name| self.target.withholds(name));
        if let Some(reason) = withheld.filter(|_| !self.is_allowed) {
            return Err(Stop::Unproven(format!("{}: {reason}", probe.name)));
        }
        let may_strike = needed.contains(&safety::STRIKE);
        if may_strike {
            strikes::clear(self.target)?;
        }
        let mut connection =
            connection.map_or_else(|| self.target.connect(), Ok).map_err(Stop::Unproven)?;
        bytes.extend((probe.delivery != Delivery::Eof).then_some(b'\n'));
        let (started, deadline) = (Instant::now(), self.target.deadline());
        let split = if probe.delivery == Delivery::Split { wire::split_point(&bytes) } else { 0 };
        // An early refusal breaks the write, and can still be read.
        if split > 0 && connection.write(&bytes[..split], deadline).is_ok() {
            deadline::sleep(Duration::from_millis(20));
        }
        let _ = connection.write(&bytes[split..], deadline);
        if matches!(probe.delivery, Delivery::Eof | Delivery::HalfClose) {
            connection.half_close();
        }
        let traffic = match self.origin {
            Origin::Unrecorded => None,
            Origin::Request => Some(Traffic::Send(probe.clone())),
            Origin::Scenario(check) => Some(Traffic::During(check.into())),
        };
        Ok(Pending {
            target: self.target,
            connection,
            sent: Sent::new(&probe.name, &bytes),
            traffic,
            started,
            may_have_struck: may_strike,
        })
    }
}

/// A request that awaits its reply.
pub(super) struct Pending<'a> {
    target: &'a Target,
    connection: Connection,
    pub sent: Sent,
    traffic: Option<Traffic>,
    started: Instant,
    /// Until a reply says otherwise, a request that can cause a strike is taken to have caused one.
    may_have_struck: bool,
}

/// Every request ends here, in whatever check, filter or replay, and however it went.
impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.may_have_struck {
            strikes::clear_afterwards(self.target);
        }
    }
}

impl Pending<'_> {
    pub fn reply(&mut self) -> Result<Reply, Stop> {
        let timeout = self.target.timeout;
        // If the write used up the time, a refusal may be waiting all the same.
        let deadline = (self.started + timeout).max(Instant::now() + timeout / 10);
        self.reply_by(deadline)?.ok_or_else(|| {
            let what = format!("{}: no whole reply came within {timeout:?}", self.sent.name);
            Stop::Unproven(self.target.note_timeout(what))
        })
    }

    /// `None` if no whole reply has come by then.
    pub fn reply_by(&mut self, deadline: Instant) -> Result<Option<Reply>, Stop> {
        // A target that echoes an oversized `id` has answered, so the echo does not count.
        let echo = self.sent.request["id"].as_str().map_or(0, str::len);
        let (line, end) = self.connection.read_line(LONGEST_LINE + echo, deadline);
        if end == End::TimedOut {
            return Ok(None);
        }
        let reply = Reply::read(self.sent.clone(), &line, end, self.started.elapsed())
            .map_err(Stop::Failed)?;
        if let Some(traffic) = &self.traffic {
            self.may_have_struck = reply.is_strike();
            self.target.run_wide.enter(&reply, traffic, &self.target.secrets);
        }
        Ok(Some(reply))
    }

    /// What follows the reply, if it is anything but a close by `deadline`.
    pub fn sequel(&mut self, deadline: Instant) -> Option<Sequel> {
        match self.connection.read_line(LONGEST_LINE, deadline) {
            (more, End::Closed) if more.is_empty() => None,
            (more, End::TimedOut) if more.is_empty() => Some(Sequel::StaysOpen),
            _ => Some(Sequel::MoreBytes),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequel {
    MoreBytes,
    StaysOpen,
}

impl Sequel {
    pub fn finding(self, reply: &Reply) -> Finding {
        let observed = match self {
            Self::MoreBytes => "it wrote more after its reply",
            Self::StaysOpen => "it kept the connection open after its reply",
        };
        reply.wrong(observed, "one line, then a close")
    }
}
