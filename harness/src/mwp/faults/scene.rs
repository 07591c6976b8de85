//! What edits know about their surroundings, and the templates that read it.

use ed25519_dalek::SigningKey;
use wirefault_core::json::Json;
use wirefault_core::support::template;

use super::EditError;

const LONGEST_EXPANSION: usize = 16 << 20;

/// The names and keys that a fault may use.
pub(crate) trait Scene {
    fn variable(&self, name: &str) -> Option<String>;

    /// The key ID and key of `valid`, `expired`, `revoked`, `not-yet-valid`, `unknown` or
    /// `other-agent`.
    fn key(&self, role: &str) -> Option<(String, SigningKey)>;
}

/// Fills in a [`template`] with the scene's variables.
pub(crate) fn expand(text: &str, scene: &dyn Scene) -> Result<Vec<u8>, EditError> {
    template::expand(text, LONGEST_EXPANSION, &|name| scene.variable(name)).map_err(EditError::from)
}

pub(crate) fn expand_text(template: &str, scene: &dyn Scene) -> Result<String, EditError> {
    String::from_utf8(expand(template, scene)?).map_err(EditError::new)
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
