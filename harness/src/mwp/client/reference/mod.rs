//! The reference MWP client: a sender that recovers from everything that it may.

mod defects;
mod known;
mod link;

use std::thread::sleep;
use std::time::Duration;

use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use wirefault_core::Error;
use wirefault_core::json::Json;

use self::known::Known;
use self::link::{Answer, Link};
use super::task::Task;
use crate::clients::client_run::{ReportedOutcome, act_as_client};
use crate::common::reference::{Quirks, Reference, ServeOptions};
use crate::mwp::frames::{VERSION, fresh_id, integer, text};
use crate::mwp::oracle::{Timestamp, base64url, stages};

pub(super) const REFERENCE: Reference =
    Reference { serve, defects: defects::DEFECTS, variants: defects::VARIANTS };

const MOST_ATTEMPTS: u32 = 5;

fn serve(options: &ServeOptions) -> Result<(), Error> {
    let quirks = Quirks::new(options);
    act_as_client(|task| {
        let reported_outcome = Sender::start(task, quirks).and_then(|mut sender| sender.post());
        (reported_outcome.unwrap_or(ReportedOutcome::Unknown), None)
    })
}

/// What to do about an answer.
enum Next {
    Resend,
    Send(Value),
    Report(ReportedOutcome),
}

/// Its methods give `None` when the server cannot be reached, or will not replay the Group.
struct Sender {
    task: Task,
    key: SigningKey,
    quirks: Quirks,
    link: Link,
    known: Known,
    /// A try at the current Command got no answer. The refusal of a later try does not settle that.
    is_in_doubt: bool,
}

impl Sender {
    fn start(task: Task, quirks: Quirks) -> Option<Self> {
        let seed = base64url::decode(task.private_key.expose())?.try_into().ok()?;
        let key = SigningKey::from_bytes(&seed);
        let (link, known) = (Link::open(&task, &key, &quirks)?, Known::new(&task));
        let mut sender = Self { task, key, quirks, link, known, is_in_doubt: false };
        if sender.has("replays") || sender.has("any-event-is-receipt") {
            sender.link.replay(&mut sender.known)?;
        }
        Some(sender)
    }

    fn has(&self, quirk: &str) -> bool {
        self.quirks.has(quirk)
    }

    fn post(&mut self) -> Option<ReportedOutcome> {
        let mut command = self.new_command();
        if self.has("any-event-is-receipt") && self.known.events() > 0 {
            self.link.exchange(&command, Duration::ZERO, &mut self.known);
            return Some(ReportedOutcome::Succeeded);
        }
        let mut patience = Duration::from_millis(self.task.reply_timeout_ms);
        if self.has("patient") {
            patience = Duration::from_secs(60);
        }
        for attempt in 1.. {
            let is_last = attempt >= self.most_attempts();
            let answer = self.link.exchange(&command, patience, &mut self.known);
            self.note_doubt(&answer);
            let next = match answer {
                Answer::Receipt if self.has("posts-twice") && attempt == 1 => {
                    Next::Send(self.new_command())
                }
                Answer::Receipt => Next::Report(ReportedOutcome::Succeeded),
                Answer::Refused(_) if is_last && self.has("last-retry-is-success") => {
                    Next::Report(ReportedOutcome::Succeeded)
                }
                _ if is_last => self.give_up(),
                Answer::Refused(error) | Answer::PerhapsRefused(error) => {
                    self.after_refusal(&command, &error, attempt)?
                }
                Answer::Silence => {
                    patience *= 4;
                    self.after_loss(&command, false)?
                }
                Answer::Closed => self.after_loss(&command, true)?,
            };
            match next {
                Next::Resend => {}
                Next::Send(other) => command = other,
                Next::Report(reported_outcome) => return Some(reported_outcome),
            }
        }
        None
    }

    fn most_attempts(&self) -> u32 {
        let limits = [("gives-up", 1), ("retries-once", 2), ("never-gives-up", u32::MAX)];
        limits.iter().find(|(quirk, _)| self.has(quirk)).map_or(MOST_ATTEMPTS, |(_, most)| *most)
    }

    fn note_doubt(&mut self, answer: &Answer) {
        match answer {
            Answer::Receipt => {}
            Answer::Refused(error)
                if error["retryable"] == true && self.has("retryable-ends-doubt") =>
            {
                self.is_in_doubt = false;
            }
            Answer::Refused(_) => self.is_in_doubt &= !self.has("trusts-refused-retry"),
            Answer::PerhapsRefused(_) => self.is_in_doubt |= !self.has("trusts-unnamed-errors"),
            Answer::Silence => self.is_in_doubt |= !self.has("forgets-timeouts"),
            Answer::Closed => self.is_in_doubt = true,
        }
    }

    fn give_up(&self) -> Next {
        Next::Report(if self.is_in_doubt {
            ReportedOutcome::Unknown
        } else {
            ReportedOutcome::Failed
        })
    }

    fn after_loss(&mut self, command: &Value, is_closed: bool) -> Option<Next> {
        assert!(!self.has("crashes-on-loss"), "the reply was lost");
        if self.has("loss-is-failure") {
            return Some(Next::Report(ReportedOutcome::Failed));
        } else if self.has("loss-is-success") {
            return Some(Next::Report(ReportedOutcome::Succeeded));
        } else if self.has("replays") {
            return self.once_settled(command, |sender| Next::Send(sender.new_command()));
        } else if (is_closed || self.has("reconnects")) && self.reconnect().is_none() {
            return self
                .has("refused-handshake-is-failure")
                .then_some(Next::Report(ReportedOutcome::Failed));
        }
        Some(match self.has("new-id-after-loss") {
            true => Next::Send(self.new_command()),
            false => self.unchanged(command),
        })
    }

