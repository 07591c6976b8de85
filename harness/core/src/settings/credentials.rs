//! The credentials among the settings: in headers, in URLs and as PEM text.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::{Ready, Settings, is_pem_text};
use crate::analysis::{Exposure, SHORTEST_SECRET, SecretKind, Secrets};
use crate::support::{Error, user_files};

const IN_HEADER: SecretKind =
    SecretKind { name: "a header's credential", exposure: Exposure::Warns };
const IN_URL: SecretKind = SecretKind { name: "a URL's credential", exposure: Exposure::Warns };
const CLIENT_KEY: SecretKind = SecretKind::new("the client certificate's key");

/// Where a header's value comes from. It is a secret if it comes from `env` or `file`, or if the
/// header is `Authorization`, `Proxy-Authorization` or `Cookie`.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
// Untagged, so that an error does not quote a credential that stands in the place of the table.
#[serde(untagged, deny_unknown_fields)]
#[serde(
    expecting = r#"write a header as { env = "NAME" }, { file = "PATH" } or { value = "TEXT" }"#
)]
pub enum HeaderSource {
    Env { env: String },
    File { file: PathBuf },
    Value { value: String },
}

pub struct Header<'a> {
    pub name: &'a str,
    pub value: String,
    pub is_credential: bool,
}

impl Settings {
    /// Reads each header's value, and adds the credentials among them to the run's secrets.
    pub fn read_headers(&self) -> Result<Vec<Header<'_>>, Error> {
        let mut headers = Vec::new();
        for (name, source) in &self.headers {
            let problem = |problem| Error::new(format!("header {name}: {problem}")).about(name);
            let value = match source {
                HeaderSource::Env { env } => std::env::var(env)
                    .map_err(|_| problem(format!("the variable {env} is not set")))?,
                HeaderSource::File { file } => {
                    user_files::read_text(file).map_err(|error| problem(error.to_string()))?
                }
                HeaderSource::Value { value } => value.clone(),
            };
            let (value, lower_case) = (value.trim().to_owned(), name.to_ascii_lowercase());
            let is_credential = !matches!(source, HeaderSource::Value { .. })
                || ["authorization", "proxy-authorization", "cookie"].contains(&&*lower_case);
            if is_credential {
                add_header(&self.secrets, &lower_case, &value);
            }
            headers.push(Header { name, value, is_credential });
        }
        Ok(headers)
    }
}

impl Ready {
    /// Adds the credentials of its addresses, and its key if that is given as text.
    pub(crate) fn add_secrets_to(&self, secrets: &Secrets) {
        let own = self.own.values().filter_map(|value| value.as_str());
        let addresses = self.url.as_deref().into_iter().chain(self.control.as_deref());
        addresses.chain(own).for_each(|url| add_url(secrets, url));
        for key in self.key.iter().filter(|key| is_pem_text(key)) {
            secrets.add_as(CLIENT_KEY, key.as_os_str().as_encoded_bytes());
        }
    }
}

/// A server may repeat any part that it reads by itself: a token, a password or one cookie.
fn add_header(secrets: &Secrets, name: &str, value: &str) {
    let add = |part: &str| secrets.add_as(IN_HEADER, part.as_bytes());
    add(value);
    if name == "cookie" {
        for cookie in value.split(';').map(str::trim) {
            let content = cookie.split_once('=').map_or(cookie, |(_, content)| content);
            // `theme=dark` is no reason to redact every "dark".
            add(if content.len() < SHORTEST_SECRET / 2 {
                cookie
            } else {
                content.trim_matches('"')
            });
        }
    } else if let Some((scheme, token)) = value.rsplit_once(' ') {
        add(token);
        let decoded =
            BASE64_STANDARD.decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        if let Some(login) = decoded.filter(|_| scheme.trim().eq_ignore_ascii_case("basic")) {
            add_login(secrets, IN_HEADER, &login);
        }
    }
}

/// `login` is `user:password`. An API key often stands in the place of the user, with no password.
fn add_login(secrets: &Secrets, kind: SecretKind, login: &str) {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    for part in [login, if password.is_empty() { user } else { password }] {
        secrets.add_as(kind, part.as_bytes());
    }
}

/// By its text, since a URL that does not parse is quoted in the message that says so.
fn add_url(secrets: &Secrets, url: &str) {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let Some((_, address)) = address.split_once("//") else { return };
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
    // A slash in a password should be escaped, and often is not.
    let is_login = |login: &&str| match login.split_once('/') {
        Some((host, _)) => {
            host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err())
        }
        None => true,
    };
    if let Some(login) = address.rsplit_once('@').map(|(login, _)| login).filter(is_login) {
        add_login(secrets, IN_URL, login);
        add_login(secrets, IN_URL, &decoded(login));
        secrets.add_as(IN_URL, BASE64_STANDARD.encode(&*decoded(login)).as_bytes());
    }
    for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        let name = name.to_ascii_lowercase();
        if ["token", "key", "secret", "pass", "auth", "sig"].iter().any(|word| name.contains(word))
        {
            secrets.add_as(IN_URL, value.as_bytes());
            secrets.add_as(IN_URL, decoded(value).as_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_of_a_credential_is_a_secret_and_a_plain_value_is_none() {
        let headers = [
            ("Cookie", "id=a-long-session; theme=dark".into()),
            ("Authorization", "Bearer a-long-enough-token".into()),
            ("Proxy-Authorization", format!("Basic {}", BASE64_STANDARD.encode("me:hunter2"))),
            ("X-Tenant", "a-long-tenant-name".into()),
        ];
        let headers = headers.map(|(name, value)| (name.into(), HeaderSource::Value { value }));
        let settings = Settings { headers: headers.into(), ..Settings::default() };
        settings.read_headers().unwrap();
        for part in ["a-long-session", "theme=dark", "a-long-enough-token", "hunter2"] {
            assert_eq!(settings.secrets.redact(part), "[redacted: a header's credential]");
        }
        let plain = "me, dark and a-long-tenant-name";
        assert_eq!(settings.secrets.redact(plain), plain);
    }

    #[test]
    fn a_url_keeps_all_but_its_credentials() {
        for (url, shown) in [
            ("wss://me:p%40s@h/ws", "wss://*@h/ws"),
            ("ws://me:a/b@h:80/", "ws://*@h:80/"),
            ("https://sk_live_1@h/?api_key=k3y-k3y&page=2222", "https://*@h/?api_key=*&page=2222"),
            ("http://h:80/users/@me", "http://h:80/users/@me"),
        ] {
            let secrets = Secrets::default();
            Ready::url(url).add_secrets_to(&secrets);
            assert_eq!(secrets.redact(url).replace("[redacted: a URL's credential]", "*"), shown);
        }
    }
}
