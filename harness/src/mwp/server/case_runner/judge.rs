//! Compares what a step got with what it expects.

use std::time::{Duration, Instant};

use wirefault_core::Finding;
use wirefault_core::check::trace::readable;
use wirefault_core::support::deadline;

use super::{CaseRunner, Stop};
use crate::mwp::frames::{VERSION, integer};
use crate::mwp::oracle::Stage;
use crate::mwp::server::expect::{Expected, either, is_pressure};
use crate::mwp::server::frame_rules::lacks_guidance;
use crate::mwp::server::live_context::oracle_stage;
use crate::mwp::server::observation::{Answer, Observation, Request};

/// Long enough for a limit per minute.
const MOST_WAITING: Duration = Duration::from_secs(90);
const SLOW_SERVER_SCALE: u32 = 20;
/// An Organization's policy may give these to any valid Command.
const POLICY_CODES: [&str; 2] = ["APPROVAL_REQUIRED", "BUDGET_EXCEEDED"];
/// Those of RFC 6455 that can speak of invalid data: protocol error, unsupported, inconsistent, against policy.
const CLOSE_CODES: [u16; 4] = [1002, 1003, 1007, 1008];

pub(super) struct Grade {
    pub expect: Vec<Expected>,
    pub tolerate: Vec<Expected>,
    pub is_setup: bool,
    /// What the history shows to be wrong whatever the answer was: a short name and a sentence.
    pub also_wrong: Option<(&'static str, &'static str)>,
}

impl Grade {
    pub fn expecting(expect: &[Expected]) -> Self {
        Self { expect: expect.into(), tolerate: Vec::new(), is_setup: false, also_wrong: None }
    }

    /// Adds the answers that the specification allows for what `request` is, whichever case sent it.
    fn widen_for(&mut self, request: &Request) {
        // The WebSocket layer may refuse these before the server's own code sees them.
        if request.is_binary {
            self.expect.push(Expected::Closed(Some(1003)));
            self.tolerate.push(Expected::Closed(None));
        } else if str::from_utf8(&request.bytes).is_err() {
            // RFC 6455 wants the connection failed, and only recommends a Close frame.
            self.expect.extend(CLOSE_CODES.map(|code| Expected::Closed(Some(code))));
            self.tolerate.push(Expected::Closed(None));
        }
        if !self.expect.contains(&Expected::code("SCHEMA_VALIDATION_FAILED")) {
            return;
        }
        let frame = &request.value;
        // A message that is no known kind of frame also breaks the framing that section 19 speaks of.
        let is_known =
            |member: &str, names: &str| names.split(' ').any(|name| frame[member] == name);
        if !is_known("frameType", "HELLO SUBSCRIBE COMMAND EVENT ACK PING ERROR")
            || frame["frameType"] == "HELLO" && !is_known("phase", "client_init client_response")
        {
            self.expect.push(Expected::code("PROTOCOL_VIOLATION"));
        }
        let mut documents = [frame, &frame["command"]].into_iter().filter(|one| one.is_object());
        if documents.any(|document| document["protocolVersion"] != VERSION) {
            self.expect.push(Expected::code("UNSUPPORTED_VERSION"));
        }
    }
}

/// Waits out pressure that no step asked for.
#[derive(Default)]
pub(super) struct Patience(Duration);

impl Patience {
    /// True if `answer` was pressure and the request should be made again.
    pub fn waits_out(&mut self, answer: &Answer) -> Result<bool, String> {
        let error = match answer {
            Answer::Error(error) if is_pressure(error) => error,
            _ => return Ok(false),
        };
        let wait = Duration::from_millis(integer(&error["retryAfterMs"]).unwrap_or(1000).max(20));
        self.0 += wait.max(Duration::from_secs(1));
        if self.0 > MOST_WAITING {
            return Err(format!(
                "the server kept answering {}; raise its limits for the test",
                answer.name()
            ));
        }
        deadline::sleep(wait);
        Ok(true)
    }
}

