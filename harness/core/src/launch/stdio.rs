//! Lines over a process's standard streams.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::ChildStdout;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Instant;

use super::process::Process;
use super::{Environment, Log};
use crate::settings::Settings;

/// Of a longer line only the start arrives, one byte longer than this and without an LF.
pub const LONGEST_LINE: usize = 16 << 20;

/// Dropping it stops the process.
pub struct Lines {
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<Arc<Vec<u8>>>,
    pub process: Process,
}

impl Lines {
    /// Each pipe gets a thread, so that a process that stops reading or writing cannot block us.
    pub fn launch(settings: &Settings, environment: &Environment) -> Result<Self, String> {
        let (process, mut stdin, stdout) = Process::launch(settings, environment)?;
        let (outgoing, to_write) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || to_write.iter().try_for_each(|line| stdin.write_all(&line)));
        let (lines, incoming) = mpsc::sync_channel(0);
        let log = process.log.clone();
        thread::spawn(move || forward(stdout, &lines, log));
        Ok(Self { outgoing, incoming, process })
    }

    /// A failed write is not reported: the next read tells what became of the process.
    pub fn send(&self, line: &[u8]) {
        let _ = self.outgoing.send([line, b"\n"].concat());
    }

    /// The next line that is not blank.
    pub fn receive(&self, deadline: Instant) -> Result<Vec<u8>, RecvTimeoutError> {
        self.process.receive(&self.incoming, deadline).map(|line| line.to_vec())
    }

    /// Closes its stdin, once all that was sent has been written.
    pub fn close_input(&mut self) {
        self.outgoing = mpsc::channel().0;
    }

    /// From now on, its stdout is only a log.
    pub fn stop_listening(&mut self) {
        self.incoming = mpsc::channel().1;
    }
}

fn forward(stdout: ChildStdout, lines: &SyncSender<Arc<Vec<u8>>>, mut log: Log) -> io::Result<()> {
    let mut stdout = BufReader::new(stdout);
    // Two buffers take turns, and the receiver copies each before it asks for the next. The allocator
    // is slow to reuse what another thread frees, so giving long lines away would pile them up.
    let mut buffers = [(); 2].map(|()| Arc::new(Vec::new()));
    loop {
        buffers.swap(0, 1);
        let line = Arc::make_mut(&mut buffers[0]);
        line.clear();
        if stdout.by_ref().take(LONGEST_LINE as u64 + 1).read_until(b'\n', line)? == 0 {
            return Ok(());
        }
        let is_cut = !line.ends_with(b"\n");
        if !line.trim_ascii().is_empty()
            && let Err(unwanted) = lines.send(Arc::clone(&buffers[0]))
        {
            log.write_all(&unwanted.0)?;
        }
        if is_cut {
            stdout.skip_until(b'\n')?;
        }
    }
}
