//! How long one check waits, and what it has learnt of the server's timing.

use std::time::{Duration, Instant};

use super::target::Server;

pub(super) const SHORTEST_GRACE: Duration = Duration::from_millis(300);
const SHORTEST_WAIT_FOR_REFUSAL: Duration = Duration::from_millis(50);

pub(super) struct Pace<'a> {
    server: &'a Server,
    /// The longest that an answer has taken.
    pub slowest: Duration,
    /// The server has closed a connection some time after an error, so none is used again after one.
    pub closes_late: bool,
    /// How often a close may have been either such a one or the right answer. The case is then run again.
    pub unclear_closes: u64,
    /// A close or a further error has followed a request that seemed settled, at most this long after it.
    pub reacts_within: Option<Duration>,
    /// How long to listen after each answer for such a reaction.
    pub listens_for: Option<Duration>,
}

impl<'a> Pace<'a> {
    pub fn new(server: &'a Server) -> Self {
        Self {
            server,
            slowest: Duration::ZERO,
            closes_late: false,
            unclear_closes: 0,
            reacts_within: None,
            listens_for: None,
        }
    }

    pub fn deadline(&self) -> Instant {
        Instant::now() + self.server.endpoint.timeout
    }

    /// How long to wait for something that need not come.
    pub fn grace_period(&self) -> Duration {
        SHORTEST_GRACE.max(self.server.endpoint.timeout / 10)
    }

    pub fn grace(&self) -> Instant {
        Instant::now() + self.grace_period()
    }

    /// `deadline`, for something that the server owes us.
    ///
    /// Once a whole wait has been in vain the run cannot pass, and each further one would only delay
    /// its report. It is then cut to a multiple of what the server has needed so far.
    pub fn owed_by(&self, deadline: Instant, is_refusal: bool) -> Instant {
        if !self.server.health.has_kept_us_waiting() {
            return deadline;
        }
        let least = if is_refusal { SHORTEST_WAIT_FOR_REFUSAL } else { SHORTEST_GRACE };
        deadline.min(Instant::now() + least.max(3 * self.slowest))
    }
}
