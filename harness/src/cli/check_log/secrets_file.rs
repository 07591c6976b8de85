//! The file of `--secrets`.
//!
//! People paste its lines from a `.env` file, a shell, YAML or a request's headers. A log would leak
//! the value alone, so a search for the whole line would pass it.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use wirefault_core::analysis::SHORTEST_SECRET;
use wirefault_core::support::user_files;
use wirefault_core::{Error, Secrets};

const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
const UNCLEAR: &str =
    "it is unclear which part is the secret; give each on its own line, in quotes if it has spaces";

macro_rules! regex {
    ($pattern:literal) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("valid"));
        &*PATTERN
    }};
}

pub(super) fn read(path: &Path) -> Result<Secrets, Error> {
    let mut found = Vec::new();
    for (line, number) in user_files::read_text(path)?.lines().zip(1..) {
        // The line itself is never shown.
        let refuse = |problem| Error::in_file(path, format!("line {number}: {problem}"));
        found.extend(secrets_in(line.trim()).map_err(refuse)?);
    }
    if found.is_empty() {
        return Err(Error::in_file(path, "holds no secret, so nothing would be searched for"));
    }
    let secrets = Secrets::default();
    found.iter().for_each(|secret| secrets.add("one of the secrets", secret));
    Ok(secrets)
}

fn secrets_in(line: &str) -> Result<Vec<String>, String> {
    if line.contains('\r') {
        return Err("a bare CR; end lines with LF or CRLF".into());
    } else if line.contains('\0') {
        return Err("a NUL byte; save the file as UTF-8".into());
    } else if regex!(r"^(?:$|#+(?:\s|$)|---$|-----(?:BEGIN|END) )").is_match(line) {
        return Ok(Vec::new());
    }
    let value = value_of(line)?;
    // Quotes may hold a whole header or assignment, and a header may hold an assignment.
    let secret = after_name(&value).filter(|inner| is_long(inner)).unwrap_or(&value);
    let credentials = regex!(r"(?i)^(?:authorization: *)?(?:bearer|basic|token|apikey) +(\S+)$");
    let secret = credentials.captures(secret).and_then(first_group).unwrap_or(secret);
    if !is_long(secret) {
        return Err(format!(
            "a secret needs {SHORTEST_SECRET} bytes or more; remove the line, or put it in quotes if all of it is the secret"
        ));
    }
    // Between double quotes, a backslash may or may not be meant as an escape.
    let unescaped = serde_json::from_str::<String>(&format!("\"{secret}\"")).ok();
    let mut secrets: Vec<_> = passwords_in(&value).chain([secret]).map(String::from).collect();
    secrets.extend(unescaped.filter(|text| text != secret));
    secrets.retain(|text| is_long(text));
    Ok(secrets)
}

