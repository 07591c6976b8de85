//! Steps that send something other than a Command in a session.

use serde_json::Value;

use super::judge::{Grade, Patience};
use super::{Bench, Stop};
use crate::mwp::frames::text;
use crate::mwp::server::case::{Frame, FrameType, Hello, Send};
use crate::mwp::server::connection::{Aftermath, Connection, Exchange, Grants};
use crate::mwp::server::expect::Expected;
use crate::mwp::server::observation::{Answer, Observation};
use crate::mwp::server::scene::LiveScene;
use crate::mwp::world::Role;

impl Bench<'_> {
    pub(super) fn hello(&mut self, hello: &Hello) -> Result<(), Stop> {
        let (_, seen) = self.handshake(&self.stranger(Role::Worker), hello)?;
        // It may have opened a session, which fences ours.
        self.links.remove(&Role::Worker);
        self.epochs.remove(&Role::Worker);
        self.grade(
            seen,
            Grade { tolerate: hello.tolerate.clone(), ..Grade::expecting(&hello.expect) },
        )
    }

    pub(super) fn send_frame(&mut self, step: &Frame) -> Result<(), Stop> {
        let mut patience = Patience::default();
        loop {
            let mut seen = self.exchange_frame(step)?;
            if !patience.waits_out(&seen.answer)? {
                if let Some(send) = &step.then {
                    self.look_for_delivery(send, &mut seen)?;
                }
                return self.grade(seen, Grade::expecting(&step.expect));
            }
        }
    }

    /// A SUBSCRIBE that delivers an Event of its Group was accepted, whatever else the server said.
    fn look_for_delivery(&mut self, send: &Send, seen: &mut Observation) -> Result<(), Stop> {
        let group_id = seen.request.value["groups"][0]["groupId"].clone();
        if group_id == self.tap.server.cast.group(self.slot).id {
            return Err("`then` cannot judge the Worker's own Group, which it hears anyway"
                .to_owned()
                .into());
        }
        let delivers =
            |frame: &Value| frame["frameType"] == "EVENT" && frame["event"]["groupId"] == group_id;
        let mut is_complete = true;
        if let Some(mut link) = self.links.remove(&Role::Worker).filter(|_| seen.close.is_none()) {
            self.send(send)?;
            let later = link.connection.linger(&mut self.tap, &delivers);
            is_complete = !later.timed_out;
            seen.frames.extend(later.frames.into_iter().filter(|frame| delivers(&frame.value)));
        }
        if let Some(frame) = seen.frames.iter().find(|frame| delivers(&frame.value)) {
            seen.answer = Answer::Accepted(frame.value.clone());
        } else if !is_complete {
            return Err("a PING after it got no reply, so an Event may yet have come"
                .to_owned()
                .into());
        }
        Ok(())
    }

    fn exchange_frame(&mut self, step: &Frame) -> Result<Observation, String> {
        let mut link = (!step.before_hello).then(|| self.take_link(Role::Worker)).transpose()?;
        let identity =
            link.as_ref().map_or_else(|| self.stranger(Role::Worker), |link| link.identity.clone());
        let mut scene = LiveScene::new(self.tap.server, self.slot, &identity, &self.labels);
        scene.set(&step.with)?;
        let request = scene.frame(step.frame_type, &step.edits)?;
        self.agree_with_oracle(&request, None, &step.expect)?;

        let (sent, own_group) = (&request.value, &self.tap.server.cast.group(self.slot).id);
        let grants = |frame: &Value| {
            let granted = match text(&frame["frameType"]) {
                "HELLO" => true,
                "PING" => sent["nonce"].is_string() && frame["replyToNonce"] == sent["nonce"],
                "EVENT" => step.before_hello || frame["event"]["groupId"] != *own_group,
                _ => false,
            };
            if granted { Grants::Yes } else { Grants::No }
        };
        let aftermath =
            if step.before_hello { Aftermath::Nothing } else { Aftermath::UntilPingReply };
        let may_be_ignored = step.expect.contains(&Expected::Ignored);
        let exchange = Exchange {
            request: &request,
            extra_copies: 0,
            grants: &grants,
            may_be_ignored,
            aftermath,
        };
        let seen = match &mut link {
            Some(link) => link.connection.exchange(&mut self.tap, exchange),
            None => Connection::open(&mut self.tap)?.exchange(&mut self.tap, exchange),
        };
        self.links.extend(link.map(|link| (Role::Worker, link)));
        Ok(seen)
    }

    /// The twin where there is no world: a well-formed HELLO must get past parsing and the schema.
    pub(super) fn prove_hello_is_read(&mut self) -> Result<(), String> {
        let frame = Frame { before_hello: true, ..Frame::of(FrameType::ClientInit) };
        let seen = self.exchange_frame(&frame)?;
        if matches!(seen.answer, Answer::Accepted(_))
            || seen.answer.code().is_some_and(|code| code.starts_with("AUTH_"))
        {
            self.tap.server.health.answered();
            return Ok(());
        }
        Err(self.refusal_of("a well-formed HELLO", &seen))
    }
}
