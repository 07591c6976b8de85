//! What the scripted server records of a client.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::trouble::Manner;

/// All that the client tried, and what came of it.
#[derive(Default)]
pub(super) struct Record {
    pub attempts: Vec<Attempt>,
    /// The sequence of each Event that its Commands caused.
    pub transitions: Vec<usize>,
    /// Whether one of those Events was sent to it.
    pub was_shown_receipt: bool,
}

/// One `message.post`. The first is always valid.
pub(super) struct Attempt {
    pub command: Value,
    /// Its signing hash, or why it does not verify.
    pub content: Result<String, String>,
    pub arrived: Instant,
    pub is_applied: bool,
    pub refusal: Option<Told>,
    /// When the client first asked for a replay that would hold its Event.
    pub looked_up: Option<Instant>,
    /// How many Events the Group had when it arrived.
    pub events_before: usize,
}

/// A refusal that was sent.
#[derive(Clone, Copy)]
pub(super) struct Told {
    pub code: &'static str,
    /// Whether the reason was its age. The code does not say.
    pub has_expired: bool,
    pub manner: Manner,
    /// Just before it was written.
    pub at: Instant,
    pub wait: Option<Duration>,
}

impl Attempt {
    pub fn has_id_of(&self, command: &Value) -> bool {
        self.command["actionId"] == command["actionId"]
    }
}
