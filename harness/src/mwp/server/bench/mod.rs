//! Runs cases in one slot: a valid twin first, then each case's steps, then an audit of the Group's history.

mod commands;
mod control;
mod frames;
mod judge;
mod ledger;
mod lost_reply;
mod sessions;
mod size_limit;
mod subscription;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use ledger::Ledger;
use sessions::Link;

use super::case::{Case, Send, Step, Variables};
use super::observation::{Answer, Observation};
use super::tap::Tap;
use super::target::Server;
use crate::engine::{Tally, interrupt};
use crate::mwp::faults::EditError;
use crate::mwp::frames::fresh_id;
use crate::mwp::world::Role;
use crate::transport::deadline;
use crate::transport::trace::Trace;

/// Each costs a whole deadline, so after this many a check gives up on its other cases.
const MOST_TIMEOUTS: u32 = 2;
/// The history is audited after this many Commands, which bounds memory and the length of a replay.
const BATCH: usize = 400;

/// Why a case ends before its last step.
enum Stop {
    Unproven(String),
    RuledOut(&'static str),
    /// The server's state is no longer what the next step assumes; a finding says why.
    Derailed,
}

impl From<String> for Stop {
    fn from(reason: String) -> Self {
        Self::Unproven(reason)
    }
}

impl From<EditError> for Stop {
    fn from(error: EditError) -> Self {
        Self::Unproven(error.into())
    }
}

/// What came of one case.
#[derive(Default)]
pub(super) struct Played {
    pub tally: Tally,
    /// Of its last judged step.
    pub observation: Option<Observation>,
}

pub(super) struct Bench<'a> {
    pub tap: Tap<'a>,
    slot: usize,
    links: BTreeMap<Role, Link>,
    fenced: BTreeMap<Role, Link>,
    /// Each Agent's latest Session Epoch, while no case has made a handshake of its own since.
    epochs: BTreeMap<Role, u64>,
    /// A Session Epoch was issued to someone else during this case.
    was_fenced_by_another: bool,
    /// The variables of this case's labelled steps; those of the whole case have the empty label.
    labels: BTreeMap<String, Variables>,
    ledger: Ledger,
    played: Played,
    /// Findings of audits so far.
    audited: Tally,
    timeouts: u32,
    needs_restoring: bool,
    /// The earliest moment at which the pressure that the hook applied may end.
    pressure_ends: Option<Instant>,
    /// Pressure lasts this many times as long as a case asks, once it has ended before a Command arrived.
    pressure_scale: u32,
}

impl<'a> Bench<'a> {
    pub fn new(server: &'a Server, slot: usize) -> Self {
        Self {
            tap: Tap::new(server),
            slot,
            links: BTreeMap::new(),
            fenced: BTreeMap::new(),
            epochs: BTreeMap::new(),
            was_fenced_by_another: false,
            labels: BTreeMap::new(),
            ledger: Ledger::default(),
            played: Played::default(),
            audited: Tally::default(),
            timeouts: 0,
            needs_restoring: false,
            pressure_ends: None,
            pressure_scale: 1,
        }
    }

    /// Runs `cases` between the twin and the audit.
    pub fn run_all(server: &'a Server, slot: usize, cases: &[Case]) -> Tally {
        Self::around(server, slot, |bench| {
            cases.iter().map_while(|case| bench.play(case)).map(|played| played.tally).collect()
        })
    }

    /// Runs `body` between the twin and the audit. Without an accepted twin, no refusal proves anything.
    pub fn around(server: &'a Server, slot: usize, body: impl FnOnce(&mut Self) -> Tally) -> Tally {
        let mut bench = Self::new(server, slot);
        bench.begin(&Case::of("valid-twin", Send::valid()));
        if let Err(reason) = bench.prove_alive() {
            return Tally::unproven(reason);
        }
        let mut tally = body(&mut bench);
        bench.audit();
        tally.merge(bench.audited);
        tally
    }

