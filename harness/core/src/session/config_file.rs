//! Reads `wirefault.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::de::DeTable;

use crate::runner::{Catalog, Plan, Selection};
use crate::settings::{ConfigFile, HeaderSource, Origins, Ready, Settings, is_pem_text};
use crate::support::{Error, user_files};

/// Those of every suite. A test holds them equal to the published schema's.
pub const COMMON_KEYS: &str = "allow baseline ca cases cert command control disposable duration filter format headers implementation jobs key out ready require revision seed setup socket startup_timeout strict suite teardown timeout url vectors";

#[derive(Deserialize)]
struct Versioned {
    format: Option<u32>,
}

/// A ready line may say more about the implementation; in a file, that is a misspelling.
#[derive(Deserialize)]
struct Named {
    #[serde(rename = "implementation")]
    _implementation: Option<BTreeMap<ImplementationKey, IgnoredAny>>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
enum ImplementationKey {
    Name,
    Version,
}

/// `suite` is the one named elsewhere, if any; it decides which further keys are valid.
pub fn read_config(catalog: &Catalog, path: &Path, suite: Option<&str>) -> Result<Settings, Error> {
    let text = user_files::read_text(path)?;
    let malformed = |error: toml::de::Error| {
        // Its own display would quote the whole line, which may be long or hold a credential.
        let problem = user_files::explain_without_values(&error.message());
        user_files::at_offset(path, &text, error.span().map_or(0, |span| span.start), problem)
    };
    let Versioned { format } = toml::from_str(&text).map_err(malformed)?;
    user_files::check_format(path, format.unwrap_or(1), 1)?;
    let mut settings: Settings = toml::from_str(&text).map_err(malformed)?;
    toml::from_str::<Named>(&text).map_err(malformed)?;

    let table = DeTable::parse(&text).map_err(malformed)?.into_inner();
    let at_key = |name: &str, problem: String| {
        let offset = table.get_key_value(name).map_or(0, |(key, _)| key.span().start);
        user_files::at_offset(path, &text, offset, problem)
    };
    let named = suite.or(settings.suite.as_deref()).map(|name| catalog.named(name)).transpose();
    let candidates = named
        .map_err(|error| at_key("suite", error.to_string()))?
        .map_or_else(|| catalog.0.iter().collect(), |one| vec![one]);
    let own_keys: Vec<_> = candidates.iter().flat_map(|suite| suite.own_keys).copied().collect();
    // One suite's path is valid in the file of any, and a run warns that it goes unused.
    let path_keys = || catalog.0.iter().flat_map(|suite| suite.paths).map(|path| path.key);
    for key in path_keys() {
        if let Some(value) = table.get(key) {
            let not_text = || at_key(key, format!("`{key}` must be a path, as a string"));
            settings
                .paths
                .insert(key.into(), value.get_ref().as_str().ok_or_else(not_text)?.into());
        }
    }
    let contracts = || candidates.iter().filter_map(|suite| suite.contract.as_ref());
    let keys = table.keys().map(|key| key.get_ref().as_ref());
    for key in keys.filter(|key| !contracts().any(|hooks| (hooks.takes_key)(key))) {
        let valid = COMMON_KEYS.split(' ').chain(path_keys()).chain(own_keys.iter().copied());
        user_files::known("key", key, valid).map_err(|problem| at_key(key, problem))?;
    }
    candidates.iter().try_for_each(|suite| (suite.check_own_keys)(&text)).map_err(malformed)?;
    if let Some((key, problem)) = settings.out_of_range() {
        return Err(at_key(key, problem));
    }
    settings.config_file = Some(ConfigFile::new(path, &text));
    if let [suite] = candidates[..] {
        let suite = &suite.configured(settings.config_file.as_ref())?;
        let Settings { require, allow, filter, .. } = settings.clone();
        // The file's filter is not for a suite that a flag or a saved failure names instead.
        let is_own = settings.suite.as_deref().is_none_or(|name| name == suite.name);
        let one_key_each = [
            ("require", Settings { require, ..Settings::default() }),
            ("allow", Settings { allow, ..Settings::default() }),
            (
                "filter",
                Settings {
                    filter: if is_own { filter } else { Vec::new() },
                    ..Settings::default()
                },
            ),
        ];
        for (key, alone) in one_key_each {
            Plan::new(catalog, suite, &alone, Selection::All)
                .map_err(|error| at_key(key, error.to_string()))?;
        }
    }

    let declared: Ready = toml::from_str(&text).map_err(malformed)?;
    settings.declared = Ready { url: None, socket: None, ..declared }.without_tls_files();
    settings.declared.own.retain(|key, _| own_keys.contains(&key.as_str()));
    let absolute = std::path::absolute(path).map_err(|error| Error::in_file(path, error))?;
    resolve_paths(&mut settings, absolute.parent().expect("a file has a folder"));
    settings.origins = Origins::of(&settings, path, &text, &table);
    Ok(settings)
}

fn resolve_paths(settings: &mut Settings, folder: &Path) {
    let Settings {
        paths, socket, ready_file, ca, cert, key, out, baseline, vectors, headers, ..
    } = settings;
    let header_files = headers.values_mut().filter_map(|source| match source {
        HeaderSource::File { file } => Some(file),
        _ => None,
    });
    let single =
        [socket, ready_file, out, baseline].into_iter().flatten().chain(paths.values_mut());
    let pem_files = [ca, cert, key].into_iter().flatten().filter(|pem| !is_pem_text(pem));
    single
        .chain(pem_files)
        .chain(vectors)
        .chain(header_files)
        .for_each(|path| *path = folder.join(&path));
    settings.command_folder = Some(folder.into());
    settings.config_folder = Some(folder.into());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ca_is_resolved_only_if_it_is_a_path() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("wirefault.toml");
        let pem = "-----BEGIN CERTIFICATE-----";
        for (ca, resolved) in [("ca.pem", folder.path().join("ca.pem")), (pem, pem.into())] {
            user_files::write(&path, format!("ca = '{ca}'")).unwrap();
            assert_eq!(read_config(&Catalog(Vec::new()), &path, None).unwrap().ca, Some(resolved));
        }
    }
}
