//! What a process prints.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use crate::analysis::Secrets;
use crate::check::trace::readable;

const KEPT_LOG_BYTES: usize = 4 << 20;
const TAIL_LINES: usize = 12;
const TAIL_WIDTH: usize = 400;

/// The last few MiB of a process's output.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<VecDeque<u8>>>);

impl Log {
    fn bytes(&self) -> MutexGuard<'_, VecDeque<u8>> {
        self.0.lock().expect("no panic under the lock")
    }

    /// Copies `source` into the log until it ends.
    pub fn follow(&self, mut source: impl Read + Send + 'static) -> thread::JoinHandle<()> {
        let mut log = self.clone();
        thread::spawn(move || drop(io::copy(&mut source, &mut log)))
    }

    pub fn contents(&self) -> Vec<u8> {
        self.bytes().iter().copied().collect()
    }

    /// The start of each of its last lines.
    pub fn tail(&self, secrets: &Secrets) -> String {
        let mut bytes = self.bytes();
        let is_full = bytes.len() == KEPT_LOG_BYTES;
        let mut lines = bytes.make_contiguous().trim_ascii_end().rsplit(|byte| *byte == b'\n');
        // The first line of a full log may start in the middle of a secret.
        if is_full {
            lines.next_back();
        }
        let shown = |line: &[u8]| secrets.excerpt(readable(line).trim_end(), TAIL_WIDTH);
        let mut last: Vec<_> = lines.take(TAIL_LINES).map(shown).collect();
        last.reverse();
        last.join("\n")
    }
}

impl Write for Log {
    fn write(&mut self, new: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes();
        let kept = &new[new.len().saturating_sub(KEPT_LOG_BYTES)..];
        let excess = (bytes.len() + kept.len()).saturating_sub(KEPT_LOG_BYTES);
        bytes.drain(..excess);
        bytes.write_all(kept).map(|()| new.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
