//! One deadline for a whole exchange, however slowly the bytes trickle.

use std::io::{self, ErrorKind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::support::interrupt;

/// How long a wait may go without noticing Ctrl-C.
pub const SLICE: Duration = Duration::from_millis(200);

/// The next stretch to block for, or `None` once the deadline has passed or the run is interrupted.
pub fn next_slice(deadline: Instant) -> Option<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    (!left.is_zero() && !interrupt::requested()).then(|| left.min(SLICE))
}

/// Polls until `ready` gives a value.
pub fn poll<T>(deadline: Instant, mut ready: impl FnMut() -> Option<T>) -> Option<T> {
    let mut pause = Duration::from_millis(1);
    loop {
        if let Some(value) = ready() {
            return Some(value);
        }
        std::thread::sleep(next_slice(deadline)?.min(pause));
        pause = (pause * 2).min(Duration::from_millis(50));
    }
}

pub fn sleep(duration: Duration) {
    poll(Instant::now() + duration, || None::<()>);
}

pub fn receive<T>(channel: &Receiver<T>, deadline: Instant) -> Result<T, RecvTimeoutError> {
    loop {
        match channel.recv_timeout(next_slice(deadline).ok_or(RecvTimeoutError::Timeout)?) {
            Err(RecvTimeoutError::Timeout) => {}
            outcome => return outcome,
        }
    }
}

/// Makes a call that knows neither the deadline nor Ctrl-C, on a thread that is abandoned at either.
pub fn call<T: Send + 'static>(
    deadline: Instant,
    blocking: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(blocking())))?;
    receive(&receiver, deadline).map_err(|_| ErrorKind::TimedOut.into())
}
