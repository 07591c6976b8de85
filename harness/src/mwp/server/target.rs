//! The server under test, and what every check shares.

use std::any::Any;
use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use ed25519_dalek::SigningKey;
use tempfile::TempDir;

use super::attribution::Senders;
use super::health::Health;
use super::hook::Hook;
use super::options::Options;
use super::sent_commands::SentCommands;
use super::watch::Watch;
use super::{StartInProcess, checks, diagnose};
use crate::engine::secrets::Secrets;
use crate::engine::{Check, Driver, Facts, InProcess, Job, StartError, Step, Tally};
use crate::mwp::oracle::{Registry, base64url};
use crate::mwp::world::{Cast, World};
use crate::settings::Settings;
use crate::transport::http;
use crate::transport::target::Target;
use crate::transport::websocket::Endpoint;
use crate::{Error, Ready, Secret, user_files};

pub(super) const SESSION_TOKEN: &str = "a session token";
const PRIVATE_KEY: &str = "an Agent's private key";
pub(super) const FOREIGN_GROUP: &str = "a Group that the caller may not know of";

pub(super) struct Server {
    pub settings: Settings,
    pub options: Options,
    pub endpoint: Endpoint,
    pub cast: Cast,
    /// False if the server was never told of `cast`, so that nothing can authenticate.
    pub has_world: bool,
    /// We started it, or it says that its state is of no value.
    pub is_disposable: bool,
    pub registry: Registry,
    pub signing_keys: HashMap<String, SigningKey>,
    pub secrets: Secrets,
    pub watch: Watch,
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
    _hosted: Option<Hosted>,
    pub target: Target,
    _world_folder: TempDir,
}

impl Server {
    pub fn start(settings: &Settings, in_process: Option<InProcess>) -> Result<Self, StartError> {
        let we_start_it =
            in_process.is_some() || !settings.command.is_empty() || settings.setup.is_some();
        let mut cast = settings
            .world
            .as_deref()
            .map(Cast::from_file)
            .transpose()?
            .unwrap_or_else(Cast::generate);
        if let Some(socket) = &settings.socket {
            let problem = "the mwp suite takes a command or --url, not --socket";
            return Err(Error::new(problem).about(socket).into());
        }
        let metrics = settings.declared.own.get("metrics").and_then(|url| url.as_str());
        for url in settings.declared.control.as_deref().into_iter().chain(metrics) {
            http::parse_url(url)?;
        }
        let secrets = secrets_of(&cast, settings)?;
        let down = |cause: String| StartError::Down(secrets.redact(&cause));
        let endpoint = |ready: &Ready| Endpoint::new(ready, settings, rustls::ALL_VERSIONS);
        if settings.url.is_some() {
            // A certificate that `setup` or the command is about to write cannot be read yet.
            let ready = settings.ready();
            endpoint(&if we_start_it { ready.without_tls_files() } else { ready })?;
        }

        let world_folder = TempDir::new()
            .map_err(|error| Error::new(format!("cannot make a temporary folder: {error}")))?;
        let world_file = world_folder.path().join("world.json");
        user_files::write(&world_file, user_files::pretty_json(&cast.world))?;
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
        if let Some(start) = in_process {
            let start = start
                .downcast::<StartInProcess>()
                .map_err(|_| Error::new("this in-process target is for another suite"))?;
            let (ready, guard) = Hosted::start(*start, cast.world.clone()).map_err(down)?;
            (target.ready, hosted) = (std::mem::take(&mut target.ready).over(ready), Some(guard));
        }

        let hook = target
            .ready
            .control
            .as_ref()
            .map(|url| Hook::reach(url, &cast.world.control_token, settings, &target.ready));
        if matches!(&hook, Some(Ok(hook)) if hook.offers("register-key")) {
            cast.renew_spare_keys();
            cast.private_keys().for_each(|(_, key)| add_secret(&secrets, PRIVATE_KEY, key));
        }
        let key =
            |(id, _): (&String, _)| (id.clone(), cast.signing_key(id).expect("checked when read"));
        Ok(Self {
            settings: settings.clone(),
            options: target.ready.own_as().map_err(down)?,
            endpoint: endpoint(&target.ready)
                .map_err(|error| down(format!("its ready line is wrong: {error}")))?,
            has_world: we_start_it || settings.world.is_some(),
            is_disposable: target.ready.disposable.unwrap_or(we_start_it),
            registry: cast.registry(),
            signing_keys: cast.private_keys().map(key).collect(),
            cast,
            secrets,
            watch: Watch::default(),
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

    /// Records that valid traffic got no answer, and passes `cause` on.
    pub fn unanswered(&self, cause: String) -> String {
        self.health
            .failed(|| self.target.explain(&format!("the server stopped answering: {cause}")));
        cause
    }
}

fn secrets_of(cast: &Cast, settings: &Settings) -> Result<Secrets, Error> {
    let secrets = settings.credentials()?;
    let World { signing_key, session_secret, control_token, .. } = &cast.world;
    let markers = [
        ("the server's signing key", signing_key),
        ("the session secret", session_secret),
        ("the control token", control_token),
    ];
    for (name, secret) in
        markers.into_iter().chain(cast.private_keys().map(|(_, key)| (PRIVATE_KEY, key)))
    {
        add_secret(&secrets, name, secret);
    }
    let foreign = cast.foreign_group();
    secrets.add(FOREIGN_GROUP, foreign.id.as_bytes());
    for detail in [&foreign.title, &foreign.mission_id, &foreign.coordinator_id] {
        secrets.add("the details of a Group that the caller may not know of", detail.as_bytes());
    }
    Ok(secrets)
}

fn add_secret(secrets: &Secrets, name: &'static str, secret: &Secret) {
    secrets.add(name, secret.expose().as_bytes());
    secrets.add(name, &base64url::decode(secret.expose()).unwrap_or_default());
}

/// An in-process server. Its guard stays on one thread, so it need not be `Send` or `Sync`.
struct Hosted(Option<(Sender<()>, JoinHandle<()>)>);

impl Hosted {
    fn start(start: StartInProcess, world: World) -> Result<(Ready, Self), String> {
        let ((report, reported), (stop, stopped)) = (mpsc::channel(), mpsc::channel::<()>());
        let thread = thread::spawn(move || {
            let started: Option<(Ready, Box<dyn Any>)> =
                catch_unwind(AssertUnwindSafe(|| start(&world))).ok();
            let _ = report.send(started.as_ref().map(|(ready, _)| ready.clone()));
            let _ = stopped.recv();
        });
        let hosted = Self(Some((stop, thread)));
        Ok((
            reported.recv().ok().flatten().ok_or("the function given to `serve` panicked")?,
            hosted,
        ))
    }
}

impl Drop for Hosted {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl Driver for Server {
    fn facts(&self) -> Facts {
        let transport = if self.endpoint.is_secure() { "wss" } else { "ws" }.into();
        Facts {
            implementation: self.target.ready.implementation.clone(),
            transport,
            ..Facts::default()
        }
    }

    fn not_offered(&self, check: &Check) -> Option<String> {
        checks::not_offered(self, check)
    }

    fn run(&self, job: &Job) -> Tally {
        checks::run(self, job)
    }

    fn gone(&self) -> Option<String> {
        self.health.gone()
    }

    fn secrets(&self) -> Option<&Secrets> {
        Some(&self.secrets)
    }

    fn diagnose(&self) -> Vec<Step> {
        diagnose::steps(self)
    }
}
