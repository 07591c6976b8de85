//! Turns a route and a change into a request.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::contract::change::{Change, Fault, Part, Place, Values, as_text};
use crate::contract::source::Source;
use crate::contract::{Contract, Credential, Route, Scheme};
use crate::wire::{Header, Request, Shown};

/// Stands in a slot that has no value, or in one that must name nothing.
pub const NO_SUCH_THING: &str = "wirefault-no-such-thing";
/// Past the recursion limits of common parsers, and within their size limits.
const DEEP_JSON_LEVELS: usize = 20_000;
/// Past the 4,300 that Python converts.
const LONG_NUMBER_DIGITS: usize = 5000;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Composer<'a> {
    pub contract: &'a Contract,
    /// What each variable and file holds.
    pub sources: &'a HashMap<Source, String>,
    /// The `[headers]` of the configuration.
    pub headers: &'a [Header],
}

/// What makes a request new: its idempotency key, and the suffix of its `unique` values.
#[derive(Debug, Clone)]
pub struct Nonce {
    pub key: String,
    pub suffix: u32,
}

impl Nonce {
    /// It never comes from the run's seed, since a server remembers it between runs.
    pub fn fresh() -> Self {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).expect("the system has randomness");
        let uuid = uuid::Builder::from_random_bytes(bytes).into_uuid();
        Self { key: uuid.to_string(), suffix: uuid.as_fields().0 >> 2 }
    }
}

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

impl Composer<'_> {
    pub fn request(
        &self,
        route: &Route,
        change: &Change,
        varied: &[Place],
        nonce: &Nonce,
    ) -> Request {
        let mut values = route.working.clone();
        for place in &route.unique {
            let unique = values.get(place).map(|value| with_suffix(value, nonce.suffix));
            values.set(place, unique.unwrap_or_default());
        }
        for place in varied.iter().filter(|place| !route.unique.contains(place)) {
            let near = values.get(place).map(|value| match value {
                Value::Bool(truth) => (!truth).into(),
                Value::Number(number) => (number.as_u64().unwrap_or(0) + 1).into(),
                _ => with_suffix(value, nonce.suffix),
            });
            values.set(place, near.unwrap_or_default());
        }
        let values = values.changed(change);
        let wrong_method = change.fault.and_then(Fault::method);
        let (media_type, body) =
            body(&values, change.fault).filter(|_| wrong_method.is_none()).unzip();
        let mut request = Request {
            method: wrong_method.unwrap_or(route.method),
            target: target(route, &values),
            headers: vec![
                Header::new("accept", "application/json, */*;q=0.1"),
                Header::new("accept-encoding", "gzip"),
            ],
            body,
        };
        media_type.into_iter().for_each(|name| request.set(Header::new("content-type", name)));
        self.headers.iter().for_each(|header| request.set(header.clone()));
        let user = change.user.as_deref().and_then(|name| self.contract.user(name).ok());
        let user = user.or(self.contract.sender(route));
        let (sender, credentials) =
            user.map_or(("", &[][..]), |user| (&user.name, &user.credentials));
        credentials
            .iter()
            .for_each(|credential| request.set(self.credential(sender, credential, None)));
        for (name, value) in values.members(Part::Headers) {
            request.set(self.header(name, value));
        }
        if let Some(rule) = &route.idempotency
            && change.set.iter().all(|edit| edit.place != Place::of(Part::Headers, &rule.header))
        {
            request.set(Header::new(&rule.header, &nonce.key));
        }
        for credential in credentials {
            match change.fault {
                Some(Fault::NoCredentials) => request.remove(&credential.header),
                Some(fault) if fault.spoils_credentials() => {
                    request.set(self.credential(sender, credential, Some(fault)))
                }
                _ => {}
            }
        }
        request
            .headers
            .retain(|header| !change.without.contains(&Place::of(Part::Headers, &header.name)));
        request
    }

    fn text_of<'a>(&'a self, source: &'a Source) -> &'a str {
        match source {
            Source::Text(text) => text,
            _ => self.sources.get(source).map_or("", String::as_str),
        }
    }

    fn header(&self, name: &str, value: &Value) -> Header {
        match serde_json::from_value(value.clone()) {
            Ok(Source::Text(_)) | Err(_) => Header::new(name, as_text(value)),
            Ok(source) => Header {
                shown: hidden("", &source, "redacted"),
                ..Header::new(name, self.text_of(&source))
            },
        }
    }

    fn credential(&self, user: &str, credential: &Credential, fault: Option<Fault>) -> Header {
        let Credential { header, scheme, source } = credential;
        let right = self.text_of(source);
        let before = match scheme {
            Scheme::Bearer => "Bearer ",
            Scheme::Basic => "Basic ",
            Scheme::Other => "",
        };
        let spelled = |secret: &str| match scheme {
            Scheme::Basic => format!("{before}{}", BASE64_STANDARD.encode(secret)),
            _ => format!("{before}{secret}"),
        };
        // The words before the secret stay, as in `Token abc` or `session=abc`.
        let replaced = |secret: &str| match scheme {
            Scheme::Other => each_secret(header, right, |_| secret.into()),
            _ => format!("{before}{secret}"),
        };
        let wrong_password = "wirefault-wrong-password";
        // An API key may stand in the place of the name, and no password be asked for.
        let basic_name = login_name(right).filter(|_| *scheme == Scheme::Basic);
        let (value, shown) = match (fault, basic_name) {
            (None, _) => {
                (spelled(right), hidden(before, source, &format!("redacted: that of {user}")))
            }
            (Some(Fault::MalformedCredentials), _) => (replaced("not.a.credential"), Shown::AsSent),
            (Some(Fault::NonAsciiCredentials), _) => (replaced("clé"), Shown::AsSent),
            (Some(Fault::UnknownUser), _) => {
                (spelled(&format!("{UNKNOWN_USER}:{wrong_password}")), Shown::AsSent)
            }
            (_, Some(name)) => (spelled(&format!("{name}:{wrong_password}")), Shown::AsSent),
            _ => {
                let shown =
                    Shown::As(format!("{before}[that of {user}, with a character changed]"));
                (spelled(&each_secret(header, right, altered)), shown)
            }
        };
        Header { shown, ..Header::new(header, value) }
    }

    /// The name of the first user's `basic` login, if it has a password too.
    pub fn basic_name(&self) -> Option<&str> {
        let credentials = &self.contract.users.first()?.credentials;
        login_name(
            self.text_of(&credentials.iter().find(|one| one.scheme == Scheme::Basic)?.source),
        )
    }
}

