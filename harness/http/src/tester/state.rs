//! Reads `state`, learns what moves there by itself, and sees whether a refusal changed the rest.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use wirefault_core::Tally;
use wirefault_core::contract::wait;

use super::{Case, Changes, Probe, Reply, Snapshot, Tester};
use crate::contract::change::Change;
use crate::rules::{Judged, Rule, broken};

/// Long enough for a clock that shows seconds to move, and for a queued write to land.
const PAUSE: Duration = Duration::from_millis(1100);
const LARGEST_SNAPSHOT_MIB: usize = 8;
const MOST_NOISE: usize = 10_000;
const READ: &str = "a read of `state`";

#[derive(Default)]
pub(super) struct StateWatch {
    /// The last snapshot, unless a request has been sent since.
    current: Option<Arc<Snapshot>>,
    /// The names of the values that move by themselves.
    noise: BTreeSet<String>,
    /// Those that were seen to stand still over a pause.
    steady: BTreeSet<String>,
    /// Those that have moved some time after a write was accepted with 202.
    late: BTreeSet<String>,
    /// The last read got no 5xx.
    is_sound: bool,
    /// The last write that followed such a read, in words and as a case.
    last_write: Option<(String, Case)>,
}

impl StateWatch {
    pub fn note_request(&mut self, probe: &Probe, method: &str) {
        self.current = None;
        if self.is_sound && !matches!(method, "GET" | "HEAD") {
            self.last_write = Some((probe.to_string(), probe.case()));
        }
    }

    /// The write that may be why `probe`, a read of the state, now fails.
    pub fn write_before(&self, probe: &Probe) -> Option<&(String, Case)> {
        self.last_write.as_ref().filter(|_| probe.kind == READ)
    }
}

impl Tester {
    /// Reads each path as each user.
    pub fn read_state(&mut self) -> Result<Arc<Snapshot>, String> {
        let (contract, mut snapshot, mut size) = (self.contract(), Snapshot::default(), 0);
        let names: Vec<_> = contract.users.iter().map(|user| Some(user.name.clone())).collect();
        for route in &contract.state {
            let mut refusal = None;
            let first = snapshot.0.len();
            for user in if names.is_empty() { &[None][..] } else { &names } {
                let name =
                    user.iter().fold(route.key.clone(), |key, user| format!("{key} as {user}"));
                let change = Change { user: user.clone(), ..Change::default() };
                let Reply { answer, .. } = self.send(&Probe::new(route, change, READ))?;
                size += answer.body.len();
                if size > LARGEST_SNAPSHOT_MIB << 20 {
                    return Err(format!("`state` is over the limit of {LARGEST_SNAPSHOT_MIB} MiB"));
                }
                refusal = refusal.or_else(|| (!answer.is_success()).then(|| answer.to_string()));
                let body = if answer.is_success() { answer.body } else { Vec::new() };
                snapshot.0.push((name, answer.status, body));
            }
            // One that has worked may well be gone, as the change that we are looking for.
            let is_read =
                snapshot.0[first..].iter().any(|(_, status, _)| (200..300).contains(status));
            if is_read {
                self.state.steady.insert(route.key.clone());
            } else if !self.state.steady.contains(&route.key) {
                let line = self.lines(route.at).concat();
                return Err(format!(
                    "{line}: no user can read {}: {}",
                    route.key,
                    refusal.unwrap_or_default()
                ));
            }
        }
        self.state.is_sound = !has_server_error(&snapshot);
        self.state.last_write.take_if(|_| self.state.is_sound);
        Ok(Arc::clone(self.state.current.insert(Arc::new(snapshot))))
    }

    /// What has changed since `before`, apart from what moves by itself.
    pub fn changes_since(&mut self, before: &Snapshot) -> Result<Changes, String> {
        let after = self.read_state()?;
        let mut changes = before.changes_to(&after)?;
        changes.retain(|name, _| !self.state.noise.contains(name));
        if !changes.is_empty() {
            self.learn_noise(&after, Duration::ZERO)?;
            changes.retain(|name, _| !self.state.noise.contains(name));
        }
        Ok(changes)
    }

    /// After a 202: sees which values its write moves once it is carried out.
    pub(super) fn learn_late_effects(&mut self) -> Result<(), String> {
        if !self.api.contract.state.is_empty() {
            let before = self.read_state()?;
            wait::sleep(PAUSE);
            let moved = before.changes_to(&*self.read_state()?)?;
            self.state.late.extend(moved.into_keys().take(MOST_NOISE));
        }
        Ok(())
    }

