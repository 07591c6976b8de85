//! The same failures through `tenon-cli`: a structured error on stdout and an exit code other than 0.

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Instant;

use serde_json::{Value, json};
use wirefault_core::Finding;
use wirefault_core::check::trace::readable;
use wirefault_core::json::Json;
use wirefault_core::launch::Log;
use wirefault_core::launch::process::Process;
use wirefault_core::support::deadline;

use super::ScenarioRun;
use crate::tenon::control::caller::Stop;
use crate::tenon::control::reply::finding;
use crate::tenon::wire::error_rules::{BrokenRules, ids};
use crate::tenon::wire::{self, LONGEST_LINE, STATE, control_error};
use crate::transport::unix::TemporarySocket;

const NOT_FOUND: &str = "wirefault.absent.v1";

struct Ended {
    name: String,
    command: String,
    status: ExitStatus,
    stdout: Vec<u8>,
}

/// `meanwhile` is called until the program ends.
fn invoke(
    scenario: &ScenarioRun,
    name: &str,
    socket: &Path,
    arguments: &[&str],
    mut meanwhile: impl FnMut(),
) -> Result<Ended, Stop> {
    let target = &scenario.run.target;
    let mut command = Command::new(target.declared.cli.as_ref().expect("the check needs it"));
    // Left to itself it would find the user's own desktop and pane.
    command
        .args(arguments)
        .env("TENON_SOCKET_PATH", std::path::absolute(socket)?)
        .env_remove("TENON_PANE_ID");
    let (process, _, output) = Process::spawn(command, &target.secrets).map_err(Stop::Unproven)?;
    let stdout = Log::default();
    let reader = stdout.follow(output);
    let status = deadline::poll(target.deadline(), || {
        meanwhile();
        process.exit_status().filter(|_| reader.is_finished())
    });
    let hung =
        || Stop::Unproven(format!("{name}: tenon-cli did not end within {:?}", target.timeout));
    let command = format!("tenon-cli {}", arguments.join(" "));
    Ok(Ended {
        name: name.into(),
        command,
        status: status.ok_or_else(hung)?,
        stdout: stdout.contents(),
    })
}

impl Ended {
    fn printed(&self) -> Value {
        Json::parse(&self.stdout).map_or(Value::Null, |printed| printed.to_value())
    }

    fn as_valid_request(&self) -> Result<(), Stop> {
        let reason = || {
            format!(
                "`{}` failed ({}); it wants the socket 0600 in a folder 0700",
                self.command, self.status
            )
        };
        self.status.success().then_some(()).ok_or_else(|| Stop::Unproven(reason()))
    }

    fn wrong(&self, observed: impl Into<String>, error: &Value) -> Finding {
        let printed = self.printed();
        // What is not an error may be a private result.
        let is_result =
            self.status.success() && !printed["code"].is_string() && printed["ok"] != false;
        let shown = if is_result { "[withheld]".into() } else { readable(&self.stdout) };
        finding(&self.name, observed).with_evidence(
            &self.command,
            format!("{}\n{shown}", self.status),
            format!("{error}, and an exit code other than 0"),
        )
    }

    fn wrong_exit(&self, error: &Value) -> Option<Finding> {
        match self.status.code() {
            Some(0) => Some(self.wrong("tenon-cli exited 0", error)),
            None => Some(self.wrong("tenon-cli crashed", error)),
            Some(_) => None,
        }
    }

    /// `exact` names the members that must equal those of `error`. Its others need only be there.
    fn judge(&self, error: &Value, exact: &[&str]) -> Option<Finding> {
        let printed = self.printed();
        let printed = printed.get("error").unwrap_or(&printed);
        let is_lost = |(key, value): &(&String, &Value)| match printed.get(key) {
            // The long name is a matter for a warning, on the wire.
            _ if *key == "retryAfterMilliseconds" => false,
            Some(own) => exact.contains(&key.as_str()) && own != *value,
            None => *key != "retryAfterMs" || printed["retryAfterMilliseconds"] != **value,
        };
        let mut broken = BrokenRules::default();
        broken.of_error(printed);
        let malformed = broken.0.into_iter().find(|(check, _)| *check == ids::ENVELOPE);
        let problem = match (malformed, error.as_object().into_iter().flatten().find(is_lost)) {
            _ if !printed.is_object() => Some("its stdout is not a JSON error".into()),
            (Some((_, finding)), _) => Some(finding.observed),
            (_, lost) => lost.map(|(key, _)| format!("tenon-cli lost or changed `{key}`")),
        };
        self.wrong_exit(error).or_else(|| Some(self.wrong(problem?, error)))
    }
}

