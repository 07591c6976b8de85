//! The reference adapter: a test double built from the oracle's stages, with mistakes on request.

mod admit;
mod canonical;
mod defects;
mod rare;
mod serve;
mod verify;

use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::api::{Adapter, Admission, AdmissionLog, Description, Operation, Refusal};
use super::release::Release;
use crate::Error;
use crate::engine::Reference;
use crate::json::Json;
use crate::mwp::oracle::schema::Schema;
use crate::mwp::oracle::{Kind, Rejection, Schemas, Stage, stages};

pub(super) const MWP_SDK: Reference = Reference {
    serve: serve::mwp_sdk,
    defects: defects::MWP_SDK,
    variants: defects::MWP_SDK_VARIANTS,
};
pub(super) const JCS: Reference =
    Reference { serve: serve::jcs, defects: defects::JCS, variants: defects::JCS_VARIANTS };

/// wirefault's reference adapter: a test double that passes every check, not a library to ship.
///
/// Without the folder of the official release, it knows only the schemas of the wire.
pub fn reference(release: Option<&Path>) -> Result<impl Adapter + use<>, Error> {
    Library::new(release, &[])
}

struct Library {
    release: Option<Release>,
    /// And variants.
    defects: Vec<String>,
    operations: Vec<Operation>,
}

impl Library {
    fn new(release: Option<&Path>, defects: &[String]) -> Result<Self, Error> {
        let operations =
            vec![Operation::Canonicalize, Operation::Validate, Operation::Verify, Operation::Admit];
        Ok(Self {
            release: release.map(Release::load).transpose()?,
            defects: defects.to_vec(),
            operations,
        })
    }

    fn has(&self, defect: &str) -> bool {
        self.defects.iter().any(|name| name == defect)
    }

    fn schema(&self, name: &str) -> Result<&Schema, Refusal> {
        let schemas = self.release.as_ref().map_or(Schemas::embedded(), |release| &release.schemas);
        schemas.get(name).ok_or_else(|| {
            Refusal::unsupported(format!("no {name} schema without WIREFAULT_RELEASE"))
        })
    }

    /// The public error is made from the stage alone.
    fn refuse(&self, rejection: Rejection) -> Refusal {
        let Rejection { stage, reason } = &rejection;
        let mut message = "the document was rejected".to_owned();
        if self.has("reason-in-message")
            || self.has("quotes-unknown-names") && reason.contains("Additional properties")
            || self.has("admission-in-message") && *stage == Stage::Admission
        {
            message = reason.clone();
        }
        if self.has("stack-trace-in-message") {
            message.push_str("\n    at verify (/srv/sdk/codec.js:88:11)");
        }
        let retryable = self.has("retryable-key-lookup") && *stage == Stage::KeyResolution;
        let recorded = if self.has("one-audit-stage") && stage.collapses() {
            Stage::Signature
        } else {
            *stage
        };
        let is_vague = self.has("one-audit-reason")
            || self.has("one-admission-reason") && *stage == Stage::Admission;
        let reason = if is_vague { "verification failed" } else { reason };
        Refusal::wire(
            &json!({"code": stage.wire_code(), "message": message, "retryable": retryable}),
        )
        .with_audit(recorded, reason)
    }
}

impl Adapter for Library {
    fn describe(&self) -> Description {
        Description::new("wirefault-reference", env!("CARGO_PKG_VERSION"), self.operations.clone())
    }

    fn canonicalize(&self, document: &[u8]) -> Result<Vec<u8>, Refusal> {
        if self.has("copies-invalid-utf8") && str::from_utf8(document).is_err() {
            return Ok(document.into());
        }
        self.parse(document)
            .and_then(|value| self.canonical(&value))
            .map_err(|rejection| self.refuse(rejection))
    }

    fn validate(&self, schema: &str, document: &[u8]) -> Result<(), Refusal> {
        let schema = self.schema(schema)?;
        self.parse(document)
            .and_then(|value| self.conform(schema, &value))
            .map_err(|rejection| self.refuse(rejection))
    }

    fn verify(&self, kind: &str, document: &[u8], registry: &[u8]) -> Result<String, Refusal> {
        let verified = self.six_stages(kind_named(kind)?, self.schema(kind)?, document, registry);
        let hash = verified.map_err(|rejection| self.refuse(rejection))?.signing_hash;
        Ok(if self.has("hashes-received-bytes") { stages::sha256_id(document) } else { hash })
    }

    fn admit(
        &self,
        kind: &str,
        document: &[u8],
        registry: &[u8],
        admission: &Admission,
    ) -> Result<Vec<u8>, Refusal> {
        self.admit_with_log(kind, document, registry, &AdmissionLog::new(admission.clone()))
    }

    fn admit_with_log(
        &self,
        kind: &str,
        document: &[u8],
        registry: &[u8],
        log: &AdmissionLog,
    ) -> Result<Vec<u8>, Refusal> {
        let verified = self.six_stages(kind_named(kind)?, self.schema(kind)?, document, registry);
        if self.has("looks-up-unverified") && verified.is_err() {
            log.lookup("urn:wirefault:organization", &stages::sha256_id(document));
        }
        verified
            .and_then(|verified| self.admitted(&self.as_admitted(verified, document), log))
            .map_err(|rejection| self.refuse(rejection))
    }
}

fn kind_named(name: &str) -> Result<Kind, Refusal> {
    Kind::deserialize(json!(name)).map_err(Refusal::unsupported)
}

/// `value` with `change` applied to every string.
fn with_strings(value: &Json, change: impl Fn(&str) -> String) -> Json {
    value.rewritten(&|node| node.as_str().map(&change).map_or(node, |text| text.as_str().into()))
}
