//! Sockets that keep to a deadline.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wirefault_core::support::deadline::next_slice;

pub(crate) trait Socket: Read + Write {
    fn block_at_most(&self, duration: Duration) -> io::Result<()>;
}

impl Socket for TcpStream {
    fn block_at_most(&self, duration: Duration) -> io::Result<()> {
        self.set_read_timeout(Some(duration)).and(self.set_write_timeout(Some(duration)))
    }
}

#[cfg(unix)]
impl Socket for std::os::unix::net::UnixStream {
    fn block_at_most(&self, duration: Duration) -> io::Result<()> {
        self.set_read_timeout(Some(duration)).and(self.set_write_timeout(Some(duration)))
    }
}

/// Is told how many more bytes of memory a peer has cost, and says whether it may go on.
pub(crate) type Meter = Arc<dyn Fn(usize) -> bool + Send + Sync>;

/// A stream whose reads fail once its meter says so.
pub(crate) struct Metered<S> {
    pub stream: S,
    pub meter: Option<Meter>,
}

impl<S: Read> Read for Metered<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let may_go_on = self.meter.as_ref().is_none_or(|meter| meter(count));
        if may_go_on { Ok(count) } else { Err(ErrorKind::QuotaExceeded.into()) }
    }
}

impl<S: Write> Write for Metered<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// A socket whose reads and writes fail with `TimedOut` after `deadline`.
pub(crate) struct Timed<S> {
    pub socket: S,
    pub deadline: Instant,
    slice: Duration,
}

impl<S: Socket> Timed<S> {
    pub fn new(socket: S, deadline: Instant) -> Self {
        Self { socket, deadline, slice: Duration::ZERO }
    }

    fn until_deadline<T>(
        &mut self,
        mut attempt: impl FnMut(&mut S) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            let slice = next_slice(self.deadline).ok_or(ErrorKind::TimedOut)?;
            // macOS refuses this once the peer has closed, yet its last bytes can still be read.
            if slice != self.slice && self.socket.block_at_most(slice).is_ok() {
                self.slice = slice;
            }
            match attempt(&mut self.socket) {
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                    ) => {}
                outcome => return outcome,
            }
        }
    }
}

impl<S: Socket> Read for Timed<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.until_deadline(|socket| socket.read(buffer))
    }
}

impl<S: Socket> Write for Timed<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.until_deadline(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.socket.flush()
    }
}
