//! `wirefault report`.

use std::path::{Path, PathBuf};

use wirefault_core::report::baseline::Baseline;
use wirefault_core::report::terminal::{self, ReplayHint};
use wirefault_core::report::{self, badge, junit, markdown, matrix};
use wirefault_core::support::text::{complain, plain};
use wirefault_core::{Error, Report};

use super::output::say;
use crate::catalog::catalog;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Each a report.json, or its folder. Several give a comparison
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write every format to this folder instead of printing one
    #[arg(long, value_name = "DIR", conflicts_with = "format")]
    out: Option<PathBuf>,
    /// Show these failures as known, in place of those of the run's baseline
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Print whole frames and traces in the text format
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
    #[cfg(feature = "html")]
    Html,
    Junit,
    /// The badge as SVG
    Badge,
    /// The badge as shields.io endpoint JSON
    Shields,
    /// Only what is the same from run to run, to commit and compare
    Snapshot,
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let rendered = render(&args);
    // What an earlier command wrote there would pass for this one's.
    let removed = match (&rendered, &args.out) {
        (Err(_), Some(out)) if args.reports.len() == 1 => {
            report::remove_formats(out, &args.reports)
        }
        (Err(_), Some(out)) => report::remove_comparison(out),
        _ => Ok(()),
    };
    removed.unwrap_or_else(|error| complain(&error));
    rendered.map(|()| 0)
}

fn render(args: &Args) -> Result<(), Error> {
    let read = |path: &PathBuf| read(path, args.baseline.as_deref());
    let reports: Vec<_> = args.reports.iter().map(read).collect::<Result<_, _>>()?;
    match (&reports[..], &args.out) {
        ([report], None) => say(&one(report, &args.reports[0], args)?),
        ([report], Some(out)) => {
            report::remove_formats(out, &args.reports)?;
            report::write_formats(report, out)?;
        }
        (_, None) => say(&several(&reports, args.format)?),
        (_, Some(out)) => report::write_comparison(&reports, out)?,
    }
    if let Some(out) = &args.out {
        say(&format!("wrote {}\n", plain(&out.to_string_lossy())));
    }
    Ok(())
}

/// A report that bears the name of a built-in suite must have been made with its checks.
pub(super) fn read(path: &Path, baseline: Option<&Path>) -> Result<Report, Error> {
    let mut report = Report::read(path)?;
    if let Ok(suite) = catalog().named(&report.suite) {
        report.hold_to(suite);
    }
    if let Some(baseline) = baseline {
        Baseline::apply_file(baseline, &mut report)?;
    }
    Ok(report)
}

fn one(report: &Report, path: &Path, args: &Args) -> Result<String, Error> {
    Ok(match args.format {
        Format::Text => {
            let out = path.parent().filter(|_| !path.is_dir()).unwrap_or(path);
            terminal::render(report, &ReplayHint { out, target: "", is_verbose: args.verbose })
        }
        Format::Markdown => markdown::render(report),
        #[cfg(feature = "html")]
        Format::Html => report::html::render(report),
        Format::Junit => junit::render(report),
        Format::Badge => badge::svg(report),
        Format::Shields => badge::endpoint(report),
        Format::Snapshot => report.try_snapshot()?,
    })
}

fn several(reports: &[Report], format: Format) -> Result<String, Error> {
    Ok(match format {
        Format::Text => matrix::text(reports),
        Format::Markdown => matrix::markdown(reports),
        #[cfg(feature = "html")]
        Format::Html => report::html::render_comparison(reports),
        Format::Junit | Format::Badge | Format::Shields | Format::Snapshot => {
            return Err(Error::new(
                "a comparison comes as text, markdown or html; give one report",
            ));
        }
    })
}
