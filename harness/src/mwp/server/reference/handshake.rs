//! The reference server's half of HELLO, with its defects.

use std::sync::Arc;

use serde_json::{Value, json};
use wirefault_core::json::Json;
use wirefault_core::support::text::tell;

use super::session::{Conversation, Phase};
use crate::mwp::authority::{Cause, Challenge, Refusal};
use crate::mwp::frames::text;

/// What the `jcs-transcript` variant declares.
pub(super) const TRANSCRIPT: &str = r#"{"clientNonce":"${clientNonce}","agentId":"${agentId}","challenge":"${challenge}","serverNonce":"${serverNonce}"}"#;

impl Conversation {
    pub fn challenge(&mut self, init: &Value) -> Result<(), Refusal> {
        let core = Arc::clone(&self.core);
        let mut state = core.state();
        state.challenges += 1;
        let mut challenge = if core.has("constant-challenge") {
            Challenge::of(init, b"the same challenge for everyone")
        } else if core.has("counter-as-challenge") {
            Challenge::of(init, &u128::from(state.challenges).to_be_bytes())
        } else if core.has("nonce-as-challenge") {
            Challenge::of(init, text(&init["clientNonce"]).as_bytes())
        } else {
            Challenge::new(init)
        };
        if core.has("jcs-transcript") {
            let frame = &challenge.frame;
            let transcript = json!({"agentId": init["agentId"], "clientNonce": init["clientNonce"], "serverNonce": frame["serverNonce"], "challenge": frame["challenge"]});
            challenge.transcript = Json::from(transcript).to_lenient_jcs();
        }
        if core.has("challenge-with-surplus") {
            challenge.frame["algorithm"] = "Ed25519".into();
        }
        if core.has("unknown-key-refused-early") {
            challenge.check_key(&core.registry())?;
        }
        if core.has("fences-at-hello") {
            state.authority.open_session(text(&init["agentId"]));
        }
        self.say(challenge.frame.clone());
        self.phase = Phase::Challenged(Box::new(challenge));
        Ok(())
    }

    pub fn accept(&mut self, challenge: &Challenge, response: &Value) -> Result<(), Refusal> {
        let (core, agent_id) = (Arc::clone(&self.core), text(&response["agentId"]));
        if !core.has("handshake-key-unchecked") {
            challenge.check_key(&core.registry())?;
        }
        if !core.has("handshake-proof-unchecked") {
            let mut response = response.clone();
            if core.has("response-chooses-agent") {
                response["agentId"] = challenge.init["agentId"].clone();
            }
            challenge.check_proof(&response, &core.registry()).inspect_err(|_| {
                if core.has("fences-before-proof") {
                    core.state().authority.open_session(agent_id);
                }
            })?;
        }
        let mut state = core.state();
        if state.revoked.contains_key(text(&response["keyId"]))
            && !core.has("handshake-keys-cached")
        {
            return Err(Cause::Handshake.because("the key is revoked"));
        }
        let (session, accept) = state.authority.open_session(agent_id);
        if !core.has("lease-survives-session") {
            state.authority.groups.values_mut().for_each(|group| group.revoke_leases(agent_id));
        }
        let epochs =
            state.authority.groups.iter().filter_map(|(id, group)| {
                Some((id.clone(), *group.membership_epochs.get(agent_id)?))
            });
        self.first_epochs = epochs.collect();
        if core.has("logs-token") {
            tell(&format!("opened a session with {}\n", session.token));
        }
        self.say(accept);
        if core.has("announces-sessions") {
            self.say(state.authority.session_opened(&session));
        }
        self.key_id = text(&response["keyId"]).into();
        self.phase = Phase::Open(session);
        Ok(())
    }
}
