//! Where the text behind a check's basis is published.

use crate::common::links::{of_rfc, page_anchor};

const SITE: &str = "https://missionweaveprotocol.github.io/0.1";

/// Clause prefixes, and the page of the specification that holds them.
const PAGES: [(&str, &str); 9] = [
    ("MWP-FND-", "foundations"),
    ("MWP-IDN-", "identity-registry-and-sessions"),
    ("MWP-SDV-", "signed-documents-and-trust"),
    ("MWP-ADM-", "first-admission-and-historical-trust"),
    ("MWP-MSN-", "missions-groups-and-membership"),
    ("MWP-WRK-", "work-scheduling-and-recovery"),
    ("MWP-AUT-", "authorization-and-budgets"),
    ("MWP-EVT-", "commands-events-and-ordering"),
    ("MWP-EXT-", "errors-extensions-and-security"),
];

/// For a clause ID, a section of the errors page or of JSON Schema Core, or `RFC NUMBER SECTION`.
pub(super) fn link(basis: &str) -> Option<String> {
    if let Some(anchor) = page_anchor(basis) {
        return Some(format!("{SITE}/build/runtime/errors-and-observability/#{anchor}"));
    }
    if let Some(section) = basis.strip_prefix("JSON Schema Core ") {
        return Some(format!(
            "https://json-schema.org/draft/2020-12/json-schema-core#section-{section}"
        ));
    }
    let Some((_, page)) = PAGES.iter().find(|(prefix, _)| basis.starts_with(prefix)) else {
        return of_rfc(basis);
    };
    Some(format!("{SITE}/reference/specification/{page}/#{}", basis.to_lowercase()))
}
