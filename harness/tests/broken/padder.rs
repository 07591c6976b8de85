//! A target that relays to a reference target, and adds a large member to every reply. The replies
//! stay right.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Command, Stdio, exit};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use serde_json::Value;
use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

use crate::common::WIREFAULT;

/// Holds the member's value, as JSON. In an error, a new number takes the place of each `NOISE`.
pub const PADDING: &str = "padding.json";

pub fn run(suite: &str) -> ! {
    let mut command = Command::new(WIREFAULT);
    let mut reference = command.args(["serve", suite]).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(reference.stdout.take().unwrap());
    let mut ready = || -> Value {
        serde_json::from_str(&output.by_ref().lines().next().unwrap().unwrap()).unwrap()
    };
    let _ = match suite {
        "mwp" => relay_websockets(ready()),
        "tenon" => relay_sockets(ready()),
        _ => relay_lines(output, io::stdout()),
    };
    exit(reference.wait().map_or(1, |_| 0))
}

/// Edits the text, since a reply's member order and spelling are judged too.
fn padded(reply: &str) -> String {
    static VALUE: LazyLock<String> = LazyLock::new(|| std::fs::read_to_string(PADDING).unwrap());
    static NOISE: AtomicU64 = AtomicU64::new(0);
    let noisy = || VALUE.replace("NOISE", &NOISE.fetch_add(1, Ordering::Relaxed).to_string());
    let (after, member) = if reply.contains(r#""details":{""#) {
        (r#""details":{"#, format!(r#""padding":{},"#, noisy()))
    } else if reply.contains(r#""error":{"#) && !reply.contains(r#""details":"#) {
        (r#""error":{"#, format!(r#""details":{{"padding":{}}},"#, noisy()))
    } else if reply.contains(r#""payload":{""#) {
        (r#""payload":{"#, format!(r#""padding":{},"#, *VALUE))
    } else if reply.contains(r#""ok":true"#) {
        (r#""ok":true"#, format!(r#","padding":{}"#, *VALUE))
    } else {
        return reply.into();
    };
    reply.replacen(after, &format!("{after}{member}"), 1)
}

fn relay_lines(from: impl BufRead, mut to: impl Write) -> io::Result<()> {
    from.lines().try_for_each(|line| to.write_all((padded(&line?) + "\n").as_bytes()))
}

fn relay_sockets(mut ready: Value) -> io::Result<()> {
    let listener = UnixListener::bind("socket")?;
    let path = std::mem::replace(&mut ready["socket"], "socket".into());
    println!("{ready}");
    loop {
        let (client, server) = (listener.accept()?.0, UnixStream::connect(path.as_str().unwrap())?);
        let (mut requests, mut inbox) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || {
            let _ = io::copy(&mut requests, &mut inbox);
            inbox.shutdown(Shutdown::Write)
        });
        thread::spawn(move || {
            let _ = relay_lines(BufReader::new(server), &client);
            client.shutdown(Shutdown::Both)
        });
    }
}

fn relay_websockets(mut ready: Value) -> io::Result<()> {
    let url = ready["url"].as_str().unwrap().to_owned();
    let address = url.split('/').nth(2).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0")?;
    ready["url"] = url.replace(address, &listener.local_addr()?.to_string()).into();
    println!("{ready}");
    loop {
        let (client, server) = (listener.accept()?.0, TcpStream::connect(address)?);
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        let (mut requests, mut inbox) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || {
            let _ = io::copy(&mut requests, &mut inbox);
            inbox.shutdown(Shutdown::Write)
        });
        thread::spawn(move || {
            let _ = relay_frames(&server, &client);
            client.shutdown(Shutdown::Write)
        });
    }
}

fn relay_frames(mut server: &TcpStream, mut client: &TcpStream) -> tungstenite::Result<()> {
    let (mut upgrade, mut byte) = (Vec::new(), [0]);
    while !upgrade.ends_with(b"\r\n\r\n") {
        server.read_exact(&mut byte)?;
        upgrade.push(byte[0]);
    }
    client.write_all(&upgrade)?;
    let mut from = WebSocket::from_raw_socket(server, Role::Client, None);
    let mut to = WebSocket::from_raw_socket(client, Role::Server, None);
    loop {
        match from.read() {
            Ok(Message::Text(text)) => to.send(Message::text(padded(&text)))?,
            Err(tungstenite::Error::Io(error)) if error.kind() == ErrorKind::Interrupted => {}
            other => to.send(other?)?,
        }
    }
}
