//! The checks that need the official release.

use super::Operation::{Admit, Canonicalize, Validate, Verify};
use super::{Check, Entry, Method};
use crate::mwp::sdk::release::{all_kinds, evaluations};
use crate::mwp::sdk::vectors;

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry {
            check: Check::must(
                "mwp-sdk/release/structural",
                &["MWP-FND-003", "MWP-EXT-013"],
                "All 58 official structural vectors get their stated result.",
                "Use the schemas of this release, with formats asserted.",
            )
            .in_profile("release"),
            needs: Validate,
            method: Method::Release(evaluations::structural),
        },
        Entry {
            check: Check::must(
                "mwp-sdk/release/cryptography",
                &["MWP-EXT-011", "MWP-EXT-013"],
                "All 61 official evaluations of Signed Documents get their stated result.",
                "Compare the failing evaluation with its entry in cryptography/manifest.json.",
            )
            .in_profile("release"),
            needs: Verify,
            method: Method::Release(evaluations::cryptography),
        },
        Entry {
            check: Check::must(
                "mwp-sdk/release/canonicalization",
                &["MWP-EXT-011", "MWP-FND-006"],
                "The one official evaluation of JCS alone gets its stated bytes.",
                "Run the `canonicalize` profile, whose cases are smaller.",
            )
            .in_profile("release"),
            needs: Canonicalize,
            method: Method::Release(evaluations::canonicalization),
        },
        Entry {
            check: Check::must(
                "mwp-sdk/release/admission",
                &["MWP-EXT-012", "MWP-EXT-013"],
                "All 30 official Admission evaluations get their stated result, by the right calls to the log if the adapter shows them.",
                "Compare the failing evaluation with its entry in admission/manifest.json.",
            )
            .in_profile("release"),
            needs: Admit,
            method: Method::ReleaseWithCalls(evaluations::admission),
        },
        Entry {
            check: Check::must(
                "mwp-sdk/release/all-kinds",
                &["MWP-SDV-001", "MWP-SDV-015"],
                "Each of the nine kinds of Signed Document goes through the same six stages.",
                "Use each kind's own protected time and signer, and one verifier for all of them.",
            )
            .in_profile("release"),
            needs: Verify,
            method: Method::Derived(all_kinds::cases),
        },
        Entry {
            check: Check::must(
                "mwp-sdk/release/all-kinds-admitted",
                &["MWP-ADM-005", "MWP-ADM-008", "MWP-ADM-009"],
                "Each of the nine kinds of Signed Document is admitted only on a record of the Registry's Organization.",
                "Take the Organization from the Registry evidence, never from the document.",
            )
            .in_profile("release"),
            needs: Admit,
            method: Method::Derived(all_kinds::admission_cases),
        },
        Entry {
            check: Check::should(
                "mwp-sdk/release/patterns",
                &["MWP-FND-003", "JSON Schema Core 6.4"],
                "In the lease schema, `\\S` matches no Unicode space.",
                "Use an ECMA-262 engine for schema patterns.",
            )
            .in_profile("release"),
            needs: Validate,
            method: Method::Release(|_| vectors::of("mwp-sdk/release/patterns")),
        },
    ]
}
