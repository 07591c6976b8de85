//! What the built-in suites share, and a suite written elsewhere has no use for.

#[cfg(test)]
pub(crate) mod generated_files;
#[cfg(feature = "cli")]
pub(crate) mod links;
#[cfg(feature = "reference")]
#[cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "only `serve` lists defects and takes options")
)]
pub(crate) mod reference;
pub(crate) mod vectors;

use wirefault_core::runner::{Definition, Driver, Plan, StartError};
use wirefault_core::settings::Settings;

type Started = Result<Box<dyn Driver>, StartError>;

/// A suite that comes with wirefault.
pub(crate) struct BuiltIn {
    pub definition: fn() -> Definition,
    /// Starts or reaches the target that the settings name.
    pub start: fn(&Settings, &Plan) -> Started,
    /// The URL of the text that a check's basis names.
    #[cfg(feature = "cli")]
    pub link: fn(basis: &str) -> Option<String>,
    #[cfg(feature = "cli")]
    pub reference: reference::Reference,
}
