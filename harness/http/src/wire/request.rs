//! A request, ready to be sent.

use wirefault_core::Error;
use wirefault_core::contract::Launcher;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: &'static str,
    /// The path and the query, percent-encoded.
    pub target: String,
    pub headers: Vec<Header>,
    pub body: Option<Vec<u8>>,
}

#[derive(Debug, Clone)]
pub struct Header {
    /// In lower case.
    pub name: String,
    pub value: String,
    pub shown: Shown,
}

/// How a header's value appears in a `curl` command.
#[derive(Debug, Clone)]
pub enum Shown {
    AsSent,
    /// These words, and then the value of this environment variable.
    Variable {
        before: &'static str,
        name: String,
    },
    /// These words, in the place of a secret.
    As(String),
}

impl Header {
    /// The `[headers]` of the configuration.
    pub fn of_settings(launcher: &Launcher) -> Result<Vec<Self>, Error> {
        let header = |(name, value, is_credential): (String, String, bool)| Self {
            shown: if is_credential { Shown::As("[redacted]".into()) } else { Shown::AsSent },
            ..Self::new(&name, value)
        };
        Ok(launcher.headers()?.into_iter().map(header).collect())
    }

    pub fn new(name: &str, value: impl Into<String>) -> Self {
        Self { name: name.to_ascii_lowercase(), value: value.into(), shown: Shown::AsSent }
    }
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.name == name).map(|header| header.value.as_str())
    }

    /// Replaces any header of the same name.
    pub fn set(&mut self, header: Header) {
        self.remove(&header.name);
        self.headers.push(header);
    }

    pub fn remove(&mut self, name: &str) {
        self.headers.retain(|header| header.name != name);
    }
}
