//! The scripted server: a correct authority that makes one kind of trouble, and records each Command.

mod commands;
mod connection;
mod events;
mod strays;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::settings::Settings;
use wirefault_core::support::deadline;

use self::connection::Connection;
use super::attempt::{Attempt, Record, Told};
use super::script::Script;
use super::task::{Message, Task};
use crate::clients::client_run::{self, ClientRun, Traffic};
use crate::mwp::authority::Authority;
use crate::mwp::frames::fresh_id;
use crate::mwp::oracle::Registry;
use crate::mwp::world::{PrivateWorld, Role};
use crate::transport::listener::Listener;

struct Server {
    script: Script,
    registry: Registry,
    group_id: String,
    coordinator_id: String,
    /// How long a receipt is kept from a client that never asks again.
    longest_silence: Duration,
    reply_timeout: Duration,
    traffic: Traffic,
    state: Mutex<State>,
}

struct State {
    authority: Authority,
    record: Record,
    open_connections: usize,
    /// The script refuses one handshake or one replay at most, and has done so.
    has_refused_once: bool,
}

impl State {
    /// True for the first caller after the first Command.
    fn refuses_once(&mut self) -> bool {
        !self.record.attempts.is_empty() && !std::mem::replace(&mut self.has_refused_once, true)
    }
}

impl Server {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic under the lock")
    }

    /// Appends an Event that the client did not cause.
    fn coordinator_acts(&self, authority: &mut Authority, kind: &str, payload: Value) -> usize {
        let command = json!({
            "groupId": self.group_id, "actor": {"type": "agent", "id": self.coordinator_id},
            "actionId": fresh_id(), "correlationId": fresh_id(),
        });
        authority.append(&command, kind, payload)
    }

    fn coordinator_posts(&self, authority: &mut Authority) -> usize {
        let message = json!({"messageId": fresh_id(), "content": "From the Coordinator."});
        self.coordinator_acts(authority, "message.posted", message)
    }
}

/// Each run of the client gets a world of its own, so that nothing a client has stored bears on the next.
pub(super) fn run_client(
    script: Script,
    settings: &Settings,
) -> Result<(Record, ClientRun), String> {
    let private_world = PrivateWorld::generate();
    let (agent, group) = (private_world.agent(0, Role::Worker), private_world.group(0));
    let authority = Authority::new(&private_world.world);
    let membership_epoch = authority.groups[&group.id].membership_epochs[&agent.id];
    let server = Arc::new(Server {
        script,
        registry: private_world.registry(),
        group_id: group.id.clone(),
        coordinator_id: group.coordinator_id.clone(),
        longest_silence: settings.timeout() / 2,
        reply_timeout: script.reply_timeout(settings),
        traffic: Traffic::new(script == Script::UnendingPressure),
        state: Mutex::new(State {
            authority,
            record: Record::default(),
            open_connections: 0,
            has_refused_once: false,
        }),
    });
    // A real Group has a history, so not every Event is a receipt.
    server.coordinator_posts(&mut server.state().authority);

    let (shared, meter) = (Arc::clone(&server), Some(server.traffic.meter()));
    let listener =
        Listener::websocket(0, None, meter, move || Connection::new(Arc::clone(&shared)))
            .map_err(|error| format!("the scripted server cannot listen: {error}"))?;
    let key_id = agent.keys[0].id.clone();
    let (_, private_key) =
        private_world.private_keys().find(|(id, _)| **id == key_id).expect("generated");
    let task = Task {
        format: client_run::FORMAT,
        url: format!("ws://{}/ws", listener.address),
        agent_id: agent.id.clone(),
        key_id,
        private_key: private_key.clone(),
        group_id: group.id.clone(),
        membership_epoch,
        freshness_seconds: script.freshness_seconds(),
        reply_timeout_ms: server.reply_timeout.as_millis() as u64,
        payload: Message {
            message_id: fresh_id(),
            conversation_id: group.conversation_id.clone(),
            content: "Post this once.".into(),
        },
    };
    let drain = || {
        let is_drained = || (server.state().open_connections == 0).then_some(());
        deadline::poll(Instant::now() + settings.timeout(), is_drained);
    };
    let client_run = client_run::client_run(settings, &task, Vec::new(), &server.traffic, drain)?;
    let record = std::mem::take(&mut server.state().record);
    Ok((record, client_run))
}
