//! The `failures` folder beside a report.
//!
//! A saved failure looks like any vector, and users edit them and add their own. So a record of
//! digests tells which files are still as wirefault wrote them.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use hmac_sha256::Hash as Sha256;
use serde::{Deserialize, Serialize};

use super::{Report, Skip};
use crate::runner::vectors::VectorFile;
use crate::support::{Error, state, user_files};

const FOLDER: &str = "failures";
const RECORD: &str = "saved-failures.json";

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    /// By name, as in a finding's `saved`.
    files: BTreeMap<String, Saved>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    check: String,
    sha256: String,
}

impl Record {
    fn write(files: BTreeMap<String, Saved>, out: &Path) -> Result<(), Error> {
        state::write(out, RECORD, &Self { format: state::FORMAT, files })
    }
}

/// Saves each failing case, in place of those that `report` outdates.
///
/// An earlier failure stays if its check gave no answer this time, as after a mistyped command, or
/// if it is among the run's `inputs`.
pub(crate) fn save(report: &mut Report, out: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    let is_answered = |id: &str| {
        report.checks.iter().find(|check| check.id == id).is_some_and(|check| {
            !check.is_in_doubt() && matches!(check.skip, None | Some(Skip::RuledOut))
        })
    };
    let mut earlier = state::read(out, RECORD).map_or(BTreeMap::new(), |old: Record| old.files);
    let had_any = !earlier.is_empty();
    let (mut ours, mut by_digest) = (BTreeMap::new(), HashMap::new());
    for (name, digest) in digests_in(out) {
        let path = out.join(&name);
        if let Some(saved) = earlier.remove(&name).filter(|saved| saved.sha256 == digest) {
            if is_answered(&saved.check) && !user_files::is_among(&path, inputs) {
                user_files::remove(&path)?;
                continue;
            }
            ours.insert(name.clone(), saved);
        }
        by_digest.entry(digest).or_insert(name);
    }

    let mut names = FreeNames { out, tried: HashMap::new() };
    for check in &mut report.checks {
        let is_alone = check.findings.len() == 1;
        for finding in check.findings.iter_mut().filter(|finding| !finding.to_save.is_empty()) {
            let text = user_files::pretty_json(&VectorFile {
                format: 1,
                suite: report.suite.clone(),
                check: check.id.clone(),
                cases: std::mem::take(&mut finding.to_save),
            });
            let digest = sha256(&text);
            // Or a folder that is also given to `--vectors` would gain a copy with every run.
            if !by_digest.contains_key(&digest) {
                let case = if is_alone { "" } else { &finding.case };
                let name = names.next(slug(&format!("{} {case}", check.id)));
                user_files::write(&out.join(&name), text)?;
                let saved = Saved { check: check.id.clone(), sha256: digest.clone() };
                ours.insert(name.clone(), saved);
                by_digest.insert(digest.clone(), name);
            }
            finding.saved = by_digest.get(&digest).cloned();
        }
    }
    if had_any || !ours.is_empty() { Record::write(ours, out) } else { Ok(()) }
}

/// Makes the record for a folder that has none, such as one of version 0.1, from the report in it.
/// A run writes its report last, so a newer file has been edited since.
pub(super) fn adopt(out: &Path) -> Result<(), Error> {
    if !out.join(FOLDER).is_dir() || state::read::<Record>(out, RECORD).is_some() {
        return Ok(());
    }
    let Ok(report) = Report::read(out) else { return Ok(()) };
    let modified = |path: PathBuf| path.metadata().and_then(|file| file.modified()).ok();
    let (reported, mut digests) = (modified(Report::file_at(out)), digests_in(out));
    let mut files = BTreeMap::new();
    for check in &report.checks {
        for name in check.findings.iter().filter_map(|finding| finding.saved.as_ref()) {
            let digest = digests.remove(name).filter(|_| modified(out.join(name)) <= reported);
            let saved = digest.map(|sha256| Saved { check: check.id.clone(), sha256 });
            files.extend(saved.map(|saved| (name.clone(), saved)));
        }
    }
    if files.is_empty() { Ok(()) } else { Record::write(files, out) }
}

/// Of each JSON file in the folder, by name. Links are left aside.
fn digests_in(out: &Path) -> BTreeMap<String, String> {
    let entries = fs::read_dir(out.join(FOLDER)).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let digest = |file: fs::DirEntry| {
        let name = file.file_name().into_string().ok().filter(|name| name.ends_with(".json"))?;
        Some((format!("{FOLDER}/{name}"), sha256(&user_files::read_text(&file.path()).ok()?)))
    };
    files.filter_map(digest).collect()
}

fn sha256(text: &str) -> String {
    hex::encode(Sha256::hash(text.as_bytes()))
}

/// Gives `STEM.json`, `STEM-2.json` and so on, passing over files that exist.
struct FreeNames<'a> {
    out: &'a Path,
    /// The last number of each stem, so that many cases with one stem take linear time.
    tried: HashMap<String, u64>,
}

impl FreeNames<'_> {
    fn next(&mut self, stem: String) -> String {
        let number = self.tried.entry(stem.clone()).or_default();
        loop {
            *number += 1;
            let name = match *number {
                1 => format!("{FOLDER}/{stem}.json"),
                _ => format!("{FOLDER}/{stem}-{number}.json"),
            };
            if !user_files::is_taken(&self.out.join(&name)) {
                return name;
            }
        }
    }
}

fn slug(text: &str) -> String {
    let words: Vec<_> =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase().chars().take(100).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_tried_twice_and_none_is_taken_from_a_file() {
        let out = tempfile::tempdir().unwrap();
        user_files::write(&out.path().join("failures/a-2.json"), "mine").unwrap();
        let mut names = FreeNames { out: out.path(), tried: HashMap::new() };
        // As nothing is written, a search that began again would give the first name again.
        let given = ["a", "a", "b", "a"].map(|stem| names.next(stem.into()));
        assert_eq!(given, ["a", "a-3", "b", "a-4"].map(|name| format!("failures/{name}.json")));
    }
}
