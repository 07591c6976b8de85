//! What RFC 9110 and RFC 6750 ask of an error's headers.

use std::sync::LazyLock;

use regex::Regex;
use wirefault_core::Finding;

use super::challenge::{self, Challenge};
use super::{Judged, Rule, Seen, broken};
use crate::wire::{Answer, json};

pub(super) fn judge(seen: &Seen, judged: &mut Judged) {
    let Seen { contract, request, answer, .. } = seen;
    if answer.status == 401 {
        let finding =
            match answer.header("www-authenticate").map(|header| challenge::parse(&header)) {
                Some(Some(_)) => None,
                Some(None) => Some(broken(
                    "a malformed challenge",
                    "A 401's WWW-Authenticate holds no well-formed challenge.",
                )),
                None => Some(broken("no challenge", "A 401 has no WWW-Authenticate header.")),
            };
        judged.add(Rule::Challenge, finding);
    }
    if let Some(bearer) = bearer_challenge(answer).filter(|_| contract.has_bearer_pack) {
        judged.add(Rule::BearerChallenge, bearer_syntax(&bearer));
    }
    if answer.status == 405 {
        let finding = match allowed_methods(answer) {
            _ if answer.header("allow").is_none() => {
                Some(broken("no Allow", "A 405 has no Allow header."))
            }
            None => Some(broken("a malformed Allow", "A 405's Allow is not a list of methods.")),
            Some(_) => None,
        };
        judged.add(Rule::Allow, finding);
    }
    if answer.header("retry-after").is_some() {
        let summary = "Retry-After is neither whole seconds nor an HTTP date.";
        let finding =
            answer.retry_after().is_none().then(|| broken("a malformed Retry-After", summary));
        judged.add(Rule::RetryAfter, finding);
    }
    if !answer.body.is_empty() && request.method != "HEAD" {
        judged.add(Rule::ContentType, content_type(answer));
    }
}

/// `None` if there is no `Allow`, or a malformed one.
pub fn allowed_methods(answer: &Answer) -> Option<Vec<String>> {
    static METHOD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("^{}$", challenge::TOKEN)).expect("valid"));
    let header = answer.header("allow")?;
    let methods = header.split(',').map(str::trim).filter(|method| !method.is_empty());
    methods.map(|method| METHOD.is_match(method).then(|| method.into())).collect()
}

fn content_type(answer: &Answer) -> Option<Finding> {
    let is_json = json::parse(&answer.body).is_some();
    let is_object = is_json && answer.body.trim_ascii_start().starts_with(b"{");
    match answer.media_type() {
        None => Some(broken("no Content-Type", "An error has a body and no Content-Type.")),
        Some(name) if name.ends_with("json") && !is_json => Some(broken(
            "not JSON, sent as JSON",
            "An error's Content-Type says JSON, and its body is not.",
        )),
        Some(name) if name == "text/html" && is_object => {
            Some(broken("JSON, sent as HTML", "An error is JSON, and its Content-Type says HTML."))
        }
        Some(_) => None,
    }
}

fn bearer_challenge(answer: &Answer) -> Option<Challenge> {
    let challenges = challenge::parse(&answer.header("www-authenticate")?)?;
    challenges.into_iter().find(|challenge| challenge.scheme == "bearer")
}

fn bearer_syntax(bearer: &Challenge) -> Vec<Finding> {
    let mut findings = Vec::new();
    if bearer.parameters.is_empty() {
        let summary =
            r#"The Bearer challenge has no parameter; it needs at least one, such as realm="api"."#;
        findings.push(broken("no parameter", summary));
    }
    for name in ["realm", "scope", "error", "error_description", "error_uri"] {
        if bearer.parameters.iter().filter(|(own, _)| own == name).count() > 1 {
            findings.push(broken(
                format!("`{name}` twice"),
                format!("The Bearer challenge has `{name}` more than once."),
            ));
        }
        let is_allowed =
            |c: char| c.is_ascii_graphic() && c != '\\' || c == ' ' && name != "error_uri";
        if name != "realm" && bearer.get(name).is_some_and(|value| !value.chars().all(is_allowed)) {
            let summary = format!(
                "The Bearer challenge's `{name}` holds a character that is not allowed there."
            );
            findings.push(broken(format!("a forbidden character in `{name}`"), summary));
        }
    }
    findings
}

/// The rules for a request that had no token, or a wrong one that is well formed.
pub fn bearer_on_refusal(answer: &Answer, had_token: bool, judged: &mut Judged) {
    let Some(bearer) = bearer_challenge(answer) else {
        // A 401 with no challenge at all breaks RFC 9110's rule, which is the same cause.
        let has_another = answer
            .header("www-authenticate")
            .and_then(|header| challenge::parse(&header))
            .is_some();
        if answer.status != 401 || has_another {
            let summary = "A request without a valid token is refused without a Bearer challenge.";
            judged.add(
                Rule::BearerChallenge,
                [broken(format!("{} without a Bearer challenge", answer.status), summary)],
            );
        }
        return;
    };
    let finding = match (had_token, bearer.get("error")) {
        (false, Some(_)) => Some(broken(
            "an error without a token",
            "The challenge has an `error`, though the request had no token.",
        )),
        (true, error) if error != Some("invalid_token") || answer.status != 401 => Some(broken(
            "not invalid_token",
            r#"A wrong token does not get 401 with error="invalid_token"."#,
        )),
        _ => None,
    };
    judged.add(Rule::BearerError, finding);
}
