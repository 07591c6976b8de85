//! What the reference client has learnt from Events, on any of its connections.

use serde_json::Value;

use crate::mwp::client::task::Task;
use crate::mwp::frames::integer;

pub(super) struct Known {
    agent_id: String,
    pub membership_epoch: u64,
    pub highest_sequence: u64,
    /// The `cause.id` of each Event.
    causes: Vec<Value>,
}

impl Known {
    pub fn new(task: &Task) -> Self {
        Self {
            agent_id: task.agent_id.clone(),
            membership_epoch: task.membership_epoch,
            highest_sequence: 0,
            causes: Vec::new(),
        }
    }

    /// `event` is `null` for a frame of another type.
    pub fn learn(&mut self, event: &Value) {
        self.causes.extend(event.pointer("/cause/id").cloned());
        self.highest_sequence = self.highest_sequence.max(integer(&event["sequence"]).unwrap_or(0));
        if event["kind"] == "membership.changed"
            && event["payload"]["principal"]["id"] == self.agent_id
            && let Some(epoch) = integer(&event["payload"]["membershipEpoch"])
        {
            self.membership_epoch = epoch;
        }
    }

    pub fn events(&self) -> usize {
        self.causes.len()
    }

    pub fn has_receipt_for(&self, command: &Value) -> bool {
        self.causes.contains(&command["actionId"])
    }
}