pub const UNKNOWN_USER: &str = "wirefault-nobody";

fn login_name(login: &str) -> Option<&str> {
    login.split_once(':').filter(|(_, password)| password.len() > 1).map(|(name, _)| name)
}

fn hidden(before: &'static str, source: &Source, label: &str) -> Shown {
    match source {
        Source::Env { env } => Shown::Variable { before, name: env.clone() },
        _ => Shown::As(format!("{before}[{label}]")),
    }
}

/// Replaces the last word of a header's value, or the value of each of its cookies.
fn each_secret(header: &str, value: &str, replace: impl Fn(&str) -> String) -> String {
    let after = |text: &str, start: Option<usize>| {
        let (kept, secret) = text.split_at(start.map_or(0, |separator| separator + 1));
        format!("{kept}{}", replace(secret))
    };
    match header {
        "cookie" => {
            value.split(';').map(|one| after(one, one.find('='))).collect::<Vec<_>>().join(";")
        }
        _ => after(value, value.rfind(' ')),
    }
}

/// One character is changed in the middle of its last part, which in a signed token is the
/// signature. The last character may hold only padding bits, and an echo of all but that one would
/// give the right token away.
pub fn altered(secret: &str) -> String {
    let last_part = secret.trim_end_matches('.').rfind('.').map_or(0, |dot| dot + 1);
    let places: Vec<_> = secret
        .char_indices()
        .filter(|(at, c)| *at >= last_part && c.is_ascii_alphanumeric())
        .collect();
    match places.get(places.len() / 2) {
        Some(&(at, c)) => {
            format!("{}{}{}", &secret[..at], if c == '7' { '3' } else { '7' }, &secret[at + 1..])
        }
        None => format!("7{secret}"),
    }
}

