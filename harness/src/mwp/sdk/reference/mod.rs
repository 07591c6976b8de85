//! The reference adapter: a test double built from the oracle's stages, with mistakes on request.

mod admit;
#[cfg(feature = "cli")]
mod defects;
mod rare;
mod verify;

use std::path::Path;

use serde::Deserialize;
use serde_json::json;
use wirefault_core::Error;
use wirefault_core::json::Json;

use super::release::Release;
use crate::common::reference::Quirks;
use crate::library::reference::Canonicalizer;
use crate::library::{Adapter, Admission, AdmissionLog, Description, Operation, Refusal};
use crate::mwp::oracle::schema::Schema;
use crate::mwp::oracle::{Kind, Rejection, Schemas, Stage, stages};

#[cfg(feature = "cli")]
pub(super) const REFERENCE: crate::common::reference::Reference =
    crate::common::reference::Reference {
        serve: |options| {
            let release = super::release::FOLDER
                .variable
                .and_then(std::env::var_os)
                .filter(|folder| !folder.is_empty());
            let library = Library::new(release.as_deref().map(Path::new), Quirks::new(options))?;
            crate::library::reference::serve(&library, options)
        },
        defects: defects::DEFECTS,
        variants: defects::VARIANTS,
    };

/// wirefault's reference adapter: a test double that passes every check, not a library to ship.
///
/// Without the folder of the official release, it knows only the schemas of the wire.
pub fn reference(release: Option<&Path>) -> Result<impl Adapter + use<>, Error> {
    Library::new(release, Quirks::default())
}

struct Library {
    release: Option<Release>,
    json: Canonicalizer,
}

impl Library {
    fn new(release: Option<&Path>, quirks: Quirks) -> Result<Self, Error> {
        Ok(Self { release: release.map(Release::load).transpose()?, json: Canonicalizer(quirks) })
    }

    fn has(&self, name: &str) -> bool {
        self.json.0.has(name)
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
        let mut error =
            json!({"code": stage.wire_code(), "message": message, "retryable": retryable});
        self.json.0.add_leaks(&mut error);
        Refusal::wire(&error).with_audit(recorded, reason)
    }
}

impl Adapter for Library {
    fn describe(&self) -> Description {
        let operations =
            [Operation::Canonicalize, Operation::Validate, Operation::Verify, Operation::Admit];
        Description::new("wirefault-reference", env!("CARGO_PKG_VERSION"), operations)
    }

    fn canonicalize(&self, document: &[u8]) -> Result<Vec<u8>, Refusal> {
        self.json.canonicalize(document).map_err(|rejection| self.refuse(rejection))
    }

    fn validate(&self, schema: &str, document: &[u8]) -> Result<(), Refusal> {
        let schema = self.schema(schema)?;
        self.json
            .parse(document)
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
