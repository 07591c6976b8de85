//! Which request an error is about. It may be an earlier one, or one of another connection.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::observation::Request;

/// At least this many of the latest IDs are remembered.
const REMEMBERED: usize = 4096;

/// One of our connections.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Sender {
    number: u64,
    /// The Agent that it speaks for, or would once it is authenticated.
    pub agent_id: Arc<str>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Subject {
    /// The connection's latest request.
    Latest,
    /// An earlier frame of the connection, such as the PING that followed a request.
    EarlierFrame,
    /// An earlier Command of the connection, by Action ID alone. A server may have failed to reset it.
    EarlierAction,
    /// A request that this connection never sent, with its sender if it was one of ours.
    Another(Option<Sender>),
    Unnamed,
}

/// Who sent each recent frame and Action ID, over the whole run.
#[derive(Default)]
pub(super) struct Senders {
    connections: AtomicU64,
    /// The newer IDs, and the older ones.
    by_id: Mutex<[HashMap<String, Sender>; 2]>,
}

impl Senders {
    pub fn add(&self, agent_id: &str) -> Sender {
        Sender {
            number: self.connections.fetch_add(1, Ordering::Relaxed),
            agent_id: agent_id.into(),
        }
    }

    pub fn record(&self, sender: &Sender, request: &Request) {
        let [newer, older] = &mut *self.by_id.lock().expect("no panic under the lock");
        if newer.len() >= REMEMBERED {
            *older = std::mem::take(newer);
        }
        for id in [request.frame_id(), request.action_id()].into_iter().flatten() {
            newer.extend(is_unique(id).then(|| (id.into(), sender.clone())));
        }
    }

    fn of(&self, id: &str) -> Option<Sender> {
        let by_id = self.by_id.lock().expect("no panic under the lock");
        by_id.iter().find_map(|ids| ids.get(id)).cloned()
    }

    /// What `error` is about, when it comes to `receiver` after its request `latest`.
    pub fn subject_of(&self, error: &Value, receiver: &Sender, latest: &Request) -> Subject {
        let [frame_id, action_id] =
            ["relatedFrameId", "relatedActionId"].map(|name| error[name].as_str());
        if frame_id.is_some() && frame_id == latest.frame_id() {
            return Subject::Latest;
        }
        match (frame_id.and_then(|id| self.of(id)), action_id) {
            (Some(sender), _) if sender == *receiver => Subject::EarlierFrame,
            (Some(sender), _) => Subject::Another(Some(sender)),
            // A frame ID that we do not know is no sign of another request: a server may give its own.
            (None, None) => Subject::Unnamed,
            (None, Some(id)) if latest.action_id() == Some(id) => Subject::Latest,
            (None, Some(id)) => match self.of(id) {
                Some(sender) if sender == *receiver => Subject::EarlierAction,
                // A server may read an odd Action ID otherwise than we do, or take the other of two.
                None if !latest.action_id().is_some_and(is_unique)
                    || String::from_utf8_lossy(&latest.bytes).contains(id) =>
                {
                    Subject::Unnamed
                }
                sender => Subject::Another(sender),
            },
        }
    }
}

/// Whether it is one of our fresh IDs. Those that a fault writes are the same on every connection.
fn is_unique(id: &str) -> bool {
    id.strip_prefix("urn:uuid:").is_some_and(|uuid| uuid.len() == 36)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::mwp::frames::{frame, fresh_id};

    #[test]
    fn an_error_belongs_to_the_request_that_it_names() {
        let senders = Senders::default();
        let (ours, theirs) = (senders.add("urn:a"), senders.add("urn:b"));
        let [earlier, other, latest] = [&ours, &theirs, &ours].map(|sender| {
            let request = frame("COMMAND", json!({"command": {"actionId": fresh_id()}})).into();
            senders.record(sender, &request);
            request
        });
        let unknown = fresh_id();
        for (frame_id, action_id, subject) in [
            (latest.frame_id(), other.action_id(), Subject::Latest),
            (Some(&*unknown), latest.action_id(), Subject::Latest),
            (earlier.frame_id(), None, Subject::EarlierFrame),
            (None, earlier.action_id(), Subject::EarlierAction),
            (other.frame_id(), latest.action_id(), Subject::Another(Some(theirs.clone()))),
            (None, other.action_id(), Subject::Another(Some(theirs.clone()))),
            (None, Some(&*unknown), Subject::Another(None)),
            (Some(&*unknown), None, Subject::Unnamed),
            (None, None, Subject::Unnamed),
        ] {
            let error = json!({"relatedFrameId": frame_id, "relatedActionId": action_id});
            assert_eq!(senders.subject_of(&error, &ours, &latest), subject, "{error}");
        }
    }
}
