//! The `mwp-sdk` and `jcs` suites, which test a library through an adapter.
//!
//! A [`case::Case`] is one request in exact bytes with its expected result. [`fixture`] builds one
//! from faults, and [`tester::Tester::run`] sends it and judges the reply.

mod admission_log;
pub mod api;
mod calls;
mod case;
mod checks;
mod collapse;
mod driver;
mod fixture;
mod generators;
#[cfg(test)]
mod golden;
mod judge;
mod link;
mod offers;
mod output;
mod protocol;
mod reasons;
#[cfg(feature = "reference")]
mod reference;
pub(crate) mod release;
mod session;
mod tester;
mod vectors;

use std::sync::Arc;

use crate::Suite;
use crate::engine::SuiteDef;

pub(crate) const SUITES: &[&SuiteDef] = &[&MWP_SDK, &JCS];

static MWP_SDK: SuiteDef = SuiteDef {
    name: "mwp-sdk",
    checks: checks::mwp_sdk,
    link: super::basis::link,
    // One adapter process, asked one thing at a time.
    lanes: 1,
    allowances: &[],
    vector_folders: &["jcs", "signatures", "errors/admission", "errors/faults"],
    check_vectors: vectors::check,
    own_keys: &[],
    check_own_keys: |_| Ok(()),
    start: driver::start_mwp_sdk,
    #[cfg(feature = "reference")]
    reference: reference::MWP_SDK,
};

static JCS: SuiteDef = SuiteDef {
    name: "jcs",
    checks: checks::jcs,
    link: super::basis::link,
    lanes: 1,
    allowances: &[],
    vector_folders: &["jcs"],
    check_vectors: vectors::check,
    own_keys: &[],
    check_own_keys: |_| Ok(()),
    start: driver::start_jcs,
    #[cfg(feature = "reference")]
    reference: reference::JCS,
};

impl Suite {
    /// Tests a MissionWeaveProtocol 0.1 library through an adapter.
    pub fn mwp_sdk() -> Self {
        Self::of(&MWP_SDK)
    }

    /// Tests an RFC 8785 library through an adapter.
    pub fn jcs() -> Self {
        Self::of(&JCS)
    }

    /// Tests a Rust library in this process, for [`mwp_sdk`](Self::mwp_sdk) or [`jcs`](Self::jcs).
    pub fn adapter(self, adapter: impl api::Adapter) -> Self {
        let adapter: Arc<dyn api::Adapter> = Arc::new(adapter);
        Self { in_process: Some(Box::new(adapter)), ..self }
    }

    /// The folder of the official MWP release, which turns on the `release` profile.
    pub fn release(self, folder: impl Into<std::path::PathBuf>) -> Self {
        self.set(|settings| settings.release = Some(folder.into()))
    }
}
