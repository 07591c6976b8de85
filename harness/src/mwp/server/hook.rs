//! The control hook: a test-only HTTP endpoint for what the wire can neither provoke nor show.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wirefault_core::analysis::Secret;
use wirefault_core::check::trace::readable;
use wirefault_core::json::Json;
use wirefault_core::launch::without_bom;
use wirefault_core::settings::{Ready, Settings};

use super::target::Server;
use crate::transport::http::Endpoint;

/// A request to the hook.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "op", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(super) enum Operation {
    /// Replies with `ops` and `failures`: the names that the hook supports.
    Hello,
    /// Replies with `record`: the latest protected audit record that has either key, or null.
    Audit {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        action_id: Option<String>,
        /// `sha256:` and the digest of the whole WebSocket message.
        frame_hash: String,
    },
    /// Makes every later Command meet this failure, until `restore`.
    Fail { failure: Failure },
    /// Ends any failure and any pressure. A hook that has `fail` or `pressure` has this too.
    Restore,
    /// Revokes the key from now on.
    RevokeKey { key_id: String },
    /// Registers a further key of the Agent, which a later `revoke-key` may name.
    RegisterKey { agent_id: String, key_id: String, public_key: String, valid_from: String },
    /// Raises a Membership Epoch, and replies with the new `membershipEpoch`.
    AdvanceEpoch { group_id: String, agent_id: String },
    /// Makes the Group refuse Commands with `code` for this long.
    Pressure { group_id: String, code: String, milliseconds: u32 },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(super) enum Failure {
    AdmissionUnavailable,
    AdmissionIndeterminate,
    AdmissionUnauthenticated,
    AdmissionIntegrityFailed,
    AdmissionConflict,
    AdmissionCommitFailed,
    RegistryUnavailable,
    RegistryIncomplete,
}

impl Failure {
    pub fn is_of_registry(self) -> bool {
        matches!(self, Self::RegistryUnavailable | Self::RegistryIncomplete)
    }
}

impl Operation {
    pub fn audit_of(action_id: Option<&str>, frame: &[u8]) -> Self {
        Self::Audit {
            action_id: action_id.map(String::from),
            frame_hash: crate::mwp::oracle::stages::sha256_id(frame),
        }
    }

    /// Why this run cannot use the operation, and how to turn it on. A hook that is broken is not missing.
    pub fn missing(&self, server: &Server) -> Option<String> {
        let request = serde_json::json!(self);
        let name = request["op"].as_str().unwrap_or_default();
        let hook = match &server.hook {
            None => {
                return Some(format!(
                    "needs a control hook with `{name}`: give its URL as `control`"
                ));
            }
            Some(hook) => hook.as_ref().ok()?,
        };
        let allowance = match self {
            Self::Hello | Self::Restore => return None,
            _ if !hook.offers(name) => {
                return Some(format!("the control hook lacks `{name}`"));
            }
            Self::Fail { .. } if !hook.lists("failures", &request["failure"]) => {
                return Some(format!("the control hook lacks the failure {}", request["failure"]));
            }
            Self::Audit { .. } => return None,
            Self::Fail { .. } => "outage",
            Self::RegisterKey { .. } => "revoke-key",
            _ => name,
        };
        server.forbids(allowance)
    }
}

pub(super) struct Hook {
    client: Endpoint,
    token: Secret,
    /// The reply to `hello`.
    offered: Value,
}

impl Hook {
    pub fn reach(
        url: &str,
        token: &Secret,
        settings: &Settings,
        ready: &Ready,
    ) -> Result<Self, String> {
        let client = Endpoint::of_target(url, ready, settings)
            .map_err(|error| format!("the control hook: {error}"))?;
        if !client.is_loopback() && !settings.allows("remote-control") {
            return Err(
                "the control hook is not on loopback; --allow remote-control uses it all the same"
                    .into(),
            );
        }
        let mut hook = Self { client, token: token.clone(), offered: Value::Null };
        hook.offered = hook.perform(&Operation::Hello)?;
        Ok(hook)
    }

    pub fn offers(&self, operation: &str) -> bool {
        self.lists("ops", &operation.into())
    }

    fn lists(&self, list: &str, name: &Value) -> bool {
        self.offered[list].as_array().is_some_and(|names| names.contains(name))
    }

    pub fn perform(&self, operation: &Operation) -> Result<Value, String> {
        self.call(&serde_json::json!(operation).to_string())
    }

    pub fn call(&self, request: &str) -> Result<Value, String> {
        let (status, body) = self.post(request, Some(self.token.expose()))?;
        let reply = parse_reply(&body).filter(|reply| status == 200 && reply["ok"] == true);
        reply.ok_or_else(|| {
            format!("the control hook answered {request} with status {status}: {}", readable(&body))
        })
    }

    /// The status and the body.
    pub fn post(&self, request: &str, token: Option<&str>) -> Result<(u16, Vec<u8>), String> {
        let response = self
            .client
            .post_as(request.into(), token)
            .map_err(|cause| format!("the control hook did not answer: {cause}"))?;
        Ok((response.status.as_u16(), response.body))
    }
}

impl Server {
    pub fn hook(&self) -> Result<&Hook, String> {
        self.hook.as_ref().ok_or("there is no control hook")?.as_ref().map_err(String::clone)
    }

    /// Why a check that disturbs the server, or cannot be undone, may not run.
    pub fn forbids(&self, allowance: &str) -> Option<String> {
        let is_allowed = self.is_disposable || self.settings.allows(allowance);
        (!is_allowed).then(|| {
            format!("it disturbs a server that we did not start; --allow {allowance} turns it on")
        })
    }
}

pub(super) fn parse_reply(body: &[u8]) -> Option<Value> {
    Json::parse(without_bom(body)).ok().map(|reply| reply.to_value())
}
