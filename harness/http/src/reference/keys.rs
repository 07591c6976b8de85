//! The reference API's idempotency keys.

use std::time::Duration;

use super::Api;
use super::message::{Request, Response};
use super::problems::Problem;

type Outcome = Result<Response, Problem>;

/// A known key.
#[derive(Clone)]
pub enum Use {
    InProgress,
    Done {
        body: Vec<u8>,
        outcome: Outcome,
    },
    /// Of a defect: it guards no further request.
    Spent,
}

impl Api {
    /// Does the `work` once for each of the user's keys.
    pub(super) fn once(
        &self,
        request: &Request,
        user: &str,
        work: impl FnOnce() -> Outcome,
    ) -> Outcome {
        let Some(key) = request.header("idempotency-key").filter(|_| !self.has("ignores-key"))
        else {
            return work();
        };
        let owner = if self.has("shared-keys") { "" } else { user };
        let body = if self.has("key-with-body") {
            String::from_utf8_lossy(&request.body)
        } else {
            "".into()
        };
        let key = format!("{owner} {key} {body}");
        loop {
            let mut store = self.store();
            match store.keys.get(&key).cloned() {
                None if self.has("late-key") => break,
                None => break drop(store.keys.insert(key.clone(), Use::InProgress)),
                Some(Use::InProgress) if self.has("waits-for-duplicate") => drop(store),
                Some(Use::InProgress) => {
                    return Err(Problem::new(409, "in_progress", "This key is in progress."));
                }
                Some(Use::Done { body, outcome }) => {
                    let is_same = body == request.body || self.has("replays-any-body");
                    let reused = Problem::new(422, "key_reused", "This key has been used.");
                    return if is_same && !self.has("refuses-duplicates") {
                        outcome
                    } else {
                        Err(reused)
                    };
                }
                Some(Use::Spent) => {
                    drop(store);
                    return work();
                }
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        let outcome = work();
        if self.has("late-key") || self.has("waits-for-duplicate") {
            std::thread::sleep(Duration::from_millis(20));
        }
        let next = match &outcome {
            Err(_) if self.has("stuck-key") => Some(Use::InProgress),
            Err(_) if self.has("spent-key") => Some(Use::Spent),
            Err(_) if !self.has("replays-refusals") => None,
            _ => Some(Use::Done { body: request.body.clone(), outcome: outcome.clone() }),
        };
        match next {
            Some(next) => self.store().keys.insert(key, next),
            None => self.store().keys.remove(&key),
        };
        outcome
    }
}
