//! A run that Rust code has set up, where the environment wins over the code, and the code over a file.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Destination, Session, read_config};
use crate::report;
use crate::runner::{Catalog, Definition, Report, Selection, Silent, Start};
use crate::settings::Settings;
use crate::support::Error;
use crate::support::text::warn;

/// The folder, below that of the whole report, for the report of a filtered run.
const FILTERED: &str = "filtered";

pub struct Builder {
    pub catalog: Catalog,
    pub suite: Arc<Definition>,
    pub settings: Settings,
    pub config: Option<PathBuf>,
    /// The target lives in this process, so the settings may name none.
    pub is_in_process: bool,
}

impl Builder {
    pub fn run(&self, start: Start) -> Result<Report, Error> {
        let session = self.session(Selection::All);
        self.remove_old_report(&session, false)?;
        session?.run(start, &Silent)
    }

    /// Also for a `session` that was refused, so that no old badge is left. `is_narrowed` is whether
    /// libtest's filters left some check out.
    pub(super) fn remove_old_report(
        &self,
        session: &Result<Session, Error>,
        is_narrowed: bool,
    ) -> Result<(), Error> {
        let destination = Destination {
            named: Settings::out_from_environment().or(self.settings.out.clone()),
            config: self.config.clone(),
            default: self.default_out(),
        };
        let is_filtered =
            || is_narrowed || !self.settings.filter.is_empty() || destination.config_has_filter();
        let out = match session {
            Ok(session) => {
                destination.record();
                session.out.clone()
            }
            Err(_) if is_filtered() => destination.of_refused_run().join(FILTERED),
            Err(_) => destination.of_refused_run(),
        };
        if let Some(old) = Report::read(&out).ok().filter(|old| old.suite != self.suite.name) {
            warn(&format!(
                "the {} suite replaces the {} suite's report ({}) in {}; give each suite its own folder, and gate with `wirefault verify --suite`",
                self.suite.name,
                old.suite,
                old.result,
                out.display()
            ));
        }
        report::remove_formats(&out, &[])
    }

    /// The IDs of the suite's checks, which may come from the configuration.
    pub(super) fn check_ids(&self) -> Result<Vec<String>, Error> {
        let suite = match self.suite.awaits_contract() {
            true => self.suite.configured(self.file_settings()?.config_file.as_ref())?,
            false => Arc::clone(&self.suite),
        };
        Ok(suite.checks.iter().map(|check| check.id.clone()).collect())
    }

    fn file_settings(&self) -> Result<Settings, Error> {
        let read = |path: &PathBuf| read_config(&self.catalog, path, Some(&self.suite.name));
        Ok(self.config.as_ref().map(read).transpose()?.unwrap_or_default())
    }

    fn default_out(&self) -> PathBuf {
        ["target", "wirefault", &self.suite.name].iter().collect()
    }

    pub(super) fn session(&self, selection: Selection) -> Result<Session, Error> {
        self.suite.validate()?;
        let mut from_file = self.file_settings()?;
        if self.is_in_process {
            if self.settings.names_a_target() {
                return Err(Error::new(
                    "two targets: one in this process, and a command or an address",
                ));
            }
            from_file.forget_target();
        }
        let from_environment = Settings::default().or_environment(self.suite.paths)?;
        let settings = from_environment.over(self.settings.clone().over(from_file));
        let out = settings.out.clone().unwrap_or_else(|| self.default_out());
        let mut session = Session::new(&self.catalog, &self.suite, settings, selection, out)?;
        if !self.is_in_process {
            session.check_target()?;
        }
        if session.plan.is_filtered() {
            session.out.push(FILTERED);
        }
        Ok(session)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Check;

    #[test]
    fn a_target_in_this_process_is_the_only_one() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "url = 'ws://staging'\ndisposable = true\nseed = 3").unwrap();
        let suite = Arc::new(Definition::new("s", vec![Check::must("s/t/c", &[], "", "")]));
        let mut builder = Builder {
            catalog: Catalog(vec![Arc::clone(&suite)]),
            suite,
            settings: Settings::default(),
            config: Some(file.path().into()),
            is_in_process: true,
        };
        let settings = builder.session(Selection::All).unwrap().settings;
        assert_eq!((settings.names_a_target(), settings.ready().disposable), (false, None));
        builder.settings.url = Some("ws://staging".into());
        let both = builder.session(Selection::All);
        assert!(both.is_err_and(|error| error.to_string().contains("two targets")));
    }
}
