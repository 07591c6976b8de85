//! A WebSocket client that sends any bytes as they are.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::{ClientConfig, ClientConnection, StreamOwned, SupportedProtocolVersion};
use tungstenite::client::{IntoClientRequest, client_with_config};
use tungstenite::handshake::client::Response;
use tungstenite::http::{HeaderMap, Uri};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{Data, OpCode};
use tungstenite::{Error as WsError, HandshakeError, Message};
use wirefault_core::settings::{Ready, Settings, Tls};
use wirefault_core::support::deadline;
use wirefault_core::{Error, Exchange};

use super::socket::Timed;
use super::{http, tls};

const LARGEST_MESSAGE: usize = 4 << 20;
const LONGEST_CLOSE_FRAME: usize = 127;

/// Where and how to connect.
#[derive(Clone)]
pub(crate) struct Endpoint {
    uri: Uri,
    headers: HeaderMap,
    tls: Option<Arc<ClientConfig>>,
    pub timeout: Duration,
}

impl Endpoint {
    pub fn new(
        ready: &Ready,
        settings: &Settings,
        tls_versions: &[&'static SupportedProtocolVersion],
    ) -> Result<Self, Error> {
        let url = ready.url.as_deref().unwrap_or_default();
        let uri =
            url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("ws" | "wss")));
        let uri = uri.ok_or_else(|| {
            Error::new(format!("{url:?} is not a ws:// or wss:// URL")).about(url)
        })?;
        let tls = (uri.scheme_str() == Some("wss"))
            .then(|| tls::client_config(&Tls::of(ready), tls_versions));

        Ok(Self {
            uri,
            headers: http::header_map(settings)?,
            tls: tls.transpose()?.map(Arc::new),
            timeout: settings.timeout(),
        })
    }

    pub fn is_secure(&self) -> bool {
        self.tls.is_some()
    }

    pub fn connect(&self) -> Result<WebSocket, String> {
        self.connect_showing(|_| ())
    }

    /// `show` is given the server's response to the upgrade, whether or not it agrees to it.
    pub fn connect_showing(&self, show: impl FnOnce(Exchange)) -> Result<WebSocket, String> {
        let host = self.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let port = self.uri.port_u16().unwrap_or(if self.is_secure() { 443 } else { 80 });
        let failed = |cause: &dyn std::fmt::Display| {
            format!("could not connect to {host} port {port}: {cause}")
        };
        let deadline = Instant::now() + self.timeout;
        let (name, timeout) = (host.to_owned(), self.timeout);
        // A server on this machine nearly always accepts at once, and a thread costs more than that.
        let is_local = host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        let at_once =
            is_local.then(|| open_tcp(host, port, deadline::SLICE.min(timeout)).ok()).flatten();
        let tcp = at_once.map_or_else(
            || deadline::call(deadline, move || open_tcp(&name, port, timeout)).flatten(),
            Ok,
        );
        let tcp = Timed::new(tcp.map_err(|error| failed(&error))?, deadline);
        let channel = match &self.tls {
            None => Channel::Plain(tcp),
            Some(config) => {
                let name = host.to_owned().try_into().map_err(|error| failed(&error))?;
                let session = ClientConnection::new(Arc::clone(config), name)
                    .map_err(|error| failed(&error))?;
                Channel::Tls(Box::new(StreamOwned::new(session, tcp)))
            }
        };
        let stream = Stream { channel, last_read: Vec::new() };
        let mut request = (&self.uri).into_client_request().map_err(|error| failed(&error))?;
        request.headers_mut().extend(self.headers.clone());
        let limits = WebSocketConfig::default()
            .max_message_size(Some(LARGEST_MESSAGE))
            .max_frame_size(Some(LARGEST_MESSAGE));
        // tungstenite zeroes its whole read buffer before each read.
        let config = limits.read_buffer_size(8 * 1024);
        let (socket, response) = match client_with_config(request, stream, Some(config)) {
            Ok(upgraded) => upgraded,
            Err(error) => {
                if let HandshakeError::Failure(WsError::Http(refusal)) = &error {
                    show(upgrade_exchange(refusal).into_error());
                }
                return Err(failed(&error));
            }
        };
        show(upgrade_exchange(&response));
        Ok(WebSocket(socket))
    }
}

fn upgrade_exchange(response: &Response) -> Exchange {
    let body = response.body().clone().unwrap_or_default();
    let exchange = Exchange::default().with_field("the body of the upgrade response", body);
    let headers = http::header_fields(response.headers()).into_iter();
    headers.fold(exchange, |exchange, (name, value)| exchange.with_field(name, value))
}

