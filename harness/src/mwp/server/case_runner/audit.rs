//! Replays the Group's history as its Coordinator, who sees all of it, and holds the expected transitions against it.

use wirefault_core::Finding;

use super::CaseRunner;
use super::sessions::Link;
use crate::mwp::frames::{integer, text};
use crate::mwp::server::case::{Case, Send};
use crate::mwp::server::connection::{Connection, KEPT_SEQUENCES};
use crate::mwp::server::events::Events;
use crate::mwp::server::ids;
use crate::mwp::server::recorder::FrameRecorder;
use crate::mwp::world::Role;

const MOST_SUSPECTS: usize = 20;

impl CaseRunner<'_> {
    pub fn audit(&mut self) {
        self.begin(&Case::of("replay", Send::valid()));
        let outcome =
            if self.recorder.server.has_world { self.audit_history() } else { self.prove_alive() };
        self.audited
            .unproven
            .extend(outcome.err().map(|reason| format!("after the cases, {reason}")));
        self.transitions.close();
        self.recorder.events = Events::default();
    }

    fn audit_history(&mut self) -> Result<(), String> {
        let group_id = &self.recorder.server.private_world.group(self.lane).id;
        let own = self.recorder.events.all().filter(|event| event["groupId"] == *group_id);
        let mut receipts: Vec<_> = own
            .map(|event| (integer(&event["sequence"]), text(&event["eventId"]).to_owned()))
            .collect();
        let sequences = receipts.iter().filter_map(|(sequence, _)| *sequence);
        let first = sequences.chain(self.transitions.lowest_sequence(group_id)).min();
        let wanted = first.map(|sequence| sequence.saturating_sub(1));

        self.recorder.heard_again.clear();
        let link = self.open_link(self.stranger(Role::Coordinator), wanted)?;
        let after = link.replayed_after;
        self.links.insert(Role::Coordinator, link);
        // Its receipt marks the end of the history, and shows that the server still works.
        let end = self.post_valid(Role::Coordinator)?;
        let mut link = self.take_link(Role::Coordinator)?;

        // What the server no longer keeps online has come to the senders' own subscriptions.
        receipts.retain(|(sequence, _)| sequence.is_none_or(|sequence| sequence > after));
        let has_receipts = |recorder: &FrameRecorder| {
            receipts.iter().all(|(_, id)| recorder.heard_again.contains(id))
        };
        let deadline = self.recorder.pace.owed_by(self.recorder.pace.deadline(), false);
        let has_ended =
            link.connection.read_until(&mut self.recorder, deadline, |connection, recorder| {
                has_receipts(recorder) || first_gap(connection, after, end).is_none()
            });
        if !has_ended {
            self.recorder.server.health.waited_in_vain();
        }
        let is_whole = has_receipts(&self.recorder);
        if !is_whole {
            let missing = Finding::named(
                "a receipt is missing",
                "An Event that was given as a receipt did not come again on replay.",
            );
            self.recorder.judge(ids::RECEIPT_REPLAY, b"", [missing]);
        } else if link.replayed_after == after {
            self.look_for_gap(&mut link, end);
        }

        self.audited.findings.extend(self.transitions.findings(&self.recorder.events));
        if !self.recorder.events.are_all_kept() {
            return Err("our actions had caused more Events than we keep".into());
        }
        is_whole.then_some(()).ok_or("the replayed history lacked Events that we had seen".into())
    }

    /// A Cursor cannot pass a sequence that no Event has, so one that a refusal used up stalls every reader.
    fn look_for_gap(&mut self, link: &mut Link, end: u64) {
        let (run_wide, after) = (&self.recorder.server.run_wide, link.replayed_after);
        // The receipt that marks the end may have overtaken the replay. One gap is enough to wait for.
        if !run_wide.has_finding(ids::REFUSAL_SEQUENCE) {
            let grace = self.recorder.pace.grace();
            link.connection.read_until(&mut self.recorder, grace, |connection, _| {
                first_gap(connection, after, end).is_none()
            });
        }
        let gap = first_gap(&link.connection, after, end)
            .filter(|_| link.connection.sequences.len() < KEPT_SEQUENCES);
        self.has_found_gap |= gap.is_some();
        let wrong = gap.map(|sequence| {
            Finding::named(
                "a gap in the sequence",
                format!("The Group's history has no Event with the sequence {sequence}."),
            )
        });
        run_wide.record_with(ids::REFUSAL_SEQUENCE, wrong, |mut finding| {
            let mut suspects = self.transitions.refused_just_before(gap.unwrap_or(0));
            suspects.truncate(MOST_SUSPECTS);
            let names: Vec<_> = suspects.iter().map(|case| case.name.as_str()).collect();
            if !names.is_empty() {
                finding.summary += &format!(" It follows the refusal in: {}.", names.join(", "));
            }
            let finding = finding.saving(&*self.recorder.case);
            suspects.iter().fold(finding, |finding, case| finding.saving(&**case))
        });
    }
}

/// The first sequence between `after` and `end` that has not come on this connection.
fn first_gap(connection: &Connection, after: u64, end: u64) -> Option<u64> {
    (after.saturating_add(1)..end).find(|sequence| !connection.sequences.contains(sequence))
}
