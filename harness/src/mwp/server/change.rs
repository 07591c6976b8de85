//! What sets a live case apart from one valid Command, for a failure's text.

use wirefault_core::check::trace::abridged;

use super::case::{ConnectionState, Send, Step, Variables};
use crate::mwp::faults::{Edit, in_words};

/// `steps` are those that have run, the failing one last.
pub(super) fn of_steps(steps: &[Step]) -> Option<String> {
    let all: Vec<_> = steps.iter().map(of_step).collect();
    (!all.is_empty()).then(|| abridged(all.join(", then ")))
}

fn of_step(step: &Step) -> String {
    match step {
        Step::Send(send) => of_send(send),
        Step::Frame(frame) => {
            let state = (frame.state() != ConnectionState::Subscribed)
                .then(|| format!(" on a connection that is {}", in_words(&frame.state())));
            let what =
                format!("a {} frame{}", in_words(&frame.frame_type), state.unwrap_or_default());
            with_details(what, &details(&frame.with, &frame.edits))
        }
        Step::Hello(hello) => {
            let key = hello.key.iter().map(|role| format!("signed with the {role} key"));
            let claim = hello.claim.iter().map(|role| format!("naming the {role} key"));
            let edits = details(&hello.with, &[&hello.init[..], &hello.response].concat());
            with_details("a handshake".into(), &key.chain(claim).chain(edits).collect::<Vec<_>>())
        }
        Step::Connect { .. } => "a new session".into(),
        Step::LoseReply { .. } => "a Command whose reply is lost".into(),
        Step::Listen { .. } => "another Agent's Command, watched on the fenced connection".into(),
        Step::Race { kind } => format!("a {} Command from two Agents at once", in_words(kind)),
        Step::Wait { .. } => "a wait".into(),
        Step::Control { request, .. } => format!("the hook is sent {}", in_words(request)),
    }
}

fn of_send(send: &Send) -> String {
    let (usual, mut all) =
        (Send::default(), details(&send.with, &send.all_edits().unwrap_or_default()));
    all.extend((send.role != usual.role).then(|| format!("from the {}", in_words(&send.role))));
    all.extend(send.on_fenced.then(|| "on the fenced connection".into()));
    all.extend(
        (send.extra_copies > 0).then(|| format!("{} copies at once", send.extra_copies as u16 + 1)),
    );
    all.extend(send.times.map(|times| format!("{times} times")));
    all.extend(send.until_refused.then(|| "until one is refused".into()));
    all.extend(send.after_guidance.then(|| "after `retryAfterMs`".into()));
    match &send.from {
        Some(_) => with_details("a retry".into(), &all),
        None if send.kind != usual.kind => {
            with_details(format!("a {} Command", in_words(&send.kind)), &all)
        }
        None if all.is_empty() => "a valid Command".into(),
        None => all.join("; "),
    }
}

fn details(variables: &Variables, edits: &[Edit]) -> Vec<String> {
    let variables = variables.iter().map(|(name, value)| format!("{name} = {value}"));
    variables.chain(edits.iter().map(Edit::to_string)).collect()
}

fn with_details(what: String, details: &[String]) -> String {
    if details.is_empty() { what } else { format!("{what} ({})", details.join("; ")) }
}
