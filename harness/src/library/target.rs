//! A started adapter, and what the driver of any library suite asks of it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wirefault_core::Tally;
use wirefault_core::launch::{Environment, Hooks};
use wirefault_core::runner::{Broken, Facts, StartError, Step};
use wirefault_core::settings::Settings;

use super::case::Case;
use super::link::Source;
use super::session::{Answer, Session};
use super::tester::Tester;
use super::{Adapter, Operation, judge};

/// The settings by which an adapter can be reached.
pub(crate) const TARGET_KEYS: &[&str] = &["url", "ca", "cert", "key", "headers"];

pub(crate) struct Target {
    tester: Mutex<Tester>,
    /// Last, so that `teardown` runs once the adapter has stopped.
    _hooks: Hooks,
}

impl Target {
    /// `valid_case` gives the plain, valid case of an operation.
    pub fn start(
        settings: &Settings,
        in_process: Option<Arc<dyn Adapter>>,
        environment: Environment,
        valid_case: fn(Operation) -> Case,
    ) -> Result<Self, StartError> {
        let hooks = Hooks::set_up(settings, environment.clone()).map_err(StartError::Down)?;
        let session =
            Session::open(Source { settings: settings.clone(), environment, in_process })?;
        Ok(Self { tester: Mutex::new(Tester::new(session, valid_case)), _hooks: hooks })
    }

    fn tester(&self) -> MutexGuard<'_, Tester> {
        self.tester.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn facts(&self) -> Facts {
        let session = &self.tester().session;
        let implementation = Some(session.description.implementation.clone());
        Facts {
            implementation: implementation.filter(|named| !named.name.is_empty()),
            transport: session.transport.into(),
            ..Facts::default()
        }
    }

    /// Why a check that needs this operation is not offered.
    pub fn lacks(&self, operation: Operation) -> Option<String> {
        let why = || format!("the adapter does not list `{operation}` in `ops`");
        (!self.tester().offers(operation)).then(why)
    }

    /// Runs one check, and adds what went wrong beside its cases.
    pub fn run(&self, check: impl FnOnce(&mut Tester) -> Tally) -> Tally {
        let tester = &mut *self.tester();
        let own = check(tester);
        tester.mishaps.notes.extend(tester.session.note_on_late_replies());
        [own, std::mem::take(&mut tester.mishaps)].into_iter().collect()
    }

    pub fn gone(&self) -> Option<String> {
        self.tester().session.gone()
    }

    /// `core` is the operation that the `core` profile needs.
    pub fn diagnose(&self, core: Operation, optional: &[Operation]) -> Vec<Step> {
        let tester = &mut *self.tester();
        let transport = tester.session.transport;
        let operations: Vec<_> =
            tester.session.description.operations.iter().map(Operation::to_string).collect();
        let listed = format!("over {transport}, it offers [{}]", operations.join(", "));
        if !tester.offers(core) {
            let broken = Broken {
                what: listed,
                likely_cause: format!("This suite needs `{core}` in `ops`."),
            };
            return vec![Step { name: "hello", outcome: Err(broken) }];
        }
        let valid_case = (tester.valid_case)(core);
        let (tally, answer) = tester.run(&valid_case);
        let outcome = match tally.findings.is_empty() && tally.unproven.is_empty() {
            true => Ok(format!("`{core}` gave the right result")),
            false => Err(Broken {
                what: judge::describe_answer(&valid_case, &answer),
                likely_cause: "Payloads are standard base64: decode them, and give the library those exact bytes.".into(),
            }),
        };
        let mut steps = vec![
            Step { name: "hello", outcome: Ok(listed) },
            Step { name: "valid request", outcome },
        ];
        // A wrong result is for the checks to tell. An adapter that dies would fail them all alike.
        for &operation in optional {
            let valid_case = (tester.valid_case)(operation);
            let answer = tester.offers(operation).then(|| tester.session.send(&valid_case.request));
            if let Some(answer @ Answer::Lost { .. }) = answer {
                let broken = Broken {
                    what: format!("`{operation}`: {}", judge::describe_answer(&valid_case, &answer)),
                    likely_cause: "Each operation has its own members, and only `verify` and `admit` have a `registry`.".into(),
                };
                steps.push(Step { name: "valid request", outcome: Err(broken) });
                break;
            }
        }
        steps
    }
}
