//! The reference Tenon client: a caller that recovers from everything that it may.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::Error;

use super::task::{Kind, Task};
use crate::clients::client_run::{ReportedOutcome, act_as_client};
use crate::common::reference::{Defect, Quirks, Reference, ServeOptions, defect};
use crate::tenon::wire::codes::{CURSOR_INVALIDATED, DEADLINE_EXCEEDED, USER_CANCELLED};
use crate::tenon::wire::{self, LONGEST_LINE};
use crate::transport::unix::Connection;

pub(super) const REFERENCE: Reference = Reference { serve, defects: DEFECTS, variants: VARIANTS };

#[rustfmt::skip]
const DEFECTS: &[Defect] = &[
    defect("empty-result-is-failure", &["tenon-client/send/accepted"], "Takes an empty result for a failure."),
    defect("ignores-ok", &["tenon-client/send/refused"], "Takes any reply for a success."),
    defect("unknown-code-is-success", &["tenon-client/send/refused"], "Fails only on the codes of the app itself."),
    defect("silence-is-success", &["tenon-client/send/no-reply"], "Takes the absence of an error for a success."),
    defect("crashes-on-silence", &["tenon-client/send/no-reply"], "Panics on an empty reply."),
    defect("resends-on-silence", &["tenon-client/send/no-reply"], "Sends a write again when no reply comes."),
    defect("reads-once", &["tenon-client/send/split-reply"], "Takes what one read gives for the whole reply, and panics if it is not."),
    defect("ignores-outcome", &["tenon-client/send/outcome-unknown"], "Sends a write again although it may have run."),
    defect("unknown-outcome-is-success", &["tenon-client/send/outcome-unknown"], "Takes a write that may have run for one that did."),
    defect("overloaded-is-queued", &["tenon-client/busy/overloaded"], "Takes tenon.overloaded to mean that its call will run later."),
    defect("jitters", &["tenon-client/busy/jitter"], "Waits for 50% to 150% of the delay."),
    defect("retries-cancelled", &["tenon-client/cancelled/not-retried"], "Asks again when a person declines."),
    defect("cancelled-is-failure", &["tenon-client/cancelled/not-retried"], "Reports a person's decision as an error."),
    defect("ignores-met", &["tenon-client/wait/met"], "Checks `ok` and not `met`."),
    defect("not-met-is-failure", &["tenon-client/wait/met"], "Reports `met: false` as an error."),
    defect("deadline-is-not-met", &["tenon-client/wait/met"], "Reports a missed deadline as a wait that ran out."),
    defect("raises-timeout", &["tenon-client/confirmation/expired"], "Doubles the timeout after an expired confirmation."),
    defect("drops-timeout", &["tenon-client/confirmation/expired"], "Retries an expired confirmation without its timeout."),
    defect("first-page-only", &["tenon-client/cursor/walk"], "Does not follow `nextCursor`."),
    defect("last-retry-is-success", &["tenon-client/busy/unending"], "Falls out of its retry loop into success."),
    defect("ignores-retry-after", &["tenon-client/busy/with-delay", "tenon-client/busy/overloaded"], "Uses its own short delay whatever the error says."),
    defect("reads-long-delay-name", &["tenon-client/busy/overloaded"], "Reads only `retryAfterMilliseconds`, which the app never sends."),
    defect("no-default-delay", &["tenon-client/busy/without-delay"], "Takes a missing delay for zero, and spins."),
    defect("crashes-without-delay", &["tenon-client/busy/without-delay"], "Panics on a `busy` that gives no delay."),
    defect("keeps-cursor", &["tenon-client/cursor/invalidated"], "Retries an invalidated cursor."),
    defect("keeps-old-pages", &["tenon-client/cursor/invalidated"], "Restarts a walk and keeps the pages that it had."),
    defect("invalidated-ends-walk", &["tenon-client/cursor/invalidated"], "Takes an invalidated cursor for the last page."),
];

