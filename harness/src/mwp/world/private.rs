//! The private side of a world: which Agent has which role, and their private keys.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};
use wirefault_core::Error;
use wirefault_core::analysis::Secret;
use wirefault_core::json::Json;
use wirefault_core::support::user_files;

use super::maker::{Maker, Validity};
use super::{Agent, Group, Key, World};
use crate::mwp::frames::{nonce, random_bytes};
use crate::mwp::oracle::{Registry, base64url};

/// A handshake fences that Agent's earlier connection, so checks that run at once need Agents of their own.
pub(crate) const LANES: usize = 4;
/// Enough for every long wait of a run to overlap with the others.
const LANES_OF_LARGE_WORLD: usize = 8 * LANES;
/// A run that revokes keys uses up five, or more if it has a difference to confirm.
const REVOCABLE_KEYS: usize = 64;

/// Every four lanes share a spare Agent, who belongs to the Groups of the first three.
pub(crate) fn lanes_of_spare(lane: usize) -> Range<usize> {
    let first = lane - lane % LANES;
    first..first + 3
}

/// Who sends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    /// Also holds an expired, a revoked and a not yet valid key.
    #[default]
    Worker,
    /// Another Worker, who used to be the Coordinator.
    Peer,
    Coordinator,
    /// A Worker in the first three Groups, for checks that run alone.
    Spare,
}

/// The private world file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct PrivateWorld {
    /// The version of this format: 1.
    format: u32,
    /// Ed25519 seeds in base64url, by key ID.
    private_keys: BTreeMap<String, Secret>,
    pub world: World,
    #[serde(rename = "slots")]
    lanes: [Lane; LANES],
    /// A Group that no tested Agent belongs to.
    foreign_group_id: String,
    spare_id: String,
    /// Those of a large world after the first four.
    #[serde(skip)]
    further_lanes: Vec<Lane>,
    #[serde(skip)]
    further_spare_ids: Vec<String>,
    /// Never connects, so its Membership can change freely.
    pub guest_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
struct Lane {
    group_id: String,
    worker_id: String,
    peer_id: String,
    coordinator_id: String,
}

impl PrivateWorld {
    pub fn generate() -> Self {
        Self::with_lanes(LANES)
    }

    /// For a server that is seeded for one run only. It cannot be stored.
    pub fn generate_large() -> Self {
        Self::with_lanes(LANES_OF_LARGE_WORLD)
    }

    fn with_lanes(count: usize) -> Self {
        let mut maker = Maker { prefix: hex::encode(random_bytes::<4>()), ..Maker::default() };
        let spare_id = maker.agent("spare", &[Validity::Valid; 1 + REVOCABLE_KEYS]);
        let further_spare = |number| maker.agent(&format!("spare-{number}"), &[Validity::Valid]);
        let further_spare_ids: Vec<_> = (1..count / LANES).map(further_spare).collect();
        let spare_ids: Vec<_> = [&spare_id].into_iter().chain(&further_spare_ids).collect();
        let mut lane = |number| {
            let every_kind =
                [Validity::Valid, Validity::Expired, Validity::Revoked, Validity::NotYetValid];
            let worker_id = maker.agent(&format!("worker-{number}"), &every_kind);
            let peer_id = maker.agent(&format!("peer-{number}"), &[Validity::Valid]);
            let coordinator_id = maker.agent(&format!("coordinator-{number}"), &[Validity::Valid]);
            let workers: Vec<_> = [&peer_id, &worker_id]
                .into_iter()
                .chain(lanes_of_spare(number).contains(&number).then(|| spare_ids[number / LANES]))
                .collect();
            let group_id =
                maker.group(format!("wirefault lane {number}"), &coordinator_id, &workers);
            Lane { group_id, worker_id, peer_id, coordinator_id }
        };
        let lanes = std::array::from_fn(&mut lane);
        let further_lanes = (LANES..count).map(lane).collect();
        let stranger_id = maker.agent("stranger", &[Validity::Valid]);
        let foreign_group_id = maker.group(format!("undisclosed-{}", nonce()), &stranger_id, &[]);
        let guest_id = maker.agent("guest", &[Validity::Valid]);
        let world = World {
            format: 1,
            organization_id: maker.id("organization"),
            agents: maker.agents,
            groups: maker.groups,
            signing_key: Secret::new(base64url::encode(random_bytes::<32>())),
            session_secret: Secret::new(base64url::encode(random_bytes::<36>())),
            control_token: Secret::new(nonce()),
        };
        Self {
            format: 1,
            private_keys: maker.private_keys,
            world,
            lanes,
            foreign_group_id,
            spare_id,
            further_lanes,
            further_spare_ids,
            guest_id,
        }
    }

    pub fn from_file(path: &Path) -> Result<Self, Error> {
        let text = user_files::read_text(path)?;
        if text.contains("\"organizationId\"") && !text.contains("\"privateKeys\"") {
            return Err(Error::in_file(
                path,
                "is the public world; --world takes the private one that came with it",
            ));
        }
        let private_world: Self = user_files::parse_versioned(path, &text, 1)?;
        user_files::check_format(path, private_world.world.format, 1)?;
        private_world.check().map_err(|problem| {
            user_files::mistake(
                path,
                &text,
                format!("{problem}; write a new one with `wirefault world`"),
            )
        })?;
        Ok(private_world)
    }

