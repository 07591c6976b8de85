//! Tenon's control plane.

pub(crate) mod client;
pub(crate) mod control;
#[cfg(feature = "cli")]
mod reference;
pub(crate) mod wire;

/// Where a basis is, in the revision that the suites were written from: `page: Section` is a
/// section of the errors page, and `source: PATH` a file of the repository.
#[cfg(feature = "cli")]
fn link(basis: &str) -> Option<String> {
    let revision = "https://github.com/nguyenvanduocit/tenon/blob/9eed25e";
    Some(match basis.strip_prefix("source: ") {
        Some(path) => format!("{revision}/{path}"),
        None => {
            format!(
                "{revision}/website/reference/errors.md#{}",
                crate::common::links::page_anchor(basis)?
            )
        }
    })
}
