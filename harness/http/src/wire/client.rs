//! Sends requests to one server, and to no other: no redirect is followed and no proxy is used.

use std::io::Read;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::{Method, Url, redirect};
use wirefault_core::contract::{Tls, wait};
use wirefault_core::{Error, Secrets};

use super::{Answer, Request, curl, tls};

const LARGEST_BODY_MIB: u64 = 4;

pub struct Client {
    inner: reqwest::blocking::Client,
    /// Without a slash at its end.
    url: String,
    timeout: Duration,
    tls_files: Vec<(&'static str, PathBuf)>,
}

#[derive(Debug, Clone)]
pub enum NoAnswer {
    /// No connection could be made.
    Unreachable(String),
    /// The connection ended, or what came was not HTTP.
    Broken(String),
    TimedOut(Duration),
    /// There was an answer, but not one that wirefault can judge.
    Unreadable(String),
}

impl std::fmt::Display for NoAnswer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unreachable(cause) => write!(formatter, "could not connect: {cause}"),
            Self::Broken(cause) => write!(formatter, "no HTTP answer: {cause}"),
            Self::TimedOut(timeout) => write!(formatter, "no answer within {timeout:?}"),
            Self::Unreadable(cause) => formatter.write_str(cause),
        }
    }
}

impl Client {
    /// It must not be used inside an async runtime.
    pub fn new(url: &str, files: &Tls, timeout: Duration) -> Result<Self, Error> {
        let url = Self::parse_url(url)?;
        let inner = reqwest::blocking::Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            // A server that leaves a refused body unread would spoil the next request on its connection.
            .pool_max_idle_per_host(0)
            .http1_title_case_headers()
            .user_agent(concat!("wirefault/", env!("CARGO_PKG_VERSION")))
            .tls_backend_preconfigured(tls::for_scheme(url.scheme(), files)?)
            .build()
            .map_err(|error| Error::new(causes(&error)))?;
        let flags = [("--cacert", &files.ca), ("--cert", &files.cert), ("--key", &files.key)];
        let tls_files =
            flags.into_iter().filter_map(|(flag, pem)| Some((flag, pem.as_ref()?.file()?.into())));
        let url = url.as_str().trim_end_matches('/').into();
        Ok(Self { inner, url, timeout, tls_files: tls_files.collect() })
    }

    pub fn parse_url(url: &str) -> Result<Url, Error> {
        let problem = match Url::parse(url) {
            // It would go with every request, also with those that must have no credentials.
            Ok(url) if !url.username().is_empty() || url.password().is_some() => {
                "holds a login; give that under `[users]`"
            }
            Ok(url) if url.query().is_some() || url.fragment().is_some() => {
                "must end with its path"
            }
            Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(url),
            _ => "is not an http:// or https:// URL",
        };
        Err(Error::new(format!("{url:?} {problem}")).about(url))
    }

    pub fn send(&self, request: &Request) -> Result<Answer, NoAnswer> {
        self.send_until(request, |_| false)
    }

    /// An event stream need not end, so it is read only until `is_enough` says so of what has come.
    pub fn send_until(
        &self,
        request: &Request,
        is_enough: impl FnMut(&[u8]) -> bool + Send + 'static,
    ) -> Result<Answer, NoAnswer> {
        let method = Method::from_bytes(request.method.as_bytes()).expect("it is a standard one");
        // Set on the request, the timeout covers the body too.
        let mut builder = self.inner.request(method, self.url_of(request)).timeout(self.timeout);
        for header in &request.headers {
            builder = builder.header(&header.name, header.value.as_bytes());
        }
        builder = match &request.body {
            Some(body) if !body.is_empty() => builder.body(body.clone()),
            // Some servers answer 411 without it.
            _ if matches!(request.method, "POST" | "PUT" | "PATCH") => {
                builder.header("content-length", 0)
            }
            _ => builder,
        };
        let started = Instant::now();
        match wait::call(self.timeout, || exchange(builder, is_enough)) {
            Some(Ok(answer)) => Ok(answer),
            Some(Err(failure)) if started.elapsed() < self.timeout => Err(failure),
            _ => Err(NoAnswer::TimedOut(self.timeout)),
        }
    }

