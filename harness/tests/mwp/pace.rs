//! Servers whose timing or order is unusual. Neither makes a verdict wrong.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use wirefault::Verdict;

use crate::in_process::{Behaviour, ENOUGH, parsed, run_against, verdict};

#[track_caller]
fn assert_verdict(id: &str, wanted: Verdict, behaviour: Behaviour) {
    let (report, file) = run_against(id, ENOUGH, behaviour);
    let check = file["checks"].as_array().unwrap().iter().find(|check| check["id"] == id);
    assert_eq!(verdict(&report, id), wanted, "{check:?}");
}

fn is_error(frames: &[Value]) -> bool {
    frames.iter().any(|frame| frame["frameType"] == "ERROR")
}

fn rate_limited(request: &Value, guidance: Value) -> Value {
    json!({"frameType": "ERROR", "error": {"code": "RATE_LIMITED", "retryable": true, "retryAfterMs": guidance, "relatedFrameId": request["frameId"]}})
}

#[test]
fn a_refusal_that_is_only_slow_is_unproven() {
    assert_verdict("mwp/classify/forbidden", Verdict::Unproven, |peer, message| {
        let replies = peer.replies(message);
        sleep(Duration::from_secs(if is_error(&replies) { 3 } else { 0 }));
        peer.say(replies)
    });
}

#[test]
fn a_refusal_that_is_skipped_only_once_passes() {
    assert_verdict("mwp/classify/forbidden", Verdict::Pass, |peer, message| {
        static HAS_SKIPPED: AtomicBool = AtomicBool::new(false);
        let replies = peer.replies(message);
        let is_skipped = is_error(&replies) && !HAS_SKIPPED.swap(true, Ordering::Relaxed);
        peer.say(replies.into_iter().filter(|_| !is_skipped))
    });
}

#[test]
fn faulty_frames_that_are_silently_accepted_each_fail_and_leave_no_doubt() {
    let (_, file) = run_against("mwp/classify/frame", ENOUGH, |peer, message| {
        let (request, replies) = (parsed(message), peer.replies(message));
        let is_tolerated = request["frameType"] == "ACK"
            && request["frameId"].as_str().is_none_or(|id| !id.contains(':'));
        peer.say(replies.into_iter().filter(|_| !is_tolerated))
    });
    let mut checks = file["checks"].as_array().unwrap().iter();
    let check = checks.find(|check| check["verdict"] == "fail").unwrap();
    let unanswered = check["findings"].as_array().unwrap().iter().filter(|found| {
        found["observed"] == "no answer" && found["case"].as_str().unwrap().ends_with("-frame-id")
    });
    assert!(unanswered.count() == 2 && check["unproven"].is_null(), "{check}");
}

#[test]
fn a_transition_may_begin_with_another_event() {
    assert_verdict("mwp/receipt/replay", Verdict::Pass, |peer, message| {
        // Each Event n becomes two, 2n - 1 and 2n.
        let (mut request, mut after) = (parsed(message), 0);
        let mut replies = match request.pointer_mut("/groups/0/afterSequence") {
            Some(sequence) => {
                after = sequence.as_u64()?;
                *sequence = json!(after / 2);
                peer.replies(request.to_string().as_bytes())
            }
            None => peer.replies(message),
        };
        for reply in &mut replies {
            if let Some(sequence) = reply["event"]["sequence"].as_u64() {
                let mut earlier = reply.clone();
                reply["event"]["sequence"] = json!(2 * sequence);
                earlier["event"]["sequence"] = json!(2 * sequence - 1);
                earlier["event"]["eventId"] = json!(format!("urn:earlier:{sequence}"));
                earlier["event"]["kind"] = json!("ext.acme.policy.decided");
                peer.say((2 * sequence - 1 > after).then_some(earlier))?;
            }
            peer.say([reply.take()])?;
        }
        Some(())
    });
}

#[test]
fn closing_some_time_after_every_error_is_allowed() {
    let lingers: Behaviour = |peer, message| {
        let replies = peer.replies(message);
        peer.is_closing |= is_error(&replies);
        peer.say(replies)
    };
    assert_verdict("mwp/retry/collision", Verdict::Pass, lingers);
    assert_verdict("mwp/retry/corrected-envelope", Verdict::Skipped, lingers);
}

