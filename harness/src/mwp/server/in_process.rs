//! A server that lives in the caller's process.

use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use wirefault_core::settings::Ready;

use crate::mwp::world::World;

/// Starts the server, calls its second argument, and stops the server when that returns. So the
/// user's guard stays on one thread, and need not be `Send` or `Sync`.
type Serve = Box<dyn FnOnce(&World, &dyn Fn(Ready)) + Send>;

pub(crate) struct InProcessServer(Serve);

/// Dropping it stops the server.
pub(super) struct Running(Option<(Sender<()>, JoinHandle<()>)>);

impl InProcessServer {
    pub fn new<Guard>(start: impl FnOnce(&World) -> (Ready, Guard) + Send + 'static) -> Self {
        Self(Box::new(|world, run_checks| {
            let (ready, _guard) = start(world);
            run_checks(ready);
        }))
    }

    pub(super) fn start(self, world: World) -> Result<(Ready, Running), String> {
        let ((report, reported), (stop, stopped)) = (mpsc::channel(), mpsc::channel::<()>());
        let thread = thread::spawn(move || {
            self.0(&world, &|ready| {
                let _ = report.send(ready);
                let _ = stopped.recv();
            });
        });
        let running = Running(Some((stop, thread)));
        Ok((reported.recv().map_err(|_| "the function given to `serve` panicked")?, running))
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
