//! The six stages of the reference adapter.

use curve25519_dalek::Scalar;
use ed25519_dalek::Signature;
use wirefault_core::json::Json;

use super::{Library, with_strings};
use crate::mwp::oracle::registry::Key;
use crate::mwp::oracle::schema::{self, Schema};
use crate::mwp::oracle::stages::{self, Envelope};
use crate::mwp::oracle::{Kind, Registry, Rejection, Stage, Timestamp, Verified, base64url};

impl Library {
    pub(super) fn six_stages(
        &self,
        kind: Kind,
        schema: &Schema,
        document: &[u8],
        registry: &[u8],
    ) -> Result<Verified, Rejection> {
        let document = self.json.parse(document)?;
        self.conform(schema, &document)?;
        let envelope = self.envelope(kind, &document)?;
        let registry = self.registry(registry, &envelope)?;
        let key = self.key(&registry, &envelope)?;
        let signing_bytes = self.json.canonical(&stages::without_signature(&document))?;
        self.signature(&key, &signing_bytes, &envelope, document)?;
        let signing_hash = stages::sha256_id(&signing_bytes);
        Ok(Verified { organization_id: registry.organization_id, kind, signing_hash, key })
    }

    pub(super) fn conform(&self, schema: &Schema, document: &Json) -> Result<(), Rejection> {
        let checked = if self.has("other-regex-dialect") {
            let is_other_space =
                |character: char| character.is_whitespace() && !character.is_ascii();
            let as_matched =
                |text: &str| text.strip_suffix('\n').unwrap_or(text).replace(is_other_space, "_");
            schema.check(&with_strings(document, as_matched))
        } else {
            schema.check(&self.as_validated(document))
        };
        match checked {
            Err(violation)
                if self.has("allows-unknown-members")
                    && violation.contains("Additional properties") =>
            {
                Ok(())
            }
            Err(violation)
                if self.has("formats-as-annotations") && violation.contains("is not a \"") =>
            {
                Ok(())
            }
            Err(violation)
                if self.has("unique-by-text")
                    && violation.contains("non-unique")
                    && !document.contains(&repeats_a_text) =>
            {
                Ok(())
            }
            checked => checked.map_err(|violation| Stage::Schema.reject(violation)),
        }
    }

    fn envelope(&self, kind: Kind, document: &Json) -> Result<Envelope, Rejection> {
        let text = |pointer| document.get(pointer).and_then(Json::as_str).unwrap_or_default();
        let mut repaired = document.clone();
        let mut repair = |pointer, text: &str| {
            repaired.set(pointer, text.into()).expect("the schema was checked")
        };
        let protected = text(kind.time_pointer());
        if self.has("times-compared-as-instants")
            && Timestamp::parse(protected) == Timestamp::parse(text("/signature/createdAt"))
        {
            repair("/signature/createdAt", protected);
        }
        let signature = base64url::decode(text("/signature/value"))
            .and_then(|bytes| Signature::from_slice(&bytes).ok());
        if let Some(signature) = signature.filter(|_| self.has("reduces-s")) {
            let s = Scalar::from_bytes_mod_order(*signature.s_bytes()).to_bytes();
            repair("/signature/value", &base64url::encode([*signature.r_bytes(), s].concat()));
        }
        match signature.filter(|_| self.has("unchecked-r")) {
            Some(signature) => stages::check_time_binding(kind, document)
                .and_then(|()| stages::read_envelope(kind, document, signature)),
            None => stages::check_envelope(kind, &repaired),
        }
    }

    fn registry(&self, bytes: &[u8], envelope: &Envelope) -> Result<Registry, Rejection> {
        let mut evidence =
            stages::parse(bytes).map_err(|error| Stage::KeyResolution.reject(error.reason))?;
        if self.has("validates-selected-key-only") {
            let is_selected = |binding: &Json| {
                binding.member("keyId").and_then(Json::as_str) == Some(&envelope.key_id)
            };
            let mut bindings =
                evidence.member("bindings").and_then(Json::as_array).unwrap_or_default().to_vec();
            bindings.retain(is_selected);
            let _ = evidence.set("/bindings", Json::Array(bindings));
        }
        if self.has("microsecond-registry-times") {
            let cut = |time: Timestamp| {
                format!("{}T{}.{}Z", time.date(), time.clock(), &time.fraction()[..6])
            };
            let is_long = |text: &str| text.len() > 32;
            evidence = with_strings(&evidence, |text| {
                Timestamp::parse(text).filter(|_| is_long(text)).map_or(text.into(), cut)
            });
        }
        if self.has("reads-two-status-records") {
            while evidence.remove("/bindings/0/validityHistory/2").is_ok() {}
        }
        if self.has("reads-twenty-keys") {
            while evidence.remove("/bindings/20").is_ok() {}
        }
        if self.has("unchecked-registry-identifiers") {
            evidence = evidence.rewritten(&with_any_identifier);
        }
        Registry::from_json(&evidence)
    }

    fn key(&self, registry: &Registry, envelope: &Envelope) -> Result<Key, Rejection> {
        let resolved = stages::resolve_key(registry, envelope);
        let Some(mut key) = registry.key(&envelope.key_id).filter(|_| resolved.is_err()).cloned()
        else {
            return resolved.cloned();
        };
        if self.has("ignores-revocation") {
            key.revoked_at = None;
        }
        if self.has("inclusive-valid-until") {
            key.valid_until.take_if(|end| *end == envelope.time);
        }
        let is_signer = envelope.signer.admits(&key.principal) || self.has("any-registered-signer");
        if is_signer && key.check_valid_at(&envelope.time).is_ok() {
            Ok(key)
        } else {
            resolved.cloned()
        }
    }

    fn signature(
        &self,
        key: &Key,
        bytes: &[u8],
        envelope: &Envelope,
        mut document: Json,
    ) -> Result<(), Rejection> {
        if self.has("refuses-identity-r") {
            let strictly = key.public_key.verify_strict(bytes, &envelope.signature);
            return strictly.map_err(|error| Stage::Signature.reject(error));
        }
        match stages::check_signature(key, bytes, envelope) {
            Err(_)
                if self.has("tries-next-revision")
                    && document.remove("/signature/value").is_ok() =>
            {
                stages::check_signature(key, &self.json.canonical(&document)?, envelope)
            }
            checked => checked,
        }
    }
}

/// Treats any string as an identifier.
fn with_any_identifier(mut node: Json) -> Json {
    for name in ["organizationId", "keyId", "id"] {
        if let Some(identifier) =
            node.member(name).filter(|identifier| schema::wire("uri").check(identifier).is_err())
        {
            let opaque = format!("opaque:{}", hex::encode(identifier.to_bytes()));
            node.set(&format!("/{name}"), opaque.as_str().into()).expect("the member exists");
        }
    }
    node
}

fn repeats_a_text(node: &Json) -> bool {
    let Json::Array(items) = node else { return false };
    items.iter().map(Json::to_bytes).collect::<std::collections::HashSet<_>>().len() < items.len()
}
