//! `wirefault run` and `wirefault replay`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wirefault_core::report;
use wirefault_core::report::terminal::{self, ReplayHint};
use wirefault_core::runner::{Definition, Selection, vectors};
use wirefault_core::session::{Destination, Session, read_config};
use wirefault_core::settings::Settings;
use wirefault_core::support::text::complain;
use wirefault_core::support::{interrupt, user_files};
use wirefault_core::{Error, Report};

use super::live::{Listed, Live};
use super::output::say;
use crate::catalog::{built_in, catalog};

pub(super) const DEFAULT_OUT: &str = "target/wirefault";
pub(super) const DEFAULT_CONFIG: &str = "wirefault.toml";

#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// mwp, mwp-sdk, jcs, tenon, mwp-client, tenon-client, http, jsonrpc or mcp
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
    /// Take settings from this file; flags win [default: wirefault.toml, for http or if no flag names a target]
    #[arg(long, value_name = "FILE", help_heading = "Target")]
    config: Option<PathBuf>,
    /// The private world file that the running server was seeded from (mwp)
    #[arg(long, value_name = "FILE", help_heading = "Target")]
    world: Option<PathBuf>,
    /// A tenon-cli binary to test beside the socket (tenon)
    #[arg(long, value_name = "PATH", help_heading = "Target")]
    cli: Option<PathBuf>,
    /// The official MWP release, for the `release` profile (mwp-sdk)
    #[arg(long, value_name = "DIR")]
    release: Option<PathBuf>,
    /// Print every check, and whole frames and traces
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    flags: Settings,
}

impl TargetArgs {
    /// The suite and its settings: the flags over the environment, over the configuration file.
    pub(super) fn resolve(
        &self,
        suite: Option<&str>,
    ) -> Result<(&'static Arc<Definition>, Settings), Error> {
        suite.map(|name| catalog().named(name)).transpose()?;
        let read = |path: PathBuf| read_config(catalog(), &path, suite);
        let from_file = self.config().map(read).transpose()?.unwrap_or_default();
        let name = suite.or(from_file.suite.as_deref()).ok_or_else(|| {
            Error::new("name a suite, as in `wirefault run mwp -- ./server`, or give --config")
        })?;
        let suite = catalog().named(name)?;
        Ok((suite, self.all_flags().or_environment(suite.paths)?.over(from_file)))
    }

    /// A suite that cannot run without a contract reads the default file even beside another target.
    pub(super) fn imply_contract(&mut self, suite: Option<&str>) {
        let suite = suite.and_then(|name| catalog().named(name).ok());
        if suite.is_some_and(|suite| suite.configured(None).is_err())
            && Path::new(DEFAULT_CONFIG).is_file()
        {
            self.config.get_or_insert(DEFAULT_CONFIG.into());
        }
    }

    fn all_flags(&self) -> Settings {
        let paths = [("world", &self.world), ("cli", &self.cli), ("release", &self.release)];
        let given = paths.into_iter().filter_map(|(key, path)| Some((key.into(), path.clone()?)));
        Settings { paths: given.collect(), ..self.flags.clone() }
    }

    fn config(&self) -> Option<PathBuf> {
        let is_implied = !self.flags.names_a_target() && Path::new(DEFAULT_CONFIG).is_file();
        self.config.clone().or(is_implied.then(|| DEFAULT_CONFIG.into()))
    }

    /// The words that reach the same target again.
    pub(super) fn words(&self, session: &Session) -> String {
        self.all_flags().words(&self.config(), &session.settings.secrets)
    }
}

pub(super) fn run(RunArgs { suite, mut target }: RunArgs) -> Result<u8, Error> {
    target.imply_contract(suite.as_deref());
    let destination =
        destination(target.flags.out.clone(), target.config.clone(), target.flags.names_a_target());
    let accepted = target.resolve(suite.as_deref()).and_then(|(suite, settings)| {
        let out = settings.out.clone().unwrap_or(DEFAULT_OUT.into());
        session(suite, settings, Selection::All, out)
    });
    let session = accepted.inspect_err(|_| {
        report::remove_formats(&destination.of_refused_run(), &[])
            .unwrap_or_else(|error| complain(&error));
    })?;
    destination.record();
    Ok(run_and_print(&session, &target)?.exit_code())
}

/// The suite that a configuration file is for, with the checks that the file asks for.
pub(super) fn suite_of_config(path: &Path, suite: Option<&str>) -> Result<Arc<Definition>, Error> {
    let settings = read_config(catalog(), path, suite)?;
    let name = suite
        .or(settings.suite.as_deref())
        .ok_or_else(|| Error::in_file(path, "names no `suite`"))?;
    catalog().named(name)?.configured(settings.config_file.as_ref())
}

/// `out` and `config` are the flags. The default configuration counts even if it has gone missing.
pub(super) fn destination(
    out: Option<PathBuf>,
    config: Option<PathBuf>,
    names_a_target: bool,
) -> Destination {
    Destination {
        named: out.or_else(Settings::out_from_environment),
        config: config.or((!names_a_target).then(|| DEFAULT_CONFIG.into())),
        default: DEFAULT_OUT.into(),
    }
}

pub(super) fn replay(mut args: ReplayArgs) -> Result<u8, Error> {
    let (suite, file) = vectors::read(catalog(), &args.file)?;
    args.target.imply_contract(Some(&suite.name));
    let (_, settings) = args.target.resolve(Some(&suite.name))?;
    vectors::check_against_contract(&*suite.configured(settings.config_file.as_ref())?, &file)
        .map_err(|problem| Error::in_file(&args.file, problem))?;
    // A replay must not replace the report and the failures that it came from.
    let beside_the_run = settings.out.as_deref().unwrap_or(Path::new(DEFAULT_OUT)).join("replay");
    let holds_the_file = |out: &PathBuf| user_files::is_among(&args.file, &[out.join("failures")]);
    let out =
        args.target.flags.out.clone().filter(|out| !holds_the_file(out)).unwrap_or(beside_the_run);
    let settings = Settings { baseline: None, write_baseline: None, ..settings };
    let mut session = session(suite, settings, Selection::Replay(file), out)?;
    session.inputs.push(args.file);
    Ok(run_and_print(&session, &args.target)?.exit_code())
}

pub(super) fn session(
    suite: &Arc<Definition>,
    settings: Settings,
    selection: Selection,
    out: PathBuf,
) -> Result<Session, Error> {
    let session = Session::new(catalog(), suite, settings, selection, out)?;
    session.check_target().map(|()| session)
}

pub(super) fn run_live(session: &Session, listed: Listed) -> Result<Report, Error> {
    interrupt::listen();
    session.run(Box::new(built_in(&session.plan.suite.name).start), &Live::new(listed))
}

fn run_and_print(session: &Session, target: &TargetArgs) -> Result<Report, Error> {
    // A log is searched later, so it keeps a line for every check.
    let is_watched = std::io::stdout().is_terminal() && !target.verbose;
    let report = run_live(session, if is_watched { Listed::Troubled } else { Listed::All })?;
    let words = target.words(session);
    let hint = ReplayHint { out: &session.out, target: &words, is_verbose: target.verbose };
    say(&format!("\n{}", terminal::render(&report, &hint)));
    Ok(report)
}
