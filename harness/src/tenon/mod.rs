//! Tenon's control plane.

pub(crate) mod client;
mod control;
#[cfg(feature = "reference")]
mod reference;
pub(crate) mod wire;

use std::path::PathBuf;

use crate::Suite;

pub(crate) const SUITES: &[&crate::engine::SuiteDef] = &[&control::SUITE, &client::SUITE];

/// Where a basis is, in the revision that the suites were written from: `page: Section` is a
/// section of the errors page, and `source: PATH` a file of the repository.
fn link(basis: &str) -> Option<String> {
    let revision = "https://github.com/nguyenvanduocit/tenon/blob/9eed25e";
    Some(match basis.strip_prefix("source: ") {
        Some(path) => format!("{revision}/{path}"),
        None => {
            format!("{revision}/website/reference/errors.md#{}", crate::engine::page_anchor(basis)?)
        }
    })
}

impl Suite {
    /// The `tenon` suite: a Tenon control plane, reached by its Unix socket.
    pub fn tenon() -> Self {
        Self::of(&control::SUITE)
    }

    /// Tests a Tenon control plane that is already listening at `path`.
    pub fn socket(self, path: impl Into<PathBuf>) -> Self {
        self.set(|settings| settings.socket = Some(path.into()))
    }
}
