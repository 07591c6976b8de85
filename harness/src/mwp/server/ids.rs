//! The IDs of the run-wide checks, which [`super::recorder`] feeds.

pub const ERROR_SHAPE: &str = "mwp/error/shape";
pub const ERROR_RELATED_ID: &str = "mwp/error/related-id";
pub const RETRY_FLAG: &str = "mwp/retry/flag";
pub const RECEIPT_SHAPE: &str = "mwp/receipt/shape";
pub const RECEIPT_CONTEXT: &str = "mwp/receipt/context";
pub const RECEIPT_REPLAY: &str = "mwp/receipt/replay";
pub const LEAK_SECRETS: &str = "mwp/leak/secrets";
pub const LEAK_MISDIRECTED: &str = "mwp/leak/misdirected";
pub const REFUSAL_SEQUENCE: &str = "mwp/refusal/sequence";
pub const TRANSPORT_FRAMES: &str = "mwp/transport/frames";
pub const LEAK_EXCEPTIONS: &str = "mwp/leak/exceptions";
