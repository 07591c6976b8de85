//! What the reference target's intents do: one workspace with a terminal that never exits, and real files.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use wirefault_core::support::deadline;

use super::Behaviour;
use super::catalogue::{ADD_NOTE, PICK_NOTE};
use crate::tenon::wire::request::Call;
use crate::tenon::wire::{STATE, WAIT, uuid};

const FOCUS_NEXT: &str = "workspace.pane.focus-next.v1";
const WORKSPACE_PATH: &str = "/home/reference/private-project";
const FILE_PAGE_CHARACTERS: usize = 48 * 1024;
const LARGEST_FILE: u64 = 1 << 20;

pub(super) enum Failure {
    /// A core code without its prefix, and the reason.
    Domain(&'static str, &'static str),
    OutOfTime,
    /// A reply that the kernel does not allow of a provider: a strike.
    Threw,
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => {
                Self::Domain("path-not-found", "path-not-found")
            }
            ErrorKind::IsADirectory => Self::Domain("filesystem-failed", "path-is-directory"),
            ErrorKind::AlreadyExists => Self::Domain("path-already-exists", "path-already-exists"),
            _ => Self::Domain("filesystem-failed", "operation-failed"),
        }
    }
}

type Outcome = Result<Value, Failure>;

pub(super) struct Providers {
    behaviour: Arc<Behaviour>,
    workspace: String,
    tab: String,
    pane: String,
    /// Changes whenever the workspace does.
    snapshot: Mutex<String>,
    notes: AtomicU64,
}

impl Providers {
    pub fn new(behaviour: Arc<Behaviour>) -> Self {
        let (snapshot, notes) = (Mutex::new(uuid()), AtomicU64::new(0));
        Self { behaviour, workspace: uuid(), tab: uuid(), pane: uuid(), snapshot, notes }
    }

    pub fn run(&self, call: &Call, deadline: Instant) -> Outcome {
        let is_app = self.behaviour.has("app");
        let path = Path::new(call.input["path"].as_str().unwrap_or_default());
        let has_pane = names(&call.scope["paneID"], &self.pane)
            || self.behaviour.has("gone-pane-is-the-active-one");
        let has_tab = names(&call.scope["tabID"], &self.tab);
        let has_workspace = names(&call.scope["workspaceID"], &self.workspace);
        // The app returns these codes too, but its contracts do not declare them.
        let gone = |code| match is_app || self.behaviour.has("gone-pane-throws") {
            true => Failure::Threw,
            false => Failure::Domain(code, code),
        };
        let is_in_a_workspace = call.name.starts_with("workspace.tab.") || call.name == FOCUS_NEXT;
        match call.name.as_str() {
            STATE => self.state(&call.input),
            "workspace.pane.owner.v1" if names(&call.input["paneID"], &self.pane) => Ok(
                json!({"workspaceID": self.workspace, "tabID": self.tab, "workspacePath": WORKSPACE_PATH}),
            ),
            "workspace.pane.owner.v1" => {
                Err(Failure::Domain("workspace-unavailable", "pane-unknown"))
            }
            FOCUS_NEXT if !has_pane => Err(gone("pane-not-found")),
            _ if is_in_a_workspace && !has_tab => {
                Err(Failure::Domain("tab-not-found", "tab-scope-not-found"))
            }
            _ if is_in_a_workspace && !has_workspace => Err(gone("workspace-not-found")),
            "workspace.tab.create.v1" => {
                if !self.behaviour.has("snapshot-never-changes") {
                    *self.snapshot.lock().expect("no panic under the lock") = uuid();
                }
                Ok(json!({}))
            }
            "terminal.process.read.v1" | WAIT if !has_pane => {
                Err(Failure::Domain("terminal-unavailable", "pane-scope-not-found"))
            }
            "terminal.process.read.v1" | WAIT if !has_tab => {
                Err(Failure::Domain("terminal-unavailable", "tab-scope-not-found"))
            }
            "terminal.process.read.v1" => Ok(
                json!({"paneID": self.pane, "foregroundPID": std::process::id(), "ttyName": "/dev/null"}),
            ),
            WAIT => self.wait(&call.input, deadline),
            "filesystem.path.exists.v1" => Ok(json!({"exists": path.exists()})),
            "filesystem.file.read.v1" => self.read_file(path, &call.input),
            "filesystem.directory.list.v2" => self.list_directory(path, &call.input),
            "filesystem.directory.create.v1" => {
                Ok(fs::create_dir(path).map(|()| json!({"path": path}))?)
            }
            ADD_NOTE => Ok(json!({"note": self.notes.fetch_add(1, Ordering::Relaxed)})),
            PICK_NOTE if is_app => Ok(Value::Null),
            PICK_NOTE => Err(Failure::Domain("user-cancelled", "declined")),
            _ => Ok(json!({})),
        }
    }

