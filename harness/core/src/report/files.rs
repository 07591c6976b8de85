//! Writes a run's output folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{Report, badge, junit, markdown};
use crate::runner::Catalog;
use crate::runner::vectors::{self, VectorFile};
use crate::support::{Error, user_files};

type Render = fn(&Report) -> String;

/// Every file that is rendered from the model.
const FILES: &[(&str, Render)] = &[
    ("report.json", |report| user_files::pretty_json(report)),
    ("junit.xml", junit::render),
    ("summary.md", markdown::render),
    ("badge.svg", badge::svg),
    ("badge.json", badge::endpoint),
    #[cfg(feature = "html")]
    ("report.html", super::html::render),
];

pub fn write_formats(report: &Report, out: &Path) -> Result<(), Error> {
    FILES.iter().try_for_each(|(name, render)| user_files::write(&out.join(name), render(report)))
}

/// A run that is killed must not leave an earlier run's green badge to be published.
pub fn remove_formats(out: &Path) -> Result<(), Error> {
    let names = FILES.iter().map(|(name, _)| *name).chain(["report.html"]);
    for path in names.map(|name| out.join(name)).filter(|path| path.is_file()) {
        fs::remove_file(&path).map_err(|error| Error::in_file(&path, error))?;
    }
    Ok(())
}

/// Saves each failing case, then writes every format.
pub(crate) fn publish(catalog: &Catalog, report: &mut Report, out: &Path) -> Result<(), Error> {
    remove_saved_failures(catalog, &out.join("failures"))?;
    let mut names = BTreeSet::new();
    for check in &mut report.checks {
        let alone = check.findings.len() == 1;
        for finding in check.findings.iter_mut().filter(|finding| !finding.to_save.is_empty()) {
            let stem = slug(&if alone {
                check.id.clone()
            } else {
                format!("{}-{}", check.id, finding.case)
            });
            let mut numbered =
                std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
            let name = format!(
                "failures/{}.json",
                numbered.find(|name| names.insert(name.clone())).unwrap_or_default()
            );
            let cases = std::mem::take(&mut finding.to_save);
            let file = VectorFile {
                format: 1,
                suite: report.suite.clone(),
                check: check.id.clone(),
                cases,
            };
            user_files::write(&out.join(&name), user_files::pretty_json(&file))?;
            finding.saved = Some(name);
        }
    }
    write_formats(report, out)
}

/// An earlier run's failures would pass for this one's. Files of any other kind are not ours to remove.
fn remove_saved_failures(catalog: &Catalog, folder: &Path) -> Result<(), Error> {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if vectors::read(catalog, &path).is_ok() {
            fs::remove_file(&path).map_err(|error| Error::in_file(&path, error))?;
        }
    }
    Ok(())
}

fn slug(text: &str) -> String {
    let words: Vec<_> =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase().chars().take(100).collect()
}
