//! `wirefault list` and `wirefault explain`.

use std::sync::Arc;

use wirefault_core::runner::Definition;
use wirefault_core::support::user_files;
use wirefault_core::{Check, Error};

use super::output::say;
use crate::catalog::{built_in, catalog};

#[derive(clap::Args)]
pub(super) struct ListArgs {
    /// The suite [default: all of them]
    suite: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct ExplainArgs {
    /// A check's ID, such as mwp/collapse/command
    id: String,
}

/// One check a line: ID, level, profile, basis, rule, fix and links, separated by tabs.
pub(super) fn list(args: ListArgs) -> Result<u8, Error> {
    let named = args.suite.as_deref().map(|name| catalog().named(name)).transpose()?;
    for (suite, check) in checks_of(named.map_or(&catalog().0, std::slice::from_ref)) {
        let Check { id, level, profile, basis, rule, fix, .. } = check;
        let links: Vec<_> =
            basis.iter().filter_map(|basis| (built_in(suite).link)(basis)).collect();
        let (basis, links) = (basis.join(", "), links.join(" "));
        say(&format!("{id}\t{level}\t{profile}\t{basis}\t{rule}\t{fix}\t{links}\n"));
    }
    Ok(0)
}

pub(super) fn explain(args: ExplainArgs) -> Result<u8, Error> {
    let all = checks_of(&catalog().0);
    user_files::known("check", &args.id, all.iter().map(|(_, check)| &*check.id))
        .map_err(Error::new)?;
    let (suite, check) = all.iter().find(|(_, check)| check.id == args.id).expect("it is known");
    let Check { id, level, profile, rule, fix, .. } = check;
    say(&format!("{id}   {level}   profile {profile}\n\nRule\n  {rule}\n\nBasis\n"));
    for basis in &check.basis {
        say(&format!("  {basis}\n    {}\n", (built_in(suite).link)(basis).unwrap_or_default()));
    }
    say(&format!("\nIf it fails\n  {fix}\n\nDefects of the reference target that it catches\n"));
    let defects = built_in(suite).reference.defects;
    let caught: Vec<_> =
        defects.iter().filter(|defect| defect.trips.contains(&id.as_str())).collect();
    for defect in &caught {
        say(&format!("  {}: {}\n", defect.name, defect.mistake));
    }
    if let Some(defect) = caught.first() {
        say(&format!(
            "\nTo see it fail\n  wirefault run {0} --filter {id} --require {profile} -- wirefault serve {0} --defect {1}\n",
            suite, defect.name
        ));
    }
    Ok(0)
}

fn checks_of(suites: &[Arc<Definition>]) -> Vec<(&str, &Check)> {
    suites.iter().flat_map(|suite| suite.checks.iter().map(|check| (&*suite.name, check))).collect()
}
