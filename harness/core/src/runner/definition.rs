//! What is known of a suite before its target is touched.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::contract::ContractHooks;
use crate::check::Check;
use crate::settings::PathSetting;
use crate::support::{Error, user_files};

pub struct Definition {
    pub name: String,
    pub version: String,
    /// In report order. The list never depends on the target.
    pub checks: Vec<Check>,
    /// How many checks can run at once without meeting, whatever the target.
    pub lanes: usize,
    /// The names that `--allow` takes.
    pub allowances: &'static [&'static str],
    /// The files of its own cases, for its digest.
    pub vectors: Vec<&'static [u8]>,
    /// Parses the text of a user's vector file for this check, to refuse a bad one before the run.
    pub check_vectors: fn(&Check, &str) -> Result<(), String>,
    /// Whether a file among a user's vectors is other data of this suite, which holds no cases.
    pub is_other_data: fn(&str) -> Result<bool, String>,
    /// Those that it uses of `url`, `socket`, `ca`, `cert`, `key`, `headers`, `control` and `disposable`.
    pub target_keys: &'static [&'static str],
    pub paths: &'static [PathSetting],
    /// Configuration keys and ready-line members that only this suite knows; they arrive in `Ready::own`.
    pub own_keys: &'static [&'static str],
    /// Parses those keys from a whole configuration file, so that a mistake is reported with its line.
    pub check_own_keys: fn(&str) -> Result<(), toml::de::Error>,
    /// Set if its checks come from the configuration.
    pub contract: Option<ContractHooks>,
}

impl Definition {
    /// A suite that runs one check at a time, and has no vectors or settings of its own.
    pub fn new(name: &str, checks: Vec<Check>) -> Self {
        Self {
            name: name.into(),
            version: super::VERSION.into(),
            checks,
            lanes: 1,
            allowances: &[],
            vectors: Vec::new(),
            check_vectors: |check, _| Err(format!("{} takes no vectors", check.id)),
            is_other_data: |_| Ok(false),
            target_keys: &[],
            paths: &[],
            own_keys: &[],
            check_own_keys: |_| Ok(()),
            contract: None,
        }
    }

    /// The error names the nearest ID.
    pub fn check(&self, id: &str) -> Result<&Check, String> {
        user_files::known("check", id, self.checks.iter().map(|check| check.id.as_str()))?;
        Ok(self.checks.iter().find(|check| check.id == id).expect("it is known"))
    }

    /// Refuses a suite whose report could not be read as it is meant.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let is_name_character = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let (prefix, mut seen) = (format!("{}/", self.name), BTreeSet::new());
        let mut ids = self.checks.iter().map(|check| &check.id);
        let problem = if self.name.is_empty() || !self.name.chars().all(is_name_character) {
            "its name may hold only letters, digits, `-` and `_`".into()
        } else if let Some(id) = ids.clone().find(|id| !id.starts_with(&prefix)) {
            format!("the ID {id} does not start with {prefix}")
        } else if let Some(id) = ids.find(|id| !seen.insert(*id)) {
            format!("two checks have the ID {id}")
        } else if self.checks.iter().all(|check| check.profile != "core") {
            "no check is in the `core` profile, so no run could prove anything".into()
        } else {
            return Ok(());
        };
        Err(Error::new(format!("the suite {:?} cannot run: {problem}", self.name)))
    }

    pub(crate) fn uses(&self, key: &str) -> bool {
        self.target_keys.contains(&key) || self.paths.iter().any(|path| path.key == key)
    }
}

/// The suites that one program has. A user's folder or configuration may serve several of them.
#[derive(Clone)]
pub struct Catalog(pub Vec<Arc<Definition>>);

impl Catalog {
    /// The error names the nearest suite.
    pub fn named(&self, name: &str) -> Result<&Arc<Definition>, Error> {
        let names = self.0.iter().map(|suite| suite.name.as_str());
        user_files::known("suite", name, names).map_err(Error::new)?;
        Ok(self.0.iter().find(|suite| suite.name == name).expect("it is known"))
    }
}
