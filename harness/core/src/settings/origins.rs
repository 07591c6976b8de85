//! Where a configuration file gave each address, path and header.
//!
//! These cannot be judged as the file is read: a flag may replace one, or `setup` create it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use toml::de::DeTable;

use super::Settings;
use crate::support::{Error, user_files};

/// The file and line of each value.
#[derive(Debug, Default, Clone)]
pub struct Origins(BTreeMap<PathBuf, (PathBuf, usize)>);

impl Origins {
    /// `table` is `text` parsed, and `settings` are those that it holds, with their paths resolved.
    pub(crate) fn of(settings: &Settings, path: &Path, text: &str, table: &DeTable) -> Self {
        let Settings { url, socket, ready_file, ca, cert, key, out, baseline, .. } = settings;
        let addresses = [("url", url), ("control", &settings.declared.control)]
            .map(|(key, address)| (key, address.as_ref().map(OsStr::new)));
        let paths = [
            ("socket", socket),
            ("ready", ready_file),
            ("ca", ca),
            ("cert", cert),
            ("key", key),
            ("out", out),
            ("baseline", baseline),
        ]
        .map(|(key, path)| (key, path.as_ref().map(OsStr::new)));
        let of_suite = settings.paths.iter().map(|(key, path)| (&**key, Some(path.as_os_str())));
        let vectors = settings.vectors.iter().map(|folder| ("vectors", Some(folder.as_os_str())));

        let values = addresses.into_iter().chain(paths).chain(of_suite).chain(vectors);
        let values = values.filter_map(|(key, value)| Some((value?, table.get(key)?.span())));
        let headers = table.get("headers").and_then(|headers| headers.get_ref().as_table());
        let names = headers.into_iter().flat_map(DeTable::keys);
        let names = names.map(|name| (OsStr::new(name.get_ref().as_ref()), name.span()));
        let places = values.chain(names).map(|(value, span)| {
            (value.into(), (path.into(), user_files::line_at(text, span.start)))
        });
        Self(places.collect())
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Puts the file and line before an error about one of these values.
    pub fn locate(&self, error: Error) -> Error {
        match error.subject.as_ref().and_then(|subject| self.0.get(Path::new(subject))) {
            Some((path, line)) => Error::in_file(path, format!("line {line}: {error}")),
            None => error,
        }
    }
}
