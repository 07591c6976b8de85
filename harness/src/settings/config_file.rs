//! Reads `wirefault.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::de::DeTable;

use super::{HeaderSource, Origins, Settings};
use crate::engine::{Plan, Selection};
use crate::transport::tls;
use crate::{Error, Ready, suites, user_files};

/// Those of every suite. A test holds them equal to the published schema's.
pub(crate) const COMMON_KEYS: &str = "allow baseline ca cases cert cli command control disposable duration filter format headers implementation jobs key out release require revision seed setup socket startup_timeout strict suite teardown timeout url vectors world";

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

impl Settings {
    /// `suite` is the one named elsewhere, if any; it decides which further keys are valid.
    pub fn from_file(path: &Path, suite: Option<&str>) -> Result<Self, Error> {
        let text = user_files::read_text(path)?;
        let malformed = |error: toml::de::Error| {
            // Its own display would quote the whole line, which may be long or hold a credential.
            let problem = user_files::explain(&error.message());
            user_files::at_offset(path, &text, error.span().map_or(0, |span| span.start), problem)
        };
        let Versioned { format } = toml::from_str(&text).map_err(malformed)?;
        user_files::check_format(path, format.unwrap_or(1), 1)?;
        let mut settings: Self = toml::from_str(&text).map_err(malformed)?;
        toml::from_str::<Named>(&text).map_err(malformed)?;

        let table = DeTable::parse(&text).map_err(malformed)?.into_inner();
        let at_key = |name: &str, problem: String| {
            let offset = table.get_key_value(name).map_or(0, |(key, _)| key.span().start);
            user_files::at_offset(path, &text, offset, problem)
        };
        let named = suite.or(settings.suite.as_deref()).map(suites::named).transpose();
        let candidates = named
            .map_err(|error| at_key("suite", error.to_string()))?
            .map_or_else(suites::all, |one| vec![one]);
        let own_keys: Vec<_> =
            candidates.iter().flat_map(|suite| suite.own_keys).copied().collect();
        for key in table.keys().map(|key| key.get_ref().as_ref()) {
            let valid = COMMON_KEYS.split(' ').chain(own_keys.iter().copied());
            user_files::known("key", key, valid).map_err(|problem| at_key(key, problem))?;
        }
        candidates.iter().try_for_each(|suite| (suite.check_own_keys)(&text)).map_err(malformed)?;
        if let Some((key, problem)) = settings.out_of_range() {
            return Err(at_key(key, problem));
        }
        if let [suite] = candidates[..] {
            let Self { require, allow, filter, .. } = settings.clone();
            // The file's filter is not for a suite that a flag or a saved failure names instead.
            let is_own = settings.suite.as_deref().is_none_or(|name| name == suite.name);
            let one_key_each = [
                ("require", Self { require, ..Self::default() }),
                ("allow", Self { allow, ..Self::default() }),
                (
                    "filter",
                    Self { filter: if is_own { filter } else { Vec::new() }, ..Self::default() },
                ),
            ];
            for (key, alone) in one_key_each {
                Plan::new(suite, &alone, Selection::All)
                    .map_err(|error| at_key(key, error.to_string()))?;
            }
        }

        let declared: Ready = toml::from_str(&text).map_err(malformed)?;
        settings.declared = Ready { url: None, socket: None, ..declared }.without_tls_files();
        settings.declared.own.retain(|key, _| own_keys.contains(&key.as_str()));
        let absolute = std::path::absolute(path).map_err(|error| Error::in_file(path, error))?;
        settings.resolve_from(absolute.parent().expect("a file has a folder"));
        settings.origins = Origins::of(&settings, path, &text, &table);
        Ok(settings)
    }

    fn resolve_from(&mut self, folder: &Path) {
        let Self {
            world,
            socket,
            ca,
            cert,
            key,
            cli,
            out,
            release,
            baseline,
            vectors,
            headers,
            ..
        } = self;
        let header_files = headers.values_mut().filter_map(|source| match source {
            HeaderSource::File(path) => Some(path),
            _ => None,
        });
        let single = [world, socket, cli, out, release, baseline].into_iter().flatten();
        let pem_files = [ca, cert, key].into_iter().flatten().filter(|pem| !tls::is_pem_text(pem));
        single
            .chain(pem_files)
            .chain(vectors)
            .chain(header_files)
            .for_each(|path| *path = folder.join(&path));
        self.command_folder = Some(folder.into());
        self.config_folder = Some(folder.into());
    }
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
            assert_eq!(Settings::from_file(&path, Some("mwp")).unwrap().ca, Some(resolved));
        }
    }
}
