//! The reference client's authenticated connection.

use std::thread::sleep;
use std::time::{Duration, Instant};

use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use wirefault_core::settings::{Ready, Settings};

use super::known::Known;
use crate::common::reference::Quirks;
use crate::mwp::client::task::Task;
use crate::mwp::frames::{self, VERSION, integer, text};
use crate::mwp::oracle::base64url;
use crate::transport::websocket::{Endpoint, Incoming, WebSocket};

/// For answers that no scenario holds back.
const PATIENCE: Duration = Duration::from_secs(60);
/// For a frame that may or may not follow.
const GRACE: Duration = Duration::from_millis(100);

pub(super) enum Answer {
    Receipt,
    Refused(Value),
    /// An error that names no request. The Command may have been applied all the same.
    PerhapsRefused(Value),
    Silence,
    Closed,
}

pub(super) struct Link {
    socket: WebSocket,
    pub session_epoch: u64,
    group_id: String,
    quirks: Quirks,
}

impl Link {
    pub fn open(task: &Task, key: &SigningKey, quirks: &Quirks) -> Option<Self> {
        let endpoint =
            Endpoint::new(&Ready::url(&task.url), &Settings::default(), rustls::DEFAULT_VERSIONS);
        let socket = endpoint.ok()?.connect().ok()?;
        let mut link = Self {
            socket,
            session_epoch: 0,
            group_id: task.group_id.clone(),
            quirks: quirks.clone(),
        };
        let nonce = frames::nonce();
        let challenge = link.hello(json!({
            "phase": "client_init", "agentId": task.agent_id, "keyId": task.key_id,
            "clientNonce": nonce, "supportedVersions": [VERSION],
        }))?;
        let proof = key.sign(&base64url::decode(text(&challenge["challenge"]))?);
        let accept = link.hello(json!({
            "phase": "client_response", "agentId": task.agent_id, "keyId": task.key_id,
            "clientNonce": nonce, "serverNonce": challenge["serverNonce"],
            "challengeSignature": base64url::encode(proof.to_bytes()),
        }))?;
        link.session_epoch = integer(&accept["sessionEpoch"])?;
        Some(link)
    }

    pub fn exchange(&mut self, command: &Value, patience: Duration, known: &mut Known) -> Answer {
        let request = frames::frame("COMMAND", json!({"command": command}));
        self.send(&request);
        if self.quirks.has("keeps-alive") {
            self.send(&frames::ping());
        }
        let deadline = Instant::now() + patience;
        while !known.has_receipt_for(command) {
            let frame = match self.next(deadline) {
                Ok(frame) => frame,
                Err(loss) => return loss,
            };
            known.learn(&frame["event"]);
            if let Some(answer) = self.answer_in(&frame, &request) {
                return answer;
            }
        }
        Answer::Receipt
    }

    fn answer_in(&mut self, frame: &Value, request: &Value) -> Option<Answer> {
        let (command, takes_any) = (&request["command"], self.quirks.has("first-frame-is-answer"));
        let Some(error) = frame.get("error") else {
            let is_correlated = frame["event"]["correlationId"] == command["correlationId"];
            let is_taken = is_correlated && self.quirks.has("correlated-event-is-receipt");
            return (takes_any || is_taken).then_some(Answer::Receipt);
        };
        if self.quirks.has("close-outranks-error")
            && let Err(Answer::Closed) = self.next(Instant::now() + GRACE)
        {
            return Some(Answer::Closed);
        }
        let (action_id, frame_id) = (&error["relatedActionId"], &error["relatedFrameId"]);
        if takes_any || *action_id == command["actionId"] || *frame_id == request["frameId"] {
            return Some(Answer::Refused(error.clone()));
        }
        let is_unnamed = action_id.is_null() && frame_id.is_null();
        assert!(!(is_unnamed && self.quirks.has("crashes-on-unnamed-errors")), "it names nothing");
        let is_heeded = is_unnamed && !self.quirks.has("ignores-unnamed-errors");
        is_heeded.then(|| Answer::PerhapsRefused(error.clone()))
    }

    /// Reads the Group's history as far as it has come when a PING is answered. `None` if the server
    /// refuses that or the connection ends.
    pub fn replay(&mut self, known: &mut Known) -> Option<()> {
        let after = if self.quirks.has("cursor-skips-gaps") { known.highest_sequence } else { 0 };
        let groups = json!([{"groupId": self.group_id, "afterSequence": after}]);
        let subscription = json!({"subscriptionId": frames::fresh_id(), "groups": groups});
        self.send(&frames::frame("SUBSCRIBE", subscription));
        self.read_to_ping(known)
    }

    /// A replay has no last frame and a PING may overtake it, so this reads until the Events stop.
    pub fn await_end_of_replay(&mut self, known: &mut Known) -> Option<()> {
        loop {
            let before = known.events();
            sleep(GRACE);
            self.read_to_ping(known)?;
            if known.events() == before {
                return Some(());
            }
        }
    }

    fn read_to_ping(&mut self, known: &mut Known) -> Option<()> {
        let barrier = frames::ping();
        self.send(&barrier);
        loop {
            let frame = self.next(Instant::now() + PATIENCE).ok()?;
            if frame["replyToNonce"] == barrier["nonce"] {
                return Some(());
            } else if frame.get("error").is_some() {
                return None;
            }
            known.learn(&frame["event"]);
        }
    }

    fn hello(&mut self, body: Value) -> Option<Value> {
        self.send(&frames::frame("HELLO", body));
        self.next(Instant::now() + PATIENCE).ok()
    }

    fn send(&mut self, frame: &Value) {
        self.socket.send(frame.to_string().as_bytes(), false, Instant::now() + PATIENCE);
    }

    fn next(&mut self, deadline: Instant) -> Result<Value, Answer> {
        match self.socket.receive(deadline) {
            Incoming::Text(bytes) => {
                let frame = serde_json::from_slice(&bytes).unwrap_or_default();
                frames::reply_to_ping(&frame).iter().for_each(|reply| self.send(reply));
                Ok(frame)
            }
            Incoming::Control(..) => Ok(Value::Null),
            Incoming::TimedOut => Err(Answer::Silence),
            Incoming::Binary(_) | Incoming::Closed(_) => Err(Answer::Closed),
        }
    }
}
