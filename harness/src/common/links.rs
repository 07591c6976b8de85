//! Where the text behind a check's basis is published.

/// The anchor of the heading that a basis of the form `page: Section` names.
pub(crate) fn page_anchor(basis: &str) -> Option<String> {
    Some(basis.strip_prefix("page: ")?.to_lowercase().replace(' ', "-"))
}

/// For a basis of the form `RFC NUMBER SECTION`.
pub(crate) fn of_rfc(basis: &str) -> Option<String> {
    let (number, section) = basis.strip_prefix("RFC ")?.split_once(' ')?;
    Some(format!("https://www.rfc-editor.org/rfc/rfc{number}#section-{section}"))
}
