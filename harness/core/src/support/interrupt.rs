//! Ctrl-C, SIGTERM and SIGHUP: end the run early, but still stop the target and write the report.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// A signal often comes twice: `timeout` sends it to its child and then to the whole group, and a
/// wrapper such as `npm run` passes on the Ctrl-C that its child got too.
const DUPLICATES_COME_WITHIN: Duration = Duration::from_millis(500);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Call only where wirefault owns `main`. A later Ctrl-C ends the process at once.
pub fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        // Without a handler the default action remains, and the watchdog still stops the target.
        for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
            let _ = flag::register(signal, Arc::clone(&REQUESTED));
        }
        let exits_at_once = Arc::new(AtomicBool::new(false));
        let _ = flag::register_conditional_shutdown(SIGINT, 130, Arc::clone(&exits_at_once));
        thread::spawn(move || {
            while !requested() {
                thread::sleep(Duration::from_millis(50));
            }
            thread::sleep(DUPLICATES_COME_WITHIN);
            exits_at_once.store(true, Ordering::Relaxed);
        });
    });
}

/// SIGHUP, unless it is ignored, as under `nohup`: a handler would undo that.
#[cfg(unix)]
fn hangup() -> Option<i32> {
    // Only unsafe code can ask directly, but a child inherits an ignored signal and so survives it.
    let child = std::process::Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).output();
    let is_ignored = child.is_ok_and(|child| child.status.success());
    (!is_ignored).then_some(signal_hook::consts::SIGHUP)
}

#[cfg(not(unix))]
fn hangup() -> Option<i32> {
    None
}

/// Every wait and every loop over cases polls this.
pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
