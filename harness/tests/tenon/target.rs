//! A reference target that the test itself starts.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::wirefault;

pub struct Target {
    child: Child,
    pub socket: PathBuf,
    pub folder: TempDir,
}

impl Target {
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

    /// `null` if it closes without a reply.
    pub fn ask(&self, request: &str) -> Value {
        match exchange(&self.socket, format!("{request}\n").as_bytes()) {
            reply if reply.is_empty() => Value::Null,
            reply => serde_json::from_slice(&reply).unwrap(),
        }
    }

    pub fn send(&self, name: &str, input: Value) -> Value {
        let params = json!({"name": name, "input": input, "scope": {}});
        self.ask(&json!({"v": 3, "id": "a", "action": "intent.send", "params": params}).to_string())
    }

    /// Causes one strike, with a cursor that is garbage.
    pub fn strike(&self) {
        let input = json!({"path": self.folder.path().join("requests"), "cursor": "x"});
        assert_eq!(
            self.send("filesystem.file.read.v1", input)["error"]["code"],
            "tenon.handler-failed"
        );
    }
}

impl Drop for Target {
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
