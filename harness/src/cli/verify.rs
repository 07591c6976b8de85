//! `wirefault verify`.

use std::path::PathBuf;

use super::say;
use crate::report::gate::{self, Demands};
use crate::text::{list, plain};
use crate::{Error, Report, suites, user_files};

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
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let report = Report::read(&args.report)?;
    args.suite.as_deref().map(suites::named).transpose()?;
    // A suite that only a later version has is for the gate to refuse.
    if let Ok(suite) = suites::named(args.suite.as_ref().unwrap_or(&report.suite)) {
        let profiles = || (suite.checks)().into_iter().map(|check| check.profile);
        let check = |name: &String| user_files::known("profile", name, profiles());
        args.require.iter().try_for_each(check).map_err(Error::new)?;
    }
    let demands = Demands {
        suite: args.suite,
        profiles: args.require,
        revision: args.revision,
        strict: args.strict,
    };
    let (result, reasons) = gate::verify(&report, &demands);

    let revision = report.revision.as_ref().map_or(String::new(), |name| format!(" at {name}"));
    let subject = format!("{}{revision}, suite {}", report.implementation, report.suite);
    let mut lines = Vec::new();
    if reasons.is_empty() {
        lines.push(format!("verified: {subject}"));
        lines.push(format!("  proven: {}", list(&report.judged_profiles().proven)));
        lines.push(format!("  not proven: {}", list(&report.judged_profiles().not_proven)));
    } else {
        lines.push(format!("refused ({result}): {subject}"));
        lines.extend(reasons.iter().map(|reason| format!("  - {reason}")));
    }
    say(&lines.iter().map(|line| plain(line) + "\n").collect::<String>());
    Ok(result.exit_code())
}