impl CaseRunner<'_> {
    /// A case that the oracle reads otherwise is our mistake, or that of a user's vector, and never the server's.
    pub(super) fn agree_with_oracle(
        &self,
        request: &Request,
        stated: Option<Stage>,
        expect: &[Expected],
    ) -> Result<(), String> {
        let stage = oracle_stage(self.recorder.server, request);
        let allows =
            |code| expect.contains(&Expected::code(code)) || expect.contains(&Expected::Rejected);
        if stated.is_none_or(|stated| stated == stage) && stage.wire_code().is_none_or(allows) {
            return Ok(());
        }
        Err(format!(
            "a bug in this case or in wirefault, not in the server: it expects {}, and the oracle stops at `{stage}`",
            either(expect)
        ))
    }

    pub(super) fn grade(&mut self, seen: Observation, mut grade: Grade) -> Result<(), Stop> {
        let (answer, wanted) = (&seen.answer, either(&grade.expect));
        grade.widen_for(&seen.request);
        let meets =
            |allowed: &[Expected]| allowed.iter().any(|expected| expected.is_met_by(answer));
        let is_policy = answer.code().is_some_and(|code| POLICY_CODES.contains(&code))
            && grade.expect.contains(&Expected::Accepted);
        self.timeouts +=
            u32::from(seen.timed_out && !(seen.was_passed_over && seen.request.has_no_receipt()));
        if !meets(&grade.expect) && (grade.is_setup || is_policy) {
            let what = format!(
                "a valid {}",
                seen.request.value["command"]["kind"].as_str().unwrap_or("frame")
            );
            let reason = self.refusal_of(&what, &seen);
            return Err(if is_policy {
                Stop::Unproven(reason)
            } else {
                Stop::SetupRefused(reason)
            });
        }

        let wants_pressure = grade.expect.iter().any(Expected::is_pressure);
        if wants_pressure
            && matches!(answer, Answer::Accepted(_))
            && self.pressure.as_ref().is_some_and(|pressure| pressure.ends <= Instant::now())
        {
            self.pressure_scale = SLOW_SERVER_SCALE;
            return Err("the pressure may have ended before the Command arrived".to_owned().into());
        }
        let lacks_guidance = matches!(answer, Answer::Error(error) if wants_pressure && meets(&grade.expect) && lacks_guidance(error));
        let wrong = match grade.also_wrong {
            Some((name, summary)) => Some((name.into(), summary.into())),
            None if lacks_guidance => Some((
                "no retry guidance".into(),
                "It lacks `retryAfterMs`, or says that a retry is not safe.".into(),
            )),
            None if meets(&grade.expect) => None,
            None => Some((answer.name(), summary(answer, &wanted))),
        };
        let finding = wrong.map(|(observed, summary): (String, String)| {
            let finding = Finding::new(&self.recorder.case.name, summary, observed);
            let finding = Finding { changed: self.recorder.change(), ..finding }.with_evidence(
                readable(&self.recorder.shown(&seen.request)),
                received(&seen),
                wanted,
            );
            let finding = finding.traced(self.recorder.trace.lines()).saving(&*self.recorder.case);
            if grade.also_wrong.is_none() && meets(&grade.tolerate) {
                finding.warning()
            } else {
                finding
            }
        });
        if finding.is_some() && matches!(answer, Answer::TimedOut) {
            // Only later answers show that this one was skipped, rather than slow.
            self.prove_alive().map_err(|reason| format!("it timed out, and then {reason}"))?;
            if !seen.was_passed_over {
                return Err("it timed out".to_owned().into());
            }
        }

        let stays_on_course = finding.is_none()
            || answer.code().is_some() && !grade.expect.contains(&Expected::Accepted);
        self.result.tally.findings.extend(finding);
        if !grade.is_setup {
            self.result.tally.codes.extend(answer.code().map(String::from));
            self.result.observation = Some(seen);
        }
        if stays_on_course { Ok(()) } else { Err(Stop::Derailed) }
    }
}

fn summary(answer: &Answer, wanted: &str) -> String {
    match answer {
        Answer::Accepted(_) => format!("It was accepted; wanted {wanted}."),
        Answer::Error(_) => format!("It got {}; wanted {wanted}.", answer.name()),
        Answer::Closed(close) => match &close.our_objection {
            Some(objection) => {
                format!("The answer broke the WebSocket protocol ({objection}); wanted {wanted}.")
            }
            None => format!("The connection ended without an error; wanted {wanted}."),
        },
        Answer::Ignored | Answer::TimedOut => {
            format!("It got no answer, though later requests did; wanted {wanted}.")
        }
    }
}

fn received(seen: &Observation) -> String {
    let frames = seen.frames.iter().map(|frame| readable(&frame.bytes));
    let close = seen.close.iter().map(|close| {
        close.code.map_or("(closed without a Close frame)".into(), |code| {
            format!("(closed with {code} {})", close.reason)
        })
    });
    frames.chain(close).collect::<Vec<_>>().join(" ")
}
