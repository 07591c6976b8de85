//! The text of a `wirefault.toml`, for a suite that reads its checks from it.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::support::{Error, user_files};

/// A configuration file. An offset counts the bytes of its [`text`](Self::text).
#[derive(Clone)]
pub struct ConfigFile {
    pub(crate) path: PathBuf,
    text: Arc<str>,
    line_ends: Arc<[usize]>,
}

impl ConfigFile {
    /// `text` is what the file at `path` holds.
    pub fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { path: path.into(), text: text.into(), line_ends }
    }

    /// Without a byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Such as `wirefault.toml:12`. It leaves out the folder, since reports are published.
    pub fn place(&self, offset: usize) -> String {
        let line = self.line_ends.partition_point(|end| *end < offset) + 1;
        format!("{}:{line}", self.path.file_name().unwrap_or_default().display())
    }

    /// An error that names this file and the line.
    pub fn mistake(&self, offset: usize, problem: impl Display) -> Error {
        user_files::at_offset(&self.path, &self.text, offset, problem)
    }

    /// Reads a text file that this one names, by a path from its own folder.
    pub fn read_beside(&self, path: impl AsRef<Path>) -> Result<String, Error> {
        user_files::read_text(&self.path.parent().unwrap_or(Path::new("")).join(path))
    }
}

/// The text may hold credentials.
impl fmt::Debug for ConfigFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ConfigFile").field(&self.path).finish()
    }
}
