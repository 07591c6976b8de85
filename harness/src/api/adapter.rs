//! Testing a Rust library in-process.
//!
//! ```no_run
//! use wirefault::adapter::{Adapter, Description, Operation, Refusal};
//!
//! struct SerdeJcs;
//!
//! impl Adapter for SerdeJcs {
//!     fn describe(&self) -> Description {
//!         Description::new("serde_jcs", "0.2.0", [Operation::Canonicalize])
//!     }
//!
//!     fn canonicalize(&self, document: &[u8]) -> Result<Vec<u8>, Refusal> {
//!         serde_json::from_slice::<serde_json::Value>(document)
//!             .and_then(|value| serde_jcs::to_vec(&value))
//!             .map_err(|error| Refusal::error("PROTOCOL_VIOLATION", error))
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     wirefault::Suite::jcs().adapter(SerdeJcs).main()
//! }
//! ```

pub use crate::library::admission::{
    Admission, LogAnswer, LogStatus, Mode, Principal, TrustedContext,
};
pub use crate::library::admission_log::AdmissionLog;
pub use crate::library::api::{Adapter, Description, Operation, Refusal};
#[cfg(feature = "reference")]
pub use crate::mwp::sdk::reference::reference;
