//! `wirefault run` and `wirefault replay`.

use std::path::{Path, PathBuf};

use super::live::Live;
use super::say;
use crate::engine::{Selection, SuiteDef, interrupt, vectors};
use crate::report::terminal::{self, ReplayHint};
use crate::session::{Destination, Session};
use crate::settings::Settings;
use crate::{Error, Report, report, suites};

pub(super) const DEFAULT_OUT: &str = "target/wirefault";
pub(super) const DEFAULT_CONFIG: &str = "wirefault.toml";

#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// mwp, mwp-sdk, jcs, tenon, mwp-client or tenon-client
    pub suite: Option<String>,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(clap::Args)]
pub(super) struct ReplayArgs {
    /// A file from the report's failures folder
    file: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(clap::Args)]
pub(super) struct TargetArgs {
    /// Take settings from this file; flags win [default: wirefault.toml, if no flag names a target]
    #[arg(long, value_name = "FILE", help_heading = "Target")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flags: Settings,
}

impl TargetArgs {
    /// The suite and its settings: the flags over the environment, over the configuration file.
    pub(super) fn resolve(
        &self,
        suite: Option<&str>,
    ) -> Result<(&'static SuiteDef, Settings), Error> {
        suite.map(suites::named).transpose()?;
        let from_file = self.config().map(|path| Settings::from_file(&path, suite)).transpose()?;
        let settings = self.flags.clone().or_environment()?.over(from_file.unwrap_or_default());
        let name = suite.or(settings.suite.as_deref());
        let name = name.ok_or_else(|| {
            Error::new("name a suite, as in `wirefault run mwp -- ./server`, or give --config")
        })?;
        Ok((suites::named(name)?, settings))
    }

    fn config(&self) -> Option<PathBuf> {
        let is_implied = !self.flags.names_a_target() && Path::new(DEFAULT_CONFIG).is_file();
        self.config.clone().or(is_implied.then(|| DEFAULT_CONFIG.into()))
    }

    /// The words that reach the same target again.
    pub(super) fn words(&self) -> String {
        self.flags.words(&self.config())
    }
}

pub(super) fn run(args: RunArgs) -> Result<u8, Error> {
    let in_config = || Destination::in_config(&args.target.config()?).out;
    let out = args.target.flags.out.clone().or_else(Settings::out_from_environment);
    let out = out.or_else(in_config).unwrap_or(DEFAULT_OUT.into());
    report::remove_formats(&out)?;
    let (suite, settings) = args.target.resolve(args.suite.as_deref())?;
    Ok(run_and_print(&Session::new(suite, settings, Selection::All, out)?, &args.target.words())?
        .exit_code())
}

pub(super) fn replay(args: ReplayArgs) -> Result<u8, Error> {
    let (suite, file) = vectors::read(&args.file)?;
    let (_, settings) = args.target.resolve(Some(suite.name))?;
    // A replay must not replace the report and the failures that it came from.
    let beside_the_run = settings.out.as_deref().unwrap_or(Path::new(DEFAULT_OUT)).join("replay");
    let holds_the_file = |out: &PathBuf| {
        args.file.canonicalize().is_ok_and(|file| {
            out.join("failures").canonicalize().is_ok_and(|failures| file.starts_with(failures))
        })
    };
    let out =
        args.target.flags.out.clone().filter(|out| !holds_the_file(out)).unwrap_or(beside_the_run);
    let settings = Settings { baseline: None, write_baseline: None, ..settings };
    Ok(run_and_print(
        &Session::new(suite, settings, Selection::Replay(file), out)?,
        &args.target.words(),
    )?
    .exit_code())
}

pub(super) fn run_and_print(session: &Session, target_words: &str) -> Result<Report, Error> {
    interrupt::listen();
    let report = session.run(None, &Live::new())?;
    let hint = ReplayHint { out: &session.out, target: target_words };
    say(&format!("\n{}", terminal::render(&report, &hint)));
    Ok(report)
}
