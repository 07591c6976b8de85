//! What the specification says about a Signed Document: the six verification stages, exactly.

pub(crate) mod admission;
pub(crate) mod base64url;
pub(crate) mod ed25519;
mod kind;
pub(crate) mod registry;
pub(crate) mod schema;
pub(crate) mod stages;
#[cfg(test)]
mod tests;
mod timestamp;

pub(crate) use kind::Signer;
pub(crate) use registry::Registry;
pub(crate) use schema::Schemas;
pub(crate) use timestamp::Timestamp;
use wirefault_core::json::Json;

pub(crate) use crate::library::admission::Principal;
pub(crate) use crate::library::kind::Kind;
pub(crate) use crate::library::stage::{Rejection, Stage};

/// What six successful stages establish.
#[derive(Clone, Debug)]
pub(crate) struct Verified {
    pub(crate) organization_id: String,
    pub(crate) kind: Kind,
    pub(crate) signing_hash: String,
    pub(crate) key: registry::Key,
}

/// Runs the six stages with the embedded schemas.
#[cfg(test)]
pub(crate) fn verify(kind: Kind, bytes: &[u8], registry: &Registry) -> Result<Verified, Rejection> {
    verify_parsed(Schemas::embedded(), kind, &stages::parse(bytes)?, Ok(registry))
}

/// Runs stages 2 to 6. A Registry that did not parse is a failure only once stage 4 is reached.
pub(crate) fn verify_parsed(
    schemas: &Schemas,
    kind: Kind,
    document: &Json,
    registry: Result<&Registry, &Rejection>,
) -> Result<Verified, Rejection> {
    stages::check_schema(schemas, kind, document)?;
    verify_conforming(kind, document, registry)
}

/// Runs stages 3 to 6.
pub(crate) fn verify_conforming(
    kind: Kind,
    document: &Json,
    registry: Result<&Registry, &Rejection>,
) -> Result<Verified, Rejection> {
    let Some(envelope) = stages::envelope_with_any_r(kind, document) else {
        return verify_with(&stages::check_envelope(kind, document)?, kind, document, registry);
    };
    // A wrong `R` comes before any later failure.
    verify_with(&envelope, kind, document, registry)
        .map_err(|later| stages::check_envelope(kind, document).err().unwrap_or(later))
}

/// Runs stages 4 to 6.
fn verify_with(
    envelope: &stages::Envelope,
    kind: Kind,
    document: &Json,
    registry: Result<&Registry, &Rejection>,
) -> Result<Verified, Rejection> {
    let registry = registry.map_err(Rejection::clone)?;
    let key = stages::resolve_key(registry, envelope)?;
    let signing_bytes = stages::signing_bytes(document)?;
    stages::check_signature(key, &signing_bytes, envelope)?;
    Ok(Verified {
        organization_id: registry.organization_id.clone(),
        kind,
        signing_hash: stages::sha256_id(&signing_bytes),
        key: key.clone(),
    })
}