    fn learn_noise(&mut self, before: &Snapshot, pause: Duration) -> Result<(), String> {
        wait::sleep(pause);
        let moved = before.changes_to(&*self.read_state()?)?;
        self.ignore(moved)
    }

    fn ignore(&mut self, moved: Changes) -> Result<(), String> {
        for name in moved.into_keys() {
            if self.state.noise.len() == MOST_NOISE {
                return Err("too much of `state` moves by itself".into());
            } else if self.state.noise.insert(name.clone()) && self.state.noise.len() <= 20 {
                self.remark(
                    Rule::State,
                    Tally::note(format!("not compared, as it moves by itself: {name}")),
                );
            }
        }
        Ok(())
    }

    /// Like [`send`](Self::send), and if the request is refused, `state` must be as it was.
    pub fn send_watched(&mut self, probe: &Probe) -> Result<Reply, String> {
        if self.api.contract.state.is_empty() {
            return self.send(probe);
        }
        // Wrong passwords may lock the very login that reads the state.
        if self.has_basic_login() && probe.route.takes_a_password() {
            return self.send(probe);
        }
        let before = self.state.current.clone().map_or_else(|| self.read_state(), Ok);
        let reply = self.send(probe)?;
        if reply.answer.is_refusal()
            && let Err(reason) = before.and_then(|before| self.judge_state(&before, probe, &reply))
            && self.gone.is_none()
        {
            self.remark(Rule::State, Tally::unproven(reason));
        }
        if !reply.answer.is_refusal() && !probe.route.only_reads() {
            // The next probe needs this read anyway, and now it shows whether this one broke the state.
            let _ = self.read_state();
        }
        Ok(reply)
    }

    fn judge_state(
        &mut self,
        before: &Snapshot,
        probe: &Probe,
        reply: &Reply,
    ) -> Result<(), String> {
        if has_server_error(before) {
            return Err(
                "a read of `state` got a 5xx, so what later refusals changed could not be seen"
                    .into(),
            );
        }
        let mut changes = self.changes_since(before)?;
        // A lockout that ends the user's session changes only statuses: it hides the state.
        if probe.route.takes_a_password() {
            changes.retain(|name, _| name.contains(": "));
        }
        let mut is_certain = true;
        if changes.keys().any(|name| !self.state.steady.contains(name)) {
            let is_repeated = self.happens_again(probe, &mut changes)?;
            if !is_repeated && changes.values().all(|delta| delta.is_in_digits()) {
                // A slow clock or counter, which may tick again at any time.
                self.ignore(std::mem::take(&mut changes))?;
            }
            // Otherwise another client or a queued write may have done it.
            is_certain = is_repeated
                || self.api.may_write && changes.keys().any(|name| !self.state.late.contains(name));
            self.state.steady.extend(changes.keys().filter(|_| is_repeated).cloned());
        }
        let finding = (!changes.is_empty()).then(|| {
            let rows = changes.iter().take(20).map(|(name, delta)| {
                let [old, new] = delta.examples.each_ref().map(|values| values.join(", "));
                vec![name.clone(), old, new]
            });
            let heading = ["value", "before", "after"].map(String::from).to_vec();
            let summary = format!("A request that got {} changed the state.", reply.class);
            let finding = broken(format!("a change after {}", reply.class), summary);
            let finding = finding.with_table(std::iter::once(heading).chain(rows).collect());
            if is_certain { finding } else { finding.warning() }
        });
        self.record(Judged(vec![(Rule::State, finding.into_iter().collect())]), probe, reply);
        Ok(())
    }

    /// Drops the `changes` that come about without the probe, and tells whether it makes the others again.
    fn happens_again(&mut self, probe: &Probe, changes: &mut Changes) -> Result<bool, String> {
        // This undoes what a PUT has set, so that it can be set again.
        if probe.route.method != "DELETE" && probe.route.open_slot(&Change::default()).is_none() {
            self.send(&Probe { waits: probe.waits, ..Probe::working(probe.route) })?;
        }
        let settled = self.read_state()?;
        self.learn_noise(&settled, PAUSE)?;
        changes.retain(|name, _| !self.state.noise.contains(name));
        let before = self.read_state()?;
        let is_refused = !changes.is_empty() && self.send(probe)?.answer.is_refusal();
        Ok(is_refused && self.changes_since(&before)?.keys().any(|name| changes.contains_key(name)))
    }
}

fn has_server_error(snapshot: &Snapshot) -> bool {
    snapshot.0.iter().any(|(_, status, _)| *status >= 500)
}
