//! Steps that send something other than a Command in a session.

use serde_json::Value;

use super::commands::NO_FENCED_CONNECTION;
use super::judge::{Grade, Patience};
use super::sessions::Link;
use super::{CaseRunner, Stop};
use crate::mwp::frames::{self, fresh_id, text};
use crate::mwp::server::case::{ConnectionState, Frame, FrameType, Hello, Send};
use crate::mwp::server::connection::{Aftermath, Attempt, Connection, grant_if};
use crate::mwp::server::expect::{Expected, must_be_refused};
use crate::mwp::server::live_context::LiveContext;
use crate::mwp::server::observation::{Answer, Observation, Request};
use crate::mwp::world::Role;

impl CaseRunner<'_> {
    pub(super) fn hello(&mut self, hello: &Hello) -> Result<(), Stop> {
        let (connection, seen) = self.handshake(&self.stranger(hello.role), hello)?;
        if !(hello.init.is_empty() && hello.response.is_empty()) {
            // An edit may name any Agent.
            let others: Vec<_> =
                self.epochs.keys().copied().filter(|role| *role != hello.role).collect();
            others.into_iter().for_each(|role| self.note_unfinished_handshake(role));
        }
        if let Answer::Accepted(_) = seen.answer {
            self.links.remove(&hello.role);
            self.epochs.remove(&hello.role);
        } else {
            self.note_unfinished_handshake(hello.role);
            self.spent = seen.close.is_none().then_some(connection);
        }
        self.grade(
            seen,
            Grade { tolerate: hello.tolerate.clone(), ..Grade::expecting(&hello.expect) },
        )
    }

    pub(super) fn send_frame(&mut self, step: &Frame) -> Result<(), Stop> {
        let (mut link, mut seen) = self.exchange_frame(step)?;
        if let Some(send) = &step.then {
            let is_undue = self.undue_events(step.state());
            let own_group = &self.recorder.server.private_world.group(self.lane).id;
            let mut groups = seen.request.value["groups"].as_array().into_iter().flatten();
            if step.state().has_session() && groups.all(|group| group["groupId"] == *own_group) {
                return Err("`then` cannot judge the Worker's own Group, which it hears anyway"
                    .to_owned()
                    .into());
            }
            self.look_for_delivery(&mut link.connection, send, &is_undue, &mut seen)?;
        } else if step.state() == ConnectionState::Subscribed {
            self.links.insert(Role::Worker, link);
        } else if seen.close.is_none() {
            // The next handshake fences it, if it has a session.
            link.connection.may_be_ended |= step.state() == ConnectionState::Unsubscribed;
            self.spent = Some(link.connection);
        }
        self.grade_frame(
            seen,
            Grade { tolerate: step.tolerate.clone(), ..Grade::expecting(&step.expect) },
        )
    }

    pub(super) fn listen_on_fenced(
        &mut self,
        send: &Send,
        expect: &[Expected],
    ) -> Result<(), Stop> {
        let link = self.fenced.remove(&Role::Worker).filter(|link| link.connection.is_usable);
        let mut link = link.ok_or(Stop::ruled_out(NO_FENCED_CONNECTION))?;
        // Events from before it was fenced may still be on their way.
        let (mut send, action_id) = (send.clone(), fresh_id());
        send.set("actionId", &action_id);
        let is_undue = |frame: &Value| frame["event"]["cause"]["id"] == action_id;
        let mut seen = Observation::of(Request::default(), Answer::Ignored);
        self.look_for_delivery(&mut link.connection, &send, &is_undue, &mut seen)?;
        self.grade_frame(seen, Grade::expecting(expect))
    }

    fn grade_frame(&mut self, seen: Observation, mut grade: Grade) -> Result<(), Stop> {
        let is_delivery =
            matches!(&seen.answer, Answer::Accepted(frame) if frame["frameType"] == "EVENT");
        if is_delivery && must_be_refused(&[&grade.expect[..], &grade.tolerate].concat()) {
            grade.also_wrong =
                Some(("accepted", "The connection was sent an Event that it may not see."));
        }
        self.grade(seen, grade)
    }

    /// Tells the Group Events that a connection in this state must not get.
    fn undue_events(&self, state: ConnectionState) -> impl Fn(&Value) -> bool + use<> {
        let own_group = state
            .has_session()
            .then(|| self.recorder.server.private_world.group(self.lane).id.clone());
        move |frame| {
            frames::is_group_event(frame)
                && own_group.as_ref().is_none_or(|id| frame["event"]["groupId"] != *id)
        }
    }

    /// A connection that gets an undue Event once `send` is accepted was served, whatever else the server said.
    fn look_for_delivery(
        &mut self,
        connection: &mut Connection,
        send: &Send,
        is_undue: &dyn Fn(&Value) -> bool,
        seen: &mut Observation,
    ) -> Result<(), Stop> {
        let mut is_complete = true;
        if seen.close.is_none() {
            self.send(send)?;
            let later = self.while_waiting(|recorder| connection.linger(recorder, is_undue));
            is_complete = !later.timed_out;
            seen.frames.extend(later.frames.into_iter().filter(|frame| is_undue(&frame.value)));
        }
        if let Some(frame) = seen.frames.iter().find(|frame| is_undue(&frame.value)) {
            seen.answer = Answer::Accepted(frame.value.clone());
        } else if !is_complete {
            return Err("a PING after it got no reply, so an Event may yet have come"
                .to_owned()
                .into());
        }
        Ok(())
    }

    /// A connection of the Worker's that has come as far as `state`.
    fn link_in(&mut self, state: ConnectionState) -> Result<Link, Stop> {
        let stranger = self.stranger(Role::Worker);
        let connection = match state {
            ConnectionState::Subscribed => return Ok(self.take_link(Role::Worker)?),
            ConnectionState::Unsubscribed | ConnectionState::Fenced => {
                self.links.remove(&Role::Worker);
                let mut link = self.authenticate(stranger.clone())?;
                if state == ConnectionState::Fenced {
                    link.connection.may_be_ended = true;
                    let newer = self.open_link(stranger, None)?;
                    self.links.insert(Role::Worker, newer);
                }
                return Ok(link);
            }
            ConnectionState::New => self.connect_as(Role::Worker)?,
            ConnectionState::Challenged => {
                let (link, seen) = self.exchange_frame(&first_hello())?;
                match seen.answer {
                    Answer::Accepted(_) => link.connection,
                    _ if self.recorder.server.has_world => {
                        return Err(self.refusal_of("a valid HELLO", &seen).into());
                    }
                    _ => {
                        return Err(Stop::ruled_out(
                            "the server challenges only keys that it knows",
                        ));
                    }
                }
            }
            ConnectionState::Refused => {
                let forged = Hello {
                    key: Some("unknown".into()),
                    claim: Some("valid".into()),
                    ..Hello::default()
                };
                let (mut connection, seen) = self.handshake(&stranger, &forged)?;
                self.note_unfinished_handshake(Role::Worker);
                if let Answer::Accepted(_) = seen.answer {
                    return Err(Stop::ruled_out("the server refuses no handshake"));
                }
                connection.may_be_ended = true;
                connection
            }
        };
        Ok(Link::new(connection, stranger))
    }

    fn exchange_frame(&mut self, step: &Frame) -> Result<(Link, Observation), Stop> {
        let mut patience = Patience::default();
        loop {
            let (link, seen) = self.exchange_frame_once(step)?;
            if !patience.waits_out(&seen.answer)? {
                return Ok((link, seen));
            }
        }
    }

    fn exchange_frame_once(&mut self, step: &Frame) -> Result<(Link, Observation), Stop> {
        let state = step.state();
        let mut link = self.link_in(state)?;
        let mut context =
            LiveContext::new(self.recorder.server, self.lane, &link.identity, &self.labels);
        context.set(&step.with)?;
        let request = context.frame(step.frame_type, &step.edits)?;
        self.agree_with_oracle(&request, None, &step.expect)?;

        let (sent, is_undue) = (&request.value, self.undue_events(state));
        let grants = |frame: &Value| {
            grant_if(match text(&frame["frameType"]) {
                "HELLO" => true,
                "PING" => sent["nonce"].is_string() && frame["replyToNonce"] == sent["nonce"],
                _ => is_undue(frame),
            })
        };
        let can_ping = state.has_session() || state == ConnectionState::Fenced;
        let exchange = Attempt {
            request: &request,
            extra_copies: 0,
            grants: &grants,
            may_be_ignored: step.expect.contains(&Expected::Ignored),
            must_be_refused: !step.expect.is_empty() && must_be_refused(&step.expect),
            aftermath: if can_ping { Aftermath::UntilPingReply } else { Aftermath::Nothing },
        };
        // A comparison does not wait here, and `then` needs the sessions that a wait may cost.
        let waits = (exchange.may_be_ignored || exchange.may_be_refused_late())
            && !self.recorder.looks_closely
            && step.then.is_none();
        let seen = match waits {
            true => self.while_waiting(|recorder| link.connection.exchange(recorder, exchange)),
            false => link.connection.exchange(&mut self.recorder, exchange),
        };
        if step.frame_type == FrameType::ClientInit {
            self.note_unfinished_handshake(Role::Worker);
        }
        Ok((link, seen))
    }

    /// The valid request where there is no world: a well-formed HELLO must get past parsing and the schema.
    pub(super) fn prove_hello_is_read(&mut self) -> Result<(), String> {
        let (_, seen) = self.exchange_frame(&first_hello()).map_err(Stop::into_reason)?;
        if matches!(seen.answer, Answer::Accepted(_))
            || seen.answer.code().is_some_and(|code| code.starts_with("AUTH_"))
        {
            self.recorder.server.health.answered();
            return Ok(());
        }
        Err(self.refusal_of("a well-formed HELLO", &seen))
    }
}

fn first_hello() -> Frame {
    Frame { connection: ConnectionState::New, ..Frame::of(FrameType::ClientInit) }
}
