//! JSON over HTTP.

use std::fmt::Display;
use std::io::Read;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, ClientBuilder, RequestBuilder};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{StatusCode, Url, redirect};
use wirefault_core::Error;
use wirefault_core::settings::{Header, Ready, Settings, Tls};
use wirefault_core::support::deadline;

use super::tls;

pub(super) const LARGEST_BODY_MIB: u64 = 16;

/// One URL, and a client for it. It must not be used inside an async runtime.
pub(crate) struct Endpoint {
    client: Client,
    url: Url,
    timeout: Duration,
}

pub(crate) struct Response {
    pub status: StatusCode,
    pub body: Vec<u8>,
}

/// Each header as a side field of an exchange.
pub(crate) fn header_fields(headers: &HeaderMap) -> Vec<(String, Vec<u8>)> {
    headers
        .iter()
        .map(|(name, value)| (format!("the header {name}"), value.as_bytes().into()))
        .collect()
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("no answer within {0:?}")]
    TimedOut(Duration),
    #[error("the body is over the limit of {LARGEST_BODY_MIB} MiB")]
    TooLarge,
    #[error("{0}")]
    Broken(String),
}

pub(crate) fn parse_url(url: &str) -> Result<Url, Error> {
    let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    parsed
        .ok_or_else(|| Error::new(format!("{url:?} is not an http:// or https:// URL")).about(url))
}

/// The headers of the settings, with the credentials among them marked as sensitive.
pub(crate) fn header_map(settings: &Settings) -> Result<HeaderMap, Error> {
    let header = |Header { name, value, is_credential }| {
        let problem =
            |problem: &dyn Display| Error::new(format!("header {name}: {problem}")).about(name);
        let mut value = HeaderValue::from_str(&value).map_err(|error| problem(&error))?;
        value.set_sensitive(is_credential);
        Ok((HeaderName::try_from(name).map_err(|error| problem(&error))?, value))
    };
    settings.read_headers()?.into_iter().map(header).collect()
}

impl Endpoint {
    /// A target under test. It is reached directly, and its redirects are not followed, so that
    /// requests and headers go nowhere but where the user said.
    pub fn of_target(url: &str, target: &Ready, settings: &Settings) -> Result<Self, Error> {
        let builder = Client::builder().no_proxy().redirect(redirect::Policy::none());
        Self::new(builder.default_headers(header_map(settings)?), url, target, settings.timeout())
    }

    /// A site to download from, through the user's proxy unless it is on this machine.
    #[cfg(feature = "cli")]
    pub fn of_site(url: &str, timeout: Duration) -> Result<Self, Error> {
        let is_local = Url::parse(url).is_ok_and(|url| is_loopback(&url));
        let builder = if is_local { Client::builder().no_proxy() } else { Client::builder() };
        Self::new(builder, &format!("{}/", url.trim_end_matches('/')), &Ready::default(), timeout)
    }

    fn new(
        builder: ClientBuilder,
        url: &str,
        target: &Ready,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let url = parse_url(url)?;
        let tls = tls::for_scheme(url.scheme(), &Tls::of(target))?;
        let client = builder.tls_backend_preconfigured(tls).build();
        Ok(Self { client: client.map_err(|error| Error::new(causes(&error)))?, url, timeout })
    }

    /// It shares this one's connections.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { client: self.client.clone(), url: self.url.clone(), timeout }
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.url)
    }

    pub fn post(&self, json: Vec<u8>) -> Result<Response, Failure> {
        self.post_as(json, None)
    }

    /// `bearer` replaces any `Authorization` header of the settings.
    pub fn post_as(&self, json: Vec<u8>, bearer: Option<&str>) -> Result<Response, Failure> {
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        self.send(bearer.into_iter().fold(request.body(json), RequestBuilder::bearer_auth))
    }

    /// `path` is relative to the URL, and empty for the URL itself.
    pub fn get(&self, path: &str) -> Result<Response, Failure> {
        let url = self.url.join(path).map_err(|error| Failure::Broken(error.to_string()))?;
        self.send(self.client.get(url))
    }

    fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let deadline = Instant::now() + self.timeout;
        // Set on the request, the timeout covers the body too.
        let request = request.timeout(self.timeout);
        match deadline::call(deadline, || read_response(request)) {
            Ok(Err(Failure::Broken(_))) if Instant::now() >= deadline => {
                Err(Failure::TimedOut(self.timeout))
            }
            Ok(outcome) => outcome,
            Err(_) => Err(Failure::TimedOut(self.timeout)),
        }
    }
}

fn read_response(request: RequestBuilder) -> Result<Response, Failure> {
    // The URL may hold a credential.
    let response = request.send().map_err(|error| Failure::Broken(causes(&error.without_url())))?;
    let (status, limit) = (response.status(), LARGEST_BODY_MIB << 20);
    let mut body = Vec::new();
    response
        .take(limit + 1)
        .read_to_end(&mut body)
        .map_err(|error| Failure::Broken(causes(&error)))?;
    if body.len() as u64 > limit { Err(Failure::TooLarge) } else { Ok(Response { status, body }) }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
