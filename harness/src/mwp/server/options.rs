//! What the specification leaves to each server, as its ready line or the configuration declares it.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

pub(super) const KEYS: &[&str] = &[
    "groups",
    "freshness",
    "challenge",
    "offers",
    "payloads",
    "receipts",
    "rateLimit",
    "shortestLease",
    "metrics",
];

const DAY: i64 = 86_400;
/// What we count on where no freshness window is declared.
const SHORTEST_LIKELY_WINDOW: i64 = 30;

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Options {
    /// What the server chose differently from the world, by Group ID.
    pub groups: BTreeMap<String, GroupChoices>,
    /// The oldest `issuedAt` that it accepts, in seconds.
    freshness: Option<u32>,
    /// Which bytes the client signs in the handshake.
    pub challenge: ChallengeForm,
    /// Optional profiles that it supports.
    pub offers: Vec<Offer>,
    /// Payload templates by Command kind: JSON text with `${name}` variables.
    pub payloads: BTreeMap<PayloadKind, String>,
    pub receipts: ReceiptPointers,
    /// A limit on Messages that a test may run into.
    pub rate_limit: Option<RateLimit>,
    /// The shortest lease or offer that it grants, in seconds, which may have a fraction.
    #[serde(deserialize_with = "seconds")]
    #[cfg_attr(test, schemars(with = "Option<f64>", range(min = 0)))]
    pub shortest_lease: Option<f64>,
    /// The URL of its metrics, in Prometheus text format.
    pub metrics: Option<String>,
}

fn seconds<'de, D: Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    match Option::<f64>::deserialize(from)? {
        Some(seconds) if !(0.0..=f64::MAX).contains(&seconds) => {
            Err(serde::de::Error::custom("expected a number of seconds, 0 or more"))
        }
        seconds => Ok(seconds),
    }
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct GroupChoices {
    pub conversation_id: Option<String>,
    pub coordinator_epoch: Option<u64>,
    /// By Agent ID.
    pub membership_epochs: BTreeMap<String, u64>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum ChallengeForm {
    /// The `challenge`, decoded from base64url.
    #[default]
    Decoded,
    /// The `challenge` as sent.
    Text,
    /// The JCS form of this JSON text, which has `${name}` variables.
    Jcs(String),
    /// This text, which has `${name}` variables.
    Bytes(String),
}

#[derive(Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum Offer {
    /// WorkItems and Membership changes.
    Work,
}

/// JSON pointers into a receipt.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct ReceiptPointers {
    /// In the receipt of `work.accept_offer`.
    pub ownership_epoch: String,
    /// In the receipt of `work.start`.
    pub execution_lease_id: String,
    /// In any receipt: what the next Command on the same aggregate gives as `expectedRevision`.
    pub revision: String,
}

impl Default for ReceiptPointers {
    fn default() -> Self {
        Self {
            ownership_epoch: "/payload/ownershipEpoch".into(),
            execution_lease_id: "/payload/executionLease/leaseId".into(),
            revision: "/aggregateRevision".into(),
        }
    }
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct RateLimit {
    /// How many Messages one Agent may post in a window: at most 255.
    pub messages: u8,
    /// The length of that window.
    pub seconds: u32,
}

/// The Command kinds that the suite can build.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, Deserialize,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) enum PayloadKind {
    #[default]
    #[serde(rename = "message.post")]
    Post,
    #[serde(rename = "mission.renew_coordinator")]
    Renew,
    #[serde(rename = "membership.change")]
    ChangeMembership,
    #[serde(rename = "work.authorize")]
    Authorize,
    #[serde(rename = "work.offer")]
    Offer,
    #[serde(rename = "work.accept_offer")]
    Accept,
    #[serde(rename = "work.start")]
    Start,
    #[serde(rename = "work.checkpoint")]
    Checkpoint,
}

impl PayloadKind {
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().expect("a name").into()
    }

    /// The envelope members that this kind needs beyond those of every Command.
    pub fn envelope(self) -> &'static str {
        match self {
            Self::Post => r#""conversationId":"${conversationId}""#,
            Self::Renew | Self::ChangeMembership => r#""coordinatorEpoch":${coordinatorEpoch}"#,
            Self::Authorize | Self::Offer => {
                r#""coordinatorEpoch":${coordinatorEpoch},"workItemId":"${workItemId}""#
            }
            Self::Accept | Self::Start | Self::Checkpoint => r#""workItemId":"${workItemId}""#,
        }
    }

    fn default_payload(self) -> &'static str {
        match self {
            Self::Post => {
                r#"{"messageId":"${messageId}","conversationId":"${conversationId}","content":"${content}"}"#
            }
            Self::Renew => "{}",
            Self::ChangeMembership => {
                r#"{"principal":{"type":"agent","id":"${guestId}"},"roles":["observer"]}"#
            }
            Self::Authorize => {
                r#"{"workItemId":"${workItemId}","contract":{"goal":"g","deliverables":["d"],"acceptanceCriteria":["a"],"deadline":"${deadline}","budget":{"modelTokens":10}}}"#
            }
            Self::Offer => {
                r#"{"workItemId":"${workItemId}","candidateAgentIds":["${workerId}","${peerId}"],"selectionBasis":{},"offerExpiresInSeconds":${seconds}}"#
            }
            Self::Accept => r#"{"workItemId":"${workItemId}","ownershipLeaseSeconds":${seconds}}"#,
            Self::Start => {
                r#"{"workItemId":"${workItemId}","ownershipEpoch":${ownershipEpoch},"executionLeaseSeconds":${seconds}}"#
            }
            Self::Checkpoint => {
                r#"{"workItemId":"${workItemId}","ownershipEpoch":${ownershipEpoch},"executionLeaseId":"${executionLeaseId}","checkpoint":{"phase":"p","createdAt":"${issuedAt}"}}"#
            }
        }
    }
}

impl Options {
    pub fn payload(&self, kind: PayloadKind) -> &str {
        self.payloads.get(&kind).map_or(kind.default_payload(), String::as_str)
    }

    /// An age that is surely outside the window. The margin covers clocks that differ a little.
    pub fn stale_seconds(&self) -> i64 {
        self.freshness.map_or(2 * DAY, |window| i64::from(window) + 60)
    }

    /// An age from which a Command may be outside the window. The margin is as above.
    pub fn possibly_stale_seconds(&self) -> i64 {
        self.freshness.map_or(SHORTEST_LIKELY_WINDOW, |window| i64::from(window) - 2)
    }

    /// The allowed skew is never declared, so this is a day or more.
    pub fn early_seconds(&self) -> i64 {
        self.stale_seconds().max(2 * DAY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortest_lease_may_be_whole_or_have_a_fraction() {
        let read = |value| toml::from_str::<Options>(&format!("shortestLease = {value}")).ok();
        let leases = ["2", "0.25", "-1", "nan"].map(|value| read(value)?.shortest_lease);
        assert_eq!(leases, [Some(2.0), Some(0.25), None, None]);
    }
}
