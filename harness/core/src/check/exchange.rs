//! What passed between wirefault and a target, in the one form that every analysis reads.

/// A request, and everything that the caller could see of the answer.
///
/// ```
/// let exchange = wirefault_core::Exchange::error("GET /orders/41", r#"{"code":"NOT_FOUND"}"#)
///     .with_field("status", "404")
///     .may_echo("order", "/orders/41");
/// ```
#[derive(Debug, Clone, Default)]
pub struct Exchange {
    pub(crate) sent: Vec<Vec<u8>>,
    pub(crate) received: Vec<Vec<u8>>,
    pub(crate) fields: Vec<(String, Vec<u8>)>,
    /// Each with its role.
    pub(crate) echoes: Vec<(String, String)>,
    pub(crate) is_error: bool,
}

impl Exchange {
    /// A request that the target refused.
    pub fn error(sent: impl Into<Vec<u8>>, received: impl Into<Vec<u8>>) -> Self {
        Self::success(sent, received).into_error()
    }

    /// A request that the target served. A result may be about anything, so only the run's own
    /// secrets count as leaks in it.
    pub fn success(sent: impl Into<Vec<u8>>, received: impl Into<Vec<u8>>) -> Self {
        Self::default().also_sent(sent).also_received(received)
    }

    #[doc(hidden)]
    pub fn into_error(self) -> Self {
        Self { is_error: true, ..self }
    }

    /// Adds something else that the caller sent, and that the answer may repeat.
    pub fn also_sent(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.sent.push(bytes.into());
        self
    }

    /// Adds a further message of the answer.
    pub fn also_received(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.received.push(bytes.into());
        self
    }

    /// Adds something that came beside the messages, such as a status, a header or a close reason.
    pub fn with_field(mut self, name: impl Into<String>, value: impl Into<Vec<u8>>) -> Self {
        self.fields.push((name.into(), value.into()));
        self
    }

    /// The answer may repeat this identifier of the request, and still look like that of another.
    pub fn may_echo(mut self, role: &str, identifier: &str) -> Self {
        self.echoes.push((role.into(), identifier.into()));
        self
    }
}
