//! Writes a report's folder, where it removes and replaces only what wirefault wrote.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Report, badge, junit, markdown, matrix, saved_failures};
use crate::support::{Error, user_files};

/// A file of a report or a comparison.
struct Format<Source: ?Sized> {
    name: &'static str,
    /// `None` if this build cannot write it. It still removes the one that another build wrote.
    render: Option<fn(&Source) -> String>,
    /// Whether wirefault wrote this text. It must hold for the files of every release, wherever they
    /// were copied to, so it looks at nothing else.
    is_ours: fn(&str) -> bool,
}

const REPORT: &[Format<Report>] = &[
    Format { name: "report.json", render: Some(user_files::pretty_json), is_ours: is_report },
    Format {
        name: "junit.xml",
        render: Some(junit::render),
        is_ours: |text| {
            text.lines()
                .nth(1)
                .is_some_and(|root| root.starts_with("<testsuites name=\"wirefault\""))
        },
    },
    Format {
        name: "summary.md",
        render: Some(markdown::render),
        is_ours: |text| {
            let heading: Vec<_> = text.splitn(4, ' ').collect();
            matches!(heading[..], ["##", _, "wirefault", _]) && text.ends_with("</details>")
        },
    },
    Format {
        name: "badge.svg",
        render: Some(badge::svg),
        is_ours: |text| {
            text.contains("<title>wirefault ") && text.contains("<clipPath id=\"round\">")
        },
    },
    Format {
        name: "badge.json",
        render: Some(badge::endpoint),
        is_ours: |text| text.contains("\"label\": \"wirefault "),
    },
    Format {
        name: "report.html",
        #[cfg(feature = "html")]
        render: Some(super::html::render),
        #[cfg(not(feature = "html"))]
        render: None,
        is_ours: is_page,
    },
];

const COMPARISON: &[Format<[Report]>] = &[
    Format {
        name: "matrix.md",
        render: Some(matrix::markdown),
        is_ours: |text| text.starts_with("## wirefault ") && text.contains("\n| **Proven** |"),
    },
    Format {
        name: "matrix.html",
        #[cfg(feature = "html")]
        render: Some(super::html::render_comparison),
        #[cfg(not(feature = "html"))]
        render: None,
        is_ours: is_page,
    },
];

fn is_report(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Marks {
        #[serde(rename = "wirefault")]
        _version: String,
        #[serde(rename = "checksDigest")]
        _digest: String,
    }
    serde_json::from_str::<Marks>(text).is_ok()
}

fn is_page(text: &str) -> bool {
    text.starts_with("<!doctype html>") && text.contains("Made by wirefault. ")
}

impl<Source: ?Sized> Format<Source> {
    /// A link is the user's, whatever it leads to.
    fn is_ours_in(&self, out: &Path) -> bool {
        let path = out.join(self.name);
        path.symlink_metadata().is_ok_and(|file| file.is_file())
            && fs::read_to_string(path).is_ok_and(|text| (self.is_ours)(text.trim_end()))
    }
}

pub fn write_formats(report: &Report, out: &Path) -> Result<(), Error> {
    write(REPORT, report, out)
}

pub fn write_comparison(reports: &[Report], out: &Path) -> Result<(), Error> {
    write(COMPARISON, reports, out)
}

/// Removes an earlier report, whose green badge must not outlive a run that is refused or killed.
/// Its saved failures stay, and so do `inputs`: the reports, or their folders, that are being read.
pub fn remove_formats(out: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    let adopted = saved_failures::adopt(out);
    remove(REPORT, out, inputs).and(adopted)
}

pub fn remove_comparison(out: &Path) -> Result<(), Error> {
    remove(COMPARISON, out, &[])
}

/// Says before a run what [`write_formats`] would say after it.
pub(crate) fn check_formats(out: &Path) -> Result<(), Error> {
    check(REPORT, out)
}

fn write<T: ?Sized>(formats: &[Format<T>], source: &T, out: &Path) -> Result<(), Error> {
    check(formats, out)?;
    let mut rendered = formats.iter().filter_map(|format| Some((format.name, format.render?)));
    rendered.try_for_each(|(name, render)| user_files::write(&out.join(name), render(source)))
}

fn check<T: ?Sized>(formats: &[Format<T>], out: &Path) -> Result<(), Error> {
    let is_in_the_way = |format: &&Format<T>| {
        format.render.is_some()
            && user_files::is_taken(&out.join(format.name))
            && !format.is_ours_in(out)
    };
    formats.iter().find(is_in_the_way).map_or(Ok(()), |format| {
        let problem = "was not written by wirefault, and the report would replace it; move it, or choose another `out` folder";
        Err(Error::in_file(&out.join(format.name), problem))
    })
}

fn remove<T: ?Sized>(formats: &[Format<T>], out: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    let inputs: Vec<_> = inputs.iter().map(|input| Report::file_at(input)).collect();
    let ours = formats.iter().filter(|format| format.is_ours_in(out));
    ours.map(|format| out.join(format.name))
        .filter(|path| !user_files::is_among(path, &inputs))
        .try_for_each(|path| user_files::remove(&path))
}