#[test]
fn closing_some_time_after_one_cause_tells_it_from_the_other() {
    assert_verdict("mwp/collapse/group-command", Verdict::Fail, |peer, message| {
        static GROUPS: Mutex<Vec<Value>> = Mutex::new(Vec::new());
        let (request, replies) = (parsed(message), peer.replies(message));
        if is_error(&replies) {
            // The absent Group has a new ID each time, and the foreign one does not.
            let mut groups = GROUPS.lock().unwrap();
            peer.is_closing |= groups.contains(&request["command"]["groupId"]);
            groups.push(request["command"]["groupId"].clone());
        }
        peer.say(replies)?;
        (!peer.is_closing || request["frameType"] != "PING").then_some(())
    });
}

#[test]
fn an_error_for_our_ping_is_not_charged_to_the_command() {
    assert_verdict("mwp/retry/unchanged", Verdict::Pass, |peer, message| {
        static FRAMES: AtomicUsize = AtomicUsize::new(0);
        let request = parsed(message);
        // The first PING follows SUBSCRIBE, and the second an accepted Command.
        if request["frameType"] == "PING" && FRAMES.fetch_add(1, Ordering::Relaxed) == 1 {
            return peer.say([rate_limited(&request, json!(20))]).and(None);
        }
        peer.answer(message)
    });
}

#[test]
fn pressure_that_nobody_asked_for_must_give_guidance_too() {
    assert_verdict("mwp/retry/flag", Verdict::Fail, |peer, message| {
        static HAS_REFUSED: AtomicBool = AtomicBool::new(false);
        match parsed(message) {
            request
                if request["frameType"] == "COMMAND"
                    && !HAS_REFUSED.swap(true, Ordering::Relaxed) =>
            {
                peer.say([rate_limited(&request, Value::Null)])
            }
            _ => peer.answer(message),
        }
    });
}

#[test]
fn silence_after_a_foreign_subscribe_does_not_show_that_no_event_comes() {
    assert_verdict("mwp/leak/foreign-events", Verdict::Unproven, |peer, message| {
        // Each connection has a thread of its own.
        thread_local!(static PINGS_SINCE_REFUSAL: Cell<Option<usize>> = const { Cell::new(None) });
        let (request, replies) = (parsed(message), peer.replies(message));
        if request["frameType"] == "SUBSCRIBE" && is_error(&replies) {
            PINGS_SINCE_REFUSAL.set(Some(0));
        } else if request["frameType"] == "PING" {
            PINGS_SINCE_REFUSAL.set(PINGS_SINCE_REFUSAL.get().map(|pings| pings + 1));
        }
        // The first PING follows the refusal, and the second the other Group's Message.
        peer.say(replies.into_iter().filter(|_| PINGS_SINCE_REFUSAL.get() < Some(2)))
    });
}

#[test]
fn a_limit_of_the_servers_own_is_waited_out_wherever_it_strikes() {
    assert_verdict("mwp/retry/unchanged", Verdict::Pass, |peer, message| {
        static COMMANDS: AtomicUsize = AtomicUsize::new(0);
        let request = parsed(message);
        if request["frameType"] == "COMMAND" && COMMANDS.fetch_add(1, Ordering::Relaxed) % 7 == 3 {
            return peer.say([rate_limited(&request, json!(20))]);
        }
        peer.answer(message)
    });
}

#[test]
fn another_actions_error_does_not_hide_the_answer_that_follows_it() {
    assert_verdict("mwp/classify/forbidden", Verdict::Pass, |peer, message| {
        let other = "urn:uuid:00000000-0000-4000-8000-000000000000";
        let stray = json!({"frameType": "ERROR", "error": {"code": "MEMBERSHIP_STALE", "relatedActionId": other}});
        peer.say((parsed(message)["frameType"] == "COMMAND").then_some(stray))?;
        peer.answer(message)
    });
}

#[test]
fn a_close_that_answers_invalid_text_is_not_taken_for_a_late_one() {
    static SESSIONS: AtomicUsize = AtomicUsize::new(0);
    let (report, _) = run_against("mwp/classify/parse", ENOUGH, |peer, message| {
        let is_first = parsed(message)["phase"] == "client_init";
        SESSIONS.fetch_add(is_first.into(), Ordering::Relaxed);
        peer.answer(message)
    });
    // It ends those connections without a Close frame.
    assert_eq!(verdict(&report, "mwp/classify/parse"), Verdict::Warn);
    // After a late close, each of some 60 cases would get a session of its own.
    assert!(SESSIONS.load(Ordering::Relaxed) < 25, "{SESSIONS:?}");
}
