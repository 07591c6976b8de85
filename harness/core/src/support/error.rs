//! The one error type.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::path::Path;

/// Bad usage or configuration: the run could not start, or its report could not be written.
/// What a target does wrong is never an `Error`; it is in the `Report`.
#[derive(Debug, Clone)]
pub struct Error {
    message: String,
    /// The address, path or name that could not be used, so that its origin can be named.
    pub(crate) subject: Option<OsString>,
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl Error {
    /// An error with this message, which must hold no secret.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), subject: None }
    }

    #[doc(hidden)]
    pub fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::new(format!("{}: {problem}", path.display()))
    }

    /// The mistake is in the path, and not in what the file holds.
    #[doc(hidden)]
    pub fn of_path(path: &Path, problem: impl Display) -> Self {
        Self::in_file(path, problem).about(path)
    }

    /// Names the address or path that is at fault. If the configuration gave it, the message gains that line.
    pub fn about(self, subject: impl AsRef<OsStr>) -> Self {
        Self { subject: Some(subject.as_ref().into()), ..self }
    }
}
