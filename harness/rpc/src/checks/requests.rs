//! Valid requests and notifications, under both protocols.

use serde_json::json;
use wirefault_http::shared::broken;

use super::unless_code;
use crate::protocol::{METHOD_NOT_FOUND, NO_SUCH_NAME};
use crate::rules::Rule;
use crate::session::{Reply, Session};

/// Those that a careless server takes for no ID, or for one of another type.
pub fn ids(session: &mut Session) -> Result<(), String> {
    let ids = [
        json!("a"),
        json!("7"),
        json!(0),
        json!(""),
        json!(-1),
        json!(4_294_967_296u64),
        json!("é \"\\😀"),
    ];
    for id in ids {
        let mut request = session.harmless();
        request.body["id"] = id;
        // A missing response is a finding by itself.
        if session.call(&request).is_err()
            && session
                .target
                .findings
                .tally(&Rule::Answered.id(session.target.protocol))
                .findings_mut()
                .is_empty()
        {
            return Err(format!("a request with the ID {} got no response", request.body["id"]));
        }
    }
    Ok(())
}

pub fn unknown_method(session: &mut Session) -> Result<(), String> {
    for params in [None, Some(json!({}))] {
        let request = session.request(NO_SUCH_NAME, params);
        let reply = session.call(&request)?;
        // There, the same rule is a MUST with a check of its own.
        let is_stricter = session.is_modern() && session.is_over_http();
        session.record(
            Rule::UnknownMethod,
            &reply,
            unless_code(&reply, &[METHOD_NOT_FOUND], "an unknown method").filter(|_| !is_stricter),
        );
    }
    Ok(())
}

/// It ends the session on stdio, where only the end of the stream shows that no response is coming.
pub fn notifications(session: &mut Session) -> Result<(), String> {
    session.confirm_it_answers()?;
    let mut last = Reply::default();
    for (method, params) in
        [(NO_SUCH_NAME.into(), Some(json!({}))), (format!("notifications/{NO_SUCH_NAME}"), None)]
    {
        last = session.attempt(&session.notification(&method, params))?;
        session.judge_notified(&last);
    }
    if session.is_over_http() {
        return Ok(());
    }
    if !session.still_answers() {
        session.target.notes().gone.clone().map_or(Ok(()), Err)?;
        let finding = broken(
            "no response after a notification",
            "After a notification of an unknown method, a request gets no response.",
        );
        session.record(Rule::Answered, &last, [finding]);
    }
    session.finish()?.iter().for_each(|late| session.judge_stray(late));
    session.record(Rule::Notifications, &last, None);
    Ok(())
}
