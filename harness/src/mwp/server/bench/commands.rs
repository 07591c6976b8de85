//! Steps that send a Command.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::judge::{Grade, Patience};
use super::ledger::Action;
use super::sessions::Link;
use super::{Bench, Stop};
use crate::mwp::faults::Edit;
use crate::mwp::frames::{integer, text};
use crate::mwp::server::case::{Send, Variables};
use crate::mwp::server::connection::{Aftermath, Exchange, Grants};
use crate::mwp::server::expect::Expected;
use crate::mwp::server::observation::{Answer, Observation, Request};
use crate::mwp::server::scene::LiveScene;
use crate::mwp::world::Role;
use crate::transport::deadline;

const LONGEST_GUIDANCE: Duration = Duration::from_secs(120);
const SESSION_ENDED: &str = "the server ends the connection after an error, so a Command cannot be sent again in the session that it was signed for";
const NO_FENCED_CONNECTION: &str = "the server has ended the fenced connection";
const OWN_PAYLOAD: &str = "some faults do not fit the payload template of this server";

const NO_STALE_REVISION: &str = "the revision is still 0 after a change, so none is behind it";
const RECEIPTS_HINT: &str = "; set `receipts` to where the server's Events hold it";

/// A Command that has been sent.
struct Sent {
    seen: Observation,
    action: Action,
    variables: Variables,
    /// It was signed for an earlier session, as a retry after reconnecting must be.
    is_from_earlier_session: bool,
}

