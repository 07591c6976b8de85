//! Registry evidence, in the shape of the official fixtures (MWP-SDV-004 to 014).

use std::collections::{BTreeMap, HashMap};

use ed25519_dalek::VerifyingKey;
use wirefault_core::json::Json;

use super::{Principal, Rejection, Stage, Timestamp, base64url, ed25519, schema, stages};

/// One Organization's keys, every invariant already established.
#[derive(Clone, Debug)]
pub(crate) struct Registry {
    pub(crate) organization_id: String,
    keys: BTreeMap<String, Key>,
}

/// A binding with its effective validity.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Key {
    pub(crate) id: String,
    pub(crate) principal: Principal,
    pub(crate) public_key: VerifyingKey,
    pub(crate) valid_from: Timestamp,
    pub(crate) valid_until: Option<Timestamp>,
    pub(crate) revoked_at: Option<Timestamp>,
}

#[derive(Clone, PartialEq)]
struct Status {
    recorded_at: Timestamp,
    valid_until: Option<Timestamp>,
    revoked_at: Option<Timestamp>,
}

type History = BTreeMap<u64, Status>;

impl Registry {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Registry, Rejection> {
        let evidence = stages::parse(bytes)
            .map_err(|error| Stage::KeyResolution.reject(format!("Registry: {}", error.reason)))?;
        Registry::from_json(&evidence)
    }

    /// Any fault fails stage 4, even in a binding that no document uses.
    pub(crate) fn from_json(evidence: &Json) -> Result<Registry, Rejection> {
        read(evidence).map_err(|reason| Stage::KeyResolution.reject(format!("Registry: {reason}")))
    }

    pub(crate) fn key(&self, id: &str) -> Option<&Key> {
        self.keys.get(id)
    }
}

impl Key {
    /// The interval includes its start and excludes its end.
    pub(crate) fn check_valid_at(&self, time: &Timestamp) -> Result<(), &'static str> {
        let reached =
            |boundary: &Option<Timestamp>| boundary.as_ref().is_some_and(|end| time >= end);
        if *time < self.valid_from {
            Err("the key is not yet valid")
        } else if reached(&self.valid_until) {
            Err("the key has expired")
        } else if reached(&self.revoked_at) {
            Err("the key is revoked")
        } else {
            Ok(())
        }
    }

    fn apply(&mut self, history: &History) -> Result<(), &'static str> {
        if !history.keys().copied().eq(1..=history.len() as u64) {
            return Err("a history is not contiguous from 1");
        }
        if !history.values().is_sorted_by_key(|status| &status.recorded_at) {
            return Err("a history goes back in time");
        }
        self.valid_until =
            earliest(history.values().filter_map(|status| status.valid_until.clone()))?;
        self.revoked_at =
            earliest(history.values().filter_map(|status| status.revoked_at.clone()))?;
        Ok(())
    }
}

fn earliest(
    mut boundaries: impl Iterator<Item = Timestamp>,
) -> Result<Option<Timestamp>, &'static str> {
    boundaries.try_fold(None, |current, next| match current {
        Some(current) if next > current => Err("a history moves a boundary later"),
        _ => Ok(Some(next)),
    })
}

fn read(evidence: &Json) -> Result<Registry, String> {
    schema::wire("registry").check(evidence)?;
    let mut bindings: BTreeMap<String, (Key, History)> = BTreeMap::new();
    let mut owners = HashMap::new();
    for binding in items(evidence, "bindings") {
        let key = read_key(binding)?;
        if *owners.entry(key.public_key.to_bytes()).or_insert_with(|| key.id.clone()) != key.id {
            return Err("one public key has two key IDs".to_owned());
        }
        let (first, history) =
            bindings.entry(key.id.clone()).or_insert_with(|| (key.clone(), History::new()));
        if *first != key {
            return Err("one key ID has two bindings".to_owned());
        }
        for record in items(binding, "validityHistory") {
            let (sequence, status) = read_status(record).ok_or("a history record is malformed")?;
            if *history.entry(sequence).or_insert_with(|| status.clone()) != status {
                return Err("a history record is rewritten".to_owned());
            }
        }
    }
    let mut keys = BTreeMap::new();
    for (id, (mut key, history)) in bindings {
        key.apply(&history)?;
        keys.insert(id, key);
    }
    Ok(Registry { organization_id: text(evidence, "organizationId").to_owned(), keys })
}

fn read_key(binding: &Json) -> Result<Key, &'static str> {
    let public_key = base64url::decode(text(binding, "publicKey"))
        .ok_or("a public key is not canonical base64url")?;
    Ok(Key {
        id: text(binding, "keyId").to_owned(),
        principal: binding
            .member("principal")
            .and_then(Principal::from_json)
            .ok_or("no Principal")?,
        public_key: ed25519::public_key(&public_key)?,
        valid_from: Timestamp::parse(text(binding, "validFrom")).ok_or("no validFrom")?,
        valid_until: None,
        revoked_at: None,
    })
}

fn read_status(record: &Json) -> Option<(u64, Status)> {
    let time = |name| Timestamp::parse(text(record, name));
    let status = Status {
        recorded_at: time("recordedAt")?,
        valid_until: time("validUntil"),
        revoked_at: time("revokedAt"),
    };
    Some((record.member("sequence")?.as_f64()? as u64, status))
}

fn text<'a>(object: &'a Json, name: &str) -> &'a str {
    object.member(name).and_then(Json::as_str).unwrap_or_default()
}

fn items<'a>(object: &'a Json, name: &str) -> &'a [Json] {
    object.member(name).and_then(Json::as_array).unwrap_or_default()
}
