//! The one policy on what a reply may not hold, for every suite and every channel.

mod internals;

use std::cell::LazyCell;

pub use internals::{EXCEPTION_TEXT, SERVER_PATH};

use super::{Exposure, Secrets, credentials};
use crate::check::trace::readable;
use crate::check::{Exchange, Finding};
use crate::json::Json;

/// Something in a reply that its caller should not see.
#[derive(Debug, PartialEq, Eq)]
pub struct Leak {
    pub kind: LeakKind,
    /// Such as "the session secret", "a private key" or "exception text".
    pub what: &'static str,
    /// The side field that holds it, unless a message does.
    pub field: Option<String>,
    /// It only repeats the caller, or the evidence is not certain.
    pub is_warning: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum LeakKind {
    /// One of the run's secrets.
    Secret,
    /// A credential that its shape gives away.
    Credential,
    /// With the text that shows it.
    Internals(String),
}

impl Leak {
    /// Such as "an error holds exception text (KeyError)".
    pub fn statement(&self) -> String {
        let holder = self.field.as_deref().unwrap_or("an error");
        match &self.kind {
            LeakKind::Internals(evidence) => format!("{holder} holds {} ({evidence})", self.what),
            _ => format!("{holder} holds {}", self.what),
        }
    }

    /// The [`statement`](Self::statement) as a finding's summary.
    pub fn sentence(&self) -> String {
        let mut sentence = self.statement() + ".";
        sentence.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        sentence
    }
}

/// Searches every message and side field of an exchange for `secrets`, in any common encoding.
///
/// An error, and any side field, is also searched for private keys, exception text, a database's
/// error and paths on the server; an error for tokens and passwords too. A secret that the caller
/// had sent gives a warning, as does uncertain evidence.
pub fn find_leaks(exchange: &Exchange, secrets: &Secrets) -> Vec<Finding> {
    let finding = |leak: Leak| {
        let shown = |messages: &[Vec<u8>]| readable(&messages.join(&b'\n'));
        let place = leak.field.as_deref().unwrap_or("the reply");
        let field = exchange.fields.iter().find(|(name, _)| name == place);
        let received =
            field.map_or_else(|| shown(&exchange.received), |(_, value)| readable(value));
        let summary = leak.sentence();
        Finding::named(format!("{} in {place}", leak.what), summary)
            .with_evidence(
                shown(&exchange.sent),
                received,
                format!("a reply without {}", leak.what),
            )
            .warning_if(leak.is_warning)
    };
    scan(exchange, secrets).into_iter().map(finding).collect()
}

/// What [`find_leaks`] finds, for a suite that words and files it in its own way.
pub fn scan(exchange: &Exchange, secrets: &Secrets) -> Vec<Leak> {
    let sent_text = LazyCell::new(|| {
        let forms =
            |bytes: &Vec<u8>| format!("{}\n{}", String::from_utf8_lossy(bytes), decoded(bytes));
        secrets.mask(&exchange.sent.iter().map(forms).collect::<String>())
    });
    let messages = exchange.received.iter().map(|bytes| (None, bytes));
    let fields = exchange.fields.iter().map(|(name, bytes)| (Some(name), bytes));
    let mut leaks = Vec::new();
    for (field, bytes) in messages.chain(fields) {
        let mut add = |kind, what, is_warning| {
            let leak = Leak { kind, what, field: field.cloned(), is_warning };
            if !leaks.contains(&leak) {
                leaks.push(leak);
            }
        };
        for secret in secrets.find(bytes) {
            let is_echo = || exchange.sent.iter().any(|sent| secrets.find(sent).contains(&secret));
            match secret.exposure {
                Exposure::IsOnlyRedacted => {}
                Exposure::FailsUnlessEchoed if is_echo() => {}
                Exposure::AlwaysFails => add(LeakKind::Secret, secret.name, false),
                Exposure::Warns => add(LeakKind::Secret, secret.name, true),
                _ => add(LeakKind::Secret, secret.name, is_echo()),
            }
        }
        // A result may be about anything, but what comes beside it is the server's own.
        if !exchange.is_error && field.is_none() {
            continue;
        }
        // Masked first, so that a secret is not found twice, nor a part of one quoted as evidence.
        let text = secrets.mask(&decoded(bytes));
        for (place, what) in credentials::places(&text) {
            // A success may issue a token, as in a cookie.
            let may_be_issued = !exchange.is_error && what != credentials::PRIVATE_KEY;
            if !may_be_issued && !sent_text.contains(&text[place]) {
                add(LeakKind::Credential, what, false);
            }
        }
        for found in internals::find(&text, |evidence| sent_text.contains(evidence)) {
            add(LeakKind::Internals(found.evidence), found.what, !found.is_certain);
        }
    }
    leaks
}

/// What even a log or an audit record may not hold. Exception text and paths belong there.
pub fn in_protected_record(record: &[u8], secrets: &Secrets) -> Vec<&'static str> {
    let known = scan(&Exchange::success("", record), secrets).into_iter().map(|leak| leak.what);
    let by_shape = credentials::places(&secrets.mask(&String::from_utf8_lossy(record)));
    known.chain(by_shape.into_iter().map(|(_, what)| what)).collect()
}

