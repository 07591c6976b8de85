//! The reference MWP client: a sender that recovers from everything that it may.

mod defects;
mod link;

use std::thread::sleep;
use std::time::Duration;

use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use self::link::{Answer, Link};
use super::task::Task;
use crate::Error;
use crate::engine::{Quirks, Reference, ServeOptions};
use crate::json::Json;
use crate::mwp::frames::{VERSION, fresh_id, integer, text};
use crate::mwp::oracle::{Timestamp, base64url, stages};
use crate::transport::client_task::{Belief, act_as_client};

pub(super) const REFERENCE: Reference =
    Reference { serve, defects: defects::DEFECTS, variants: defects::VARIANTS };

const MOST_ATTEMPTS: u32 = 5;

fn serve(options: &ServeOptions) -> Result<(), Error> {
    let quirks = Quirks::new(&REFERENCE, options);
    act_as_client(|task| {
        let belief = Sender::start(task, quirks).and_then(|mut sender| sender.post());
        (belief.unwrap_or(Belief::Unknown), None)
    })
}

/// What to do about an answer.
enum Next {
    Resend,
    Send(Value),
    Report(Belief),
}

/// Its methods give `None` when the server cannot be reached.
struct Sender {
    task: Task,
    key: SigningKey,
    quirks: Quirks,
    link: Link,
}

impl Sender {
    fn start(task: Task, quirks: Quirks) -> Option<Self> {
        let seed = base64url::decode(task.private_key.expose())?.try_into().ok()?;
        let key = SigningKey::from_bytes(&seed);
        let mut sender = Self { link: Link::open(&task, &key)?, task, key, quirks };
        if sender.has("replays") {
            sender.link.replay(&mut sender.task)?;
        }
        Some(sender)
    }

    fn has(&self, quirk: &str) -> bool {
        self.quirks.has(quirk)
    }

    fn post(&mut self) -> Option<Belief> {
        if self.has("any-event-is-receipt") && self.link.replay(&mut self.task)? > 0 {
            self.link.exchange(&self.new_command(), Duration::ZERO, &mut self.task);
            return Some(Belief::Succeeded);
        }
        let mut command = self.new_command();
        let mut patience = Duration::from_millis(self.task.reply_timeout_ms);
        if self.has("patient") {
            patience = Duration::from_secs(60);
        }
        for attempt in 1.. {
            let is_last =
                self.has("gives-up") || attempt >= MOST_ATTEMPTS && !self.has("never-gives-up");
            let next = match self.link.exchange(&command, patience, &mut self.task) {
                Answer::Receipt if self.has("posts-twice") && attempt == 1 => {
                    Next::Send(self.new_command())
                }
                Answer::Receipt => Next::Report(Belief::Succeeded),
                Answer::Refused(_) if is_last && self.has("last-retry-is-success") => {
                    Next::Report(Belief::Succeeded)
                }
                Answer::Refused(_) if is_last => Next::Report(Belief::Failed),
                Answer::Refused(error) => self.after_refusal(&command, &error, attempt)?,
                _ if is_last => Next::Report(Belief::Unknown),
                Answer::Silence => {
                    patience *= 4;
                    self.after_loss(&command, false)?
                }
                Answer::Closed => self.after_loss(&command, true)?,
            };
            match next {
                Next::Resend => {}
                Next::Send(other) => command = other,
                Next::Report(belief) => return Some(belief),
            }
        }
        None
    }

    fn after_loss(&mut self, command: &Value, is_closed: bool) -> Option<Next> {
        assert!(!self.has("crashes-on-loss"), "the reply was lost");
        if self.has("loss-is-failure") {
            return Some(Next::Report(Belief::Failed));
        } else if self.has("loss-is-success") {
            return Some(Next::Report(Belief::Succeeded));
        } else if is_closed || self.has("reconnects") {
            self.reconnect()?;
        }
        Some(if self.has("replays") {
            self.link.replay(&mut self.task)?;
            match self.link.has_receipt_for(command) {
                true => Next::Report(Belief::Succeeded),
                false => Next::Send(self.new_command()),
            }
        } else if self.has("new-id-after-loss") {
            Next::Send(self.new_command())
        } else {
            self.unchanged(command)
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
                    Next::Send(self.new_command())
                } else {
                    self.unchanged(command)
                }
            }
            "AUTH_INVALID_SIGNATURE" if self.has("retries-bad-signature") => Next::Resend,
            "AUTH_INVALID_SIGNATURE" if self.has_expired(command) => {
                if self.has("expired-keeps-time") {
                    Next::Send(self.signed(with(command, "actionId", fresh_id())))
                } else {
                    self.replacement(command, "expired-keeps-id")
                }
            }
            "ACTION_ID_COLLISION" if self.has("collision-is-success") => {
                Next::Report(Belief::Succeeded)
            }
            "ACTION_ID_COLLISION" if self.has("collision-keeps-signature") => {
                Next::Send(with(command, "actionId", fresh_id()))
            }
            "ACTION_ID_COLLISION" => self.replacement(command, "collision-keeps-id"),
            code @ ("AUTH_STALE_SESSION" | "MEMBERSHIP_STALE") => {
                match code {
                    _ if self.has("fenced-keeps-epoch") => {}
                    "AUTH_STALE_SESSION" => self.reconnect()?,
                    _ if self.has("guesses-epoch") => self.task.membership_epoch += 1,
                    _ => drop(self.link.replay(&mut self.task)?),
                }
                self.replacement(command, "fenced-keeps-id")
            }
            _ => Next::Report(Belief::Failed),
        })
    }

    fn pause(&self, code: &str, milliseconds: u64, attempt: u32) -> Duration {
        let skips = self.has("ignores-retry-after")
            || self.has("waits-only-once") && attempt > 1
            || self.has("rate-limit-not-waited") && code == "RATE_LIMITED";
        Duration::from_millis(if skips { 0 } else { milliseconds })
    }

    fn reconnect(&mut self) -> Option<()> {
        self.link = Link::open(&self.task, &self.key)?;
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
            "sessionEpoch": self.link.session_epoch, "membershipEpoch": task.membership_epoch,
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
