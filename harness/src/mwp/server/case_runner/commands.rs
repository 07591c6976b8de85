//! Steps that send a Command.

use std::collections::{HashMap, HashSet};
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use serde_json::Value;
use wirefault_core::support::deadline;

use super::judge::{Grade, Patience};
use super::sessions::Link;
use super::transitions::Action;
use super::{CaseRunner, Stop};
use crate::mwp::faults::Edit;
use crate::mwp::frames::{integer, text};
use crate::mwp::oracle::Timestamp;
use crate::mwp::server::case::{Send, Variables};
use crate::mwp::server::connection::{Aftermath, Attempt};
use crate::mwp::server::expect::{Expected, must_be_refused};
use crate::mwp::server::live_context::LiveContext;
use crate::mwp::server::observation::{Answer, Evidence, Observation, Request};
use crate::mwp::server::target::WORLD;
use crate::mwp::world::Role;

const LONGEST_GUIDANCE: Duration = Duration::from_secs(120);
const SESSION_ENDED: &str = "the server ends the connection after an error, so a Command cannot be sent again in the session that it was signed for";
const LEASE_ENDED: &str =
    "the server ends the connection after an error, and a new session revokes the lease";
pub(super) const NO_FENCED_CONNECTION: &str = "the server has ended the fenced connection";
const OWN_PAYLOAD: &str = "some faults do not fit the payload template of this server";
const NO_STALE_REVISION: &str = "the revision is still 0 after a change, so none is behind it";
const REVISION_UNTOLD: &str =
    "receipts do not show that the revision has risen, so none next to the current one is known";
const RECEIPTS_HINT: &str = "; set `receipts` to where the server's Events hold it";

/// A Command that has been sent.
pub(super) struct Sent {
    pub seen: Observation,
    pub action: Action,
    pub variables: Variables,
    /// As in [`Grade`].
    pub also_wrong: Option<(&'static str, &'static str)>,
    /// It was signed for an earlier session, as a retry after reconnecting must be.
    is_from_earlier_session: bool,
}

