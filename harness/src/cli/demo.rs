//! `wirefault demo`.

use std::path::PathBuf;

use wirefault_core::report::remove_formats;
use wirefault_core::runner::Selection;
use wirefault_core::settings::{ConfigFile, Settings};
use wirefault_core::support::interrupt;
use wirefault_core::{Error, Outcome};

use super::output::say;
use super::run::{DEFAULT_CONFIG, DEFAULT_OUT, run_and_print, session};
use crate::catalog::{catalog, reference_contract};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where the reports go, each in a folder named after its suite [default: target/wirefault/demo]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let wirefault = std::env::current_exe()
        .map_err(|error| Error::new(format!("cannot find this program: {error}")))?;
    let out = args.out.unwrap_or_else(|| [DEFAULT_OUT, "demo"].iter().collect());
    // An early end must leave no old badge of the suites that were still to come.
    catalog().0.iter().try_for_each(|suite| remove_formats(&out.join(&suite.name), &[]))?;
    let mut exit_codes = Vec::new();
    for suite in &catalog().0 {
        if interrupt::requested() {
            exit_codes.push(Outcome::Incomplete.exit_code());
            break;
        }
        let config = reference_contract(&suite.name).map_or("", |_| "--config wirefault.toml ");
        let target = format!("{config}-- wirefault serve {}", suite.name);
        let config_file =
            reference_contract(&suite.name).map(|text| ConfigFile::new(DEFAULT_CONFIG, text));
        config_file.iter().for_each(|_| say(&format!("$ wirefault init {}\n", suite.name)));
        say(&format!("$ wirefault run {} {target}\n", suite.name));
        let command = vec![wirefault.display().to_string(), "serve".into(), suite.name.clone()];
        let session = session(
            suite,
            Settings { command, config_file, ..Settings::default() },
            Selection::All,
            out.join(&suite.name),
        )?;
        exit_codes.push(run_and_print(&session, &target)?.exit_code());
        say("\n");
    }
    say("To see a failure: wirefault run mwp -- wirefault serve mwp --defect reason-in-message\n");
    // A failure (1) outranks an incomplete run (3).
    Ok(exit_codes.into_iter().filter(|&code| code != 0).min().unwrap_or(0))
}
