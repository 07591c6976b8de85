//! What edits know about their surroundings, and the templates that read it.

use ed25519_dalek::SigningKey;

use super::EditError;
use crate::json::Json;

/// No template expands to more than this through `${repeat:...}`.
const MAX_REPEAT_BYTES: usize = 16 << 20;

/// The names and keys that a fault may use.
pub(crate) trait Scene {
    fn variable(&self, name: &str) -> Option<String>;

    /// The key ID and key of `valid`, `expired`, `revoked`, `not-yet-valid`, `unknown` or
    /// `other-agent`.
    fn key(&self, role: &str) -> Option<(String, SigningKey)>;
}

/// Fills in `${name}`, `${name+1}`, `${name-1}`, `${hex:ff}` and `${repeat:text:count}`.
///
/// Values go in as they are, without quotes or escapes. `${hex:24}` is a dollar sign.
pub(crate) fn expand(template: &str, scene: &dyn Scene) -> Result<Vec<u8>, EditError> {
    let mut out = Vec::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once("${") {
        let (expression, after) = after
            .split_once('}')
            .ok_or_else(|| EditError::new(format!("unclosed `${{` in `{template}`")))?;
        let value = evaluate(expression, scene).ok_or_else(|| EditError::unbound(expression))?;
        out.extend_from_slice(before.as_bytes());
        out.extend(value);
        rest = after;
    }
    out.extend_from_slice(rest.as_bytes());
    Ok(out)
}

/// The template that expands to exactly `bytes`.
pub(crate) fn literal(bytes: &[u8]) -> String {
    let mut template = String::new();
    for chunk in bytes.utf8_chunks() {
        template += &chunk.valid().replace("${", "${hex:24}{");
        if !chunk.invalid().is_empty() {
            template += &format!("${{hex:{}}}", hex::encode(chunk.invalid()));
        }
    }
    template
}

pub(crate) fn expand_text(template: &str, scene: &dyn Scene) -> Result<String, EditError> {
    String::from_utf8(expand(template, scene)?).map_err(EditError::new)
}

fn evaluate(expression: &str, scene: &dyn Scene) -> Option<Vec<u8>> {
    if let Some(digits) = expression.strip_prefix("hex:") {
        return hex::decode(digits).ok();
    }
    if let Some(arguments) = expression.strip_prefix("repeat:") {
        let (text, count) = arguments.rsplit_once(':')?;
        let count: usize = count.parse().ok()?;
        return (text.len().checked_mul(count)? <= MAX_REPEAT_BYTES)
            .then(|| text.repeat(count).into());
    }
    let value = scene.variable(expression).or_else(|| {
        let (name, offset) = expression.split_at(expression.rfind(['+', '-'])?);
        let base: i64 = scene.variable(name)?.parse().ok()?;
        Some(base.checked_add(offset.parse().ok()?)?.to_string())
    });
    value.map(String::into_bytes)
}

/// A scene with more variables.
pub(super) struct Overlay<'a, F>(pub(super) &'a dyn Scene, pub(super) F);

impl<F: Fn(&str) -> Option<String>> Scene for Overlay<'_, F> {
    fn variable(&self, name: &str) -> Option<String> {
        self.1(name).or_else(|| self.0.variable(name))
    }

    fn key(&self, role: &str) -> Option<(String, SigningKey)> {
        self.0.key(role)
    }
}

/// Adds `${/pointer}`, which reads `document`: a string without its quotes, anything else as JSON.
pub(super) fn reading<'a>(document: &'a Json, scene: &'a dyn Scene) -> impl Scene + 'a {
    Overlay(scene, move |pointer: &str| match document.get(pointer)? {
        Json::String(text) => Some(text.spelling().to_owned()),
        other => String::from_utf8(other.to_bytes()).ok(),
    })
}
