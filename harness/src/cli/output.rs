//! What the commands print.

use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

use wirefault_core::Error;
use wirefault_core::support::text::cannot_print;

static FAILURE: OnceLock<Error> = OnceLock::new();

/// Prints to stdout. A failure must not cost a run its report, so it waits in [`failure`].
pub(super) fn say(text: &str) {
    let mut stdout = anstream::stdout();
    keep_failure(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()));
}

/// A closed pipe is no failure: its reader, such as `head`, has all that it wants.
pub(super) fn keep_failure(printed: io::Result<()>) {
    if let Some(error) = printed.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        FAILURE.get_or_init(|| cannot_print(&error));
    }
}

/// Why some of stdout was lost.
pub(super) fn failure() -> Option<&'static Error> {
    FAILURE.get()
}
