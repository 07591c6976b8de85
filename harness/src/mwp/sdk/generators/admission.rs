//! Every path through Admission, with the time of acceptance close to the key's boundaries.

use std::collections::BTreeSet;

use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use wirefault_core::Tally;
use wirefault_core::generation::Generated;

use super::history::{History, Moment};
use super::{Run, case_of};
use crate::library::case::Case;
use crate::library::protocol::Request;
use crate::library::{LogStatus, Mode, TrustedContext};
use crate::mwp::faults::{self, Edit, Fault, Target};
use crate::mwp::oracle::Stage;
use crate::mwp::sdk::calls;
use crate::mwp::sdk::fixture::{Fixture, log_answer};

const FAILURES: [LogStatus; 4] = {
    use LogStatus::{Indeterminate, IntegrityFailed, Unauthenticated, Unavailable};
    [Unauthenticated, IntegrityFailed, Unavailable, Indeterminate]
};

/// What the library is asked for, and how the log answers.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Path {
    mode: Mode,
    lookup: LogStatus,
    append: Option<LogStatus>,
}

const REPLAY: Path = Path { mode: Mode::HistoricalReplay, lookup: LogStatus::Found, append: None };

impl Path {
    fn any() -> impl Strategy<Value = Self> {
        use LogStatus::{AuthoritativeAbsence, Committed, Conflict, Existing};
        let first = |lookup, append| Self { mode: Mode::FirstAdmission, lookup, append };
        let appending = |status| first(AuthoritativeAbsence, Some(status));
        let with_record =
            vec![REPLAY, first(LogStatus::Found, None), appending(Committed), appending(Existing)];
        // The append would succeed, so that a library that goes on to it is seen to.
        let failing = |status| {
            [Self { lookup: status, ..REPLAY }, first(status, Some(Committed)), appending(status)]
        };
        let without = FAILURES.into_iter().flat_map(failing);
        let without =
            without.chain([appending(Conflict), Self { lookup: AuthoritativeAbsence, ..REPLAY }]);
        prop_oneof![4 => select(with_record), 1 => select(without.collect::<Vec<_>>())]
    }

    fn gives_record(self) -> bool {
        self.lookup == LogStatus::Found
            || self.lookup == LogStatus::AuthoritativeAbsence && self.append.is_some_and(has_record)
    }

    fn name(self) -> String {
        let append = self.append.map(|status| format!(", append {status:?}"));
        format!("{:?}, lookup {:?}{}", self.mode, self.lookup, append.unwrap_or_default())
    }
}

fn has_record(status: LogStatus) -> bool {
    matches!(status, LogStatus::Found | LogStatus::Committed | LogStatus::Existing)
}

#[derive(Clone, Debug)]
struct Script {
    path: Path,
    history: History,
    accepted_at: Moment,
    record_fault: Option<&'static Fault>,
}

impl Script {
    fn case(&self, fixture: &Fixture) -> Result<Case, String> {
        let Self { path, history, accepted_at, record_fault } = self;
        let time = accepted_at.text(&fixture.time);
        let mut edits = history.edits(0, &fixture.time, true);
        edits.push(Edit::Set {
            on: Target::Record,
            path: "/trustedAcceptedAt".into(),
            value: format!("{time:?}"),
        });
        edits.extend(record_fault.iter().flat_map(|fault| fault.edits.clone()));
        let is_admitted =
            path.gives_record() && record_fault.is_none() && history.is_valid_at(accepted_at.after);
        let stage = match history.is_valid_at(0) {
            true if is_admitted => Stage::Complete,
            true => Stage::Admission,
            false => Stage::KeyResolution,
        };
        let faulty = record_fault.map(|fault| format!(", {}", fault.name)).unwrap_or_default();
        let name = format!(
            "{}{faulty}: accepted at {}, {}",
            path.name(),
            accepted_at.name(),
            history.name()
        );
        let mut case =
            case_of(fixture, &Fault { name, stage, basis: Vec::new(), edits, live: false })?;

        let Request::Admit { admission, .. } = &mut case.request else {
            unreachable!("it edits the record")
        };
        let record = admission.lookup.record.take();
        let answer = |status| log_answer(status, record.clone().filter(|_| has_record(status)));
        (admission.mode, admission.lookup, admission.append) =
            (path.mode, answer(path.lookup), path.append.map(answer));
        // The loser of a race has a candidate of its own, whose time is valid.
        let own_time =
            if path.append == Some(LogStatus::Existing) { fixture.time.to_string() } else { time };
        admission.trusted_context = (path.mode == Mode::FirstAdmission)
            .then(|| TrustedContext { trusted_accepted_at: own_time, ..fixture.trusted_context() });
        Ok(case)
    }
}

impl Generated for Script {
    fn traits(&self) -> BTreeSet<String> {
        let path = (self.path != REPLAY).then(|| self.path.name());
        let faulty = self.record_fault.map(|_| "faulty record".into());
        self.history
            .traits()
            .into_iter()
            .chain(self.accepted_at.traits())
            .chain(path)
            .chain(faulty)
            .collect()
    }

    fn simpler(&self) -> Vec<Self> {
        let mut simpler = Vec::new();
        simpler.extend((self.path != REPLAY).then(|| Self { path: REPLAY, ..self.clone() }));
        simpler.extend(self.record_fault.map(|_| Self { record_fault: None, ..self.clone() }));
        simpler.extend(self.history.simpler().into_iter().map(|history| Self { history, ..*self }));
        let times = self.accepted_at.simpler().into_iter();
        simpler.extend(times.map(|accepted_at| Self { accepted_at, ..self.clone() }));
        simpler
    }
}

pub(in crate::mwp::sdk) fn admission_log(run: Run) -> Tally {
    admission(Run { review: Some(&calls::sequence_and_candidate), ..run })
}

pub(in crate::mwp::sdk) fn admission(run: Run) -> Tally {
    let is_of_record_alone =
        |fault: &&Fault| fault.stage == Stage::Admission && !fault.name.starts_with("record-time-");
    let record_faults: Vec<_> = faults::catalogue().iter().filter(is_of_record_alone).collect();
    let parts = (
        Path::any(),
        History::any_that_verifies(),
        (Moment::any(), 0..6usize),
        option::weighted(0.15, select(record_faults)),
    );
    let scripts = parts.prop_map(|(path, history, (mut accepted_at, near), record_fault)| {
        accepted_at.after += history.moments().nth(near).map_or(0, |boundary| boundary.after);
        Script { path, history, accepted_at, record_fault }
    });
    let fixture = Fixture::command();
    run.generate(400, &scripts.no_shrink(), |script| script.case(&fixture))
}
