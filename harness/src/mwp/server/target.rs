//! The server under test, and what every check shares.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use ed25519_dalek::SigningKey;
use tempfile::TempDir;
use wirefault_core::analysis::{Exposure, Secret, SecretKind, leaks};
use wirefault_core::launch::Target;
use wirefault_core::runner::{Plan, StartError};
use wirefault_core::settings::{PathSetting, Ready, Settings};
use wirefault_core::support::user_files;
use wirefault_core::{Error, RunWideFindings, Secrets};

use super::attribution::Senders;
use super::health::Health;
use super::hook::Hook;
use super::options::Options;
use super::sent_commands::SentCommands;
use crate::mwp::oracle::{Registry, base64url};
use crate::mwp::world::{LANES, PrivateWorld, World};
use crate::transport::http;
use crate::transport::websocket::Endpoint;
use wirefault_core::launch::Running;

pub(crate) type InProcessServer = wirefault_core::launch::InProcess<crate::mwp::world::World>;

/// The private world file that a running server was seeded from.
pub(super) const WORLD: PathSetting = PathSetting { key: "world", variable: None };

pub(super) const SESSION_TOKEN: SecretKind = SecretKind::new("a session token");
const PRIVATE_KEY: &str = "an Agent's private key";
const FOREIGN_GROUP: SecretKind = SecretKind {
    name: "a Group that the caller may not know of",
    exposure: Exposure::FailsUnlessEchoed,
};
const FOREIGN_DETAILS: &str = "the details of a Group that the caller may not know of";

pub(super) struct Server {
    pub settings: Settings,
    pub options: Options,
    pub endpoint: Endpoint,
    pub private_world: PrivateWorld,
    /// False if the server was never told of `private_world`, so that nothing can authenticate.
    pub has_world: bool,
    /// We started it, or it says that its state is of no value.
    pub is_disposable: bool,
    pub registry: Registry,
    pub signing_keys: HashMap<String, SigningKey>,
    pub secrets: Secrets,
    pub run_wide: RunWideFindings,
    pub health: Health,
    pub senders: Senders,
    pub sent_commands: SentCommands,
    /// The Action ID of each Agent's first accepted Command in this run, by Agent ID.
    pub earliest_actions: Mutex<HashMap<String, String>>,
    /// `Err` if it names a hook that does not work.
    pub hook: Option<Result<Hook, String>>,
    /// The highest sequence seen, by Group ID.
    pub cursors: Mutex<HashMap<String, u64>>,
    /// Spare keys that this run has used, or found revoked.
    pub used_keys: Mutex<BTreeSet<String>>,
    // Dropped in this order: the server, its process and `teardown`, then the world file.
    _hosted: Option<Running>,
    pub target: Target,
    _world_folder: TempDir,
}

