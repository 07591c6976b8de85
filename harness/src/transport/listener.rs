//! A WebSocket server on loopback, with a thread for each connection.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tungstenite::handshake::server::{Request, Response};
use tungstenite::protocol::{CloseFrame, WebSocketConfig};
use tungstenite::{Error as WsError, Message, WebSocket};

use super::socket::{Meter, Metered};

/// About what its thread and buffers take, before it has sent anything.
const CONNECTION_BYTES: usize = 16 << 10;
const LARGEST_MESSAGE: usize = 4 << 20;
const IDLE_EVERY: Duration = Duration::from_millis(25);
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) enum Outgoing {
    Text(String),
    #[cfg(feature = "reference")]
    Ping(String),
    Close(u16, String),
    /// Ends the connection without a Close frame.
    Drop,
}

/// One connection's logic. It is dropped when the connection ends.
pub(crate) trait Peer {
    fn receive(&mut self, bytes: &[u8], binary: bool) -> Vec<Outgoing>;

    /// A further header of the response to the upgrade.
    fn upgrade_header(&self) -> Option<(&'static str, &str)> {
        None
    }

    /// How the connection ends on a text message that is not UTF-8.
    fn refuse_invalid_text(&mut self) -> Outgoing {
        Outgoing::Close(1007, String::new())
    }

    /// Called while nothing arrives.
    fn idle(&mut self) -> Vec<Outgoing> {
        Vec::new()
    }
}

/// Accepts TCP connections on loopback until it is dropped.
pub(crate) struct Listener {
    pub address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Listener {
    /// Port 0 picks a free one. `serve` gets each connection on a new thread, and a flag that is set at the end.
    fn tcp(
        port: u16,
        meter: Option<Meter>,
        serve: impl Fn(TcpStream, &AtomicBool) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let listener = Self { address: socket.local_addr()?, stopped: Arc::default() };
        let (stopped, serve) = (Arc::clone(&listener.stopped), Arc::new(serve));
        thread::spawn(move || {
            for tcp in socket.incoming().take_while(|_| !stopped.load(Ordering::Relaxed)).flatten()
            {
                if meter.as_ref().is_some_and(|meter| !meter(CONNECTION_BYTES)) {
                    continue;
                }
                let (stopped, serve) = (Arc::clone(&stopped), Arc::clone(&serve));
                let _ = tcp
                    .set_nodelay(true)
                    .and(tcp.set_read_timeout(Some(PATIENCE)))
                    .and(tcp.set_write_timeout(Some(PATIENCE)));
                thread::spawn(move || serve(tcp, &stopped));
            }
        });
        Ok(listener)
    }

    /// `meter` counts each connection, and all that is read from it.
    pub fn websocket<P: Peer>(
        port: u16,
        tls: Option<Arc<ServerConfig>>,
        meter: Option<Meter>,
        new_peer: impl Fn() -> P + Send + Sync + 'static,
    ) -> io::Result<Self> {
        Self::tcp(port, meter.clone(), move |tcp, stopped| {
            let stream = Metered { stream: &tcp, meter: meter.clone() };
            match tls.clone().map(ServerConnection::new) {
                None => converse(stream, &tcp, &new_peer, stopped),
                Some(session) => session.ok().and_then(|session| {
                    converse(StreamOwned::new(session, stream), &tcp, &new_peer, stopped)
                }),
            };
            // Closing with unread input would send a reset, which can overtake our last frames.
            let _ = tcp
                .shutdown(Shutdown::Write)
                .and(tcp.set_read_timeout(Some(PATIENCE)))
                .and_then(|()| io::copy(&mut (&tcp).take(1 << 20), &mut io::sink()));
        })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::Relaxed);
        // Wakes the accepting thread.
        let _ = TcpStream::connect(self.address);
    }
}

fn converse<P: Peer>(
    stream: impl Read + Write,
    tcp: &TcpStream,
    new_peer: impl Fn() -> P,
    stopped: &AtomicBool,
) -> Option<()> {
    let config = WebSocketConfig::default()
        .max_message_size(Some(LARGEST_MESSAGE))
        .read_buffer_size(8 * 1024);
    let mut peer = None;
    let upgrade = |_: &Request, mut response: Response| {
        if let Some((name, value)) = peer.insert(new_peer()).upgrade_header() {
            response.headers_mut().insert(name, value.parse().expect("our headers are valid"));
        }
        Ok(response)
    };
    let mut socket = tungstenite::accept_hdr_with_config(stream, upgrade, Some(config)).ok()?;
    let mut peer = peer?;
    tcp.set_read_timeout(Some(IDLE_EVERY)).ok()?;
    while !stopped.load(Ordering::Relaxed) {
        let outgoing = match socket.read() {
            Ok(Message::Text(text)) => peer.receive(text.as_bytes(), false),
            Ok(Message::Binary(bytes)) => peer.receive(&bytes, true),
            Ok(_) => continue,
            Err(WsError::Io(error))
                if matches!(
                    error.kind(),
                    ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                ) =>
            {
                peer.idle()
            }
            Err(WsError::Utf8(_)) => vec![peer.refuse_invalid_text()],
            Err(_) => return None,
        };
        send(&mut socket, outgoing)?;
    }
    Some(())
}

/// `None` once the connection is over.
fn send(socket: &mut WebSocket<impl Read + Write>, outgoing: Vec<Outgoing>) -> Option<()> {
    for item in outgoing {
        match item {
            Outgoing::Text(text) => socket.write(Message::text(text)).ok()?,
            #[cfg(feature = "reference")]
            Outgoing::Ping(payload) => socket.write(Message::Ping(payload.into())).ok()?,
            Outgoing::Close(code, reason) => {
                let _ = socket.close(Some(CloseFrame { code: code.into(), reason: reason.into() }));
                return socket.flush().ok().and(None);
            }
            Outgoing::Drop => return socket.flush().ok().and(None),
        }
    }
    socket.flush().ok()
}
