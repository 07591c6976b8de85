//! Where a secret, a credential or a header's value comes from.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use wirefault_core::Secrets;
use wirefault_core::contract::{ConfigFile, warn};

use super::tree::{Content, Node, Parsed};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Source {
    Text(String),
    Env { env: String },
    File { file: String },
}

impl Source {
    pub fn parse(node: &Node, what: &str) -> Parsed<Self> {
        let forms = r#"text, { env = "NAME" } or { file = "PATH" }"#;
        // A target must not be able to make wirefault read a file or a variable.
        if node.at.is_none() {
            return node.text(what).map(|text| Self::Text(text.into()));
        } else if !matches!(node.content, Content::Table(_)) {
            let text = node.text(what).map_err(|_| node.mistake(format!("{what} must be {forms}")));
            return text.map(|text| Self::Text(text.into()));
        }
        // `value` is how the `[headers]` of every suite write text.
        match node.table_of(what, &["env", "file", "value"])? {
            [(key, value)] => {
                let text = value.text(&format!("`{key}`"))?.to_owned();
                Ok(match key.as_str() {
                    "env" => Self::Env { env: text },
                    "file" => Self::File { file: text },
                    _ => Self::Text(text),
                })
            }
            _ => Err(node.mistake(format!("{what} must be {forms}"))),
        }
    }

    /// The key `secrets`, each with its offset.
    pub fn parse_secrets(root: &Node) -> Parsed<Vec<(Self, Option<usize>)>> {
        let secret = |node: &Node| Ok((Self::parse(node, "a secret")?, node.at));
        root.read("secrets", |node| node.list("`secrets`")?.iter().map(secret).collect())
    }

    pub fn read(&self, config: &ConfigFile) -> Result<String, String> {
        let (text, origin) = match self {
            Self::Text(text) => return Ok(text.clone()),
            Self::Env { env } => {
                let text = std::env::var(env).map_err(|_| format!("the variable {env} is not set"));
                (text?, format!("the variable {env}"))
            }
            Self::File { file } => {
                (config.read_beside(file).map_err(|error| error.to_string())?, file.clone())
            }
        };
        // CI leaves a variable empty when its secret is missing.
        match text.trim() {
            "" => Err(format!("{origin} is empty")),
            text => Ok(text.into()),
        }
    }
}

/// Lets no error hold `secret`, or warns that it is too short for that. `place` is where it is declared.
pub fn forbid(secrets: &Secrets, name: &'static str, secret: &str, place: &str) {
    if !secrets.forbid(name, secret) {
        warn(&format!(
            "{place}: {name} is under 12 bytes, too short to search errors for; use a longer one in tests"
        ));
    }
}

/// Whether a member, parameter or header of this name holds something that can be guessed wrongly,
/// and so lock an account.
pub fn names_a_password(name: &str) -> bool {
    static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"pass(word|wd|phrase|code)|pwd|secret($|[-_./ ])|(^|[-_./ ])(pass|pin|t?otp)$|authorization$";
        Regex::new(&format!("(?i-u){words}")).expect("valid")
    });
    PASSWORD.is_match(name)
}

/// Whether its value must stay out of reports and digests.
pub fn names_a_credential(name: &str) -> bool {
    let lower_case = name.to_ascii_lowercase().replace(['-', '_'], "");
    names_a_password(name)
        || ["token", "apikey", "cookie"].iter().any(|end| lower_case.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_known_by_its_name() {
        for name in ["password", "newPassword", "/user/pass", "client_secret", "PIN", "totp"] {
            assert!(names_a_password(name), "{name}");
        }
        for name in ["passenger", "compass", "secretary", "spin", "page_token"] {
            assert!(!names_a_password(name), "{name}");
        }
        assert!(names_a_credential("refresh_token") && names_a_credential("X-Api-Key"));
    }
}
