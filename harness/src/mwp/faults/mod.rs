//! Faults as data: named edits of a valid document, shared by vectors, generators and live checks.
//!
//! For a live server, give a fault's edits first to [`sign_command`] and then to [`edit_frame`];
//! each takes its own share. For a library, give them to [`sign_document`] and [`edit_evidence`].

mod apply;
mod context;
mod describe;
mod edit;
mod forge;
mod signing;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub(crate) use apply::{WireFrame, edit_evidence, edit_frame};
pub(crate) use context::{FaultContext, expand, expand_text};
pub(crate) use describe::{fit_fixes, in_words};
pub(crate) use edit::{Edit, Target, WhichTime};
use serde::{Deserialize, Serialize};
pub(crate) use signing::{sign_command, sign_document};
use wirefault_core::json::PointerError;
use wirefault_core::support::template::TemplateError;

use super::oracle::Stage;
use crate::common::vectors::embedded_files;

/// One thing that is wrong with a document, or unusual about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Fault {
    pub(crate) name: String,
    /// Where verification must stop; `complete` for a document that must be accepted.
    pub(crate) stage: Stage,
    /// Clause IDs.
    pub(crate) basis: Vec<String>,
    pub(crate) edits: Vec<Edit>,
    /// False if it cannot be sent to a running server.
    #[serde(default = "yes")]
    pub(crate) live: bool,
}

impl Fault {
    /// Whether it makes a value of kilobytes, which is too long to store as a vector or to draw often.
    pub(crate) fn is_long(&self) -> bool {
        self.name.starts_with("long-")
    }
}

fn yes() -> bool {
    true
}

/// A file of the catalogue.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct FaultFile {
    #[cfg_attr(test, schemars(range(min = 1, max = 1)))]
    pub(crate) format: u32,
    pub(crate) faults: Vec<Fault>,
}

/// An edit does not fit the document or the context. This is never the target's doing.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub(crate) struct EditError {
    problem: String,
    /// The variable or the pointer that has no value, if that is the problem.
    pub(crate) missing: Option<String>,
}

impl EditError {
    pub(crate) fn new(problem: impl ToString) -> EditError {
        EditError { problem: problem.to_string(), missing: None }
    }
}

impl From<TemplateError> for EditError {
    fn from(error: TemplateError) -> EditError {
        let problem = error.to_string();
        let missing = if let TemplateError::Unknown(name) = error { Some(name) } else { None };
        EditError { problem, missing }
    }
}

impl From<PointerError> for EditError {
    fn from(error: PointerError) -> EditError {
        EditError { problem: error.to_string(), missing: Some(error.0) }
    }
}

impl From<EditError> for String {
    fn from(error: EditError) -> String {
        error.problem
    }
}

/// The faults of `vectors/errors/faults`, by stage. They fit a `message.post` Command by an agent.
pub(crate) fn catalogue() -> &'static [Fault] {
    static CATALOGUE: LazyLock<Vec<Fault>> = LazyLock::new(|| {
        let mut faults = Vec::new();
        for file in embedded_files("errors/faults") {
            let parsed: FaultFile = serde_json::from_slice(file.contents())
                .unwrap_or_else(|error| panic!("{}: {error}", file.path().display()));
            assert_eq!(parsed.format, 1, "{}", file.path().display());
            faults.extend(parsed.faults);
        }
        faults.sort_by_key(|fault| fault.stage);
        faults
    });
    &CATALOGUE
}

/// Whether `text` is a file of the catalogue, which `vectors export` writes among the cases. It is an
/// error if a user has added a fault to it.
pub(crate) fn is_exported_catalogue(text: &str) -> Result<bool, String> {
    let file: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let Some(faults) = file["faults"].as_array() else { return Ok(false) };
    let mut names = faults.iter().map(|fault| &fault["name"]);
    match names.find(|name| catalogue().iter().all(|ours| **name != ours.name)) {
        Some(name) => {
            Err(format!("the fault {name} would never run; give its edits to a case instead"))
        }
        None => Ok(true),
    }
}
