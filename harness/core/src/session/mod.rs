//! One run from settings to files on disk. The command line and the Rust API both come through here.

mod builder;
mod config_file;
mod contract_suite;
mod destination;
mod own_suite;
mod ready_file;
mod trials;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use builder::Builder;
pub use config_file::{COMMON_KEYS, read_config};
pub use contract_suite::ContractSuite;
pub use destination::Destination;
pub use own_suite::Suite;
pub use trials::Inspect;

use crate::report::baseline::Baseline;
use crate::report::{self, saved_failures};
use crate::runner::{self, Catalog, Definition, Plan, Progress, Report, Selection, Start};
use crate::settings::Settings;
use crate::support::text::{count, plain, tell, warn};
use crate::support::{Error, user_files};

pub struct Session {
    pub plan: Plan,
    pub settings: Settings,
    pub out: PathBuf,
    /// The files and folders whose cases the run reads. It removes no saved failure among them.
    pub inputs: Vec<PathBuf>,
    baseline: Option<Baseline>,
}

impl Session {
    /// Refuses bad settings before any target is touched.
    pub fn new(
        catalog: &Catalog,
        suite: &Arc<Definition>,
        settings: Settings,
        selection: Selection,
        out: PathBuf,
    ) -> Result<Self, Error> {
        settings.validate()?;
        let suite = &suite.configured(settings.config_file.as_ref())?;
        let settings = ready_file::over_ready_file(settings)?;
        settings.ready().add_secrets_to(&settings.secrets);
        let locate = |error| settings.explain(error);
        if suite.uses("headers") {
            settings.read_headers().map_err(locate)?;
        }
        // A configuration may name the baseline that this run is about to create.
        let is_rewritten = settings.write_baseline.is_some();
        let is_due = |path: &&Path| !is_rewritten || path.exists();
        let path = settings.baseline.as_deref().filter(is_due);
        let baseline = path.map(|path| Baseline::read(path, suite, is_rewritten));
        let baseline = baseline.transpose().map_err(locate)?;
        let plan = Plan::new(catalog, suite, &settings, selection).map_err(locate)?;
        Ok(Self { plan, inputs: settings.vectors.clone(), settings, out, baseline })
    }

    pub fn check_target(&self) -> Result<(), Error> {
        match &self.settings.config_file {
            _ if self.settings.names_a_target() => Ok(()),
            Some(file) => Err(Error::in_file(
                &file.path,
                "no target: it has no `command`, `url`, `socket` or `ready`",
            )),
            None => Err(Error::new(
                "no target: give a command after `--`, or --url, --socket, --ready or --config",
            )),
        }
    }

    /// Names each setting that was given in vain.
    pub fn warn_of_unused_settings(&self) {
        let suite = &self.plan.suite;
        for key in self.settings.optional_keys().filter(|key| !suite.uses(key)) {
            warn(&format!("the {} suite does not use `{key}`", suite.name));
        }
    }

    pub fn run(&self, start: Start, progress: &dyn Progress) -> Result<Report, Error> {
        self.warn_of_unused_settings();
        report::remove_formats(&self.out, &[])?;
        report::check_formats(&self.out)?;
        let to_write = self.baseline_to_write()?;
        let locate = |error| self.settings.explain(error);
        std::fs::create_dir_all(&self.out).map_err(|error| {
            let resolved = std::path::absolute(&self.out).unwrap_or_default();
            locate(Error::in_file(&self.out, error).about(resolved))
        })?;
        let mut report =
            runner::run(&self.plan, &self.settings, start, progress).map_err(locate)?;
        if let Some(baseline) = &self.baseline {
            baseline.apply(&mut report);
        }
        saved_failures::save(&mut report, &self.out, &self.inputs)?;
        report::write_formats(&report, &self.out)?;
        if let Some((path, baseline)) = to_write {
            write_baseline(path, baseline, &report)?;
        }
        Ok(report)
    }

    /// Read before the run, so that a file of another kind is refused rather than replaced.
    fn baseline_to_write(&self) -> Result<Option<(&Path, Baseline)>, Error> {
        let suite = &self.plan.suite;
        Ok(match self.settings.write_baseline.as_deref() {
            Some(path)
                if user_files::file_behind(path)?.metadata().is_ok_and(|file| file.len() > 0) =>
            {
                Some((path, Baseline::read(path, suite, true)?))
            }
            path => path.map(|path| (path, Baseline::empty(&suite.name))),
        })
    }
}

fn write_baseline(path: &Path, mut baseline: Baseline, report: &Report) -> Result<(), Error> {
    let name = plain(&path.to_string_lossy());
    if report.problem.is_some() {
        tell(&format!("wirefault: {name} was not written, because the run did not finish\n"));
        return Ok(());
    }
    baseline.update(report);
    user_files::write(path, user_files::pretty_json(&baseline))?;
    let failures = count(baseline.len() as u64, "known failure");
    tell(&format!("wirefault: wrote {failures} to {name}\n"));
    Ok(())
}
