//! Tells a server's limit on message size, which MWP leaves open, from a wrong answer to a long value.

use wirefault_core::Tally;

use super::{CaseResult, CaseRunner};
use crate::mwp::faults::{Edit, Target};
use crate::mwp::frames::text;
use crate::mwp::server::case::{Case, Frame, FrameType, Send, Step};
use crate::mwp::server::expect::Expected;
use crate::mwp::server::observation::{Answer, Observation};

/// Ordinary Commands come close to this, so no server that works can have a lower limit.
const SMALLEST_LIMIT: usize = 4 << 10;

impl CaseRunner<'_> {
    /// Rules a failed case out if a valid message of its size gets the same answer.
    pub(super) fn allow_for_size_limit(&mut self, result: CaseResult) -> CaseResult {
        let may_be_limit = |seen: &&Observation| {
            !result.tally.findings.is_empty()
                && seen.request.bytes.len() > SMALLEST_LIMIT
                && !matches!(seen.answer, Answer::Accepted(_) | Answer::Ignored)
        };
        let Some(seen) = result.observation.as_ref().filter(may_be_limit) else { return result };
        self.links.clear();
        let valid = self.attempt(&valid_and_as_long(seen));
        if valid.observation.is_none_or(|valid| valid.answer.name() != seen.answer.name()) {
            return result;
        }
        let reason = "the server limits the size of messages, so some long values were not judged";
        let tally = Tally { ruled_out: Some(reason.into()), ..Tally::default() };
        CaseResult { tally, ..CaseResult::default() }
    }
}

/// A Command is lengthened by its content, since the limit may be on that and not on the frame.
fn valid_and_as_long(seen: &Observation) -> Case {
    let size = seen.request.bytes.len();
    let step = match text(&seen.request.value["frameType"]) {
        "COMMAND" => {
            let data = "a".repeat(size);
            let edits = vec![Edit::Set {
                on: Target::Content,
                path: "/extensions/urn:wirefault:probe".into(),
                value: format!(r#"{{"version":"1.0.0","critical":false,"data":"{data}"}}"#),
            }];
            Step::Send(Send { edits, ..Send::valid() })
        }
        other => {
            let before_hello = other == "HELLO";
            Step::Frame(Frame {
                before_hello,
                edits: vec![Edit::Append { on: Target::Frame, value: " ".repeat(size) }],
                expect: vec![Expected::Accepted],
                ..Frame::of(if before_hello { FrameType::ClientInit } else { FrameType::Ping })
            })
        }
    };
    Case::with_steps("valid-and-as-long", vec![step])
}