/// Letters fit any name, and an address keeps its domain.
fn with_suffix(value: &Value, suffix: u32) -> Value {
    let Some(text) = value.as_str() else { return suffix.into() };
    let letters: String =
        (0..7).map(|place| char::from(b'a' + (suffix / 26u32.pow(place) % 26) as u8)).collect();
    let (start, end) = text.split_at(text.find('@').unwrap_or(text.len()));
    format!("{start}{letters}{end}").into()
}

fn target(route: &Route, values: &Values) -> String {
    let fill = |path: String, slot: &String| {
        let value = values.get(&Place::of(Part::Path, slot)).map_or(NO_SUCH_THING.into(), as_text);
        path.replace(&format!("{{{slot}}}"), &encode(&value))
    };
    let path = route.slots.iter().fold(route.template.clone(), fill);
    match pairs(values, Part::Query) {
        query if query.is_empty() => path,
        query => format!("{path}?{query}"),
    }
}

fn pairs(values: &Values, part: Part) -> String {
    let pairs = values.members(part).flat_map(|(name, value)| {
        let each = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        each.iter().map(move |one| format!("{}={}", encode(name), encode(&as_text(one))))
    });
    pairs.collect::<Vec<_>>().join("&")
}

/// With its media type.
fn body(values: &Values, fault: Option<Fault>) -> Option<(&'static str, Vec<u8>)> {
    if fault == Some(Fault::BinaryBody) {
        return Some(("image/png", b"\x89PNG\xff".into()));
    } else if values.part(Part::Form).is_some() {
        let form = match fault {
            Some(Fault::EmptyBody) => String::new(),
            Some(Fault::NotUtf8) => pairs(values, Part::Form) + "%FF%FE",
            _ => pairs(values, Part::Form),
        };
        return Some(("application/x-www-form-urlencoded", form.into()));
    }
    let json = values.part(Part::Json)?.to_string().into_bytes();
    let body = match fault {
        Some(Fault::MalformedJson) => [&json[..json.len() - 1], b",:"].concat(),
        Some(Fault::EmptyBody) => Vec::new(),
        Some(Fault::NotUtf8) => in_place_of(Value::is_string, values, b"\"\xff\xfe\""),
        Some(Fault::LoneSurrogate) => in_place_of(Value::is_string, values, br#""\ud800""#),
        Some(Fault::NotANumber) => in_place_of(Value::is_number, values, b"NaN"),
        Some(Fault::HugeNumber) => in_place_of(Value::is_number, values, b"1e999"),
        Some(Fault::LongNumber) => {
            in_place_of(Value::is_number, values, &[b'9'; LONG_NUMBER_DIGITS])
        }
        Some(Fault::DeepJson) => [[b'['; DEEP_JSON_LEVELS], [b']'; DEEP_JSON_LEVELS]].concat(),
        _ => json,
    };
    Some(("application/json", body))
}

/// The JSON body, with `bytes` in the place of the first value that `fits`, or else of any first one.
fn in_place_of(fits: fn(&Value) -> bool, values: &Values, bytes: &[u8]) -> Vec<u8> {
    let places = values.places().into_iter().filter(|(place, _)| place.part == Part::Json);
    let first = places.min_by_key(|(_, value)| !fits(value)).map(|(place, _)| place);
    let marked = values
        .changed(&Change::setting(first.unwrap_or_else(Place::whole_body), NO_SUCH_THING.into()));
    let text = marked.part(Part::Json).map(Value::to_string).unwrap_or_default();
    let (start, end) = text.split_once(&format!("\"{NO_SUCH_THING}\"")).unwrap_or_default();
    [start.as_bytes(), bytes, end.as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_credential_keeps_its_shape() {
        assert_eq!(each_secret("authorization", "Token abcdef", altered), "Token abc7ef");
        assert_eq!(each_secret("authorization", "head.claims.si7n", altered), "head.claims.si3n");
        assert_eq!(each_secret("cookie", "theme=dark; id=abc==", altered), "theme=da7k; id=a7c==");
    }
}
