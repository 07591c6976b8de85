//! What a target that has started offers.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wirefault_core::Tally;

use super::caller::{Caller, Stop};
use super::outage::NO_CORE_INTENTS;
use super::reply::Reply;
use super::startup::Startup;
use super::target::Target;
use crate::tenon::wire::{self, STATE, WAIT};

#[derive(Default)]
pub(super) struct Discovery {
    pub version: Option<String>,
    /// The names in `intent.list`.
    pub listed: BTreeSet<String>,
    /// No intent that is missing from `listed` is then known to be missing from the app.
    pub found_no_core_intents: bool,
    /// The scope of a terminal whose process is running.
    pub terminal: Option<Value>,
}

impl Discovery {
    pub fn take(target: &Target, startup: &Startup) -> Self {
        let Some(pong) = startup.ping.success() else { return Self::default() };
        let caller = Caller::new(target);
        let listed = list(&caller);
        let mut discovery = Self {
            version: pong.result()["version"].as_str().map(String::from),
            found_no_core_intents: matches!(&listed, Err(Stop::Unproven(why)) if why == NO_CORE_INTENTS),
            listed: listed.unwrap_or_default(),
            terminal: None,
        };
        discovery.terminal = discovery.live_terminal(&caller);
        discovery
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
        // Only the target's word shows that there is none: a wait without a reply is for the checks to judge.
        let wait = ask(WAIT, json!({"condition": "exit", "timeoutMs": 1}));
        if wait.as_ref().is_some_and(|wait| wait.code() == "dev.tenon.core.terminal-unavailable") {
            return None;
        }
        // Naming the pane keeps the checks on it when its owner moves to another.
        let reply = process.or(wait);
        let pane = reply.as_ref().and_then(|reply| reply.result()["paneID"].as_str());
        Some(pane.filter(|id| wire::is_uuid(id)).map_or(json!({}), |pane| json!({"paneID": pane})))
    }

    /// Whether the cases of `intent` cannot run, in which case `tally` learns why. An older app
    /// lacks some intents. Every app has `workspace.state`, whatever it lists.
    pub fn leaves_out(&self, intent: &str, tally: &mut Tally) -> bool {
        let is_lacking = intent != STATE && !self.listed.contains(intent);
        if is_lacking && self.found_no_core_intents {
            tally.unproven.insert(NO_CORE_INTENTS.into());
        } else if is_lacking {
            tally
                .notes
                .insert(format!("intent.list does not have {intent}, so its cases did not run"));
        }
        is_lacking
    }

    pub fn require(&self, intent: &str) -> Result<(), Stop> {
        match self.listed.contains(intent) {
            true => Ok(()),
            false if self.found_no_core_intents => Err(Stop::Unproven(NO_CORE_INTENTS.into())),
            false => Err(Stop::Unproven(format!("intent.list does not have {intent}"))),
        }
    }
}

pub(super) fn list(caller: &Caller) -> Result<BTreeSet<String>, Stop> {
    let reply = caller.accepted("intent.list", &wire::list())?;
    let names = reply.result().as_array().and_then(|items| {
        items.iter().map(|item| item["name"].as_str().map(String::from)).collect::<Option<_>>()
    });
    names.ok_or_else(|| {
        reply.wrong("its result is not an array of named intents", "such an array").into()
    })
}