impl CaseRunner<'_> {
    pub(super) fn send(&mut self, step: &Send) -> Result<(), Stop> {
        for _ in 1..step.times.unwrap_or(1) {
            self.send_one(step)?;
            self.links.retain(|_, link| link.will_last());
        }
        self.send_one(step)
    }

    fn send_one(&mut self, step: &Send) -> Result<(), Stop> {
        if step.after_guidance {
            self.follow_guidance(step)?;
        }
        let Sent { seen, action, mut variables, also_wrong, is_from_earlier_session } =
            match step.at_current_revision {
                true => self.send_at_current_revision(step),
                false => self.send_until_answered(step),
            }?;
        self.learn_from(&seen.answer, &action, &mut variables);
        if let Answer::Accepted(_) = seen.answer {
            self.last_revision = self.revision_in_receipt(&action);
            if let Some(label) = &step.label {
                let events = self.transitions.events_of(&action, &self.recorder.events);
                let expiry = self.expiry_of(step.kind, &events, &variables["seconds"]);
                self.expiries.insert(label.clone(), expiry);
            }
        }
        let may_be_stale = step.from.is_some() && self.may_be_stale(&variables);
        self.labels.extend(step.label.clone().map(|label| (label, variables)));

        let mut grade = Grade {
            tolerate: step.tolerate.clone(),
            is_setup: step.setup && also_wrong.is_none(),
            also_wrong,
            ..Grade::expecting(&step.expect)
        };
        if is_from_earlier_session {
            grade.expect.push(Expected::code("AUTH_STALE_SESSION"));
            // A collision would tell the sender to make a new Command, and so to act twice.
            let is_collision = seen.answer.code() == Some("ACTION_ID_COLLISION");
            grade.tolerate.extend((!is_collision).then_some(Expected::Rejected));
        }
        if may_be_stale {
            grade.expect.push(Expected::code("AUTH_INVALID_SIGNATURE"));
        }
        let is_receipt_of_another = matches!(&seen.answer, Answer::Accepted(frame) if self.transitions.is_of_another_actor(&action, &frame["event"]));
        if is_receipt_of_another {
            grade.also_wrong = Some((
                "another actor's receipt",
                "It was answered with the receipt of another actor's Command.",
            ));
        } else if let Answer::Accepted(_) = &seen.answer {
            self.transitions.accepted(&action, step.expect.contains(&Expected::OriginalReceipt));
        }
        if !is_receipt_of_another && self.transitions.is_exceeded(&action, &self.recorder.events) {
            grade.also_wrong = Some(match (&seen.answer, self.transitions.allows_one(&action)) {
                (_, true) => (
                    "a second transition",
                    "The same action got a second Event instead of its original receipt.",
                ),
                (Answer::Error(_), false) => (
                    "refused and applied",
                    "It was refused, and an Event shows that it was applied.",
                ),
                (_, false) => (
                    "applied after all",
                    "It was applied, although the history had shown that it was not.",
                ),
            });
            self.transitions.forget(&action);
        }
        self.grade(seen, grade)
    }

    /// A slow run can carry a Command out of the freshness window before its retry.
    fn may_be_stale(&self, variables: &Variables) -> bool {
        let age = self.recorder.server.options.possibly_stale_seconds();
        Timestamp::parse(&variables["issuedAt"])
            .is_some_and(|issued| issued.plus_seconds(age) < Timestamp::now())
    }

    /// Whether the step is about this pressure. Any other is some limit of the server's own.
    fn is_about(&self, step: &Send, answer: &Answer) -> bool {
        let first_refusal =
            step.from.as_ref().and_then(|label| self.labels.get(label)?.get("code"));
        let applied = self.pressure.as_ref().map(|pressure| &pressure.code);
        let is_same = |code: Option<&String>| code.is_none_or(|code| answer.code() == Some(code));
        step.expect.iter().any(Expected::is_pressure)
            || step.after_guidance && is_same(first_refusal)
            || step.impatient && is_same(applied)
    }

    /// Waits out pressure that the step does not ask for, and repeats a flood until it is refused.
    pub(super) fn send_until_answered(&mut self, step: &Send) -> Result<Sent, Stop> {
        let limit = self.recorder.server.options.rate_limit.as_ref().filter(|_| step.until_refused);
        // Twice the limit, since a fixed window may turn over during the burst.
        let mut burst = limit.map_or(0, |limit| 2 * u32::from(limit.messages));
        let (mut patience, started) = (Patience::default(), Instant::now());
        loop {
            let mut link = match step.on_fenced {
                true => self
                    .fenced
                    .remove(&step.role)
                    .filter(|link| link.connection.is_usable)
                    .ok_or(Stop::ruled_out(NO_FENCED_CONNECTION))?,
                false => self.take_link(step.role)?,
            };
            let sent = self.send_on(&mut link, step);
            if step.on_fenced { &mut self.fenced } else { &mut self.links }.insert(step.role, link);
            let sent = sent?;
            if let (Some(limit), Answer::Accepted(_)) = (limit, &sent.seen.answer) {
                self.transitions.accepted(&sent.action, false);
                if started.elapsed().as_secs() >= limit.seconds.into() {
                    return Err("we could not post fast enough to reach the declared limit"
                        .to_owned()
                        .into());
                } else if burst == 0 {
                    return Ok(sent);
                }
                burst -= 1;
            } else if self.is_about(step, &sent.seen.answer)
                || !patience.waits_out(&sent.seen.answer)?
            {
                return Ok(sent);
            } else if sent.seen.evidence == Evidence::Notice || step.extra_copies > 0 {
                // It may have been meant for another Command, or for only one of the copies.
                self.transitions.in_doubt(&sent.action);
            }
        }
    }

    fn send_on(&mut self, link: &mut Link, step: &Send) -> Result<Sent, Stop> {
        let (request, variables, is_from_earlier_session) = self.build(link, step)?;
        let action = Action::of(&variables, step.kind);
        self.transitions.sent(&action, &mut self.recorder);
        if self.earliest_actions().get(&variables["agentId"]) == Some(&action.id) {
            // Its Event may come again, though it was applied before the last audit.
            self.transitions.in_doubt(&action);
        }

        let earlier: HashSet<_> = self.transitions.event_ids_of(&action, &self.recorder.events);
        let is_retry = step.expect.contains(&Expected::OriginalReceipt);
        let transitions = &self.transitions;
        let grants = |frame: &Value| {
            let event = &frame["event"];
            if frame["frameType"] != "EVENT" || event["cause"]["id"] != action.id {
                Evidence::None
            } else if transitions.is_of_another_actor(&action, event)
                || !is_retry && earlier.contains(text(&event["eventId"]))
            {
                Evidence::PossibleGrant
            } else {
                Evidence::Grant
            }
        };
        let aftermath = Aftermath::UntilPingReply;
        let exchange = Attempt {
            request: &request,
            extra_copies: step.extra_copies,
            grants: &grants,
            may_be_ignored: false,
            must_be_refused: must_be_refused(&step.expect),
            aftermath,
        };
        let seen = link.connection.exchange(&mut self.recorder, exchange);
        if seen.timed_out
            || matches!(seen.answer, Answer::Closed(_)) && step.expect.contains(&Expected::Accepted)
        {
            self.transitions.in_doubt(&action);
        }
        if matches!(seen.answer, Answer::Accepted(_)) && !seen.timed_out && earlier.is_empty() {
            let (command, is_first_send) = (&request.value["command"], step.from.is_none());
            self.transitions.check_receipt(&action, command, is_first_send, &self.recorder);
        }
        self.ends_on_error |= seen.answer.code().is_some() && !link.connection.is_usable;
        Ok(Sent { seen, action, variables, also_wrong: None, is_from_earlier_session })
    }

    fn earliest_actions(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.recorder.server.earliest_actions.lock().expect("no panic under the lock")
    }

    pub(super) fn build(
        &mut self,
        link: &Link,
        step: &Send,
    ) -> Result<(Request, Variables, bool), Stop> {
        let server = self.recorder.server;
        let mut context = LiveContext::new(server, self.lane, &link.identity, &self.labels);
        let mut is_from_earlier_session = false;
        if let Some(label) = &step.from {
            let original = self
                .labels
                .get(label)
                .ok_or_else(|| format!("no earlier step has the label `{label}`"))?;
            is_from_earlier_session =
                original.get("sessionEpoch") != context.variables.get("sessionEpoch");
            match is_from_earlier_session {
                true if step.after_guidance => is_from_earlier_session = false,
                true if !step.expect.contains(&Expected::OriginalReceipt) => {
                    return Err(Stop::ruled_out(SESSION_ENDED));
                }
                _ => context.variables = original.clone(),
            }
        }
        context.set(&step.with).map_err(|error| {
            let labelled = error.missing.as_deref().and_then(|name| name.split_once('.'));
            // An offset may follow the name.
            match labelled.and_then(|(_, name)| name.split(['+', '-']).next()) {
                Some("staleRevision") => Stop::ruled_out(NO_STALE_REVISION),
                Some("revisionBefore" | "revisionAfter") => Stop::ruled_out(REVISION_UNTOLD),
                Some("ownershipEpoch" | "executionLeaseId") => {
                    Stop::Unproven(format!("{error}{RECEIPTS_HINT}"))
                }
                _ => error.into(),
            }
        })?;
        let changes_only_content = step.from.is_some() && step.with.keys().eq(["content"]);
        if changes_only_content && !server.options.payload(step.kind).contains("${content}") {
            return Err(Stop::ruled_out(OWN_PAYLOAD));
        }
        if !must_be_refused(&step.expect)
            && self.cites_lease_of_earlier_session(&context.variables, step)
        {
            return Err(Stop::ruled_out(LEASE_ENDED));
        }
        let edits = step.all_edits()?;
        let request = context.command(step.kind, &edits).map_err(|error| {
            let fits_without_edits = server.options.payloads.contains_key(&step.kind)
                && context.command(step.kind, &[]).is_ok();
            match &error.missing {
                Some(pointer) if fits_without_edits && pointer.contains("/payload/") => {
                    Stop::ruled_out(OWN_PAYLOAD)
                }
                _ => error.into(),
            }
        })?;
        self.agree_with_oracle(&request, step.stage, &step.expect)?;
        self.recorder.hides_signature =
            edits.iter().any(|edit| matches!(edit, Edit::Sign { forgery: Some(_), .. }))
                && server.settings.path(WORLD).is_some();
        Ok((request, context.variables, is_from_earlier_session))
    }

    fn cites_lease_of_earlier_session(&self, variables: &Variables, step: &Send) -> bool {
        let cited = variables.get("executionLeaseId").filter(|_| step.from.is_none());
        let mut holders = self
            .labels
            .values()
            .filter(|earlier| cited.is_some() && earlier.get("executionLeaseId") == cited);
        holders.any(|earlier| earlier.get("sessionEpoch") != variables.get("sessionEpoch"))
    }

    pub(super) fn revision_in_receipt(&self, action: &Action) -> Option<u64> {
        let receipt = self.transitions.receipt_of(action, &self.recorder.events)?;
        integer(receipt.pointer(&self.recorder.server.options.receipts.revision)?)
    }

    /// Keeps what later steps need from an answer.
    fn learn_from(&self, answer: &Answer, action: &Action, variables: &mut Variables) {
        let pointers = &self.recorder.server.options.receipts;
        let learnt = match answer {
            Answer::Accepted(_) => {
                // A transition may be several Events, and any of them may hold the value.
                let mut events = self.transitions.events_of(action, &self.recorder.events);
                events.sort_by_key(|event| integer(&event["sequence"]));
                let at = |pointer: &str| {
                    let mut values = events.iter().rev().filter_map(|event| event.pointer(pointer));
                    values.find(|value| !value.is_null()).cloned().unwrap_or_default()
                };
                vec![
                    ("sequence", at("/sequence")),
                    ("eventId", at("/eventId")),
                    ("ownershipEpoch", at(&pointers.ownership_epoch)),
                    ("executionLeaseId", at(&pointers.execution_lease_id)),
                    // Which aggregate a receipt's revision counts is not promised, but once it has risen, 0 is behind.
                    (
                        "staleRevision",
                        integer(&at("/aggregateRevision"))
                            .filter(|revision| *revision > 0)
                            .map(|_| 0)
                            .into(),
                    ),
                ]
            }
            Answer::Error(error) => {
                ["retryAfterMs", "code"].map(|name| (name, error[name].clone())).into()
            }
            _ => Vec::new(),
        };
        for (name, value) in learnt {
            let value = integer(&value)
                .map(|number| number.to_string())
                .or_else(|| value.as_str().map(String::from));
            variables.extend(value.map(|value| (name.into(), value)));
        }
    }

    fn follow_guidance(&mut self, step: &Send) -> Result<(), Stop> {
        let guidance = step
            .from
            .as_ref()
            .and_then(|label| self.labels.get(label)?.get("retryAfterMs")?.parse().ok());
        // The step before has already said that the guidance is missing.
        let wait = Duration::from_millis(guidance.ok_or(Stop::Derailed)?);
        if wait > LONGEST_GUIDANCE {
            return Err(format!(
                "the server asks for a wait of {wait:?}, and we wait {LONGEST_GUIDANCE:?} at most"
            )
            .into());
        }
        deadline::sleep(wait);
        Ok(())
    }

    /// Posts a valid Message and returns the sequence of its receipt.
    pub(super) fn post_valid(&mut self, role: Role) -> Result<u64, String> {
        let step = Send { role, ..Send::valid() };
        let was_open = self.links.get(&role).is_some_and(|link| link.connection.is_usable);
        let sent = self.send_until_answered(&step).map_err(Stop::into_reason)?;
        match &sent.seen.answer {
            Answer::Accepted(frame) => {
                self.recorder.server.health.answered();
                self.transitions.accepted(&sent.action, false);
                self.earliest_actions()
                    .entry(sent.variables["agentId"].clone())
                    .or_insert(sent.action.id);
                integer(&frame["event"]["sequence"])
                    .ok_or_else(|| "a receipt has no sequence".into())
            }
            Answer::Closed(_) if was_open => self.post_valid(role),
            _ => Err(self.refusal_of("a valid Message", &sent.seen)),
        }
    }
}
