//! The reference server's control hook and audit records.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::json::Json;

use super::{Core, registry_of};
use crate::mwp::authority::{Cause, Refusal, Session};
use crate::mwp::frames::VERSION;
use crate::mwp::oracle::{Stage, Timestamp, stages};
use crate::mwp::server::hook::Operation;
use crate::mwp::world::Key;

const KEPT_RECORDS: usize = 1024;

impl Core {
    pub fn record(
        &self,
        refusal: &Refusal,
        bytes: &[u8],
        request: &Value,
        session: Option<&Session>,
    ) {
        let stage = match refusal.cause {
            Cause::Verification(Stage::SignatureEnvelope) if self.has("audit-last-stage") => {
                Stage::Signature.name()
            }
            Cause::Verification(Stage::Admission) if self.has("audit-admission-as-signature") => {
                Stage::Signature.name()
            }
            Cause::Verification(Stage::Parse) if self.has("audit-skips-parse") => return,
            Cause::Verification(stage) => stage.name(),
            Cause::Freshness => "freshness",
            _ => return,
        };
        let command = &request["command"];
        let reason = if self.has("audit-quotes-request") {
            format!("verification failed for {}", command["signature"]["keyId"])
        } else if self.has("audit-general-reason") {
            "verification failed".into()
        } else {
            refusal.reason.clone()
        };
        let mut record = json!({"stage": stage, "reason": reason, "frameHash": stages::sha256_id(bytes), "actionId": command["actionId"]});
        if !self.has("audit-bare") {
            let signing_bytes = stages::signing_bytes(&Json::from(command.clone())).ok();
            record["release"] = VERSION.into();
            record["correlationId"] = command["correlationId"].clone();
            record["signingHash"] = json!(signing_bytes.map(|bytes| stages::sha256_id(&bytes)));
            record["stateChanged"] = false.into();
        }
        if self.has("audit-holds-token") {
            record["session"] = json!(session.map(|session| &session.token));
        }
        let mut state = self.state();
        state.audit.truncate(KEPT_RECORDS - 1);
        state.audit.push_front(record);
    }

    /// The status and body of the reply.
    pub fn answer_hook(&self, authorization: Option<&str>, body: &[u8]) -> (u16, Vec<u8>) {
        // Comparing digests keeps the time taken from telling how much of a guess was right.
        let digest = |token: &str| stages::sha256_id(token.as_bytes());
        let bearer = authorization.and_then(|header| header.strip_prefix("Bearer "));
        let (status, reply) = if bearer.map(digest)
            != Some(digest(self.world.control_token.expose()))
            && !self.has("hook-unguarded")
        {
            (401, json!({"ok": false, "error": "the token is missing or wrong"}))
        } else {
            match serde_json::from_slice(body)
                .map_err(|error| error.to_string())
                .and_then(|operation| self.operate(operation))
            {
                Ok(reply) => (200, reply),
                Err(problem) => (400, json!({"ok": false, "error": problem})),
            }
        };
        (status, reply.to_string().into())
    }

    fn operate(&self, operation: Operation) -> Result<Value, String> {
        let mut state = self.state();
        let mut reply = json!({"ok": true});
        match operation {
            Operation::Hello => {
                reply["ops"] =
                    json!(["audit", "fail", "restore", "revoke-key", "advance-epoch", "pressure"]);
                if !self.has("fixed-keys") {
                    reply["ops"].as_array_mut().expect("a list").push("register-key".into());
                }
                reply["failures"] = json!([
                    "admission-unavailable",
                    "admission-indeterminate",
                    "admission-unauthenticated",
                    "admission-integrity-failed",
                    "admission-conflict",
                    "admission-commit-failed",
                    "registry-unavailable",
                    "registry-incomplete",
                ]);
            }
            Operation::Audit { action_id, frame_hash } => {
                let is_it = |record: &&Value| {
                    record["frameHash"] == frame_hash
                        || action_id.as_ref().is_some_and(|id| record["actionId"] == *id)
                };
                reply["record"] = json!(state.audit.iter().find(is_it));
            }
            Operation::Fail { failure } => state.failure = Some(failure),
            Operation::Restore => {
                state.failure = None;
                state.pressure.clear();
            }
            Operation::RevokeKey { key_id } => {
                state.revoked.entry(key_id).or_insert_with(Timestamp::now);
            }
            Operation::RegisterKey { agent_id, key_id, public_key, valid_from } => {
                let mut world = state.enrolled.clone();
                let agent = world.agents.iter_mut().find(|agent| agent.id == agent_id);
                let key =
                    Key { id: key_id, public_key, valid_from, valid_until: None, revoked_at: None };
                agent.ok_or("there is no such Agent")?.keys.push(key);
                *self.registry.write().expect("no panic under the lock") = registry_of(&world)?;
                state.enrolled = world;
            }
            Operation::AdvanceEpoch { group_id, agent_id } => {
                let group = state.authority.groups.get_mut(&group_id);
                let epoch = group
                    .and_then(|group| group.membership_epochs.get_mut(&agent_id))
                    .ok_or("there is no such Membership")?;
                *epoch += 1;
                reply["membershipEpoch"] = json!(epoch);
            }
            Operation::Pressure { group_id, code, milliseconds } => {
                let cause = [Cause::RateLimit, Cause::Backpressure]
                    .into_iter()
                    .find(|cause| cause.code() == code)
                    .ok_or("that code is no pressure")?;
                state.pressure.insert(
                    group_id,
                    (cause, Instant::now() + Duration::from_millis(milliseconds.into())),
                );
            }
        }
        Ok(reply)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mwp::server::hook::Failure;
    use crate::mwp::world::PrivateWorld;

    #[test]
    fn requests_and_replies_follow_the_published_schema() {
        let schema = include_str!("../../../../../schemas/control-hook.schema.json");
        let schema = jsonschema::validator_for(&serde_json::from_str(schema).unwrap()).unwrap();
        let world = PrivateWorld::generate().world;
        let bearer = format!("Bearer {}", world.control_token.expose());
        let (group_id, agent_id) =
            (world.groups[0].id.clone(), world.groups[0].coordinator_id.clone());
        let key = PrivateWorld::generate().world.agents.remove(0).keys.remove(0);
        let registration = Operation::RegisterKey {
            agent_id: agent_id.clone(),
            key_id: key.id,
            public_key: key.public_key,
            valid_from: key.valid_from,
        };
        let core = Core::new(world, &Default::default()).unwrap();
        core.record(
            &Cause::Verification(Stage::Parse).because("cut short"),
            b"{",
            &Value::Null,
            None,
        );
        for (operation, member) in [
            (Operation::Hello, "failures"),
            (Operation::audit_of(None, b"{"), "record"),
            (Operation::Fail { failure: Failure::AdmissionConflict }, "ok"),
            (Operation::RevokeKey { key_id: "urn:k".into() }, "ok"),
            (Operation::AdvanceEpoch { group_id: group_id.clone(), agent_id }, "membershipEpoch"),
            (Operation::Pressure { group_id, code: "BACKPRESSURE".into(), milliseconds: 1 }, "ok"),
            (registration, "ok"),
            (Operation::Restore, "ok"),
        ] {
            let request = json!(operation);
            let (status, body) = core.answer_hook(Some(&bearer), request.to_string().as_bytes());
            let reply: Value = serde_json::from_slice(&body).unwrap();
            assert!(status == 200 && !reply[member].is_null(), "{request}: {reply}");
            assert!(schema.is_valid(&request) && schema.is_valid(&reply), "{request}: {reply}");
        }
        assert!(!schema.is_valid(&json!({"op": "fail"})));
    }
}
