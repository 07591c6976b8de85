//! The reference target's socket: its claim on the path, its connection cap and its framing.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, OpenOptionsExt};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::Error;
use wirefault_core::check::trace::readable;
use wirefault_core::settings::Ready;
use wirefault_core::support::interrupt;
use wirefault_core::support::text::print_line;

use super::front::Front;
use super::{Behaviour, STORED_SECRET, catalogue, cli};
use crate::common::reference::ServeOptions;
use crate::tenon::wire::request::Refusal;
use crate::tenon::wire::{self, LONGEST_LINE};
use crate::transport::unix::{self, Connection, End};

const SLOTS: usize = 8;
/// How long one read or write may make no progress.
const PATIENCE: Duration = Duration::from_secs(5);

struct Server {
    behaviour: Arc<Behaviour>,
    front: Front,
    taken_slots: Mutex<usize>,
    slot_freed: Condvar,
    has_refused: AtomicBool,
    request_log: Option<File>,
}

pub(super) fn serve(behaviour: Behaviour, options: &ServeOptions) -> Result<(), Error> {
    interrupt::listen();
    let folder =
        unix::private_folder().map_err(|error| Error::in_file(&std::env::temp_dir(), error))?;
    let path = options.socket.clone().unwrap_or(folder.path().join("tenon.sock"));
    let path = std::path::absolute(&path).map_err(|error| Error::in_file(&path, error))?;
    let (_lock, listener) = claim(&path).map_err(|error| Error::in_file(&path, error))?;
    let append = |log: &std::path::PathBuf| {
        File::options()
            .create(true)
            .append(true)
            .open(log)
            .map_err(|error| Error::in_file(log, error))
    };
    let request_log = options.request_log.as_ref().map(append).transpose()?;
    let cli = cli::install(folder.path(), options)
        .map_err(|error| Error::in_file(folder.path(), error))?;

    let ready = Ready { socket: Some(path.clone()), ..Ready::default() }
        .implementation("wirefault tenon reference target", env!("CARGO_PKG_VERSION"))
        .with("disposable", !behaviour.has("desktop"))
        .with("prompts", behaviour.prompts())
        .with("cli", cli.to_string_lossy())
        .with("secrets", [STORED_SECRET])
        .with("keyed", json!({"name": catalogue::ADD_NOTE, "input": {"text": "a"}, "other_input": {"text": "b"}}))
        .with("declined", json!({"name": catalogue::PICK_NOTE, "input": {}}))
        .with("unanswered", json!({"name": catalogue::ERASE_NOTES, "input": {}}));
    let behaviour = Arc::new(behaviour);
    let server = Arc::new(Server {
        front: Front::new(Arc::clone(&behaviour), &path),
        behaviour,
        taken_slots: Mutex::new(0),
        slot_freed: Condvar::new(),
        has_refused: AtomicBool::new(false),
        request_log,
    });
    thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| server.admit(stream.into()))
    });
    print_line(&ready)?;
    while !interrupt::requested() {
        thread::sleep(Duration::from_millis(20));
    }
    fs::remove_file(&path).map_err(|error| Error::in_file(&path, error))
}

/// Whoever holds the lock may replace a stale socket, and nothing else.
fn claim(path: &Path) -> io::Result<(File, UnixListener)> {
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let lock =
        OpenOptions::new().create(true).append(true).mode(0o600).open(folder.join("tenon.lock"))?;
    lock.try_lock().map_err(|_| io::Error::other("another control plane holds tenon.lock"))?;
    if fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_socket()) {
        fs::remove_file(path)?;
    }
    Ok((lock, unix::listen(path)?))
}

impl Server {
    fn admit(self: &Arc<Self>, mut connection: Connection) {
        if !self.take_slot() {
            return self.refuse(connection);
        }
        let server = Arc::clone(self);
        thread::spawn(move || {
            let has = |defect| server.behaviour.has(defect);
            let (line, end) = server.read(&mut connection);
            if has("slot-freed-early") {
                server.free_slot();
            }
            let reply = server.answer(&line, end);
            let mut is_delivered =
                || reply.iter().all(|reply| server.write(&mut connection, reply));
            if has("slot-freed-early") || has("silent-callers-leak-slots") && line.is_empty() {
                is_delivered();
            } else if !has("abandoned-slots-leak") {
                // In this order, a caller that has its reply never meets its own slot.
                server.free_slot();
                is_delivered();
            } else if is_delivered() {
                server.free_slot();
            }
            if has("keeps-connection-open") {
                thread::sleep(Duration::from_secs(120));
            }
        });
    }

    fn free_slot(&self) {
        *self.taken_slots.lock().expect("no panic under the lock") -= 1;
        self.slot_freed.notify_one();
    }

