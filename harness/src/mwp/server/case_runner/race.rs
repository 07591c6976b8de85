//! The step in which two Agents send a Command that only one may succeed with.

use super::judge::Grade;
use super::transitions::Action;
use super::{CaseRunner, Stop};
use crate::mwp::server::case::Send;
use crate::mwp::server::connection::{Aftermath, Attempt, grant_if};
use crate::mwp::server::expect::{Expected, is_pressure};
use crate::mwp::server::observation::{Answer, Observation};
use crate::mwp::server::options::PayloadKind;
use crate::mwp::world::Role;

impl CaseRunner<'_> {
    /// The loser may get any error: a real race can end in a conflict that no sequence of Commands does.
    pub(super) fn race(&mut self, kind: PayloadKind) -> Result<(), Stop> {
        let mut answers =
            self.send_at_once([Role::Worker, Role::Peer].map(|role| Send::setup(role, kind)))?;
        answers.sort_by_key(|seen| !is_accepted(seen));
        let [first, second] = answers.try_into().expect("two were sent");
        self.grade(first, Grade { is_setup: true, ..Grade::expecting(&[Expected::Accepted]) })?;
        let also_wrong = is_accepted(&second).then_some((
            "both accepted",
            "Two Agents sent it at the same moment, and both were accepted.",
        ));
        self.grade(second, Grade { also_wrong, ..Grade::expecting(&[Expected::Rejected]) })
    }

    fn send_at_once(&mut self, steps: [Send; 2]) -> Result<Vec<Observation>, Stop> {
        let mut prepared = Vec::new();
        for step in &steps {
            let link = self.take_link(step.role)?;
            let (request, variables, _) = self.build(&link, step)?;
            let action = Action::of(&variables, step.kind);
            self.transitions.sent(&action, &mut self.recorder);
            prepared.push((link, request, action));
        }
        for (link, request, _) in &mut prepared {
            link.connection.send(&mut self.recorder, request);
        }

        let mut answers = Vec::new();
        for ((mut link, request, mut action), step) in prepared.into_iter().zip(&steps) {
            let attempt = Attempt {
                request: &request,
                extra_copies: 0,
                grants: &|frame| grant_if(frame["event"]["cause"]["id"] == action.id),
                may_be_ignored: false,
                must_be_refused: false,
                aftermath: Aftermath::UntilPingReply,
            };
            let mut seen = link.connection.observe(&mut self.recorder, attempt);
            self.links.insert(step.role, link);
            if seen.timed_out || seen.answer.code().is_none() && !is_accepted(&seen) {
                self.transitions.in_doubt(&action);
            }
            // Pressure keeps a Command out of the race. It is then simply the later one.
            if matches!(&seen.answer, Answer::Error(error) if is_pressure(error)) {
                self.transitions.in_doubt(&action);
                let again = self.send_until_answered(step)?;
                (seen, action) = (again.seen, again.action);
            }
            if is_accepted(&seen) {
                self.transitions.accepted(&action, false);
            }
            answers.push(seen);
        }
        Ok(answers)
    }
}

fn is_accepted(seen: &Observation) -> bool {
    matches!(seen.answer, Answer::Accepted(_))
}