    /// Secrets are redacted before they are quoted, as quotes could hide one or be lost with it.
    pub fn curl(&self, request: &Request, secrets: &Secrets) -> String {
        let redact = |text: &str| secrets.excerpt(text, usize::MAX);
        let mut request = request.clone();
        request.headers.iter_mut().for_each(|header| header.value = redact(&header.value));
        request.body = request.body.map(|body| {
            let chunks = body.utf8_chunks();
            chunks
                .flat_map(|chunk| [redact(chunk.valid()).as_bytes(), chunk.invalid()].concat())
                .collect()
        });
        let flags: Vec<_> =
            self.tls_files.iter().map(|(flag, path)| (*flag, path.as_path())).collect();
        curl::command(&request, &redact(&self.url_of(&request)), &flags)
    }

    fn url_of(&self, request: &Request) -> String {
        format!("{}{}", self.url, request.target)
    }
}

fn exchange(
    request: RequestBuilder,
    is_enough: impl FnMut(&[u8]) -> bool,
) -> Result<Answer, NoAnswer> {
    let started = Instant::now();
    let response = request.send().map_err(|error| match error {
        error if error.is_connect() => NoAnswer::Unreachable(root_cause(&error)),
        error if error.is_builder() => {
            NoAnswer::Unreadable(format!("it cannot be sent: {}", root_cause(&error)))
        }
        error => NoAnswer::Broken(root_cause(&error)),
    })?;
    let mut answer = head_of(&response);
    let has_length =
        ["content-length", "transfer-encoding"].iter().any(|name| answer.header(name).is_some());
    let is_stream = answer.media_type().is_some_and(|name| name == "text/event-stream");
    let read = match is_stream {
        true => {
            read_to_limit(Until { source: response, is_enough, read: Vec::new() }, &mut answer.body)
        }
        false => read_to_limit(response, &mut answer.body),
    };
    match read {
        // Where a close ends the body, a server that left ours unread closes with a reset.
        Err(NoAnswer::Broken(cause)) if !has_length && cause.contains("reset") => {}
        outcome => outcome?,
    }
    answer.took = started.elapsed();
    let encoding = answer.header("content-encoding").unwrap_or_default().to_ascii_lowercase();
    for encoding in encoding.rsplit(',').map(str::trim) {
        if answer.body.is_empty() || matches!(encoding, "" | "identity") {
            continue;
        }
        let packed = std::mem::take(&mut answer.body);
        match encoding {
            "gzip" | "x-gzip" => read_to_limit(MultiGzDecoder::new(&packed[..]), &mut answer.body),
            "deflate" => read_to_limit(ZlibDecoder::new(&packed[..]), &mut answer.body),
            _ => Err(NoAnswer::Unreadable(
                "its Content-Encoding is not the gzip that was asked for".into(),
            )),
        }?;
    }
    Ok(answer)
}

struct Until<F> {
    source: Response,
    is_enough: F,
    read: Vec<u8>,
}

impl<F: FnMut(&[u8]) -> bool> Read for Until<F> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = if (self.is_enough)(&self.read) { 0 } else { self.source.read(buffer)? };
        self.read.extend(&buffer[..count]);
        Ok(count)
    }
}

fn head_of(response: &Response) -> Answer {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    // hyper keeps the phrase only if it is not the usual one.
    let reason =
        response.extensions().get::<hyper::ext::ReasonPhrase>().map(|own| text(own.as_bytes()));
    let headers =
        response.headers().iter().map(|(name, value)| (name.to_string(), text(value.as_bytes())));
    Answer {
        status: response.status().as_u16(),
        reason: reason
            .unwrap_or_else(|| response.status().canonical_reason().unwrap_or_default().into()),
        headers: headers.collect(),
        ..Answer::default()
    }
}

fn read_to_limit(source: impl Read, body: &mut Vec<u8>) -> Result<(), NoAnswer> {
    let limit = LARGEST_BODY_MIB << 20;
    let read = source.take(limit + 1).read_to_end(body);
    read.map_err(|error| NoAnswer::Broken(format!("its body is broken: {}", root_cause(&error))))?;
    match body.len() as u64 > limit {
        true => Err(NoAnswer::Unreadable(format!(
            "its body is over the limit of {LARGEST_BODY_MIB} MiB"
        ))),
        false => Ok(()),
    }
}

fn chain(error: &dyn std::error::Error) -> impl Iterator<Item = String> {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string)
}

/// The outer errors only repeat the URL.
fn root_cause(error: &dyn std::error::Error) -> String {
    chain(error).last().unwrap_or_default()
}

fn causes(error: &dyn std::error::Error) -> String {
    chain(error).collect::<Vec<_>>().join(": ")
}
