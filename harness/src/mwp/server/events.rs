//! The Events of the actions that a check has sent, without repeats.

use std::collections::HashMap;

use serde_json::Value;
use wirefault_core::json::Json;

use super::observation::Message;
use crate::mwp::frames::text;

/// Far more than a batch of cases causes; it bounds what a flood can cost.
const MOST_BYTES: usize = 32 << 20;
/// In memory. The large parts of a larger one are kept as digests.
const LARGEST_WHOLE_EVENT: usize = 24 << 10;

#[derive(Default)]
pub(super) struct Events {
    by_action_id: HashMap<String, Vec<Value>>,
    bytes: usize,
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

    /// Takes the Event of an EVENT frame.
    pub fn add(&mut self, frame: &Message) -> Novelty {
        let event = &frame.value["event"];
        let Some(kept) = self.by_action_id.get_mut(text(&event["cause"]["id"])) else {
            return Novelty::NewOrForeign;
        };
        if kept.contains(event) {
            return Novelty::Repeat;
        }
        let (event, bytes) = match frame.json.as_ref().map(Json::footprint) {
            Some(bytes @ ..=LARGEST_WHOLE_EVENT) => (event.clone(), bytes),
            _ => {
                let whole = Json::from(event.clone());
                (
                    whole.to_value_within(LARGEST_WHOLE_EVENT),
                    whole.footprint().min(LARGEST_WHOLE_EVENT),
                )
            }
        };
        match kept.iter().find(|first| first["eventId"] == event["eventId"]) {
            Some(first) if *first == event => Novelty::Repeat,
            Some(first) => Novelty::Changed(first.to_string()),
            None => {
                self.bytes += bytes;
                kept.extend((self.bytes <= MOST_BYTES).then_some(event));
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
        self.bytes <= MOST_BYTES
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn event(id: usize, content: &str) -> Message {
        let event = json!({"eventId": id, "cause": {"id": "a"}, "payload": {"epoch": 7, "content": content}});
        Message::received(json!({"event": event}).to_string().into(), false)
    }

    #[test]
    fn a_large_event_is_kept_small_and_still_compared_whole() {
        let (mut events, content) = (Events::default(), "x".repeat(100_000));
        events.watch_for("a");
        events.add(&event(1, &content));
        assert!(events.of("a")[0].to_string().len() < 200);
        assert_eq!(events.of("a")[0]["payload"]["epoch"], 7);
        assert!(matches!(events.add(&event(1, &content)), Novelty::Repeat));
        assert!(matches!(events.add(&event(1, &content[1..])), Novelty::Changed(_)));
    }

    #[test]
    fn a_flood_is_bounded_and_noticed() {
        let one_and_a_half = event(0, "").json.unwrap().footprint() * 3 / 2;
        let mut events = Events { bytes: MOST_BYTES - one_and_a_half, ..Events::default() };
        events.watch_for("a");
        (0..3).for_each(|id| _ = events.add(&event(id, "")));
        assert_eq!((events.all().count(), events.are_all_kept()), (1, false));
    }
}
