//! Runs a case again where one attempt cannot tell the server's doing from chance.

use wirefault_core::{Finding, Tally};

use super::{CaseResult, CaseRunner};
use crate::mwp::server::case::{Case, Step};
use crate::mwp::server::expect::{is_pressure, must_be_refused};
use crate::mwp::server::observation::Answer;

impl CaseRunner<'_> {
    pub(super) fn attempt_until_sure(&mut self, case: &Case) -> CaseResult {
        let pace = |runner: &Self| {
            let pace = &runner.recorder.pace;
            (pace.closes_late, pace.unclear_closes, runner.pressure_scale)
        };
        let pace_before = pace(self);
        let mut result = self.attempt(case);
        if pace(self) != pace_before {
            // The server's pace may explain what the case saw.
            self.links.clear();
            result = self.attempt(case);
        } else if !result.tally.findings.is_empty() {
            result = self.confirm(case, result);
        }
        match result.refused_after_refusal {
            Some(_) => self.blame_refusal(case).unwrap_or(result),
            None => result,
        }
    }

    /// Only a drop, a silence or pressure that comes again on a new connection is this case's doing.
    fn confirm(&mut self, case: &Case, first: CaseResult) -> CaseResult {
        let was_silent = match first.observation.as_ref().map(|seen| &seen.answer) {
            Some(Answer::TimedOut) => true,
            Some(Answer::Closed(_)) => false,
            Some(Answer::Error(error)) if is_pressure(error) => false,
            _ => return first,
        };
        self.links.clear();
        let again = self.attempt(case);
        if !again.tally.unproven.is_empty() {
            return first;
        }
        if was_silent && again.tally.findings.is_empty() {
            self.recorder.server.health.excuse_vain_wait();
        }
        again
    }

    /// A valid step that is accepted without the refusals before it, and refused again with them,
    /// shows that a refusal changed something.
    fn blame_refusal(&mut self, case: &Case) -> Option<CaseResult> {
        let without_refusal = |step: &Step| match step {
            Step::Send(send) if !send.setup && must_be_refused(&send.expect) => {
                // The new session that an error forces on us may be the cause instead.
                (self.ends_on_error || self.recorder.pace.closes_late)
                    .then_some(Step::Connect { role: send.role, with_spare_key: false })
            }
            _ => Some(step.clone()),
        };
        let control =
            Case::with_steps(&case.name, case.steps.iter().filter_map(without_refusal).collect());
        self.links.clear();
        let Tally { cases, findings, .. } = self.attempt(&control).tally;
        if cases == 0 || !findings.is_empty() {
            return None;
        }
        let mut again = self.attempt(case);
        if let Some(reason) = again.refused_after_refusal.take() {
            let summary = format!(
                "A refused Command changed something. After it, {reason}; without it, that Command is accepted."
            );
            let finding = Finding::new(&case.name, summary, "a refusal had an effect");
            again.tally = Tally::default();
            again.tally.add(finding.traced(self.recorder.trace.lines()).saving(case));
        }
        Some(again)
    }
}
