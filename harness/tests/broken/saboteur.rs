//! A target that relays to a reference target until the file `broken` appears, and then misbehaves.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Child, Command, Stdio, exit};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::common::WIREFAULT;

/// The test creates it to start the breakage.
pub const BROKEN: &str = "broken";
/// Gets a line whenever the target begins to misbehave.
pub const MISDEEDS: &str = "misdeeds";
/// The ID of every process of the target, one a line.
pub const PIDS: &str = "pids";
/// More than wirefault may hold in memory.
pub const FLOOD_MIB: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transport {
    WebSocket,
    Stdio,
    Http,
    Unix,
}

impl Transport {
    pub const ALL: [Self; 4] = [Self::WebSocket, Self::Stdio, Self::Http, Self::Unix];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn suite(self) -> &'static str {
        match self {
            Self::WebSocket => "mwp",
            Self::Stdio | Self::Http => "jcs",
            Self::Unix => "tenon",
        }
    }

    /// What announces a message of `length` bytes.
    fn head(self, length: u64) -> Vec<u8> {
        match self {
            Self::WebSocket if length < 126 => vec![0x81, length as u8],
            Self::WebSocket => [&[0x81, 127][..], &length.to_be_bytes()].concat(),
            Self::Http => format!("HTTP/1.1 200 OK\r\ncontent-length: {length}\r\n\r\n").into(),
            Self::Stdio | Self::Unix => Vec::new(),
        }
    }

    fn message(self, body: impl AsRef<[u8]>) -> Vec<u8> {
        let head = self.head(body.as_ref().len() as u64);
        let end = if head.is_empty() { "\n" } else { "" };
        [&head, body.as_ref(), end.as_bytes()].concat()
    }
}

pub fn run(transport: &str, breakage: &str) -> ! {
    let transport = Transport::ALL.into_iter().find(|one| one.name() == transport).unwrap();
    match breakage {
        "never-ready" => {
            append(MISDEEDS, breakage);
            hang()
        }
        "death-at-start" => exit(9),
        "byte-order-mark" => print!("\u{feff}"),
        "flood-on-stdout" => flood(io::stdout()),
        "flood-on-stderr" => flood(io::stderr()),
        _ => {}
    }
    let mut command = Command::new(WIREFAULT);
    command
        .args(["serve", transport.suite()])
        .args((transport == Transport::Http).then_some("--http"));
    let mut reference = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    append(PIDS, &reference.id().to_string());
    let saboteur = Saboteur { transport, breakage };
    let _ = match transport {
        Transport::Stdio => saboteur.relay_lines(&mut reference),
        _ => saboteur.relay_connections(&mut reference),
    };
    exit(1)
}

fn append(file: &str, line: &str) {
    let mut file = File::options().create(true).append(true).open(file).unwrap();
    file.write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn hang() -> ! {
    thread::sleep(Duration::from_secs(300));
    exit(1)
}

fn flood(mut stream: impl Write) {
    let line = "log ".repeat(1 << 14) + "\n";
    (0..FLOOD_MIB * 16).for_each(|_| stream.write_all(line.as_bytes()).unwrap());
}

fn is_broken() -> bool {
    Path::new(BROKEN).exists()
}

/// Reading, writing and shutting down are the same calls for either kind of socket.
fn socket(tcp: TcpStream) -> io::Result<UnixStream> {
    tcp.set_nodelay(true)?;
    Ok(OwnedFd::from(tcp).into())
}

#[derive(Clone, Copy)]
struct Saboteur<'a> {
    transport: Transport,
    breakage: &'a str,
}

