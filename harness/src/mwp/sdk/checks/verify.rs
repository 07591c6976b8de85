//! The checks of `verify`: one for each stage, and one for each topic that crosses stages.

use super::Operation::Verify;
use super::{Check, Entry, Method, from_vectors};
use crate::mwp::sdk::fixture;

pub(super) fn entries() -> Vec<Entry> {
    vec![
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/accept",
                &["MWP-SDV-015", "MWP-SDV-017", "MWP-FND-006"],
                "A valid document is accepted however it is spelled, with the right signing hash.",
                "Hash the JCS form of the received values without the top-level `signature`, and refuse nothing more than the six stages do.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/parse",
                &["MWP-SDV-015", "MWP-SDV-018"],
                "Anything but one UTF-8 JSON value without duplicate names is a PROTOCOL_VIOLATION.",
                "Parse strictly, and compare member names after decoding their escapes.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/schema",
                &["MWP-SDV-015", "MWP-SDV-018"],
                "A document that breaks its schema is SCHEMA_VALIDATION_FAILED.",
                "Validate the whole document, signature included, before anything else looks at it.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/signature-envelope",
                &["MWP-SDV-003", "MWP-FND-007", "MWP-SDV-018"],
                "A signature that is not strictly encoded is AUTH_INVALID_SIGNATURE.",
                "Check the base64url, the length, the point R and the range of S yourself; most Ed25519 libraries are lax.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/key-resolution",
                &["MWP-SDV-011", "MWP-SDV-013", "MWP-SDV-014"],
                "A key that is unknown, not the signer's or not valid at the protected time is AUTH_INVALID_SIGNATURE.",
                "Select the key by ID, then compare its Principal and its interval with the document.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/canonicalization",
                &["MWP-FND-006", "MWP-SDV-016"],
                "A number past binary64 or a lone surrogate is a PROTOCOL_VIOLATION.",
                "Refuse such values before writing signing bytes.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/signature",
                &["MWP-SDV-006", "MWP-SDV-019"],
                "A signature over anything but the v0.1 signing bytes is AUTH_INVALID_SIGNATURE.",
                "Verify pure Ed25519 over one byte sequence, and try no other.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/stage-order",
                &["MWP-SDV-015", "MWP-SDV-016"],
                "Where two faults meet, the earlier stage decides the code.",
                "Keep overflow and lone surrogates through parsing, and report them only at stage 5.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/timestamps",
                &["MWP-FND-004", "MWP-FND-005", "MWP-SDV-002"],
                "Timestamps follow the profile, and the two protected times end in Z and match byte for byte.",
                "Parse timestamps by the profile, keep every fraction digit, and compare the protected times as text.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/identifiers",
                &["MWP-FND-008", "MWP-FND-009"],
                "An identifier is accepted exactly when it is an RFC 3986 URI with a scheme.",
                "Assert the `uri` format with the RFC 3986 grammar, not with a URL parser.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/patterns",
                &["MWP-FND-003", "MWP-SDV-015"],
                "Schema patterns match as in ECMA-262, where `$` does not match before a final newline.",
                "Use an ECMA-262 engine, or translate `$` into an anchor for the very end.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/registry",
                &["MWP-SDV-004", "MWP-SDV-005", "MWP-SDV-008", "MWP-SDV-012", "MWP-SDV-014"],
                "The whole Registry is validated, and validity intervals are half-open and exact.",
                "Validate every binding and its history before selecting a key, and compare times as exact instants.",
            ),
        ),
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/registry-identifiers",
                &["MWP-FND-008", "MWP-SDV-008"],
                "A Registry with an identifier that is not a URI fails stage 4.",
                "Check `organizationId`, every `keyId` and every Principal ID.",
            ),
        ),
        Entry {
            check: Check::must(
                "mwp-sdk/verify/long-values",
                &["MWP-FND-004", "MWP-SDV-015", "MWP-SDV-018"],
                "A value of many kilobytes is judged like a short one.",
                "Check `maxLength` before a pattern, and match with an engine that does not recurse on each character.",
            ),
            needs: Verify,
            method: Method::Cases(fixture::long_values),
        },
        from_vectors(
            Verify,
            Check::must(
                "mwp-sdk/verify/survival",
                &["MWP-EXT-004", "page: Errors and observability"],
                "Input that the specification leaves open gets a result or a protocol error, never a crash.",
                "Limit nesting, and turn what the parser throws into PROTOCOL_VIOLATION.",
            ),
        ),
    ]
}
