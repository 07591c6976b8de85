//! The Events of the actions that a check has sent, without repeats.

use std::collections::HashMap;

use serde_json::{Value, json};
use wirefault_core::json::Json;

use crate::mwp::frames::text;
use crate::mwp::oracle::stages;

/// Far more than a batch of cases causes; it bounds what a flood can cost.
const MOST_EVENTS: usize = 5000;
const LARGEST_WHOLE_EVENT: usize = 16 * 1024;

#[derive(Default)]
pub(super) struct Events {
    by_action_id: HashMap<String, Vec<Value>>,
    count: usize,
}

pub(super) enum Novelty {
    NewOrForeign,
    Repeat,
    /// Holds the Event as it first came.
    Changed(String),
}

impl Events {
    /// Other actions' Events are not kept, so a long history cannot crowd ours out.
    pub fn watch_for(&mut self, action_id: &str) {
        self.by_action_id.entry(action_id.into()).or_default();
    }

    /// `size` is the length of the frame that brought it.
    pub fn add(&mut self, event: &Value, size: usize) -> Novelty {
        let Some(kept) = self.by_action_id.get_mut(text(&event["cause"]["id"])) else {
            return Novelty::NewOrForeign;
        };
        let abridged = (size > LARGEST_WHOLE_EVENT).then(|| abridged(event));
        let event = abridged.as_ref().unwrap_or(event);
        match kept.iter().find(|first| first["eventId"] == event["eventId"]) {
            Some(first) if first == event || digest(first) == digest(event) => Novelty::Repeat,
            Some(first) => Novelty::Changed(first.to_string()),
            None => {
                self.count += 1;
                kept.extend((self.count <= MOST_EVENTS).then(|| event.clone()));
                Novelty::NewOrForeign
            }
        }
    }

    pub fn of(&self, action_id: &str) -> &[Value] {
        self.by_action_id.get(action_id).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.by_action_id.values().flatten()
    }

    /// If not, they no longer show what was applied.
    pub fn are_all_kept(&self) -> bool {
        self.count <= MOST_EVENTS
    }
}

/// The same for a whole Event and for its abridged form, as another spelling may be longer.
fn digest(event: &Value) -> String {
    let whole = || stages::sha256_id(&Json::from(event.clone()).to_lenient_jcs());
    event["wirefault:digest"].as_str().map_or_else(whole, String::from)
}

/// What identifies an Event and its transition, and a digest of the rest.
fn abridged(event: &Value) -> Value {
    let mut kept = json!({"wirefault:digest": digest(event)});
    for (name, member) in event.as_object().into_iter().flatten().take(32) {
        if name.len() + member.to_string().len() <= LARGEST_WHOLE_EVENT / 8 {
            kept[name] = member.clone();
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(id: usize, content: &str) -> Value {
        json!({"eventId": id, "cause": {"id": "a"}, "payload": content})
    }

    #[test]
    fn a_large_event_is_kept_small_and_still_compared_whole() {
        let (mut events, content) = (Events::default(), "x".repeat(100_000));
        events.watch_for("a");
        events.add(&event(1, &content), content.len());
        assert!(events.of("a")[0].to_string().len() < 200);
        assert!(matches!(events.add(&event(1, &content), 0), Novelty::Repeat));
        assert!(matches!(events.add(&event(1, &content[1..]), content.len()), Novelty::Changed(_)));
    }

    #[test]
    fn a_flood_is_bounded_and_noticed() {
        let mut events = Events { count: MOST_EVENTS - 1, ..Events::default() };
        events.watch_for("a");
        (0..3).for_each(|id| _ = events.add(&event(id, ""), 0));
        assert_eq!((events.all().count(), events.are_all_kept()), (1, false));
    }
}
