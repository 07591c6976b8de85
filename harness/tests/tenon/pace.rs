//! Planes that are slow or busy for a moment. Neither makes a verdict wrong.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::common::{Run, run};
use crate::target::{Target, exchange};

/// The number of connections that are open at once, past which the target answers busy.
const CAP: usize = 4;

/// Sees each request with the number of open connections, and says whether to answer busy.
type Gate = fn(&str, usize) -> bool;

/// Runs `check` against the reference target, behind a `gate`.
fn run_behind(check: &str, gate: Gate) -> Run {
    let target = Target::start(&[]);
    let front = target.folder.path().join("front");
    let (listener, back) = (UnixListener::bind(&front).unwrap(), target.socket.clone());
    let open = Arc::new(AtomicUsize::new(0));
    let relay = move |mut stream: UnixStream, open: usize| {
        let mut request = String::new();
        BufReader::new(&stream).read_line(&mut request).ok().filter(|&length| length > 0)?;
        let error = json!({"source": "control", "code": "busy", "message": "m", "retryAfterMs": 1});
        let reply = match gate(&request, open) {
            true => {
                format!("{}\n", json!({"v": 3, "id": null, "ok": false, "error": error})).into()
            }
            false => exchange(&back, request.as_bytes()),
        };
        stream.write_all(&reply).ok()
    };
    thread::spawn(move || {
        for stream in listener.incoming().take(1000).flatten() {
            let (relay, open) = (relay.clone(), Arc::clone(&open));
            let now_open = open.fetch_add(1, Ordering::Relaxed) + 1;
            thread::spawn(move || {
                relay(stream, now_open);
                open.fetch_sub(1, Ordering::Relaxed);
            });
        }
    });
    let options = ["--filter", check, "--allow", "capacity"];
    run(&[&["run", "tenon", "--socket", front.to_str().unwrap()][..], &options].concat())
}

#[test]
fn a_busy_moment_is_not_counted_as_the_reply_under_test() {
    static REQUESTS: AtomicUsize = AtomicUsize::new(0);
    let run = run_behind("tenon/framing/one-reply", |request, _| {
        request.contains("nope") && REQUESTS.fetch_add(1, Ordering::Relaxed) == 0
    });
    assert_eq!(run.check("tenon/framing/one-reply")["verdict"], "pass", "{}", run.output);
    assert_eq!(REQUESTS.load(Ordering::Relaxed), 2);
}

#[test]
fn one_stall_is_not_taken_for_a_queue() {
    let run = run_behind("tenon/busy/refused", |_, open| {
        static HAS_STALLED: AtomicBool = AtomicBool::new(false);
        if open >= CAP && !HAS_STALLED.swap(true, Ordering::Relaxed) {
            thread::sleep(Duration::from_secs(6));
            return false;
        }
        open > CAP
    });
    let check = run.check("tenon/busy/refused");
    assert_eq!(check["verdict"], "pass", "{}", run.output);
    assert!(check["notes"].to_string().contains("at the first try"), "{check}");
}