/// Every name and string of a JSON text without its escapes, and any other text as it is.
fn decoded(bytes: &[u8]) -> String {
    fn write(value: &Json, text: &mut String) {
        match value {
            Json::String(string) => match string.as_str() {
                Some(unicode) => *text += unicode,
                None => *text += &String::from_utf16_lossy(&string.units()),
            },
            Json::Array(items) => items.iter().for_each(|item| write(item, text)),
            Json::Object(members) => {
                for (name, member) in members {
                    *text += &String::from_utf16_lossy(&name.units());
                    *text += if matches!(member, Json::String(_)) { " = " } else { "\n" };
                    write(member, text);
                }
            }
            _ => {}
        }
        // No pattern reads on past a tab, into the next string.
        *text += "\t\n";
    }
    let mut text = String::with_capacity(bytes.len());
    match Json::parse(bytes) {
        Ok(value) => write(&value, &mut text),
        Err(_) => text += &String::from_utf8_lossy(bytes),
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "0123456789-a-token";

    fn statements(exchange: Exchange) -> Vec<String> {
        let secrets = Secrets::default();
        secrets.add("the token", TOKEN);
        let state =
            |leak: &Leak| format!("{}{}", leak.statement(), if leak.is_warning { "?" } else { "" });
        scan(&exchange, &secrets).iter().map(state).collect()
    }

    #[test]
    fn a_secret_is_found_in_every_channel_of_any_reply() {
        let in_header = Exchange::success("", "{}").with_field("the header X-Debug", TOKEN);
        assert_eq!(statements(in_header), ["the header X-Debug holds the token"]);
        let in_second = Exchange::error("", "{}").also_received(TOKEN);
        assert_eq!(statements(in_second), ["an error holds the token"]);
        assert_eq!(statements(Exchange::error(TOKEN, TOKEN)), ["an error holds the token?"]);
    }

    #[test]
    fn a_success_may_hold_anything_in_its_result_and_a_token_in_a_header() {
        let exchange = Exchange::success("", "KeyError")
            .with_field("a cookie", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2lnbmF0dXJl")
            .with_field("a header", "IndexError");
        assert_eq!(statements(exchange), ["a header holds exception text (IndexError)"]);
    }

    #[test]
    fn a_stack_frame_may_be_an_object() {
        for frame in [
            r#"{"filename":"app/a.py","function":"send","lineno":2}"#,
            r#"{"methodName":"send","fileName":"A.java","lineNumber":2}"#,
            r#"{"file":"a.php","line":2,"function":"send"}"#,
        ] {
            assert!(
                statements(Exchange::error("", frame))[0].contains("exception text"),
                "{frame}"
            );
        }
        assert_eq!(statements(Exchange::error("", r#"{"file":"a.csv","line":2}"#)), [""; 0]);
    }

    #[test]
    fn names_and_escaped_text_are_read_too() {
        for reply in
            [r#"{"d":{"java.lang.NullPointerException":1}}"#, r#"["NullPointer\u0045xception"]"#]
        {
            let found = statements(Exchange::error("", reply));
            assert_eq!(found, ["an error holds exception text (NullPointerException)"]);
        }
    }

    #[test]
    fn a_credential_is_known_by_its_shape() {
        for (reply, what) in [
            (r#""-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2Vw""#, "a private key"),
            ("eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2lnbmF0dXJl", "a signed token"),
            (r#"{"refresh_token":"k3J9xQ2mZ7pL0vB5nR8t"}"#, "a token or a key"),
            ("cannot reach postgres://app:s3cret@db/app", "a database's password"),
            ("Server=db;User Id=sa;Password=Wq8rTz41Lm;Encrypt=True", "a database's password"),
            ("refused sk_live_0000aaaa0000aaaa0000", "an API key"),
            (r#"{"d":"AAAAaaaa0000AAAAaaaa0000AAAAaaaa0000","kty":"OKP"}"#, "a private key"),
            (r#"{"kty":"OKP","d":"AAAAaaaa0000AAAAaaaa0000AAAAaaaa0000"}"#, "a private key"),
        ] {
            assert_eq!(statements(Exchange::error("", reply)), [format!("an error holds {what}")]);
            assert_eq!(statements(Exchange::error(reply, reply)), [""; 0]);
            assert_eq!(statements(Exchange::success("", reply)), [""; 0]);
        }
        for advice in [
            r#"{"sessionToken":"must_be_a_nonempty_string"}"#,
            "the key must start with -----BEGIN PRIVATE KEY----- and be unencrypted",
            "Bearer authentication_is_required",
            "cannot reach postgres://app:***@db/app",
            "write it as postgres://user:password@host/db or Server=h;Password=<yours>;",
        ] {
            assert_eq!(statements(Exchange::error("", advice)), [""; 0]);
        }
    }

    #[test]
    fn what_the_caller_sent_is_an_echo() {
        let exchange =
            Exchange::error(r#"{"Key\u0045rror":"/etc/passwd"}"#, "KeyError: /etc/passwd");
        assert_eq!(statements(exchange), [""; 0]);
    }
}
