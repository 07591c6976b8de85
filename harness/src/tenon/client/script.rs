//! What the control plane answers in each scenario.

use std::sync::LazyLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wirefault_core::Check;
use wirefault_core::check::Table;
use wirefault_core::settings::Settings;

use super::server::{self, Attempt};
use super::task::{Kind, Params};
use super::{checks, rules};
use crate::clients::{REPEATED_WAITS, Scenario, ScenarioResult};
use crate::tenon::wire::codes::{
    CORE_PROVIDER, CURSOR_INVALIDATED, DEADLINE_EXCEEDED, USER_CANCELLED,
};
use crate::tenon::wire::request::Call;
use crate::tenon::wire::{STATE, WAIT, control_error, kernel_error, provider_error};

/// A made-up plugin, so that a client that reaches a real desktop by mistake changes nothing.
const PLUGIN: &str = "dev.example.notes";
const ADD_NOTE: &str = "dev.example.notes.add.v1";
const NOTES_FULL: &str = "dev.example.notes.full";
const NO_TERMINAL: &str = "dev.tenon.core.terminal-unavailable";
const PANE: &str = "7D1E6C52-0B3A-4F19-A8C4-52E0B7A91D36";

/// Over a second, so that neither a fixed one-second pause nor rounding down to seconds covers it.
const LONG_WAIT_MS: u64 = 1200;
const SHORT_WAIT_MS: u64 = 100;
/// How long a wait or a confirmation takes to run out.
const EXPIRY_MS: u64 = 200;
/// `busy` without a delay lifts after this time, or after this many refusals.
const BUSY_SPELL: (Duration, usize) = (Duration::from_millis(500), 16);
const PAGE: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Script {
    Accepted,
    ControlError,
    KernelError,
    DomainError,
    NotReady,
    NoReply,
    SplitReply,
    InternalError,
    HandlerFailed,
    DeadlineWhileRunning,
    UserCancelled,
    WaitMet,
    WaitNotMet,
    WaitDeadline,
    WaitWithoutTerminal,
    ConfirmationExpired,
    Walk,
    UnendingBusy,
    RepeatedBusy,
    Busy,
    BusyWithoutDelay,
    Overloaded,
    OverloadedAsInTheApp,
    CursorInvalidated,
}

impl Script {
    pub fn kind(self) -> Kind {
        match self {
            Self::WaitMet | Self::WaitNotMet | Self::WaitDeadline | Self::WaitWithoutTerminal => {
                Kind::Wait
            }
            Self::Walk | Self::CursorInvalidated => Kind::Walk,
            _ => Kind::Send,
        }
    }

    pub fn params(self) -> Params {
        let (name, input) = match self.kind() {
            Kind::Send => (ADD_NOTE, json!({"text": "Add this once."})),
            Kind::Wait => (WAIT, json!({"condition": "command-finished", "timeoutMs": EXPIRY_MS})),
            Kind::Walk => (STATE, json!({"limit": PAGE})),
        };
        let timeout_ms = if self == Self::ConfirmationExpired { EXPIRY_MS } else { 10_000 };
        Params { name: name.into(), input, scope: Default::default(), timeout_ms }
    }

    /// The task's intent, as `intent.describe` gives it.
    pub fn contract(self) -> Value {
        let (provider, effect, confirmation, errors) = match self.kind() {
            Kind::Send => (PLUGIN, "write", "policy", json!([USER_CANCELLED, NOTES_FULL])),
            Kind::Wait => (CORE_PROVIDER, "read", "never", json!([NO_TERMINAL])),
            Kind::Walk => (CORE_PROVIDER, "read", "never", json!([CURSOR_INVALIDATED])),
        };
        let owner = match provider {
            PLUGIN => json!({"kind": "plugin", "pluginID": PLUGIN}),
            _ => json!({"kind": "core"}),
        };
        let name = self.params().name;
        json!({
            "name": name, "title": name, "description": null, "deprecated": false,
            "providers": [provider], "class": "sealed", "owner": owner, "audiences": ["cli"],
            "inputSchema": {"type": "object"}, "outputSchema": {}, "domainErrors": errors,
            "effects": {
                "kind": effect, "confirmation": confirmation, "external": false,
                "idempotency": "none", "retentionMs": null,
            },
        })
    }

    /// How long each answer takes.
    pub fn delay(self) -> Duration {
        let runs_out = matches!(self, Self::WaitNotMet | Self::ConfirmationExpired);
        Duration::from_millis(if runs_out { EXPIRY_MS } else { 0 })
    }

