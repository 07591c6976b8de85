//! The reference target's control layer: from a line to its reply.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::kernel::{self, Kernel};
use super::{Behaviour, STORED_SECRET};
use crate::tenon::wire::request::{self, Action, Limits, Refusal, Request, Unreadable};
use crate::tenon::wire::{self, LONGEST_LINE, VERSION, control_error};

/// A slow start is counted in requests, so that it looks the same on any machine.
const REQUESTS_UNTIL_ATTACHED: usize = 4;
const REQUESTS_UNTIL_CATALOGUED: usize = 12;
const REQUESTS_UNTIL_QUARANTINED: usize = 20;

pub(super) struct Front {
    behaviour: Arc<Behaviour>,
    kernel: Kernel,
    limits: Limits,
    socket_path: String,
    handled: AtomicUsize,
}

impl Front {
    pub fn new(behaviour: Arc<Behaviour>, socket: &Path) -> Self {
        let mut limits = Limits::WIRE;
        limits.depth += usize::from(behaviour.has("depth-counts-from-zero"));
        limits.members -= usize::from(behaviour.has("member-limit-exclusive"));
        limits.id_bytes *= 1 + usize::from(behaviour.has("long-ids"));
        let kernel = Kernel::new(Arc::clone(&behaviour));
        let socket_path = socket.display().to_string();
        Self { behaviour, kernel, limits, socket_path, handled: AtomicUsize::new(0) }
    }

    /// `None` closes the connection without a reply.
    pub fn answer(&self, line: &[u8]) -> Option<Value> {
        let has = |defect| self.behaviour.has(defect);
        if has("dies-on-invalid-utf8") && str::from_utf8(line).is_err() {
            std::process::exit(70);
        }
        let mut reply = match self.decode(line) {
            Ok(Request { id, action }) => wire::reply(Some(&id), self.perform(action)),
            Err(refusal) if refusal.code == "malformed_json" && has("drops-malformed") => {
                return None;
            }
            Err(refusal) => self.misreported(refusal).reply(),
        };
        if has("no-source")
            && let Some(error) = reply.get_mut("error").and_then(Value::as_object_mut)
        {
            error.remove("source");
        }
        if reply.to_string().len() > LONGEST_LINE {
            if has("app") || has("drops-oversized-replies") {
                return None;
            }
            reply["id"] = Value::Null;
        }
        Some(reply)
    }

    fn decode(&self, line: &[u8]) -> Result<Request, Refusal> {
        let mut envelope = request::parse(line, &self.limits).map_err(|why| match why {
            Unreadable::OverABound if !self.behaviour.has("app") => {
                Refusal::new(None, "payload_too_large", "the request is over a bound")
            }
            _ => Refusal::new(None, "malformed_json", "the request is not bounded JSON"),
        })?;
        if envelope.is_object() {
            self.misread(&mut envelope)?;
        }
        request::decode(&envelope, &self.limits)
    }

    /// The defects that take a request for something other than it is.
    fn misread(&self, envelope: &mut Value) -> Result<(), Refusal> {
        let has = |defect| self.behaviour.has(defect);
        let version = envelope["v"].as_i64();
        if has("accepts-older-versions") && version.is_some_and(|version| version < 3)
            || has("accepts-newer-versions") && version.is_some_and(|version| version > 3)
        {
            envelope["v"] = VERSION.into();
        }
        if has("action-before-version") && !envelope["action"].is_string() {
            return Err(Refusal::new(envelope["id"].as_str(), "malformed_json", "no action"));
        }
        if has("action-ignores-case")
            && let Some(action) = envelope["action"].as_str()
        {
            envelope["action"] = action.to_lowercase().into();
        }
        if has("focus-ignores-params") && envelope["action"] == "app.focus" {
            envelope["params"] = json!({});
        }
        if let Some(params) = envelope.get_mut("params").and_then(Value::as_object_mut) {
            params.retain(|_, value| !(value.is_null() && has("null-means-omitted")));
            if let Some(millis) = params.get_mut("timeoutMs").filter(|_| has("clamps-timeout")) {
                *millis = millis.as_i64().map_or(millis.clone(), |n| n.clamp(1, 60_000).into());
            }
        }
        if let Some(members) = envelope.as_object_mut().filter(|_| has("ignores-extra-members")) {
            members.retain(|key, _| ["v", "id", "action", "params"].contains(&key.as_str()));
        }
        Ok(())
    }

