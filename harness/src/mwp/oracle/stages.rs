//! The six stages, one function each (MWP-SDV-015).

use ed25519_dalek::Signature;
use sha2::{Digest, Sha256};
use wirefault_core::json::Json;

use super::kind::Signer;
use super::registry::Key;
use super::{Kind, Registry, Rejection, Schemas, Stage, Timestamp, base64url, ed25519};
pub(crate) use crate::library::stage::parse;

/// What stage 3 reads from a document.
#[derive(Clone, Debug)]
pub(crate) struct Envelope {
    pub(crate) key_id: String,
    pub(crate) signer: Signer,
    pub(crate) time: Timestamp,
    pub(crate) signature: Signature,
}

/// Stage 2.
pub(crate) fn check_schema(
    schemas: &Schemas,
    kind: Kind,
    document: &Json,
) -> Result<(), Rejection> {
    let schema = schemas.get(kind.name()).ok_or_else(|| {
        Stage::Schema.reject(format!("the {} schema comes with the official release", kind.name()))
    })?;
    schema.check(document).map_err(|violation| Stage::Schema.reject(violation))
}

/// Stage 3.
pub(crate) fn check_envelope(kind: Kind, document: &Json) -> Result<Envelope, Rejection> {
    check_time_binding(kind, document)?;
    let value = base64url::decode(text_at(document, "/signature/value")?).ok_or_else(|| {
        Stage::SignatureEnvelope.reject("the signature is not canonical base64url")
    })?;
    let signature =
        ed25519::signature(&value).map_err(|reason| Stage::SignatureEnvelope.reject(reason))?;
    read_envelope(kind, document, signature)
}

/// Stage 3 for a document that goes on to pass stage 6; see [`ed25519::signature_with_any_r`].
pub(crate) fn envelope_with_any_r(kind: Kind, document: &Json) -> Option<Envelope> {
    check_time_binding(kind, document).ok()?;
    let value = base64url::decode(text_at(document, "/signature/value").ok()?)?;
    read_envelope(kind, document, ed25519::signature_with_any_r(&value)?).ok()
}

/// The part of stage 3 that ties `signature.createdAt` to the protected time.
pub(crate) fn check_time_binding(kind: Kind, document: &Json) -> Result<(), Rejection> {
    let protected = text_at(document, kind.time_pointer())?;
    if !protected.ends_with('Z') {
        return Err(Stage::SignatureEnvelope.reject("the protected time does not end in Z"));
    }
    if protected != text_at(document, "/signature/createdAt")? {
        return Err(Stage::SignatureEnvelope.reject("createdAt differs from the protected time"));
    }
    Ok(())
}

/// The part of stage 3 that only reads.
pub(crate) fn read_envelope(
    kind: Kind,
    document: &Json,
    signature: Signature,
) -> Result<Envelope, Rejection> {
    let reject = |reason| Stage::SignatureEnvelope.reject(reason);
    Ok(Envelope {
        key_id: text_at(document, "/signature/keyId")?.to_owned(),
        signer: kind.signer(document).ok_or_else(|| reject("the document names no signer"))?,
        time: Timestamp::parse(text_at(document, kind.time_pointer())?)
            .ok_or_else(|| reject("the protected time is not a timestamp"))?,
        signature,
    })
}

/// Stage 4, given a Registry that `Registry::parse` accepted.
pub(crate) fn resolve_key<'a>(
    registry: &'a Registry,
    envelope: &Envelope,
) -> Result<&'a Key, Rejection> {
    let reject = |reason| Stage::KeyResolution.reject(reason);
    let key = registry.key(&envelope.key_id).ok_or_else(|| reject("the key is unknown"))?;
    if !envelope.signer.admits(&key.principal) {
        return Err(reject("the key is bound to another Principal"));
    }
    key.check_valid_at(&envelope.time).map_err(reject)?;
    Ok(key)
}

/// Stage 5.
pub(crate) fn signing_bytes(document: &Json) -> Result<Vec<u8>, Rejection> {
    without_signature(document).to_jcs().map_err(|error| Stage::Canonicalization.reject(error))
}

/// Stage 6.
pub(crate) fn check_signature(
    key: &Key,
    signing_bytes: &[u8],
    envelope: &Envelope,
) -> Result<(), Rejection> {
    if ed25519::holds(&key.public_key, signing_bytes, &envelope.signature) {
        Ok(())
    } else {
        Err(Stage::Signature.reject("the signature does not match"))
    }
}

/// The document without its top-level `signature`.
pub(crate) fn without_signature(document: &Json) -> Json {
    let Json::Object(members) = document else { return document.clone() };
    Json::Object(
        members.iter().filter(|(name, _)| name.as_str() != Some("signature")).cloned().collect(),
    )
}

/// `sha256:` and the digest in lower-case hexadecimal.
pub(crate) fn sha256_id(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

fn text_at<'a>(document: &'a Json, pointer: &str) -> Result<&'a str, Rejection> {
    let text = document.get(pointer).and_then(Json::as_str);
    text.ok_or_else(|| Stage::SignatureEnvelope.reject(format!("{pointer} is not a string")))
}
