//! Runs cases in one lane: a valid request first, then each case's steps, then an audit of the Group's history.

mod audit;
mod capacity;
mod commands;
mod control;
mod expiry;
mod frames;
mod judge;
mod lost_reply;
mod race;
mod reruns;
mod revision;
mod sessions;
mod size_limit;
mod spare_keys;
mod subscription;
mod transitions;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use expiry::Expiry;
use sessions::Link;
use transitions::ExpectedTransitions;
use wirefault_core::check::trace::Trace;
use wirefault_core::support::turns::Turn;
use wirefault_core::support::{deadline, interrupt};
use wirefault_core::{Job, Tally};

use super::case::{Case, Send, Step, Variables};
use super::connection::Connection;
use super::observation::Observation;
use super::recorder::FrameRecorder;
use super::target::Server;
use crate::mwp::faults::EditError;
use crate::mwp::frames::fresh_id;
use crate::mwp::world::Role;

/// Each costs a whole deadline, so after this many a check gives up on its other cases.
const MOST_TIMEOUTS: u32 = 2;
/// The history is audited after this many Commands, which bounds memory and the length of a replay.
const BATCH: usize = 400;

/// Why a case ends before its last step.
enum Stop {
    Unproven(String),
    /// A step that prepares or follows up the case was refused.
    SetupRefused(String),
    RuledOut(String),
    NotOffered(&'static str),
    /// The server's state is no longer what the next step assumes; a finding says why.
    Derailed,
}

impl Stop {
    fn ruled_out(reason: &str) -> Self {
        Self::RuledOut(reason.into())
    }

    /// For valid traffic outside any case, which only the server can stop.
    fn into_reason(self) -> String {
        match self {
            Self::Unproven(reason) => reason,
            _ => unreachable!("plain traffic is never ruled out"),
        }
    }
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
pub(super) struct CaseResult {
    pub tally: Tally,
    /// Of its last judged step.
    pub observation: Option<Observation>,
    /// Why a valid step was refused, if the server had rightly refused another before it.
    refused_after_refusal: Option<String>,
}

/// What the control hook was last asked to refuse Commands with.
struct Pressure {
    code: String,
    /// The earliest moment at which it may end.
    ends: Instant,
}

pub(super) struct CaseRunner<'a> {
    pub recorder: FrameRecorder<'a>,
    /// With one, it lets another check start while it only waits.
    pub job: Option<&'a Job<'a>>,
    /// With one, it lets its check's other runners act while it waits for something that must not come.
    pub turn: Option<&'a Turn<'a>>,
    lane: usize,
    links: BTreeMap<Role, Link>,
    fenced: BTreeMap<Role, Link>,
    /// The connection of the latest step, if no later step can use it.
    pub spent: Option<Connection>,
    /// The highest Session Epoch that each Agent's handshakes can have been issued.
    epochs: BTreeMap<Role, u64>,
    /// A Session Epoch was issued to someone else during this case.
    was_fenced_by_another: bool,
    /// The variables of this case's labelled steps; those of the whole case have the empty label.
    labels: BTreeMap<String, Variables>,
    /// When what each labelled step was granted runs out.
    expiries: BTreeMap<String, Expiry>,
    /// The last step waited for an expiry that the server did not tell.
    has_assumed_expiry: bool,
    /// The revision in this case's latest receipt.
    last_revision: Option<u64>,
    transitions: ExpectedTransitions,
    /// An audit has found a sequence number that no Event has.
    pub has_found_gap: bool,
    /// The server has ended a connection with or after an error.
    ends_on_error: bool,
    result: CaseResult,
    /// Findings of audits so far.
    audited: Tally,
    timeouts: u32,
    needs_restoring: bool,
    pressure: Option<Pressure>,
    /// Pressure lasts this many times as long as a case asks, once it has ended before a Command arrived.
    pressure_scale: u32,
}

impl<'a> CaseRunner<'a> {
    pub fn new(server: &'a Server, lane: usize) -> Self {
        Self {
            recorder: FrameRecorder::new(server),
            job: None,
            turn: None,
            lane,
            links: BTreeMap::new(),
            fenced: BTreeMap::new(),
            spent: None,
            epochs: BTreeMap::new(),
            was_fenced_by_another: false,
            labels: BTreeMap::new(),
            expiries: BTreeMap::new(),
            has_assumed_expiry: false,
            last_revision: None,
            transitions: ExpectedTransitions::default(),
            has_found_gap: false,
            ends_on_error: false,
            result: CaseResult::default(),
            audited: Tally::default(),
            timeouts: 0,
            needs_restoring: false,
            pressure: None,
            pressure_scale: 1,
        }
    }

    /// Runs `cases` between the valid request and the audit.
    pub fn run_all(server: &'a Server, lane: usize, cases: &[Case]) -> Tally {
        Self::around(server, lane, |runner| runner.run_each(cases))
    }

    pub fn run_each<'c>(&mut self, cases: impl IntoIterator<Item = &'c Case>) -> Tally {
        cases.into_iter().map_while(|case| self.run_case(case)).map(|result| result.tally).collect()
    }

    /// Runs `body` between the valid request and the audit. Without an accepted valid request, no refusal proves anything.
    pub fn around(server: &'a Server, lane: usize, body: impl FnOnce(&mut Self) -> Tally) -> Tally {
        let mut runner = Self::new(server, lane);
        runner.begin(&Case::of("valid-twin", Send::valid()));
        if let Err(reason) = runner.prove_alive() {
            return Tally::unproven(reason);
        }
        let mut tally = body(&mut runner);
        runner.audit();
        tally.merge(runner.audited);
        tally
    }

