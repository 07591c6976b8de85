//! The server's half of HELLO.

use serde_json::{Value, json};

use super::{Authority, Cause, Refusal};
use crate::mwp::frames::{self, VERSION, text};
use crate::mwp::oracle::{Registry, Timestamp, base64url, ed25519};

const SESSION_SECONDS: i64 = 3600;

/// A `server_challenge` that awaits its answer.
pub(crate) struct Challenge {
    pub init: Value,
    pub frame: Value,
    /// What the client must sign.
    pub transcript: Vec<u8>,
}

#[derive(Debug, Clone)]
pub(crate) struct Session {
    pub agent_id: String,
    pub epoch: u64,
    pub token: String,
}

impl Challenge {
    /// Every well-formed `client_init` gets one, so that this step says nothing about its key.
    pub fn new(init: &Value) -> Self {
        Self::of(init, &frames::random_bytes::<24>())
    }

    pub fn of(init: &Value, challenge: &[u8]) -> Self {
        let body = json!({
            "phase": "server_challenge", "selectedVersion": VERSION, "clientNonce": init["clientNonce"],
            "serverNonce": frames::nonce(), "challenge": base64url::encode(challenge),
        });
        Self {
            init: init.clone(),
            frame: frames::frame("HELLO", body),
            transcript: challenge.into(),
        }
    }

    /// Whether the key that `client_init` named may speak for its Agent now.
    pub fn check_key(&self, registry: &Registry) -> Result<(), Refusal> {
        let refuse = |reason| Cause::Handshake.because(reason);
        let key =
            registry.key(text(&self.init["keyId"])).ok_or_else(|| refuse("the key is unknown"))?;
        if self.init["agentId"] != key.principal.id {
            return Err(refuse("the key is bound to another Agent"));
        }
        key.check_valid_at(&Timestamp::now()).map_err(refuse)
    }

    /// Whether `response` continues this exchange and signs its challenge.
    pub fn check_proof(&self, response: &Value, registry: &Registry) -> Result<(), Refusal> {
        let continues = ["agentId", "keyId", "clientNonce"]
            .iter()
            .all(|member| response[member] == self.init[member])
            && response["serverNonce"] == self.frame["serverNonce"];
        let is_signed = || {
            let signature =
                ed25519::signature(&base64url::decode(text(&response["challengeSignature"]))?)
                    .ok()?;
            Some(ed25519::holds(
                &registry.key(text(&self.init["keyId"]))?.public_key,
                &self.transcript,
                &signature,
            ))
        };
        match (continues, is_signed()) {
            (false, _) => Err(Cause::Handshake.because("the response belongs to another exchange")),
            (true, Some(true)) => Ok(()),
            (true, _) => Err(Cause::Handshake.because("the challenge signature does not match")),
        }
    }
}

impl Authority {
    /// Fences the Agent's earlier sessions. Returns the new one and its `server_accept`.
    pub fn open_session(&mut self, agent_id: &str) -> (Session, Value) {
        let epoch = self.session_epochs.entry(agent_id.into()).or_default();
        *epoch += 1;
        let session = Session { agent_id: agent_id.into(), epoch: *epoch, token: frames::nonce() };
        let body = json!({
            "phase": "server_accept", "selectedVersion": VERSION, "sessionToken": session.token,
            "sessionEpoch": session.epoch, "expiresAt": Timestamp::now().plus_seconds(SESSION_SECONDS).to_string(),
        });
        (session, frames::frame("HELLO", body))
    }

    pub fn is_fenced(&self, session: &Session) -> bool {
        self.session_epochs.get(&session.agent_id) != Some(&session.epoch)
    }
}
