//! The checks that generate their cases.

use wirefault_core::Tally;

use super::Operation::{self, Admit, Canonicalize, Validate, Verify};
use super::{Check, Entry, Method};
use crate::mwp::sdk::generators::{self, Run};

fn by(generator: fn(Run) -> Tally, needs: Operation, check: Check) -> Entry {
    Entry { check: check.generated(), needs, method: Method::Generator(generator) }
}

#[rustfmt::skip]
pub(super) fn entries() -> Vec<Entry> {
    vec![
        by(generators::valid, Verify, Check::must("mwp-sdk/generated/valid", &["MWP-SDV-015", "MWP-SDV-017", "MWP-FND-006"],
            "A valid Command is accepted with the right signing hash, whatever values it holds and however it is spelled.",
            "Canonicalize the value in the shrunk case, and compare the bytes with RFC 8785.")),
        by(generators::faults, Verify, Check::must("mwp-sdk/generated/faults", &["MWP-SDV-015", "MWP-SDV-016", "MWP-SDV-018"],
            "With one or two faults at any position, the earliest failing stage decides the code.",
            "Apply each stage to the whole document, at every depth, before the next stage begins.")),
        by(generators::command_schema, Verify, Check::must("mwp-sdk/generated/command-schema", &["MWP-FND-003", "MWP-SDV-015"],
            "A Command verifies up to each limit of its schema, and is SCHEMA_VALIDATION_FAILED just past it.",
            "Validate with the normative schema itself, conditions included.")),
        by(generators::identifiers, Verify, Check::must("mwp-sdk/generated/identifiers", &["MWP-FND-008", "MWP-FND-009"],
            "An identifier is accepted exactly when every part of it follows RFC 3986.",
            "Assert the `uri` format with the RFC 3986 grammar, not with a URL parser.")),
        by(generators::timestamps, Verify, Check::must("mwp-sdk/generated/timestamps", &["MWP-FND-004", "MWP-FND-005", "MWP-SDV-002"],
            "A timestamp in a document or a Registry is accepted exactly when it follows the profile.",
            "Check each field's range and the Gregorian calendar yourself, and keep every fraction digit.")),
        by(generators::registry, Verify, Check::must("mwp-sdk/generated/registry", &["MWP-SDV-012", "MWP-SDV-014"],
            "A key is valid from `validFrom` until just before the earliest end in its whole history, which never moves later.",
            "Read every status record, and compare times as exact instants.")),
        by(generators::stages, Verify, Check::must("mwp-sdk/generated/audit-stage", &["MWP-SDV-016", "MWP-SDV-018"],
            "The protected diagnostic names a fault's stage, wherever the fault stands.",
            "Classify each condition at its normative stage, wherever your code detects it.").in_profile("audit")),
        by(generators::canonical_for_mwp, Canonicalize, Check::must("mwp-sdk/generated/canonicalize", &["MWP-FND-003", "MWP-FND-006"],
            "Any value in the data model gets its RFC 8785 bytes in any spelling, and anything else is refused.",
            "Parse strictly, convert every number to binary64, and treat every depth alike.").in_profile("canonicalize")),
        by(generators::frame_schema, Validate, Check::must("mwp-sdk/generated/frame-schema", &["MWP-FND-003", "MWP-EVT-008"],
            "A frame is valid up to each limit of its schema, and invalid just past it.",
            "Validate with the normative schema itself, with formats asserted and ECMA-262 patterns.").in_profile("validate")),
        by(generators::admission, Admit, Check::must("mwp-sdk/generated/admission", &["MWP-ADM-006", "MWP-ADM-009", "MWP-ADM-010", "MWP-ADM-012"],
            "On every path, Admission succeeds only with a valid record from the log whose time lies in the key's interval.",
            "Validate a found, committed or existing record with the same code, comparing exact instants.").in_profile("admission")),
        by(generators::admission_log, Admit, Check::must("mwp-sdk/generated/admission-log", &["MWP-ADM-002", "MWP-ADM-006", "MWP-ADM-008", "MWP-ADM-010"],
            "On every path, the log gets only the calls that are due, and a candidate with the trusted time as it was spelled.",
            "Append only a candidate whose time lies in the key's interval, and copy that time as text.").in_profile("admission-log")),
        by(generators::record_schema, Admit, Check::must("mwp-sdk/generated/record-schema", &["MWP-ADM-001", "MWP-ADM-009"],
            "A First-Admission Record counts up to each limit of its schema, and not past it.",
            "Validate the record with the normative schema itself, before you read its members.").in_profile("admission")),
        by(generators::release_documents, Verify, Check::must("mwp-sdk/generated/release-documents", &["MWP-FND-004", "MWP-FND-009", "MWP-SDV-015"],
            "A Signed Document of any kind verifies up to each limit of its schema, and is SCHEMA_VALIDATION_FAILED just past it.",
            "Assert the `uri` format and the timestamp profile in every member, not only in those that you read.").in_profile("release")),
        by(generators::release_schemas, Validate, Check::must("mwp-sdk/generated/release-schemas", &["MWP-FND-003", "MWP-FND-009"],
            "A document of any official schema is valid up to each limit, and invalid just past it.",
            "Use the schemas of this release, with formats asserted and ECMA-262 patterns.").in_profile("release")),
    ]
}
