//! The app's other core intents, which need a desktop or which no check calls. The `app` variant
//! lists and describes them, and answers a call with `tenon.no-provider`.

/// Name, kind of effect, confirmation and domain codes.
#[rustfmt::skip]
pub(super) const UNSERVED: &[(&str, &str, &str, &[&str])] = &[
    ("agent.ask.v1", "write", "never", &["agent-question-capacity", "agent-question-pane-closed", "agent-question-pending"]),
    ("agent.command.v1", "read", "never", &["agent-handoff-unresolved", "agent-unavailable"]),
    ("agent.inventory.v1", "read", "never", &[]),
    ("file.open.v1", "write", "policy", &["external-open-failed", "path-not-found"]),
    ("file.reveal.v1", "write", "policy", &["external-open-failed", "path-not-found"]),
    ("filesystem.file.create.v1", "write", "policy", &["filesystem-failed", "path-already-exists", "path-not-found"]),
    ("filesystem.file.write.v1", "write", "policy", &["filesystem-failed", "path-not-found"]),
    ("filesystem.path.move.v1", "write", "policy", &["filesystem-failed", "path-already-exists", "path-not-found"]),
    ("filesystem.path.trash.v1", "destructive", "policy", &["filesystem-failed", "path-not-found"]),
    ("network.fetch.v1", "write", "policy", &["network-failed", "network-response-unavailable"]),
    ("process.exec.v1", "write", "policy", &["process-launch-failed", "process-output-unavailable", "process-timed-out"]),
    ("terminal.open.v1", "write", "policy", &["terminal-unavailable"]),
    ("terminal.run.v1", "write", "policy", &["terminal-unavailable"]),
    ("terminal.scrollback.read.v1", "read", "never", &["terminal-unavailable"]),
    ("terminal.viewport.read.v1", "read", "never", &["terminal-unavailable"]),
    ("terminal.write.v1", "write", "policy", &["terminal-unavailable"]),
    ("url.open.v1", "write", "policy", &["external-open-failed", "invalid-url"]),
    ("workspace.content.open.v1", "write", "never", &["content-unavailable", "layout-unavailable", "pane-not-found", "tab-not-found", "workspace-not-found", "workspace-unavailable"]),
    ("workspace.identity.set.v1", "write", "never", &["workspace-not-found"]),
    ("workspace.pane.close.v2", "destructive", "policy", &["close-refused", "pane-not-found"]),
    ("workspace.pane.content.set.v1", "write", "never", &["content-unavailable", "pane-not-found"]),
    ("workspace.pane.focus.v1", "write", "never", &["pane-not-found"]),
    ("workspace.pane.split.v1", "write", "never", &["layout-unavailable", "pane-not-found", "workspace-unavailable"]),
    ("workspace.pane.title.set.v1", "write", "never", &["pane-not-found"]),
    ("workspace.select.v1", "write", "never", &["workspace-not-found"]),
    ("workspace.sleep.v1", "destructive", "policy", &["workspace-not-found"]),
    ("workspace.tab.close.v1", "destructive", "policy", &["close-refused", "tab-not-found"]),
    ("workspace.tab.focus.v1", "write", "never", &["tab-not-found"]),
    ("workspace.visibility.set.v1", "write", "never", &["visibility-refused", "workspace-not-found"]),
];
