//! Edits and faults as a failure's text tells them.

use std::fmt;

use serde::Serialize;
use wirefault_core::Tally;

use super::{Edit, Target, WhichTime, catalogue};
use crate::mwp::oracle::Stage;

/// What to do about a valid document that was refused, by the clause that makes it valid.
#[rustfmt::skip]
const FIXES: [(&str, &str); 7] = [
    ("MWP-FND-008", "Check an identifier with the RFC 3986 grammar, not with a URL parser, and keep it as it is written."),
    ("MWP-FND-004", "Accept every timestamp of the profile, and keep it as it is written, with every fraction digit."),
    ("MWP-FND-007", "Take an integer by its value, however the number is written."),
    ("MWP-SDV-003", "Verify a signature by the rules of the profile alone: R may be the identity."),
    ("MWP-SDV-006", "Verify a signature by its equation, and do not sign again to compare."),
    ("MWP-SDV-012", "Read the key's whole history: a later record may restate an end, or move it earlier."),
    ("MWP-SDV-014", "Compare the signed time with the key's validity as exact instants."),
];

/// Gives each finding about a valid document of the catalogue the fix for what is unusual in it. A
/// check of valid documents holds many kinds, and its own fix is for the commonest.
pub(crate) fn fit_fixes(mut tally: Tally) -> Tally {
    for finding in &mut tally.findings {
        let fault = catalogue().iter().find(|fault| fault.name == finding.case);
        let clause = fault
            .filter(|fault| fault.stage == Stage::Complete)
            .and_then(|fault| fault.basis.first());
        let fix = FIXES.iter().find(|(known, _)| clause.is_some_and(|clause| clause == known));
        finding.fix = fix.map(|(_, fix)| (*fix).into());
    }
    tally
}

/// The name that a value has in a vector.
pub(crate) fn in_words(value: &impl Serialize) -> String {
    match serde_json::json!(value) {
        serde_json::Value::String(name) => name,
        other => other.to_string(),
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self {
            Self::Set { path, value, .. } => format!("{path}: {value}"),
            Self::Remove { path, .. } => format!("no {path}"),
            Self::Repeat { path, .. } => format!("{path} twice"),
            Self::Time { shift, form, only, .. } => {
                let which = match only {
                    None => "both times",
                    Some(WhichTime::Document) => "the document's time",
                    Some(WhichTime::Signature) => "/signature/createdAt",
                };
                let shift = (*shift != 0).then(|| format!(" moved by {shift} s"));
                let form = form.as_ref().map(|form| format!(" written as {form}"));
                format!("{which}{}{}", shift.unwrap_or_default(), form.unwrap_or_default())
            }
            Self::Key { role, claim } => {
                let claim =
                    claim.as_ref().map(|claim| format!(", under the ID of the {claim} key"));
                format!("signed with the {role} key{}", claim.unwrap_or_default())
            }
            Self::Sign { forgery, over } => {
                let how = forgery.as_ref().map(|forgery| format!(" as {}", in_words(forgery)));
                let over = over.as_ref().map(|bytes| format!(" over {}", in_words(bytes)));
                format!("signed{}{}", how.unwrap_or_default(), over.unwrap_or_default())
            }
            Self::Spell { spelling, .. } => format!("written as {}", in_words(spelling)),
            Self::Prepend { value, .. } => format!("{value:?} before the text"),
            Self::Append { value, .. } => format!("{value:?} after the text"),
            Self::Truncate { bytes, .. } => format!("the text cut short by {bytes}"),
            Self::Replace { find, value, .. } => {
                format!("{value} in place of {}", find.as_deref().unwrap_or("the text"))
            }
            Self::Binary => return formatter.write_str("sent as a binary message"),
        };
        let part = match self.target() {
            Target::Content => "",
            Target::Signed => "after signing, ",
            Target::Frame => "in the frame, ",
            Target::Registry => "in the Registry, ",
            Target::Record => "in the record, ",
        };
        write!(formatter, "{part}{what}")
    }
}

#[cfg(test)]
mod tests {
    use wirefault_core::Finding;

    use super::*;

    #[test]
    fn a_refused_identifier_is_told_of_uris_and_a_refused_number_keeps_the_checks_own_fix() {
        let fix =
            |case| fit_fixes(Tally::of(Some(Finding::new(case, "", "")))).findings[0].fix.clone();
        assert!(fix("uri-empty-path").unwrap().contains("RFC 3986"));
        assert!(fix("time-leap-day").unwrap().contains("timestamp"));
        assert_eq!(fix("number-underflow"), None);
        let fault = catalogue().iter().find(|fault| fault.name == "uri-empty-path").unwrap();
        assert_eq!(fault.edits[0].to_string(), r#"/correlationId: "x:""#);
    }
}
