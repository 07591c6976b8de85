//! What the commands print.

use std::io::Write;

/// Prints to stdout. A closed pipe must not cost the run its report or its exit code.
pub(super) fn say(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
}
