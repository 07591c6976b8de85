//! Runs scenarios side by side, since they mostly sleep, and holds the running clients to `--jobs`.

use std::panic::resume_unwind;
use std::sync::{Condvar, Mutex};
use std::thread;

pub(super) struct Jobs {
    limit: usize,
    running: Mutex<usize>,
    one_ended: Condvar,
}

/// Gives its place back even if the work panics.
struct Running<'a>(&'a Jobs);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        *self.0.running.lock().expect("no panic under the lock") -= 1;
        self.0.one_ended.notify_one();
    }
}

impl Jobs {
    pub fn new(limit: usize) -> Self {
        Self { limit, running: Mutex::new(0), one_ended: Condvar::new() }
    }

    /// Does `work` once fewer than the limit are doing theirs.
    pub fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        let running = self.running.lock().expect("no panic under the lock");
        let is_full = |running: &mut usize| *running >= self.limit;
        *self.one_ended.wait_while(running, is_full).expect("no panic under the lock") += 1;
        let _running = Running(self);
        work()
    }

    /// The results are in the order of `items`.
    pub fn side_by_side<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> T + Sync,
    ) -> Vec<T> {
        /// Bounds the threads, as `--vectors` may hold any number of cases.
        const BATCH: usize = 32;
        let run_batch = |batch: &[I]| {
            thread::scope(|scope| {
                let threads: Vec<_> = batch.iter().map(|item| scope.spawn(|| work(item))).collect();
                let results = threads.into_iter().map(|thread| thread.join());
                results
                    .map(|result| result.unwrap_or_else(|panic| resume_unwind(panic)))
                    .collect::<Vec<_>>()
            })
        };
        items.chunks(BATCH).flat_map(run_batch).collect()
    }
}
