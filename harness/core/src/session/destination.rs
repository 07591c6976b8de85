//! Finds the earlier report that a refused run must remove.
//!
//! A configuration that is spoilt no longer says where its reports went. So each run that takes
//! `out` from a configuration records that beside the file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::support::text::warn;
use crate::support::{state, user_files};

/// Whatever may name the folder of a run's report.
pub struct Destination {
    /// By a flag, the environment or code, which win over the configuration.
    pub named: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub default: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    /// As the configuration spelled it, so that the project can be moved.
    out: Option<PathBuf>,
}

/// What a configuration says of its report, if it is at least TOML.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Stated {
    out: Option<PathBuf>,
    filter: Option<Filter>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Filter {
    Globs(Vec<String>),
    Mistaken(serde::de::IgnoredAny),
}

impl Destination {
    /// Call it once the run's settings have been accepted.
    pub fn record(&self) {
        let Some((folder, name)) = self.place_of_record() else { return };
        let out = self.stated().out;
        if self.named.is_none()
            && out != self.recorded()
            && let Err(error) = state::write(folder, &name, &Record { format: state::FORMAT, out })
        {
            warn(&format!(
                "{error}; a run that cannot read the configuration will leave the old report, unless --out or WIREFAULT_OUT names its folder"
            ));
        }
    }

    /// Where a run that was refused would have written.
    pub fn of_refused_run(&self) -> PathBuf {
        let by_config = || {
            let (folder, _) = self.place_of_record()?;
            Some(folder.join(self.stated().out.or_else(|| self.recorded())?))
        };
        self.named.clone().or_else(by_config).unwrap_or_else(|| self.default.clone())
    }

    pub(super) fn config_has_filter(&self) -> bool {
        matches!(self.stated().filter, Some(Filter::Globs(globs)) if !globs.is_empty())
    }

    fn stated(&self) -> Stated {
        // A pipe cannot be read a second time.
        let file = self.config.as_deref().filter(|config| config.is_file());
        let text = file.and_then(|file| user_files::read_text(file).ok());
        text.and_then(|text| toml::from_str(&text).ok()).unwrap_or_default()
    }

    fn recorded(&self) -> Option<PathBuf> {
        let (folder, name) = self.place_of_record()?;
        state::read::<Record>(folder, &name)?.out
    }

    fn place_of_record(&self) -> Option<(&Path, String)> {
        let config = self.config.as_deref()?;
        Some((config.parent()?, format!("{}.json", config.file_name()?.display())))
    }
}
