//! Fills the connection cap once, and judges what happens at it and after it.

use std::time::{Duration, Instant};

use wirefault_core::Tally;

use super::{ScenarioRun, slots};
use crate::tenon::control::caller::{Caller, Pending, Stop};
use crate::tenon::control::case::{Echo, Expect, Probe};
use crate::tenon::control::reply::{Reply, finding};
use crate::tenon::wire;
use crate::transport::unix::Connection;
use serde_json::Value;

/// Eight times the app's cap.
pub(super) const MOST_HELD: usize = 64;
/// Twelve times the app's grace before it refuses.
const HANG: Duration = Duration::from_secs(3);
/// How often a held connection gets a space, well within the 5 s after which the app drops it.
const TRICKLE: Duration = Duration::from_millis(500);
const QUEUED: &str = "it queued the request until a slot was free";
const NO_REFUSAL: &str = "no request was refused with busy";

/// One tally for each check that judges the overload.
#[derive(Default)]
pub(in crate::tenon::control) struct Overload {
    refused: Tally,
    one_reply: Tally,
    recovers: Tally,
    retry_delay: Tally,
}

pub(super) fn refused(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    report(scenario, |overload| &overload.refused)
}

pub(super) fn one_reply(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    report(scenario, |overload| &overload.one_reply)
}

pub(super) fn recovers(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    report(scenario, |overload| &overload.recovers)
}

pub(super) fn retry_delay(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    report(scenario, |overload| &overload.retry_delay)
}

fn report(scenario: &mut ScenarioRun, part: fn(&Overload) -> &Tally) -> Result<(), Stop> {
    let provoke = || Overload::provoke(scenario.caller, scenario.run.discovery.terminal.as_ref());
    scenario.tally = part(scenario.run.overload.get_or_init(provoke)).clone();
    Ok(())
}

impl Overload {
    fn provoke(caller: Caller, terminal: Option<&Value>) -> Self {
        let mut overload = Self::default();
        let mut crowd = Crowd { caller, held: Vec::new() };
        let refused = caller.ping().and_then(|_| match crowd.grow_until_refused() {
            // A stall looks the same, and a machine that stalled once will not do so twice.
            Err(Stop::Failed(finding)) if finding.observed == QUEUED => {
                overload.refused.notes.insert(format!("at the first try, {QUEUED}"));
                crowd.grow_until_refused()
            }
            outcome => outcome,
        });
        match refused {
            Ok((pending, refusal)) => {
                overload
                    .refused
                    .notes
                    .insert(format!("refused with {} connections held", crowd.held.len()));
                overload.judge_refusal(&refusal);
                let cap = crowd.held.len();
                if let Err(stop) = crowd.disperse(pending, refusal, &mut overload.one_reply) {
                    stop.enter(&mut overload.one_reply);
                }
                match recovery(caller, cap) {
                    Ok(()) => {
                        overload.recovers.pass();
                        overload.fill_with_running_requests(caller, terminal);
                    }
                    Err(stop) => stop.enter(&mut overload.recovers),
                }
            }
            Err(stop) => {
                stop.enter(&mut overload.refused);
                for other in
                    [&mut overload.one_reply, &mut overload.recovers, &mut overload.retry_delay]
                {
                    *other = Tally::unproven(NO_REFUSAL);
                }
            }
        }
        overload
    }

    fn fill_with_running_requests(&mut self, caller: Caller, terminal: Option<&Value>) {
        let Some(terminal) = terminal else {
            let note = "without a live terminal, the cap was not filled with running requests";
            self.refused.notes.insert(note.into());
            return;
        };
        if let Err(stop) = slots::held_while_running(caller, terminal, &mut self.refused) {
            stop.enter(&mut self.refused);
        }
    }

    fn judge_refusal(&mut self, refusal: &Reply) {
        self.refused.codes.insert(refusal.code().into());
        // The app refuses before it reads; a target that reads first may echo the `id`.
        match (Expect { id: Echo::Ungraded, ..Expect::one_of(&["busy"]) }).judge(refusal) {
            Some(finding) => self.refused.add(finding),
            None => self.refused.pass(),
        }
        let wanted = "`retryAfterMs`, a whole number";
        match refusal.retry_delay() {
            _ if refusal.code() != "busy" => self.retry_delay = Tally::unproven(NO_REFUSAL),
            Some(delay) if delay.is_u64() => self.retry_delay.pass(),
            Some(_) => self.retry_delay.add(refusal.wrong("its retry delay is malformed", wanted)),
            None => self
                .retry_delay
                .add(refusal.wrong("busy does not say when to retry", wanted).warning()),
        }
    }
}

