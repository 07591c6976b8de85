//! The builder behind `cargo test`.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use wirefault_core::launch;
use wirefault_core::runner::{Start, start_contract};
use wirefault_core::session::Builder;
use wirefault_core::settings::{Ready, Seed, Settings};
use wirefault_core::{Error, Report};

use crate::catalog::{built_in, catalog};
use crate::library::Adapter;
use crate::mwp::server::InProcessServer;
use crate::mwp::world::World;
use crate::{jcs, mwp};

/// A suite, its target and its settings.
///
/// The variables `WIREFAULT_SEED`, `WIREFAULT_CASES`, `WIREFAULT_OUT`, `WIREFAULT_RELEASE` and
/// `WIREFAULT_REVISION` win over these methods, which win over [`config`](Self::config). Naming a
/// target replaces that of the file.
#[must_use = "a suite does nothing until `main` or `run`"]
pub struct Suite {
    name: &'static str,
    settings: Settings,
    config: Option<PathBuf>,
    in_process: Option<InProcess>,
}

/// A target that lives in the caller's process.
enum InProcess {
    Server(InProcessServer),
    Library(Arc<dyn Adapter>),
    /// Of a suite with a contract.
    Api(launch::InProcess),
}

impl Suite {
    /// Tests a MissionWeaveProtocol 0.1 server.
    pub fn mwp() -> Self {
        Self::named("mwp")
    }

    /// Tests a MissionWeaveProtocol 0.1 library through an adapter.
    pub fn mwp_sdk() -> Self {
        Self::named("mwp-sdk")
    }

    /// Tests an RFC 8785 library through an adapter.
    pub fn jcs() -> Self {
        Self::named("jcs")
    }

    /// Judges the retries of an MWP client, which [`launch`](Self::launch) starts once per scenario.
    pub fn mwp_client() -> Self {
        Self::named("mwp-client")
    }

    /// Tests a Tenon control plane, reached by its Unix socket.
    #[cfg(unix)]
    pub fn tenon() -> Self {
        Self::named("tenon")
    }

    /// Judges the retries of a Tenon client, which [`launch`](Self::launch) starts once per scenario.
    #[cfg(unix)]
    pub fn tenon_client() -> Self {
        Self::named("tenon-client")
    }

    /// Tests an HTTP API against the contract in its [`config`](Self::config), which is
    /// `wirefault.toml` unless you name another.
    pub fn http() -> Self {
        Self::named("http").config("wirefault.toml")
    }

    /// Tests a JSON-RPC 2.0 server, on stdio or over HTTP.
    pub fn jsonrpc() -> Self {
        Self::named("jsonrpc")
    }

    /// Tests a Model Context Protocol server, on stdio or over Streamable HTTP.
    pub fn mcp() -> Self {
        Self::named("mcp")
    }

