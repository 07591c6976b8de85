//! The `${…}` language of vectors and settings, which lets a short text stand for a request that is
//! large, ill-formed or different in each run.
//!
//! | Placeholder | Becomes |
//! |---|---|
//! | `${name}`, `${name+1}`, `${name-1}` | A variable of the suite, without quotes or escapes |
//! | `${hex:ff00}` | Those bytes. `${hex:24}` is a dollar sign |
//! | `${repeat:TEXT:N}`, `${TEXT*N}` | N copies of TEXT |
//! | `${uuid}` | A fresh UUID, in upper case |
//! | `${members:N}` | N members of a JSON object |
//! | `${pad:N}` | As many spaces as make the whole text N bytes long |

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::fresh_uuid;

#[derive(Debug, PartialEq)]
pub enum TemplateError {
    Unknown(String),
    Unclosed,
    TooLong(usize),
    LongerThanPadding,
}

impl fmt::Display for TemplateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(name) => write!(f, "`${{{name}}}` has no value here"),
            Self::Unclosed => {
                f.write_str("`${` is not closed; write `${hex:24}{` to send those two characters")
            }
            Self::TooLong(most) => write!(f, "the text may be at most {most} bytes long"),
            Self::LongerThanPadding => f.write_str("the text is longer than its `${pad}`"),
        }
    }
}

/// Fills in every placeholder, and refuses a result of over `limit` bytes.
pub fn expand(
    template: &str,
    limit: usize,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Vec<u8>, TemplateError> {
    let (mut bytes, mut rest, mut padding) = (Vec::with_capacity(template.len()), template, None);
    while let Some((before, after)) = rest.split_once("${") {
        bytes.extend_from_slice(before.as_bytes());
        let (expression, _) = after.split_once('}').ok_or(TemplateError::Unclosed)?;
        let room = limit.saturating_sub(bytes.len());
        let fitting = |count: usize, each: usize| match count.saturating_mul(each) <= room {
            true => Ok(count),
            false => Err(TemplateError::TooLong(limit)),
        };
        let number_after = |prefix| expression.strip_prefix(prefix)?.parse().ok();
        let mut length = expression.len();
        if let Some(value) = value_of(expression, variable) {
            bytes.extend(value);
        } else if let Some(total) = number_after("pad:") {
            padding = Some((bytes.len(), fitting(total, 1)?));
        } else if let Some(count) = number_after("members:") {
            let members = (0..fitting(count, 12)?).map(|index| format!(r#""k{index}":0"#));
            bytes.extend(members.collect::<Vec<_>>().join(",").bytes());
        } else if let Some((text, count, whole)) = repetition(after) {
            bytes.extend_from_slice(text.repeat(fitting(count, text.len())?).as_bytes());
            length = whole;
        } else {
            return Err(TemplateError::Unknown(expression.into()));
        }
        rest = &after[length + 1..];
    }
    bytes.extend_from_slice(rest.as_bytes());
    if let Some((place, total)) = padding {
        let spaces = total.checked_sub(bytes.len()).ok_or(TemplateError::LongerThanPadding)?;
        bytes = [&bytes[..place], &vec![b' '; spaces], &bytes[place..]].concat();
    }
    if bytes.len() > limit { Err(TemplateError::TooLong(limit)) } else { Ok(bytes) }
}

/// The template that expands to exactly `bytes`.
pub fn literal(bytes: &[u8]) -> String {
    let mut template = String::new();
    for chunk in bytes.utf8_chunks() {
        template += &chunk.valid().replace("${", "${hex:24}{");
        if !chunk.invalid().is_empty() {
            template += &format!("${{hex:{}}}", hex::encode(chunk.invalid()));
        }
    }
    template
}

fn value_of(expression: &str, variable: &dyn Fn(&str) -> Option<String>) -> Option<Vec<u8>> {
    if let Some(digits) = expression.strip_prefix("hex:") {
        return hex::decode(digits).ok();
    }
    let with_offset = || {
        let (name, offset) = expression.split_at(expression.rfind(['+', '-'])?);
        let base: i64 = variable(name)?.parse().ok()?;
        Some(base.checked_add(offset.parse().ok()?)?.to_string())
    };
    let uuid = || (expression == "uuid").then(|| format!("{:X}", fresh_uuid()));
    variable(expression).or_else(with_offset).or_else(uuid).map(String::into_bytes)
}

/// The text and the count of a repetition at the start of `after`, and its length up to the closing
/// brace. The text of `${TEXT*N}` may hold braces itself, as in `${}*3}`.
fn repetition(after: &str) -> Option<(&str, usize, usize)> {
    static REPETITION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:repeat:([^}]*):([0-9]+)|([^$]+?)\*([0-9]+))\}").expect("valid")
    });
    let (whole, [text, count]) = REPETITION.captures(after)?.extract();
    Some((text, count.parse().unwrap_or(usize::MAX), whole.len() - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(template: &str) -> Result<Vec<u8>, TemplateError> {
        expand(template, 100, &|name| (name == "epoch").then(|| "7".into()))
    }

    #[test]
    fn expands_each_placeholder() {
        assert_eq!(expanded("${[*2}${hex:ff}${}*2}").unwrap(), b"[[\xff}}");
        assert_eq!(expanded("${repeat:a:b:2} ${epoch} ${epoch-1}").unwrap(), b"a:ba:b 7 6");
        assert_eq!(expanded("{${members:2}${pad:17}}").unwrap(), br#"{"k0":0,"k1":0  }"#);
        assert!(uuid::Uuid::try_parse_ascii(&expanded("${uuid}").unwrap()).is_ok());
        assert_eq!(expanded(&literal(b"${x}\xff")).unwrap(), b"${x}\xff");
    }

    #[test]
    fn refuses_what_it_cannot_fill_in() {
        for unknown in ["epcoh", "hex:f", "pad:x", "repeat:a", "a*"] {
            let error = TemplateError::Unknown(unknown.into());
            assert_eq!(expanded(&format!("${{{unknown}}}")), Err(error));
        }
        assert_eq!(expanded("${epoch"), Err(TemplateError::Unclosed));
        assert_eq!(expanded("${ab*99999999999999999999}"), Err(TemplateError::TooLong(100)));
        assert_eq!(expanded("abc${pad:2}"), Err(TemplateError::LongerThanPadding));
    }
}
