//! A request as a `curl` command for a POSIX shell.

use std::path::Path;

use super::{Header, Request, Shown};

/// A longer run of one character is written as a count, so that the command stays short.
const LONGEST_RUN: usize = 64;

pub(super) fn command(request: &Request, url: &str, tls_flags: &[(&str, &Path)]) -> String {
    let mut words: Vec<String> = match request.method {
        "HEAD" => vec!["curl -I".into()],
        "GET" if request.body.is_none() => vec!["curl -i".into()],
        method => vec![format!("curl -i -X {method}")],
    };
    words.push(word(url.as_bytes()));
    for (flag, path) in tls_flags {
        words.push(format!("{flag} {}", word(path.as_os_str().as_encoded_bytes())));
    }
    let flag = |one: &Header| match (one.name.as_str(), one.value.as_str()) {
        ("accept-encoding", "gzip") => "--compressed".into(),
        _ => header(one),
    };
    words.extend(request.headers.iter().map(flag));
    if let Some(body) = &request.body {
        // Without this, curl would call it a form.
        words.extend(request.header("content-type").is_none().then(|| "-H content-type:".into()));
        words.push(format!("--data-raw {}", word(body)));
    }
    words.join(" ")
}

fn header(Header { name, value, shown }: &Header) -> String {
    let is_plain = |variable: &str| variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let line = |value: &str| word(format!("{name}: {value}").as_bytes());
    match shown {
        Shown::AsSent => format!("-H {}", line(value)),
        Shown::Variable { before: "Basic ", name } if is_plain(name) => format!("-u \"${name}\""),
        Shown::Variable { before, name } if is_plain(name) => {
            format!("-H {}\"${name}\"", line(before))
        }
        Shown::Variable { before, .. } => format!("-H {}", line(&format!("{before}[redacted]"))),
        Shown::As(words) => format!("-H {}", line(words)),
    }
}

/// One shell word that gives these bytes, and is itself printable.
pub fn word(bytes: &[u8]) -> String {
    let mut word = String::from("'");
    let octal = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:03o}")).collect::<String>();
    for chunk in bytes.utf8_chunks() {
        let characters: Vec<_> = chunk.valid().chars().collect();
        for run in characters.chunk_by(char::eq) {
            let text = String::from_iter(run);
            let one = run[0].to_string();
            word += &match run[0] {
                _ if run.len() > LONGEST_RUN => {
                    format!("'\"$(printf '{}%.0s' $(seq {}))\"'", octal(one.as_bytes()), run.len())
                }
                '\'' => text.replace('\'', r"'\''"),
                c if c.is_ascii_graphic() || c == ' ' || c.is_alphanumeric() => text,
                _ => format!("'\"$(printf '{}')\"'", octal(text.as_bytes())),
            };
        }
        if !chunk.invalid().is_empty() {
            word += &format!("'\"$(printf '{}')\"'", octal(chunk.invalid()));
        }
    }
    word + "'"
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_shell_turns_a_word_back_into_its_bytes() {
        let bytes = [b"{\"a\":\"it's $HOME `id` \\ \xff\xfe", "é\u{202e}".as_bytes(), &[b'['; 900]]
            .concat();
        let word = word(&bytes);
        assert!(word.len() < 200, "{word}");
        let script = format!("printf %s {word}");
        let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(output.stdout, bytes);
    }
}
