//! The MWP reference server, without a socket: a test double for the error contract.
//!
//! It knows only the Commands that the suite sends and keeps everything in memory. Use it to try a
//! transport of your own, never as a server.

mod commands;
mod control;
mod defects;
mod handshake;
mod metrics;
mod rare;
mod replies;
mod serve;
mod session;
mod subscriptions;
mod transitions;
mod verify;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, RwLock};
use std::time::Instant;

use serde_json::Value;
use wirefault_core::Error;

use super::hook::Failure;
use crate::common::reference::{Quirks, Reference, ServeOptions};
use crate::mwp::authority::{Authority, Cause};
use crate::mwp::oracle::{Registry, Timestamp};
use crate::mwp::world::World;
use crate::transport::listener::{Outgoing, Peer};

pub(super) const REFERENCE: Reference =
    Reference { serve: serve::serve, defects: defects::DEFECTS, variants: defects::VARIANTS };

/// The state that all connections share. Clones are handles to the same server.
#[derive(Clone)]
pub struct Server(Arc<Core>);

/// One connection's side of the protocol.
pub struct Connection(session::Conversation);

impl Server {
    /// A server seeded with `world`. It fails if the world's keys are not a valid Registry.
    pub fn new(world: &World) -> Result<Self, Error> {
        Core::new(world.clone(), &ServeOptions::default()).map(Self)
    }

    /// Starts a connection.
    pub fn connect(&self) -> Connection {
        Connection(session::Conversation::new(Arc::clone(&self.0)))
    }
}

impl Connection {
    /// Takes one WebSocket message, and returns the text messages to send back.
    pub fn receive(&mut self, message: &[u8], is_binary: bool) -> Vec<String> {
        let text = |outgoing| if let Outgoing::Text(text) = outgoing { Some(text) } else { None };
        self.0.receive(message, is_binary).into_iter().filter_map(text).collect()
    }
}

struct Core {
    world: World,
    registry: RwLock<Arc<Registry>>,
    quirks: Quirks,
    state: Mutex<State>,
}

struct State {
    authority: Authority,
    /// The latest first.
    audit: VecDeque<Value>,
    failure: Option<Failure>,
    /// When each key was revoked through the hook.
    revoked: HashMap<String, Timestamp>,
    /// The refusal that each Group gives, and until when.
    pressure: HashMap<String, (Cause, Instant)>,
    /// Each Agent's current window, and its Messages in it.
    rates: HashMap<String, (Instant, u8)>,
    /// The actions whose connections have sent nothing since, for the defect that forgets them.
    undelivered: HashSet<String>,
    /// The world with the keys that the hook has registered.
    enrolled: World,
    /// The actions that have receipts, the latest first, for the defect that keeps only a few.
    recent: VecDeque<String>,
    /// Every error, for the defect that sends them to everyone.
    broadcast: Vec<Value>,
    challenges: u64,
    /// How many requests were refused, by the labels of their series.
    refusals: BTreeMap<String, u64>,
}

impl Core {
    fn new(world: World, options: &ServeOptions) -> Result<Arc<Self>, Error> {
        let registry = RwLock::new(registry_of(&world).map_err(Error::new)?);
        let state = State {
            authority: Authority::new(&world),
            audit: VecDeque::new(),
            failure: None,
            revoked: HashMap::new(),
            pressure: HashMap::new(),
            rates: HashMap::new(),
            undelivered: HashSet::new(),
            enrolled: world.clone(),
            recent: VecDeque::new(),
            broadcast: Vec::new(),
            challenges: 0,
            refusals: BTreeMap::new(),
        };
        let quirks = Quirks::new(options);
        Ok(Arc::new(Self { world, registry, quirks, state: Mutex::new(state) }))
    }

    fn has(&self, quirk: &str) -> bool {
        self.quirks.has(quirk)
    }

    fn registry(&self) -> Arc<Registry> {
        Arc::clone(&self.registry.read().expect("no panic under the lock"))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic under the lock")
    }
}

fn registry_of(world: &World) -> Result<Arc<Registry>, String> {
    Registry::from_json(&world.registry().into())
        .map(Arc::new)
        .map_err(|rejection| format!("the world's keys: {}", rejection.reason))
}
