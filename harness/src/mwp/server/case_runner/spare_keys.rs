//! Keys that a case may revoke. Each serves once.

use super::sessions::Link;
use super::{CaseRunner, Stop};
use crate::mwp::server::hook::Operation;
use crate::mwp::server::live_context::Identity;
use crate::mwp::server::target::WORLD;
use crate::mwp::world::Role;

const ALL_REVOKED: &str = "this world's spare keys are all revoked; give the control hook `register-key`, or seed the server with a new world";

impl CaseRunner<'_> {
    /// Earlier runs may have revoked some of the world's, which only a handshake shows.
    pub(super) fn link_with_spare_key(&mut self, role: Role) -> Result<Link, Stop> {
        let server = self.recorder.server;
        let agent = server.private_world.agent(self.lane, role);
        let registrar =
            server.hook().ok().filter(|hook| role == Role::Spare && hook.offers("register-key"));
        let may_be_revoked = registrar.is_none() && server.settings.path(WORLD).is_some();
        for key in &agent.keys[1..] {
            if !server.used_keys.lock().expect("no panic under the lock").insert(key.id.clone()) {
                continue;
            }
            if let Some(hook) = registrar {
                let registration = Operation::RegisterKey {
                    agent_id: agent.id.clone(),
                    key_id: key.id.clone(),
                    public_key: key.public_key.clone(),
                    valid_from: key.valid_from.clone(),
                };
                registration.missing(server).map_or(Ok(()), Err)?;
                hook.perform(&registration)?;
            }
            match self.open_link(Identity { key_id: key.id.clone(), ..self.stranger(role) }, None) {
                Err(_) if may_be_revoked && server.health.gone().is_none() => {}
                link => return Ok(link?),
            }
        }
        Err(Stop::NotOffered(ALL_REVOKED))
    }
}
