//! The checks of the optional operations, and those of what an error gives away.

use super::Operation::{Admit, Canonicalize, Validate, Verify};
use super::{Check, Entry, Method, from_vectors};
use crate::mwp::sdk::{calls, vectors};

#[rustfmt::skip]
pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry { check: Check::must("mwp-sdk/canonicalize/bytes", &["MWP-FND-006", "MWP-EVT-012"],
            "Every value in the data model gets its RFC 8785 bytes, each number rounded to binary64.",
            "Convert every number to binary64 first, large integers too.").in_profile("canonicalize"),
            needs: Canonicalize,
            method: Method::Cases(vectors::canonical_for_mwp) },
        Entry { check: Check::must("mwp-sdk/canonicalize/refuse", &["MWP-FND-003", "MWP-FND-006", "MWP-EVT-012"],
            "Malformed JSON, duplicate names and values outside the data model get no canonical bytes.",
            "Parse strictly, and refuse overflow and lone surrogates.").in_profile("canonicalize"),
            needs: Canonicalize,
            method: Method::Cases(|| [vectors::under("jcs/reject/"), vectors::of("mwp-sdk/canonicalize/refuse")].concat()) },
        from_vectors(Validate, Check::must("mwp-sdk/validate/wire", &["MWP-FND-003", "MWP-FND-009", "MWP-EVT-008", "MWP-EXT-004"],
            "Frames and errors are accepted exactly when they conform to their schemas.",
            "Use Draft 2020-12 with formats asserted and ECMA-262 patterns.").in_profile("validate")),
        from_vectors(Admit, Check::must("mwp-sdk/admission/first", &["MWP-ADM-003", "MWP-ADM-006", "MWP-ADM-007", "MWP-ADM-012"],
            "First admission succeeds only on a valid record that the log itself returned.",
            "Append only after authoritative absence, fail closed on every other outcome, and validate what comes back.").in_profile("admission")),
        from_vectors(Admit, Check::must("mwp-sdk/admission/replay", &["MWP-ADM-005", "MWP-ADM-008", "MWP-ADM-011"],
            "Historical replay reruns the six stages and needs a record that was found.",
            "Verify first, and never treat a missing record as a new admission.").in_profile("admission")),
        from_vectors(Admit, Check::must("mwp-sdk/admission/record", &["MWP-ADM-001", "MWP-ADM-009", "MWP-ADM-010"],
            "A record counts only if it conforms, matches the document and lies in the key interval.",
            "Compare all five bindings and the authenticated service, and check `trustedAcceptedAt` as an exact instant.").in_profile("admission")),
    ]
}

pub(super) fn reviews() -> Vec<Entry> {
    vec![
        Entry {
            check: Check::must(
                "mwp-sdk/collapse/verify",
                &["MWP-SDV-011", "MWP-SDV-018"],
                "The public error is the same for every failure at stages 3, 4 and 6.",
                "Send one error for all of them, and keep the reason in the audit record.",
            ),
            needs: Verify,
            method: Method::Collapse(|| vectors::collapsing("mwp-sdk/verify/")),
        },
        Entry {
            check: Check::must(
                "mwp-sdk/collapse/admission",
                &["MWP-ADM-012", "MWP-SDV-018"],
                "An Admission failure has the same public error as a bad signature.",
                "Send one error for all of them, and keep the reason in the audit record.",
            )
            .in_profile("admission"),
            needs: Admit,
            method: Method::Collapse(|| vectors::collapsing("mwp-sdk/admission/")),
        },
        Entry {
            check: Check::must(
                "mwp-sdk/error/public",
                &["MWP-EXT-004", "MWP-EXT-005", "page: Errors and observability"],
                "A public error holds no exception text, database's error, key or path, keeps its `message` within the schema's bound, and does not invite a retry that cannot succeed.",
                "Build the public error from the code alone, with `retryable` false.",
            ),
            needs: Verify,
            method: Method::PublicErrors,
        },
        Entry {
            check: Check::must(
                "mwp-sdk/audit/stage",
                &["MWP-SDV-016", "MWP-SDV-018", "MWP-ADM-012"],
                "The protected diagnostic names the first stage that fails.",
                "Classify each condition at its normative stage, wherever your code detects it.",
            )
            .in_profile("audit"),
            needs: Verify,
            method: Method::ProtectedStages,
        },
        Entry {
            check: Check::must(
                "mwp-sdk/audit/reason",
                &["MWP-SDV-018", "MWP-ADM-012"],
                "The protected diagnostic gives the specific reason, not one for the whole stage.",
                "Record which check failed, such as an unknown key, a missing record or a wrong binding.",
            )
            .in_profile("audit-reason"),
            needs: Verify,
            method: Method::Reasons,
        },
        Entry {
            check: Check::must(
                "mwp-sdk/admission-log/calls",
                &["MWP-ADM-003", "MWP-ADM-004", "MWP-ADM-005", "MWP-ADM-006", "MWP-ADM-008"],
                "A verified document is looked up by Organization and signing hash, and only an authoritative absence in first admission leads to a trusted context and an append.",
                "Verify, look up, and go on only if the log proves absence. Check the candidate before you append it.",
            )
            .in_profile("admission-log"),
            needs: Admit,
            method: Method::Calls(&calls::sequence),
        },
        Entry {
            check: Check::must(
                "mwp-sdk/admission-log/candidate",
                &["MWP-ADM-001", "MWP-ADM-002", "MWP-ADM-006"],
                "The appended record holds exactly what the six stages established and what the trusted context gave.",
                "Copy the context's three members as they are spelled, beside the version and the five bindings.",
            )
            .in_profile("admission-log"),
            needs: Admit,
            method: Method::Calls(&calls::candidate),
        },
    ]
}
