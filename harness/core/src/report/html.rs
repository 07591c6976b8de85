//! `report.html` and `matrix.html`: self-contained pages. The templates are in `templates/page`.

use std::collections::BTreeMap;

use askama::Template;
use base64::Engine;
use hmac_sha256::Hash as Sha256;
use serde_json::Value;

use super::claim::{self, Standing};
use super::matrix::{self, Matrix};
use super::plots::{Bar, Timing};
use super::{CheckReport, Report, Verdict, terminal};
use crate::support::text::plain;

const STYLE: &str = include_str!("../../templates/page/page.css");
const SCRIPT: &str = include_str!("../../templates/page/page.js");

#[derive(Template)]
#[template(path = "page/report.html")]
struct Page<'a> {
    report: &'a Report,
    standing: Standing,
}

#[derive(Template)]
#[template(path = "page/matrix.html")]
struct Comparison<'a> {
    matrices: Vec<Matrix<'a>>,
}

pub fn render(report: &Report) -> String {
    let page = Page { report: &with_visible_text(report), standing: Standing::of(report) };
    page.render().expect("writing to memory cannot fail")
}

pub fn render_comparison(reports: &[Report]) -> String {
    let reports: Vec<_> = reports.iter().map(with_visible_text).collect();
    Comparison { matrices: Matrix::of(&reports) }.render().expect("writing to memory cannot fail")
}

/// The templates escape markup. This shows the characters that would hide or reorder text.
fn with_visible_text(report: &Report) -> Report {
    fn show(value: Value) -> Value {
        match value {
            Value::String(text) => {
                text.split('\n').map(plain).collect::<Vec<_>>().join("\n").into()
            }
            Value::Array(items) => items.into_iter().map(show).collect(),
            Value::Object(members) => {
                members.into_iter().map(|(name, member)| (plain(&name), show(member))).collect()
            }
            other => other,
        }
    }
    let shown = serde_json::from_value(show(serde_json::json!(report)));
    Report { has_other_checks: report.has_other_checks, ..shown.expect("only free text changed") }
}

/// A browser hashes the script after turning CRLF, which a Windows checkout may have, into LF.
fn script_hash() -> String {
    base64::engine::general_purpose::STANDARD
        .encode(Sha256::hash(SCRIPT.replace("\r\n", "\n").as_bytes()))
}

struct Clause<'a> {
    name: &'a str,
    /// The worst among its checks.
    verdict: Verdict,
    checks: Vec<&'a CheckReport>,
}

impl Page<'_> {
    fn tallies(&self) -> Vec<(Verdict, usize)> {
        let tallies = Verdict::ALL.map(|verdict| (verdict, self.report.count(verdict)));
        tallies.into_iter().filter(|(_, number)| *number > 0).collect()
    }

    /// Checks by the middle part of their ID, in the suite's order.
    fn topics(&self) -> Vec<(&str, Vec<&CheckReport>)> {
        let mut topics: Vec<(&str, Vec<_>)> = Vec::new();
        for check in &self.report.checks {
            let topic = check.id.split('/').nth(1).unwrap_or_default();
            match topics.iter_mut().find(|(name, _)| *name == topic) {
                Some((_, checks)) => checks.push(check),
                None => topics.push((topic, vec![check])),
            }
        }
        topics
    }

    fn clauses(&self) -> Vec<Clause<'_>> {
        const WORST_FIRST: [Verdict; 4] =
            [Verdict::Fail, Verdict::Unproven, Verdict::Warn, Verdict::Pass];
        let mut by_clause = BTreeMap::<&str, Vec<&CheckReport>>::new();
        for check in &self.report.checks {
            check.basis.iter().for_each(|name| by_clause.entry(name).or_default().push(check));
        }
        let clauses = by_clause.into_iter().map(|(name, checks)| {
            let is_present =
                |verdict: &Verdict| checks.iter().any(|check| check.verdict == *verdict);
            let verdict = WORST_FIRST.into_iter().find(is_present).unwrap_or(Verdict::Skipped);
            Clause { name, verdict, checks }
        });
        clauses.collect()
    }

    fn spreads(&self) -> Vec<(&CheckReport, Vec<Bar<'_>>)> {
        let checks = self.report.checks.iter().filter(|check| !check.spread.is_empty());
        checks.map(|check| (check, Bar::all_of(&check.spread))).collect()
    }

    fn timings(&self) -> Vec<(&CheckReport, Timing<'_>)> {
        let checks = self.report.checks.iter();
        checks.filter_map(|check| Some((check, Timing::of(&check.samples)?))).collect()
    }

    fn facts(&self) -> Vec<(String, String)> {
        let Report { run, revision, transport, wirefault, checks_digest, release, .. } =
            self.report;
        let facts = [
            ("Revision", revision.clone().unwrap_or_default()),
            ("Transport", transport.clone()),
            ("Seed", run.seed.to_string()),
            ("Filters", run.filters.join(", ")),
            ("Required", run.require.join(", ")),
            ("Warnings", if run.strict { "fail the run" } else { "" }.into()),
            ("Suite version", self.report.suite_version.clone()),
            ("wirefault", wirefault.clone()),
            ("Check digest", checks_digest.clone()),
            ("Your vectors", self.report.user_vectors_digest.clone().unwrap_or_default()),
        ];
        let release =
            release.iter().map(|(part, digest)| (format!("Release: {part}"), digest.clone()));
        let facts = facts.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(release);
        facts.filter(|(_, value)| !value.is_empty()).collect()
    }
}

/// Templates pass numbers of several types, by value and by reference.
fn count(number: impl ToString, noun: &str) -> String {
    crate::support::text::count(number.to_string().parse().expect("a whole number"), noun)
}

/// The class that colours a standing.
fn tone(standing: Standing) -> Verdict {
    match standing {
        Standing::Proven => Verdict::Pass,
        Standing::KnownFailures => Verdict::Warn,
        Standing::Failing => Verdict::Fail,
        Standing::Incomplete => Verdict::Unproven,
        Standing::Partial | Standing::OtherChecks | Standing::Invalid => Verdict::Skipped,
    }
}

/// The verdicts in a row of a matrix, for the page's filter.
fn verdicts_in(row: &matrix::Row) -> String {
    let verdicts = row.cells.iter().flatten().map(|check| check.verdict.to_string());
    verdicts.collect::<Vec<_>>().join(" ")
}