impl Saboteur<'_> {
    fn relay_lines(self, reference: &mut Child) -> io::Result<()> {
        let mut replies = BufReader::new(reference.stdout.take().unwrap()).lines();
        for request in io::stdin().lines() {
            if is_broken() {
                self.misbehave(&mut io::stdout())?;
            } else {
                writeln!(reference.stdin.as_ref().unwrap(), "{}", request?)?;
                println!("{}", replies.next().unwrap()?);
            }
        }
        Ok(())
    }

    fn relay_connections(self, reference: &mut Child) -> io::Result<()> {
        let mut line = String::new();
        BufReader::new(reference.stdout.as_mut().unwrap()).read_line(&mut line)?;
        let mut ready: Value = serde_json::from_str(&line)?;
        if let Some(path) = ready["socket"].as_str().map(String::from) {
            let listener = UnixListener::bind("socket")?;
            ready["socket"] = "socket".into();
            println!("{ready}");
            return self.relay_each(|| Ok((listener.accept()?.0, UnixStream::connect(&path)?)));
        }
        let url = ready["url"].as_str().unwrap().to_owned();
        let address = url.split('/').nth(2).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0")?;
        ready["url"] = url.replace(address, &listener.local_addr()?.to_string()).into();
        println!("{ready}");
        self.relay_each(|| {
            Ok((socket(listener.accept()?.0)?, socket(TcpStream::connect(address)?)?))
        })
    }

    fn relay_each(self, next: impl Fn() -> io::Result<(UnixStream, UnixStream)>) -> io::Result<()> {
        thread::scope(|scope| {
            loop {
                let (client, server) = next()?;
                scope.spawn(move || {
                    thread::scope(|scope| {
                        scope.spawn(|| {
                            let _ = io::copy(&mut &server, &mut &client);
                            if !is_broken() {
                                let _ = client.shutdown(Shutdown::Write);
                            }
                        });
                        let _ = self.relay_requests(&client, &server);
                        let _ = server.shutdown(if is_broken() {
                            Shutdown::Both
                        } else {
                            Shutdown::Write
                        });
                    });
                });
            }
        })
    }

    fn relay_requests(self, mut client: &UnixStream, mut server: &UnixStream) -> io::Result<()> {
        let mut buffer = vec![0; 1 << 16];
        // The opening handshake always works, so that the breakage reaches the frames.
        let mut is_opening = self.transport == Transport::WebSocket;
        while client.read(&mut buffer[..1])? == 1 {
            if is_broken() && !is_opening {
                // Closing with the rest of the request unread makes it a reset.
                self.misbehave(&mut client)?;
                return io::copy(&mut client, &mut io::sink()).map(drop);
            }
            let more = client.read(&mut buffer[1..])?;
            server.write_all(&buffer[..=more])?;
            is_opening = false;
        }
        Ok(())
    }

    /// Answers one request. An error ends the connection.
    fn misbehave(self, out: &mut impl Write) -> io::Result<()> {
        let Self { transport, breakage } = self;
        append(MISDEEDS, breakage);
        let mut write = |bytes: &[u8]| out.write_all(bytes).and_then(|()| out.flush());
        match breakage {
            "silent" => hang(),
            "death" => exit(9),
            "one-byte-a-second" => {
                write(&transport.head(100))?;
                (0..99)
                    .try_for_each(|_| write(b" ").map(|()| thread::sleep(Duration::from_secs(1))))
            }
            "endless-frames" => {
                let frame = match transport {
                    Transport::WebSocket => transport.message(r#"{"frameType":"ACK"}"#),
                    Transport::Http => b"HTTP/1.1 102 Processing\r\n\r\n".into(),
                    Transport::Stdio | Transport::Unix => transport.message("{}"),
                };
                let frames = frame.repeat(10);
                (0..30_000).try_for_each(|_| {
                    write(&frames).map(|()| thread::sleep(Duration::from_millis(10)))
                })
            }
            "huge-frame" => {
                write(&transport.head(1 << 32))?;
                (0..FLOOD_MIB * 16).try_for_each(|_| write(&[b'a'; 1 << 16]))
            }
            "too-many-values" => write(&transport.message(format!("[{}0]", "0,".repeat(100_000)))),
            "deep-nesting" => write(&transport.message("[".repeat(100_000))),
            "invalid-utf8" => write(&transport.message(b"{\"ok\":\"\xff\"}")),
            "reset-mid-frame" => {
                write(&[&transport.head(100)[..], br#"{"ok":tr"#].concat())?;
                Err(io::ErrorKind::ConnectionReset.into())
            }
            other => panic!("no breakage {other}"),
        }
    }
}
