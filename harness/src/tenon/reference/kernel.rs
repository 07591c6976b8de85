//! The reference target's intent kernel: the stages that a call passes before and after its provider.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::support::deadline;

use super::Behaviour;
use super::catalogue::{self, Contract};
use super::providers::{Failure, Providers};
use crate::tenon::wire::codes::{self, CORE_PREFIX, CORE_PROVIDER, DEADLINE_EXCEEDED};
use crate::tenon::wire::request::Call;
use crate::tenon::wire::{WAIT, control_error, kernel_error, provider_error};

const LARGEST_INPUT: usize = 65_536;
const STRIKES_UNTIL_QUARANTINE: usize = 3;
const WATCHDOG: Duration = Duration::from_secs(120);

type Answer = Result<Value, Value>;

pub(super) struct Kernel {
    behaviour: Arc<Behaviour>,
    contracts: Vec<Contract>,
    providers: Providers,
    /// The core provider's consecutive invalid replies.
    strikes: AtomicUsize,
    /// The first call under each intent and key, with its answer.
    keyed: Mutex<HashMap<(String, String), (Call, Answer)>>,
}

impl Kernel {
    pub fn new(behaviour: Arc<Behaviour>) -> Self {
        Self {
            contracts: catalogue::contracts(&behaviour),
            providers: Providers::new(Arc::clone(&behaviour)),
            behaviour,
            strikes: AtomicUsize::new(0),
            keyed: Mutex::default(),
        }
    }

    /// As three strikes from another client would.
    pub fn quarantine(&self) {
        self.strikes.store(STRIKES_UNTIL_QUARANTINE, Ordering::Relaxed);
    }

    fn is_quarantined(&self, contract: &Contract) -> bool {
        contract.provider() == CORE_PROVIDER
            && self.strikes.load(Ordering::Relaxed) >= STRIKES_UNTIL_QUARANTINE
    }

    fn find(&self, name: &str) -> Option<&Contract> {
        self.contracts.iter().find(|contract| contract.name == name)
    }

    pub fn list(&self) -> Value {
        let is_listed = |contract: &&Contract| {
            (!contract.is_hidden || self.behaviour.has("lists-hidden"))
                && !self.is_quarantined(contract)
        };
        self.contracts.iter().filter(is_listed).map(Contract::summary).collect()
    }

    pub fn describe(&self, name: &str) -> Answer {
        match self.find(name) {
            Some(contract) if contract.is_hidden && self.behaviour.has("hidden-in-message") => {
                Err(control_error("intent_not_found", &format!("'{name}' is for plugins only")))
            }
            Some(contract) if !contract.is_hidden && !self.is_quarantined(contract) => {
                Ok(contract.description())
            }
            _ => Err(not_callable(name)),
        }
    }

    pub fn send(&self, call: &Call) -> Answer {
        let has = |defect| self.behaviour.has(defect);
        let conceals = !self.behaviour.has("app") && !has("send-reveals-hidden");
        let is_barred = |contract: &Contract| contract.is_hidden && !has("runs-hidden");
        let gives_itself_away = |contract: &Contract| {
            has("audience-reveals-hidden") && contract.issues(&call.input).is_empty()
        };
        let contract = match self.find(&call.name) {
            found
                if conceals
                    && found.is_none_or(|found| is_barred(found) && !gives_itself_away(found)) =>
            {
                return Err(not_callable(&call.name));
            }
            found => found.ok_or_else(unknown_intent)?,
        };
        self.check_input(contract, &call.input)?;
        if is_barred(contract) {
            return Err(kernel_error("tenon.denied", "audience-cannot-invoke"));
        }
        if call.input["path"].as_str().is_some_and(|path| !self.may_reach(Path::new(path))) {
            return Err(kernel_error("tenon.denied", "invalid-filesystem-path"));
        }
        match (&call.idempotency_key, contract.is_keyed) {
            (None, false) => self.dispatch(contract, call),
            (Some(key), true) => self.dispatch_once(contract, call, key),
            _ => Err(kernel_error("tenon.invalid-input", "idempotency-key-invalid")),
        }
    }

    /// The app follows no symbolic link at the end of a path, and refuses one that it cannot examine.
    fn may_reach(&self, path: &Path) -> bool {
        let can_examine = match path.symlink_metadata() {
            Ok(found) => !found.is_symlink(),
            Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        };
        can_examine && (path.is_absolute() || self.behaviour.has("allows-relative-paths"))
    }

    fn check_input(&self, contract: &Contract, input: &Value) -> Result<(), Value> {
        let largest = LARGEST_INPUT - usize::from(self.behaviour.has("input-limit-exclusive"));
        if input.to_string().len() > largest {
            return Err(kernel_error("tenon.invalid-input", "value-budget-exceeded"));
        }
        let issues = contract.issues(input);
        if issues.is_empty()
            || ["skips-input-schema", "throws-on-invalid-input"]
                .into_iter()
                .any(|defect| self.behaviour.has(defect))
        {
            return Ok(());
        }
        let mut error = without_details("tenon.invalid-input", "notStarted");
        error["details"] = json!({"issues": issues});
        error["retryable"] = self.behaviour.has("invalid-input-retryable").into();
        Err(error)
    }

