//! One reply, and how much of it a report may show.

use std::time::Duration;

use serde_json::Value;
use wirefault_core::check::trace::readable;
use wirefault_core::json::Json;
use wirefault_core::{Exchange, Finding};

use super::strikes;
use crate::tenon::wire::codes;
pub(super) use crate::tenon::wire::error_rules::finding;
use crate::transport::unix::End;

/// Stands for a success wherever codes are listed.
pub(super) const OK: &str = "ok";

/// The most memory that a reply's `body` takes. A result may list thousands of intents or panes.
const LARGEST_RESULT: usize = 8 << 20;
const LARGEST_ERROR: usize = 2 << 20;

/// A request as it went out.
#[derive(Clone)]
pub(super) struct Sent {
    /// The name of its case.
    pub name: String,
    pub text: String,
    /// `null` if it is not JSON.
    pub request: Value,
}

impl Sent {
    pub fn new(name: &str, bytes: &[u8]) -> Self {
        let first_line = bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let request = serde_json::from_slice(first_line).unwrap_or_default();
        Self {
            name: name.into(),
            text: readable(bytes.strip_suffix(b"\n").unwrap_or(bytes)),
            request,
        }
    }

    /// The intent that it sends, if it sends one.
    pub fn intent(&self) -> Option<&str> {
        self.request["params"]["name"].as_str().filter(|_| self.request["action"] == "intent.send")
    }
}

/// A JSON object that is either a success or an error with a code.
#[derive(Clone)]
pub(super) struct Reply {
    pub sent: Sent,
    pub body: Value,
    /// Without whitespace. Parsed, it could take a hundred times the memory.
    bytes: Vec<u8>,
    pub has_duplicate: bool,
    pub ends_in_line_feed: bool,
    pub took: Duration,
}

impl Reply {
    /// `end` is not a timeout. Anything but a reply is a finding.
    pub fn read(sent: Sent, line: &[u8], end: End, took: Duration) -> Result<Self, Box<Finding>> {
        let parsed: Result<_, String> = match end {
            End::TooLong => Err("its reply is longer than 1 MiB".into()),
            End::Closed if line.is_empty() => {
                Err("it closed the connection without a reply".into())
            }
            _ if str::from_utf8(line).is_err() => Err("its reply is not UTF-8".into()),
            End::Closed => Json::parse(line)
                .map_err(|_| "it closed the connection in the middle of its reply".into()),
            _ => Json::parse(line).map_err(|error| {
                error.limit().map_or("its reply is not JSON".into(), |limit| {
                    format!("its reply has {limit}")
                })
            }),
        };
        let usable = parsed.and_then(|json| {
            let is_ok = json.member("ok") == Some(&Json::Bool(true));
            let body = json.to_value_within(if is_ok { LARGEST_RESULT } else { LARGEST_ERROR });
            match body["ok"].as_bool() {
                None => Err("its reply has no boolean `ok`".into()),
                Some(false) if !body["error"]["code"].is_string() => {
                    Err("its failure has no `error.code`".into())
                }
                Some(_) => Ok((json, body)),
            }
        });
        match usable {
            Ok((json, body)) => {
                let (bytes, has_duplicate) = (json.to_bytes(), json.find_duplicate().is_some());
                Ok(Self {
                    sent,
                    body,
                    bytes,
                    has_duplicate,
                    ends_in_line_feed: end == End::LineFeed,
                    took,
                })
            }
            Err(problem) => {
                // The broken answer to a call may still be a private result.
                let shown = match sent.intent() {
                    Some(_) if !line.is_empty() => format!("[withheld: {} bytes]", line.len()),
                    _ => readable(line),
                };
                Err(Box::new(finding(&sent.name, problem).with_evidence(
                    sent.text,
                    shown,
                    "one line of JSON: a result or an error",
                )))
            }
        }
    }

    /// The error's code, or [`OK`].
    pub fn code(&self) -> &str {
        if self.is_ok() { OK } else { self.error()["code"].as_str().unwrap_or_default() }
    }

    pub fn is_ok(&self) -> bool {
        self.body["ok"] == true
    }

    /// Whether the target asks the caller to come back later.
    pub fn defers(&self) -> bool {
        codes::defers(self.code())
    }

    /// Whether the kernel counted it against the core provider.
    pub fn is_strike(&self) -> bool {
        matches!(self.code(), "tenon.handler-failed" | "tenon.invalid-output")
            && self.error().get("providerID").is_none_or(|id| id == codes::CORE_PROVIDER)
    }

    pub fn error(&self) -> &Value {
        &self.body["error"]
    }

    /// Under either of its names.
    pub fn retry_delay(&self) -> Option<&Value> {
        ["retryAfterMs", "retryAfterMilliseconds"]
            .into_iter()
            .find_map(|name| self.error().get(name))
    }

    pub fn result(&self) -> &Value {
        &self.body["result"]
    }

    pub fn wrong(&self, observed: impl Into<String>, wanted: impl Into<String>) -> Finding {
        finding(&self.sent.name, observed).with_evidence(&self.sent.text, self.shown(), wanted)
    }

    pub fn wrong_code(&self, wanted: impl Into<String>) -> Finding {
        let mut finding = match self.code() {
            OK => self.wrong("it answered with a success", wanted),
            code => self.wrong(format!("it answered {code}"), wanted),
        };
        if self.is_strike() {
            finding.summary += &format!(" {}", strikes::WHAT_THEY_DO);
        }
        finding
    }

    /// For a reply that is kept only to be shown in a finding.
    pub fn without_body(self) -> Self {
        Self { body: Value::Null, ..self }
    }

    /// Results hold a person's paths, titles and terminals, so no report gets one.
    pub fn shown(&self) -> String {
        let mut json = Json::parse(&self.bytes).expect("it was parsed before");
        if let Json::Object(members) = &mut json {
            let is_public = |name: Option<&str>| matches!(name, Some("v" | "id" | "ok" | "error"));
            for (_, value) in members.iter_mut().filter(|(name, _)| !is_public(name.as_str())) {
                *value = "[withheld]".into();
            }
        }
        readable(&json.to_bytes())
    }

    /// Everything that the caller sees, apart from a result, which no report may show.
    pub fn exchange(&self) -> Exchange {
        let Sent { text, request, .. } = &self.sent;
        let exchange = match self.is_ok() {
            true => Exchange::success(&**text, r#"{"ok":true}"#),
            false => Exchange::error(&**text, &*self.bytes),
        };
        exchange
            .with_field("final LF", self.ends_in_line_feed.to_string())
            .may_echo("id", request["id"].as_str().unwrap_or_default())
            .may_echo("name", request["params"]["name"].as_str().unwrap_or_default())
    }
}
