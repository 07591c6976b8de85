//! Waits until the plane serves, and learns what it offers.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::caller::{Caller, Stop};
use super::case::Probe;
use super::checks::NOT_READY;
use super::plane::Plane;
use super::reply::Reply;
use crate::settings::Settings;
use crate::tenon::wire::{self, STATE, WAIT};
use crate::transport::deadline;

/// How long an answer that is wrong, or a catalogue that is empty, may be put down to starting up.
const WARM_UP: Duration = Duration::from_secs(2);
const MOST_EARLY_REFUSALS: usize = 8;

#[derive(Default)]
pub(super) struct Survey {
    pub version: Option<String>,
    /// The names in `intent.list`.
    pub listed: BTreeSet<String>,
    /// The scope of a terminal whose process is running.
    pub terminal: Option<Value>,
    /// How it refused `ping` before it first accepted one.
    pub early_refusals: Vec<Reply>,
}

impl Survey {
    /// A plane that answers wrongly is up: the checks will say what is wrong with it.
    pub fn take(plane: &Plane, settings: &Settings) -> Result<Self, String> {
        let is_starting = settings.awaits_start();
        let patience = if is_starting { settings.startup_timeout() } else { plane.timeout };
        let mut survey = Self::default();
        if survey.await_ping(plane, patience)? {
            let caller = Caller::new(plane);
            let started = Instant::now();
            deadline::poll(started + patience, || {
                let listed = list(&caller);
                // The app answers `ping` before it has loaded its catalogue.
                let is_loading = is_starting && listed.as_ref().is_ok_and(BTreeSet::is_empty);
                survey.listed = listed.unwrap_or_default();
                let is_overdue = !is_loading && started.elapsed() >= WARM_UP;
                (survey.listed.contains(STATE) || is_overdue || plane.gone().is_some())
                    .then_some(())
            });
            survey.terminal = survey.live_terminal(&caller);
        }
        Ok(survey)
    }

    /// Whether a `ping` was accepted in the end.
    fn await_ping(&mut self, plane: &Plane, patience: Duration) -> Result<bool, String> {
        let caller = Caller::during(plane, NOT_READY, false);
        let started = Instant::now();
        let (mut refusals, mut last_code) = (Vec::new(), String::new());
        let ending = deadline::poll(started + patience, || {
            let may_come_right =
                match caller.send_once(&Probe::new("ping while starting", &wire::ping())) {
                    Ok(reply) if reply.is_ok() => return Some(Ok(Some(reply))),
                    Ok(reply) => {
                        let defers = reply.defers();
                        last_code = reply.code().into();
                        if last_code != "busy" && refusals.len() < MOST_EARLY_REFUSALS {
                            refusals.push(reply);
                        }
                        defers
                    }
                    Err(Stop::Wrong(_)) => false,
                    Err(Stop::Unproven(cause)) => return Some(Err(cause)),
                };
            (!may_come_right && started.elapsed() >= WARM_UP.min(patience).min(plane.timeout))
                .then_some(Ok(None))
        });
        let ending =
            ending.ok_or_else(|| format!("it still answered {last_code} after {patience:?}"))?;
        let Some(pong) = ending? else { return Ok(false) };
        self.version =
            pong.result()["version"].as_str().map(|text| text.chars().take(64).collect());
        self.early_refusals = refusals;
        Ok(true)
    }

    fn live_terminal(&self, caller: &Caller) -> Option<Value> {
        const PROCESS: &str = "terminal.process.read.v1";
        let ask = |name, input| {
            self.listed
                .contains(name)
                .then(|| caller.call("find a terminal", &wire::send(name, input)).ok())?
        };
        let process = ask(PROCESS, json!({})).filter(Reply::is_ok);
        if process
            .as_ref()
            .is_some_and(|reply| reply.result().get("foregroundPID").is_some_and(Value::is_null))
        {
            return None;
        }
        self.listed.get(WAIT)?;
        // Only the plane's word shows that there is none: a wait without a reply is for the checks to judge.
        let wait = ask(WAIT, json!({"condition": "exit", "timeoutMs": 1}));
        if wait.as_ref().is_some_and(|wait| wait.code() == "dev.tenon.core.terminal-unavailable") {
            return None;
        }
        // Naming the pane keeps the checks on it when its owner moves to another.
        let reply = process.or(wait);
        let pane = reply.as_ref().and_then(|reply| reply.result()["paneID"].as_str());
        Some(pane.filter(|id| wire::is_uuid(id)).map_or(json!({}), |pane| json!({"paneID": pane})))
    }

    /// An older app lacks some intents. Every app has `workspace.state`, whatever it lists.
    pub fn lacks(&self, intent: &str) -> bool {
        intent != STATE && !self.listed.contains(intent)
    }

    pub fn require(&self, intent: &str) -> Result<(), Stop> {
        match self.listed.contains(intent) {
            true => Ok(()),
            false => Err(Stop::Unproven(format!("intent.list does not have {intent}"))),
        }
    }
}

pub(super) fn list(caller: &Caller) -> Result<BTreeSet<String>, Stop> {
    let reply = caller.accepted("intent.list", &wire::request("intent.list", json!({})))?;
    let names = reply.result().as_array().and_then(|items| {
        items.iter().map(|item| item["name"].as_str().map(String::from)).collect::<Option<_>>()
    });
    names.ok_or_else(|| {
        reply.wrong("its result is not an array of named intents", "such an array").into()
    })
}
