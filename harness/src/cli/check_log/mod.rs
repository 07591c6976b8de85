//! `wirefault check-log`.

mod mwp;
mod secrets_file;
#[cfg(unix)]
mod tenon;

use std::path::PathBuf;

use wirefault_core::json::Json;
use wirefault_core::support::text::{count, plain};
use wirefault_core::support::user_files;
use wirefault_core::{Error, Exchange, Finding, Outcome, RunWideFindings, Verdict};

use super::output::say;

/// All rules are collected as one check.
const LOG: &str = "log";
const LONGEST_PROBLEM: usize = 300;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Whose errors these are
    protocol: Protocol,
    /// One JSON object a line: errors, or the frames, replies or results that hold them
    file: PathBuf,
    /// Values that no error may hold, one a line: bare, or as in NAME=value
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// A dev.tenon.core code that your app declares and this wirefault does not know
    #[arg(long, value_name = "CODE")]
    declared: Vec<String>,
    /// Fail on a warning
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Protocol {
    Mwp,
    #[cfg(unix)]
    Tenon,
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let secrets = args.secrets.as_deref().map(secrets_file::read).transpose()?.unwrap_or_default();
    let mut mwp = mwp::Grader::default();
    let (mut errors, mut others) = (0, 0);
    let seen = RunWideFindings::default();
    let text = user_files::read_text(&args.file)?;
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let unreadable = |why: String| Error::in_file(&args.file, format!("line {number}: {why}"));
        let json = Json::parse(line.as_bytes())
            .map_err(|error| unreadable(format!("not JSON: {error}")))?;
        let entry = json.to_value();
        if !entry.is_object() {
            return Err(unreadable("not a JSON object".into()));
        }
        let exchange = Exchange::error("", line);
        let graded = match args.protocol {
            Protocol::Mwp => mwp.grade(&entry, &exchange, &secrets),
            #[cfg(unix)]
            Protocol::Tenon => tenon::grade(&entry, &exchange, &secrets, &args.declared),
        };
        let Some(mut found) = graded else {
            others += 1;
            continue;
        };
        errors += 1;
        found.extend(
            json.find_duplicate().map(|name| broken(format!("the member {name} occurs twice"))),
        );
        seen.record_with(LOG, found, |finding| Finding { case: number.to_string(), ..finding });
    }

    let mut findings = seen.tally(LOG).findings;
    findings.sort_by_key(|finding| finding.verdict == Verdict::Warn);
    let warnings = findings.iter().filter(|finding| finding.verdict == Verdict::Warn).count();
    let failures = findings.len() - warnings;
    for Finding { case: line, verdict, observed, similar, .. } in findings {
        let what = secrets.excerpt(&observed, LONGEST_PROBLEM);
        let more = match similar {
            0 => String::new(),
            _ => format!(" (and on {})", count(similar, "more line")),
        };
        say(&(plain(&format!("{}:{line}: {verdict}: {what}{more}", args.file.display())) + "\n"));
    }
    let result = match () {
        () if failures > 0 || args.strict && warnings > 0 => Outcome::Fail,
        () if errors == 0 => Outcome::Incomplete,
        () => Outcome::Pass,
    };
    say(&format!(
        "{result} ({} graded, {} left aside; {failures} fail, {warnings} warn)\n",
        count(errors, "error"),
        count(others, "other line"),
    ));
    Ok(result.exit_code())
}

fn broken(what: String) -> Finding {
    Finding::named(what, "")
}
