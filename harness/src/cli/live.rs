//! What the terminal shows during a run: a line for each finished check, and a progress bar.

use clap::builder::styling::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use wirefault_core::runner::Progress;
use wirefault_core::support::text::{count, plain};
use wirefault_core::{CheckReport, Verdict};

use super::output::say;

/// The bar draws only when stderr is a terminal.
pub(super) struct Live(ProgressBar);

impl Live {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} checks  {wide_msg}")
            .expect("valid template");
        Self(ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear))
    }
}

impl Progress for Live {
    fn planned(&self, checks: usize) {
        self.0.set_length(checks as u64);
    }

    fn generated(&self, check: &str, done: u64, total: Option<u64>) {
        if !self.0.is_hidden() {
            self.0.set_message(format!(
                "{check} {done}{}",
                total.map_or(String::new(), |total| format!("/{total}"))
            ));
        }
    }

    fn finished(&self, check: &CheckReport) {
        let (colour, detail) = match check.verdict {
            Verdict::Pass => (AnsiColor::Green, count(check.cases, "case")),
            Verdict::Fail => (AnsiColor::Red, count(check.findings.len() as u64, "finding")),
            Verdict::Warn => (AnsiColor::Yellow, count(check.findings.len() as u64, "finding")),
            Verdict::Unproven => (AnsiColor::Magenta, plain(&check.message)),
            _ => (AnsiColor::BrightBlack, plain(&check.message)),
        };
        let style = colour.on_default();
        let mut text = format!("{style}{:<9}{style:#}{:<44} {detail}\n", check.verdict, check.id);
        if let Some((first, others)) = check.notes.split_first() {
            let more = (!others.is_empty()).then(|| format!(" (and {} more)", others.len()));
            text += &format!("{:9}note: {}{}\n", "", plain(first), more.unwrap_or_default());
        }
        self.0.suspend(|| say(&text));
        self.0.set_message("");
        self.0.inc(1);
    }
}
