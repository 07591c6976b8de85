//! Lines over a Unix socket, from either end.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use wirefault_core::support::deadline;

use super::socket::{Meter, Metered, Timed};

/// Why a read stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    LineFeed,
    /// The peer closed or reset the connection.
    Closed,
    TimedOut,
    TooLong,
}

pub(crate) struct Connection {
    stream: Timed<UnixStream>,
    unread: Vec<u8>,
    /// Counts what is read.
    pub meter: Option<Meter>,
}

impl Connection {
    pub fn open(path: &Path, deadline: Instant) -> io::Result<Self> {
        // On Linux `connect` blocks without limit while the listener's backlog is full.
        let path = path.to_owned();
        deadline::call(deadline, || UnixStream::connect(path))?.map(Self::from)
    }

    pub fn write(&mut self, bytes: &[u8], deadline: Instant) -> io::Result<()> {
        self.stream.deadline = deadline;
        self.stream.write_all(bytes)
    }

    pub fn half_close(&self) {
        // It fails only if the peer has gone, which the next read reports.
        let _ = self.stream.socket.shutdown(Shutdown::Write);
    }

    /// The bytes before the next LF, or as many as came. After a timeout, a further call goes on with the same line.
    pub fn read_line(&mut self, longest: usize, deadline: Instant) -> (Vec<u8>, End) {
        self.stream.deadline = deadline;
        let mut chunk = [0; 16 * 1024];
        let mut searched = 0;
        loop {
            let found = self.unread[searched..].iter().position(|&byte| byte == b'\n');
            let length = found.map_or(self.unread.len(), |offset| searched + offset);
            if length > longest {
                return (std::mem::take(&mut self.unread), End::TooLong);
            } else if found.is_some() {
                let rest = self.unread.split_off(length + 1);
                self.unread.pop();
                return (std::mem::replace(&mut self.unread, rest), End::LineFeed);
            }
            searched = length;
            let mut stream = Metered { stream: &mut self.stream, meter: self.meter.clone() };
            match stream.read(&mut chunk) {
                Err(error) if error.kind() == ErrorKind::TimedOut => {
                    return (self.unread.clone(), End::TimedOut);
                }
                Ok(0) | Err(_) => return (std::mem::take(&mut self.unread), End::Closed),
                Ok(count) => self.unread.extend_from_slice(&chunk[..count]),
            }
        }
    }
}

impl From<UnixStream> for Connection {
    fn from(stream: UnixStream) -> Self {
        Self { stream: Timed::new(stream, Instant::now()), unread: Vec::new(), meter: None }
    }
}

/// Writes `request` and reads one line, even after Ctrl-C, which ends every other wait.
pub(crate) fn exchange_despite_interrupt(
    path: &Path,
    request: Vec<u8>,
    patience: Duration,
) -> Option<Vec<u8>> {
    const LONGEST_REPLY: u64 = 1 << 20;
    let path = path.to_owned();
    let exchange = move || {
        let mut stream = UnixStream::connect(path)?;
        stream.set_read_timeout(Some(patience))?;
        stream.write_all(&request)?;
        let mut line = Vec::new();
        BufReader::new(stream.take(LONGEST_REPLY)).read_until(b'\n', &mut line).map(|_| line)
    };
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(exchange()))).ok()?;
    receiver.recv_timeout(patience).ok()?.ok()
}

/// A temporary folder that only its owner can enter.
pub(crate) fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("wf").permissions(Permissions::from_mode(0o700)).tempdir()
}

/// Listens at `path` for its owner alone.
pub(crate) fn listen(path: &Path) -> io::Result<UnixListener> {
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// A socket in a private folder of its own, which goes when this is dropped.
pub(crate) struct TemporarySocket {
    pub path: PathBuf,
    listener: UnixListener,
    _folder: TempDir,
}

impl TemporarySocket {
    pub fn new() -> io::Result<Self> {
        let folder = private_folder()?;
        let path = folder.path().join("socket");
        let listener = listen(&path)?;
        listener.set_nonblocking(true)?;
        Ok(Self { path, listener, _folder: folder })
    }

    /// The next connection, if one is waiting.
    pub fn try_accept(&self) -> Option<Connection> {
        let (stream, _) = self.listener.accept().ok()?;
        // On macOS it inherits the listener's mode.
        stream.set_nonblocking(false).ok()?;
        Some(stream.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_survives_a_timeout_and_the_limit_is_inclusive() {
        let (mut peer, own) = UnixStream::pair().unwrap();
        let mut connection = Connection::from(own);
        let mut read =
            |millis| connection.read_line(4, Instant::now() + Duration::from_millis(millis));
        peer.write_all(b"ab").unwrap();
        assert_eq!(read(20).1, End::TimedOut);
        peer.write_all(b"cd\n12345\n").unwrap();
        assert_eq!(read(9000), (b"abcd".to_vec(), End::LineFeed));
        assert_eq!(read(9000).1, End::TooLong);
        drop(peer);
        assert_eq!(read(9000), (Vec::new(), End::Closed));
    }
}