    /// `None` once no further case is worth running; the audit's tally then says why.
    pub fn play(&mut self, case: &Case) -> Option<Played> {
        if interrupt::requested()
            || self.tap.server.health.gone().is_some()
            || self.timeouts >= MOST_TIMEOUTS
        {
            self.audited.unproven.insert(
                "the remaining cases did not run, as the server left requests unanswered".into(),
            );
            return None;
        }
        if self.ledger.len() >= BATCH {
            self.audit();
        }
        let pace = (self.tap.closes_late, self.pressure_scale);
        let mut played = self.attempt(case);
        let answer = played.observation.as_ref().map(|seen| &seen.answer);
        let had_no_answer = matches!(answer, Some(Answer::Closed(_) | Answer::TimedOut));
        if pace != (self.tap.closes_late, self.pressure_scale) {
            // We have just learnt something of the server's pace, which may explain what the case saw.
            self.links.clear();
            played = self.attempt(case);
        } else if had_no_answer && !played.tally.findings.is_empty() {
            // Only a drop or a silence that comes again on a new connection is this case's doing.
            self.links.clear();
            let again = self.attempt(case);
            if again.tally.unproven.is_empty() {
                played = again;
            }
        }
        played = self.allow_for_size_limit(played);
        if played.tally.findings.len() + played.tally.unproven.len() > 0 && self.is_disturbed() {
            played.tally = Tally::unproven(
                "a session was fenced unexpectedly; another run may be using this world",
            );
        }
        Some(played)
    }

    /// Like [`Self::play`], with the audit's verdict on this case alone.
    pub fn play_and_audit(&mut self, case: &Case) -> Option<Tally> {
        let mut tally = self.play(case)?.tally;
        self.audit();
        tally.findings.append(&mut self.audited.findings);
        Some(tally)
    }

    fn begin(&mut self, case: &Case) {
        self.tap.case = case.clone().into();
        self.tap.trace = Trace::default();
        self.labels = BTreeMap::from([(
            String::new(),
            ["workItemId", "absentGroupId"].map(|name| (name.into(), fresh_id())).into(),
        )]);
        self.fenced.clear();
        self.links.retain(|_, link| link.will_last());
        self.was_fenced_by_another = false;
        self.pressure_ends = None;
    }

    fn attempt(&mut self, case: &Case) -> Played {
        self.begin(case);
        self.played = Played::default();
        let outcome = case.steps.iter().try_for_each(|step| self.step(step)).and(self.restore());
        let mut played = std::mem::take(&mut self.played);
        // Whether a lost Command was applied is a race, and so is the code that its retry gets.
        if case.steps.iter().any(|step| matches!(step, Step::LoseReply { .. })) {
            played.tally.codes.clear();
        }
        match outcome {
            // Without its twin or preparation, what the case saw before is in doubt too.
            Err(Stop::Unproven(reason)) => {
                played.tally = Tally::unproven(format!("{}: {reason}", case.name))
            }
            Err(Stop::RuledOut(reason)) if played.tally.findings.is_empty() => {
                played.tally.ruled_out = Some(reason.into())
            }
            _ => played.tally.cases = 1,
        }
        played
    }

    fn step(&mut self, step: &Step) -> Result<(), Stop> {
        match step {
            Step::Send(send) => match self.send(send) {
                Err(Stop::RuledOut(_)) if send.if_possible => Ok(()),
                outcome => outcome,
            },
            Step::Frame(frame) => self.send_frame(frame),
            Step::Hello(hello) => self.hello(hello),
            Step::Connect { role, with_spare_key } => self.reconnect(*role, *with_spare_key),
            Step::LoseReply { role, label } => self.lose_reply(*role, label),
            Step::Control { request, label } => self.control(request, label.as_deref()),
            Step::Wait { milliseconds } => {
                deadline::sleep(Duration::from_millis((*milliseconds).into()));
                Ok(())
            }
        }
    }

    /// Shows that the server still does valid work, on a new connection if need be.
    pub fn prove_alive(&mut self) -> Result<(), String> {
        if !self.tap.server.has_world {
            return self.prove_hello_is_read();
        }
        self.post_valid(Role::Worker).map(drop)
    }
}