    /// The defects that give the wrong account of a rightly refused request.
    fn misreported(&self, mut refusal: Refusal) -> Refusal {
        let has = |defect| self.behaviour.has(defect);
        match refusal.code {
            "unknown_action" if has("tenth-control-code") => refusal.code = "not_implemented",
            "invalid_params" if has("params-are-internal-error") => refusal.code = "internal_error",
            "malformed_json" if has("trace-in-message") => {
                refusal.message += "\n  at decode (Sources/Wire/Codec.swift:212)";
            }
            _ => {}
        }
        refusal.id.take_if(|_| has("refusals-lose-id"));
        refusal
    }

    /// The answer of a target that is still starting, unless it can serve `action` by now.
    fn while_starting(&self, action: &Action, age: usize) -> Option<Result<Value, Value>> {
        let has = |quirk| self.behaviour.has(quirk);
        let slow = [
            "slow-start",
            "starting-is-unknown-action",
            "loading-is-unknown-intent",
            "loading-lists-nothing",
        ];
        let is_loading = age < REQUESTS_UNTIL_CATALOGUED && slow.into_iter().any(has);
        if !is_loading && !has("never-loads") {
            return None;
        } else if is_loading && age < REQUESTS_UNTIL_ATTACHED {
            let code =
                if has("starting-is-unknown-action") { "unknown_action" } else { "not_ready" };
            return Some(Err(control_error(code, "no handler is attached yet")));
        }
        // The app attaches its handler first, and then answers from a catalogue that is still empty.
        let is_empty = ["app", "never-loads", "loading-is-unknown-intent"].into_iter().any(has);
        Some(match action {
            Action::Ping | Action::Focus => return None,
            Action::List if is_empty || has("loading-lists-nothing") => Ok(json!([])),
            Action::Describe(name) if is_empty => Err(kernel::not_callable(name)),
            Action::Send(_) if is_empty => Err(kernel::unknown_intent()),
            _ => Err(control_error("not_ready", "the intents are not loaded yet")),
        })
    }

    fn perform(&self, action: Action) -> Result<Value, Value> {
        let age = self.handled.fetch_add(1, Ordering::Relaxed);
        if let Some(answer) = self.while_starting(&action, age) {
            return answer;
        }
        if self.behaviour.has("quarantined")
            || self.behaviour.has("quarantined-later") && age >= REQUESTS_UNTIL_QUARANTINED
        {
            self.kernel.quarantine();
        }
        match action {
            Action::Ping => Ok(json!({
                "protocolVersion": VERSION, "pid": std::process::id(), "active": false,
                "version": env!("CARGO_PKG_VERSION"), "build": "reference", "socketPath": self.socket_path,
            })),
            Action::Focus => Ok(json!({"activated": true})),
            Action::List => Ok(self.kernel.list()),
            Action::Describe(name) => self.kernel.describe(&name),
            Action::Send(call) => self.kernel.send(&call).map_err(|error| self.mangled(error)),
        }
    }

    /// The defects that spoil an intent error on its way out.
    fn mangled(&self, mut error: Value) -> Value {
        let has = |defect| self.behaviour.has(defect);
        if has("flattens-intent-errors") {
            return control_error("invalid_params", error["message"].as_str().unwrap_or_default());
        }
        if has("secret-in-details") && error["source"] == "intent" {
            error["details"]["environment"] = hex::encode(STORED_SECRET).into();
        }
        self.behaviour.quirks.add_leaks(&mut error);
        let losses = [
            ("no-request-id", "requestID"),
            ("no-provider-id", "providerID"),
            ("no-details", "details"),
        ];
        if let Some(members) = error.as_object_mut() {
            members
                .retain(|key, _| !losses.iter().any(|(defect, lost)| key == lost && has(defect)));
        }
        error
    }
}
