//! Subscribing a new session, so that receipts arrive.

use std::collections::HashMap;

use wirefault_core::Finding;

use super::CaseRunner;
use super::judge::Patience;
use super::sessions::Link;
use crate::mwp::server::ids;
use crate::mwp::server::live_context::{self, Identity};
use crate::mwp::server::observation::{Answer, Observation};
use crate::mwp::world::{Role, lanes_of_spare};

const LARGEST_SEQUENCE: u64 = (1 << 53) - 1;
/// A long history may take several deadlines to replay.
const MOST_CATCH_UPS: usize = 4;
/// A busy Group may drop more of its history while we search it.
const MOST_SEARCHES: usize = 3;
/// Events that break a replay: in a row, and in all.
const MOST_SKIPS: (usize, usize) = (3, 50);

impl CaseRunner<'_> {
    /// Subscribes after the sequence `after`, or else after the last Event seen, or as near as the
    /// server's online history allows.
    ///
    /// One Event that the server cannot replay would block its Group for every later check, so it is
    /// reported and skipped.
    pub(super) fn open_link(
        &mut self,
        identity: Identity,
        mut after: Option<u64>,
    ) -> Result<Link, String> {
        let server = self.recorder.server;
        let (mut patience, mut catch_ups) = (Patience::default(), 0);
        let (mut refusals, mut in_a_row) = (Vec::new(), 0);
        let (mut oldest, mut searches) = (HashMap::new(), 0);
        loop {
            let mut link = self.authenticate(identity.clone())?;
            let before = self.cursors(identity.role, after, &oldest);
            let own = before.iter().find(|(id, _)| *id == server.private_world.group(self.lane).id);
            link.replayed_after = own.map_or(0, |(_, cursor)| *cursor);
            let request = live_context::subscribe(&before).into();
            let seen = link.connection.barrier(&mut self.recorder, Some(&request));
            match &seen.answer {
                Answer::Ignored if !seen.timed_out => {
                    return match refusals.first().zip(after) {
                        Some((refusal, skipped)) => self.confirm_skip(link, refusal, skipped),
                        None => Ok(link),
                    };
                }
                Answer::Ignored if self.cursors(identity.role, after, &oldest) == before => {
                    return Err(server.unanswered("a PING after SUBSCRIBE got no reply".into()));
                }
                Answer::Ignored if catch_ups == MOST_CATCH_UPS => {
                    return Err(server.unanswered("the replay after SUBSCRIBE did not end".into()));
                }
                Answer::Ignored => catch_ups += 1,
                answer if is_too_old(answer) && searches < MOST_SEARCHES => {
                    searches += 1;
                    for (group_id, cursor) in before {
                        let found = self.oldest_cursor(&identity, &group_id, cursor)?;
                        oldest.insert(group_id, found);
                    }
                }
                answer if patience.waits_out(answer)? => {}
                answer => {
                    let reached = link.connection.last_sequence;
                    in_a_row = if reached.is_some() { 1 } else { in_a_row + 1 };
                    if identity.role == Role::Spare
                        || is_too_old(answer)
                        || in_a_row > MOST_SKIPS.0
                        || refusals.len() == MOST_SKIPS.1
                    {
                        return Err(self.refusal_of(
                            "a member's SUBSCRIBE",
                            refusals.first().unwrap_or(&seen),
                        ));
                    }
                    after = Some(
                        reached.unwrap_or(before[0].1).saturating_add(1).min(LARGEST_SEQUENCE),
                    );
                    refusals.push(seen);
                }
            }
        }
    }

    /// The first cursor from `wanted` on that the server can still replay from.
    ///
    /// One beyond the end of the history would not do: a server may hold back every Event before it.
    fn oldest_cursor(
        &mut self,
        identity: &Identity,
        group_id: &str,
        wanted: u64,
    ) -> Result<u64, String> {
        let server = self.recorder.server;
        let newest_seen = server.cursors.lock().expect("no panic under the lock")[group_id];
        let mut patience = Patience::default();
        let mut is_gone = |cursor: u64| loop {
            let request = live_context::subscribe(&[(group_id.into(), cursor)]).into();
            let seen = self
                .authenticate(identity.clone())?
                .connection
                .barrier(&mut self.recorder, Some(&request));
            if !patience.waits_out(&seen.answer)? {
                return Ok::<_, String>(is_too_old(&seen.answer));
            }
        };
        if !is_gone(wanted)? {
            return Ok(wanted);
        }
        let (mut gone, mut kept, mut stride) = (wanted, newest_seen.max(wanted + 1), 1);
        while is_gone(kept)? {
            (gone, kept, stride) = (kept, kept + stride, 2 * stride);
            if kept > LARGEST_SEQUENCE {
                return Err(
                    "a member's SUBSCRIBE got CURSOR_TOO_OLD for every cursor that we tried".into(),
                );
            }
        }
        while kept - gone > 1 {
            let middle = gone.midpoint(kept);
            *(if is_gone(middle)? { &mut gone } else { &mut kept }) = middle;
        }
        Ok(kept)
    }

    fn cursors(
        &self,
        role: Role,
        after: Option<u64>,
        oldest: &HashMap<String, u64>,
    ) -> Vec<(String, u64)> {
        let server = self.recorder.server;
        let lanes =
            if role == Role::Spare { lanes_of_spare(self.lane) } else { self.lane..self.lane + 1 };
        let mut cursors = server.cursors.lock().expect("no panic under the lock");
        let ids = lanes.map(|lane| server.private_world.group(lane).id.clone());
        let cursor = |id: String| {
            let wanted = after.unwrap_or(*cursors.entry(id.clone()).or_default());
            let cursor = wanted.max(oldest.get(&id).copied().unwrap_or(0)).min(LARGEST_SEQUENCE);
            (id, cursor)
        };
        ids.map(cursor).collect()
    }

    /// A receipt beyond the `skipped` sequence shows that an Event was there, and moves the cursor past it.
    fn confirm_skip(
        &mut self,
        link: Link,
        refusal: &Observation,
        skipped: u64,
    ) -> Result<Link, String> {
        let role = link.identity.role;
        self.links.insert(role, link);
        if self.post_valid(role)? <= skipped {
            return Err(self.refusal_of("a member's SUBSCRIBE", refusal));
        }
        let summary = format!(
            "The Group's history cannot be replayed: SUBSCRIBE got {}, until it skipped an Event.",
            refusal.answer.name()
        );
        let received = refusal.frames.first().map_or(&[][..], |frame| &frame.bytes);
        self.recorder.judge(
            ids::RECEIPT_REPLAY,
            received,
            [Finding::named("an Event breaks the replay", summary)],
        );
        self.links.remove(&role).ok_or_else(|| "the session ended after a valid Message".into())
    }
}

fn is_too_old(answer: &Answer) -> bool {
    answer.code() == Some("CURSOR_TOO_OLD")
}