const VARIANTS: &[(&str, &str)] = &[
    ("gives-up", "Never retries and never restarts a walk."),
    ("jitters-upward", "Waits for 100% to 150% of the delay."),
    ("never-gives-up", "Retries for as long as the control plane is busy."),
    ("discovers", "Pings, lists and describes before it sends."),
    (
        "asks-again",
        "Repeats an unmet wait and an expired confirmation once, with the same timeout.",
    ),
];

const MOST_RETRIES: u32 = 6;
const FIRST_BACKOFF_MS: u64 = 50;
const PATIENCE: Duration = Duration::from_secs(60);

fn serve(options: &ServeOptions) -> Result<(), Error> {
    let quirks = Quirks::new(options);
    act_as_client(|task: Task| {
        let params = json!(task.params);
        let mut caller = Caller { task, quirks, params, items: Vec::new(), retries: 0 };
        let reported_outcome = caller.perform();
        let is_walked =
            caller.task.kind == Kind::Walk && reported_outcome == ReportedOutcome::Succeeded;
        (reported_outcome, is_walked.then_some(caller.items))
    })
}

struct Caller {
    task: Task,
    quirks: Quirks,
    /// Those of the next `intent.send`.
    params: Value,
    items: Vec<String>,
    retries: u32,
}

impl Caller {
    fn has(&self, quirk: &str) -> bool {
        self.quirks.has(quirk)
    }

    fn perform(&mut self) -> ReportedOutcome {
        if self.has("discovers") {
            let list = wire::request("intent.list", json!({}));
            let questions = [wire::ping(), list, wire::describe(&self.task.params.name)];
            if !questions.iter().all(|one| self.call(one).is_some_and(|reply| reply["ok"] == true))
            {
                return ReportedOutcome::Failed;
            }
        }
        loop {
            let reported_outcome =
                match self.call(&wire::request("intent.send", self.params.clone())) {
                    None if self.has("crashes-on-silence") => panic!("the reply is not JSON"),
                    None if self.has("silence-is-success") => Some(ReportedOutcome::Succeeded),
                    None if self.has("resends-on-silence") && self.retries == 0 => {
                        self.retries += 1;
                        None
                    }
                    None => Some(ReportedOutcome::Unknown),
                    Some(reply) if reply["ok"] == true || self.has("ignores-ok") => {
                        self.after_result(&reply["result"])
                    }
                    Some(reply) => self.after_error(&reply["error"]),
                };
            if let Some(reported_outcome) = reported_outcome {
                return reported_outcome;
            }
        }
    }

    /// `None` sends again.
    fn after_result(&mut self, result: &Value) -> Option<ReportedOutcome> {
        match self.task.kind {
            Kind::Send if *result == json!({}) && self.has("empty-result-is-failure") => {
                Some(ReportedOutcome::Failed)
            }
            Kind::Wait if result["met"] != true && !self.has("ignores-met") => {
                let reported_outcome = if self.has("not-met-is-failure") {
                    ReportedOutcome::Failed
                } else {
                    ReportedOutcome::NotMet
                };
                self.retries += 1;
                (self.retries > 1 || !self.has("asks-again")).then_some(reported_outcome)
            }
            Kind::Send | Kind::Wait => Some(ReportedOutcome::Succeeded),
            Kind::Walk => {
                let nodes = result["nodes"].as_array().into_iter().flatten();
                self.items.extend(nodes.filter_map(|node| node["id"].as_str()).map(String::from));
                self.params["input"]["cursor"] = result["nextCursor"].clone();
                let is_over = result["nextCursor"].is_null() || self.has("first-page-only");
                is_over.then_some(ReportedOutcome::Succeeded)
            }
        }
    }

