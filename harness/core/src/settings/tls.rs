//! The certificates and the key that the settings or a ready line give.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::{Ready, is_pem_text};
use crate::support::{Error, user_files};

/// What a TLS client needs to reach the target.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Tls {
    /// A certificate to trust.
    pub ca: Option<Pem>,
    /// A client certificate to present.
    pub cert: Option<Pem>,
    /// The private key of `cert`, unless that holds it too.
    pub key: Option<Pem>,
}

/// A PEM file, or PEM text.
#[derive(Debug)]
pub struct Pem {
    given: PathBuf,
    setting: &'static str,
}

impl Tls {
    #[doc(hidden)]
    pub fn of(Ready { ca, cert, key, .. }: &Ready) -> Self {
        let pem =
            |given: &Option<PathBuf>, setting| given.clone().map(|given| Pem { given, setting });
        Self { ca: pem(ca, "ca"), cert: pem(cert, "cert"), key: pem(key, "key") }
    }
}

impl Pem {
    /// `None` if it was given as text.
    pub fn file(&self) -> Option<&Path> {
        Some(self.given.as_path()).filter(|given| !is_pem_text(given))
    }

    /// Its text.
    pub fn read(&self) -> Result<String, Error> {
        self.file().map_or_else(|| Ok(self.given.to_string_lossy().into()), user_files::read_text)
    }

    /// An error that names its file or its setting.
    pub fn mistake(&self, problem: impl Display) -> Error {
        Error::in_file(self.file().unwrap_or(self.setting.as_ref()), problem).about(&self.given)
    }
}
