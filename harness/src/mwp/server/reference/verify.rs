//! The six stages as the reference server runs them: the oracle's own steps, or a defect's version of one.

use ed25519_dalek::{Signature, VerifyingKey};
use serde_json::Value;
use wirefault_core::json::Json;

use super::Core;
use crate::mwp::authority::{Cause, Refusal};
use crate::mwp::oracle::stages::{self, Envelope};
use crate::mwp::oracle::{Kind, Rejection, Stage, Timestamp, base64url, ed25519, schema};

/// The encoding of the identity point.
const IDENTITY: [u8; 32] = {
    let mut bytes = [0; 32];
    bytes[0] = 1;
    bytes
};

impl Core {
    pub fn parse(&self, mut bytes: &[u8], is_binary: bool) -> Result<Json, Refusal> {
        if is_binary && !self.has("binary-accepted") {
            return Err(Stage::Parse.reject("the message is binary").into());
        }
        if self.has("byte-order-mark-skipped") {
            bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        }
        if self.has("duplicates-allowed") {
            let last_wins = serde_json::from_slice::<Value>(bytes).ok();
            if let Some(value) = last_wins.filter(|_| stages::parse(bytes).is_err()) {
                return Ok(value.into());
            }
        }
        let frame = self.read(bytes)?;
        if self.has("data-model-at-parse") {
            frame.to_jcs().map_err(|error| Stage::Parse.reject(error))?;
        }
        Ok(frame)
    }

    pub fn check_schema(&self, frame: &Json, value: &Value) -> Result<(), Refusal> {
        let is_written_as_float =
            |number: &Json| matches!(number, Json::Number(text) if text.contains(['.', 'e', 'E']));
        if self.has("integers-only")
            && frame.get("/command/sessionEpoch").is_some_and(is_written_as_float)
        {
            return Err(Stage::Schema.reject("the epoch is not an integer").into());
        }
        let lacked = [
            ("presence-unknown", "/presence"),
            ("reply-nonce-unknown", "/replyToNonce"),
            ("attention-unknown", "/groups/0/attention"),
            ("causing-event-unknown", "/command/causedByEventId"),
        ];
        if lacked.iter().any(|(defect, member)| self.has(defect) && value.pointer(member).is_some())
        {
            return Err(Stage::Schema.reject("it has an unknown member").into());
        }
        let mended = self.as_validated(value);
        match schema::wire("websocket-frame").check_value(mended.as_ref().unwrap_or(value)) {
            Err(problem)
                if self.has("unknown-members-ignored")
                    && problem.contains("dditional properties") =>
            {
                Ok(())
            }
            outcome => outcome.map_err(|problem| Stage::Schema.reject(problem).into()),
        }
    }

    /// Stages 3 to 6 and Admission. Returns the signing hash.
    pub fn verify(&self, command: &Json) -> Result<String, Refusal> {
        let envelope = self.read_envelope(command)?;
        let key = self.resolve_key(&envelope);
        let signing_bytes = match self.has("lenient-data-model") {
            true => Ok(stages::without_signature(command).to_lenient_jcs()),
            false => stages::signing_bytes(command),
        };
        // Verifying even without a key makes every refusal take about as long.
        let decoy = || {
            self.registry()
                .key(&self.world.agents[0].keys[0].id)
                .expect("it is registered")
                .public_key
        };
        let holds = |bytes: &[u8]| {
            ed25519::holds(&key.clone().unwrap_or_else(|_| decoy()), bytes, &envelope.signature)
        };
        let is_signed = signing_bytes.as_deref().is_ok_and(holds);
        for (defect, milliseconds) in [("slow-known-key", 1), ("very-slow-known-key", 40)] {
            if self.has(defect) && key.is_ok() {
                std::thread::sleep(std::time::Duration::from_millis(milliseconds));
            }
        }
        let is_signed_for_next_revision = || {
            let mut whole = command.clone();
            whole.remove("/signature/value").is_ok() && holds(&whole.to_lenient_jcs())
        };
        let is_excused = !is_signed
            && (self.has("signature-unchecked")
                || self.has("next-revision-accepted") && is_signed_for_next_revision());
        key?;
        let signing_bytes = signing_bytes?;
        if !is_signed && !is_excused {
            return Err(Stage::Signature.reject("the signature does not match").into());
        }
        self.admit(&envelope)?;
        Ok(stages::sha256_id(&signing_bytes))
    }

    fn read_envelope(&self, command: &Json) -> Result<Envelope, Rejection> {
        if self.has("created-at-unbound")
            && stages::check_time_binding(Kind::Command, command).is_err()
        {
            let bytes = command
                .get("/signature/value")
                .and_then(Json::as_str)
                .and_then(base64url::decode)
                .unwrap_or_default();
            let signature = Signature::from_slice(&bytes)
                .map_err(|error| Stage::SignatureEnvelope.reject(error))?;
            return stages::read_envelope(Kind::Command, command, signature);
        }
        let envelope = stages::check_envelope(Kind::Command, command)?;
        if self.has("identity-r-refused") && *envelope.signature.r_bytes() == IDENTITY {
            return Err(Stage::SignatureEnvelope.reject("R has small order"));
        }
        Ok(envelope)
    }

    fn resolve_key(&self, envelope: &Envelope) -> Result<VerifyingKey, Rejection> {
        let state = self.state();
        if let Some(failure) =
            state.failure.filter(|failure| failure.is_of_registry() && !self.has("registry-cached"))
        {
            return Err(Stage::KeyResolution.reject(format!("Registry evidence: {failure:?}")));
        }
        if state.revoked.get(&envelope.key_id).is_some_and(|revoked| *revoked <= envelope.time)
            && !self.has("key-pinned-to-session")
        {
            return Err(Stage::KeyResolution.reject("the key is revoked"));
        }
        let registry = self.registry();
        let excused = registry.key(&envelope.key_id).filter(|key| {
            match envelope.signer.admits(&key.principal) {
                true => self.has("revocation-ignored") && key.revoked_at.is_some(),
                false => self.has("key-owner-unchecked"),
            }
        });
        excused
            .map_or_else(|| stages::resolve_key(&registry, envelope), Ok)
            .map(|key| key.public_key)
    }

    /// The Admission Log is imaginary and always agrees, unless the hook makes it fail.
    fn admit(&self, envelope: &Envelope) -> Result<(), Refusal> {
        let state = self.state();
        let refuse = |reason: String| Err(Cause::Verification(Stage::Admission).because(reason));
        if let Some(failure) = state
            .failure
            .filter(|failure| !failure.is_of_registry() && !self.has("admission-fails-open"))
        {
            return refuse(format!("the Admission Log: {failure:?}"));
        }
        let is_valid_now = !state.revoked.contains_key(&envelope.key_id)
            && self
                .registry()
                .key(&envelope.key_id)
                .is_some_and(|key| key.check_valid_at(&Timestamp::now()).is_ok());
        let trusts_signed_time =
            ["backdating-accepted", "key-pinned-to-session", "revocation-ignored"]
                .iter()
                .any(|defect| self.has(defect));
        if is_valid_now || trusts_signed_time {
            Ok(())
        } else {
            refuse("the key is not valid at the time of acceptance".into())
        }
    }
}
