//! MCP's own rules, on any transport.

use std::sync::Arc;

use serde_json::{Value, json};
use wirefault_http::shared::broken;

use super::{
    FROM_THE_SDK, in_words, internal_for_wrong_parameters, unless_code, unless_status_and_code,
};
use crate::protocol::*;
use crate::rules::Rule;
use crate::session::{Outgoing, Reply, Session};
use crate::target::Target;

/// As the first request, in a session of its own.
pub fn unknown_version_at_opening(target: &Arc<Target>, is_modern: bool) -> Result<(), String> {
    let mut session = Session::connect(target, is_modern.then_some(JULY_2026))?;
    if is_modern {
        let request = of_unknown_version(session.request("server/discover", None));
        let reply = session.first_request(&request)?;
        session.judge_response(&request, &reply);
        judge_unsupported(&session, &reply, "an unknown revision");
        return Ok(());
    }
    let request = session.initialize_request(NO_SUCH_REVISION);
    let reply = session.first_request(&request)?;
    // The lifecycle's own example answers with an error, so only agreement is wrong.
    let finding = match &reply.response {
        Some(response)
            if response.get::<String>("/result/protocolVersion").as_deref()
                == Some(NO_SUCH_REVISION) =>
        {
            Some(broken(
                "agrees to an unknown revision",
                format!(
                    "`initialize` agrees to the revision {NO_SUCH_REVISION}, which does not exist."
                ),
            ))
        }
        None if !reply.status().is_some_and(|status| (400..500).contains(&status)) => Some(broken(
            "no response to an unknown revision",
            "`initialize` with an unknown revision gets no response.",
        )),
        _ => None,
    };
    session.record(Rule::UnknownVersion, &reply, finding);
    Ok(())
}

/// After a request with a known one, since each must be checked by itself.
pub fn unknown_version(session: &mut Session) -> Result<(), String> {
    if session.is_modern() {
        let request = of_unknown_version(session.harmless());
        let reply = refusal(session, &request)?;
        judge_unsupported(session, &reply, "an unknown revision after a known one");
    }
    Ok(())
}

fn of_unknown_version(mut request: Outgoing) -> Outgoing {
    request.body["params"]["_meta"][META_VERSION] = NO_SUCH_REVISION.into();
    request.invalid().with_header("mcp-protocol-version", Some(NO_SUCH_REVISION))
}

fn judge_unsupported(session: &Session, reply: &Reply, what: &str) {
    let supported = reply
        .response
        .as_ref()
        .and_then(|response| response.get::<Vec<String>>("/error/data/supported"));
    let unlisted = supported.is_none_or(|all| all.is_empty()).then(|| {
        broken("no `supported`", "The error -32022 lists no revisions in `data.supported`.")
    });
    let finding = unless_status_and_code(reply, 400, &[UNSUPPORTED_VERSION], what).or(unlisted);
    session.record(Rule::UnknownVersion, reply, finding);
}

/// Sends what must be refused with a certain error. An HTTP answer without one is for the caller to judge.
pub(super) fn refusal(session: &mut Session, request: &Outgoing) -> Result<Reply, String> {
    if !session.is_over_http() {
        return session.call(request);
    }
    let reply = session.attempt(request)?;
    if matches!(reply.status(), Some(401 | 403 | 429 | 502..=504)) {
        return Err(format!("a request got {}", reply.received()));
    }
    session.judge_response(request, &reply);
    Ok(reply)
}

/// A request without its revision may be a legacy one, so only the capabilities are left out.
pub fn required_meta(session: &mut Session) -> Result<(), String> {
    if session.is_modern() {
        let mut request = session.harmless().invalid();
        request.body["params"]["_meta"]
            .as_object_mut()
            .expect("it is modern")
            .remove(META_CAPABILITIES);
        let reply = refusal(session, &request)?;
        session.record(
            Rule::RequiredMeta,
            &reply,
            unless_status_and_code(
                &reply,
                400,
                &[INVALID_PARAMS],
                "a request without `clientCapabilities`",
            ),
        );
    }
    Ok(())
}

/// `None` if the server has not declared the capability.
fn ask(
    session: &mut Session,
    capability: &str,
    method: &str,
    params: Value,
    is_valid: bool,
) -> Result<Option<Reply>, String> {
    let request = Outgoing { is_valid, ..session.request(method, Some(params)) };
    session.has(capability).then(|| session.call(&request)).transpose()
}