/// Against the target, with the socket's own answer beside it.
pub(super) fn failures(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    let socket = &scenario.run.target.socket;
    invoke(scenario, "ping", socket, &["ping"], || ())?.as_valid_request()?;
    let state = |input| wire::send(STATE, input);
    let cases: [(&str, &[&str], Value); 6] = [
        ("describe an absent intent", &["describe", NOT_FOUND], wire::describe(NOT_FOUND)),
        ("describe a hidden intent", &["describe", "ui.toast.v1"], wire::describe("ui.toast.v1")),
        ("send an absent intent", &["send", NOT_FOUND], wire::send(NOT_FOUND, json!({}))),
        (
            "send invalid input",
            &["send", STATE, "--input", r#"{"limit":0}"#],
            state(json!({"limit": 0})),
        ),
        (
            "send a bad cursor",
            &["send", STATE, "--input", r#"{"cursor":"x"}"#],
            state(json!({"cursor": "x"})),
        ),
        (
            "send to an absent provider",
            &["send", STATE, "--provider", "no.such.provider"],
            wire::with(state(json!({})), "target", "no.such.provider"),
        ),
    ];
    for (name, arguments, request) in cases {
        let reply = scenario.caller.call(name, &request)?;
        if reply.is_ok() {
            scenario
                .tally
                .notes
                .insert(format!("{name}: the socket gives no error to compare with"));
            continue;
        }
        let ended = invoke(scenario, name, socket, &[&["intent"], arguments].concat(), || ())?;
        if ended.printed()["code"].as_str().is_some_and(wire::codes::defers) {
            return Err(Stop::Unproven(format!("{name}: the target was busy")));
        }
        scenario.tally.codes.insert(reply.code().into());
        scenario.count(
            ended.judge(reply.error(), &["source", "code", "retryable", "outcome", "providerID"]),
        );
    }
    Ok(())
}

/// Against a socket of our own, for the errors that no safe request provokes.
pub(super) fn relay(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    let pong = json!({"protocolVersion": wire::VERSION, "pid": 1, "active": false});
    scripted(scenario, "ping", &["ping"], |id| wire::reply(id, Ok(pong.clone())))?
        .as_valid_request()?;

    let mut overloaded = wire::kernel_error("tenon.overloaded", "lane-full");
    overloaded["retryable"] = true.into();
    overloaded["retryAfterMs"] = 25.into();
    let errors = [
        control_error("busy", "at capacity"),
        control_error("not_ready", "starting"),
        overloaded,
        wire::provider_error(wire::codes::USER_CANCELLED, "declined"),
    ];
    for error in errors {
        let name = format!("relay {}", error["code"].as_str().unwrap_or_default());
        let reply = |id: Option<&str>| {
            wire::reply(id.filter(|_| error["code"] != "busy"), Err(error.clone()))
        };
        let ended = scripted(scenario, &name, &["intent", "send", STATE], reply)?;
        scenario.count(ended.judge(
            &error,
            &["source", "code", "retryable", "retryAfterMs", "outcome", "details", "providerID"],
        ));
    }

    let skew = control_error("unsupported_version", "another version is spoken here");
    for (name, version) in [("an older app", wire::VERSION - 1), ("a newer app", wire::VERSION + 1)]
    {
        let ended = scripted(scenario, name, &["ping"], |id| {
            let mut reply = wire::reply(id, Err(skew.clone()));
            reply["v"] = version.into();
            reply
        })?;
        // It may refuse to parse a reply of another version.
        let finding = if ended.printed().is_object() {
            ended.judge(&skew, &["code"])
        } else {
            ended.wrong_exit(&skew)
        };
        let other_exit = || {
            (ended.status.code() != Some(1)).then(|| ended.wrong("tenon-cli did not exit 1", &skew))
        };
        scenario.count(finding.or_else(other_exit));
    }
    Ok(())
}

fn scripted(
    scenario: &ScenarioRun,
    name: &str,
    arguments: &[&str],
    reply: impl Fn(Option<&str>) -> Value,
) -> Result<Ended, Stop> {
    let socket = TemporarySocket::new()?;
    let deadline = scenario.run.target.deadline();
    let mut was_asked = false;
    let ended = invoke(scenario, name, &socket.path, arguments, || {
        while let Some(mut connection) = socket.try_accept().filter(|_| Instant::now() < deadline) {
            let request: Value =
                serde_json::from_slice(&connection.read_line(LONGEST_LINE, deadline).0)
                    .unwrap_or_default();
            was_asked |=
                connection.write(&wire::line(&reply(request["id"].as_str())), deadline).is_ok();
        }
    })?;
    was_asked
        .then_some(ended)
        .ok_or_else(|| Stop::Unproven(format!("{name}: tenon-cli did not use TENON_SOCKET_PATH")))
}
