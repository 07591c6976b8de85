//! The invariant behind every check: an accepted action makes one transition, and any other makes none.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use serde_json::Value;
use wirefault_core::Finding;
use wirefault_core::check::trace::abridged;

use crate::mwp::frames::{integer, primary_event_kind, text};
use crate::mwp::server::case::{Case, Variables};
use crate::mwp::server::events::Events;
use crate::mwp::server::ids;
use crate::mwp::server::options::PayloadKind;
use crate::mwp::server::recorder::FrameRecorder;

#[derive(Clone)]
pub(super) struct Action {
    pub id: String,
    actor_id: String,
    group_id: String,
    event_kind: &'static str,
}

impl Action {
    pub fn of(variables: &Variables, kind: PayloadKind) -> Self {
        let [id, actor_id, group_id] =
            ["actionId", "agentId", "groupId"].map(|name| variables[name].clone());
        Self {
            id,
            actor_id,
            group_id,
            event_kind: primary_event_kind(&kind.name()).unwrap_or_default(),
        }
    }
}

struct Entry {
    action: Action,
    transitions: RangeInclusive<usize>,
    case: Rc<Case>,
    /// The highest sequence of a receipt in its Group when it was sent.
    sent_after: u64,
}

/// Every Command since the last audit.
#[derive(Default)]
pub(super) struct ExpectedTransitions {
    /// By Action ID; two actors may share one.
    entries: HashMap<String, Vec<Entry>>,
    /// The lowest and the highest sequence of a receipt, by Group ID.
    sequences: HashMap<String, (u64, u64)>,
}

impl ExpectedTransitions {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    fn entry(&self, action: &Action) -> Option<&Entry> {
        self.entries.get(&action.id)?.iter().find(|entry| entry.action.actor_id == action.actor_id)
    }

    fn allow(&mut self, action: &Action, transitions: RangeInclusive<usize>) {
        let mut entries = self.entries.get_mut(&action.id).into_iter().flatten();
        entries
            .find(|entry| entry.action.actor_id == action.actor_id)
            .into_iter()
            .for_each(|entry| entry.transitions = transitions.clone());
    }

    pub fn sent(&mut self, action: &Action, recorder: &mut FrameRecorder) {
        recorder.events.watch_for(&action.id);
        if self.entry(action).is_none() {
            let sent_after =
                self.sequences.get(&action.group_id).map_or(0, |(_, highest)| *highest);
            let entry = Entry {
                action: action.clone(),
                transitions: 0..=0,
                case: Rc::clone(&recorder.case),
                sent_after,
            };
            self.entries.entry(action.id.clone()).or_default().push(entry);
        }
    }

    /// A retry can only repeat a receipt, so it never allows a transition that was ruled out.
    pub fn accepted(&mut self, action: &Action, is_retry: bool) {
        if !is_retry || self.allows_one(action) {
            self.allow(action, 1..=1);
        }
    }

    pub fn in_doubt(&mut self, action: &Action) {
        if !self.allows_one(action) {
            self.allow(action, 0..=1);
        }
    }

    /// `events` are known to be complete.
    pub fn settle(&mut self, action: &Action, events: &Events) {
        let applied = self.transitions(action, events).min(1);
        self.allow(action, applied..=applied);
    }

    /// For an action that already has its finding.
    pub fn forget(&mut self, action: &Action) {
        self.allow(action, 0..=usize::MAX);
    }

    pub fn allows_one(&self, action: &Action) -> bool {
        self.entry(action).is_some_and(|entry| entry.transitions.contains(&1))
    }

    pub fn is_exceeded(&self, action: &Action, events: &Events) -> bool {
        self.entry(action)
            .is_some_and(|entry| self.transitions(action, events) > *entry.transitions.end())
    }

    pub fn is_of_another_actor(&self, action: &Action, event: &Value) -> bool {
        let mut sharers =
            self.entries.get(&action.id).into_iter().flatten().map(|entry| &entry.action.actor_id);
        sharers.any(|actor_id| *actor_id != action.actor_id && event["actor"]["id"] == *actor_id)
    }

