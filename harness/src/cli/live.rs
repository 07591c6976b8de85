//! What the terminal shows during a run: a line for each finished check, and a progress bar.

use std::sync::Mutex;
use std::time::Duration;

use clap::builder::styling::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use wirefault_core::runner::Progress;
use wirefault_core::support::text::{count, plain};
use wirefault_core::{CheckReport, Verdict};

use super::output::say;

/// The checks that get a line when they finish. The summary counts them all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Listed {
    All,
    /// Those that neither pass nor are skipped.
    Troubled,
    None,
}

pub(super) struct Live {
    /// It draws only when stderr is a terminal.
    bar: ProgressBar,
    listed: Listed,
    /// Each running check with how far it has come, the oldest first.
    running: Mutex<Vec<(String, String)>>,
}

impl Live {
    pub fn new(listed: Listed) -> Self {
        let style =
            ProgressStyle::with_template("{bar:24} {pos}/{len} checks  {elapsed}  {wide_msg}")
                .expect("valid template");
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, listed, running: Mutex::default() }
    }

    /// Shows the check that has run longest, once `change` is made.
    fn update(&self, change: impl FnOnce(&mut Vec<(String, String)>)) {
        if !self.bar.is_hidden() {
            let mut running = self.running.lock().expect("no panic under the lock");
            change(&mut running);
            let oldest = running.first().map(|(id, done)| format!("{} {done}", plain(id)));
            self.bar.set_message(oldest.unwrap_or_default());
        }
    }
}

impl Progress for Live {
    fn planned(&self, checks: usize) {
        self.bar.set_length(checks as u64);
    }

    fn started(&self, check: &str) {
        // Only from here on: while the target starts, its own output goes to the terminal.
        if self.bar.position() == 0 && !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(250));
        }
        self.update(|running| running.push((check.into(), String::new())));
    }

    fn generated(&self, check: &str, done: u64, total: Option<u64>) {
        self.update(|running| {
            for (_, progress) in running.iter_mut().filter(|(id, _)| id == check) {
                *progress = total.map_or(done.to_string(), |total| format!("{done}/{total}"));
            }
        });
    }

    fn finished(&self, check: &CheckReport) {
        if self.listed == Listed::All || self.listed == Listed::Troubled && check.is_troubled() {
            self.bar.suspend(|| say(&line(check)));
        }
        self.update(|running| running.retain(|(id, _)| *id != check.id));
        self.bar.inc(1);
    }
}

fn line(check: &CheckReport) -> String {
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
    text
}