    fn state(&self, input: &Value) -> Outcome {
        let snapshot = self.snapshot.lock().expect("no panic under the lock").clone();
        let nodes = [
            json!({
                "kind": "workspace", "id": self.workspace, "name": "reference", "path": WORKSPACE_PATH,
                "selected": true, "activeTabID": self.tab,
            }),
            json!({
                "kind": "tab", "id": self.tab, "workspaceID": self.workspace,
                "selected": true, "activePaneID": self.pane,
            }),
            json!({
                "kind": "pane", "id": self.pane, "tabID": self.tab, "content": {"kind": "terminal"},
                "frame": {"x": 0, "y": 0, "width": 12, "height": 12},
            }),
        ];
        let offset = match offset_in(input, &snapshot) {
            Ok(offset) => offset,
            Err(_) if self.behaviour.has("bad-cursor-restarts") => 0,
            Err(_) => return Err(Failure::Domain("cursor-invalidated", "workspace-state-changed")),
        };
        let (page, next) = page(&nodes, offset, limit_in(input), &snapshot)?;
        Ok(json!({
            "snapshotID": snapshot, "nodes": page, "nextCursor": next,
            "activeWorkspaceID": self.workspace, "activePaneID": self.pane,
        }))
    }

    fn wait(&self, input: &Value, deadline: Instant) -> Outcome {
        let has = |defect| self.behaviour.has(defect);
        let millis = input["timeoutMs"].as_u64().unwrap_or(30_000).min(55_000);
        let expiry = Instant::now()
            + Duration::from_millis(if has("wait-gives-up-at-once") { 0 } else { millis });
        deadline::sleep(expiry.min(deadline).saturating_duration_since(Instant::now()));
        if deadline <= expiry || has("wait-expiry-is-an-error") {
            return Err(Failure::OutOfTime);
        }
        Ok(
            json!({"paneID": self.pane, "condition": input["condition"], "met": has("wait-expiry-is-met")}),
        )
    }

    fn read_file(&self, path: &Path, input: &Value) -> Outcome {
        let mut bytes = Vec::new();
        fs::File::open(path)?.take(LARGEST_FILE).read_to_end(&mut bytes)?;
        let version = fingerprint(&bytes);
        let text = match self.behaviour.has("binary-read-as-text") {
            true => String::from_utf8_lossy(&bytes).into_owned(),
            false => String::from_utf8(bytes)
                .map_err(|_| Failure::Domain("content-not-text", "content-is-not-utf8"))?,
        };
        let characters: Vec<_> = text.chars().collect();
        let ((page, next), invalidated) = match offset_in(input, &version) {
            Ok(offset) => (page(&characters, offset, FILE_PAGE_CHARACTERS, &version)?, false),
            Err(BadCursor::Stale) => {
                ((&[][..], None), !self.behaviour.has("stale-file-cursor-ends-read"))
            }
            Err(BadCursor::Garbage) => return Err(Failure::Threw),
        };
        let text: String = page.iter().collect();
        let content = json!({"kind": "inline", "byteCount": text.len(), "text": text});
        Ok(json!({"content": content, "cursor": next, "invalidated": invalidated}))
    }

    fn list_directory(&self, path: &Path, input: &Value) -> Outcome {
        let entry = |entry: fs::DirEntry| json!({"name": entry.file_name().to_string_lossy(), "isDirectory": entry.path().is_dir()});
        let mut entries: Vec<_> = fs::read_dir(path)?.flatten().map(entry).collect();
        entries.sort_by_cached_key(|entry| entry["name"].to_string());
        let version = fingerprint(json!(entries).to_string().as_bytes());
        let offset = offset_in(input, &version).map_err(|bad| match bad {
            _ if !self.behaviour.has("app") => {
                Failure::Domain("cursor-invalidated", "directory-changed")
            }
            BadCursor::Stale => Failure::Domain("filesystem-failed", "stale-cursor"),
            BadCursor::Garbage => Failure::Domain("filesystem-failed", "invalid-cursor"),
        })?;
        let (page, next) = page(&entries, offset, limit_in(input), &version)?;
        Ok(json!({"path": path, "entries": page, "nextCursor": next}))
    }
}

/// An absent ID means the active one.
fn names(id: &Value, own: &str) -> bool {
    id.as_str().is_none_or(|id| id.eq_ignore_ascii_case(own))
}

fn fingerprint(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..18])
}

enum BadCursor {
    Stale,
    Garbage,
}

/// A cursor is `VERSION:OFFSET`.
fn offset_in(input: &Value, version: &str) -> Result<usize, BadCursor> {
    let Some(cursor) = input["cursor"].as_str() else { return Ok(0) };
    let (of_version, offset) = cursor.split_once(':').ok_or(BadCursor::Garbage)?;
    let offset = offset.parse().map_err(|_| BadCursor::Garbage)?;
    if of_version == version { Ok(offset) } else { Err(BadCursor::Stale) }
}

fn limit_in(input: &Value) -> usize {
    input["limit"].as_u64().unwrap_or(128).min(256) as usize
}

fn page<'a, T>(
    all: &'a [T],
    offset: usize,
    limit: usize,
    version: &str,
) -> Result<(&'a [T], Option<String>), Failure> {
    let rest = all.get(offset..).ok_or(Failure::Threw)?;
    let next = (rest.len() > limit).then(|| format!("{version}:{}", offset + limit));
    Ok((&rest[..limit.min(rest.len())], next))
}
