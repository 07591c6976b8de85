//! Known failures. They change a run's exit code, and never its result or its proven profiles.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{BaselineOutcome, CheckReport, Finding, Mismatch, Report, Skip, Verdict};
use crate::runner::Definition;
use crate::support::text::some_of;
use crate::support::{Error, user_files};

/// Known failures of one implementation in one suite.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    /// The version of this format: 1.
    format: u32,
    suite: String,
    failures: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Entry {
    /// The ID of the check.
    check: String,
    /// The name of the case. Only a generated check may leave it out, as its cases vary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    case: Option<String>,
    /// One of the finding's `places`, such as a route. Without it, the entry excuses them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    at: Option<String>,
    /// The wrong answer, exactly as the finding's `observed`.
    observed: String,
    /// For a generated check: what the finding's `cause` must include. Without it, the entry excuses
    /// every failure of the check that gives this wrong answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cause: Option<BTreeSet<String>>,
    /// For a generated check: the seed that found it. A run with another seed need not meet it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    /// Yours, such as a link to a ticket. It is kept when the file is written again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

impl Baseline {
    const FORMAT: u32 = 1;

    pub(crate) fn empty(suite: &str) -> Self {
        Self { schema: None, format: Self::FORMAT, suite: suite.into(), failures: Vec::new() }
    }

    /// An entry for an unknown check is a mistake, unless the file `is_rewritten`, which drops it.
    pub(crate) fn read(path: &Path, suite: &Definition, is_rewritten: bool) -> Result<Self, Error> {
        let checks: Vec<_> = suite.checks.iter().map(|one| (&*one.id, one.is_generated)).collect();
        Self::read_for(path, &suite.name, &checks, is_rewritten)
    }

    /// Compares a stored report with the file, in place of any baseline that its run had.
    pub fn apply_file(path: &Path, report: &mut Report) -> Result<(), Error> {
        let checks: Vec<_> = report.checks.iter().map(|one| (&*one.id, one.is_generated)).collect();
        Self::read_for(path, &report.suite, &checks, false)?.apply(report);
        Ok(())
    }

    /// `checks` are the ID of each, and whether it is generated.
    fn read_for(
        path: &Path,
        suite: &str,
        checks: &[(&str, bool)],
        is_rewritten: bool,
    ) -> Result<Self, Error> {
        let text = user_files::read_text(path)?;
        let baseline: Self = user_files::parse_versioned(path, &text, Self::FORMAT)?;
        let check_entry = |entry: &Entry| match checks.iter().find(|(id, _)| *id == entry.check) {
            Some((id, false)) if entry.case.is_none() => {
                Err(format!("the entry for `{id}` needs a `case`"))
            }
            None if !is_rewritten => {
                user_files::known("check", &entry.check, checks.iter().map(|(id, _)| *id))
            }
            _ => Ok(()),
        };
        let checked = match baseline.suite == suite {
            true => baseline.failures.iter().try_for_each(check_entry),
            false => Err(format!("is a baseline for the `{}` suite, not {suite}", baseline.suite)),
        };
        checked.map(|()| baseline).map_err(|problem| user_files::mistake(path, &text, problem))
    }

    /// Marks the findings that it lists, and records every difference in the report.
    pub(crate) fn apply(&self, report: &mut Report) {
        for check in &mut report.checks {
            for finding in &mut check.findings {
                finding.known = self.unlisted(&check.id, check.is_generated, finding).is_empty();
            }
            let loose = self.failures.iter().filter(|entry| entry.could_pin_a_cause(check));
            let notes = loose.map(Entry::note_on_missing_cause);
            let notes: Vec<_> = notes.filter(|note| !check.notes.contains(note)).collect();
            check.notes.extend(notes);
        }
        let new = failures(report).filter(|(_, finding)| !finding.known).map(|(check, finding)| {
            let places =
                self.unlisted(&check.id, check.is_generated, finding).into_iter().flatten();
            let places: Vec<_> = places.collect();
            let cases = match finding.similar {
                _ if !places.is_empty() => some_of(&places),
                0 => finding.case.clone(),
                more => format!("{} and {more} more", finding.case),
            };
            let message = format!("new failure in {cases}: {}", finding.observed);
            Mismatch { check: check.id.clone(), message }
        });
        let stale = self.failures.iter().filter_map(|entry| {
            Some(Mismatch { check: entry.check.clone(), message: entry.staleness(report)? })
        });
        report.baseline = Some(BaselineOutcome { mismatches: new.chain(stale).collect() });
    }

    /// Drops the entries that `report` shows to be stale, and adds its failures. An entry without a
    /// cause gives way to one for each cause that it excused.
    pub(crate) fn update(&mut self, report: &Report) {
        self.failures.retain(|entry| entry.staleness(report).is_none());
        let is_loose =
            |entry: &mut Entry| report.checks.iter().any(|check| entry.could_pin_a_cause(check));
        let replaced: Vec<_> = self.failures.extract_if(.., is_loose).collect();
        for (check, finding) in failures(report) {
            let pins = |entry: &&Entry| entry.pins(&check.id, finding);
            for at in self.unlisted(&check.id, check.is_generated, finding) {
                let generated = check.is_generated;
                self.failures.push(Entry {
                    check: check.id.clone(),
                    case: (!generated).then(|| finding.case.clone()),
                    at,
                    observed: finding.observed.clone(),
                    cause: (generated && !finding.is_partly_shrunk).then(|| cause_of(finding)),
                    seed: generated.then_some(report.run.seed),
                    note: replaced.iter().find(pins).and_then(|entry| entry.note.clone()),
                });
            }
        }
        self.failures.sort();
    }

    /// The entries that `finding` lacks, by their `at`. Where a generated case shows is chance.
    fn unlisted(&self, check: &str, is_generated: bool, finding: &Finding) -> Vec<Option<String>> {
        let entries = self.failures.iter().filter(|entry| entry.pins(check, finding));
        let listed: BTreeSet<_> = entries.map(|entry| entry.at.as_ref()).collect();
        match is_generated || finding.places.is_empty() {
            _ if listed.contains(&None) => Vec::new(),
            true => vec![None],
            false => finding
                .places
                .iter()
                .filter(|place| !listed.contains(&Some(place)))
                .cloned()
                .map(Some)
                .collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.failures.len()
    }
}

impl Entry {
    fn pins(&self, check: &str, finding: &Finding) -> bool {
        self.check == check
            && self.observed == finding.observed
            && self.case.as_ref().is_none_or(|case| *case == finding.case)
            && self.at.as_ref().is_none_or(|place| finding.places.contains(place))
            && self.cause.as_ref().is_none_or(|cause| cause.is_subset(&cause_of(finding)))
    }

    /// Whether it names neither a case nor a cause, though every failure that it excuses has one.
    fn could_pin_a_cause(&self, check: &CheckReport) -> bool {
        let mut excused = check.findings.iter().filter(|finding| self.pins(&check.id, finding));
        self.case.is_none()
            && self.cause.is_none()
            && excused.clone().next().is_some()
            && excused.all(|finding| !finding.is_partly_shrunk)
    }

    fn note_on_missing_cause(&self) -> String {
        format!(
            "the baseline's entry has no `cause`, so it excuses every failure that gives `{}`; --write-baseline adds one",
            self.observed
        )
    }

    /// Why the entry must go. A run that had no chance to meet the failure says nothing about it.
    fn staleness(&self, report: &Report) -> Option<String> {
        let Some(check) = report.checks.iter().find(|check| check.id == self.check) else {
            let ids = report.checks.iter().map(|check| check.id.as_str());
            return user_files::known("check", &self.check, ids).err();
        };
        // A check of all routes has judged only those that the run sent.
        let left_routes_out = report.contract_digest.is_some()
            && (!report.run.filters.is_empty() || report.left_out.is_some());
        let had_no_chance = check.skip == Some(Skip::Filtered)
            || left_routes_out && (self.at.is_some() || check.is_generated)
            || check.is_turned_off
            || check.is_in_doubt()
            || check.generated.is_some_and(|generated| {
                generated.ran < generated.default
                    || self.seed.is_some_and(|seed| seed != report.run.seed)
            });
        // Once the time for shrinking is spent, one finding stands for every cause of its answer.
        let may_be_met = |finding: &Finding| {
            self.pins(&check.id, finding)
                || finding.is_partly_shrunk && finding.observed == self.observed
        };
        if had_no_chance || check.findings.iter().any(may_be_met) {
            return None;
        }
        let cause = self.cause.as_ref().map(|cause| Vec::from_iter(cause.clone()).join(", "));
        let cases =
            self.at.clone().or(self.case.clone()).or(cause).filter(|cases| !cases.is_empty());
        let entry = format!("{}: {}", cases.as_deref().unwrap_or("any case"), self.observed);
        Some(match check.verdict {
            Verdict::Pass => format!("unexpected pass; remove the entry ({entry})"),
            Verdict::Skipped => format!("skipped, so nothing matches the entry ({entry})"),
            _ => format!("no failure matches the entry ({entry})"),
        })
    }
}

/// A generated check also has findings that no shrinking gave, such as those of saved cases.
fn cause_of(finding: &Finding) -> BTreeSet<String> {
    finding.cause.clone().unwrap_or_else(|| ["not shrunk".into()].into())
}

fn failures(report: &Report) -> impl Iterator<Item = (&CheckReport, &Finding)> {
    let checks = report.checks.iter();
    checks
        .flat_map(|check| check.findings.iter().map(move |finding| (check, finding)))
        .filter(|(_, finding)| report.fails_on(finding.verdict))
}
