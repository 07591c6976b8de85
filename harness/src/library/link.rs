//! One running adapter, over any of the three transports.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use wirefault_core::Secrets;
use wirefault_core::check::trace::readable;
use wirefault_core::json::Json;
use wirefault_core::launch::stdio::{LONGEST_LINE, Lines};
use wirefault_core::launch::{Environment, process, read_ready_line, without_bom};
use wirefault_core::runner::StartError;
use wirefault_core::settings::{Ready, Settings};
use wirefault_core::support::{deadline, interrupt};

use super::api::{Adapter, Description};
use super::protocol::{self, Reply};
use crate::transport::http;

/// The first request of every link. Later ones count on from its `id`.
pub(crate) const HELLO: &[u8] = br#"{"id":1,"op":"hello"}"#;

/// A Rust adapter may be as deeply recursive as one in a main thread.
const STACK_BYTES: usize = 8 << 20;

/// Where an adapter comes from, each time that one is needed.
pub(crate) struct Source {
    pub settings: Settings,
    pub environment: Environment,
    pub in_process: Option<Arc<dyn Adapter>>,
}

pub(crate) enum Link {
    Stdio(Lines),
    /// With the process, if we started it.
    Http(http::Endpoint, Option<Lines>),
    /// A thread that is abandoned if a call hangs.
    Trait(Sender<Vec<u8>>, Receiver<Vec<u8>>),
}

/// Why a request got no line or body back.
pub(crate) enum Silence {
    TimedOut,
    Ended(String),
    /// Something came that cannot be a reply, and asking again would not help.
    Unusable(String),
}

impl Source {
    /// Starts or reaches the adapter. One that may still be starting gets `patience` to say hello.
    pub fn open(&self, patience: Duration) -> Result<(Link, Description), StartError> {
        let deadline = Instant::now() + patience;
        let declared = self.settings.ready();
        if let Some(adapter) = &self.in_process {
            return Link::of_trait(Arc::clone(adapter)).greeted(&self.settings, Instant::now());
        }
        let endpoint = declared.url.is_some().then(|| self.endpoint(&declared)).transpose()?;
        let launched = (!self.settings.command.is_empty()).then(|| self.launch()).transpose()?;
        match (endpoint, launched) {
            (Some(endpoint), launched) => {
                Link::over_http(endpoint, launched).greeted(&self.settings, deadline)
            }
            (None, Some(lines)) => self.await_first_word(lines, patience),
            (None, None) => Err(wirefault_core::Error::new(
                "name the adapter: a command after `--`, or its address with --url",
            )
            .into()),
        }
    }

    fn endpoint(&self, ready: &Ready) -> Result<http::Endpoint, wirefault_core::Error> {
        http::Endpoint::of_target(ready.url.as_deref().unwrap_or_default(), ready, &self.settings)
    }

    fn launch(&self) -> Result<Lines, StartError> {
        if interrupt::requested() {
            return Err(StartError::Down("the run was interrupted".into()));
        }
        Lines::launch(&self.settings, &self.environment).map_err(StartError::Down)
    }

    /// A stdio adapter answers `hello`; an HTTP one prints a ready line. Other lines before that are
    /// logs, since tools such as `npm run` print a banner.
    fn await_first_word(
        &self,
        lines: Lines,
        patience: Duration,
    ) -> Result<(Link, Description), StartError> {
        let deadline = Instant::now() + patience;
        let down = |lines: &Lines, what: &str| StartError::Down(lines.process.explain(what));
        lines.send(HELLO);
        loop {
            let line = lines.receive(deadline).map_err(|error| match error {
                RecvTimeoutError::Disconnected => {
                    down(&lines, "it ended without answering `hello`")
                }
                RecvTimeoutError::Timeout => down(
                    &lines,
                    &format!(
                        "it did not answer `hello` within {patience:?} (is its stdout flushed?)"
                    ),
                ),
            })?;
            let is_reply = |line: Json| line.member("ok").or(line.member("ops")).is_some();
            if Json::parse(without_bom(&line)).is_ok_and(is_reply) {
                let description = describe(&line, &self.settings.secrets)
                    .map_err(|problem| down(&lines, &problem))?;
                return Ok((Link::Stdio(lines), description));
            }
            if let Some(ready) = read_ready_line(&line, &["http", "https"], &self.settings) {
                let ready = ready.map_err(|problem| down(&lines, &problem))?;
                let endpoint = self.endpoint(&self.settings.ready().over(ready));
                let endpoint = endpoint
                    .map_err(|error| down(&lines, &format!("its ready line is wrong: {error}")))?;
                return Link::over_http(endpoint, Some(lines)).greeted(&self.settings, deadline);
            }
            let _ = lines.process.log.clone().write_all(&line);
        }
    }
}

fn describe(reply: &[u8], secrets: &Secrets) -> Result<Description, String> {
    let description = Reply::parse(reply, 1).and_then(Reply::into_description);
    description
        .map_err(|problem| format!("its reply to `hello` {problem}: {}", excerpt(reply, secrets)))
}