fn open_tcp(host: &str, port: u16, timeout: Duration) -> io::Result<TcpStream> {
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in (host, port).to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, timeout));
    }
    outcome.and_then(|tcp| tcp.set_nodelay(true).map(|()| tcp))
}

pub(crate) enum Incoming {
    Text(Vec<u8>),
    Binary(Vec<u8>),
    /// A Ping or a Pong, with its payload.
    Control(&'static str, Vec<u8>),
    Closed(Close),
    TimedOut,
}

/// How a connection ended. A reset and an end of stream are one: which of them arrives is a race.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Close {
    /// The Close frame's code, if there was a Close frame; 1005 if it had none.
    pub code: Option<u16>,
    pub reason: String,
    /// Set if we ended it because the peer broke the WebSocket protocol or our size limit.
    pub our_objection: Option<String>,
    /// The objection is to the size alone, which breaks no rule.
    pub is_over_our_limit: bool,
}

pub(crate) struct WebSocket(tungstenite::WebSocket<Stream>);

impl WebSocket {
    /// A failed write is not reported: the peer may have answered before it closed, and the next read tells.
    pub fn send(&mut self, bytes: &[u8], binary: bool, deadline: Instant) {
        self.0.get_mut().set_deadline(deadline);
        let opcode = OpCode::Data(if binary { Data::Binary } else { Data::Text });
        let _ = self.0.send(Message::Frame(Frame::message(bytes.to_vec(), opcode, true)));
    }

    pub fn receive(&mut self, deadline: Instant) -> Incoming {
        self.0.get_mut().set_deadline(deadline);
        loop {
            return match self.0.read() {
                Ok(Message::Text(text)) => Incoming::Text(text.as_bytes().to_vec()),
                Ok(Message::Binary(bytes)) => Incoming::Binary(bytes.to_vec()),
                Ok(Message::Close(frame)) => {
                    let _ = self.0.flush();
                    let (code, reason) = frame.map_or((1005, String::new()), |frame| {
                        (frame.code.into(), frame.reason.to_string())
                    });
                    // tungstenite makes up its own in the place of a Close frame whose code may not be sent.
                    let is_made_up = reason == "Protocol violation"
                        && !self.0.get_ref().last_read.ends_with(reason.as_bytes());
                    let our_objection =
                        is_made_up.then(|| "the Close frame has a reserved code".into());
                    Incoming::Closed(Close {
                        code: Some(code),
                        reason,
                        our_objection,
                        is_over_our_limit: false,
                    })
                }
                Ok(Message::Ping(bytes)) => Incoming::Control("a Ping frame", bytes.into()),
                Ok(Message::Pong(bytes)) => Incoming::Control("a Pong frame", bytes.into()),
                Ok(Message::Frame(_)) => continue,
                Err(WsError::Io(error)) if error.kind() == ErrorKind::TimedOut => {
                    Incoming::TimedOut
                }
                Err(
                    WsError::Io(_)
                    | WsError::ConnectionClosed
                    | WsError::AlreadyClosed
                    | WsError::Protocol(
                        tungstenite::error::ProtocolError::ResetWithoutClosingHandshake,
                    ),
                ) => Incoming::Closed(Close::default()),
                Err(error) => Incoming::Closed(Close {
                    our_objection: Some(error.to_string()),
                    is_over_our_limit: matches!(error, WsError::Capacity(_)),
                    ..Close::default()
                }),
            };
        }
    }
}

struct Stream {
    channel: Channel,
    /// The end of what has been read, as long as a Close frame.
    last_read: Vec<u8>,
}

enum Channel {
    Plain(Timed<TcpStream>),
    Tls(Box<StreamOwned<ClientConnection, Timed<TcpStream>>>),
}

impl Stream {
    fn set_deadline(&mut self, deadline: Instant) {
        match &mut self.channel {
            Channel::Plain(tcp) => tcp.deadline = deadline,
            Channel::Tls(tls) => tls.sock.deadline = deadline,
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.channel {
            Channel::Plain(tcp) => tcp,
            Channel::Tls(tls) => tls,
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &mut self.channel {
            Channel::Plain(tcp) => tcp.read(buffer),
            Channel::Tls(tls) => tls.read(buffer),
        }?;
        self.last_read.extend(&buffer[count.saturating_sub(LONGEST_CLOSE_FRAME)..count]);
        self.last_read.drain(..self.last_read.len().saturating_sub(LONGEST_CLOSE_FRAME));
        Ok(count)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
