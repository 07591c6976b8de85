//! The mistakes that the reference adapter can make.

use crate::engine::{Defect, defect};

#[rustfmt::skip]
pub(super) const MWP_SDK: &[Defect] = &[
    defect("last-duplicate-wins", &["mwp-sdk/verify/parse", "mwp-sdk/canonicalize/refuse"], "Keeps the last of two members with one name."),
    defect("strips-byte-order-mark", &["mwp-sdk/verify/parse"], "Skips a byte-order mark."),
    defect("aborts-on-invalid-utf8", &["mwp-sdk/verify/parse"], "Ends the process on bytes that are not UTF-8."),
    defect("hangs-on-empty-input", &["mwp-sdk/verify/parse"], "Waits for ever when the document is empty."),
    defect("logs-to-stdout", &["mwp-sdk/verify/parse"], "Prints a warning where only replies belong."),
    defect("unbounded-recursion", &["mwp-sdk/verify/survival"], "Throws on deep nesting instead of refusing it."),
    defect("data-model-while-parsing", &["mwp-sdk/verify/stage-order", "mwp-sdk/audit/stage"], "Refuses overflow and lone surrogates at stage 1."),
    defect("allows-unknown-members", &["mwp-sdk/verify/schema"], "Ignores members that the schema does not know."),
    defect("formats-as-annotations", &["mwp-sdk/verify/identifiers", "mwp-sdk/validate/wire", "mwp-sdk/release/structural", "mwp-sdk/generated/release-schemas"], "Does not assert `uri` and `date-time`."),
    defect("other-regex-dialect", &["mwp-sdk/verify/patterns", "mwp-sdk/validate/wire", "mwp-sdk/release/patterns"], "Lets `$` match before a final newline, and knows only ASCII spaces."),
    defect("times-compared-as-instants", &["mwp-sdk/verify/timestamps"], "Compares the two protected times as instants, not as text."),
    defect("reduces-s", &["mwp-sdk/verify/signature-envelope"], "Reduces S modulo the group order."),
    defect("unchecked-r", &["mwp-sdk/audit/stage"], "Leaves R to the verification equation."),
    defect("refuses-identity-r", &["mwp-sdk/verify/accept"], "Verifies with a strict mode that refuses the identity as R."),
    defect("validates-selected-key-only", &["mwp-sdk/verify/registry", "mwp-sdk/release/cryptography"], "Looks the key up without validating the rest of the Registry."),
    defect("microsecond-registry-times", &["mwp-sdk/verify/registry"], "Cuts Registry times to microseconds."),
    defect("inclusive-valid-until", &["mwp-sdk/verify/registry"], "Counts `validUntil` itself as valid."),
    defect("unchecked-registry-identifiers", &["mwp-sdk/verify/registry-identifiers"], "Takes any string as a Registry identifier."),
    defect("ignores-revocation", &["mwp-sdk/verify/key-resolution"], "Never reads `revokedAt`."),
    defect("any-registered-signer", &["mwp-sdk/verify/key-resolution", "mwp-sdk/release/all-kinds"], "Does not compare the key's Principal with the signer."),
    defect("overflow-as-null", &["mwp-sdk/verify/canonicalization", "mwp-sdk/canonicalize/refuse"], "Writes infinity as `null` and escapes lone surrogates."),
    defect("exact-integers", &["mwp-sdk/verify/accept", "mwp-sdk/canonicalize/bytes"], "Keeps 64-bit integers exact instead of rounding them."),
    defect("never-an-exponent", &["mwp-sdk/canonicalize/bytes", "mwp-sdk/release/canonicalization"], "Writes every number in plain notation."),
    defect("tries-next-revision", &["mwp-sdk/verify/signature"], "Falls back to signing bytes that omit only `signature.value`."),
    defect("hashes-received-bytes", &["mwp-sdk/verify/accept"], "Hashes the document as it arrived."),
    defect("reason-in-message", &["mwp-sdk/collapse/verify"], "Puts the protected reason into the public message."),
    defect("retryable-key-lookup", &["mwp-sdk/collapse/verify", "mwp-sdk/error/public"], "Marks only stage-4 failures as retryable."),
    defect("stack-trace-in-message", &["mwp-sdk/error/public"], "Appends a stack frame to every public message."),
    defect("one-audit-stage", &["mwp-sdk/audit/stage"], "Records every trust failure as stage 6."),
    defect("outage-as-absence", &["mwp-sdk/admission/first"], "Appends although the lookup did not prove absence."),
    defect("trusts-candidate", &["mwp-sdk/admission/first"], "Returns its own candidate without validating what the log returned."),
    defect("replay-backfills", &["mwp-sdk/admission/replay"], "Makes up a missing record during replay."),
    defect("binds-hash-only", &["mwp-sdk/admission/record", "mwp-sdk/release/admission"], "Compares only the record's signing hash."),
    defect("record-authenticates-itself", &["mwp-sdk/admission/record"], "Believes the record's own `acceptedBy`."),
    defect("allows-backdating", &["mwp-sdk/admission/record"], "Does not check `trustedAcceptedAt` against the key's interval."),
    defect("admission-in-message", &["mwp-sdk/collapse/admission"], "Tells the caller why Admission failed."),
    defect("key-id-in-any-case", &["mwp-sdk/admission/record"], "Compares the record's `keyId` without regard to case."),
    defect("one-audit-reason", &["mwp-sdk/audit/reason"], "Records one reason for every failure."),
    defect("one-admission-reason", &["mwp-sdk/audit/reason"], "Records one reason for every Admission failure."),
    defect("looks-up-unverified", &["mwp-sdk/admission-log/calls"], "Asks the log about a document that does not verify."),
    defect("looks-up-other-hash", &["mwp-sdk/admission-log/calls", "mwp-sdk/release/admission"], "Looks up a hash of the signing hash."),
    defect("context-before-lookup", &["mwp-sdk/admission-log/calls"], "Obtains a trusted context before it knows that it needs one."),
    defect("appends-in-replay", &["mwp-sdk/admission-log/calls"], "Appends a missing record during replay, and then refuses the document."),
    defect("appends-what-it-found", &["mwp-sdk/admission-log/calls"], "Appends a found record again."),
    defect("appends-under-key-id", &["mwp-sdk/admission-log/calls"], "Passes the key ID to the append in place of the Organization."),
    defect("appends-before-checking", &["mwp-sdk/admission-log/calls", "mwp-sdk/generated/admission-log"], "Checks the trusted time only in the record that comes back."),
    defect("appends-empty-record", &["mwp-sdk/admission-log/candidate", "mwp-sdk/release/admission"], "Appends `{}`."),
    defect("constant-record-id", &["mwp-sdk/admission-log/candidate"], "Gives every candidate one `admissionRecordId`."),
    defect("respells-accepted-at", &["mwp-sdk/admission-log/candidate"], "Writes the candidate's `trustedAcceptedAt` in UTC."),
    // Only generated cases show the rest.
    defect("short-mid-range-numbers", &["mwp-sdk/generated/valid", "mwp-sdk/generated/canonicalize"], "Keeps 15 digits of a number from 1e30 to 1e90."),
    defect("deep-duplicates-unseen", &["mwp-sdk/generated/faults", "mwp-sdk/generated/canonicalize"], "Looks for duplicate names in the first six levels only."),
    defect("coordinator-kind-forgotten", &["mwp-sdk/generated/command-schema"], "Leaves `work.accept_result` out of the kinds that need a Coordinator Epoch."),
    defect("long-ipv6-groups", &["mwp-sdk/generated/identifiers"], "Takes any number of digits as a group of an IPv6 address."),
    defect("odd-months-have-31-days", &["mwp-sdk/generated/timestamps"], "Gives September and November 31 days."),
    defect("reads-two-status-records", &["mwp-sdk/generated/registry"], "Reads only the first two records of the signer's history."),
    defect("payload-numbers-read-early", &["mwp-sdk/generated/audit-stage"], "Records an overflow in the payload as stage 1."),
    defect("capabilities-unvalidated", &["mwp-sdk/generated/frame-schema"], "Does not look inside the capabilities of a PING's presence."),
    defect("western-minutes-added", &["mwp-sdk/generated/admission"], "Reads the offset -03:30 of `trustedAcceptedAt` as -3 hours and +30 minutes."),
];