    pub fn events_of<'e>(&self, action: &Action, events: &'e Events) -> Vec<&'e Value> {
        events
            .of(&action.id)
            .iter()
            .filter(|event| !self.is_of_another_actor(action, event))
            .collect()
    }

    pub fn receipt_of<'e>(&self, action: &Action, events: &'e Events) -> Option<&'e Value> {
        recording(action, &self.events_of(action, events))
    }

    pub fn event_ids_of(&self, action: &Action, events: &Events) -> HashSet<String> {
        self.events_of(action, events)
            .into_iter()
            .map(|event| text(&event["eventId"]).into())
            .collect()
    }

    /// A transition may be several Events, but only one of them is of the kind that records its Command.
    fn transitions(&self, action: &Action, events: &Events) -> usize {
        let mut own = self.events_of(action, events);
        // With a shared Action ID, an Event in a service's name could be either actor's.
        own.retain(|event| {
            self.entries[&action.id].len() == 1 || event["actor"]["id"] == action.actor_id
        });
        recording(action, &own)
            .map_or(0, |first| own.iter().filter(|event| event["kind"] == first["kind"]).count())
    }

    /// The lowest sequence that a receipt since the last audit can have.
    pub fn lowest_sequence(&self, group_id: &str) -> Option<u64> {
        self.sequences.get(group_id).map(|(lowest, _)| *lowest)
    }

    /// The cases of the refused Commands that were sent last before this `sequence` was given out.
    pub fn refused_just_before(&self, sequence: u64) -> Vec<Rc<Case>> {
        let before = || self.entries.values().flatten().filter(|entry| entry.sent_after < sequence);
        let last = before().map(|entry| entry.sent_after).max();
        let refused = before()
            .filter(|entry| Some(entry.sent_after) == last && *entry.transitions.end() == 0);
        let mut cases: Vec<_> = refused.map(|entry| Rc::clone(&entry.case)).collect();
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        cases.dedup_by(|a, b| a.name == b.name);
        cases
    }

    /// One for each case with an action that made more transitions than it may.
    pub fn findings(&self, events: &Events) -> Vec<Finding> {
        let mut findings = Vec::new();
        for Entry { action, transitions, case, .. } in self.entries.values().flatten() {
            if self.transitions(action, events) <= *transitions.end() {
                continue;
            }
            let (observed, summary) = match transitions.end() {
                0 => (
                    "applied though not accepted",
                    "The Group's history shows a transition for a Command that was not accepted.",
                ),
                _ => (
                    "a second transition",
                    "The Group's history shows one action applied more than once.",
                ),
            };
            let shown: Vec<_> = events.of(&action.id).iter().map(Value::to_string).collect();
            findings.push(Finding {
                received: Some(abridged(shown.join(" "))),
                ..Finding::new(&case.name, summary, observed).saving(&**case)
            });
        }
        findings.sort_by(|a, b| a.case.cmp(&b.case));
        findings.dedup_by(|a, b| a.case == b.case);
        findings
    }

    /// Forgets what an audit has covered.
    pub fn close(&mut self) {
        self.entries.clear();
        self.sequences.values_mut().for_each(|(lowest, highest)| *lowest = *highest + 1);
    }

    /// Shows a first receipt to the run-wide check on what it must keep.
    pub fn check_receipt(
        &mut self,
        action: &Action,
        command: &Value,
        is_first_send: bool,
        recorder: &FrameRecorder,
    ) {
        let Some(event) = self.receipt_of(action, &recorder.events) else { return };
        let kept = [
            ("cause.type", event["cause"]["type"] == "command"),
            ("actor", event["actor"] == command["actor"]),
            ("correlationId", event["correlationId"] == command["correlationId"]),
            ("groupId", event["groupId"] == command["groupId"]),
        ];
        let lost = kept.into_iter().filter(|(_, is_kept)| !is_kept);
        let mut wrongs: Vec<_> = lost
            .map(|(member, _)| {
                Finding::named(
                    format!("wrong {member}"),
                    format!("A receipt's {member} is not its Command's."),
                )
            })
            .collect();
        if let Some(sequence) = integer(&event["sequence"]) {
            let (_, highest) =
                self.sequences.entry(action.group_id.clone()).or_insert((sequence, 0));
            if !is_first_send {
                // A retry may get the receipt of a lost reply, before the replay has brought it.
                *highest = sequence.max(*highest);
            } else if sequence <= std::mem::replace(highest, sequence) {
                wrongs.push(Finding::named(
                    "sequence does not rise",
                    "A later receipt has no higher sequence than the one before.",
                ));
            }
        }
        let shown = if wrongs.is_empty() { String::new() } else { event.to_string() };
        recorder.judge(ids::RECEIPT_CONTEXT, shown.as_bytes(), wrongs);
    }
}

/// Of an action's Events, one that records its Command: of the usual kind, or else the earliest.
fn recording<'e>(action: &Action, events: &[&'e Value]) -> Option<&'e Value> {
    let rank = |event: &&Value| (event["kind"] != action.event_kind, integer(&event["sequence"]));
    events.iter().copied().min_by_key(rank)
}
