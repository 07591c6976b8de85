//! A stand-in that the test itself starts, and how it keeps to the transport's rules.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{run, wirefault};

pub struct StandIn {
    child: Child,
    pub socket: PathBuf,
    pub folder: TempDir,
}

impl StandIn {
    pub fn start(options: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let socket = folder.path().join("run/tenon.sock");
        let mut command = wirefault();
        command
            .args(["serve", "tenon", "--request-log", "requests", "--socket"])
            .arg(&socket)
            .args(options);
        let mut child = command
            .current_dir(&folder)
            .env("TMPDIR", folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut ready = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut ready).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&ready).unwrap()["socket"], json!(socket));
        Self { child, socket, folder }
    }

    pub fn socket(&self) -> &str {
        self.socket.to_str().unwrap()
    }

    /// The text of each request so far.
    pub fn requests(&self) -> Vec<String> {
        let log = std::fs::read_to_string(self.folder.path().join("requests")).unwrap();
        let text =
            |line| serde_json::from_str::<Value>(line).unwrap()["request"].as_str().unwrap().into();
        log.lines().map(text).collect()
    }

    fn send(&self, name: &str, input: Value) -> Value {
        let params = json!({"name": name, "input": input, "scope": {}});
        let request = json!({"v": 3, "id": "a", "action": "intent.send", "params": params});
        serde_json::from_slice(&exchange(&self.socket, format!("{request}\n").as_bytes())).unwrap()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

pub fn exchange(socket: &Path, request: &[u8]) -> Vec<u8> {
    let mut stream = UnixStream::connect(socket).unwrap();
    let _ = stream.write_all(request).and_then(|()| stream.shutdown(std::net::Shutdown::Write));
    let mut reply = Vec::new();
    let _ = BufReader::new(stream).read_until(b'\n', &mut reply);
    reply
}

#[test]
fn its_socket_is_private_and_has_one_owner() {
    let stand_in = StandIn::start(&[]);
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(stand_in.socket.parent().unwrap()), mode(&stand_in.socket)), (0o700, 0o600));
    run(&["serve", "tenon", "--socket", stand_in.socket()])
        .assert_exit(2)
        .assert_says("tenon.lock");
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
fn three_strikes_in_a_row_quarantine_the_core_provider() {
    let stand_in = StandIn::start(&["--variant", "app"]);
    let file = stand_in.folder.path().join("requests");
    let strike = || stand_in.send("filesystem.file.read.v1", json!({"path": file, "cursor": "x"}));
    let state = || stand_in.send("workspace.state.v1", json!({}));
    for _ in 0..2 {
        assert_eq!(strike()["error"]["code"], "tenon.handler-failed");
    }
    assert_eq!(state()["ok"], true);
    (0..3).for_each(|_| drop(strike()));
    assert_eq!(state()["error"]["code"], "tenon.no-provider");
    run(&["doctor", "tenon", "--socket", stand_in.socket()]).assert_says("quarantined");
}
