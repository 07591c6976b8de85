//! `wirefault verify`.

use std::path::PathBuf;

use wirefault_core::Error;
use wirefault_core::report::gate::{self, Demands};
use wirefault_core::support::user_files;

use super::output::say;
use super::run::suite_of_config;
use crate::catalog::catalog;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A report.json, or its folder
    report: PathBuf,
    /// The suite that the report must be for
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// A profile that must be proven, beside `core`
    #[arg(long, value_name = "NAME")]
    require: Vec<String>,
    /// The revision that the report must be for
    #[arg(long, value_name = "SHA", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    revision: Option<String>,
    /// Refuse a report with a warning
    #[arg(long)]
    strict: bool,
    /// Pass a report with exactly these known failures
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Refuse a report that was not made with the contract in this configuration
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let mut report = super::report::read(&args.report, args.baseline.as_deref())?;
    let configured = args
        .config
        .as_deref()
        .map(|path| suite_of_config(path, args.suite.as_deref()))
        .transpose()?;
    if let Some(suite) = configured.as_ref().filter(|suite| suite.name == report.suite) {
        report.hold_to(suite);
    }
    let name = args.suite.as_ref().unwrap_or(&report.suite);
    let profiles: Vec<_> = match catalog().named(name) {
        Ok(suite) => suite.checks.iter().map(|check| check.profile.as_str()).collect(),
        Err(_) if *name == report.suite => {
            report.checks.iter().map(|check| check.profile.as_str()).collect()
        }
        Err(unknown) => return Err(unknown),
    };
    let check = |name: &String| user_files::known("profile", name, profiles.iter().copied());
    args.require.iter().try_for_each(check).map_err(Error::new)?;
    let demands = Demands {
        has_contract: configured.is_some(),
        suite: args.suite.or(configured.map(|suite| suite.name.clone())),
        profiles: args.require,
        revision: args.revision,
        strict: args.strict,
        has_baseline: args.baseline.is_some(),
    };
    let (result, text) = gate::verify(&report, &demands);
    say(&text);
    Ok(result.exit_code())
}
