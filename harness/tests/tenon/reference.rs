//! How the reference target keeps to the transport's rules, and to what Tenon's own code does.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::run;
use crate::target::Target;

#[test]
fn its_socket_is_private_and_has_one_owner() {
    let target = Target::start(&[]);
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(target.socket.parent().unwrap()), mode(&target.socket)), (0o700, 0o600));
    run(&["serve", "tenon", "--socket", target.socket()]).assert_exit(2).assert_says("tenon.lock");
}

#[test]
fn it_never_replaces_a_file_that_is_no_socket() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("notes");
    std::fs::write(&path, "keep").unwrap();
    run(&["serve", "tenon", "--socket", path.to_str().unwrap()]).assert_exit(2);
    assert_eq!(std::fs::read_to_string(path).unwrap(), "keep");
}

#[test]
fn the_app_variant_reads_numbers_as_tenon_does() {
    let target = Target::start(&["--variant", "app"]);
    for (members, code, id) in [
        (r#""v":1e400"#, "malformed_json", Value::Null),
        (r#""v":3,"params":{"x":[-1e400]}"#, "malformed_json", Value::Null),
        (r#""v":1e18"#, "unsupported_version", json!("a")),
        (r#""v":9223372036854775807"#, "unsupported_version", json!("a")),
        (r#""v":9223372036854775808"#, "malformed_json", json!("a")),
    ] {
        let reply = target.ask(&format!(r#"{{"id":"a","action":"ping",{members}}}"#));
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), &id), "{members}");
    }
}

#[test]
fn the_app_variant_refuses_hidden_intents_and_gone_scopes_as_tenon_does() {
    let target = Target::start(&["--variant", "app"]);
    let gone = |member: &str| json!({member: "00000000-0000-4000-A000-000000000000"});
    for (name, scope, code) in [
        ("clipboard.write.v1", json!({}), "tenon.invalid-input"),
        ("terminal.process.read.v1", gone("tabID"), "dev.tenon.core.terminal-unavailable"),
        ("workspace.pane.focus-next.v1", gone("workspaceID"), "tenon.handler-failed"),
        ("workspace.tab.next.v1", gone("tabID"), "dev.tenon.core.tab-not-found"),
    ] {
        let params = json!({"name": name, "input": {}, "scope": scope});
        let request = json!({"v": 3, "id": "a", "action": "intent.send", "params": params});
        assert_eq!(target.ask(&request.to_string())["error"]["code"], code, "{name}");
    }
}

#[test]
fn the_app_variant_treats_odd_paths_as_tenon_does() {
    let target = Target::start(&["--variant", "app"]);
    let folder = target.folder.path();
    std::os::unix::fs::symlink("requests", folder.join("link")).unwrap();
    for (intent, name, code) in [
        ("path.exists.v1", "link", "tenon.denied"),
        ("path.exists.v1", "a\0b", "tenon.denied"),
        ("path.exists.v1", &"a".repeat(300), "tenon.denied"),
        ("file.read.v1", "requests/below", "dev.tenon.core.path-not-found"),
        ("directory.list.v2", "requests", "dev.tenon.core.path-not-found"),
    ] {
        let reply =
            target.send(&format!("filesystem.{intent}"), json!({"path": folder.join(name)}));
        assert_eq!(reply["error"]["code"], code, "{name}");
    }
}
