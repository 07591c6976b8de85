//! `wirefault demo`.

use std::path::{Path, PathBuf};

use wirefault_core::report::remove_formats;
use wirefault_core::report::terminal::{self, ReplayHint};
use wirefault_core::runner::Selection;
use wirefault_core::settings::{ConfigFile, Settings};
use wirefault_core::support::interrupt;
use wirefault_core::support::text::{count, plain};
use wirefault_core::{Error, Outcome, Report, Verdict};

use super::live::Listed;
use super::output::say;
use super::run::{DEFAULT_CONFIG, DEFAULT_OUT, run_live, session};
use crate::catalog::{catalog, reference_contract};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where the reports go, each in a folder named after its suite [default: target/wirefault/demo]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// The failure that is shown: a suite, a defect of its reference target, and a check that finds it.
const SHOWN: (&str, &str, &str) = ("mwp", "reason-in-message", "mwp/collapse/command");
const SHOWN_ROWS: usize = 4;

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let out = args.out.unwrap_or_else(|| [DEFAULT_OUT, "demo"].iter().collect());
    // An early end must leave no old badge of the suites that were still to come.
    catalog().0.iter().try_for_each(|suite| remove_formats(&out.join(&suite.name), &[]))?;
    interrupt::listen();
    say("Each suite, against a built-in target that keeps every rule:\n\n");
    let mut exit_codes = Vec::new();
    for suite in catalog().0.iter().take_while(|_| !interrupt::requested()) {
        let out = out.join(&suite.name);
        let report = against_reference(&suite.name, &[], Vec::new(), &out)?;
        let ran = report.checks.iter().filter(|check| check.verdict != Verdict::Skipped);
        let (checks, cases) = (ran.clone().count() as u64, ran.map(|check| check.cases).sum());
        let (result, name) = (report.result.to_string(), &suite.name);
        say(&format!(
            "  {result:<6} {name:<13} {}, {}\n",
            count(checks, "check"),
            count(cases, "case")
        ));
        if report.exit_code() != 0 {
            let target = format!("-- wirefault serve {name}");
            say(&terminal::render(&report, &ReplayHint::new(&out, &target)));
        }
        exit_codes.push(report.exit_code());
    }
    if interrupt::requested() {
        exit_codes.push(Outcome::Incomplete.exit_code());
    } else {
        show_failure(&out.join("with-a-defect"))?;
    }
    // A failure (1) outranks an incomplete run (3).
    Ok(exit_codes.into_iter().filter(|&code| code != 0).min().unwrap_or(0))
}

fn show_failure(out: &Path) -> Result<(), Error> {
    let (suite, defect, id) = SHOWN;
    let out = out.join(suite);
    say(&format!("\nAnd the {suite} server with the defect `{defect}`:\n\n"));
    let mut report = against_reference(suite, &["--defect", defect], vec![id.into()], &out)?;
    let target = format!("-- wirefault serve {suite} --defect {defect}");
    for check in report.checks.iter_mut().filter(|check| check.id == id) {
        check.findings.truncate(1);
        check.findings.iter_mut().for_each(|finding| finding.table.truncate(SHOWN_ROWS));
        say(&terminal::check_text(check, &ReplayHint::new(&out, &target)));
    }
    let page = out.join("report.html");
    if page.exists() {
        say(&format!(
            "Open {} in a browser to see it as a page.\n",
            plain(&page.to_string_lossy())
        ));
    }
    Ok(())
}

/// `options` are those of `wirefault serve`.
fn against_reference(
    suite: &str,
    options: &[&str],
    filter: Vec<String>,
    out: &Path,
) -> Result<Report, Error> {
    let wirefault = std::env::current_exe()
        .map_err(|error| Error::new(format!("cannot find this program: {error}")))?;
    let wirefault = wirefault.to_string_lossy();
    let command =
        [&[&wirefault, "serve", suite], options].concat().into_iter().map(String::from).collect();
    let config_file = reference_contract(suite).map(|text| ConfigFile::new(DEFAULT_CONFIG, text));
    let settings = Settings { command, config_file, filter, ..Settings::default() };
    run_live(&session(catalog().named(suite)?, settings, Selection::All, out.into())?, Listed::None)
}
