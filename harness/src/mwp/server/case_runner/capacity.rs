//! Whether a server can hold as many sessions as a run opens when all of its waits overlap.

use std::time::Instant;

use wirefault_core::support::deadline;

use super::CaseRunner;
use crate::mwp::server::case::Hello;
use crate::mwp::server::connection::Connection;
use crate::mwp::server::observation::Answer;
use crate::mwp::server::pace::SHORTEST_GRACE;
use crate::mwp::server::target::Server;
use crate::mwp::world::Role;

/// Overlapping saves about twice as many grace periods, so a slower server gains little.
const MOST_GRACE_PERIODS: u32 = 4;

impl<'a> CaseRunner<'a> {
    /// Opens a session for every Agent of every lane. Any limit is the server's right, so nothing is judged.
    pub fn holds_every_session(server: &'a Server) -> bool {
        let mut runner = Self::new(server, 0);
        runner.recorder.is_judging = false;
        let holds = runner.open_every_session().is_some_and(|mut sessions| {
            // A server may make room by ending the oldest. Its reply also gives it time to see the others close.
            sessions.truncate(1);
            let seen = sessions[0].barrier(&mut runner.recorder, None);
            matches!(seen.answer, Answer::Ignored) && !seen.timed_out
        });
        if !holds {
            server.health.start_afresh();
            deadline::sleep(SHORTEST_GRACE);
        }
        holds
    }

    fn open_every_session(&mut self) -> Option<Vec<Connection>> {
        let end = Instant::now() + MOST_GRACE_PERIODS * self.recorder.pace.grace_period();
        let lanes = 0..self.recorder.server.private_world.lane_count();
        let agents = lanes.flat_map(|lane| {
            [Role::Worker, Role::Peer, Role::Coordinator].map(|role| (lane, role))
        });
        let open = |(lane, role)| {
            self.lane = lane;
            let (connection, seen) =
                self.handshake_once(&self.stranger(role), &Hello::default()).ok()?;
            (matches!(seen.answer, Answer::Accepted(_)) && Instant::now() < end)
                .then_some(connection)
        };
        agents.map(open).collect()
    }
}
