//! A suite that is written outside wirefault.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::Builder;
use crate::analysis::Secrets;
use crate::check::{Check, Job, Table, Tally};
use crate::runner::{Catalog, Definition, Driver, Facts, Report, Start, StartError};
use crate::settings::{Implementation, Seed, Settings};
use crate::support::Error;

type StartTarget<Target> = Box<dyn FnOnce(&Secrets) -> Result<Target, String> + Send>;
type RunCheck<Target> = Box<dyn Fn(&Target, &Job) -> Tally + Send + Sync>;

/// Your checks, and the `Target` that they test. They run one at a time, in the order given.
///
/// The variables `WIREFAULT_SEED`, `WIREFAULT_CASES`, `WIREFAULT_OUT` and `WIREFAULT_REVISION` win
/// over these methods.
#[must_use = "a suite does nothing until `main` or `run`"]
pub struct Suite<Target> {
    name: String,
    version: String,
    start: StartTarget<Target>,
    checks: Vec<(Check, RunCheck<Target>)>,
    settings: Settings,
}

impl<Target: Sync + 'static> Suite<Target> {
    /// `name` and `version` are the suite's own. Raise the version when its checks judge differently.
    ///
    /// `start` brings the target up, and adds what it must not reveal to the [`Secrets`]. Its `Err`
    /// leaves every check unproven. The target is dropped after the last check.
    pub fn new(
        name: &str,
        version: &str,
        start: impl FnOnce(&Secrets) -> Result<Target, String> + Send + 'static,
    ) -> Self {
        let (name, version, start) = (name.into(), version.into(), Box::new(start));
        Self { name, version, start, checks: Vec::new(), settings: Settings::default() }
    }

    /// Adds a check, and the function that runs it. One that panics is unproven.
    pub fn check(
        mut self,
        check: Check,
        run: impl Fn(&Target, &Job) -> Tally + Send + Sync + 'static,
    ) -> Self {
        self.checks.push((check, Box::new(run)));
        self
    }

    /// Names the implementation under test in the report.
    pub fn implementation(mut self, name: &str, version: &str) -> Self {
        let implementation = Implementation { name: name.into(), version: version.into() };
        self.settings.declared.implementation = Some(implementation);
        self
    }

    /// Where the report goes. The default is `target/wirefault/SUITE`.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.out = Some(folder.into());
        self
    }

    /// The seed of generated cases.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = Some(Seed::Fixed(seed));
        self
    }

    /// Known failures, which then fail neither their trial nor [`Report::exit_code`].
    ///
    /// `WIREFAULT_WRITE_BASELINE=FILE cargo test` writes the file.
    pub fn baseline(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.baseline = Some(path.into());
        self
    }

    /// Runs the suite and writes its report. A failing target is not an `Err`: look at [`Report::result`].
    pub fn run(self) -> Result<Report, Error> {
        let (builder, start) = self.into_parts();
        builder.run(start)
    }

    /// Runs the suite as the `main` of a `harness = false` test, with one trial for each check.
    pub fn main(self) -> ExitCode {
        let (builder, start) = self.into_parts();
        builder.main(start, None)
    }

    fn into_parts(self) -> (Builder, Start) {
        let Self { name, version, start, checks, settings } = self;
        let checks = Table::new(checks);
        let suite = Arc::new(Definition { version, ..Definition::new(&name, checks.checks()) });
        let catalog = Catalog(vec![Arc::clone(&suite)]);
        let start: Start = Box::new(move |settings, _| {
            let target = start(&settings.secrets).map_err(StartError::Down)?;
            Ok(Box::new(Started { target, checks }))
        });
        (Builder { catalog, suite, settings, config: None, is_in_process: true }, start)
    }
}

struct Started<Target> {
    target: Target,
    checks: Table<(Check, RunCheck<Target>)>,
}

impl<Target: Sync> Driver for Started<Target> {
    fn facts(&self) -> Facts {
        Facts::default()
    }

    fn run(&self, job: &Job) -> Tally {
        self.checks.row(job.check).1(&self.target, job)
    }
}
