//! Suites whose checks come from the user's configuration file.

use std::sync::Arc;

use serde_json::Value;

use super::{Definition, Driver, Launcher, StartError};
use crate::check::Check;
use crate::settings::ConfigFile;
use crate::support::Error;

/// A suite, and as a value, what one configuration file asks of it.
pub trait Contract: Sized + Send + Sync + 'static {
    /// The suite's name.
    const SUITE: &str;
    /// Raise it when the checks judge differently. The default is that of this crate.
    const VERSION: &str = super::VERSION;
    /// The top-level keys that it reads, beside those of every suite.
    const KEYS: &[&str];
    /// The names that `--allow` takes.
    const ALLOWANCES: &[&str] = &[];

    /// Whether it also reads this key, which the user has named.
    fn takes_key(_key: &str) -> bool {
        false
    }

    /// Every kind of check, for `wirefault list` and `explain`. What a file fills in stands at the
    /// end of an ID, in capitals: `http/fails/CLASS/ROUTE`.
    fn all_checks() -> Vec<Check>;

    /// Refuses a mistake before any target is touched. `None` if the run has no configuration.
    fn read(file: Option<&ConfigFile>) -> Result<Self, Error>;

    /// The checks of a run. They run one at a time, in this order, with the run-wide ones last.
    fn checks(&self) -> Vec<Check>;

    /// What the report's digest covers: all that decides a verdict, and no address or secret.
    fn identity(&self) -> String;

    /// Refuses a case of a saved failure or a vector file that the check with this ID could not run.
    fn check_case(&self, check: &str, case: &Value) -> Result<(), String>;

    /// Starts or reaches the target. Dropping the driver stops it.
    fn start(&self, launcher: Launcher) -> Result<Box<dyn Driver>, StartError>;
}

/// The part of [`Contract`] that can stand behind `dyn`.
pub(crate) trait Terms: Send + Sync {
    fn identity(&self) -> String;
    fn check_case(&self, check: &str, case: &Value) -> Result<(), String>;
    fn start(&self, launcher: Launcher) -> Result<Box<dyn Driver>, StartError>;
}

impl<C: Contract> Terms for C {
    fn identity(&self) -> String {
        Contract::identity(self)
    }

    fn check_case(&self, check: &str, case: &Value) -> Result<(), String> {
        Contract::check_case(self, check, case)
    }

    fn start(&self, launcher: Launcher) -> Result<Box<dyn Driver>, StartError> {
        Contract::start(self, launcher)
    }
}

/// What a [`Definition`] holds of a [`Contract`].
#[derive(Clone)]
pub struct ContractHooks {
    pub(crate) takes_key: fn(&str) -> bool,
    read: fn(Option<&ConfigFile>) -> Result<Definition, Error>,
    /// `None` until a file has been read.
    pub(crate) terms: Option<Arc<dyn Terms>>,
}

impl Definition {
    /// As the catalog lists it, with the kinds of its checks.
    pub fn of_contract<C: Contract>() -> Self {
        Self::with_terms::<C>(C::all_checks(), None)
    }

    fn with_terms<C: Contract>(checks: Vec<Check>, terms: Option<Arc<dyn Terms>>) -> Self {
        let read = |file: Option<&ConfigFile>| {
            let contract = C::read(file)?;
            Ok(Self::with_terms::<C>(contract.checks(), Some(Arc::new(contract))))
        };
        Self {
            version: C::VERSION.into(),
            allowances: C::ALLOWANCES,
            own_keys: C::KEYS,
            target_keys: &["url", "ca", "cert", "key", "headers", "disposable"],
            contract: Some(ContractHooks { takes_key: C::takes_key, read, terms }),
            ..Self::new(C::SUITE, checks)
        }
    }

    /// With the checks that `file` asks for. A suite with fixed checks is itself.
    pub fn configured(self: &Arc<Self>, file: Option<&ConfigFile>) -> Result<Arc<Self>, Error> {
        match &self.contract {
            Some(hooks) if hooks.terms.is_none() => {
                let suite = (hooks.read)(file)?;
                suite.validate().map(|()| Arc::new(suite))
            }
            _ => Ok(Arc::clone(self)),
        }
    }

    pub(crate) fn terms(&self) -> Option<&dyn Terms> {
        self.contract.as_ref()?.terms.as_deref()
    }

    /// Whether its checks are only the kinds that a file may ask for.
    pub fn awaits_contract(&self) -> bool {
        self.contract.is_some() && self.terms().is_none()
    }

    /// The check with this ID, or the kind of which it is one.
    pub fn kind_of(&self, id: &str) -> Option<&Check> {
        self.checks.iter().find(|check| match check.id.find(char::is_uppercase) {
            Some(placeholder) if self.awaits_contract() => id.starts_with(&check.id[..placeholder]),
            _ => check.id == id,
        })
    }
}
