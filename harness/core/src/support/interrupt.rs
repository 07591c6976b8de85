//! Ctrl-C: end the run early but still stop the target and write the report.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Call only where wirefault owns `main`. A second signal ends the process at once.
pub fn listen() {
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the default action remains, and the watchdog still stops the target.
        let _ =
            signal_hook::flag::register_conditional_shutdown(signal, 130, Arc::clone(&REQUESTED));
        let _ = signal_hook::flag::register(signal, Arc::clone(&REQUESTED));
    }
}

/// Every wait and every loop over cases polls this.
pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
