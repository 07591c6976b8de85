//! What one run leaves for the next, in a hidden folder that git ignores.

use std::fs;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Error, user_files};

const FOLDER: &str = ".wirefault-state";
pub const FORMAT: u32 = 1;

/// `None` if it is missing or unusable, which then costs only what it would have told.
pub fn read<T: DeserializeOwned>(parent: &Path, name: &str) -> Option<T> {
    let path = parent.join(FOLDER).join(name);
    user_files::parse_versioned(&path, &user_files::read_text(&path).ok()?, FORMAT).ok()
}

/// `state` must have a member `format`.
pub fn write(parent: &Path, name: &str, state: &impl Serialize) -> Result<(), Error> {
    let folder = parent.join(FOLDER);
    let files = [(".gitignore", "*\n".into()), (name, user_files::pretty_json(state))];
    for (name, text) in files {
        let path = folder.join(name);
        if folder.is_symlink() || path.is_symlink() {
            return Err(Error::in_file(&path, "is behind a link that wirefault did not make"));
        } else if !fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            user_files::write(&path, text)?;
        }
    }
    Ok(())
}
