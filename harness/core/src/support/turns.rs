//! Work that may not overlap, except while it waits.

use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;

const SOUND: &str = "nothing panics under the lock";

struct Queue {
    /// The one in front has the turn.
    numbers: Mutex<VecDeque<usize>>,
    changed: Condvar,
}

/// The right of one item's work to act.
pub struct Turn<'a> {
    queue: &'a Queue,
    number: usize,
}

/// Works on one item at a time, until that work ends or [passes its turn](Turn::pass_while).
///
/// The turn goes round in the order of `items`, so the order of all actions is the same in every run.
pub fn in_turns<T: Sync, R: Send>(items: &[T], work: impl Fn(&T, &Turn) -> R + Sync) -> Vec<R> {
    let queue = Queue { numbers: Mutex::new((0..items.len()).collect()), changed: Condvar::new() };
    let one = |number: usize| {
        let turn = Turn { queue: &queue, number };
        turn.wait();
        work(&items[number], &turn)
    };
    thread::scope(|scope| {
        let threads: Vec<_> =
            (0..items.len()).map(|number| scope.spawn(move || one(number))).collect();
        let outcomes = threads.into_iter().map(|thread| thread.join());
        outcomes.map(|outcome| outcome.unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

impl Turn<'_> {
    /// Lets each of the others act once. `wait` runs meanwhile, and must not disturb them.
    pub fn pass_while<R>(&self, wait: impl FnOnce() -> R) -> R {
        self.numbers().rotate_left(1);
        self.queue.changed.notify_all();
        let outcome = wait();
        self.wait();
        outcome
    }

    fn wait(&self) {
        let is_early = |numbers: &mut VecDeque<usize>| numbers[0] != self.number;
        drop(self.queue.changed.wait_while(self.numbers(), is_early).expect(SOUND));
    }

    fn numbers(&self) -> MutexGuard<'_, VecDeque<usize>> {
        self.queue.numbers.lock().expect(SOUND)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.numbers().retain(|number| *number != self.number);
        self.queue.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn waits_overlap_and_actions_keep_their_order() {
        let (actions, both_wait) = (Mutex::new(String::new()), Barrier::new(2));
        let results = in_turns(&['a', 'b', 'c'], |&name, turn| {
            actions.lock().unwrap().push(name);
            if name != 'b' {
                turn.pass_while(|| both_wait.wait());
                actions.lock().unwrap().push(name.to_ascii_uppercase());
            }
            name
        });
        assert_eq!(actions.into_inner().unwrap(), "abcAC");
        assert_eq!(results, ['a', 'b', 'c']);
    }

    #[test]
    fn a_panic_does_not_keep_the_turn() {
        let finished = Mutex::new(Vec::new());
        let outcome = std::panic::catch_unwind(|| {
            in_turns(&[0, 1], |&number, turn| {
                turn.pass_while(|| assert_ne!(number, 0));
                finished.lock().unwrap().push(number);
            })
        });
        assert!(outcome.is_err());
        assert_eq!(finished.into_inner().unwrap(), [1]);
    }
}
