//! The scripted control plane: one request a connection, each recorded.

use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{io, thread};

use serde_json::{Value, json};
use wirefault_core::check::Direction;
use wirefault_core::settings::Settings;
use wirefault_core::support::deadline;

use super::script::Script;
use super::task::Task;
use crate::clients::client_run::{self, ClientRun, Traffic};
use crate::tenon::wire::request::{self, Action, Call, Limits, Refusal, Request};
use crate::tenon::wire::{self, LONGEST_LINE, VERSION, control_error, kernel_error};
use crate::transport::unix::{self, Connection, End};

/// How long the app waits for a request's LF.
const READ_TIMEOUT: Duration = Duration::from_secs(5);
/// Long enough for the client to read the first half of a reply alone.
const SPLIT_PAUSE: Duration = Duration::from_millis(200);

/// One `intent.send` of the task's intent.
pub(super) struct Attempt {
    pub call: Call,
    pub arrived: Instant,
    /// No later than when the answer was written.
    pub answered: Instant,
    /// `None` if the connection was closed instead.
    pub answer: Option<Result<Value, Value>>,
}

impl Attempt {
    pub fn error(&self) -> Option<&Value> {
        self.answer.as_ref()?.as_ref().err()
    }

    pub fn result(&self) -> Option<&Value> {
        self.answer.as_ref()?.as_ref().ok()
    }
}

/// The delay that an error asks for.
pub(super) fn wait_in(error: &Value) -> Option<Duration> {
    error["retryAfterMs"].as_u64().map(Duration::from_millis)
}

struct Server {
    script: Script,
    traffic: Traffic,
    attempts: Mutex<Vec<Attempt>>,
    client_has_ended: AtomicBool,
}

pub(super) fn run_client(
    script: Script,
    settings: &Settings,
) -> Result<(Vec<Attempt>, ClientRun), String> {
    let cannot_listen = |error: io::Error| format!("the scripted server cannot listen: {error}");
    let folder = unix::private_folder().map_err(cannot_listen)?;
    let socket = folder.path().join("tenon.sock");
    let listener = unix::listen(&socket).map_err(cannot_listen)?;
    let server = Arc::new(Server {
        script,
        traffic: Traffic::new(script == Script::UnendingBusy),
        attempts: Mutex::default(),
        client_has_ended: AtomicBool::new(false),
    });
    let serving = thread::spawn({
        let server = Arc::clone(&server);
        move || server.accept_all(&listener)
    });
    let drain = || {
        server.client_has_ended.store(true, Ordering::SeqCst);
        // Wakes the accepting thread.
        let deadline = Instant::now() + settings.timeout();
        drop(Connection::open(&socket, deadline));
        deadline::poll(deadline, || serving.is_finished().then_some(()));
    };
    let task = Task {
        format: client_run::FORMAT,
        socket: socket.clone(),
        kind: script.kind(),
        params: script.params(),
    };
    // Without it, a client's default would be the user's own desktop.
    let environment = vec![("TENON_SOCKET_PATH", socket.clone().into())];
    let client_run = client_run::client_run(settings, &task, environment, &server.traffic, drain);
    let client_run = client_run.inspect_err(|_| drain())?;
    let attempts = std::mem::take(&mut *server.attempts());
    Ok((attempts, client_run))
}

impl Server {
    fn attempts(&self) -> MutexGuard<'_, Vec<Attempt>> {
        self.attempts.lock().expect("no panic under the lock")
    }

    /// Returns once the client has ended and every connection that it made is served.
    fn accept_all(&self, listener: &UnixListener) {
        thread::scope(|scope| {
            for stream in listener.incoming().map_while(Result::ok) {
                let is_draining = self.client_has_ended.load(Ordering::SeqCst);
                if !is_draining {
                    self.traffic.connected();
                } else if listener.set_nonblocking(true).is_err() {
                    break;
                }
                if !self.traffic.is_full() {
                    scope.spawn(|| self.serve(stream));
                }
            }
        });
    }

    fn serve(&self, stream: UnixStream) {
        // On macOS it inherits the listener's mode.
        let _ = stream.set_nonblocking(false);
        let mut connection = Connection::from(stream);
        connection.meter = Some(self.traffic.meter());
        let (line, end) = connection.read_line(LONGEST_LINE, Instant::now() + READ_TIMEOUT);
        let arrived = Instant::now();
        if line.is_empty() && end != End::LineFeed {
            return;
        }
        self.traffic.record(Direction::Received, &line);
        let reply = match decode(&line, end) {
            Ok(Request { id, action }) => self.perform(action, arrived).map(|answer| {
                // The app refuses with `busy` before it has read the request.
                let is_busy = answer.as_ref().is_err_and(|error| error["code"] == "busy");
                wire::reply((!is_busy).then_some(&id), answer)
            }),
            Err(refusal) => {
                self.traffic.object(&refusal.message);
                Some(refusal.reply())
            }
        };
        match reply {
            Some(reply) => {
                self.traffic.record(Direction::Sent, reply.to_string().as_bytes());
                let line = wire::line(&reply);
                let split = if self.script == Script::SplitReply { line.len() / 2 } else { 0 };
                if split > 0 {
                    let _ = connection.write(&line[..split], Instant::now() + READ_TIMEOUT);
                    self.traffic.record(Direction::Note, b"paused in the middle of that reply");
                    deadline::sleep(SPLIT_PAUSE);
                }
                let _ = connection.write(&line[split..], Instant::now() + READ_TIMEOUT);
            }
            None => self.traffic.record(Direction::Note, b"closed without a reply"),
        }
    }

    fn perform(&self, action: Action, arrived: Instant) -> Option<Result<Value, Value>> {
        let contract = self.script.contract();
        Some(match action {
            Action::Ping => {
                Ok(json!({"protocolVersion": VERSION, "pid": std::process::id(), "active": false}))
            }
            Action::Focus => Ok(json!({"activated": true})),
            Action::List => Ok(json!([contract])),
            Action::Describe(name) if contract["name"] == name => Ok(contract),
            Action::Describe(_) => Err(control_error("intent_not_found", "it is not callable")),
            Action::Send(call) if contract["name"] == call.name => return self.send(call, arrived),
            Action::Send(_) => {
                self.traffic.object("the intent is not the task's");
                Err(kernel_error("tenon.unknown-intent", "unregistered"))
            }
        })
    }

    fn send(&self, call: Call, arrived: Instant) -> Option<Result<Value, Value>> {
        let mut attempts = self.attempts();
        if self.traffic.is_full() {
            return None;
        }
        let (answer, delay) = (self.script.answer(&attempts, &call), self.script.delay());
        let attempt = Attempt { call, arrived, answered: Instant::now() + delay, answer };
        self.traffic.requested();
        self.traffic.impose(delay + attempt.error().and_then(wait_in).unwrap_or_default());
        let answer = attempt.answer.clone();
        attempts.push(attempt);
        drop(attempts);
        deadline::sleep(delay);
        answer
    }
}

fn decode(line: &[u8], end: End) -> Result<Request, Refusal> {
    if end == End::TooLong {
        return Err(Refusal::new(None, "payload_too_large", "the request is too long"));
    }
    let envelope = request::parse(line, &Limits::WIRE)
        .map_err(|_| Refusal::new(None, "malformed_json", "the request is not bounded JSON"))?;
    request::decode(&envelope, &Limits::WIRE)
}
