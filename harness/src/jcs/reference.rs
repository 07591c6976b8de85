//! The reference adapter of the `jcs` suite, and the mistakes that it can make.

use crate::common::reference::{Defect, Quirks, Reference, defect};
use crate::library::reference::{Canonicalizer, serve};
use crate::library::stage::Rejection;
use crate::library::{Adapter, Description, Operation, Refusal};

pub(super) const REFERENCE: Reference = Reference {
    serve: |options| serve(&Library(Canonicalizer(Quirks::new(options))), options),
    defects: DEFECTS,
    variants: VARIANTS,
};

struct Library(Canonicalizer);

impl Adapter for Library {
    fn describe(&self) -> Description {
        Description::new(
            "wirefault-reference",
            env!("CARGO_PKG_VERSION"),
            [Operation::Canonicalize],
        )
    }

    fn canonicalize(&self, document: &[u8]) -> Result<Vec<u8>, Refusal> {
        let refuse = |Rejection { stage, reason }| Refusal::error(stage, reason);
        self.0.canonicalize(document).map_err(refuse)
    }
}

#[rustfmt::skip]
const DEFECTS: &[Defect] = &[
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
    defect("long-arrays-cut", &["jcs/generated/values"], "Writes only the first 3,000 items of an array."),
    defect("escapes-bidi-override", &["jcs/generated/values"], "Escapes U+202E, as a writer for terminals does."),
    defect("surrogates-trusted-after-an-accent", &["jcs/generated/data-model"], "Stops checking a string at its first two-byte character."),
];

const VARIANTS: &[(&str, &str)] =
    &[("refuses-unsafe-integers", "Refuses an integer from 2^53, even one that it wrote itself.")];
