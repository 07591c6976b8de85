//! Waits until the target serves every action, and keeps what it answered before that.

use std::time::{Duration, Instant};

use serde_json::Value;
use wirefault_core::settings::Settings;
use wirefault_core::support::deadline;

use super::caller::{Caller, Stop};
use super::case::{Probe, valid_send};
use super::outage;
use super::reply::Reply;
use super::target::Target;
use crate::tenon::wire::codes::DEADLINE_EXCEEDED;
use crate::tenon::wire::{self, STATE};

/// How long a wrong answer may be put down to starting up, if nothing else says that it is.
const WARM_UP: Duration = Duration::from_secs(2);
/// Different codes kept for one action.
const MOST_EARLY_ANSWERS: usize = 8;

/// One valid request, which is repeated until the target serves it.
pub(super) struct Attempts {
    request: fn() -> Value,
    /// The first answer with each code, before the request was served.
    early: Vec<Reply>,
    latest: Option<Reply>,
    is_served: bool,
}

impl Attempts {
    fn of(request: fn() -> Value) -> Self {
        Self { request, early: Vec::new(), latest: None, is_served: false }
    }

    /// An error says that no reply came at all.
    fn try_again(&mut self, caller: &Caller) -> Result<(), String> {
        if self.is_served {
            return Ok(());
        }
        let request = (self.request)();
        let name = format!("{} while starting", request["action"].as_str().unwrap_or_default());
        self.latest = None;
        let reply = match caller.send_once(&Probe::new(&name, &request)) {
            Ok(reply) => reply,
            Err(Stop::Failed(_)) => return Ok(()),
            Err(Stop::Unproven(cause)) => return Err(cause),
        };
        self.is_served = reply.is_ok() && !outage::lists_no_core_intent(&reply);
        // A target that is serving may give these too.
        let is_overloaded = matches!(reply.code(), "busy" | "tenon.overloaded" | DEADLINE_EXCEEDED);
        let is_new = self.early.iter().all(|earlier| earlier.code() != reply.code());
        if !self.is_served && !is_overloaded && is_new && self.early.len() < MOST_EARLY_ANSWERS {
            self.early.push(reply.clone());
        }
        self.latest = Some(reply);
        Ok(())
    }

    fn latest_is(&self, kind: impl Fn(&Reply) -> bool) -> bool {
        self.latest.as_ref().is_some_and(kind)
    }

    /// The answers from before it was served. If it never was, they were not due to starting up.
    pub fn early_answers(&self) -> &[Reply] {
        if self.is_served { &self.early } else { &[] }
    }

    /// The reply that served it.
    pub fn success(&self) -> Option<&Reply> {
        self.latest.as_ref().filter(|_| self.is_served)
    }
}

/// Every action but `app.focus`, which would bring the app to the front.
pub(super) struct Startup {
    pub ping: Attempts,
    list: Attempts,
    describe: Attempts,
    send: Attempts,
}

impl Startup {
    /// A target that answers wrongly is up: the checks will say what is wrong with it.
    pub fn watch(target: &Target, settings: &Settings) -> Result<Self, String> {
        let is_expected = settings.awaits_start();
        let patience = if is_expected { settings.startup_timeout() } else { target.timeout };
        let warm_up = WARM_UP.min(patience).min(target.timeout);
        let mut startup = Self {
            ping: Attempts::of(wire::ping),
            list: Attempts::of(wire::list),
            describe: Attempts::of(|| wire::describe(STATE)),
            send: Attempts::of(valid_send),
        };
        let caller = Caller::new(target);
        let mut last_seen_starting = Instant::now();
        let ending = deadline::poll(Instant::now() + patience, || {
            if let Err(cause) = startup.ping.try_again(&caller) {
                return Some(Err(cause));
            }
            let others = [&mut startup.list, &mut startup.describe, &mut startup.send];
            let is_silent = others.into_iter().any(|other| other.try_again(&caller).is_err());
            if startup.is_under_way(is_expected) {
                last_seen_starting = Instant::now();
            }
            let is_serving = startup.actions().iter().all(|action| action.is_served);
            (is_serving || is_silent || last_seen_starting.elapsed() >= warm_up).then_some(Ok(()))
        });
        match (ending, startup.ping.latest.as_ref().filter(|reply| reply.defers())) {
            (Some(Err(cause)), _) => Err(cause),
            (None, Some(reply)) => {
                Err(format!("it still answered {} after {patience:?}", reply.code()))
            }
            _ => Ok(startup),
        }
    }

    pub fn actions(&self) -> [&Attempts; 4] {
        [&self.ping, &self.list, &self.describe, &self.send]
    }

    pub fn was_seen(&self) -> bool {
        self.actions().iter().any(|action| !action.early_answers().is_empty())
    }

    /// Whether the latest answers are those of a target that will serve later.
    fn is_under_way(&self, is_expected: bool) -> bool {
        // The app lists nothing while it loads its catalogue, and also once strikes have turned it off.
        let lists_nothing =
            self.list.latest_is(|reply| reply.result().as_array().is_some_and(Vec::is_empty));
        let is_turned_off =
            !is_expected && self.send.latest_is(|reply| reply.code() == "tenon.no-provider");
        self.actions().iter().any(|action| action.latest_is(Reply::defers))
            || lists_nothing && !is_turned_off && (is_expected || !self.send.is_served)
    }
}
