//! Notices that a server is gone or leaves requests unanswered, so that the run does not wait out every check.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

const FAILURES_IN_A_ROW: u32 = 3;

/// Only valid traffic counts here: a server may well be silent on a fault and still be alive.
#[derive(Default)]
pub(super) struct Health {
    failures: AtomicU32,
    gone: OnceLock<String>,
    /// How often something that the server owed never came.
    vain_waits: AtomicU32,
}

impl Health {
    pub fn answered(&self) {
        self.failures.store(0, Ordering::Relaxed);
    }

    pub fn failed(&self, explain: impl FnOnce() -> String) {
        if self.failures.fetch_add(1, Ordering::Relaxed) + 1 >= FAILURES_IN_A_ROW {
            self.gone.get_or_init(explain);
        }
    }

    pub fn waited_in_vain(&self) {
        self.vain_waits.fetch_add(1, Ordering::Relaxed);
    }

    /// Takes back one vain wait, which did not happen again and so costs the server nothing.
    pub fn excuse_vain_wait(&self) {
        let one_less = |count: u32| count.checked_sub(1);
        let _ = self.vain_waits.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_less);
    }

    /// Forgets what went unanswered before any check began.
    pub fn start_afresh(&self) {
        self.answered();
        self.vain_waits.store(0, Ordering::Relaxed);
    }

    pub fn has_kept_us_waiting(&self) -> bool {
        self.vain_waits.load(Ordering::Relaxed) > 0
    }

    pub fn gone(&self) -> Option<String> {
        self.gone.get().cloned()
    }
}