    fn take_slot(&self) -> bool {
        let has = |defect| self.behaviour.has(defect);
        if has("busy-sticks") && self.has_refused.load(Ordering::Relaxed) {
            return false;
        }
        let grace = match () {
            () if has("queues-past-the-cap") => Duration::from_secs(3600),
            () if self.behaviour.has("app") => Duration::from_millis(250),
            () => Duration::ZERO,
        };
        let is_full = |taken: &mut usize| *taken >= SLOTS && !has("no-cap");
        let taken = self.taken_slots.lock().expect("no panic under the lock");
        let (mut taken, _) = self
            .slot_freed
            .wait_timeout_while(taken, grace, is_full)
            .expect("no panic under the lock");
        let is_free = !is_full(&mut taken);
        *taken += usize::from(is_free);
        is_free
    }

    fn refuse(&self, mut connection: Connection) {
        let has = |defect| self.behaviour.has(defect);
        self.has_refused.store(true, Ordering::Relaxed);
        let code = if has("busy-is-not-ready") { "not_ready" } else { "busy" };
        let mut reply = Refusal::new(None, code, "every slot is taken").reply();
        if has("long-retry-name") {
            reply["error"]["retryAfterMilliseconds"] = 25.into();
        } else if has("retry-delay-as-text") {
            reply["error"]["retryAfterMs"] = "25ms".into();
        } else if !self.behaviour.has("app") && !has("busy-without-delay") {
            reply["error"]["retryAfterMs"] = if has("long-delays") { 60_000 } else { 25 }.into();
        }
        if !has("drops-past-the-cap") {
            self.write(&mut connection, &reply);
        }
        if has("serves-after-busy")
            && let (line, end) = self.read(&mut connection)
            && let Some(reply) = self.answer(&line, end)
        {
            self.write(&mut connection, &reply);
        }
    }

    fn read(&self, connection: &mut Connection) -> (Vec<u8>, End) {
        let has = |defect| self.behaviour.has(defect);
        let longest = LONGEST_LINE - usize::from(has("counts-the-line-feed"))
            + usize::from(has("no-size-limit")) * LONGEST_LINE;
        let (line, end) = match has("decodes-each-read") {
            true => read_decoding_early(connection, longest),
            false => read_patiently(connection, longest),
        };
        if let Some(mut log) = self.request_log.as_ref().filter(|_| !line.is_empty()) {
            let entry = json!({"bytes": line.len(), "request": readable(&line)});
            let _ = log.write_all(&wire::line(&entry));
        }
        (line, end)
    }

    fn answer(&self, line: &[u8], end: End) -> Option<Value> {
        let has = |defect| self.behaviour.has(defect);
        match end {
            End::TooLong => {
                Some(Refusal::new(None, "payload_too_large", "the request is over 1 MiB").reply())
            }
            End::Closed | End::TimedOut if line.is_empty() || has("needs-line-feed") => None,
            _ if has("drops-waits") && readable(line).contains(r#""condition":"exit""#) => None,
            _ => self.front.answer(line),
        }
    }

    /// False if the caller has left, which cancels nothing.
    fn write(&self, connection: &mut Connection, reply: &Value) -> bool {
        let mut line = wire::line(reply);
        if self.behaviour.has("reply-without-line-feed") {
            line.pop();
        } else if self.behaviour.has("replies-twice") && reply["ok"] == false {
            line = line.repeat(2);
        }
        connection.write(&line, Instant::now() + PATIENCE).is_ok()
    }
}

/// Decodes what came first on its own, which garbles a character that was cut in two.
fn read_decoding_early(connection: &mut Connection, longest: usize) -> (Vec<u8>, End) {
    let (first, end) = connection.read_line(longest, Instant::now() + Duration::from_millis(8));
    if end != End::TimedOut {
        return (first, end);
    }
    let (line, end) = read_patiently(connection, longest);
    let (head, tail) = line.split_at(first.len());
    ((String::from_utf8_lossy(head) + String::from_utf8_lossy(tail)).as_bytes().to_vec(), end)
}

/// Each arriving byte restarts the wait.
fn read_patiently(connection: &mut Connection, longest: usize) -> (Vec<u8>, End) {
    let (mut length, mut grew_at) = (0, Instant::now());
    loop {
        let (line, end) =
            connection.read_line(longest, Instant::now() + Duration::from_millis(200));
        if line.len() > length {
            (length, grew_at) = (line.len(), Instant::now());
        }
        if end != End::TimedOut || grew_at.elapsed() > PATIENCE || interrupt::requested() {
            return (line, end);
        }
    }
}
