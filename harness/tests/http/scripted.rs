//! A server on loopback whose answers a test writes, and which remembers its requests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::common::Run;
use crate::workspace::Workspace;

#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET /notes`.
    pub line: String,
    /// In lower case.
    pub headers: String,
    pub body: String,
}

pub struct Scripted {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// `headers` has a line end after each.
pub fn answer(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let (body, media_type) = (body.as_ref(), "Content-Type: application/json");
    let head = format!(
        "HTTP/1.1 {status} X\r\n{media_type}\r\n{headers}Content-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

pub fn error(status: u16, code: &str) -> Vec<u8> {
    answer(status, "", format!(r#"{{"code":"{code}"}}"#))
}

impl Scripted {
    pub fn new(script: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let (requests, script) = (Arc::clone(&server.requests), Arc::new(script));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, script) = (Arc::clone(&requests), Arc::clone(&script));
                std::thread::spawn(move || {
                    let request = read(&mut BufReader::new(&stream))?;
                    requests.lock().unwrap().push(request.clone());
                    (&stream).write_all(&script(&request)).ok()
                });
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Runs this contract against it, with `--allow writes`.
    pub fn run(&self, contract: &str, options: &[&str]) -> Run {
        self.run_read_only(contract, &[options, &["--allow", "writes"]].concat())
    }

    pub fn run_read_only(&self, contract: &str, options: &[&str]) -> Run {
        let user = Workspace::new();
        user.write("wirefault.toml", contract);
        user.run(&[&["run", "http", "--url", &self.url], options].concat())
    }
}

fn read(stream: &mut impl BufRead) -> Option<Request> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).ok().filter(|count| *count > 0)?;
    }
    let (line, headers) = head.split_once(" HTTP/1.1\r\n")?;
    let headers = headers.to_lowercase();
    let length =
        headers.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = Vec::new();
    stream.take(length.unwrap_or(0)).read_to_end(&mut body).ok()?;
    Some(Request { line: line.into(), headers, body: String::from_utf8_lossy(&body).into() })
}
