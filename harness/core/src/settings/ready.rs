//! The ready line: what a started target says about itself.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The implementation under test, as it names itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Implementation {
    pub name: String,
    pub version: String,
}

impl std::fmt::Display for Implementation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = if self.name.is_empty() { "unnamed implementation" } else { &self.name };
        formatter.pad(format!("{name} {}", self.version).trim_end())
    }
}

/// Where a started target listens, and what it chose for itself. `Display` prints the ready line.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Ready {
    /// Where it listens.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub url: Option<String>,
    /// Where it listens, if on a Unix socket.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub socket: Option<PathBuf>,
    /// The URL of its control hook.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub control: Option<String>,
    /// A certificate to trust: the path of a PEM file, or PEM text.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub ca: Option<PathBuf>,
    /// A client certificate to present: the path of a PEM file, or PEM text.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub cert: Option<PathBuf>,
    /// The private key of `cert`, in the same way, unless `cert` holds it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub key: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub implementation: Option<Implementation>,
    /// Its state is of no value, so checks that cannot be undone may run.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub disposable: Option<bool>,
    /// The members that only one suite knows.
    #[serde(flatten)]
    #[doc(hidden)]
    pub own: Map<String, Value>,
    /// The JSON as the target printed it, where the order of members is kept.
    #[serde(skip)]
    #[doc(hidden)]
    pub line: Option<String>,
}

impl Ready {
    /// A server that listens at `url`.
    pub fn url(url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..Self::default() }
    }

    /// Names the implementation in the report.
    pub fn implementation(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            implementation: Some(Implementation { name: name.into(), version: version.into() }),
            ..self
        }
    }

    /// Sets any member of the ready line, such as `ca`, `control`, `groups` or `freshness`.
    ///
    /// # Panics
    ///
    /// If `value` is not JSON, or has the wrong type for a member common to all suites.
    pub fn with(self, member: &str, value: impl Serialize) -> Self {
        let mut line = serde_json::json!(self);
        line[member] = serde_json::json!(value);
        serde_json::from_value(line)
            .unwrap_or_else(|error| panic!("ready-line member `{member}`: {error}"))
    }

    #[doc(hidden)]
    pub fn over(self, mut lower: Self) -> Self {
        lower.own.extend(self.own);
        Self {
            url: self.url.or(lower.url),
            socket: self.socket.or(lower.socket),
            control: self.control.or(lower.control),
            ca: self.ca.or(lower.ca),
            cert: self.cert.or(lower.cert),
            key: self.key.or(lower.key),
            implementation: self.implementation.or(lower.implementation),
            disposable: self.disposable.or(lower.disposable),
            own: lower.own,
            line: self.line.or(lower.line),
        }
    }

    /// Lets its relative paths start from `folder`.
    pub(crate) fn resolve_paths(&mut self, folder: &Path) {
        let paths = [&mut self.socket, &mut self.ca, &mut self.cert, &mut self.key];
        let paths = paths.into_iter().flatten().filter(|path| !is_pem_text(path));
        paths.for_each(|path| *path = folder.join(&path));
    }

    /// Without the TLS files, which may not exist before the target has started.
    #[doc(hidden)]
    pub fn without_tls_files(self) -> Self {
        Self { ca: None, cert: None, key: None, ..self }
    }

    /// The suite's own members as its own type.
    #[doc(hidden)]
    pub fn own_as<T: serde::de::DeserializeOwned>(&self) -> Result<T, String> {
        T::deserialize(&self.own).map_err(|error| {
            format!(
                "its ready line is wrong: {}",
                crate::support::user_files::explain_without_values(&error)
            )
        })
    }
}

pub fn is_pem_text(pem: &Path) -> bool {
    pem.to_string_lossy().contains("-----BEGIN")
}

impl std::fmt::Display for Ready {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| std::fmt::Error)?)
    }
}
