//! A suite with a contract, run from a test.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::Builder;
use crate::launch::InProcess;
use crate::runner::{Catalog, Contract, Definition, Report, Start, start_contract};
use crate::settings::{Ready, Settings};
use crate::support::Error;

/// A [`Contract`]'s suite, and the configuration file that gives its checks and all its settings.
#[must_use = "a suite does nothing until `main` or `run`"]
pub struct ContractSuite {
    suite: Arc<Definition>,
    config: PathBuf,
    in_process: Option<InProcess>,
}

impl ContractSuite {
    /// The report goes to `target/wirefault/SUITE`, unless the file or `WIREFAULT_OUT` says otherwise.
    pub fn new<C: Contract>(config: impl Into<PathBuf>) -> Self {
        Self {
            suite: Arc::new(Definition::of_contract::<C>()),
            config: config.into(),
            in_process: None,
        }
    }

    /// Tests a server in this process, in place of the file's target.
    ///
    /// `start` returns where it listens and a guard that keeps it alive, such as its runtime. It is
    /// called once, on a thread outside any async runtime, and the guard is dropped there at the end.
    pub fn start<Guard>(self, start: impl FnOnce() -> (Ready, Guard) + Send + 'static) -> Self {
        Self { in_process: Some(InProcess::new(|()| start())), ..self }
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
        let Self { suite, config, in_process } = self;
        let builder = Builder {
            catalog: Catalog(vec![Arc::clone(&suite)]),
            suite,
            settings: Settings::default(),
            config: Some(config),
            is_in_process: in_process.is_some(),
        };
        (builder, Box::new(|settings, plan| start_contract(settings, plan, in_process)))
    }
}