impl Bench<'_> {
    pub(super) fn send(&mut self, step: &Send) -> Result<(), Stop> {
        if step.after_guidance {
            self.follow_guidance(step)?;
        }
        let Sent { seen, action, mut variables, is_from_earlier_session } =
            self.send_until_answered(step)?;
        self.learn_from(&seen.answer, &action, &mut variables);
        self.labels.extend(step.label.clone().map(|label| (label, variables)));

        let mut grade = Grade {
            tolerate: step.tolerate.clone(),
            is_setup: step.setup,
            ..Grade::expecting(&step.expect)
        };
        if is_from_earlier_session {
            grade.expect.push(Expected::code("AUTH_STALE_SESSION"));
            grade.tolerate.push(Expected::Rejected);
        }
        let is_receipt_of_another = matches!(&seen.answer, Answer::Accepted(frame) if self.ledger.is_of_another_actor(&action, &frame["event"]));
        if is_receipt_of_another {
            grade.also_wrong = Some((
                "another actor's receipt",
                "It was answered with the receipt of another actor's Command.",
            ));
        } else if let Answer::Accepted(_) = &seen.answer {
            self.ledger.accepted(&action, step.expect.contains(&Expected::OriginalReceipt));
        }
        if !is_receipt_of_another && self.ledger.is_exceeded(&action, &self.tap.events) {
            grade.also_wrong = Some(match (&seen.answer, self.ledger.allows_one(&action)) {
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
            self.ledger.forget(&action);
        }
        self.grade(seen, grade)
    }

    /// Waits out pressure that the step does not ask for, and repeats a flood until it is refused.
    fn send_until_answered(&mut self, step: &Send) -> Result<Sent, Stop> {
        let wants_pressure =
            step.impatient || step.after_guidance || step.expect.iter().any(Expected::is_pressure);
        let limit = self.tap.server.options.rate_limit.as_ref().filter(|_| step.until_refused);
        // Twice the limit, since a fixed window may turn over during the burst.
        let mut burst = limit.map_or(0, |limit| 2 * u32::from(limit.messages));
        let (mut patience, started) = (Patience::default(), Instant::now());
        loop {
            let mut link = match step.on_fenced {
                true => self
                    .fenced
                    .remove(&step.role)
                    .filter(|link| link.connection.is_usable)
                    .ok_or(Stop::RuledOut(NO_FENCED_CONNECTION))?,
                false => self.take_link(step.role)?,
            };
            let sent = self.send_on(&mut link, step);
            if step.on_fenced { &mut self.fenced } else { &mut self.links }.insert(step.role, link);
            let sent = sent?;
            if let (Some(limit), Answer::Accepted(_)) = (limit, &sent.seen.answer) {
                self.ledger.accepted(&sent.action, false);
                if started.elapsed().as_secs() >= limit.seconds.into() {
                    return Err("we could not post fast enough to reach the declared limit"
                        .to_owned()
                        .into());
                } else if burst == 0 {
                    return Ok(sent);
                }
                burst -= 1;
            } else if wants_pressure || !patience.waits_out(&sent.seen.answer)? {
                return Ok(sent);
            }
        }
    }

    fn send_on(&mut self, link: &mut Link, step: &Send) -> Result<Sent, Stop> {
        let (request, variables, is_from_earlier_session) = self.build(link, step)?;
        let action = Action::of(&variables, step.kind);
        self.ledger.sent(&action, &mut self.tap);

        let earlier: HashSet<_> = self.ledger.event_ids_of(&action, &self.tap.events);
        let is_retry = step.expect.contains(&Expected::OriginalReceipt);
        let ledger = &self.ledger;
        let grants = |frame: &Value| {
            let event = &frame["event"];
            if frame["frameType"] != "EVENT" || event["cause"]["id"] != action.id {
                Grants::No
            } else if ledger.is_of_another_actor(&action, event)
                || !is_retry && earlier.contains(text(&event["eventId"]))
            {
                Grants::Perhaps
            } else {
                Grants::Yes
            }
        };
        let aftermath = Aftermath::UntilPingReply;
        let exchange = Exchange {
            request: &request,
            extra_copies: step.extra_copies,
            grants: &grants,
            may_be_ignored: false,
            aftermath,
        };
        let seen = link.connection.exchange(&mut self.tap, exchange);
        if seen.timed_out
            || matches!(seen.answer, Answer::Closed(_)) && step.expect.contains(&Expected::Accepted)
        {
            self.ledger.in_doubt(&action);
        }
        if matches!(seen.answer, Answer::Accepted(_)) && !seen.timed_out && earlier.is_empty() {
            self.ledger.check_receipt(&action, &request.value["command"], &self.tap);
        }
        Ok(Sent { seen, action, variables, is_from_earlier_session })
    }

    pub(super) fn build(
        &mut self,
        link: &Link,
        step: &Send,
    ) -> Result<(Request, Variables, bool), Stop> {
        let server = self.tap.server;
        let mut scene = LiveScene::new(server, self.slot, &link.identity, &self.labels);
        let mut is_from_earlier_session = false;
        if let Some(label) = &step.from {
            let original = self
                .labels
                .get(label)
                .ok_or_else(|| format!("no earlier step has the label `{label}`"))?;
            is_from_earlier_session =
                original.get("sessionEpoch") != scene.variables.get("sessionEpoch");
            match is_from_earlier_session {
                true if step.after_guidance => is_from_earlier_session = false,
                true if !step.expect.contains(&Expected::OriginalReceipt) => {
                    return Err(Stop::RuledOut(SESSION_ENDED));
                }
                _ => scene.variables = original.clone(),
            }
        }
        scene.set(&step.with).map_err(|error| {
            let labelled = error.missing.as_deref().and_then(|name| name.split_once('.'));
            // An offset may follow the name.
            match labelled.and_then(|(_, name)| name.split(['+', '-']).next()) {
                Some("staleRevision") => Stop::RuledOut(NO_STALE_REVISION),
                Some("ownershipEpoch" | "executionLeaseId") => {
                    Stop::Unproven(format!("{error}{RECEIPTS_HINT}"))
                }
                _ => error.into(),
            }
        })?;
        let edits = step.all_edits()?;
        let request = scene.command(step.kind, &edits).map_err(|error| {
            let fits_without_edits = server.options.payloads.contains_key(&step.kind)
                && scene.command(step.kind, &[]).is_ok();
            match &error.missing {
                Some(pointer) if fits_without_edits && pointer.contains("/payload/") => {
                    Stop::RuledOut(OWN_PAYLOAD)
                }
                _ => error.into(),
            }
        })?;
        self.agree_with_oracle(&request, step.stage, &step.expect)?;
        self.tap.hides_signature =
            edits.iter().any(|edit| matches!(edit, Edit::Sign { forgery: Some(_), .. }))
                && server.settings.world.is_some();
        Ok((request, scene.variables, is_from_earlier_session))
    }

    /// Keeps what later steps need from an answer.
    fn learn_from(&self, answer: &Answer, action: &Action, variables: &mut Variables) {
        let pointers = &self.tap.server.options.receipts;
        let learnt = match answer {
            Answer::Accepted(_) => {
                // A transition may be several Events, and any of them may hold the value.
                let mut events = self.ledger.events_of(action, &self.tap.events);
                events.sort_by_key(|event| integer(&event["sequence"]));
                let at = |pointer: &str| {
                    let mut values = events.iter().rev().filter_map(|event| event.pointer(pointer));
                    values.find(|value| !value.is_null()).cloned().unwrap_or_default()
                };
                vec![
                    ("sequence", at("/sequence")),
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
            Answer::Error(error) => vec![("retryAfterMs", error["retryAfterMs"].clone())],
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
        let sent = self.send_until_answered(&step).map_err(|stop| match stop {
            Stop::Unproven(reason) => reason,
            _ => unreachable!("a plain Message is never ruled out"),
        })?;
        match &sent.seen.answer {
            Answer::Accepted(frame) => {
                self.tap.server.health.answered();
                self.ledger.accepted(&sent.action, false);
                integer(&frame["event"]["sequence"])
                    .ok_or_else(|| "a receipt has no sequence".into())
            }
            Answer::Closed(_) if was_open => self.post_valid(role),
            _ => Err(self.refusal_of("a valid Message", &sent.seen)),
        }
    }
}