pub(super) const MWP_SDK_VARIANTS: &[(&str, &str)] = &[
    ("retries-the-log", "Asks the Admission Log once more when it is unavailable."),
    ("slow-on-empty-input", "Takes 3 seconds to refuse an empty document."),
    ("indented-candidate", "Appends its candidate indented, with a final newline."),
];

#[rustfmt::skip]
pub(super) const JCS: &[Defect] = &[
    defect("drops-null-members", &["jcs/structure/values"], "Leaves out members whose value is null."),
    defect("code-point-order", &["jcs/order/members"], "Sorts names by code point."),
    defect("escapes-non-ascii", &["jcs/strings/escapes"], "Escapes every character outside ASCII."),
    defect("never-an-exponent", &["jcs/numbers/format"], "Writes every number in plain notation."),
    defect("exact-integers", &["jcs/numbers/rounding"], "Keeps 64-bit integers exact instead of rounding them."),
    defect("overflow-as-null", &["jcs/reject/data-model"], "Writes infinity as `null` and escapes lone surrogates."),
    defect("last-duplicate-wins", &["jcs/reject/i-json"], "Keeps the last of two members with one name."),
    defect("copies-invalid-utf8", &["jcs/output/utf-8"], "Copies bytes that are not UTF-8 into its output."),
    defect("refuses-signed-exponents", &["jcs/output/round-trip"], "Writes `1e+21`, and cannot read it."),
    defect("aborts-on-invalid-utf8", &["jcs/reject/survival"], "Ends the process on bytes that are not UTF-8."),
    // Only generated cases show the rest.
    defect("short-mid-range-numbers", &["jcs/generated/values"], "Keeps 15 digits of a number from 1e30 to 1e90."),
    defect("sorts-by-first-16-units", &["jcs/generated/values"], "Compares only the first 16 code units of names."),
    defect("escapes-bidi-override", &["jcs/generated/values"], "Escapes U+202E, as a writer for terminals does."),
    defect("surrogates-trusted-after-an-accent", &["jcs/generated/data-model"], "Stops checking a string at its first two-byte character."),
];

pub(super) const JCS_VARIANTS: &[(&str, &str)] =
    &[("refuses-unsafe-integers", "Refuses an integer from 2^53, even one that it wrote itself.")];
