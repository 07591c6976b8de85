//! Calls on files and cursors that wirefault itself sets up and then changes.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::ScenarioRun;
use crate::tenon::control::caller::Stop;
use crate::tenon::control::case::Expect;
use crate::tenon::wire::codes::CURSOR_INVALIDATED;
use crate::tenon::wire::{self, STATE};
use crate::transport::unix;

const READ: &str = "filesystem.file.read.v1";
const LIST: &str = "filesystem.directory.list.v2";
const NEW_TAB: &str = "workspace.tab.create.v1";

/// A temporary folder that the target can see too.
pub(super) struct Scratch {
    _folder: TempDir,
    /// Without symbolic links, which the app does not follow.
    root: String,
}

impl Scratch {
    pub fn shared_with(scenario: &ScenarioRun) -> Result<Self, Stop> {
        let folder = unix::private_folder()?;
        let root = folder.path().canonicalize()?.display().to_string();
        let request = wire::send("filesystem.path.exists.v1", json!({"path": root}));
        match scenario.caller.accepted("look for a temporary folder", &request)?.result()["exists"]
            .as_bool()
        {
            Some(true) => Ok(Self { _folder: folder, root }),
            _ => Err(Stop::Unproven("the target cannot see wirefault's temporary folder".into())),
        }
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.root)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<String, Stop> {
        fs::write(self.path(name), contents)?;
        Ok(self.path(name))
    }
}

pub(super) fn files(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    scenario.run.discovery.require(READ)?;
    let scratch = Scratch::shared_with(scenario)?;
    let read = |path: String| wire::send(READ, json!({"path": path}));
    let domain = |code| Expect {
        has: vec!["/providerID".into(), "/details/reason".into()],
        ..Expect::one_of(&[code])
    };
    scenario.caller.accepted("read a text file", &read(scratch.write("text", "text")?))?;
    let binary = read(scratch.write("binary", b"\xff\xfe\x00\x80\xc3\x28")?);
    scenario.expect("read a binary file", &binary, &domain("dev.tenon.core.content-not-text"))?;
    scenario.expect(
        "read a missing file",
        &read(scratch.path("missing")),
        &domain("dev.tenon.core.path-not-found"),
    )?;
    Ok(())
}

pub(super) fn stale_cursors(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    [NEW_TAB, READ, LIST]
        .into_iter()
        .try_for_each(|intent| scenario.run.discovery.require(intent))?;
    let scratch = Scratch::shared_with(scenario)?;

    let next_page = second_page(scenario, STATE, json!({"limit": 1}), "nextCursor")?;
    scenario.caller.accepted("open a tab", &wire::send(NEW_TAB, json!({})))?;
    scenario.expect(
        "a workspace cursor after a change",
        &next_page,
        &Expect::one_of(&[CURSOR_INVALIDATED]),
    )?;

    let file = scratch.write("file", "a".repeat(200_000))?;
    let next_page = second_page(scenario, READ, json!({"path": file}), "cursor")?;
    scratch.write("file", "b".repeat(300_000))?;
    let reply = scenario.caller.call("a file cursor after a change", &next_page)?;
    let is_flagged = reply.result()["invalidated"] == true;
    scenario.count(Expect::one_of(&[CURSOR_INVALIDATED]).judge(&reply).filter(|_| !is_flagged));

    ["one", "two"].into_iter().try_for_each(|name| scratch.write(name, "").map(drop))?;
    let next_page =
        second_page(scenario, LIST, json!({"path": scratch.root, "limit": 1}), "nextCursor")?;
    // A coarse clock may give the change the same time as the listing, so the link count changes too.
    fs::create_dir(scratch.path("added"))?;
    let stale = Expect::one_of(&[CURSOR_INVALIDATED, "dev.tenon.core.filesystem-failed"]);
    scenario.expect("a directory cursor after a change", &next_page, &stale).map(drop)
}

/// The request for the second page, which has been seen to work.
fn second_page(
    scenario: &ScenarioRun,
    intent: &str,
    mut input: Value,
    cursor_member: &str,
) -> Result<Value, Stop> {
    let first =
        scenario.caller.accepted("read the first page", &wire::send(intent, input.clone()))?;
    let cursor = first.result()[cursor_member].as_str();
    input["cursor"] =
        cursor.ok_or_else(|| Stop::Unproven(format!("{intent} gave no cursor")))?.into();
    let request = wire::send(intent, input);
    scenario.caller.accepted("read the second page", &request)?;
    Ok(request)
}