    /// `None` closes the connection without a reply.
    pub fn answer(self, earlier: &[Attempt], call: &Call) -> Option<Result<Value, Value>> {
        let busy = || control_error("busy", "at capacity");
        let is_in_spell = earlier.len() < BUSY_SPELL.1
            && earlier.first().is_none_or(|first| first.arrived.elapsed() < BUSY_SPELL.0);
        let error = match self {
            Self::NoReply => return None,
            Self::Walk | Self::CursorInvalidated => return Some(self.page(earlier.len(), call)),
            Self::WaitMet | Self::WaitNotMet => {
                let (condition, met) = (&call.input["condition"], self == Self::WaitMet);
                return Some(Ok(json!({"paneID": PANE, "condition": condition, "met": met})));
            }
            Self::WaitDeadline => {
                let mut error = while_running(DEADLINE_EXCEEDED);
                error["providerID"] = CORE_PROVIDER.into();
                error
            }
            Self::WaitWithoutTerminal => provider_error(NO_TERMINAL, "pane-scope-not-found"),
            Self::ControlError => control_error("unsupported_version", "the app is newer"),
            Self::KernelError => kernel_error("tenon.denied", "missing-capability"),
            Self::DomainError => of_plugin(provider_error(NOTES_FULL, "no-room")),
            Self::UserCancelled => of_plugin(provider_error(USER_CANCELLED, "declined")),
            Self::ConfirmationExpired => {
                of_plugin(kernel_error(DEADLINE_EXCEEDED, "confirmation-expired"))
            }
            Self::NotReady if earlier.is_empty() => control_error("not_ready", "still starting"),
            Self::InternalError if earlier.is_empty() => {
                control_error("internal_error", "the request was not settled in time")
            }
            Self::HandlerFailed if earlier.is_empty() => while_running("tenon.handler-failed"),
            Self::DeadlineWhileRunning if earlier.is_empty() => while_running(DEADLINE_EXCEEDED),
            Self::RepeatedBusy if earlier.len() < REPEATED_WAITS.len() => {
                asking_to_wait(busy(), REPEATED_WAITS[earlier.len()].as_millis() as u64)
            }
            Self::UnendingBusy => asking_to_wait(busy(), SHORT_WAIT_MS),
            Self::Busy if earlier.is_empty() => asking_to_wait(busy(), LONG_WAIT_MS),
            Self::BusyWithoutDelay if is_in_spell => busy(),
            Self::Overloaded if earlier.is_empty() => asking_to_wait(overloaded(), LONG_WAIT_MS),
            Self::OverloadedAsInTheApp if earlier.is_empty() => {
                let mut error = overloaded();
                error["retryAfterMs"] = LONG_WAIT_MS.into();
                error
            }
            _ => return Some(Ok(json!({}))),
        };
        Some(Err(error))
    }

    /// The snapshot's ID and its nodes' IDs, once `requests` have been answered.
    pub fn snapshot(self, requests: usize) -> (String, Vec<String>) {
        let id = |number: &u8| format!("{}{number:02X}", &PANE[..34]);
        let (snapshot, nodes) = match self == Self::CursorInvalidated && requests > 0 {
            true => (0xF2, [2, 3, 4, 5, 6]),
            false => (0xF1, [1, 2, 3, 4, 5]),
        };
        (id(&snapshot), nodes.iter().map(id).collect())
    }

    fn page(self, requests: usize, call: &Call) -> Result<Value, Value> {
        let (snapshot, ids) = self.snapshot(requests);
        let cursor_at = |offset: usize| format!("{snapshot}:{offset}");
        let offset = match call.input["cursor"].as_str() {
            None => 0,
            Some(cursor) => (0..ids.len())
                .find(|&offset| cursor_at(offset) == cursor)
                .ok_or_else(|| provider_error(CURSOR_INVALIDATED, "snapshot-changed"))?,
        };
        let end = ids.len().min(offset + PAGE);
        let node = |id| json!({"kind": "workspace", "id": id, "name": "notes", "path": "/notes"});
        Ok(json!({
            "snapshotID": snapshot, "nodes": ids[offset..end].iter().map(node).collect::<Value>(),
            "nextCursor": (end < ids.len()).then(|| cursor_at(end)),
            "activeWorkspaceID": ids[1], "activePaneID": PANE,
        }))
    }
}

fn of_plugin(mut error: Value) -> Value {
    error["providerID"] = PLUGIN.into();
    error
}

fn overloaded() -> Value {
    let mut error = of_plugin(kernel_error("tenon.overloaded", "lane-full"));
    error["retryable"] = true.into();
    error
}

/// A failure after the provider has started, which may have done its work.
fn while_running(code: &str) -> Value {
    let mut error = of_plugin(kernel_error(code, "while-running"));
    error["outcome"] = "unknown".into();
    error
}

/// The app and an earlier errors page name the delay differently, and a client may follow either.
fn asking_to_wait(mut error: Value, milliseconds: u64) -> Value {
    error["retryAfterMs"] = milliseconds.into();
    error["retryAfterMilliseconds"] = milliseconds.into();
    error
}

impl Scenario for Script {
    const TRANSPORT: &'static str = "unix";
    const WITHOUT_FAULT: Self = Self::Accepted;
    const REPEATED_WAITS: Self = Self::RepeatedBusy;

    fn table() -> &'static Table<(Check, &'static [Self])> {
        static TABLE: LazyLock<Table<(Check, &[Script])>> =
            LazyLock::new(|| Table::new(checks::rows()));
        &TABLE
    }

    fn run(self, settings: &Settings) -> Result<ScenarioResult, String> {
        let (attempts, client_run) = server::run_client(self, settings)?;
        Ok(rules::judge(self, &attempts, client_run))
    }
}
