//! HTTP/1.1 for the reference API.

use std::io::{BufRead, BufReader, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;

const LARGEST_REQUEST: u64 = 2 << 20;

pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

#[derive(Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

impl Response {
    pub fn new(status: u16, media_type: &str, body: impl Into<String>) -> Self {
        Self { status, headers: vec![("Content-Type", media_type.into())], body: body.into() }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }
}

/// It ends with the connection, or when `answer` gives `None`.
pub fn serve(
    stream: impl Read + Write,
    is_compressed: bool,
    answer: impl Fn(&Request) -> Option<Response>,
) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let request = read(&mut stream)?;
        let bytes = write(answer(&request)?, request.method == "HEAD", is_compressed)?;
        stream.get_mut().write_all(&bytes).and_then(|()| stream.get_mut().flush()).ok()?;
    }
}

fn read(stream: &mut impl BufRead) -> Option<Request> {
    let (mut stream, mut head) = (stream.take(LARGEST_REQUEST), Vec::new());
    while !head.ends_with(b"\r\n\r\n") {
        stream.read_until(b'\n', &mut head).ok().filter(|count| *count > 0)?;
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).ok()?;
    let (path, query) = parsed.path?.split_once('?').unwrap_or((parsed.path?, ""));
    let header = |header: &httparse::Header| {
        (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into())
    };
    let mut request = Request {
        method: parsed.method?.into(),
        path: path.into(),
        query: query.into(),
        headers: parsed.headers.iter().map(header).collect(),
        body: Vec::new(),
    };
    let length = request.header("content-length").unwrap_or("0").parse().ok()?;
    stream
        .take(length)
        .read_to_end(&mut request.body)
        .ok()
        .filter(|count| *count as u64 == length)?;
    Some(request)
}

fn write(
    Response { status, headers, body }: Response,
    is_head: bool,
    is_compressed: bool,
) -> Option<Vec<u8>> {
    let mut head = format!("HTTP/1.1 {}\r\n", reqwest::StatusCode::from_u16(status).ok()?);
    head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    let mut body = body.into_bytes();
    if is_compressed && !body.is_empty() {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        let packed = encoder.write_all(&body).and_then(|()| encoder.finish()).ok()?;
        body = [format!("{:x}\r\n", packed.len()).as_bytes(), &packed, b"\r\n0\r\n\r\n"].concat();
        head += "Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n";
    } else if status != 204 {
        head += &format!("Content-Length: {}\r\n", body.len());
    }
    Some([head.as_bytes(), b"\r\n", if is_head { &[] } else { &body }].concat())
}
