//! The vocabulary of the three layers.

pub(crate) const CORE_PROVIDER: &str = "dev.tenon.core";
pub(crate) const CORE_PREFIX: &str = "dev.tenon.core.";
pub(crate) const KERNEL_PREFIX: &str = "tenon.";

pub(crate) const USER_CANCELLED: &str = "dev.tenon.core.user-cancelled";
pub(crate) const CURSOR_INVALIDATED: &str = "dev.tenon.core.cursor-invalidated";
pub(crate) const DEADLINE_EXCEEDED: &str = "tenon.deadline-exceeded";

pub(crate) const CONTROL: [&str; 9] = [
    "unsupported_version",
    "malformed_json",
    "payload_too_large",
    "unknown_action",
    "invalid_params",
    "intent_not_found",
    "not_ready",
    "busy",
    "internal_error",
];

/// What a kernel code fixes about its error. `None` leaves it open.
pub(crate) struct Kernel {
    pub outcome: Option<&'static str>,
    pub retryable: Option<bool>,
}

pub(crate) fn kernel(code: &str) -> Option<Kernel> {
    let (outcome, retryable) = match code.strip_prefix(KERNEL_PREFIX)? {
        "unknown-intent"
        | "invalid-input"
        | "idempotency-conflict"
        | "cycle-detected"
        | "no-provider"
        | "ambiguous-provider"
        | "provider-unavailable" => (Some("notStarted"), Some(false)),
        "overloaded" => (Some("notStarted"), Some(true)),
        // A plugin may return these itself, and the kernel passes its `retryable` on.
        "handler-failed" | "invalid-output" => (Some("unknown"), None),
        "undeclared-use" | "denied" => (None, Some(false)),
        "deadline-exceeded" | "cancelled" | "provider-retired" | "internal" => (None, None),
        _ => return None,
    };
    Some(Kernel { outcome, retryable })
}

/// The core domain codes on the errors page, without their prefix.
pub(crate) const ON_THE_PAGE: [&str; 24] = [
    "agent-handoff-unresolved",
    "agent-unavailable",
    "agent-question-capacity",
    "agent-question-pane-closed",
    "agent-question-pending",
    "close-refused",
    "content-not-text",
    "content-unavailable",
    "cursor-invalidated",
    "external-open-failed",
    "filesystem-failed",
    "invalid-url",
    "layout-unavailable",
    "pane-not-found",
    "tab-not-found",
    "workspace-not-found",
    "path-already-exists",
    "path-not-found",
    "process-launch-failed",
    "process-output-unavailable",
    "process-timed-out",
    "terminal-unavailable",
    "user-cancelled",
    "workspace-unavailable",
];

/// Those that the app declares and the page omits.
const IN_THE_APP_ONLY: [&str; 8] = [
    "visibility-refused",
    "network-failed",
    "network-response-unavailable",
    "clipboard-unavailable",
    "secret-store-failed",
    "surface-not-found",
    "navigation-failed",
    "navigation-unavailable",
];

pub(crate) fn is_known_core_code(code: &str) -> bool {
    code.strip_prefix(CORE_PREFIX)
        .is_some_and(|name| ON_THE_PAGE.contains(&name) || IN_THE_APP_ONLY.contains(&name))
}

/// The core codes that a retry of the same call cannot cure: a decision, a target that is gone,
/// or a precondition of the input.
pub(crate) fn is_final(code: &str) -> bool {
    code.strip_prefix(CORE_PREFIX).is_some_and(|name| {
        name.ends_with("-not-found")
            || matches!(
                name,
                "user-cancelled"
                    | "cursor-invalidated"
                    | "invalid-url"
                    | "content-not-text"
                    | "path-already-exists"
            )
    })
}

/// Whether the app gives this core code, and never as retryable.
pub(crate) fn is_never_retryable_in_the_app(code: &str) -> bool {
    is_known_core_code(code)
        && !code.ends_with(".agent-question-capacity")
        && !code.contains(".network-")
}

/// Whether `code` lies in an owner's namespace, and so in neither of the other two layers.
pub(crate) fn is_domain(code: &str) -> bool {
    code.contains('.') && !code.starts_with(KERNEL_PREFIX) && !code.split('.').any(str::is_empty)
}

/// Whether it asks the caller to come back later.
pub(crate) fn defers(code: &str) -> bool {
    matches!(code, "busy" | "not_ready" | "tenon.overloaded")
}
