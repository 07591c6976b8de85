//! Reading and writing the files that users keep, with messages that name the cause.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::support::Error;

const LARGEST_FILE_MIB: u64 = 32;

/// UTF-8 text, without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let limit = LARGEST_FILE_MIB << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::of_path(path, error))?;
    if bytes.len() as u64 > limit {
        return Err(Error::in_file(
            path,
            format!("is larger than the limit of {LARGEST_FILE_MIB} MiB"),
        ));
    }
    let text = String::from_utf8(bytes)
        .map_err(|_| Error::in_file(path, "is not UTF-8 text; save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Parses a file that carries a `format`, refusing one that is newer than `newest`.
pub fn parse_versioned<T: DeserializeOwned>(
    path: &Path,
    text: &str,
    newest: u32,
) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let malformed = |error| Error::in_file(path, explain(&error));
    check_format(path, serde_json::from_str::<Versioned>(text).map_err(malformed)?.format, newest)?;
    serde_json::from_str(text).map_err(malformed)
}

pub fn check_format(path: &Path, format: u32, newest: u32) -> Result<(), Error> {
    let problem = match format {
        0 => "has format 0, and formats start at 1".into(),
        _ if format <= newest => return Ok(()),
        _ => format!(
            "has format {format}, and this wirefault reads up to {newest}; upgrade wirefault"
        ),
    };
    Err(Error::in_file(path, problem))
}

/// A serde error, with the nearest valid name where it lists the valid ones.
pub fn explain(error: &impl Display) -> String {
    let message = error.to_string();
    let hint = ["unknown field `", "unknown variant `"].iter().find_map(|opening| {
        let mut names =
            message.split_once(opening)?.1.split('`').step_by(2).filter(|name| !name.is_empty());
        nearest(names.next()?, names)
    });
    hint.map_or(message.clone(), |name| format!("{}; did you mean `{name}`?", message.trim_end()))
}

/// Like [`explain`], for settings, where a misplaced string may be a credential.
pub fn explain_without_values(error: &impl Display) -> String {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"string "(?:[^"\\]|\\.)*""#).expect("valid"));
    QUOTED.replace_all(&explain(error), "string").into_owned()
}

/// A mistake found in the JSON `text` once it was parsed, at the first string that `problem` quotes.
pub fn mistake(path: &Path, text: &str, problem: impl Display) -> Error {
    let problem = problem.to_string();
    let mut quoted = problem.split(['`', '"']).skip(1).step_by(2);
    match quoted.find_map(|word| text.find(&format!("\"{word}\""))) {
        Some(offset) if !problem.contains(" at line ") => at_offset(path, text, offset, problem),
        _ => Error::in_file(path, problem),
    }
}

pub fn at_offset(path: &Path, text: &str, offset: usize, problem: impl Display) -> Error {
    Error::in_file(path, format!("line {}: {problem}", line_at(text, offset)))
}

pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

pub fn nearest<'a>(name: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    valid.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Refuses a `name` that is not among the `valid` ones of its `kind`, and names the nearest.
pub fn known<'a>(
    kind: &str,
    name: &str,
    valid: impl IntoIterator<Item = &'a str>,
) -> Result<(), String> {
    let valid: BTreeSet<_> = valid.into_iter().collect();
    if valid.contains(name) {
        return Ok(());
    }
    match nearest(name, valid) {
        Some(nearest) => Err(format!("unknown {kind} `{name}`; did you mean `{nearest}`?")),
        None => Err(format!("unknown {kind} `{name}`; this suite has none")),
    }
}

/// Sorted. Links are refused, so that nothing outside `folder` is read; hidden files are left aside.
pub fn json_files_below(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| Error::of_path(folder, error))? {
        let entry = entry.map_err(|error| Error::in_file(folder, error))?;
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if path.is_symlink() {
            return Err(Error::in_file(&path, "is a symbolic link, which could leave its folder"));
        } else if path.is_dir() {
            files.extend(json_files_below(&path)?);
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// Whether `path` is one of `places`, or lies below one, however each is spelled.
pub fn is_among(path: &Path, places: &[PathBuf]) -> bool {
    let mut places = places.iter().filter_map(|place| place.canonicalize().ok());
    places.any(|place| path.canonicalize().is_ok_and(|path| path.starts_with(place)))
}

/// It is no error if another run was quicker.
pub fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::in_file(path, error)),
        _ => Ok(()),
    }
}

/// Writes `files`, or none of them if one would replace other contents and `is_forced` is false.
pub fn write_all(files: &[(PathBuf, &[u8])], is_forced: bool) -> Result<(), Error> {
    let is_due = |(path, new): &&(PathBuf, &[u8])| {
        !(path.is_file() && fs::read(path).is_ok_and(|old| old == *new))
    };
    let due: Vec<_> = files.iter().filter(is_due).collect();
    if let Some((path, _)) = due.iter().find(|(path, _)| !is_forced && is_taken(path)) {
        return Err(Error::in_file(path, "exists with other contents; --force replaces it"));
    }
    due.iter().try_for_each(|(path, contents)| write(path, contents))
}

/// Unlike `Path::exists`, it counts a link that leads nowhere.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The file that writing to `path` replaces or creates: for a link, its target. A device, a pipe
/// or a folder is refused, as a file would take its place.
pub fn file_behind(path: &Path) -> Result<PathBuf, Error> {
    match path.metadata() {
        Ok(file) if file.is_file() => {
            path.canonicalize().map_err(|error| Error::in_file(path, error))
        }
        Ok(_) => Err(Error::in_file(path, "is not a regular file")),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::in_file(path, error)),
        Err(_) => match path.read_link() {
            Ok(target) => file_behind(&path.with_file_name("").join(target)),
            Err(_) => Ok(path.into()),
        },
    }
}

/// Replaces the [file behind](file_behind) `path` in one step, creating its folder.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    write_with_mode(path, contents.as_ref(), 0o666)
}

/// Like [`write`], for the owner's eyes only.
pub fn write_private(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    write_with_mode(path, contents.as_ref(), 0o600)
}

#[cfg_attr(not(unix), expect(unused_variables, unused_mut))]
fn write_with_mode(path: &Path, contents: &[u8], mode: u32) -> Result<(), Error> {
    let target = file_behind(path)?;
    let folder =
        target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let written = fs::create_dir_all(folder).and_then(|()| builder.tempfile_in(folder)).and_then(
        |mut file| {
            file.write_all(contents)?;
            Ok(file.persist(&target)?)
        },
    );
    written.map(drop).map_err(|error| Error::in_file(path, error))
}

/// Indented, with a final newline.
pub fn pretty_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("our types serialize") + "\n"
}

// Windows cannot replace a file that is open.
#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_reader_sees_the_old_file_or_the_new_one_and_never_a_part() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.json");
        let versions = [b'a', b'b'].map(|byte| vec![byte; 1 << 18]);
        write(&path, &versions[0]).unwrap();
        std::thread::scope(|scope| {
            let writer =
                scope.spawn(|| (0..50).for_each(|turn| write(&path, &versions[turn % 2]).unwrap()));
            while !writer.is_finished() {
                assert!(versions.contains(&fs::read(&path).unwrap()));
            }
        });
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
