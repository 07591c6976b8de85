//! The builder behind `cargo test`.

use std::ffi::OsStr;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use crate::engine::progress::Silent;
use crate::engine::{InProcess, Selection, SuiteDef};
use crate::report;
use crate::session::{Destination, Session};
use crate::settings::{Seed, Settings};
use crate::text::plain;
use crate::{Error, Report};

/// The folder, below that of the whole report, for the report of a filtered run.
const FILTERED: &str = "filtered";

/// A suite, its target and its settings.
///
/// The variables `WIREFAULT_SEED`, `WIREFAULT_CASES`, `WIREFAULT_OUT`, `WIREFAULT_RELEASE` and
/// `WIREFAULT_REVISION` win over these methods, which win over [`config`](Self::config). Naming a
/// target replaces that of the file.
#[must_use = "a suite does nothing until `main` or `run`"]
pub struct Suite {
    pub(crate) def: &'static SuiteDef,
    pub(crate) settings: Settings,
    pub(crate) config: Option<PathBuf>,
    pub(crate) in_process: Option<InProcess>,
}

impl Suite {
    pub(crate) fn of(def: &'static SuiteDef) -> Self {
        Self { def, settings: Settings::default(), config: None, in_process: None }
    }

    pub(crate) fn set(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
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
    pub fn run(mut self) -> Result<Report, Error> {
        self.remove_old_report(&Selection::All)?;
        self.session(Selection::All)?.run(self.in_process.take(), &Silent)
    }

    /// Comes before [`session`](Self::session), so that a run that is refused leaves no old badge.
    pub(crate) fn remove_old_report(&self, selection: &Selection) -> Result<(), Error> {
        let config = self.config.as_deref().map(Destination::in_config).unwrap_or_default();
        let out = Settings::out_from_environment().or(self.settings.out.clone()).or(config.out);
        let mut out = out.unwrap_or_else(|| self.default_out());
        let is_narrowed =
            matches!(selection, Selection::Only(ids) if ids.len() < (self.def.checks)().len());
        if is_narrowed || config.is_filtered || !self.settings.filter.is_empty() {
            out.push(FILTERED);
        }
        if let Some(old) = Report::read(&out).ok().filter(|old| old.suite != self.def.name) {
            let warning = format!(
                "wirefault: warning: the {} suite replaces the {} suite's report ({}) in {}; give each suite its own folder, and gate with `wirefault verify --suite`",
                self.def.name,
                old.suite,
                old.result,
                out.display()
            );
            // libtest would swallow the `eprintln!` of a test that passes.
            let _ = writeln!(std::io::stderr(), "{}", plain(&warning));
        }
        report::remove_formats(&out)
    }

    fn default_out(&self) -> PathBuf {
        ["target", "wirefault", self.def.name].iter().collect()
    }

    pub(crate) fn session(&self, selection: Selection) -> Result<Session, Error> {
        let read = |path: &PathBuf| Settings::from_file(path, Some(self.def.name));
        let mut from_file = self.config.as_ref().map(read).transpose()?.unwrap_or_default();
        if self.in_process.is_some() {
            if self.settings.names_a_target() {
                return Err(Error::new(
                    "two targets: one in this process, and a command or an address",
                ));
            }
            from_file.forget_target();
        }
        let settings =
            Settings::default().or_environment()?.over(self.settings.clone().over(from_file));
        let out = settings.out.clone().unwrap_or_else(|| self.default_out());
        let mut session = Session::new(self.def, settings, selection, out)?;
        if session.plan.is_filtered() {
            session.out.push(FILTERED);
        }
        Ok(session)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ready;

    #[test]
    fn a_server_in_this_process_is_the_only_target() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "url = 'ws://staging'\ndisposable = true\nseed = 3").unwrap();
        let serving = || Suite::mwp().serve(|_| (Ready::default(), ()));
        let settings = serving().config(file.path()).session(Selection::All).unwrap().settings;
        assert_eq!((settings.names_a_target(), settings.ready().disposable), (false, None));
        let both = serving().url("ws://staging").session(Selection::All);
        assert!(both.is_err_and(|error| error.to_string().contains("two targets")));
    }
}
