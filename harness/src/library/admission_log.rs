//! The Admission Log that a Rust adapter hands to its library.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use wirefault_core::json::payload;

use super::admission::{Admission, LogAnswer, LogStatus, Mode, TrustedContext};

/// An Admission Log and a trusted context that play back one request, and record what they are asked.
///
/// Clones share one record.
#[derive(Clone, Debug)]
pub struct AdmissionLog {
    script: Arc<Admission>,
    /// `None` once the adapter has read the script itself, since its calls then pass us by.
    calls: Arc<Mutex<Option<Vec<Value>>>>,
}

impl AdmissionLog {
    pub(crate) fn new(script: Admission) -> Self {
        Self { script: script.into(), calls: Mutex::new(Some(Vec::new())).into() }
    }

    /// Which of the library's two paths to take.
    pub fn mode(&self) -> Mode {
        self.script.mode
    }

    /// Call this when the library looks up a record.
    pub fn lookup(&self, organization_id: &str, signing_hash: &str) -> LogAnswer {
        self.record(
            json!({"call": "lookup", "organizationId": organization_id, "signingHash": signing_hash}),
        );
        self.script.lookup.clone()
    }

    /// Call this when the library asks for a trusted context. There is none in historical replay.
    pub fn trusted_context(&self) -> Option<TrustedContext> {
        self.record(json!({"call": "trusted-context"}));
        self.script.trusted_context.clone()
    }

    /// Call this when the library appends `record`. Where no append is due, the log is `Unavailable`.
    pub fn append(&self, organization_id: &str, signing_hash: &str, record: &[u8]) -> LogAnswer {
        self.record(json!({"call": "append", "organizationId": organization_id,
            "signingHash": signing_hash, "record": payload::encode(record)}));
        self.script.append.clone().unwrap_or(LogAnswer {
            status: LogStatus::Unavailable,
            record: None,
            authenticated_service: None,
        })
    }

    /// Ends the recording.
    pub(crate) fn script(&self) -> &Admission {
        self.take_calls();
        &self.script
    }

    pub(crate) fn take_calls(&self) -> Option<Vec<Value>> {
        self.calls().take()
    }

    fn record(&self, call: Value) {
        if let Some(calls) = &mut *self.calls() {
            calls.push(call);
        }
    }

    fn calls(&self) -> MutexGuard<'_, Option<Vec<Value>>> {
        self.calls.lock().expect("nothing panics under the lock")
    }
}
