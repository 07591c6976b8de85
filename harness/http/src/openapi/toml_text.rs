//! Writes TOML a line at a time, so that text from a description cannot leave its string, key or comment.

use std::fmt;

use serde_json::Value;
use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

/// A setting, or a suggestion: a setting that is commented out.
pub struct Line {
    text: String,
    is_suggestion: bool,
    note: Option<String>,
}

impl Line {
    pub fn setting(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_suggestion: false, note: None }
    }

    pub fn suggestion(text: impl Into<String>) -> Self {
        Self::setting(text).suggested_if(true)
    }

    pub fn suggested_if(self, is_suggestion: bool) -> Self {
        Self { is_suggestion, ..self }
    }

    /// Adds a comment to the end of the line.
    pub fn note(self, note: &str) -> Self {
        Self { note: Some(printable(note)), ..self }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.is_suggestion { "# " } else { "" }, self.text)?;
        self.note.iter().try_for_each(|note| write!(f, "    # {note}"))
    }
}

pub fn key(name: &str) -> String {
    let key = TomlKeyBuilder::new(name);
    key.as_unquoted().unwrap_or_else(|| key.as_basic()).to_toml_key()
}

/// A value that holds no null, on one line.
pub fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => TomlStringBuilder::new(text).as_basic().to_toml_value(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(members) if !members.is_empty() => {
            let members: Vec<_> = members
                .iter()
                .map(|(name, it)| format!("{} = {}", key(name), inline(it)))
                .collect();
            format!("{{ {} }}", members.join(", "))
        }
        // Numbers, booleans and `{}` are written as in JSON.
        other => other.to_string(),
    }
}

/// Escapes line breaks and whatever else a comment or a terminal would not show as text.
pub fn printable(text: &str) -> String {
    let escaped =
        |c: char| if c.is_ascii_graphic() { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().map(escaped).collect()
}