/// The line without its name, its quotes and its comment.
fn value_of(line: &str) -> Result<String, String> {
    let line = regex!(r"(?i)^(?:(?:export|set|declare -x|-)\s+|\$env:)").replace(line, "");
    let named = after_name(&line);
    let value = named.unwrap_or(&line);
    let is_variable = regex!(r#"^"?\$[A-Za-z_]\w*"?$|^(?:[^'].*)?\$[{(]"#).is_match(value);
    if named.is_some() && is_variable {
        return Err("the value names a variable or a command; give the secret itself".into());
    }
    if let Some(&(open, close)) = QUOTES.iter().find(|(open, _)| value.starts_with(*open)) {
        return quoted(&value[open.len_utf8()..], close).map(String::from);
    }
    let value = regex!(r"[,;]?(?:\s+#.*)?$").replace(value, "");
    let is_structure = regex!(r#"^[\[{].*["']"#).is_match(&value);
    // A few short words are a pass phrase, and `Bearer x` is taken apart later.
    let words: Vec<_> = value.split_whitespace().collect();
    let stands_out = |word: &&str| is_long(word) || word.contains(['=', '"', '\'']);
    let is_several = words.len() > 1
        && words.iter().any(stands_out)
        && !regex!(r#"(?i)^(?:bearer|basic|token|apikey) +[^\s"'$]+$"#).is_match(&value);
    if is_structure || is_several { Err(UNCLEAR.into()) } else { Ok(value.into()) }
}

/// What follows `NAME=`, `NAME: ` or `"NAME": `. The padding of base64 or base32 follows no name.
fn after_name(text: &str) -> Option<&str> {
    let named = regex!(
        r#"^(?:#?[\w.-]+(?:\s*:?=|:(?:\s|$))|["'][\w.-]+["']\s*[:=])\s*(.*)|^[\w.-]+:(["'].*)"#
    );
    let is_padded = regex!(r"^(?:[A-Za-z0-9]+|[\w-]*[a-z][\w-]*)=+$").is_match(text);
    named.captures(text).filter(|_| !is_padded).and_then(first_group)
}

/// The text up to the closing quote, after which only punctuation or a comment may follow.
fn quoted(text: &str, close: char) -> Result<&str, String> {
    let is_escaped = |at: usize| {
        let backslashes = text[..at].bytes().rev().take_while(|&byte| byte == b'\\');
        close == '"' && backslashes.count() % 2 == 1
    };
    let end = text.match_indices(close).map(|(at, _)| at).find(|&at| !is_escaped(at));
    let end = end.ok_or("its quote is not closed on this line")?;
    let is_last = regex!(r"^\s*[,;]?\s*(?:#.*)?$").is_match(&text[end + close.len_utf8()..]);
    if is_last { Ok(&text[..end]) } else { Err(UNCLEAR.into()) }
}

/// Those of a URL, a connection string or `user:password`, which a log may leak without the rest.
fn passwords_in(value: &str) -> impl Iterator<Item = &str> {
    let shapes = regex!(
        r"(?i)://[^/:@]*:([^/]+)@|(?:password|pwd|secret|token|key)=([^;&\s]+)|^[\w.@-]+:([^/:\s][^:\s]*)$"
    );
    shapes.captures_iter(value).filter_map(first_group)
}

/// The first group that took part in the match.
fn first_group(found: Captures<'_>) -> Option<&str> {
    found.iter().skip(1).flatten().next().map(|group| group.as_str())
}

fn is_long(text: &str) -> bool {
    text.len() >= SHORTEST_SECRET
}

#[cfg(test)]
mod tests {
    use super::secrets_in;

    const SECRET: &str = "s3cr3t-0f-the-app";

    #[test]
    fn the_secret_is_found_however_its_line_is_written() {
        for line in [
            "@",
            "KEY=@",
            "KEY = @  # production",
            "export KEY=\"@\"",
            "export KEY='@'; # it's old",
            "#KEY=@",
            "2FA_SEED := @",
            "--seed=@",
            "key:'@'",
            "$env:KEY = '@'",
            "'@'",
            "“@”",
            "\"@\",",
            "- @",
            "- \"KEY=@\"",
            "db.password: @",
            "\"api-key\": \"@\",",
            "Bearer @",
            "Authorization: bearer @",
            "AUTH=\"Bearer @\"",
            "'Authorization: Bearer @'",
            "Cookie: session=@;",
            "admin:@",
            "DATABASE_URL=postgres://app:@%db/app",
            "DB=Server=db;Password=@;Pooling=true",
        ] {
            let found = secrets_in(&line.replace('@', SECRET).replace('%', "@"));
            assert!(
                found.as_ref().is_ok_and(|all| all.contains(&SECRET.into())),
                "{line}: {found:?}"
            );
        }
    }

    #[test]
    fn a_bare_secret_is_kept_whole_and_a_comment_holds_none() {
        for line in [
            "c2VjcmV0LXRleHQ=",
            "c2VjcmV0_XRleA==",
            "JBSWY3DPEHPK3PX=",
            "#pass#word#1234",
            "it's-a-\"secret\"",
            "$2b$12$abcdefghij",
            "correct horse battery staple",
        ] {
            assert_eq!(secrets_in(line).unwrap(), [line]);
        }
        assert_eq!(secrets_in("'abcdefghij=kl'").unwrap(), ["abcdefghij=kl"]);
        assert!(
            secrets_in(r#"KEY="a \"quoted\" secret""#)
                .unwrap()
                .contains(&"a \"quoted\" secret".into())
        );
        for line in ["", "#", "# the keys of production", "-----BEGIN PRIVATE KEY-----"] {
            assert!(secrets_in(line).unwrap().is_empty(), "{line}");
        }
    }

    #[test]
    fn a_line_whose_secret_could_be_missed_is_refused() {
        for (line, says) in [
            ("DATABASE_PASSWORD=hunter2", "12 bytes"),
            ("DATABASE_PASSWORD=", "12 bytes"),
            ("Authorization: Bearer short", "12 bytes"),
            ("KEY=${OTHER_VARIABLE}", "names a variable"),
            ("KEY=\"$(cat /run/secret)\"", "names a variable"),
            ("KEY=\"@", "not closed"),
            ("A=@ B=another-long-one", "unclear"),
            ("A='@' B='another-long-one'", "unclear"),
            ("{\"key\":\"@\"}", "unclear"),
            ("machine db password @", "unclear"),
            ("K\0E\0Y\0=\0@", "UTF-8"),
        ] {
            let found = secrets_in(&line.replace('@', SECRET));
            assert!(found.as_ref().is_err_and(|why| why.contains(says)), "{line}: {found:?}");
        }
    }
}
