//! The HTTP side of a reference target.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use reqwest::StatusCode;

use super::http::LARGEST_BODY_MIB;

/// Answers each request's `Authorization` header and body with a status and a JSON body. It never returns.
pub(crate) fn serve(
    listener: &TcpListener,
    answer: &(impl Fn(Option<&str>, &[u8]) -> (u16, Vec<u8>) + Sync),
) {
    serve_as("application/json", listener, answer);
}

/// Like [`serve`], with bodies of another type.
pub(crate) fn serve_as(
    content_type: &str,
    listener: &TcpListener,
    answer: &(impl Fn(Option<&str>, &[u8]) -> (u16, Vec<u8>) + Sync),
) {
    std::thread::scope(|scope| {
        for stream in listener.incoming().flatten() {
            scope.spawn(move || serve_connection(&stream, content_type, answer));
        }
    });
}

fn serve_connection(
    mut stream: &TcpStream,
    content_type: &str,
    answer: &impl Fn(Option<&str>, &[u8]) -> (u16, Vec<u8>),
) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut reader = BufReader::new(stream);
    loop {
        let mut request = reader.by_ref().take(LARGEST_BODY_MIB << 20);
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            request.read_until(b'\n', &mut head).ok().filter(|&count| count > 0)?;
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        httparse::Request::new(&mut headers).parse(&head).ok()?;
        let header = |name| {
            str::from_utf8(
                headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?.value,
            )
            .ok()
        };
        let length = header("content-length").unwrap_or("0").parse().ok()?;
        let mut body = Vec::new();
        request.take(length).read_to_end(&mut body).ok().filter(|&count| count as u64 == length)?;
        let (status, body) = answer(header("authorization"), &body);
        let (status, length) = (StatusCode::from_u16(status).ok()?, body.len());
        let head = format!(
            "HTTP/1.1 {status}\r\ncontent-type: {content_type}\r\ncontent-length: {length}\r\n\r\n"
        );
        stream.write_all(&[head.as_bytes(), &body].concat()).ok()?;
    }
}
