//! Files of cases: the embedded ones, a user's own, and saved failures. All share one envelope.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use include_dir::{Dir, File, include_dir};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::SuiteDef;
use crate::{Error, user_files};

pub(crate) static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/vectors");

/// Cases for one check.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct VectorFile<Case = Value> {
    /// The version of this format: 1.
    pub format: u32,
    pub suite: String,
    /// The ID of the check that runs these cases.
    pub check: String,
    pub cases: Vec<Case>,
}

/// A user's cases by check ID.
pub(crate) type UserCases = BTreeMap<String, Vec<Value>>;

/// Every embedded file under `folder`, sorted by path.
pub(crate) fn embedded_files(folder: &str) -> Vec<&'static File<'static>> {
    fn collect(dir: &'static Dir<'static>, files: &mut Vec<&'static File<'static>>) {
        files.extend(dir.files());
        dir.dirs().for_each(|child| collect(child, files));
    }
    let mut files = Vec::new();
    EMBEDDED.get_dir(folder).into_iter().for_each(|dir| collect(dir, &mut files));
    files.sort_by_key(|file| file.path());
    files
}

/// The embedded cases of some folders, by check ID. A file is parsed when its cases are first asked for.
pub(crate) struct Embedded<Case>(BTreeMap<String, Vec<LazyFile<Case>>>);

struct LazyFile<Case>(&'static str, OnceLock<Vec<Case>>);

impl<Case: DeserializeOwned + Clone> Embedded<Case> {
    pub fn in_folders(folders: &[&str]) -> Self {
        let mut by_check = BTreeMap::<_, Vec<_>>::new();
        for file in folders.iter().flat_map(|folder| embedded_files(folder)) {
            let text = file.contents_utf8().expect("our vectors are UTF-8");
            let (head, _) = text.split_once(r#""cases""#).expect("our files have cases");
            let head: VectorFile = serde_json::from_str(&format!(r#"{head}"cases":[]}}"#))
                .expect("our files name their check before their cases");
            by_check.entry(head.check).or_default().push(LazyFile(text, OnceLock::new()));
        }
        Self(by_check)
    }

    pub fn checks(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn of(&self, check: &str) -> Vec<Case> {
        let files = self.0.get(check).into_iter().flatten();
        let cases = files.flat_map(|LazyFile(text, cases)| {
            cases.get_or_init(|| parse_as(text).unwrap_or_else(|error| panic!("{check}: {error}")))
        });
        cases.cloned().collect()
    }
}

/// A ready-made [`SuiteDef::check_vectors`] for a check whose cases are all of one type.
pub(crate) fn parse_as<Case: DeserializeOwned>(text: &str) -> Result<Vec<Case>, String> {
    serde_json::from_str::<VectorFile<Case>>(text)
        .map(|file| file.cases)
        .map_err(|error| user_files::explain(&error))
}

/// Reads one file, refusing cases that its check could not run.
pub(crate) fn read(path: &Path) -> Result<(&'static SuiteDef, VectorFile), Error> {
    let text = user_files::read_text(path)?;
    let file: VectorFile = user_files::parse_versioned(path, &text, 1)?;
    let in_file = |problem: String| user_files::mistake(path, &text, problem);
    let suite = crate::suites::named(&file.suite).map_err(|error| in_file(error.to_string()))?;
    user_files::known("check", &file.check, (suite.checks)().iter().map(|check| check.id))
        .map_err(in_file)?;
    if file.cases.is_empty() {
        return Err(in_file("`cases` is empty".into()));
    }
    (suite.check_vectors)(&file.check, &text).map_err(in_file)?;
    Ok((suite, file))
}

/// Reads the `.json` files in `folders` and below. Files for other suites are left aside.
pub(super) fn read_folders(
    suite: &SuiteDef,
    folders: &[impl AsRef<Path>],
) -> Result<UserCases, Error> {
    let mut cases = UserCases::new();
    for folder in folders.iter().map(AsRef::as_ref) {
        let mut found = false;
        for path in user_files::json_files_below(folder)? {
            if is_exported_catalogue(&path)? {
                continue;
            }
            let (owner, file) = read(&path)?;
            if owner.name == suite.name {
                found = true;
                cases.entry(file.check).or_default().extend(file.cases);
            }
        }
        if !found {
            return Err(Error::in_file(
                folder,
                format!("holds no vectors for the {} suite", suite.name),
            ));
        }
    }
    Ok(cases)
}

/// Our catalogue of faults lies among exported cases. A fault that a user has added would never run.
fn is_exported_catalogue(path: &Path) -> Result<bool, Error> {
    #[derive(Deserialize)]
    struct Catalogue {
        faults: Option<Vec<Value>>,
    }
    let text = user_files::read_text(path)?;
    let Catalogue { faults: Some(faults) } = user_files::parse_versioned(path, &text, 1)? else {
        return Ok(false);
    };
    let parse = |file: &File| serde_json::from_slice::<Catalogue>(file.contents()).ok()?.faults;
    let ours: Vec<_> =
        embedded_files("errors/faults").into_iter().filter_map(parse).flatten().collect();
    match faults.iter().find(|fault| ours.iter().all(|our| our["name"] != fault["name"])) {
        Some(own) => {
            let problem = format!(
                "the fault {} would never run; give its edits to a case instead",
                own["name"]
            );
            Err(user_files::mistake(path, &text, problem))
        }
        None => Ok(true),
    }
}
