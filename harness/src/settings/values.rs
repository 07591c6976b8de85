//! Settings with more than one form.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Deserializer};

use super::Settings;
use crate::engine::secrets::Secrets;
use crate::{Error, user_files};

/// The name of a header's value among the secrets.
pub(crate) const CREDENTIAL: &str = "a header's credential";

/// Larger seeds would not survive a JSON reader that uses doubles.
const LARGEST_SEED: u64 = (1 << 53) - 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(with = "serde_json::Value"))]
pub(crate) enum Seed {
    Fixed(u64),
    Random,
}

impl Default for Seed {
    fn default() -> Self {
        Self::Fixed(1)
    }
}

impl Seed {
    pub fn number(self) -> u64 {
        match self {
            Self::Fixed(number) => number,
            Self::Random => getrandom::u32().expect("the system has randomness").into(),
        }
    }
}

impl FromStr for Seed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(number @ ..=LARGEST_SEED) => Ok(Self::Fixed(number)),
            _ if text == "random" => Ok(Self::Random),
            _ => Err(format!("a seed is a number from 0 to {LARGEST_SEED}, or \"random\"")),
        }
    }
}

impl<'de> Deserialize<'de> for Seed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        value
            .as_str()
            .map_or(value.to_string().parse(), str::parse)
            .map_err(serde::de::Error::custom)
    }
}

/// Where a header's value comes from. Values from `env` and `file` are redacted in reports.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum HeaderSource {
    Env(String),
    File(PathBuf),
    Value(String),
}

impl Settings {
    /// Credentials among them are marked as sensitive.
    pub fn header_map(&self) -> Result<HeaderMap, Error> {
        let header = |(name, source): (&String, &HeaderSource)| {
            let problem =
                |problem: &dyn Display| Error::new(format!("header {name}: {problem}")).about(name);
            let value = match source {
                HeaderSource::Env(variable) => std::env::var(variable)
                    .map_err(|_| problem(&format!("the variable {variable} is not set")))?,
                HeaderSource::File(path) => {
                    user_files::read_text(path).map_err(|error| problem(&error))?
                }
                HeaderSource::Value(value) => value.clone(),
            };
            let mut value = HeaderValue::from_str(value.trim()).map_err(|error| problem(&error))?;
            value.set_sensitive(!matches!(source, HeaderSource::Value(_)));
            Ok((HeaderName::from_str(name).map_err(|error| problem(&error))?, value))
        };
        self.headers.iter().map(header).collect()
    }

    /// Each credential of the headers, and its last word, so that a token is known without its `Bearer`.
    pub fn credentials(&self) -> Result<Secrets, Error> {
        let secrets = Secrets::default();
        for value in self.header_map()?.values().filter(|value| value.is_sensitive()) {
            let whole = value.as_bytes();
            let last_word = whole.rsplit(|byte| *byte == b' ').take(1);
            last_word.chain([whole]).for_each(|secret| secrets.add(CREDENTIAL, secret));
        }
        Ok(secrets)
    }

    /// These settings, with the environment filling what they leave open. An empty variable sets nothing.
    pub fn or_environment(self) -> Result<Self, Error> {
        fn or<T: FromStr<Err: Display>>(own: Option<T>, name: &str) -> Result<Option<T>, Error> {
            match std::env::var(name) {
                Ok(text) if own.is_none() && !text.is_empty() => {
                    text.parse().map(Some).map_err(|error| Error::new(format!("{name}: {error}")))
                }
                _ => Ok(own),
            }
        }
        Ok(Self {
            seed: or(self.seed, "WIREFAULT_SEED")?,
            cases: or(self.cases, "WIREFAULT_CASES")?,
            out: self.out.or_else(Self::out_from_environment),
            release: or(self.release, "WIREFAULT_RELEASE")?,
            revision: or(self.revision, "WIREFAULT_REVISION")?,
            write_baseline: or(self.write_baseline, "WIREFAULT_WRITE_BASELINE")?,
            ..self
        })
    }

    pub fn out_from_environment() -> Option<PathBuf> {
        std::env::var_os("WIREFAULT_OUT").filter(|path| !path.is_empty()).map(Into::into)
    }
}
