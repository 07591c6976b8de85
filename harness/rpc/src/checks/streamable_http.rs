//! The rules of MCP's Streamable HTTP. The body of a refusal by status alone is not graded.

use serde_json::json;
use wirefault_core::{Finding, Tally};
use wirefault_http::shared::{altered, broken};

use super::mcp::refusal;
use super::unless_status_and_code;
use crate::protocol::*;
use crate::rules::Rule;
use crate::session::{Reply, SESSION_HEADER, Session};

/// Sends a harmless request as it is, and then with one header set or left out.
fn with_header(
    session: &mut Session,
    name: &str,
    value: Option<&str>,
) -> Result<(Reply, u16), String> {
    let plain = session.harmless();
    let control = session.attempt(&plain)?;
    if control.status() != Some(200) {
        return Err(format!("a plain request got {}", control.received()));
    }
    let request = session.harmless().with_header(name, value);
    let reply = session.attempt(&request)?;
    match reply.status().unwrap_or_default() {
        429 | 502..=504 => Err(format!("a request got {}", reply.received())),
        status => Ok((reply, status)),
    }
}

fn unless_status(status: u16, wanted: u16, what: &str) -> Option<Finding> {
    (status != wanted).then(|| {
        broken(
            format!("{status} for {what}"),
            format!("The status for {what} is {status}, and not {wanted}."),
        )
    })
}

pub fn notification(session: &mut Session) -> Result<(), String> {
    let reply =
        session.attempt(&session.notification(&format!("notifications/{NO_SUCH_NAME}"), None))?;
    session.judge_notified(&reply);
    Ok(())
}

pub fn origin(session: &mut Session) -> Result<(), String> {
    let (reply, status) = with_header(session, "origin", Some("http://wirefault.invalid"))?;
    let finding = match status {
        200..300 => Some(
            broken("a foreign Origin is accepted", "A request from a foreign Origin is served.")
                .warning(),
        ),
        _ if session.revision >= Some(NOVEMBER_2025) => {
            unless_status(status, 403, "a foreign Origin")
        }
        _ => None,
    };
    session.record(Rule::HttpOrigin, &reply, finding);
    Ok(())
}

pub fn version_header(session: &mut Session) -> Result<(), String> {
    if session.revision >= Some(JUNE_2025) {
        let (reply, status) = with_header(session, "mcp-protocol-version", Some(NO_SUCH_REVISION))?;
        session.record(
            Rule::HttpVersion,
            &reply,
            unless_status(status, 400, "an unsupported MCP-Protocol-Version"),
        );
    }
    Ok(())
}

pub fn unknown_method(session: &mut Session) -> Result<(), String> {
    if session.is_modern() {
        let request = session.request(NO_SUCH_NAME, None);
        let reply = refusal(session, &request)?;
        session.record(
            Rule::HttpUnknownMethod,
            &reply,
            unless_status_and_code(&reply, 404, &[METHOD_NOT_FOUND], "an unknown method"),
        );
    }
    Ok(())
}

pub fn mirrored_headers(session: &mut Session) -> Result<(), String> {
    if !session.is_modern() {
        return Ok(());
    }
    let mut requests = vec![
        ("a missing Mcp-Method", session.harmless().with_header("mcp-method", None)),
        ("another Mcp-Method", session.harmless().with_header("mcp-method", Some(NO_SUCH_NAME))),
    ];
    let named = json!({"name": NO_SUCH_NAME, "arguments": {}});
    for (capability, method, params) in [
        ("tools", "tools/call", named.clone()),
        ("prompts", "prompts/get", named),
        ("resources", "resources/read", json!({"uri": NO_SUCH_URI})),
    ] {
        if !session.has(capability) {
            continue;
        }
        let mut call = || session.request(method, Some(params.clone()));
        requests.push(("a missing Mcp-Name", call().with_header("mcp-name", None)));
        requests.push((
            "another Mcp-Name",
            call().with_header("mcp-name", Some(&format!("{NO_SUCH_NAME}_2"))),
        ));
    }
    for (what, request) in requests {
        let reply = refusal(session, &request.invalid())?;
        let finding = unless_status_and_code(&reply, 400, &[HEADER_MISMATCH], what);
        session.record(Rule::HttpHeaders, &reply, finding);
    }
    Ok(())
}

pub fn token(session: &mut Session) -> Result<(), String> {
    let request = session.http_request("POST");
    let header = request.header("authorization").and_then(|value| value.split_once(' '));
    let Some((_, token)) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
    else {
        return Ok(());
    };
    if with_header(session, "authorization", None)?.1 >= 400 || opening_needs_token(session)? {
        let (reply, status) =
            with_header(session, "authorization", Some(&format!("Bearer {}", altered(token))))?;
        session.record(Rule::HttpToken, &reply, unless_status(status, 401, "a wrong token"));
    }
    Ok(())
}

/// A server may ask for the token only at the start, and take the session for it from then on.
fn opening_needs_token(session: &Session) -> Result<bool, String> {
    let Some(revision) = session.revision.filter(|_| !session.is_modern()) else {
        return Ok(false);
    };
    let mut fresh = Session::connect(&session.target, None)?;
    let request = fresh.initialize_request(revision).with_header("authorization", None);
    Ok(matches!(fresh.first_request(&request)?.status(), Some(401 | 403)))
}

pub fn get(session: &mut Session) -> Result<(), String> {
    if session.is_modern() {
        return Ok(());
    }
    let request = session.http_request("GET");
    let Ok(answer) = session.send_http(&request, 0) else {
        session.check_is_usable()?;
        // A server may hold a stream's headers back until it has an event.
        session.target.remark(
            Rule::HttpGet,
            Tally::ruled_out("the GET stayed open without headers, as a stream with no event may"),
        );
        return Ok(());
    };
    let is_stream =
        answer.is_success() && answer.media_type().as_deref() == Some("text/event-stream");
    let status = answer.status;
    let finding = (!is_stream && status != 405).then(|| {
        broken(format!("{status} for GET"), format!("A GET gets {status} and no event stream."))
    });
    let reply = Reply { sent: b"GET".into(), http: Some((request, answer)), ..Reply::default() };
    if matches!(status, 401 | 403 | 429) {
        return Err(format!("a GET got {}", reply.received()));
    }
    session.scan(&reply);
    session.record(Rule::HttpGet, &reply, finding);
    Ok(())
}

/// It ends the session.
pub fn session_id(session: &mut Session) -> Result<(), String> {
    if session.id.is_none() {
        return Ok(());
    }
    let (reply, status) = with_header(session, SESSION_HEADER, None)?;
    // A server may give a session and still serve those who do not use it.
    let finding = unless_status(status, 400, "a missing session").filter(|_| status >= 300);
    session.record(Rule::HttpSession, &reply, finding.map(Finding::warning));
    match session.delete().transpose()?.and_then(|deleted| deleted.status()) {
        Some(200..300) => {
            let request = session.harmless();
            let reply = session.attempt(&request)?;
            session.record(
                Rule::HttpSession,
                &reply,
                unless_status(reply.status().unwrap_or_default(), 404, "a session that has ended"),
            );
        }
        _ => session.target.remark(
            Rule::HttpSession,
            Tally::note(
                "the server does not let a client end its session, so no ended one was tried",
            ),
        ),
    }
    (session.id, session.ended) = (None, Some("it was deleted".into()));
    Ok(())
}