    /// Establishes what the accessors below rely on.
    fn check(&self) -> Result<(), String> {
        self.world.check()?;
        for key in self.world.agents.iter().flat_map(|agent| &agent.keys) {
            let public =
                self.signing_key(&key.id).map(|private| base64url::encode(private.verifying_key()));
            if public.as_ref() != Some(&key.public_key) {
                return Err(format!("the private key of `{}` is missing or wrong", key.id));
            }
        }
        let keys_of = |id: &String| {
            let agent =
                self.world.agents.iter().find(|agent| agent.id == *id && !agent.keys.is_empty());
            agent
                .map(|agent| &agent.keys[..])
                .ok_or(format!("the Agent `{id}` or its key is missing"))
        };
        let check_group = |id: &String, members: &[&String]| {
            let group = self.world.groups.iter().find(|group| group.id == *id);
            let group = group.ok_or(format!("the Group `{id}` is missing"))?;
            let is_member =
                |id: &&&String| group.members.iter().any(|member| member.agent_id == ***id);
            members
                .iter()
                .find(|member| !is_member(member))
                .map_or(Ok(()), |member| Err(format!("the Group `{id}` lacks its member {member}")))
        };
        for Lane { group_id, worker_id, peer_id, coordinator_id } in &self.lanes {
            keys_of(peer_id).and(keys_of(coordinator_id))?;
            check_group(group_id, &[worker_id, peer_id, coordinator_id])?;
            if !matches!(
                keys_of(worker_id)?,
                [_, Key { valid_until: Some(_), .. }, Key { revoked_at: Some(_), .. }, _, ..]
            ) {
                return Err(format!(
                    "the Agent `{worker_id}` needs four keys, the second with `validUntil` and the third with `revokedAt`"
                ));
            }
        }
        keys_of(&self.spare_id).and(check_group(&self.foreign_group_id, &[]))
    }

    /// Gives the spare Agent new keys, which no server knows yet, in the place of its revocable ones.
    pub fn renew_spare_keys(&mut self) {
        let mut maker = Maker::default();
        maker.agent("", &[Validity::Valid; REVOCABLE_KEYS]);
        self.private_keys.append(&mut maker.private_keys);
        let spare = self.world.agents.iter_mut().find(|agent| agent.id == self.spare_id);
        spare.expect("checked when read").keys.splice(1.., maker.agents.remove(0).keys);
    }

    /// `None` for a Group that is not of this world.
    pub fn is_member(&self, agent_id: &str, group_id: &str) -> Option<bool> {
        let group = self.world.groups.iter().find(|group| group.id == group_id)?;
        Some(group.members.iter().any(|member| member.agent_id == agent_id))
    }

    pub fn registry(&self) -> Registry {
        Registry::from_json(&Json::from(self.world.registry())).expect("checked when made or read")
    }

    pub fn lane_count(&self) -> usize {
        LANES + self.further_lanes.len()
    }

    fn lane(&self, number: usize) -> &Lane {
        self.lanes.get(number).unwrap_or_else(|| &self.further_lanes[number - LANES])
    }

    pub fn agent(&self, lane: usize, role: Role) -> &Agent {
        let id = match role {
            Role::Worker => &self.lane(lane).worker_id,
            Role::Peer => &self.lane(lane).peer_id,
            Role::Coordinator => &self.lane(lane).coordinator_id,
            Role::Spare if lane < LANES => &self.spare_id,
            Role::Spare => &self.further_spare_ids[lane / LANES - 1],
        };
        self.world.agents.iter().find(|agent| agent.id == *id).expect("checked when read")
    }

    pub fn group(&self, lane: usize) -> &Group {
        self.group_with_id(&self.lane(lane).group_id)
    }

    pub fn foreign_group(&self) -> &Group {
        self.group_with_id(&self.foreign_group_id)
    }

    fn group_with_id(&self, id: &str) -> &Group {
        self.world.groups.iter().find(|group| group.id == id).expect("checked when read")
    }

    pub fn signing_key(&self, key_id: &str) -> Option<SigningKey> {
        let seed = base64url::decode(self.private_keys.get(key_id)?.expose())?;
        Some(SigningKey::from_bytes(&seed.try_into().ok()?))
    }

    pub fn private_keys(&self) -> impl Iterator<Item = (&String, &Secret)> {
        self.private_keys.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_share_nothing_but_a_spare_agent_for_every_four() {
        let large = PrivateWorld::generate_large();
        assert_eq!((large.check(), large.lane_count()), (Ok(()), 32));
        for (lane, other) in (0..32).flat_map(|lane| (0..32).map(move |other| (lane, other))) {
            let is_member =
                |role| large.is_member(&large.agent(lane, role).id, &large.group(other).id);
            for role in [Role::Worker, Role::Peer, Role::Coordinator] {
                assert_eq!(is_member(role), Some(lane == other));
            }
            assert_eq!(is_member(Role::Spare), Some(lane / 4 == other / 4 && other % 4 < 3));
        }
    }
}
