//! Opening sessions: the handshake, and the keys that it uses.

use ed25519_dalek::Signer;
use serde_json::Value;

use super::judge::Patience;
use super::{CaseRunner, Stop};
use crate::mwp::faults::FaultContext;
use crate::mwp::frames::{integer, nonce, text};
use crate::mwp::oracle::{Timestamp, base64url};
use crate::mwp::server::case::{FrameType, Hello};
use crate::mwp::server::connection::{Aftermath, Attempt, Connection, grant_if};
use crate::mwp::server::expect::must_be_refused;
use crate::mwp::server::live_context::{Identity, LiveContext};
use crate::mwp::server::observation::{Answer, Observation, Request};
use crate::mwp::server::target::WORLD;
use crate::mwp::world::Role;

pub(super) struct Link {
    pub connection: Connection,
    pub identity: Identity,
    /// The Events of its lane's Group come to it from after this sequence.
    pub replayed_after: u64,
    expires_at: Option<Timestamp>,
    /// Something that this case did may have fenced it, which must not be charged to a later case.
    is_in_doubt: bool,
}

impl Link {
    pub fn new(connection: Connection, identity: Identity) -> Self {
        Self { connection, identity, replayed_after: 0, expires_at: None, is_in_doubt: false }
    }

    /// Whether a whole case can still run on it.
    pub fn will_last(&self) -> bool {
        self.connection.is_usable
            && !(self.is_in_doubt || self.connection.may_be_ended)
            && self.expires_at.as_ref().is_none_or(|end| Timestamp::now().plus_seconds(10) < *end)
    }
}

