//! `wirefault list` and `wirefault explain`.

use std::path::PathBuf;
use std::sync::Arc;

use wirefault_core::runner::Definition;
use wirefault_core::support::user_files;
use wirefault_core::{Check, Error};

use super::output::say;
use super::run::suite_of_config;
use crate::catalog::{built_in, catalog, reference_contract};

#[derive(clap::Args)]
pub(super) struct ListArgs {
    /// The suite [default: all of them]
    suite: Option<String>,
    /// List the checks that this file's contract asks for, in place of their kinds
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct ExplainArgs {
    /// A check's ID, such as mwp/collapse/command, or a clause of its basis, such as MWP-SDV-018
    id: String,
}

/// One check a line: ID, level, profile, basis, rule, fix and links, separated by tabs.
pub(super) fn list(args: ListArgs) -> Result<u8, Error> {
    let named = match &args.config {
        Some(path) => Some(suite_of_config(path, args.suite.as_deref())?),
        None => args.suite.as_deref().map(|name| catalog().named(name)).transpose()?.cloned(),
    };
    for (suite, check) in checks_of(named.as_ref().map_or(&catalog().0, std::slice::from_ref)) {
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
    let resting: Vec<_> = all.iter().filter(|(_, check)| check.basis.contains(&args.id)).collect();
    if let Some((suite, _)) = resting.first() {
        say(&format!("{}\n", args.id));
        (built_in(suite).link)(&args.id).into_iter().for_each(|link| say(&format!("  {link}\n")));
        say("\nChecks that rest on it\n");
        resting.iter().for_each(|(_, check)| say(&format!("  {}: {}\n", check.id, check.rule)));
        return Ok(0);
    }
    let kind = catalog().0.iter().find_map(|suite| suite.kind_of(&args.id));
    let id = kind.map_or(&args.id, |check| &check.id);
    user_files::known("check", id, all.iter().map(|(_, check)| &*check.id)).map_err(Error::new)?;
    let (suite, check) = all.iter().find(|(_, check)| check.id == *id).expect("it is known");
    let Check { id, level, profile, rule, fix, .. } = check;
    say(&format!("{id}   {level}   profile {profile}\n\nRule\n  {rule}\n\nBasis\n"));
    for basis in &check.basis {
        say(&format!("  {basis}\n"));
        (built_in(suite).link)(basis).into_iter().for_each(|link| say(&format!("    {link}\n")));
    }
    say(&format!("\nIf it fails\n  {fix}\n\nDefects of the reference target that it catches\n"));
    let defects = built_in(suite).reference.defects;
    let caught: Vec<_> =
        defects.iter().filter(|defect| defect.trips.contains(&id.as_str())).collect();
    for defect in &caught {
        say(&format!("  {}: {}\n", defect.name, defect.mistake));
    }
    if let Some(defect) = caught.first() {
        say("\nTo see it fail\n");
        let is_over_http = reference_contract(suite).is_some() && defect.name.starts_with("http-");
        let listen = if is_over_http { " --http --port 8808" } else { "" };
        let options = match reference_contract(suite) {
            Some(_) => {
                say(&format!("  wirefault init {suite} example && cd example\n"));
                let filter = id
                    .find(char::is_uppercase)
                    .map_or(id.clone(), |end| format!("'{}*'", &id[..end]));
                let allow = if profile == "timing" { " --allow timing" } else { "" };
                let url = if is_over_http { " --url http://127.0.0.1:8808/" } else { "" };
                format!("--config wirefault.toml --filter {filter}{allow}{url}")
            }
            None => format!("--filter {id} --require {profile}"),
        };
        say(&format!(
            "  wirefault run {suite} {options} -- wirefault serve {suite}{listen} --defect {}\n",
            defect.name
        ));
    }
    Ok(0)
}

fn checks_of(suites: &[Arc<Definition>]) -> Vec<(&str, &Check)> {
    suites.iter().flat_map(|suite| suite.checks.iter().map(|check| (&*suite.name, check))).collect()
}
