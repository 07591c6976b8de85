//! Servers that act late, act on two requests at once, or limit how much they take at once.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault::Verdict;

use crate::in_process::{Behaviour, ENOUGH, parsed, run_with_timeout};

/// The verdicts of the checks that `filter` selects, at the default timeout.
fn verdicts(filter: &str, behaviour: Behaviour) -> Vec<Verdict> {
    let (report, file) = run_with_timeout(filter, ENOUGH, Duration::from_secs(10), behaviour);
    println!("{}", file["checks"]);
    let verdicts = report.checks.iter().map(|check| check.verdict);
    verdicts.filter(|verdict| *verdict != Verdict::Skipped).collect()
}

fn error(code: &str, request: &Value) -> Value {
    let error = json!({"code": code, "retryable": code == "RATE_LIMITED", "retryAfterMs": 20, "relatedFrameId": request["frameId"]});
    json!({"frameType": "ERROR", "error": error})
}

/// Confirming a late error would take half a minute, and the defect `refuses-absent-group-late` shows that.
#[test]
fn a_session_stays_open_for_a_late_answer_to_a_foreign_ack() {
    static LONGEST: Mutex<Duration> = Mutex::new(Duration::ZERO);
    struct LastAck(Cell<Option<Instant>>);
    impl Drop for LastAck {
        fn drop(&mut self) {
            let mut longest = LONGEST.lock().unwrap();
            *longest = self.0.get().map_or(*longest, |sent| sent.elapsed().max(*longest));
        }
    }
    let verdicts = verdicts("mwp/collapse/group-ack", |peer, message| {
        // Each connection has a thread of its own.
        thread_local!(static LAST_ACK: LastAck = const { LastAck(Cell::new(None)) });
        let replies = peer.replies(message);
        if replies.is_empty()
            && parsed(message)["acknowledgements"][0]["groupId"] == peer.foreign_group
        {
            LAST_ACK.with(|last| last.0.set(Some(Instant::now())));
        }
        peer.say(replies)
    });
    assert_eq!(verdicts, [Verdict::Pass]);
    assert!(*LONGEST.lock().unwrap() >= Duration::from_secs(1), "{LONGEST:?}");
}

#[test]
fn a_presence_record_may_not_be_refused_after_its_ping_is_answered() {
    let verdicts = verdicts("mwp/accept/optional", |peer, message| {
        let request = parsed(message);
        if request["presence"].is_object() {
            peer.say_later(150, vec![error("SCHEMA_VALIDATION_FAILED", &request)]);
        }
        peer.answer(message)
    });
    assert_eq!(verdicts, [Verdict::Fail]);
}

#[test]
fn an_event_that_must_not_come_is_awaited_for_a_tenth_of_the_timeout() {
    let verdicts = verdicts("mwp/{leak/foreign-events,fence/subscription}", |peer, message| {
        let (request, replies) = (parsed(message), peer.replies(message));
        if request["frameType"] == "SUBSCRIBE"
            && replies.iter().any(|frame| frame["error"].is_object())
        {
            let event = json!({"groupId": peer.foreign_group});
            peer.say_later(600, vec![json!({"frameType": "EVENT", "event": event})]);
        }
        peer.say(replies)
    });
    assert_eq!(verdicts, [Verdict::Fail; 2]);
}

#[test]
fn a_replay_may_come_after_the_receipt_of_a_later_command() {
    let verdicts = verdicts("mwp/{retry/reconnect,receipt/context}", |peer, message| {
        let replies = peer.replies(message);
        match parsed(message)["frameType"] == "SUBSCRIBE" {
            true => peer.say_later(200, replies),
            false => peer.say(replies)?,
        }
        Some(())
    });
    assert_eq!(verdicts, [Verdict::Pass; 2]);
}

#[test]
fn an_offer_that_two_agents_accept_at_once_goes_to_one() {
    let verdicts = verdicts("mwp/work/ownership", |peer, message| {
        static BEING_ACCEPTED: Mutex<Option<Value>> = Mutex::new(None);
        let command = &parsed(message)["command"];
        if command["kind"] != "work.accept_offer" {
            return peer.answer(message);
        }
        // It reads the WorkItem, and only a moment later writes it.
        let item = Some(command["payload"]["workItemId"].clone());
        if std::mem::replace(&mut *BEING_ACCEPTED.lock().unwrap(), item.clone()) == item {
            let event = json!({"cause": {"id": command["actionId"]}});
            return peer.say([json!({"frameType": "EVENT", "event": event})]);
        }
        sleep(Duration::from_millis(300));
        *BEING_ACCEPTED.lock().unwrap() = None;
        peer.answer(message)
    });
    assert_eq!(verdicts, [Verdict::Fail]);
}

#[test]
fn a_limit_on_handshakes_is_waited_out_wherever_it_strikes() {
    let verdicts = verdicts("mwp/{handshake/required,collapse/group-ack}", |peer, message| {
        static HELLOS: AtomicUsize = AtomicUsize::new(0);
        let request = parsed(message);
        if request["phase"] == "client_init" && HELLOS.fetch_add(1, Ordering::Relaxed) % 4 == 1 {
            return peer.say([error("RATE_LIMITED", &request)]);
        }
        peer.answer(message)
    });
    assert_eq!(verdicts, [Verdict::Pass; 2]);
}

#[test]
fn a_server_with_room_for_few_connections_is_not_crowded() {
    static OPEN: AtomicUsize = AtomicUsize::new(0);
    struct Counted(Cell<bool>);
    impl Drop for Counted {
        fn drop(&mut self) {
            OPEN.fetch_sub(self.0.get().into(), Ordering::Relaxed);
        }
    }
    let verdicts =
        verdicts("mwp/{accept/optional,fence/*,leak/foreign-events}", |peer, message| {
            // Each connection has a thread of its own.
            thread_local!(static COUNTED: Counted = const { Counted(Cell::new(false)) });
            let is_new = !COUNTED.with(|counted| counted.0.replace(true));
            let is_too_many = is_new && OPEN.fetch_add(1, Ordering::Relaxed) >= 24;
            (!is_too_many).then(|| peer.answer(message))?
        });
    assert_eq!(verdicts, [Verdict::Pass; 7]);
}
