//! Finds the `expectedRevision` that a server takes. Nothing on the wire is promised to tell it.

use std::collections::VecDeque;

use super::commands::Sent;
use super::{CaseRunner, Stop};
use crate::mwp::frames::integer;
use crate::mwp::server::case::Send;
use crate::mwp::server::observation::Answer;
use crate::mwp::server::options::PayloadKind;

/// A case makes fewer transitions on its own WorkItem.
const HIGHEST_GUESS: u64 = 12;
const MOST_HINTS: usize = 3;
const NONE_ACCEPTED: &str = "no `expectedRevision` that we tried was accepted, so a conflict proves nothing; give `currentRevision` in the error, or set `receipts.revision`";

impl CaseRunner<'_> {
    /// Tries the last receipt's revision, then what each conflict calls current, then small numbers.
    pub(super) fn send_at_current_revision(&mut self, step: &Send) -> Result<Sent, Stop> {
        let told = self.last_revision;
        let near = told.into_iter().flat_map(|revision| [revision, revision.saturating_add(1)]);
        let mut guesses: VecDeque<_> = near.chain(0..=HIGHEST_GUESS).collect();
        let (mut step, mut hints) = (step.clone(), 0);
        while let Some(guess) = guesses.pop_front() {
            guesses.retain(|other| *other != guess);
            step.set("expectedRevision", &guess.to_string());
            let mut sent = self.send_until_answered(&step)?;
            let current = match &sent.seen.answer {
                Answer::Error(error) if error["code"] == "REVISION_CONFLICT" => {
                    integer(&error["currentRevision"])
                }
                _ => {
                    self.name_revisions(&mut sent, step.kind, guess, told == Some(guess));
                    return Ok(sent);
                }
            };
            if current == Some(guess) {
                sent.also_wrong = Some((
                    "the current revision conflicts",
                    "It got REVISION_CONFLICT for the very revision that the error calls current.",
                ));
                return Ok(sent);
            }
            if let Some(current) = current.filter(|_| hints < MOST_HINTS) {
                hints += 1;
                guesses.push_front(current);
            }
        }
        Err(NONE_ACCEPTED.to_owned().into())
    }

    /// Sets `revisionBefore` if the accepted revision is surely behind now, and `revisionAfter` if
    /// receipts have been shown to tell the current one.
    fn name_revisions(&self, sent: &mut Sent, kind: PayloadKind, accepted: u64, was_told: bool) {
        let after = self.revision_in_receipt(&sent.action).filter(|_| was_told);
        // A server may keep a lease or a Membership outside the aggregate whose revision it compares.
        let may_stand_still = matches!(kind, PayloadKind::Renew | PayloadKind::ChangeMembership);
        if !may_stand_still || after.is_some_and(|after| after > accepted) {
            sent.variables.insert("revisionBefore".into(), accepted.to_string());
        }
        sent.variables.extend(after.map(|after| ("revisionAfter".into(), after.to_string())));
    }
}
