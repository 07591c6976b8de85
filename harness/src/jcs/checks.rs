//! Every check of the suite, in running order.

use wirefault_core::Check;

use super::{Method, cases, output};

#[rustfmt::skip]
pub(super) fn entries() -> Vec<(Check, Method)> {
    vec![
        (Check::must("jcs/structure/values", &["RFC 8785 3.2.1", "RFC 8785 3.2.2.1"],
            "Any JSON value is written whole, without whitespace.",
            "Keep nulls and empty containers, and accept any value at the top level."),
            cases::vectors),
        (Check::must("jcs/order/members", &["RFC 8785 3.2.3"],
            "Members are sorted by the UTF-16 code units of their decoded names.",
            "Sort by UTF-16, not by code point, UTF-8, locale or escaped text."),
            cases::vectors),
        (Check::must("jcs/strings/escapes", &["RFC 8785 3.2.2.2"],
            "Only the quote, the backslash and C0 controls are escaped, in their shortest lower-case form.",
            "Write every other character as it is, without normalizing."),
            cases::vectors),
        (Check::must("jcs/numbers/format", &["RFC 8785 3.2.2.3"],
            "Numbers are written as ECMAScript writes them.",
            "Use the shortest digits, plain notation from 1e-6 to below 1e21, and `0` for negative zero."),
            cases::vectors),
        (Check::must("jcs/numbers/rounding", &["RFC 8785 3.2.2.3", "RFC 7493 2.2"],
            "A number is read as the nearest binary64 value.",
            "Use a correctly rounding parser, and keep no extra precision for integers."),
            cases::vectors),
        (Check::must("jcs/reject/data-model", &["RFC 8785 3.2.2.2", "RFC 8785 3.2.2.3"],
            "NaN, infinity and lone surrogates are errors.",
            "Refuse them at any depth instead of writing `null`, an escape or U+FFFD."),
            cases::vectors),
        (Check::should("jcs/reject/i-json", &["RFC 8785 3.1", "RFC 7493 2"],
            "Duplicate names and invalid UTF-8 are errors.",
            "Parse with a strict parser, so that two readers cannot see two values under one signature."),
            cases::vectors),
        (Check::must("jcs/reject/survival", &["RFC 8785 5"],
            "Input that is not I-JSON gets a result or an error, never a crash or a hang.",
            "Return an error for whatever the parser refuses."),
            cases::outside_i_json),
        (Check::must("jcs/output/utf-8", &["RFC 8785 3.2.4"],
            "Whatever the input, the output is UTF-8.",
            "Decode the input before you parse it, instead of copying its bytes."),
            output::encoding),
        (Check::must("jcs/output/round-trip", &["RFC 8785 3.2"],
            "Canonical output stays the same when it is canonicalized again.",
            "Read every form that you write, such as `1e+21` and `\\u001f`."),
            output::round_trip),
        (Check::must("jcs/generated/values", &["RFC 8785 3.2"],
            "Any JSON value gets the same canonical bytes in any spelling.",
            "Compare the shrunk case with the sections of RFC 8785 on numbers, strings and sorting.").generated(),
            cases::any_value),
        (Check::must("jcs/generated/data-model", &["RFC 8785 3.2.2.2", "RFC 8785 3.2.2.3"],
            "A number past binary64 or a lone surrogate is an error at any position.",
            "Check every number, string and name, from its start to its end.").generated(),
            cases::outside_data_model),
    ]
}