/// Connections that each take a slot and send no request.
struct Crowd<'a> {
    caller: Caller<'a>,
    held: Vec<Connection>,
}

impl<'a> Crowd<'a> {
    /// One at a time, so that it finds any cap and never leaves a queue of refusals behind.
    fn grow_until_refused(&mut self) -> Result<(Pending<'a>, Reply), Stop> {
        loop {
            self.held.push(self.caller.target.connect().map_err(Stop::Unproven)?);
            let mut pending = self.caller.open(&Probe::new("ping past the cap", &wire::ping()))?;
            let reply = match self.await_reply(&mut pending)? {
                Some(reply) => reply,
                None => return Err(self.explain_silence(pending)),
            };
            if !reply.is_ok() {
                return Ok((pending, reply));
            } else if self.held.len() == MOST_HELD {
                return Err(reply
                    .wrong(format!("it still served with {MOST_HELD} connections held"), "busy")
                    .into());
            }
            // Its slot is free once it closes.
            pending.sequel(Instant::now() + Duration::from_millis(100));
        }
    }

    fn keep_slots(&mut self) {
        let soon = Instant::now() + TRICKLE;
        self.held.iter_mut().for_each(|connection| drop(connection.write(b" ", soon)));
    }

    fn await_service(&mut self, name: &str) -> Result<(), Stop> {
        await_service(self.caller, name, || self.keep_slots())
    }

    fn await_reply(&mut self, pending: &mut Pending) -> Result<Option<Reply>, Stop> {
        for _ in 0..HANG.div_duration_f32(TRICKLE) as u32 {
            self.keep_slots();
            if let Some(reply) = pending.reply_by(Instant::now() + TRICKLE)? {
                return Ok(Some(reply));
            }
        }
        Ok(None)
    }

    /// Silence proves nothing until the slots are given back and the target shows that it is alive.
    fn explain_silence(&mut self, mut pending: Pending) -> Stop {
        self.held.clear();
        match pending.reply_by(self.caller.target.deadline()) {
            Ok(Some(reply)) if reply.is_ok() => reply.wrong(QUEUED, "busy").into(),
            Ok(Some(reply)) => {
                Stop::Unproven(format!("it took more than {HANG:?} to answer {}", reply.code()))
            }
            Ok(None) => self.caller.ping().err().unwrap_or_else(|| {
                finding(&pending.sent.name, "it never answered")
                    .with_evidence(&pending.sent.text, "", "busy")
                    .into()
            }),
            Err(stop) => stop,
        }
    }

    /// Half of the crowd sends a request and half just leaves. Each request must get exactly one reply.
    fn disperse(
        mut self,
        refused: Pending<'a>,
        refusal: Reply,
        tally: &mut Tally,
    ) -> Result<(), Stop> {
        let mut answered = vec![(refused, refusal)];
        let mut another =
            self.caller.open(&Probe::new("another ping past the cap", &wire::ping()))?;
        let reply = self.await_reply(&mut another)?.map_or_else(|| another.reply(), Ok)?;
        answered.push((another, reply));
        self.held.truncate(self.held.len().div_ceil(2));
        for connection in self.held {
            let mut pending = self
                .caller
                .write(Some(connection), &Probe::new("ping on a held connection", &wire::ping()))?;
            let reply = pending.reply()?;
            answered.push((pending, reply.without_body()));
        }
        // Only now is a slot free in which a refused request could still be served.
        let deadline = self.caller.target.deadline();
        for (mut pending, reply) in answered {
            if let Some(sequel) = pending.sequel(deadline) {
                return Err(sequel.finding(&reply).into());
            }
            tally.pass();
        }
        Ok(())
    }
}

/// Pings until it is served. A target that never serves is of no use to later checks either.
pub(super) fn await_service(
    caller: Caller,
    name: &str,
    before_each: impl FnMut(),
) -> Result<(), Stop> {
    let (_, reply) = caller.persist(&Probe::new(name, &wire::ping()), before_each)?;
    if !reply.is_ok() {
        caller.target.give_up(&format!("it answers {} ever since the overload", reply.code()));
        return Err(reply.wrong_code("a success, as the slots are free again").into());
    }
    Ok(())
}

fn recovery(caller: Caller, cap: usize) -> Result<(), Stop> {
    let mut crowd = Crowd { caller, held: Vec::new() };
    crowd.await_service("ping after the overload")?;
    // If the half of the crowd that just left still has its slots, another half fills the cap.
    for _ in 0..cap.div_ceil(2).min(cap - 1) {
        crowd.held.push(caller.target.connect().map_err(Stop::Unproven)?);
    }
    crowd.await_service("ping beside half as many connections")?;
    drop(crowd);
    slots::freed_on_leaving(caller, cap)
}
