//! The rules that hold for every response, whichever check asked for it.

use wirefault_core::{Exchange, Finding, find_leaks};
use wirefault_http::shared::{self, broken};

use super::{Outgoing, Reply, Session};
use crate::message::{Message, text};
use crate::protocol::{INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR, Protocol, RESOURCE_NOT_FOUND};
use crate::rules::Rule;

impl Session {
    /// Counts a case of `rule`, and keeps its findings with the evidence of this reply.
    pub fn record(&self, rule: Rule, reply: &Reply, findings: impl IntoIterator<Item = Finding>) {
        let findings =
            findings.into_iter().map(|finding| self.placed(self.with_evidence(finding, reply)));
        self.target.keep(rule, findings.collect::<Vec<_>>());
    }

    pub fn with_evidence(&self, finding: Finding, reply: &Reply) -> Finding {
        let received = match &self.ended {
            Some(cause) if reply.response.is_none() => cause.clone(),
            _ => reply.received(),
        };
        let finding = finding.with_exchange(text(&reply.sent), received);
        match (self.target.endpoint(), &reply.http) {
            (Some(endpoint), Some((request, _))) => {
                finding.with_command(endpoint.client.curl(request, &self.target.secrets))
            }
            _ => finding,
        }
    }

    /// A line of stdout may come before any revision is agreed.
    pub(super) fn placed(&self, finding: Finding) -> Finding {
        finding.at(self.revision.unwrap_or(if self.target.protocol == Protocol::Mcp {
            "the opening"
        } else {
            "2.0"
        }))
    }

    pub fn judge_response(&self, request: &Outgoing, reply: &Reply) {
        let Some(response) = &reply.response else { return };
        self.judge_form(response, reply);
        let own = request.id();
        let finding = match &response.id {
            id if *id == own => None,
            _ if response.has_no_id() && !request.is_valid => self.missing_id(response),
            _ if response.has_no_id() => {
                Some(broken("no ID", "The response to a valid request does not have its ID."))
            }
            Some(id) if own.is_some_and(|own| own.trim_matches('"') == id.trim_matches('"')) => {
                Some(broken(
                    "an ID of another type",
                    "A response has its request's ID as another type.",
                ))
            }
            _ => Some(broken(
                "another ID",
                "A response has an ID that is not its request's, and not null.",
            )),
        };
        let again = (!reply.more.is_empty() && request.raw.is_none())
            .then(|| broken("a further response", "A request got more than one response."));
        self.record(Rule::Id, reply, finding.into_iter().chain(again));
    }

    /// MCP lets a server leave out an ID that it could not read.
    fn missing_id(&self, response: &Message) -> Option<Finding> {
        let is_wrong = response.id.is_none() && self.target.protocol == Protocol::JsonRpc;
        is_wrong.then(|| {
            broken("no `id` member", "A response has no `id`. One that could not be read is null.")
        })
    }

    pub fn judge_form(&self, response: &Message, reply: &Reply) {
        let flaw = match (response.raw("/result"), response.raw("/error")) {
            _ if response.get::<String>("/jsonrpc").as_deref() != Some("2.0") => {
                Some(r#"lacks "jsonrpc": "2.0""#)
            }
            (Some(_), Some(_)) => Some("has both `result` and `error`"),
            (None, None) => Some("has neither `result` nor `error`"),
            (None, Some(_)) if response.code().is_none() => {
                Some("has an error without an integer `code`")
            }
            (None, Some(_))
                if !response.raw("/error/message").is_some_and(|text| text.starts_with('"')) =>
            {
                Some("has an error without a string as `message`")
            }
            _ => None,
        };
        self.record(
            Rule::Form,
            reply,
            flaw.map(|flaw| broken(flaw, format!("A response {flaw}."))),
        );
        let Some(code) = response.code() else { return };
        let wrong = |is: bool, why: &str| {
            is.then(|| broken(format!("the code {code}"), format!("The code {code} {why}.")))
        };
        let is_defined = code == PARSE_ERROR || (INTERNAL_ERROR..=INVALID_REQUEST).contains(&code);
        self.record(
            Rule::ReservedCodes,
            reply,
            wrong((-32768..=-32100).contains(&code) && !is_defined, "is reserved by JSON-RPC"),
        );
        if self.is_modern() {
            let is_retired = code == RESOURCE_NOT_FOUND || (-32099..=-32023).contains(&code);
            self.record(
                Rule::RetiredCodes,
                reply,
                wrong(is_retired, "may not be sent in 2026-07-28"),
            );
        }
    }

    /// For what an HTTP server has answered to a notification.
    pub fn judge_notified(&self, reply: &Reply) {
        let Some((_, answer)) = &reply.http else { return };
        let responded =
            reply.response.as_ref().map(|_| broken("a response", "A notification got a response."));
        if self.target.protocol == Protocol::JsonRpc {
            return self.record(Rule::Notifications, reply, responded);
        }
        // MCP lets an error status come with an error that has no ID.
        let responded = responded.filter(|_| !answer.is_error());
        let is_right = answer.is_error() || answer.status == 202 && answer.body.is_empty();
        let what = format!(
            "{}{}",
            answer.status,
            if answer.body.is_empty() { "" } else { " with a body" }
        );
        let wrong = (!is_right && responded.is_none())
            .then(|| broken(&what, format!("A notification got {what}.")));
        self.record(Rule::Notifications, reply, responded);
        self.record(Rule::HttpNotification, reply, wrong);
    }

    /// Looks for leaks in all that refuses: an error, a tool's failure, or an HTTP error of any form.
    pub fn scan(&self, reply: &Reply) {
        let secrets = &self.target.secrets;
        let responses = reply.response.iter().chain(&reply.more).flat_map(Message::items);
        let errors: Vec<_> = responses.filter(|response| !response.is_success()).collect();
        let findings = match &reply.http {
            Some((request, answer))
                if answer.is_error() || reply.response.is_none() && !answer.body.is_empty() =>
            {
                shared::find_leaks(request, answer, secrets)
            }
            _ if errors.is_empty() => return,
            _ => errors
                .iter()
                .flat_map(|error| {
                    find_leaks(&Exchange::error(&*reply.sent, &*error.bytes), secrets)
                })
                .collect(),
        };
        self.record(Rule::Leaks, reply, findings);
    }

    pub(super) fn scan_notification(&self, notification: &Message, reply: &Reply) {
        if self.target.protocol != Protocol::Mcp
            || notification.get::<String>("/method").as_deref() != Some("notifications/message")
        {
            return;
        }
        let findings =
            find_leaks(&Exchange::error(&*reply.sent, &*notification.bytes), &self.target.secrets);
        let finding = |leak: Finding| {
            let what = leak.observed().trim_end_matches(" in the reply");
            let finding = broken(what, format!("A log message holds {what}."))
                .with_exchange(text(&reply.sent), notification.to_string());
            // A server for files has good reason to log a path.
            self.placed(if leak.is_warning() || what.starts_with("a path") {
                finding.warning()
            } else {
                finding
            })
        };
        self.target.keep(Rule::Logs, findings.into_iter().map(finding).collect::<Vec<_>>());
    }
}