    /// Starts an HTTP server in this process, for [`http`](Self::http), [`jsonrpc`](Self::jsonrpc) or [`mcp`](Self::mcp).
    ///
    /// `start` returns where it listens and a guard that keeps it alive, such as its runtime. It is
    /// called once, on a thread outside any async runtime, and the guard is dropped there after the
    /// last check.
    pub fn start<Guard: 'static>(
        self,
        start: impl FnOnce() -> (Ready, Guard) + Send + 'static,
    ) -> Self {
        Self { in_process: Some(InProcess::Api(launch::InProcess::new(|()| start()))), ..self }
    }

    /// Starts an MWP server in this process.
    ///
    /// `start` seeds the server with the [`World`], and returns where it listens and a guard that keeps
    /// it alive, such as its runtime. It is called once, on a thread outside any async runtime, and
    /// the guard is dropped there after the last check.
    pub fn serve<Guard: 'static>(
        self,
        start: impl FnOnce(&World) -> (Ready, Guard) + Send + 'static,
    ) -> Self {
        Self { in_process: Some(InProcess::Server(InProcessServer::new(start))), ..self }
    }

    /// Tests a Rust library in this process, for [`mwp_sdk`](Self::mwp_sdk) or [`jcs`](Self::jcs).
    pub fn adapter(self, adapter: impl Adapter) -> Self {
        Self { in_process: Some(InProcess::Library(Arc::new(adapter))), ..self }
    }

    /// Tests a Tenon control plane that is already listening at `path`.
    #[cfg(unix)]
    pub fn socket(self, path: impl Into<PathBuf>) -> Self {
        self.set(|settings| settings.socket = Some(path.into()))
    }

    /// The folder of the official MWP release, which turns on the `release` profile.
    pub fn release(self, folder: impl Into<PathBuf>) -> Self {
        self.set(|settings| {
            drop(settings.paths.insert(mwp::sdk::release::FOLDER.key.into(), folder.into()))
        })
    }

    /// Starts the target with this command line, and stops it at the end.
    pub fn launch(self, argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let words = argv.into_iter().map(|word| word.as_ref().to_string_lossy().into());
        self.set(|settings| settings.command = words.collect())
    }

    /// Tests a server or HTTP adapter that is already running.
    pub fn url(self, url: impl Into<String>) -> Self {
        self.set(|settings| settings.url = Some(url.into()))
    }

    /// Tests a running target whose ready line is in this file.
    pub fn ready_file(self, path: impl Into<PathBuf>) -> Self {
        self.set(|settings| settings.ready_file = Some(path.into()))
    }

    /// Takes the target and any other setting from a `wirefault.toml`.
    pub fn config(self, path: impl Into<PathBuf>) -> Self {
        Self { config: Some(path.into()), ..self }
    }

    /// Where the report goes. The default is `target/wirefault/SUITE`.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        self.set(|settings| settings.out = Some(folder.into()))
    }

    /// The seed of generated cases.
    pub fn seed(self, seed: u64) -> Self {
        self.set(|settings| settings.seed = Some(Seed::Fixed(seed)))
    }

    /// Cases per generator.
    pub fn cases(self, cases: u64) -> Self {
        self.set(|settings| settings.cases = Some(cases))
    }

    /// The deadline of one exchange. The default is 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.set(|settings| settings.timeout = Some(timeout.as_secs_f64()))
    }

    /// Runs only the checks whose ID matches this glob, or that of another call.
    pub fn filter(self, glob: impl Into<String>) -> Self {
        self.set(|settings| settings.filter.push(glob.into()))
    }

    /// Demands a profile even if the target does not offer it.
    pub fn require(self, profile: impl Into<String>) -> Self {
        self.set(|settings| settings.require.push(profile.into()))
    }

    /// Allows a kind of check that is opt-in or cannot be undone.
    pub fn allow(self, name: impl Into<String>) -> Self {
        self.set(|settings| settings.allow.push(name.into()))
    }

    /// Fails the run on a warning.
    pub fn strict(self) -> Self {
        self.set(|settings| settings.strict = true)
    }

    /// Adds a folder of your own vectors and saved failures.
    pub fn vectors(self, folder: impl Into<PathBuf>) -> Self {
        self.set(|settings| settings.vectors.push(folder.into()))
    }

    /// Known failures, which then fail neither their trial nor [`Report::exit_code`].
    ///
    /// `WIREFAULT_WRITE_BASELINE=FILE cargo test` writes the file.
    pub fn baseline(self, path: impl Into<PathBuf>) -> Self {
        self.set(|settings| settings.baseline = Some(path.into()))
    }

    /// The revision of the implementation, for `wirefault verify --revision`.
    pub fn revision(self, revision: impl Into<String>) -> Self {
        self.set(|settings| settings.revision = Some(revision.into()))
    }

    /// Runs the suite and writes its report. It may be called from inside an async runtime.
    ///
    /// A failing target is not an `Err`: look at [`Report::result`].
    pub fn run(self) -> Result<Report, Error> {
        let (builder, start) = self.into_parts();
        builder.run(start)
    }

    /// Runs the suite as the `main` of a `harness = false` test, with one trial for each check.
    pub fn main(self) -> ExitCode {
        let (builder, start) = self.into_parts();
        builder.main(start, None)
    }

    /// Like [`main`](Self::main), with one more trial, `SUITE/report`, which hands the report to
    /// `inspect` and fails if that panics. It is ignored in a filtered run.
    ///
    /// ```no_run
    /// fn main() -> std::process::ExitCode {
    ///     let suite = wirefault::Suite::mwp().launch(["./my-server"]);
    ///     suite.main_with(|report| assert!(report.checks.len() > 1))
    /// }
    /// ```
    pub fn main_with(self, inspect: impl FnOnce(&Report) + Send + 'static) -> ExitCode {
        let (builder, start) = self.into_parts();
        builder.main(start, Some(Box::new(inspect)))
    }

    fn named(name: &'static str) -> Self {
        Self { name, settings: Settings::default(), config: None, in_process: None }
    }

    fn set(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    fn into_parts(self) -> (Builder, Start) {
        let Self { name, settings, config, in_process } = self;
        let suite = Arc::clone(catalog().named(name).expect("it is in the catalog"));
        let is_in_process = in_process.is_some();
        let start: Start = Box::new(move |settings, plan| match (in_process, name) {
            (None, _) => (built_in(name).start)(settings, plan),
            (Some(InProcess::Api(server)), _) if plan.suite.contract.is_some() => {
                start_contract(settings, plan, Some(server))
            }
            (Some(InProcess::Server(server)), "mwp") => {
                mwp::server::start(settings, plan, Some(server))
            }
            (Some(InProcess::Library(adapter)), "mwp-sdk") => {
                mwp::sdk::start(settings, Some(adapter))
            }
            (Some(InProcess::Library(adapter)), "jcs") => jcs::start(settings, Some(adapter)),
            (Some(_), _) => {
                let uses = "`serve` is for the mwp suite, `start` for http, jsonrpc and mcp, and `adapter` for mwp-sdk and jcs";
                Err(Error::new(format!("the {name} suite cannot test this target: {uses}")).into())
            }
        });
        (Builder { catalog: catalog().clone(), suite, settings, config, is_in_process }, start)
    }
}