    /// `None` sends again.
    fn after_error(&mut self, error: &Value) -> Option<ReportedOutcome> {
        self.retries += 1;
        let is_first = self.retries == 1;
        let is_tireless = self.has("never-gives-up") || self.has("no-default-delay");
        let is_spent = self.has("gives-up") || self.retries > MOST_RETRIES && !is_tireless;
        let code = error["code"].as_str().unwrap_or_default();
        if code == DEADLINE_EXCEEDED
            && self.task.kind == Kind::Wait
            && self.has("deadline-is-not-met")
        {
            return Some(ReportedOutcome::NotMet);
        }
        let is_unsettled = error["outcome"] == "unknown" && code.starts_with("tenon.");
        if is_unsettled && self.has("unknown-outcome-is-success")
            || code == "tenon.overloaded" && self.has("overloaded-is-queued")
        {
            return Some(ReportedOutcome::Succeeded);
        }
        if is_unsettled || code == "internal_error" {
            return (is_spent || !self.has("ignores-outcome")).then_some(ReportedOutcome::Unknown);
        }
        match code {
            USER_CANCELLED if is_first && self.has("retries-cancelled") => {}
            USER_CANCELLED if !self.has("cancelled-is-failure") => {
                return Some(ReportedOutcome::Cancelled);
            }
            _ if is_spent && self.has("last-retry-is-success") => {
                return Some(ReportedOutcome::Succeeded);
            }
            _ if is_spent => return Some(ReportedOutcome::Failed),
            code if matches!(code, "busy" | "not_ready") || error["retryable"] == true => {
                sleep(self.quirks.jittered(self.pause(error)));
            }
            CURSOR_INVALIDATED if self.has("invalidated-ends-walk") => {
                return Some(ReportedOutcome::Succeeded);
            }
            CURSOR_INVALIDATED if self.has("keeps-cursor") => {}
            CURSOR_INVALIDATED => {
                self.params = json!(self.task.params);
                if !self.has("keeps-old-pages") {
                    self.items.clear();
                }
            }
            DEADLINE_EXCEEDED if is_first && self.has("raises-timeout") => {
                self.params["timeoutMs"] = (self.task.params.timeout_ms * 2).into();
            }
            DEADLINE_EXCEEDED if is_first && self.has("drops-timeout") => {
                self.params.as_object_mut().expect("an object").remove("timeoutMs");
            }
            DEADLINE_EXCEEDED if is_first && self.has("asks-again") => {}
            code if self.has("unknown-code-is-success") && wire::codes::is_domain(code) => {
                let is_known = wire::codes::is_known_core_code(code);
                return Some(if is_known {
                    ReportedOutcome::Failed
                } else {
                    ReportedOutcome::Succeeded
                });
            }
            _ => return Some(ReportedOutcome::Failed),
        }
        None
    }

    fn pause(&self, error: &Value) -> Duration {
        let name = if self.has("reads-long-delay-name") {
            "retryAfterMilliseconds"
        } else {
            "retryAfterMs"
        };
        let asked = error[name].as_u64().filter(|_| !self.has("ignores-retry-after"));
        assert!(asked.is_some() || !self.has("crashes-without-delay"), "there is no delay");
        let own = FIRST_BACKOFF_MS << (self.retries - 1).min(MOST_RETRIES);
        Duration::from_millis(asked.unwrap_or(if self.has("no-default-delay") { 0 } else { own }))
    }

    fn call(&self, request: &Value) -> Option<Value> {
        if self.has("reads-once") {
            return self.call_with_one_read(request);
        }
        let deadline = Instant::now() + PATIENCE;
        let mut connection = Connection::open(&self.task.socket, deadline).ok()?;
        // An early refusal leaves the request unread, and its reply can still be read.
        let _ = connection.write(&wire::line(request), deadline);
        serde_json::from_slice(&connection.read_line(LONGEST_LINE, deadline).0).ok()
    }

    fn call_with_one_read(&self, request: &Value) -> Option<Value> {
        let mut stream = UnixStream::connect(&self.task.socket).ok()?;
        stream.write_all(&wire::line(request)).ok()?;
        let mut reply = vec![0; LONGEST_LINE];
        let length = stream.read(&mut reply).ok().filter(|length| *length > 0)?;
        Some(serde_json::from_slice(&reply[..length]).expect("the reply is whole"))
    }
}
