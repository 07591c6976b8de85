//! Work that may overlap, unless it needs the same lane.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;

const SOUND: &str = "nothing panics under the lock";

/// How much may run at once.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub items: usize,
    /// If not, an item makes room for another [while it waits](Slot::while_waiting).
    pub counts_waiting: bool,
}

/// What one item needs.
pub(crate) struct Needs {
    /// No other item has one of these at the same time.
    pub lanes: BTreeSet<usize>,
    /// It starts before the other items that could.
    pub starts_early: bool,
}

#[derive(Default)]
struct Running {
    /// For each running item's number, how many of its threads are waiting.
    waiting: Mutex<BTreeMap<usize, usize>>,
    changed: Condvar,
}

/// One item's place among those that run.
pub(crate) struct Slot<'a> {
    running: &'a Running,
    number: usize,
}

/// Works on every item, each on a thread of its own. Items that share a lane keep their order.
pub(crate) fn in_lanes<T: Sync>(
    items: &[(T, Needs)],
    limit: Limit,
    work: impl Fn(&T, &Slot) + Sync,
) {
    let (running, work) = (&Running::default(), &work);
    let needs: Vec<_> = items.iter().map(|(_, needs)| needs).collect();
    let lanes = needs.iter().flat_map(|needs| &needs.lanes).collect::<BTreeSet<_>>().len();
    let mut pending: Vec<_> = (0..items.len()).collect();
    thread::scope(|scope| {
        let mut waiting = running.lock();
        while !pending.is_empty() {
            let counted = waiting.values().filter(|threads| limit.counts_waiting || **threads == 0);
            let has_room = counted.count() < limit.items;
            match next(&needs, lanes, &pending, &waiting).filter(|_| has_room) {
                Some(position) => {
                    let number = pending.remove(position);
                    waiting.insert(number, 0);
                    scope.spawn(move || work(&items[number].0, &Slot { running, number }));
                }
                None => waiting = running.changed.wait(waiting).expect(SOUND),
            }
        }
    });
}

/// The position in `pending` of the item to start, if the lanes of any are free.
fn next(
    needs: &[&Needs],
    lanes: usize,
    pending: &[usize],
    running: &BTreeMap<usize, usize>,
) -> Option<usize> {
    let mut taken: BTreeSet<_> = running.keys().flat_map(|&number| &needs[number].lanes).collect();
    let mut first = None;
    for (position, &number) in pending.iter().enumerate() {
        if taken.len() == lanes {
            break;
        }
        if needs[number].lanes.iter().all(|lane| !taken.contains(lane)) {
            if needs[number].starts_early {
                return Some(position);
            }
            first = first.or(Some(position));
        }
        taken.extend(&needs[number].lanes);
    }
    first
}

impl Running {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<usize, usize>> {
        self.waiting.lock().expect(SOUND)
    }
}

impl Slot<'_> {
    /// The item goes on as soon as `wait` ends, even past the limit: a delay could change what it sees.
    pub fn while_waiting<R>(&self, wait: impl FnOnce() -> R) -> R {
        self.running.lock().entry(self.number).and_modify(|threads| *threads += 1);
        self.running.changed.notify_all();
        let outcome = wait();
        self.running.lock().entry(self.number).and_modify(|threads| *threads -= 1);
        outcome
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.running.lock().remove(&self.number);
        self.running.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::time::Duration;

    use super::*;

    const ONE_ACTS: Limit = Limit { items: 1, counts_waiting: false };

    fn item(name: char, lanes: &[usize]) -> (char, Needs) {
        (name, Needs { lanes: lanes.iter().copied().collect(), starts_early: name.is_uppercase() })
    }

    /// Each item's name when it starts, and a full stop when it ends.
    fn log_of(items: &[(char, Needs)], limit: Limit, work: impl Fn(char, &Slot) + Sync) -> String {
        let log = Mutex::new(String::new());
        in_lanes(items, limit, |&name, slot| {
            log.lock().unwrap().push(name);
            work(name, slot);
            log.lock().unwrap().push('.');
        });
        log.into_inner().unwrap()
    }

    fn pause(_: char, slot: &Slot) {
        slot.while_waiting(|| thread::sleep(Duration::from_millis(20)));
    }

    #[test]
    fn an_item_that_waits_makes_room_unless_the_limit_counts_it() {
        let (items, all_wait) =
            ([item('a', &[0]), item('b', &[1]), item('c', &[2])], Barrier::new(3));
        let meet = |_, slot: &Slot| _ = slot.while_waiting(|| all_wait.wait());
        assert_eq!(log_of(&items, ONE_ACTS, meet), "abc...");
        assert_eq!(log_of(&items, Limit { counts_waiting: true, ..ONE_ACTS }, pause), "a.b.c.");
    }

    #[test]
    fn items_that_share_a_lane_never_overlap_and_keep_their_order() {
        let items = [item('a', &[0]), item('b', &[0, 1]), item('C', &[1])];
        assert_eq!(log_of(&items, Limit { items: 3, ..ONE_ACTS }, pause), "a.b.C.");
    }

    #[test]
    fn an_early_item_overtakes_those_of_other_lanes() {
        let items = [item('a', &[0]), item('b', &[1]), item('C', &[2])];
        assert_eq!(log_of(&items, ONE_ACTS, |_, _| ()), "C.a.b.");
    }
}
