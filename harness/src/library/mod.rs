//! What the suites that test a library share: the adapter protocol, its cases, and how a reply is judged.
//!
//! A [`case::Case`] is one request in exact bytes with its expected result, and
//! [`tester::Tester::run`] sends it and judges the reply.

pub(crate) mod admission;
pub(crate) mod admission_log;
pub(crate) mod api;
pub(crate) mod case;
mod change;
pub(crate) mod generate;
pub(crate) mod judge;
pub(crate) mod kind;
mod link;
pub(crate) mod protocol;
#[cfg(feature = "reference")]
pub(crate) mod reference;
pub(crate) mod session;
pub(crate) mod stage;
pub(crate) mod target;
pub(crate) mod tester;
pub(crate) mod values;
pub(crate) mod vectors;

pub(crate) use admission::{Admission, LogAnswer, LogStatus, Mode, Principal, TrustedContext};
pub(crate) use admission_log::AdmissionLog;
#[cfg(feature = "reference")]
pub(crate) use api::Refusal;
pub(crate) use api::{Adapter, Description, Operation};
