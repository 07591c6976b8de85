//! The step that loses a reply.

use super::transitions::Action;
use super::{CaseRunner, Stop};
use crate::mwp::server::case::Send;
use crate::mwp::server::options::PayloadKind;
use crate::mwp::world::Role;

#[derive(PartialEq)]
enum Cut {
    AtOnce,
    OnceAnswered,
}

impl CaseRunner<'_> {
    /// The errors page's last retry rule: an outcome without an answer is settled by replay.
    pub(super) fn lose_reply(&mut self, role: Role, label: &str) -> Result<(), Stop> {
        // A cut at once races the server. If the cut wins, there was no reply to lose.
        if !self.send_and_cut(role, label, Cut::AtOnce)? {
            self.send_and_cut(role, label, Cut::OnceAnswered)?;
        }
        Ok(())
    }

    /// False if the replay shows that the Command was not applied.
    fn send_and_cut(&mut self, role: Role, label: &str, cut: Cut) -> Result<bool, Stop> {
        let before = self.post_valid(role)?;
        let mut link = self.take_link(role)?;
        let (request, variables, _) = self.build(&link, &Send { role, ..Send::valid() })?;
        let action = Action::of(&variables, PayloadKind::Post);
        self.transitions.sent(&action, &mut self.recorder);
        self.transitions.in_doubt(&action);
        self.labels.insert(label.into(), variables);
        link.connection.send(&mut self.recorder, &request);
        if cut == Cut::OnceAnswered {
            let deadline = self.recorder.pace.grace();
            link.connection.read_until(&mut self.recorder, deadline, |_, recorder| {
                !recorder.events.of(&action.id).is_empty()
            });
        }
        drop(link);
        self.recorder.trace.note("we cut the connection");

        // The new session fences the old one, so whatever is not in the history by its first Message never will be.
        let link = self.open_link(self.stranger(role), Some(before))?;
        self.links.insert(role, link);
        let after = self.post_valid(role)?;
        let group_id = &self.recorder.server.private_world.group(self.lane).id;
        let has = |sequence| self.recorder.sequences.contains(&(group_id.clone(), sequence));
        if (before + 1..after).take(100).all(has) {
            self.transitions.settle(&action, &self.recorder.events);
        }
        Ok(self.transitions.allows_one(&action))
    }
}
