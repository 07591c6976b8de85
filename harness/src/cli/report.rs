//! `wirefault report`.

use std::path::{Path, PathBuf};

use wirefault_core::report::matrix::Matrix;
use wirefault_core::report::terminal::{self, ReplayHint};
use wirefault_core::report::{self, badge, junit, markdown};
use wirefault_core::support::text::plain;
use wirefault_core::support::user_files;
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
}

const MATRIX_FILES: &[(&str, Format)] = &[
    ("matrix.md", Format::Markdown),
    #[cfg(feature = "html")]
    ("matrix.html", Format::Html),
];

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let reports: Vec<_> = args.reports.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
    match (&reports[..], &args.out) {
        ([report], None) => say(&one(report, &args.reports[0], args.format)),
        ([report], Some(out)) => report::write_formats(report, out)?,
        (_, None) => say(&several(&reports, args.format)?),
        (_, Some(out)) => {
            for (name, format) in MATRIX_FILES {
                user_files::write(&out.join(name), several(&reports, *format)?)?;
            }
        }
    }
    if let Some(out) = &args.out {
        say(&format!("wrote {}\n", plain(&out.to_string_lossy())));
    }
    Ok(0)
}

/// A report that bears the name of a built-in suite must have been made with its checks.
pub(super) fn read(path: &Path) -> Result<Report, Error> {
    let mut report = Report::read(path)?;
    if let Ok(suite) = catalog().named(&report.suite) {
        report.hold_to(suite);
    }
    Ok(report)
}

fn one(report: &Report, path: &Path, format: Format) -> String {
    match format {
        Format::Text => {
            let out = path.parent().filter(|_| !path.is_dir()).unwrap_or(path);
            terminal::render(report, &ReplayHint { out, target: "" })
        }
        Format::Markdown => markdown::render(report),
        #[cfg(feature = "html")]
        Format::Html => report::html::render(report),
        Format::Junit => junit::render(report),
        Format::Badge => badge::svg(report),
        Format::Shields => badge::endpoint(report),
    }
}

fn several(reports: &[Report], format: Format) -> Result<String, Error> {
    let matrices = Matrix::of(reports);
    Ok(match format {
        Format::Text => matrices.iter().map(Matrix::text).collect::<Vec<_>>().join("\n"),
        Format::Markdown => matrices.iter().map(Matrix::markdown).collect::<Vec<_>>().join("\n"),
        #[cfg(feature = "html")]
        Format::Html => report::html::render_comparison(reports),
        Format::Junit | Format::Badge | Format::Shields => {
            return Err(Error::new(
                "a comparison comes as text, markdown or html; give one report",
            ));
        }
    })
}
