//! Input that is not a request, and batches. None of it names a real method.
//!
//! On stdio each gets a process of its own, which it may end. Those that are still owed a response
//! wait side by side, so that a run waits out one timeout and not one for each.

use std::sync::Arc;
use std::time::Instant;

use serde_json::json;
use wirefault_http::shared::broken;

use super::{FROM_THE_SDK, unless_code};
use crate::message::{Kind, Message};
use crate::protocol::*;
use crate::rules::Rule;
use crate::session::{Outgoing, Reply, Session};
use crate::target::Target;

const MOST_WAITING: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    /// One error, with the first of these codes or another that the input allows.
    Error(&'static [i64]),
    /// So many responses to a batch.
    Responses(usize),
}

pub struct Input {
    what: &'static str,
    /// `M` stands for a method that does not exist, and `~` for a byte that is not UTF-8.
    text: &'static str,
    pub expected: Expected,
    /// Whether JSON-RPC says MUST of its response. It does so only for what starts as a batch.
    is_explicit: bool,
}

/// The ID of each that has one.
const ID: i64 = 7;
const NOT_JSON: Expected = Expected::Error(&[PARSE_ERROR]);
const NO_REQUEST: Expected =
    Expected::Error(&[INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, HEADER_MISMATCH]);

#[rustfmt::skip]
const ALWAYS: [Input; 5] = [
    Input { what: "malformed JSON that starts as a batch", text: r#"[{"jsonrpc":"2.0","method":M},{"jsonrpc"]"#, expected: NOT_JSON, is_explicit: true },
    Input { what: "malformed JSON", text: r#"{"jsonrpc":"2.0","method":M,"params":}"#, expected: NOT_JSON, is_explicit: false },
    Input { what: "bytes that are not UTF-8", text: r#"{"jsonrpc":"2.0","id":7,"method":M,"params":{"a":"~"}}"#,
        expected: Expected::Error(&[PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS]), is_explicit: false },
    Input { what: "JSON that is no request", text: r#"{"jsonrpc":"2.0","id":7,"method":1}"#, expected: NO_REQUEST, is_explicit: false },
    Input { what: "JSON that is no request", text: "null", expected: NO_REQUEST, is_explicit: false },
];

#[rustfmt::skip]
const WITH_BATCHES: [Input; 3] = [
    Input { what: "an empty batch", text: "[]", expected: Expected::Error(&[INVALID_REQUEST]), is_explicit: true },
    Input { what: "a batch of two requests and a notification", expected: Expected::Responses(2), is_explicit: false,
        text: r#"[{"jsonrpc":"2.0","id":7,"method":M},{"jsonrpc":"2.0","method":M},{"jsonrpc":"2.0","id":"8","method":M}]"# },
    Input { what: "a batch of notifications", text: r#"[{"jsonrpc":"2.0","method":M}]"#, expected: Expected::Responses(0), is_explicit: false },
];

#[rustfmt::skip]
const PLAIN: [Input; 3] = [
    Input { what: "a batch of two numbers", text: "[1,2]", expected: Expected::Responses(2), is_explicit: false },
    Input { what: "JSON that is no request", text: r#"{"jsonrpc":"2.0","method":1,"params":"a"}"#, expected: NO_REQUEST, is_explicit: false },
    Input { what: "JSON that is no request", text: r#"{"jsonrpc":"2.0","id":7,"method":M,"params":"a"}"#, expected: NO_REQUEST, is_explicit: false },
];

/// The legacy revisions differ here only in batches, so the newest of them stands for all.
pub fn inputs(
    revision: Option<Revision>,
    is_newest_of_its_era: bool,
) -> impl Iterator<Item = &'static Input> {
    let always = ALWAYS.iter().filter(move |_| is_newest_of_its_era);
    let batches =
        WITH_BATCHES.iter().filter(move |_| revision.is_none_or(|revision| revision == MARCH_2025));
    always.chain(batches).chain(PLAIN.iter().filter(move |_| revision.is_none()))
}

impl Input {
    fn message(&self, session: &Session) -> Outgoing {
        let text = self.text.replace('M', &json!(NO_SUCH_NAME).to_string());
        let raw = text.bytes().map(|byte| if byte == b'~' { 0xff } else { byte }).collect();
        let mut message =
            Outgoing { raw: Some(raw), ..session.notification(NO_SUCH_NAME, None).invalid() };
        if self.text.contains(r#""id""#) {
            message.body["id"] = ID.into();
        }
        message
    }

    /// The check that it is sent for.
    pub fn rule(&self) -> Rule {
        if matches!(self.expected, Expected::Error(_)) {
            Rule::MalformedAnswered
        } else {
            Rule::Batches
        }
    }
}

/// An input that has been sent on stdio.
struct Sent {
    input: &'static Input,
    session: Session,
    reply: Reply,
    /// The ID of the request that was sent after it, until that is answered.
    later: Option<String>,
    deadline: Instant,
}

pub fn run(target: &Arc<Target>, inputs: Vec<(Option<Revision>, &'static Input)>) {
    let mut waiting = Vec::<Sent>::new();
    let mut is_alone = false;
    for (revision, input) in inputs {
        target.sending_for(input.rule());
        let mut opened = Session::open(target, revision);
        // A server that holds a port or a lock cannot run twice at once.
        if opened.is_err() && !waiting.is_empty() {
            is_alone = true;
            waiting.drain(..).for_each(Sent::settle);
            opened = Session::open(target, revision);
        }
        match opened.map_err(|cause| cause.to_string()).and_then(|session| send(session, input)) {
            Ok(sent) => waiting.extend(sent),
            Err(reason) => target.remark(input.rule(), wirefault_core::Tally::unproven(reason)),
        }
        if is_alone || waiting.len() == MOST_WAITING {
            waiting.drain(..).for_each(Sent::settle);
        }
    }
    waiting.into_iter().for_each(Sent::settle);
}

/// `Some` if it is still owed a response.
fn send(mut session: Session, input: &'static Input) -> Result<Option<Sent>, String> {
    session.confirm_it_answers()?;
    let message = input.message(&session);
    if session.is_over_http() {
        let reply = session.attempt(&message)?;
        let survives = session.still_answers();
        judge(&session, input, &reply, survives);
        return Ok(None);
    }
    let later = session.harmless();
    [&message, &later].iter().for_each(|message| session.write(&message.bytes()));
    let (reply, deadline) = (
        Reply { sent: message.bytes(), ..Reply::default() },
        Instant::now() + session.target.timeout,
    );
    let mut sent =
        Sent { input, session, reply, later: Some(later.body["id"].to_string()), deadline };
    sent.read_while(|sent| sent.later.is_some())?;
    if sent.is_owed() && sent.session.ended.is_none() {
        return Ok(Some(sent));
    }
    sent.settle();
    Ok(None)
}

impl Sent {
    fn is_owed(&self) -> bool {
        let Reply { response, more, .. } = &self.reply;
        match (self.input.expected, response) {
            (Expected::Responses(0), _) => false,
            (Expected::Responses(count), Some(first)) => {
                first.kind == Kind::Response && !first.has_no_id() && more.len() + 1 < count
            }
            (_, response) => response.is_none(),
        }
    }

    fn read_while(&mut self, goes_on: fn(&Self) -> bool) -> Result<(), String> {
        while goes_on(self) && self.reply.more.len() < MOST_WAITING {
            // One that has waited behind others still gets the moment that it takes to read a line.
            let deadline = self.deadline.max(Instant::now() + std::time::Duration::from_millis(20));
            let Some(response) = self.session.next_response(deadline, &mut self.reply)? else {
                break;
            };
            self.take(response);
        }
        Ok(())
    }

    fn take(&mut self, response: Message) {
        if response.id.is_some() && response.id == self.later {
            self.later = None;
        } else if self.reply.response.is_some() {
            self.reply.more.push(response);
        } else {
            self.reply.response = Some(response);
        }
    }

    fn settle(mut self) {
        self.session.target.sending_for(self.input.rule());
        let mut outcome = self.read_while(Self::is_owed);
        if outcome.is_ok() && self.input.expected == Expected::Responses(0) {
            outcome = self
                .session
                .finish()
                .map(|late| late.into_iter().for_each(|response| self.take(response)));
        }
        // A server that mangles IDs has answered the later request too.
        if self.later.is_some() && self.reply.more.pop().is_some() {
            self.later = None;
        }
        self.session.scan(&self.reply);
        match outcome {
            Ok(()) => judge(&self.session, self.input, &self.reply, self.later.is_none()),
            Err(reason) => self
                .session
                .target
                .remark(self.input.rule(), wirefault_core::Tally::unproven(reason)),
        }
    }
}

fn judge(session: &Session, input: &Input, reply: &Reply, survives: bool) {
    let (what, is_mcp) = (input.what, session.target.protocol == Protocol::Mcp);
    if matches!(reply.status(), Some(401 | 403 | 429)) {
        return session.target.remark(
            input.rule(),
            wirefault_core::Tally::unproven(format!("{what} got {}", reply.received())),
        );
    }
    let stops = (!survives)
        .then(|| broken("the server stops", format!("After {what}, the server answers no more.")));
    session.record(Rule::Survives, reply, stops);
    // Every official SDK drops a line that it cannot read.
    let is_unreadable = input.expected == NOT_JSON || input.text.starts_with('[');
    let origin = if is_mcp && is_unreadable && survives && !session.is_over_http() {
        FROM_THE_SDK
    } else {
        ""
    };
    let codes = match input.expected {
        Expected::Error(codes) => codes,
        Expected::Responses(count) => return judge_batch(session, input, reply, count, origin),
    };
    let finding = match &reply.response {
        // Where a warning is all that it can be, one serves for every input.
        None if is_mcp || !input.is_explicit => Some(
            broken("no response", format!("There is no JSON-RPC response to {what}.{origin}"))
                .warning(),
        ),
        None => Some(broken(
            format!("no response to {what}"),
            format!("There is no JSON-RPC response to {what}."),
        )),
        Some(response) if response.kind == Kind::Batch && response.items().is_empty() => {
            Some(broken("an empty array", format!("The answer to {what} is an empty array.")))
        }
        Some(response) if response.kind == Kind::Batch => Some(broken(
            "an array",
            format!("The answer to {what} is an array, and not one response."),
        )),
        Some(_) => {
            session.judge_response(&input.message(session), reply);
            session.record(Rule::MalformedCode, reply, unless_code(reply, codes, what));
            None
        }
    };
    session.record(Rule::MalformedAnswered, reply, finding);
}

fn judge_batch(session: &Session, input: &Input, reply: &Reply, count: usize, origin: &str) {
    let all: Vec<_> = reply.response.iter().chain(&reply.more).collect();
    let responses: Vec<_> = all.iter().flat_map(|message| message.items()).collect();
    responses.iter().for_each(|response| session.judge_form(response, reply));
    let is_asked = |response: &&Message| {
        response.has_no_id()
            || [ID.to_string(), r#""8""#.into()].iter().any(|id| response.id.as_ref() == Some(id))
    };
    let invented = responses.iter().find(|response| !is_asked(response));
    session.record(
        Rule::Id,
        reply,
        invented.map(|_| {
            broken("another ID", "A response has an ID that is not its request's, and not null.")
        }),
    );
    // A server without batches refuses the whole with one error.
    let is_refused = matches!(all[..], [only] if only.kind == Kind::Response && (only.has_no_id() || only.is_error() && invented.is_some()));
    // Streamable HTTP lets a server answer notifications that it cannot accept with an error status.
    let may_refuse = count == 0
        && session.target.protocol == Protocol::Mcp
        && reply.status().is_some_and(|status| status >= 400);
    let finding = match responses.len() {
        _ if may_refuse => None,
        0 if !all.is_empty() => Some(broken(
            "an empty array",
            format!("The answer to {} is an empty array.", input.what),
        )),
        0 if count > 0 => Some(
            broken(
                format!("no response to {}", input.what),
                format!("There is no JSON-RPC response to {}.{origin}", input.what),
            )
            .warning(),
        ),
        _ if is_refused => Some(
            broken(
                format!("one error for {}", input.what),
                format!("There is one error for {} as a whole.", input.what),
            )
            .warning(),
        ),
        got if got < count => Some(
            broken("a response is missing", format!("There is {got} response to {}.", input.what))
                .warning(),
        ),
        got if got > count => {
            session.record(
                Rule::Notifications,
                reply,
                [broken("a response in a batch", "A notification in a batch got a response.")],
            );
            None
        }
        _ => None,
    };
    session.record(Rule::Batches, reply, finding);
}
