//! `wirefault check-log`.

mod mwp;
#[cfg(unix)]
mod tenon;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::say;
use crate::engine::secrets::{SHORTEST_SECRET, Secrets};
use crate::json::Json;
use crate::text::{count, plain};
use crate::{Error, Outcome, Verdict, user_files};

const MOST_PRINTED: usize = 200;
const LONGEST_PROBLEM: usize = 300;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Whose errors these are
    protocol: Protocol,
    /// One JSON object a line: errors, or the frames, replies or results that hold them
    file: PathBuf,
    /// Values that no error may hold, one a line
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

/// A `fail` or a `warn`, and why.
type Problem = (Verdict, String);

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let secrets = args.secrets.as_deref().map(read_secrets).transpose()?.unwrap_or_default();
    let mut mwp = mwp::Grader::default();
    let (mut errors, mut others) = (0, 0);
    // The first line with each problem, and how many lines have it.
    let mut problems = BTreeMap::<(bool, String), (usize, u64)>::new();
    let text = user_files::read_text(&args.file)?;
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let unreadable = |why: String| Error::in_file(&args.file, format!("line {number}: {why}"));
        let json = Json::parse(line.as_bytes())
            .map_err(|error| unreadable(format!("not JSON: {error}")))?;
        let entry = json.to_value();
        if !entry.is_object() {
            return Err(unreadable("not a JSON object".into()));
        }
        let graded = match args.protocol {
            Protocol::Mwp => mwp.grade(&entry),
            #[cfg(unix)]
            Protocol::Tenon => tenon::grade(&entry, &args.declared),
        };
        let Some(mut found) = graded else {
            others += 1;
            continue;
        };
        errors += 1;
        found.extend(
            json.find_duplicate()
                .map(|name| (Verdict::Fail, format!("the member {name} occurs twice"))),
        );
        found.extend(
            credential_in(&entry).map(|kind| (Verdict::Fail, format!("an error holds {kind}"))),
        );
        found.extend(
            secrets
                .find(line.as_bytes())
                .first()
                .map(|name| (Verdict::Fail, format!("an error holds {name}"))),
        );
        for (verdict, what) in found {
            problems.entry((verdict == Verdict::Warn, what)).or_insert((number, 0)).1 += 1;
        }
    }

    let warnings = problems.keys().filter(|(is_warning, _)| *is_warning).count();
    let failures = problems.len() - warnings;
    let mut problems: Vec<_> = problems.into_iter().collect();
    problems.sort_by_key(|((is_warning, _), (first, _))| (*is_warning, *first));
    for ((is_warning, what), (first, lines)) in problems.into_iter().take(MOST_PRINTED) {
        let verdict = if is_warning { Verdict::Warn } else { Verdict::Fail };
        let what: String = secrets.redact(&what).chars().take(LONGEST_PROBLEM).collect();
        let more = if lines > 1 {
            format!(" (and on {})", count(lines - 1, "more line"))
        } else {
            String::new()
        };
        say(&(plain(&format!("{}:{first}: {verdict}: {what}{more}", args.file.display())) + "\n"));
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

fn read_secrets(path: &Path) -> Result<Secrets, Error> {
    let secrets = Secrets::default();
    let text = user_files::read_text(path)?;
    if text.trim().is_empty() {
        return Err(Error::in_file(path, "holds no secret, so nothing would be searched for"));
    }
    for (secret, number) in
        text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty())
    {
        if secret.contains('\r') {
            return Err(Error::in_file(
                path,
                format!("line {number}: a bare CR; end lines with LF or CRLF"),
            ));
        } else if secret.len() < SHORTEST_SECRET {
            return Err(Error::in_file(
                path,
                format!("line {number}: a secret needs {SHORTEST_SECRET} bytes or more"),
            ));
        }
        secrets.add("one of the secrets", secret.as_bytes());
    }
    Ok(secrets)
}

/// A credential that can be recognised without knowing it.
fn credential_in(value: &Value) -> Option<&'static str> {
    static SHAPES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        [
            (r"-----BEGIN [A-Z ]*PRIVATE KEY-----", "a private key"),
            (r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}", "a signed token"),
            (r"\bBearer [\w.~+/-]{20,}", "a bearer token"),
        ]
        .map(|(pattern, kind)| (Regex::new(pattern).expect("valid"), kind))
    });
    static NAMED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?i)^(?:(?:session|capability|access|refresh)_?token|private_?key)$",
            r"^[\w.~+/=-]{16,}$",
        ]
        .map(|pattern| Regex::new(pattern).expect("valid"))
    });
    let is_named = |name: &str, value: &Value| {
        NAMED[0].is_match(name) && value.as_str().is_some_and(|text| NAMED[1].is_match(text))
    };
    match value {
        Value::String(text) => {
            SHAPES.iter().find(|(shape, _)| shape.is_match(text)).map(|(_, kind)| *kind)
        }
        Value::Array(items) => items.iter().find_map(credential_in),
        Value::Object(members) if members.iter().any(|(name, value)| is_named(name, value)) => {
            Some("a token or a key")
        }
        Value::Object(members) => members.values().find_map(credential_in),
        _ => None,
    }
}