/// The start of a line that may be very long.
pub(super) fn excerpt(line: &[u8], secrets: &Secrets) -> String {
    secrets.excerpt(readable(line).trim_end(), 300)
}

impl Link {
    fn over_http(endpoint: http::Endpoint, mut launched: Option<Lines>) -> Self {
        launched.iter_mut().for_each(Lines::stop_listening);
        Self::Http(endpoint, launched)
    }

    fn of_trait(adapter: Arc<dyn Adapter>) -> Self {
        let (requests, inbox) = mpsc::channel::<Vec<u8>>();
        let (outbox, replies) = mpsc::channel();
        std::thread::Builder::new()
            .name("adapter".into())
            .stack_size(STACK_BYTES)
            .spawn(move || {
                inbox
                    .iter()
                    .try_for_each(|request| outbox.send(protocol::answer(&*adapter, &request)))
            })
            .expect("a thread can be started");
        Self::Trait(requests, replies)
    }

    /// Says hello until something answers, or `deadline` passes.
    fn greeted(
        self,
        settings: &Settings,
        deadline: Instant,
    ) -> Result<(Self, Description), StartError> {
        let crashed = || self.process().is_some_and(process::Process::has_crashed);
        let mut reply = Err(Silence::TimedOut);
        deadline::poll(deadline, || {
            reply = self.exchange(HELLO, settings.timeout(), &settings.secrets, &mut || ());
            (matches!(reply, Ok(_) | Err(Silence::Unusable(_))) || crashed()).then_some(())
        });
        let described = match reply {
            Ok(reply) => describe(&reply, &settings.secrets),
            Err(Silence::TimedOut) => {
                Err(format!("it did not answer `hello` within {:?}", settings.timeout()))
            }
            Err(Silence::Ended(cause) | Silence::Unusable(cause)) => {
                Err(format!("it did not answer `hello`: {cause}"))
            }
        };
        match described {
            Ok(description) => Ok((self, description)),
            Err(problem) => Err(StartError::Down(self.explain(&problem))),
        }
    }

    /// Calls `meanwhile` between the request and the reply, except over HTTP, where one call does both.
    pub fn exchange(
        &self,
        request: &[u8],
        timeout: Duration,
        secrets: &Secrets,
        meanwhile: &mut dyn FnMut(),
    ) -> Result<Vec<u8>, Silence> {
        let mut deadline = || {
            meanwhile();
            Instant::now() + timeout
        };
        let silence = |error| match error {
            RecvTimeoutError::Timeout => Silence::TimedOut,
            RecvTimeoutError::Disconnected => Silence::Ended("its output ended".into()),
        };
        match self {
            Self::Stdio(lines) => {
                lines.send(request);
                let line = lines.receive(deadline()).map_err(silence)?;
                match line.len() > LONGEST_LINE && !line.ends_with(b"\n") {
                    true => Err(Silence::Unusable(format!(
                        "a line is over the limit of {} MiB",
                        LONGEST_LINE >> 20
                    ))),
                    false => Ok(line),
                }
            }
            Self::Trait(requests, replies) => {
                let _ = requests.send(request.to_vec());
                deadline::receive(replies, deadline()).map_err(silence)
            }
            Self::Http(endpoint, _) => {
                match endpoint.with_timeout(timeout).post(request.to_vec()) {
                    Ok(response) if response.status.is_redirection() => Err(Silence::Unusable(
                        format!("HTTP {}; redirects are not followed", response.status),
                    )),
                    // Any other status may carry a reply; without one, the status is the best clue.
                    Ok(response)
                        if response.status.is_success()
                            || response.body.trim_ascii_start().starts_with(b"{") =>
                    {
                        Ok(response.body)
                    }
                    Ok(response) => Err(Silence::Ended(format!(
                        "HTTP {}: {}",
                        response.status,
                        excerpt(&response.body, secrets)
                    ))),
                    Err(http::Failure::TimedOut(_)) => Err(Silence::TimedOut),
                    Err(failure @ http::Failure::TooLarge) => {
                        Err(Silence::Unusable(failure.to_string()))
                    }
                    Err(http::Failure::Broken(cause)) => Err(Silence::Ended(cause)),
                }
            }
        }
    }

    pub fn transport(&self) -> &'static str {
        match self {
            Self::Stdio(_) => "stdio",
            Self::Http(..) => "http",
            Self::Trait(..) => "trait",
        }
    }

    /// `what` happened, with the exit status and the end of stderr if the adapter is our process.
    pub fn explain(&self, what: &str) -> String {
        self.process().map_or(what.into(), |process| process.explain(what))
    }

    fn process(&self) -> Option<&process::Process> {
        match self {
            Self::Stdio(lines) | Self::Http(_, Some(lines)) => Some(&lines.process),
            _ => None,
        }
    }
}
