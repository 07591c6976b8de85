//! Small pieces of the text that people read.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::Error;

/// Keeps a target's text on one line, and out of the control of a terminal or a CI log reader.
pub fn plain(text: &str) -> String {
    // GitHub obeys `::name` at the start of a line; it, Azure and TeamCity obey `##name[` anywhere.
    static ACTIVE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\u{fffe}\u{ffff}--\p{Join_Control}]|^\p{Zs}*::|##[a-z]*\[",
        )
        .expect("valid")
    });
    let disarm = |found: &regex::Captures| {
        let (last, _) = found[0].char_indices().next_back().expect("no match is empty");
        match found[0].split_at(last) {
            ("", character) => character.escape_default().to_string(),
            (start, character) => format!("{start}{}", character.escape_unicode()),
        }
    };
    ACTIVE.replace_all(text, disarm).into_owned()
}

/// Prints to stderr. Unlike `eprint!`, it survives a closed pipe, and libtest does not swallow it.
pub fn tell(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Prints a line that another program waits for, such as a ready line.
pub fn print_line(line: impl Display) -> Result<(), Error> {
    writeln!(std::io::stdout(), "{line}").map_err(|error| cannot_print(&error))
}

pub fn cannot_print(error: &std::io::Error) -> Error {
    Error::new(format!("cannot write to stdout: {error}"))
}

/// Prints an error that ends the program.
pub fn complain(error: &Error) {
    let lines: Vec<_> = error.to_string().lines().map(plain).collect();
    tell(&format!("wirefault: {}\n", lines.join("\n")));
}

/// Prints a warning about the run's settings.
pub fn warn(warning: &str) {
    tell(&format!("wirefault: warning: {}\n", plain(warning)));
}

pub fn list(names: &[String]) -> String {
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

/// The first few, and how many more there are.
pub fn some_of(items: &[String]) -> String {
    match items.split_at_checked(3) {
        Some((first, rest)) if rest.len() > 1 => {
            format!("{} and {} more", list(first), rest.len())
        }
        _ => list(items),
    }
}

pub fn shell_word(word: &str) -> String {
    let is_bare =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=,@+".contains(c));
    if is_bare { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

pub fn shorten(text: &str, width: usize) -> String {
    text.char_indices().nth(width).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn plain_text_commands_neither_a_terminal_nor_a_ci_log() {
        assert_eq!(plain("a\n\u{1b}[2J\u{9b}\u{202e}é"), r"a\n\u{1b}[2J\u{9b}\u{202e}é");
        assert_eq!(plain("👨\u{200d}💻"), "👨\u{200d}💻");
        assert_eq!(plain("  ::error::x std::io"), r"  :\u{3a}error::x std::io");
        assert_eq!(plain("x ##[error] ##vso[task]"), r"x ##\u{5b}error] ##vso\u{5b}task]");
    }
}