    fn dispatch_once(&self, contract: &Contract, call: &Call, key: &str) -> Answer {
        let mut keyed = self.keyed.lock().expect("no panic under the lock");
        if self.behaviour.has("forgets-keys") {
            keyed.clear();
        }
        let (first, answer) = keyed
            .entry((call.name.clone(), key.into()))
            .or_insert_with(|| (call.clone(), self.dispatch(contract, call)));
        let same_input = first.input == call.input || self.behaviour.has("key-ignores-input");
        let same_target = first.target == call.target || self.behaviour.has("key-ignores-target");
        match same_input && same_target {
            true => answer.clone(),
            false => Err(naming(
                contract.provider(),
                without_details("tenon.idempotency-conflict", "notStarted"),
            )),
        }
    }

    fn dispatch(&self, contract: &Contract, call: &Call) -> Answer {
        let is_served = contract.has_provider && !self.is_quarantined(contract);
        match &call.target {
            Some(target) if target != contract.provider() || !is_served => {
                return Err(naming(
                    target,
                    without_details("tenon.provider-unavailable", "notStarted"),
                ));
            }
            None if !is_served => return Err(without_details("tenon.no-provider", "notStarted")),
            _ => {}
        }
        let cap = if contract.name == WAIT { 60_000 } else { 10_000 };
        let asked = call
            .timeout_ms
            .filter(|_| !self.behaviour.has("ignores-deadline") || contract.name != WAIT);
        let deadline = Instant::now() + Duration::from_millis(asked.unwrap_or(cap).min(cap));
        self.confirm(contract, call, deadline)?;
        self.execute(contract, call, deadline).map_err(|error| naming(contract.provider(), error))
    }

    /// Nobody ever answers a dialog.
    fn confirm(&self, contract: &Contract, call: &Call, deadline: Instant) -> Result<(), Value> {
        let has = |defect| self.behaviour.has(defect);
        match contract.confirmation {
            "policy" if self.behaviour.prompts() && !has("unattended-approves") => {}
            "always" if self.behaviour.has("app") || has("dialog-outlives-deadline") => {
                deadline::sleep(WATCHDOG);
                return Err(control_error("internal_error", "the watchdog expired"));
            }
            "always" if has("unanswered-dialog-throws") => {
                return Err(without_details("tenon.handler-failed", "unknown"));
            }
            "always" => {}
            _ => return Ok(()),
        }
        deadline::sleep(deadline.saturating_duration_since(Instant::now()));
        if has("runs-after-expiry") {
            let _ = self.providers.run(call, deadline);
        }
        Err(without_details(DEADLINE_EXCEEDED, "notStarted"))
    }

    fn execute(&self, contract: &Contract, call: &Call, deadline: Instant) -> Answer {
        let throws = self.behaviour.has("throws-on-invalid-input")
            && !contract.issues(&call.input).is_empty();
        let outcome = if throws { Err(Failure::Threw) } else { self.providers.run(call, deadline) };
        if contract.provider() == CORE_PROVIDER {
            match outcome {
                Err(Failure::Threw) => drop(self.strikes.fetch_add(1, Ordering::Relaxed)),
                _ => self.strikes.store(0, Ordering::Relaxed),
            }
        }
        outcome.map_err(|failure| match failure {
            Failure::Domain(name, reason) => {
                let prefix = if self.behaviour.has("bare-domain-codes") { "" } else { CORE_PREFIX };
                let mut error = provider_error(&format!("{prefix}{name}"), reason);
                error["retryable"] = (error["code"] == codes::USER_CANCELLED
                    && self.behaviour.has("cancel-retryable")
                    || self.behaviour.has("domain-errors-retryable"))
                .into();
                error
            }
            Failure::OutOfTime if self.behaviour.has("deadline-denies-start") => {
                without_details(DEADLINE_EXCEEDED, "notStarted")
            }
            Failure::OutOfTime => without_details(DEADLINE_EXCEEDED, "unknown"),
            Failure::Threw => without_details("tenon.handler-failed", "unknown"),
        })
    }
}

/// The kernel gives most of its failures no reason beyond their code.
fn without_details(code: &str, outcome: &str) -> Value {
    let mut error = kernel_error(code, &format!("the call ended in {code}"));
    error["outcome"] = outcome.into();
    error.as_object_mut().expect("an error is an object").remove("details");
    error
}

fn naming(provider: &str, mut error: Value) -> Value {
    error["providerID"] = provider.into();
    error
}

pub(super) fn unknown_intent() -> Value {
    without_details("tenon.unknown-intent", "notStarted")
}

pub(super) fn not_callable(name: &str) -> Value {
    control_error("intent_not_found", &format!("this caller has no intent '{name}'"))
}
