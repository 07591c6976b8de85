//! The server under test, and what has been found of it so far.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::{Position, Url};
use wirefault_core::contract::{Command, Facts, Launcher, Server, StartError};
use wirefault_core::{Error, Finding, RunWideFindings, Secrets, Tally};
use wirefault_http::shared::{Client, Header, NoAnswer, Request, Shown, choose_address, forbid};

use crate::contract::{Case, Contract};
use crate::protocol::Protocol;
use crate::rules::Rule;

pub struct Target {
    pub protocol: Protocol,
    pub transport: Transport,
    pub timeout: Duration,
    pub secrets: Secrets,
    pub findings: RunWideFindings,
    notes: Mutex<Notes>,
}

pub enum Transport {
    Stdio(Box<Command>),
    Http(Box<Endpoint>),
}

pub struct Endpoint {
    pub server: Server,
    pub client: Client,
    /// The URL's path and query.
    pub path: String,
    pub headers: Vec<Header>,
}

#[derive(Default)]
pub struct Notes {
    /// What `replay` must send to see the requests of the moment again.
    pub case: Option<Case>,
    /// While this is `Some`, it takes the findings that no earlier request has shown.
    pub diverted: Option<Vec<Finding>>,
    /// Why no further request is worth sending.
    pub gone: Option<String>,
    /// How long the first process took to answer.
    pub startup: Option<Duration>,
    pub hangs: u32,
    pub restarts: u32,
    pub implementation: Option<(String, String)>,
}

impl Target {
    pub fn start(
        protocol: Protocol,
        contract: &Contract,
        launcher: &mut Launcher,
    ) -> Result<Self, StartError> {
        let secrets = launcher.secrets().clone();
        for ((source, at), file) in contract.secrets.iter().zip(contract.file.iter().cycle()) {
            let secret =
                source.read(file).map_err(|problem| file.mistake(at.unwrap_or(0), problem))?;
            forbid(&secrets, "a declared secret", &secret, &contract.lines(*at).concat());
        }
        choose_address(contract.port.as_ref(), launcher)?;
        let transport = match launcher.is_of_a_server() {
            true => Transport::Http(Box::new(Endpoint::start(launcher)?)),
            false => Transport::Stdio(Box::new(launcher.command()?)),
        };
        let timeout = launcher.timeout();
        Ok(Self {
            protocol,
            transport,
            timeout,
            secrets,
            findings: RunWideFindings::default(),
            notes: Mutex::default(),
        })
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    pub fn endpoint(&self) -> Option<&Endpoint> {
        match &self.transport {
            Transport::Http(endpoint) => Some(endpoint),
            Transport::Stdio(_) => None,
        }
    }

    pub fn facts(&self) -> Facts {
        let facts =
            self.endpoint().map_or(Facts::over("stdio"), |endpoint| endpoint.server.facts());
        self.notes()
            .implementation
            .clone()
            .into_iter()
            .fold(facts, |facts, (name, version)| facts.named(name, version))
    }

    /// Says that the next requests are those of `rule`'s check, which a saved failure then names.
    pub fn sending_for(&self, rule: Rule) {
        self.notes().case = Some(Case::Check { check: rule.id(self.protocol) });
    }

    /// Counts a case of `rule`.
    pub fn keep(&self, rule: Rule, findings: impl IntoIterator<Item = Finding>) {
        let (id, mut notes) = (rule.id(self.protocol), self.notes());
        let case = notes.case.clone().unwrap_or(Case::Check { check: Rule::Id.id(self.protocol) });
        let findings = findings.into_iter().map(|finding| finding.saving(&case));
        let Some(diverted) = &mut notes.diverted else {
            return self.findings.record(&id, findings);
        };
        let new = findings.filter(|finding| !self.findings.has(&id, finding));
        diverted.extend(
            new.map(
                |finding| if rule.is_must(self.protocol) { finding } else { finding.warning() },
            ),
        );
    }

    /// Adds doubts and notes to a rule's check.
    pub fn remark(&self, rule: Rule, tally: Tally) {
        self.findings.merge(&rule.id(self.protocol), tally);
    }
}

fn parse_url(url: &str) -> Result<Url, Error> {
    let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    parsed
        .ok_or_else(|| Error::new(format!("{url:?} is not an http:// or https:// URL")).about(url))
}

impl Endpoint {
    fn start(launcher: &mut Launcher) -> Result<Self, StartError> {
        launcher.url().map(parse_url).transpose()?;
        let server = launcher.server(&["http", "https"])?;
        let url = parse_url(server.url())?;
        let client =
            Client::new(&url.origin().ascii_serialization(), &server.tls(), launcher.timeout())?;
        let mut headers = Header::of_settings(launcher)?;
        if !url.username().is_empty() || url.password().is_some() {
            let login: Vec<_> = percent_decode_str(&format!(
                "{}:{}",
                url.username(),
                url.password().unwrap_or_default()
            ))
            .collect();
            let header =
                Header::new("authorization", format!("Basic {}", BASE64_STANDARD.encode(login)));
            headers.insert(0, Header { shown: Shown::As("Basic [redacted]".into()), ..header });
        }
        let path = url[Position::BeforePath..Position::AfterQuery].to_owned();
        let options =
            Request { method: "OPTIONS", target: path.clone(), headers: Vec::new(), body: None };
        server.await_answer(|| match client.send(&options) {
            Err(NoAnswer::Unreachable(cause)) if !cause.contains("certificate") => {
                Err(format!("could not connect: {cause}"))
            }
            _ => Ok(()),
        })?;
        Ok(Self { server, client, path, headers })
    }
}
