//! The reference server's logic behind a socket whose behaviour a test decides.

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};
use wirefault::reference::{Connection, Server};
use wirefault::{Ready, Report, Suite, Verdict};

pub const ENOUGH: usize = 20_000;

/// One connection, as the server sees it.
pub struct Peer {
    socket: WebSocket<TcpStream>,
    logic: Connection,
    /// Set it to have the connection end at the first message that is no PING.
    pub is_closing: bool,
    /// The ID of the Group that no tested Agent belongs to.
    pub foreign_group: String,
}

impl Peer {
    /// What the reference server would answer.
    pub fn replies(&mut self, message: &[u8]) -> Vec<Value> {
        let replies = self.logic.receive(message, str::from_utf8(message).is_err());
        replies.iter().map(|reply| parsed(reply.as_bytes())).collect()
    }

    pub fn say(&mut self, frames: impl IntoIterator<Item = Value>) -> Option<()> {
        frames
            .into_iter()
            .try_for_each(|frame| self.socket.send(Message::text(frame.to_string())).ok())
    }

    /// Meanwhile the connection goes on as usual.
    pub fn say_later(&self, milliseconds: u64, frames: Vec<Value>) {
        let tcp = self.socket.get_ref().try_clone().unwrap();
        let mut socket = WebSocket::from_raw_socket(tcp, Role::Server, None);
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(milliseconds));
            frames.iter().try_for_each(|frame| socket.send(Message::text(frame.to_string())).ok())
        });
    }

    pub fn answer(&mut self, message: &[u8]) -> Option<()> {
        let replies = self.replies(message);
        self.say(replies)
    }
}

pub fn parsed(message: &[u8]) -> Value {
    serde_json::from_slice(message).unwrap_or_default()
}

/// Reacts to one message; `None` ends the connection.
pub type Behaviour = fn(&mut Peer, &[u8]) -> Option<()>;

/// Runs the checks that `filter` selects against a server that stops accepting after `connections`.
pub fn run_against(filter: &str, connections: usize, behaviour: Behaviour) -> (Report, Value) {
    run_with_timeout(filter, connections, Duration::from_secs(2), behaviour)
}

pub fn run_with_timeout(
    filter: &str,
    connections: usize,
    timeout: Duration,
    behaviour: Behaviour,
) -> (Report, Value) {
    let (out, started) = (tempfile::tempdir().unwrap(), Instant::now());
    let suite = Suite::mwp().serve(move |world| {
        let (listener, server) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Server::new(world).unwrap());
        let ready = Ready::url(format!("ws://{}", listener.local_addr().unwrap()));
        let ready = ready.with("offers", ["work"]).with("shortestLease", 0.1);
        let foreign_group = world.groups.last().unwrap().id.clone();
        let accepted = Arc::new(AtomicUsize::new(0));
        thread::spawn(move || {
            for tcp in listener.incoming().take(connections).flatten() {
                let (logic, accepted) = (server.connect(), Arc::clone(&accepted));
                let foreign_group = foreign_group.clone();
                accepted.fetch_add(1, Ordering::Relaxed);
                thread::spawn(move || {
                    tcp.set_nodelay(true).ok()?;
                    let socket = tungstenite::accept(tcp).ok()?;
                    let mut peer = Peer { socket, logic, is_closing: false, foreign_group };
                    while accepted.load(Ordering::Relaxed) < connections {
                        let message = peer.socket.read().ok()?.into_data();
                        (!peer.is_closing || parsed(&message)["frameType"] == "PING")
                            .then_some(())?;
                        behaviour(&mut peer, &message)?;
                    }
                    Some(())
                });
            }
        });
        (ready, ())
    });
    let report = suite.filter(filter).timeout(timeout).cases(2).out(out.path()).run().unwrap();
    assert!(started.elapsed() < Duration::from_secs(90), "it took {:?}", started.elapsed());
    (report, parsed(&std::fs::read(out.path().join("filtered/report.json")).unwrap()))
}

pub fn verdict(report: &Report, id: &str) -> Verdict {
    report.checks.iter().find(|check| check.id == id).unwrap().verdict
}