pub fn unknown_tool(session: &mut Session) -> Result<(), String> {
    let calls = [
        (json!({"name": NO_SUCH_NAME, "arguments": {}}), "an unknown tool"),
        (json!({"arguments": {NO_SUCH_NAME: 1}}), "a call without a name"),
    ];
    for (params, what) in calls {
        let is_valid = params.get("name").is_some();
        let Some(reply) = ask(session, "tools", "tools/call", params, is_valid)? else { break };
        let class = reply.class();
        let is_result = reply.response.as_ref().is_some_and(|response| !response.is_error());
        let finding = is_result.then(|| {
            broken(
                format!("{class} for {what}"),
                format!("The answer to {what} is {}, and not an error.", in_words(&class)),
            )
        });
        session.record(Rule::UnknownTool, &reply, finding);
        if !is_valid && !is_result {
            // It also lacks its Mcp-Name, and may not be taken for a call at all.
            session.record(
                Rule::InvalidParams,
                &reply,
                internal_for_wrong_parameters(&reply).or_else(|| {
                    unless_code(&reply, &[INVALID_PARAMS, INVALID_REQUEST, HEADER_MISMATCH], what)
                }),
            );
        }
    }
    Ok(())
}

pub fn absent_resource(session: &mut Session) -> Result<(), String> {
    let params = json!({"uri": NO_SUCH_URI});
    let Some(reply) = ask(session, "resources", "resources/read", params, true)? else {
        return Ok(());
    };
    let finding = match reply.code() {
        _ if session.is_modern() => unless_code(&reply, &[INVALID_PARAMS], "an absent resource"),
        Some(RESOURCE_NOT_FOUND) => None,
        Some(code) => Some(
            broken(
                format!("{code} and not -32002"),
                format!("An absent resource gets the code {code}, and not -32002. No official SDK sends -32002."),
            )
            .warning(),
        ),
        None => unless_code(&reply, &[RESOURCE_NOT_FOUND], "an absent resource")
            .map(|finding| finding.warning()),
    };
    session.record(Rule::AbsentResource, &reply, finding);
    Ok(())
}

pub fn unknown_prompt(session: &mut Session) -> Result<(), String> {
    let Some(reply) = ask(session, "prompts", "prompts/get", json!({"name": NO_SUCH_NAME}), true)?
    else {
        return Ok(());
    };
    session.record(
        Rule::UnknownPrompt,
        &reply,
        unless_code(&reply, &[INVALID_PARAMS], "an unknown prompt"),
    );
    Ok(())
}

pub fn bad_cursor(session: &mut Session) -> Result<(), String> {
    for capability in ["tools", "prompts", "resources"] {
        let params = json!({"cursor": NO_SUCH_NAME});
        let Some(reply) = ask(session, capability, &format!("{capability}/list"), params, true)?
        else {
            continue;
        };
        let finding = match reply.is_success() {
            true => Some(broken(
                "the cursor is ignored",
                format!("A cursor that the server never gave is ignored.{FROM_THE_SDK}"),
            )),
            false => unless_code(&reply, &[INVALID_PARAMS], "a bad cursor"),
        };
        session.record(Rule::BadCursor, &reply, finding);
    }
    Ok(())
}

/// A valid level would change what other clients get, so none is sent.
pub fn bad_level(session: &mut Session) -> Result<(), String> {
    if !session.is_modern()
        && let Some(reply) =
            ask(session, "logging", "logging/setLevel", json!({"level": NO_SUCH_NAME}), false)?
    {
        session.record(
            Rule::BadLevel,
            &reply,
            unless_code(&reply, &[INVALID_PARAMS], "an unknown log level"),
        );
    }
    Ok(())
}

pub fn cancellation(session: &mut Session) -> Result<(), String> {
    if session.is_modern() && session.is_over_http() {
        return Ok(());
    }
    let finished = session.harmless();
    session.call(&finished)?;
    for id in [json!(NO_SUCH_NAME), finished.body["id"].clone()] {
        let reply = session.attempt(
            &session.notification("notifications/cancelled", Some(json!({"requestId": id}))),
        )?;
        session.judge_notified(&reply);
        let is_ignored =
            reply.status().is_none_or(|status| status < 500) && session.still_answers();
        let finding = (!is_ignored).then(|| {
            broken(
                "a failure",
                "The server fails on the cancellation of a request that is not in progress.",
            )
        });
        session.record(Rule::Cancellation, &reply, finding);
        if !is_ignored {
            break;
        }
    }
    Ok(())
}
