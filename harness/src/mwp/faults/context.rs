//! What edits know about their surroundings, and the templates that read it.

use ed25519_dalek::SigningKey;
use wirefault_core::json::Json;
use wirefault_core::support::template;

use super::EditError;

const LONGEST_EXPANSION: usize = 16 << 20;

/// The names and keys that a fault may use.
pub(crate) trait FaultContext {
    fn variable(&self, name: &str) -> Option<String>;

    /// The key ID and key of `valid`, `expired`, `revoked`, `not-yet-valid`, `unknown` or
    /// `other-agent`.
    fn key(&self, role: &str) -> Option<(String, SigningKey)>;
}

/// Fills in a [`template`] with the context's variables.
pub(crate) fn expand(text: &str, context: &dyn FaultContext) -> Result<Vec<u8>, EditError> {
    template::expand(text, LONGEST_EXPANSION, &|name| context.variable(name))
        .map_err(EditError::from)
}

pub(crate) fn expand_text(template: &str, context: &dyn FaultContext) -> Result<String, EditError> {
    String::from_utf8(expand(template, context)?).map_err(EditError::new)
}

/// A context with more variables.
pub(super) struct Overlay<'a, F>(pub(super) &'a dyn FaultContext, pub(super) F);

impl<F: Fn(&str) -> Option<String>> FaultContext for Overlay<'_, F> {
    fn variable(&self, name: &str) -> Option<String> {
        self.1(name).or_else(|| self.0.variable(name))
    }

    fn key(&self, role: &str) -> Option<(String, SigningKey)> {
        self.0.key(role)
    }
}

/// Adds `${/pointer}`, which reads `document`: a string without its quotes, anything else as JSON.
pub(super) fn reading<'a>(
    document: &'a Json,
    context: &'a dyn FaultContext,
) -> impl FaultContext + 'a {
    Overlay(context, move |pointer: &str| match document.get(pointer)? {
        Json::String(text) => Some(text.spelling().to_owned()),
        other => String::from_utf8(other.to_bytes()).ok(),
    })
}