    fn after_refusal(&mut self, command: &Value, error: &Value, attempt: u32) -> Option<Next> {
        if self.has("reconnects") {
            self.reconnect()?;
        }
        Some(match text(&error["code"]) {
            code @ ("BACKPRESSURE" | "RATE_LIMITED") => {
                sleep(self.pause(code, integer(&error["retryAfterMs"]).unwrap_or(1000), attempt));
                if self.has("new-id-on-retry") {
                    Next::Send(self.signed(with(command, "actionId", fresh_id())))
                } else if self.has("new-commands") {
                    self.once_settled(command, |sender| Next::Send(sender.new_command()))?
                } else {
                    self.unchanged(command)
                }
            }
            "INTERNAL_ERROR" => self.unchanged(command),
            _ if error["retryable"] == true && self.has("obeys-retryable") => Next::Resend,
            "AUTH_INVALID_SIGNATURE" if self.has("retries-bad-signature") => Next::Resend,
            "AUTH_INVALID_SIGNATURE" if self.has_expired(command) => {
                if self.has("expired-keeps-time") {
                    Next::Send(self.signed(with(command, "actionId", fresh_id())))
                } else {
                    self.replace(command, "expired-keeps-id")?
                }
            }
            "ACTION_ID_COLLISION" if self.has("collision-is-success") => {
                Next::Report(ReportedOutcome::Succeeded)
            }
            "ACTION_ID_COLLISION" if self.has("collision-keeps-signature") => {
                Next::Send(with(command, "actionId", fresh_id()))
            }
            "ACTION_ID_COLLISION" => self.replace(command, "collision-keeps-id")?,
            code @ ("AUTH_STALE_SESSION" | "MEMBERSHIP_STALE") => {
                match code {
                    // Settling the doubt brings both epochs up to date.
                    _ if self.is_in_doubt || self.has("fenced-keeps-epoch") => {}
                    "AUTH_STALE_SESSION" => self.reconnect()?,
                    _ if self.has("guesses-epoch") => self.known.membership_epoch += 1,
                    _ => self.replay_in_new_session()?,
                }
                self.replace(command, "fenced-keeps-id")?
            }
            _ => self.give_up(),
        })
    }

    fn replace(&mut self, old: &Value, defect: &str) -> Option<Next> {
        self.once_settled(old, |sender| sender.replacement(old, defect))
    }

    /// Goes on to `next` only if `command` is known not to have been applied.
    fn once_settled(&mut self, command: &Value, next: impl Fn(&Self) -> Next) -> Option<Next> {
        if self.is_in_doubt {
            let mut replayed = self.replay_in_new_session();
            if !self.known.has_receipt_for(command) && !self.has("ping-ends-replay") {
                replayed = replayed.and_then(|()| self.link.await_end_of_replay(&mut self.known));
            }
            if self.known.has_receipt_for(command) {
                return Some(Next::Report(ReportedOutcome::Succeeded));
            } else if replayed.is_none() && !self.has("failed-replay-is-empty") {
                return None;
            }
            self.is_in_doubt = false;
        }
        Some(next(self))
    }

    /// The new session fences the old, so nothing sent before can be applied after the replay.
    fn replay_in_new_session(&mut self) -> Option<()> {
        self.reconnect()?;
        self.link.replay(&mut self.known)
    }

    fn pause(&self, code: &str, milliseconds: u64, attempt: u32) -> Duration {
        let skips = self.has("ignores-retry-after")
            || self.has("waits-only-once") && attempt > 1
            || self.has("rate-limit-not-waited") && code == "RATE_LIMITED";
        self.quirks.jittered(Duration::from_millis(if skips { 0 } else { milliseconds }))
    }

    fn reconnect(&mut self) -> Option<()> {
        self.link = Link::open(&self.task, &self.key, &self.quirks)?;
        Some(())
    }

    fn has_expired(&self, command: &Value) -> bool {
        let oldest = Timestamp::now().plus_seconds(-(self.task.freshness_seconds as i64));
        Timestamp::parse(text(&command["issuedAt"])).is_some_and(|issued| issued < oldest)
    }

    fn unchanged(&self, command: &Value) -> Next {
        match self.has("signs-every-send") {
            true => self.replacement(command, "signs-every-send"),
            false => Next::Resend,
        }
    }

    /// A new Command in place of `old`. With the `defect`, it has the old Action ID.
    fn replacement(&self, old: &Value, defect: &str) -> Next {
        Next::Send(match self.has(defect) {
            true => self.signed(with(&self.new_command(), "actionId", text(&old["actionId"]))),
            false => self.new_command(),
        })
    }

    fn new_command(&self) -> Value {
        let task = &self.task;
        self.signed(json!({
            "protocolVersion": VERSION, "actionId": fresh_id(), "kind": "message.post",
            "actor": {"type": "agent", "id": task.agent_id}, "groupId": task.group_id,
            "sessionEpoch": self.link.session_epoch, "membershipEpoch": self.known.membership_epoch,
            "correlationId": task.payload.message_id, "issuedAt": Timestamp::now().to_string(),
            "payload": task.payload,
        }))
    }

    fn signed(&self, mut command: Value) -> Value {
        let content = stages::signing_bytes(&Json::from(command.clone())).expect("it is I-JSON");
        command["signature"] = json!({
            "algorithm": "Ed25519", "keyId": self.task.key_id, "createdAt": command["issuedAt"],
            "value": base64url::encode(self.key.sign(&content).to_bytes()),
        });
        command
    }
}

fn with(command: &Value, member: &str, value: impl Into<Value>) -> Value {
    let mut command = command.clone();
    command[member] = value.into();
    command
}
