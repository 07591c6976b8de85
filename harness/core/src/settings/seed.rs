//! The seed of generated cases.

use std::str::FromStr;

use serde::{Deserialize, Deserializer};

/// Larger seeds would not survive a JSON reader that uses doubles.
const LARGEST_SEED: u64 = (1 << 53) - 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(with = "serde_json::Value"))]
pub enum Seed {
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
