//! Several implementations side by side: a row for each check, a column for each report.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::claim::Standing;
use super::markdown::{cell, code, marked, prose};
use super::{CheckReport, Report, Verdict, terminal};
use crate::support::text::{list, plain, shorten};

/// The reports of one suite.
pub struct Matrix<'a> {
    pub suite: &'a str,
    pub reports: Vec<&'a Report>,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    /// The check, as the first report that has it describes it.
    pub check: &'a CheckReport,
    /// `None` where a report was made without this check.
    pub cells: Vec<Option<&'a CheckReport>>,
}

pub(super) const MIXED_DIGESTS: &str = "These reports were made with different checks or vectors, so a row may not compare like with like.";

pub fn text(reports: &[Report]) -> String {
    Matrix::of(reports).iter().map(Matrix::text).collect::<Vec<_>>().join("\n")
}

pub fn markdown(reports: &[Report]) -> String {
    Matrix::of(reports).iter().map(Matrix::markdown).collect::<Vec<_>>().join("\n")
}

impl<'a> Matrix<'a> {
    /// One for each suite, in the order of first mention.
    pub fn of(reports: &'a [Report]) -> Vec<Self> {
        let mut seen = BTreeSet::new();
        let suites = reports.iter().map(|report| &report.suite).filter(|suite| seen.insert(*suite));
        suites.map(|suite| Self::of_suite(suite, reports)).collect()
    }

    fn of_suite(suite: &'a str, all: &'a [Report]) -> Self {
        let reports: Vec<_> = all.iter().filter(|report| report.suite == suite).collect();
        let row = |check: &'a CheckReport| {
            let cell = |report: &&'a Report| report.checks.iter().find(|own| own.id == check.id);
            Row { check, cells: reports.iter().map(cell).collect() }
        };
        let mut seen = BTreeSet::new();
        let checks = reports.iter().flat_map(|report| &report.checks);
        let mut rows: Vec<Row> = checks.filter(|check| seen.insert(&check.id)).map(row).collect();
        // Each contract has checks of its own, which there is nothing to compare with.
        if reports.iter().all(|report| report.contract_digest.is_some()) {
            rows.retain(|row| {
                row.cells.iter().flatten().count() > 1
                    || row.cells.iter().flatten().any(|check| check.is_troubled())
            });
        }
        Self { suite, reports, rows }
    }

    pub fn mixes_digests(&self) -> bool {
        self.reports.iter().any(|report| report.checks_digest != self.reports[0].checks_digest)
    }

    fn line(&self, first: &str, of: impl Fn(&Report) -> String) -> Vec<String> {
        std::iter::once(first.into()).chain(self.reports.iter().map(|report| of(report))).collect()
    }

    fn text(&self) -> String {
        let mut table = vec![
            self.line(self.suite, |report| report.implementation_name()),
            self.line("result", |report| Standing::of(report).word().into()),
            self.line("proven", |report| list(&report.judged_profiles().proven)),
        ];
        table.extend(self.rows.iter().map(|row| row.line(plain, |verdict| verdict.to_string())));
        let caveat =
            if self.mixes_digests() { format!("{MIXED_DIGESTS}\n") } else { String::new() };
        terminal::table_text(&table, "") + &caveat
    }

    fn markdown(&self) -> String {
        let mut table = vec![
            self.line("Check", |report| cell(&name_of(report))),
            self.line("---", |_| "---".into()),
            self.line("**Result**", |report| format!("**{}**", Standing::of(report).word())),
            self.line("**Proven**", |report| prose(&list(&report.judged_profiles().proven))),
            self.line("**Cases**", |report| report.cases().to_string()),
        ];
        table.extend(self.rows.iter().map(|row| row.line(cell, marked)));
        let mut text = format!("## wirefault {}\n\n", prose(self.suite));
        if self.mixes_digests() {
            let _ = writeln!(text, "{MIXED_DIGESTS}\n");
        }
        for row in table {
            let _ = writeln!(text, "| {} |", row.join(" | "));
        }
        for report in self.reports.iter().filter(|report| !report.troubled().is_empty()) {
            let _ = writeln!(text, "\n### {}\n", code(&name_of(report)));
            for check in report.troubled() {
                let message = code(&shorten(&check.cause(), 240));
                let _ =
                    writeln!(text, "- {} {}: {message}", marked(check.verdict), code(&check.id));
            }
        }
        text
    }
}

impl Row<'_> {
    fn line(&self, id: fn(&str) -> String, verdict: fn(Verdict) -> String) -> Vec<String> {
        let cells = self.cells.iter();
        let cells = cells.map(|cell| cell.map_or("absent".into(), |check| verdict(check.verdict)));
        std::iter::once(id(&self.check.id)).chain(cells).collect()
    }
}

pub(super) fn name_of(report: &Report) -> String {
    let revision = report.revision.iter().map(|revision| format!(" ({})", shorten(revision, 12)));
    // One implementation may be tested over several.
    let transport =
        report.contract_digest.iter().map(|_| format!(", {}", shorten(&report.transport, 12)));
    report.implementation_name() + &revision.chain(transport).collect::<String>()
}