impl CaseRunner<'_> {
    /// The role before any handshake.
    pub(super) fn stranger(&self, role: Role) -> Identity {
        Identity {
            role,
            key_id: self.recorder.server.private_world.agent(self.lane, role).keys[0].id.clone(),
            epoch: 1,
            token: String::new(),
        }
    }

    /// Takes the role's session, opening one if need be. The caller puts it back.
    pub(super) fn take_link(&mut self, role: Role) -> Result<Link, String> {
        match self.links.remove(&role).filter(|link| link.connection.is_usable) {
            Some(link) => Ok(link),
            None => self.open_link(self.stranger(role), None),
        }
    }

    pub(super) fn authenticate(&mut self, mut identity: Identity) -> Result<Link, String> {
        let (connection, seen) = self.handshake(&identity, &Hello::default())?;
        let Answer::Accepted(accept) = &seen.answer else {
            return Err(self.refusal_of("a valid handshake", &seen));
        };
        identity.epoch =
            integer(&accept["sessionEpoch"]).ok_or("server_accept has no sessionEpoch")?;
        identity.token = text(&accept["sessionToken"]).into();
        self.was_fenced_by_another |= self
            .epochs
            .insert(identity.role, identity.epoch)
            .is_some_and(|last| identity.epoch > last.saturating_add(1));
        let expires_at = Timestamp::parse(text(&accept["expiresAt"]));
        Ok(Link { expires_at, ..Link::new(connection, identity) })
    }

    /// A handshake that opened no session must leave the Agent's own alone, but a wrong server may not.
    pub(super) fn note_unfinished_handshake(&mut self, role: Role) {
        self.links.get_mut(&role).into_iter().for_each(|link| link.is_in_doubt = true);
        self.epochs.get_mut(&role).into_iter().for_each(|epoch| *epoch += 1);
    }

    pub(super) fn connect_as(&mut self, role: Role) -> Result<Connection, String> {
        let agent_id = &self.recorder.server.private_world.agent(self.lane, role).id;
        Connection::open(&mut self.recorder, agent_id)
    }

    /// Returns the Session Epoch.
    pub fn try_handshake(&mut self) -> Result<u64, String> {
        self.authenticate(self.stranger(Role::Worker)).map(|link| link.identity.epoch)
    }

    pub fn try_subscription(&mut self) -> Result<(), String> {
        self.take_link(Role::Worker).map(drop)
    }

    /// Says why valid traffic failed, and counts silence against the server's health.
    pub(super) fn refusal_of(&self, what: &str, seen: &Observation) -> String {
        match &seen.answer {
            Answer::Error(error) => {
                format!("{what} was refused with {}: {}", seen.answer.name(), error["message"])
            }
            Answer::Closed(close) => {
                let objection = close
                    .our_objection
                    .as_ref()
                    .map_or("was closed without an error".into(), |why| format!("broke ({why})"));
                self.recorder.server.unanswered(format!("the connection {objection} after {what}"))
            }
            _ => self.recorder.server.unanswered(format!("{what} got no answer in time")),
        }
    }

    /// Goes as far as the server lets it, on a new connection.
    pub(super) fn handshake(
        &mut self,
        identity: &Identity,
        hello: &Hello,
    ) -> Result<(Connection, Observation), String> {
        let mut patience = Patience::default();
        loop {
            let (connection, seen) = self.handshake_once(identity, hello)?;
            if !patience.waits_out(&seen.answer)? {
                return Ok((connection, seen));
            }
        }
    }

    pub(super) fn handshake_once(
        &mut self,
        identity: &Identity,
        hello: &Hello,
    ) -> Result<(Connection, Observation), String> {
        let server = self.recorder.server;
        let labels = self.labels.clone();
        let mut context = LiveContext::new(server, self.lane, identity, &labels);
        let key = |role: &str| context.key(role).ok_or_else(|| format!("there is no `{role}` key"));
        let (signer_id, signer) = key(hello.key.as_deref().unwrap_or("valid"))?;
        let key_id =
            hello.claim.as_deref().map_or(Ok(signer_id), |role| key(role).map(|(id, _)| id))?;
        context.variables.extend([("keyId".into(), key_id), ("clientNonce".into(), nonce())]);
        context.set(&hello.with)?;

        // A valid handshake has no expectations, and always gets the whole deadline.
        let is_faulty = !hello.expect.is_empty() && must_be_refused(&hello.expect);
        let mut connection = self.connect_as(identity.role)?;
        let init = context.frame(FrameType::ClientInit, &hello.init)?;
        let seen = self.say_hello(&mut connection, &init, "server_challenge", is_faulty);
        let Answer::Accepted(challenge) = &seen.answer else {
            return Ok((connection, seen));
        };
        let members = ["serverNonce", "challenge", "selectedVersion"];
        context.variables.extend(members.map(|name| (name.into(), text(&challenge[name]).into())));
        context.variables.extend([
            ("initFrame".into(), init.value.to_string()),
            ("challengeFrame".into(), challenge.to_string()),
        ]);
        let signed = |bytes: &[u8]| base64url::encode(signer.sign(bytes).to_bytes());
        let signature = signed(&context.transcript(text(&challenge["challenge"]))?);
        context.variables.insert("challengeSignature".into(), signature);
        // Only an edit can read it, and a signature is much of a handshake's cost.
        if !hello.response.is_empty() {
            context.variables.insert("otherChallengeSignature".into(), signed(nonce().as_bytes()));
        }
        let seen = self.say_hello(
            &mut connection,
            &context.frame(FrameType::ClientResponse, &hello.response)?,
            "server_accept",
            is_faulty,
        );
        Ok((connection, seen))
    }

    pub(super) fn say_hello(
        &mut self,
        connection: &mut Connection,
        request: &Request,
        next_phase: &str,
        must_be_refused: bool,
    ) -> Observation {
        let grants = |frame: &Value| grant_if(frame["phase"] == next_phase);
        let aftermath = if self.recorder.looks_closely {
            Aftermath::NextReactionToError
        } else {
            Aftermath::Nothing
        };
        connection.exchange(
            &mut self.recorder,
            Attempt {
                request,
                extra_copies: 0,
                grants: &grants,
                may_be_ignored: false,
                must_be_refused,
                aftermath,
            },
        )
    }

    pub(super) fn reconnect(&mut self, role: Role, with_spare_key: bool) -> Result<(), Stop> {
        let mut old = self.take_link(role)?;
        old.connection.may_be_ended = true;
        self.fenced.insert(role, old);
        let link = if with_spare_key {
            self.link_with_spare_key(role)?
        } else {
            self.open_link(self.stranger(role), None)?
        };
        self.links.insert(role, link);
        Ok(())
    }

    /// Whether someone else has opened a session for one of our Agents.
    pub(super) fn is_disturbed(&mut self) -> bool {
        // A server that only we know the world of has no other callers.
        if self.recorder.server.settings.path(WORLD).is_none() {
            return false;
        }
        self.links.clear();
        for role in self.epochs.keys().copied().collect::<Vec<_>>() {
            let _ = self.authenticate(self.stranger(role));
        }
        self.was_fenced_by_another
    }
}
