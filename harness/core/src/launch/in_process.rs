//! A server that lives in the caller's process.

use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use crate::settings::Ready;

/// Starts the server with its first argument, calls its second, and stops the server when that
/// returns. So the user's guard stays on one thread, and need not be `Send` or `Sync`.
type Serve<Seed> = Box<dyn FnOnce(&Seed, &dyn Fn(Ready)) + Send>;

/// `Seed` is what the server is to hold when it starts.
pub struct InProcess<Seed = ()>(Serve<Seed>);

/// Dropping it stops the server.
pub struct Running(Option<(Sender<()>, JoinHandle<()>)>);

impl<Seed: Send + 'static> InProcess<Seed> {
    pub fn new<Guard>(start: impl FnOnce(&Seed) -> (Ready, Guard) + Send + 'static) -> Self {
        Self(Box::new(|seed, run_checks| {
            let (ready, _guard) = start(seed);
            run_checks(ready);
        }))
    }

    pub fn start(self, seed: Seed) -> Result<(Ready, Running), String> {
        let ((report, reported), (stop, stopped)) = (mpsc::channel(), mpsc::channel::<()>());
        let thread = thread::spawn(move || {
            self.0(&seed, &|ready| {
                let _ = report.send(ready);
                let _ = stopped.recv();
            });
        });
        let running = Running(Some((stop, thread)));
        Ok((reported.recv().map_err(|_| "the function that starts the server panicked")?, running))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
