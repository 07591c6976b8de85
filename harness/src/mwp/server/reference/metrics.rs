//! The reference server's Prometheus metrics.

use serde_json::Value;

use super::Core;
use crate::mwp::authority::Refusal;
use crate::mwp::frames::text;
use crate::mwp::oracle::stages;

impl Core {
    pub fn count(&self, refusal: &Refusal, request: &Value) {
        let (code, command) = (refusal.cause.code(), &request["command"]);
        let surplus = if self.has("action-id-in-label") {
            format!(",action={:?}", text(&command["actionId"]))
        } else if self.has("key-id-in-label") {
            format!(",key={:?}", text(&command["signature"]["keyId"]))
        } else if self.has("digest-in-label") {
            format!(",request={:?}", stages::sha256_id(text(&request["frameId"]).as_bytes()))
        } else {
            String::new()
        };
        *self.state().refusals.entry(format!("code={code:?}{surplus}")).or_default() += 1;
    }

    pub fn metrics(&self) -> String {
        let state = self.state();
        let refusals = state
            .refusals
            .iter()
            .map(|(labels, count)| format!("mwp_refusals_total{{{labels}}} {count}\n"));
        let events = state.authority.groups.iter().map(|(id, group)| {
            format!("mwp_events_total{{group={id:?}}} {}\n", group.events.len())
        });
        refusals.chain(events).collect()
    }
}
