//! For a suite whose checks come from the user's configuration file, and whose target wirefault
//! starts. The crates `wirefault-http` and `wirefault-rpc` are built on this.
//!
//! | Step | With |
//! |---|---|
//! | Read the file, and list its checks | [`Contract`], [`ConfigFile`], [`known`] |
//! | Start the target | [`Launcher`], then [`Server`] or [`Command`] |
//! | Run each check | [`Driver`], [`wait`] |
//! | Offer it to `cargo test` | [`ContractSuite`] |

#[doc(inline)]
pub use crate::runner::{
    Broken, Command, Contract, Driver, Facts, Launcher, NoLine, Pipes, Server, StartError, Step,
};
#[doc(inline)]
pub use crate::session::ContractSuite;
#[doc(inline)]
pub use crate::settings::{ConfigFile, Pem, Ready, Tls};
#[doc(inline)]
pub use crate::support::{text::warn, user_files::known};

/// Waits that end when the run is interrupted, so that its report can still be written.
pub mod wait {
    use std::time::{Duration, Instant};

    use crate::support::{deadline, interrupt};

    /// Whether the user has asked the run to stop.
    pub fn is_interrupted() -> bool {
        interrupt::requested()
    }

    /// Like `std::thread::sleep`.
    pub fn sleep(duration: Duration) {
        deadline::sleep(duration);
    }

    /// Makes a blocking call on a thread of its own, which is abandoned if it takes too long.
    pub fn call<T: Send + 'static>(
        timeout: Duration,
        blocking: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        deadline::call(Instant::now() + timeout, blocking).ok()
    }
}
