//! Files of cases: a suite's own, a user's own, and saved failures. All share one envelope.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Catalog, Definition};
use crate::support::{Error, user_files};

/// Cases for one check.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct VectorFile<Case = Value> {
    /// The version of this format: 1.
    pub format: u32,
    pub suite: String,
    /// The ID of the check that runs these cases.
    pub check: String,
    pub cases: Vec<Case>,
}

/// A user's cases by check ID.
pub type UserCases = BTreeMap<String, Vec<Value>>;

/// A ready-made [`Definition::check_vectors`] for a check whose cases are all of one type.
pub fn parse_as<Case: DeserializeOwned>(text: &str) -> Result<Vec<Case>, String> {
    serde_json::from_str::<VectorFile<Case>>(text)
        .map(|file| file.cases)
        .map_err(|error| user_files::explain(&error))
}

/// Reads one file, refusing cases that its check could not run.
pub fn read<'a>(
    catalog: &'a Catalog,
    path: &Path,
) -> Result<(&'a Arc<Definition>, VectorFile), Error> {
    let text = user_files::read_text(path)?;
    let file: VectorFile = user_files::parse_versioned(path, &text, 1)?;
    let in_file = |problem: String| user_files::mistake(path, &text, problem);
    let suite = catalog.named(&file.suite).map_err(|error| in_file(error.to_string()))?;
    // The checks of a contract are known only to a run, which then looks at the cases.
    let check = (!suite.awaits_contract())
        .then(|| suite.check(&file.check))
        .transpose()
        .map_err(in_file)?;
    if file.cases.is_empty() {
        return Err(in_file("`cases` is empty".into()));
    }
    check.into_iter().try_for_each(|check| (suite.check_vectors)(check, &text)).map_err(in_file)?;
    Ok((suite, file))
}

pub fn check_against_contract(suite: &Definition, file: &VectorFile) -> Result<(), String> {
    let Some(terms) = suite.terms() else { return Ok(()) };
    suite.check(&file.check)?;
    file.cases.iter().try_for_each(|case| terms.check_case(&file.check, case))
}

/// Reads the `.json` files in `folders` and below. Files for other suites are left aside.
pub(super) fn read_folders(
    catalog: &Catalog,
    suite: &Definition,
    folders: &[impl AsRef<Path>],
) -> Result<UserCases, Error> {
    let mut cases = UserCases::new();
    for folder in folders.iter().map(AsRef::as_ref) {
        let mut found = false;
        for path in user_files::json_files_below(folder)? {
            if is_other_data(catalog, &path)? {
                continue;
            }
            let (owner, file) = read(catalog, &path)?;
            if owner.name == suite.name {
                check_against_contract(suite, &file)
                    .map_err(|problem| Error::in_file(&path, problem))?;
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

fn is_other_data(catalog: &Catalog, path: &Path) -> Result<bool, Error> {
    let text = user_files::read_text(path)?;
    user_files::parse_versioned::<serde::de::IgnoredAny>(path, &text, 1)?;
    let mut answers = catalog.0.iter().map(|suite| (suite.is_other_data)(&text));
    let answer = answers.find(|answer| *answer != Ok(false)).unwrap_or(Ok(false));
    answer.map_err(|problem| user_files::mistake(path, &text, problem))
}
