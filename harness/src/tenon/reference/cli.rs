//! A reference target for `tenon-cli`: `ping` and the three `intent` commands.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wirefault_core::support::text::shell_word;
use wirefault_core::support::text::{print_line, tell};

use super::Behaviour;
use crate::common::reference::ServeOptions;
use crate::tenon::wire::{self, LONGEST_LINE, VERSION};
use crate::transport::unix::Connection;

/// Writes the script that makes this program look like `tenon-cli`.
pub(super) fn install(folder: &Path, options: &ServeOptions) -> io::Result<PathBuf> {
    let program = shell_word(&std::env::current_exe()?.to_string_lossy());
    let defects = options.defects.iter().map(|name| format!(" --defect {name}"));
    let variants = options.variants.iter().map(|name| format!(" --variant {name}"));
    let options: String = defects.chain(variants).collect();
    let path = folder.join("tenon-cli");
    let mut script = OpenOptions::new().create_new(true).write(true).mode(0o700).open(&path)?;
    writeln!(
        script,
        "#!/bin/sh\nprintf '%s\\000' \"$@\" | {program} serve tenon --variant cli{options}"
    )?;
    Ok(path)
}

/// The exit code.
pub(super) fn run(behaviour: &Behaviour) -> i32 {
    let arguments = io::read_to_string(io::stdin()).unwrap_or_default();
    let Some(request) = request_for(&arguments.split_terminator('\0').collect::<Vec<_>>()) else {
        tell("tenon-cli: use ping, intent list, intent describe NAME or intent send NAME\n");
        return 2;
    };
    let is_understood = |reply: &Value| reply["v"] == VERSION || !behaviour.has("app");
    match exchange(&request).filter(is_understood) {
        Some(reply) if reply["ok"] == true => {
            i32::from(print_line(format_args!("{:#}", reply["result"])).is_err())
        }
        Some(mut reply) => {
            let mut error = reply["error"].take();
            if let Some(members) =
                error.as_object_mut().filter(|_| behaviour.has("cli-drops-retry-delay"))
            {
                members.remove("retryAfterMs");
            }
            let printed = match behaviour.has("cli-prints-text") {
                true => print_line(format_args!("error: {}", error["message"])),
                false => print_line(format_args!("{error:#}")),
            };
            i32::from(printed.is_err() || !behaviour.has("cli-exits-zero"))
        }
        None => {
            tell("tenon-cli: no usable reply from $TENON_SOCKET_PATH\n");
            1
        }
    }
}

fn request_for(arguments: &[&str]) -> Option<Value> {
    let (name, flags) = match arguments {
        ["ping"] => return Some(wire::ping()),
        ["intent", "list"] => return Some(wire::request("intent.list", json!({}))),
        ["intent", "describe", name] => return Some(wire::describe(name)),
        ["intent", "send", name, flags @ ..] => (name, flags),
        _ => return None,
    };
    let mut request = wire::send(name, json!({}));
    let params = &mut request["params"];
    for flag in flags.chunks(2) {
        match *flag {
            ["--input", text] => params["input"] = serde_json::from_str(text).ok()?,
            ["--provider", id] => params["target"] = id.into(),
            ["--idempotency-key", key] => params["idempotencyKey"] = key.into(),
            ["--timeout", millis] => params["timeoutMs"] = millis.parse::<u64>().ok()?.into(),
            [scope @ ("--workspace" | "--tab" | "--pane"), id] => {
                params["scope"][format!("{}ID", &scope[2..])] = id.into();
            }
            _ => return None,
        }
    }
    Some(request)
}

/// Unlike the real one it has no default socket, so it can never reach a desktop by accident.
fn exchange(request: &Value) -> Option<Value> {
    let deadline = Instant::now() + Duration::from_secs(130);
    let mut connection =
        Connection::open(std::env::var_os("TENON_SOCKET_PATH")?.as_ref(), deadline).ok()?;
    // An early refusal may break the write, and can still be read.
    let _ = connection.write(&wire::line(request), deadline);
    connection.half_close();
    serde_json::from_slice(&connection.read_line(LONGEST_LINE, deadline).0)
        .ok()
        .filter(Value::is_object)
}
