//! `wirefault doctor` for a live server: connect, handshake, subscribe, and one valid Command.

use wirefault_core::runner::{Broken, Step};

use super::case_runner::CaseRunner;
use super::target::Server;

pub(super) fn steps(server: &Server) -> Vec<Step> {
    let mut runner = CaseRunner::new(server, 0);
    let mut steps = Vec::new();
    let mut step = |name, outcome: Result<String, String>, likely_cause: &str| {
        let outcome = outcome.map_err(|what| Broken {
            what: server.target.explain(&what),
            likely_cause: likely_cause.into(),
        });
        let went_well = outcome.is_ok();
        steps.push(Step { name, outcome });
        went_well.then_some(())
    };
    let mut walk = || {
        let connected = server.endpoint.connect().map(|_| "the WebSocket opens".into());
        step(
            "connect",
            connected,
            "The URL's port or path is wrong, the server is not listening yet, or its certificate needs --ca (`ca` in the ready line).",
        )?;
        let world =
            server.has_world.then(|| "the server has one".into()).ok_or("there is no world".into());
        step(
            "world",
            world,
            "Write one with `wirefault world`, seed the server with world.json, and give --world world.private.json.",
        )?;
        step(
            "handshake",
            runner.try_handshake().map(|epoch| format!("a session opens with epoch {epoch}")),
            "The world's keys are not registered, or the server wants the challenge signed as text (`challenge = \"text\"`).",
        )?;
        step(
            "subscribe",
            runner.try_subscription().map(|()| "SUBSCRIBE and PING work".into()),
            "The world's Groups or Memberships are not seeded, or the server does not answer PING.",
        )?;
        step(
            "valid Command",
            runner.prove_alive().map(|()| "message.post gets its receipt".into()),
            "The server chose other epochs or another Conversation ID (`groups`), wants another payload (`payloads`), has a clock that is off, or does not send the Event to its subscribers.",
        )?;
        let hook = server
            .hook
            .as_ref()?
            .as_ref()
            .map(|_| "it answers `hello`".into())
            .map_err(String::clone);
        step(
            "control hook",
            hook,
            "It must take a POST with the world's `controlToken` as its bearer token.",
        )
    };
    walk();
    steps
}