    /// `None` once no further case is worth running; the audit's tally then says why.
    pub fn run_case(&mut self, case: &Case) -> Option<CaseResult> {
        if interrupt::requested()
            || self.recorder.server.health.gone().is_some()
            || self.timeouts >= MOST_TIMEOUTS
        {
            self.audited.unproven.insert(
                "the remaining cases did not run, as the server left requests unanswered".into(),
            );
            return None;
        }
        if self.transitions.len() >= BATCH {
            self.audit();
        }
        let result = self.attempt_until_sure(case);
        let mut result = self.allow_for_size_limit(result);
        if result.tally.findings.len() + result.tally.unproven.len() > 0 && self.is_disturbed() {
            result.tally = Tally::unproven(
                "a session was fenced unexpectedly; another run may be using this world",
            );
        }
        Some(result)
    }

    /// Like [`Self::run_case`], with the audit's verdict on this case alone.
    pub fn run_and_audit(&mut self, case: &Case) -> Option<Tally> {
        let mut tally = self.run_case(case)?.tally;
        self.audit();
        tally.findings.append(&mut self.audited.findings);
        Some(tally)
    }

    fn begin(&mut self, case: &Case) {
        self.recorder.case = case.clone().into();
        self.recorder.steps_begun = 0;
        self.recorder.trace = Trace::default();
        self.labels = BTreeMap::from([(
            String::new(),
            ["workItemId", "absentGroupId"].map(|name| (name.into(), fresh_id())).into(),
        )]);
        self.fenced.clear();
        self.links.retain(|_, link| link.will_last());
        self.was_fenced_by_another = false;
        self.expiries.clear();
        (self.spent, self.pressure, self.last_revision) = (None, None, None);
        self.has_assumed_expiry = false;
    }

    fn attempt(&mut self, case: &Case) -> CaseResult {
        self.begin(case);
        self.result = CaseResult::default();
        let outcome = case.steps.iter().try_for_each(|step| self.step(step)).and(self.restore());
        let mut result = std::mem::take(&mut self.result);
        // Chance decides the code that a race's loser gets, or the retry of a lost Command.
        if case.steps.iter().any(|step| matches!(step, Step::LoseReply { .. } | Step::Race { .. }))
        {
            result.tally.codes.clear();
        }
        let is_clean = result.tally.findings.is_empty();
        match outcome {
            Err(Stop::SetupRefused(reason)) => {
                let follows_refusal = is_clean && !result.tally.codes.is_empty();
                result.tally = Tally::unproven(format!("{}: {reason}", case.name));
                result.refused_after_refusal = follows_refusal.then_some(reason);
            }
            // Without its valid request or preparation, what the case saw before is in doubt too.
            Err(Stop::Unproven(reason)) => {
                result.tally = Tally::unproven(format!("{}: {reason}", case.name))
            }
            Err(Stop::RuledOut(reason)) if is_clean => result.tally.ruled_out = Some(reason),
            Err(Stop::NotOffered(reason)) if is_clean => {
                result.tally.not_offered = Some(reason.into())
            }
            _ => result.tally.cases = 1,
        }
        result
    }

    fn step(&mut self, step: &Step) -> Result<(), Stop> {
        self.recorder.steps_begun += 1;
        match step {
            Step::Send(send) => match self.send(send) {
                Err(Stop::RuledOut(_)) if send.if_possible => Ok(()),
                outcome => self.doubt_assumed_expiry(outcome),
            },
            Step::Frame(frame) => self.send_frame(frame),
            Step::Hello(hello) => self.hello(hello),
            Step::Connect { role, with_spare_key } => self.reconnect(*role, *with_spare_key),
            Step::LoseReply { role, label } => self.lose_reply(*role, label),
            Step::Control { request, label } => self.control(request, label.as_deref()),
            Step::Listen { then, expect } => self.listen_on_fenced(then, expect),
            Step::Race { kind } => self.race(*kind),
            Step::Wait { milliseconds, until_expiry_of } => {
                deadline::sleep(Duration::from_millis((*milliseconds).into()));
                until_expiry_of.as_deref().map_or(Ok(()), |label| self.await_expiry(label))
            }
        }
    }

    /// Lets others act during `wait`, which may use only a connection that it has taken from this runner.
    fn while_waiting<R>(&mut self, wait: impl FnOnce(&mut FrameRecorder) -> R) -> R {
        let (job, recorder) = (self.job, &mut self.recorder);
        let wait = || match job {
            Some(job) => job.while_waiting(|| wait(recorder)),
            None => wait(recorder),
        };
        let Some(turn) = self.turn else { return wait() };
        let outcome = turn.pass_while(wait);
        // Meanwhile the others have fenced the spare Agent, and nobody has answered the server's PINGs.
        self.links.clear();
        self.epochs.remove(&Role::Spare);
        outcome
    }

    /// Ends the sessions, and gives the connections on which the server may yet react to a request.
    pub fn take_unsettled(&mut self) -> Vec<Connection> {
        let connections = std::mem::take(&mut self.links).into_values().map(|link| link.connection);
        connections.filter(|connection| connection.is_usable && connection.is_unsettled()).collect()
    }

    /// Shows that the server still does valid work, on a new connection if need be.
    pub fn prove_alive(&mut self) -> Result<(), String> {
        if !self.recorder.server.has_world {
            return self.prove_hello_is_read();
        }
        self.post_valid(Role::Worker).map(drop)
    }
}
