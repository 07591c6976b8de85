//! Sends each recorded request in the state in which it was recorded, and compares the replies.

use std::fs;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::target::Target;

/// The recording's made-up plugin, and the reference target's.
const PLUGINS: [&str; 2] = ["com.acme.note", "dev.example.notes"];

#[derive(Deserialize)]
struct Exchange {
    request: String,
    reply: String,
}

pub fn compare_all(recording: &str) {
    let exchanges: Vec<Exchange> =
        recording.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(exchanges.len() >= 200);
    let app = |more: &[&str]| {
        Target::start(&[&["--variant", "app", "--variant", "prompts-on"], more].concat())
    };
    let (serving, starting, turned_off) = (app(&[]), app(&["--variant", "slow-start"]), app(&[]));
    (0..3).for_each(|_| turned_off.strike());
    let scratch = scratch_folder(&serving);

    let mut differences = Vec::new();
    for Exchange { request, reply } in &exchanges {
        let localised =
            |text: &str| text.replace("/scratch", &scratch).replace(PLUGINS[0], PLUGINS[1]);
        let recorded: Value = serde_json::from_str(&localised(reply)).unwrap();
        let target = match recorded["error"]["code"].as_str() {
            Some("not_ready") => &starting,
            Some("tenon.no-provider") => &turned_off,
            _ => &serving,
        };
        let answered = target.ask(&prepare(target, localised(request), &recorded, &scratch));
        let [answered, recorded] = [answered, recorded].map(|reply| comparable(request, reply));
        if answered != recorded {
            differences.push(format!("{request}\n  Tenon: {recorded}\n  ours:  {answered}"));
        }
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

/// Stands for the recording's `/scratch`.
fn scratch_folder(target: &Target) -> String {
    let folder = target.folder.path().canonicalize().unwrap().join("scratch");
    fs::create_dir(&folder).unwrap();
    for (name, contents) in [("binary", &b"\xff\xfe"[..]), ("text", b"text"), ("f", b"")] {
        fs::write(folder.join(name), contents).unwrap();
    }
    std::os::unix::fs::symlink("f", folder.join("l")).unwrap();
    folder.to_str().unwrap().into()
}

/// Brings about the state that `recorded` shows, and puts the target's own cursors and IDs in `text`.
fn prepare(target: &Target, text: String, recorded: &Value, scratch: &str) -> String {
    let request: Value = serde_json::from_str(&text).unwrap_or_default();
    let (params, error) = (&request["params"], &recorded["error"]);
    let (name, input) = (params["name"].as_str().unwrap_or_default(), &params["input"]);
    let state = || target.send("workspace.state.v1", json!({}))["result"].take();
    let swap =
        |old: &Value, new: &Value| text.replace(old.as_str().unwrap(), new.as_str().unwrap());

    if input["cursor"].as_str().is_some_and(|cursor| cursor.contains(':')) {
        let mut first_page = input.clone();
        first_page.as_object_mut().unwrap().remove("cursor");
        let cursor = target.send(name, first_page)["result"]["nextCursor"].take();
        if !error.is_null() {
            target.send("workspace.tab.create.v1", json!({}));
            fs::write(format!("{scratch}/z{}", error["requestID"].as_str().unwrap()), "").unwrap();
        }
        return swap(&input["cursor"], &cursor);
    } else if name == "terminal.wait.v1" && params["scope"]["paneID"].is_string() {
        return swap(&params["scope"]["paneID"], &state()["activePaneID"]);
    } else if error["code"] == "tenon.idempotency-conflict" {
        let mut first_call = request.clone();
        first_call["params"]["input"]["text"] = "a".into();
        assert_eq!(target.ask(&first_call.to_string())["ok"], true);
    } else if error["code"] == "tenon.handler-failed" {
        // Clears the strike before this one.
        state();
    }
    text
}

/// `reply` without what is wording, or differs between any two apps.
fn comparable(request: &str, mut reply: Value) -> Value {
    if let Some(error) = reply.get_mut("error") {
        keep_only_types(error, &["message", "requestID"]);
        if let Some(Value::Array(issues)) = error.pointer_mut("/details/issues") {
            normalise_issues(issues);
        }
    } else if request.contains(PLUGINS[0]) {
        keep_only_types(&mut reply, &["result"]);
    } else if let Some(result) = reply.get_mut("result") {
        let of_ping = ["pid", "version", "build", "socketPath"];
        let of_describe = ["title", "description", "inputSchema", "outputSchema"];
        let of_state = ["id", "name", "path", "nextCursor", "foregroundPID", "ttyName"];
        keep_only_types(result, &[&of_ping[..], &of_describe, &of_state].concat());
    }
    reply
}

/// Replaces the values of `members`, and of the IDs in a result, at any depth.
fn keep_only_types(value: &mut Value, members: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| keep_only_types(item, members)),
        Value::Object(object) => {
            for (name, member) in object {
                let is_id = name.ends_with("ID") && name != "providerID";
                match member {
                    _ if !is_id && !members.contains(&name.as_str()) => {
                        keep_only_types(member, members)
                    }
                    Value::String(_) => *member = "a string".into(),
                    Value::Number(_) => *member = "a number".into(),
                    Value::Object(_) => *member = "an object".into(),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

fn normalise_issues(issues: &mut Vec<Value>) {
    // Once a member is invalid, the recording's schema library, which is older than the one that
    // Tenon pins, also calls every declared member additional.
    let is_additional = |issue: &Value| issue["schemaPath"] == "/additionalProperties";
    if !issues.iter().all(is_additional) {
        issues.retain(|issue| !is_additional(issue));
    }
    // Swift takes two spellings of one accented name for one member.
    for issue in issues.iter_mut().filter(|issue| !issue["path"].to_string().is_ascii()) {
        issue["path"] = "an accented name".into();
    }
    issues.dedup();
}