impl Server {
    pub fn start(
        settings: &Settings,
        plan: &Plan,
        in_process: Option<InProcessServer>,
    ) -> Result<Self, StartError> {
        let we_start_it =
            in_process.is_some() || !settings.command.is_empty() || settings.setup.is_some();
        let mut private_world = match settings.path(WORLD) {
            Some(path) => PrivateWorld::from_file(path)?,
            None if can_use_large_world(settings, plan) => PrivateWorld::generate_large(),
            None => PrivateWorld::generate(),
        };
        if let Some(socket) = &settings.socket {
            let problem = "the mwp suite takes a command or --url, not --socket";
            return Err(Error::new(problem).about(socket).into());
        }
        let metrics = settings.declared.own.get("metrics").and_then(|url| url.as_str());
        for url in settings.declared.control.as_deref().into_iter().chain(metrics) {
            http::parse_url(url)?;
        }
        http::header_map(settings)?;
        let (secrets, down) = (settings.secrets.clone(), StartError::Down);
        add_secrets_of(&private_world, &secrets);
        // Keys that are made for this run never leave this process.
        if settings.path(WORLD).is_some() {
            private_world
                .private_keys()
                .for_each(|(_, key)| add_secret(&secrets, PRIVATE_KEY, key));
        }
        let endpoint = |ready: &Ready| Endpoint::new(ready, settings, rustls::ALL_VERSIONS);
        if settings.url.is_some() {
            // A certificate that `setup` or the command is about to write cannot be read yet.
            let ready = settings.ready();
            endpoint(&if we_start_it { ready.without_tls_files() } else { ready })?;
        }

        let world_folder = TempDir::new()
            .map_err(|error| Error::new(format!("cannot make a temporary folder: {error}")))?;
        let world_file = world_folder.path().join("world.json");
        user_files::write(&world_file, user_files::pretty_json(&private_world.world))?;
        let answers =
            |ready: &Ready| endpoint(ready).map_err(|error| error.to_string())?.connect().map(drop);
        let mut target = Target::start(
            settings,
            vec![("WIREFAULT_WORLD", world_file.into())],
            &["ws", "wss"],
            answers,
        )
        .map_err(down)?;
        let mut hosted = None;
        if let Some(server) = in_process {
            let (ready, guard) = server.start(private_world.world.clone()).map_err(down)?;
            (target.ready, hosted) = (std::mem::take(&mut target.ready).over(ready), Some(guard));
        }

        let hook = target.ready.control.as_ref().map(|url| {
            Hook::reach(url, &private_world.world.control_token, settings, &target.ready)
        });
        if matches!(&hook, Some(Ok(hook)) if hook.offers("register-key")) {
            private_world.renew_spare_keys();
        }
        let key = |(id, _): (&String, _)| {
            (id.clone(), private_world.signing_key(id).expect("checked when read"))
        };
        Ok(Self {
            settings: settings.clone(),
            options: target.ready.own_as().map_err(down)?,
            endpoint: endpoint(&target.ready)
                .map_err(|error| down(format!("its ready line is wrong: {error}")))?,
            has_world: we_start_it || settings.path(WORLD).is_some(),
            is_disposable: target.ready.disposable.unwrap_or(we_start_it),
            registry: private_world.registry(),
            signing_keys: private_world.private_keys().map(key).collect(),
            private_world,
            secrets,
            run_wide: RunWideFindings::default(),
            health: Health::default(),
            senders: Senders::default(),
            sent_commands: SentCommands::default(),
            earliest_actions: Mutex::default(),
            hook,
            cursors: Mutex::default(),
            used_keys: Mutex::default(),
            _hosted: hosted,
            target,
            _world_folder: world_folder,
        })
    }

    /// What an audit record or a log holds and may not. Its reader may know of any Group.
    pub fn secrets_in_record(&self, record: &[u8]) -> Vec<&'static str> {
        let mut found = leaks::in_protected_record(record, &self.secrets);
        found.retain(|what| ![FOREIGN_GROUP.name, FOREIGN_DETAILS].contains(what));
        found
    }

    /// Records that valid traffic got no answer, and passes `cause` on.
    pub fn unanswered(&self, cause: String) -> String {
        self.health
            .failed(|| self.target.explain(&format!("the server stopped answering: {cause}")));
        cause
    }
}

fn can_use_large_world(settings: &Settings, plan: &Plan) -> bool {
    // A user's case may revoke keys in any check, and only the first spare Agent has keys for that.
    plan.lanes_asked_for() > LANES
        && settings.jobs.is_none_or(|jobs| jobs > LANES)
        && !plan.has_user_cases()
}

fn add_secrets_of(private_world: &PrivateWorld, secrets: &Secrets) {
    let World { signing_key, session_secret, control_token, .. } = &private_world.world;
    let markers = [
        ("the server's signing key", signing_key),
        ("the session secret", session_secret),
        ("the control token", control_token),
    ];
    for (name, secret) in markers {
        add_secret(secrets, name, secret);
    }
    let foreign = private_world.foreign_group();
    secrets.add_as(FOREIGN_GROUP, foreign.id.as_bytes());
    for detail in [&foreign.title, &foreign.mission_id, &foreign.coordinator_id] {
        secrets.add(FOREIGN_DETAILS, detail);
    }
}

fn add_secret(secrets: &Secrets, name: &'static str, secret: &Secret) {
    secrets.add(name, secret.expose());
    secrets.add(name, base64url::decode(secret.expose()).unwrap_or_default());
}
