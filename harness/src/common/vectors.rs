//! The files of `vectors/`, which are built into the program.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use include_dir::{Dir, File, include_dir};
use serde::de::DeserializeOwned;
use wirefault_core::runner::vectors::{VectorFile, parse_as};

pub(crate) static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/vectors");

/// The bytes of every embedded file under `folders`.
pub(crate) fn contents_of(folders: &[&str]) -> Vec<&'static [u8]> {
    folders.iter().flat_map(|folder| embedded_files(folder)).map(File::contents).collect()
}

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
