//! What the run-wide checks have seen so far.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use crate::engine::{Finding, Tally};

/// A server that breaks a rule in endless ways gets this many findings for it.
const KEPT_FINDINGS: usize = 40;

/// What each run-wide check has seen so far, by check ID.
#[derive(Default)]
pub(super) struct Watch(Mutex<HashMap<&'static str, Seen>>);

#[derive(Default)]
struct Seen {
    count: u64,
    /// One for each way of being wrong.
    findings: BTreeMap<String, Finding>,
}

impl Watch {
    pub fn observe(
        &self,
        check: &'static str,
        wrongs: impl IntoIterator<Item = Wrong>,
        evidence: impl Fn(&Wrong) -> Finding,
    ) {
        let mut all = self.0.lock().expect("no panic under the lock");
        let seen = all.entry(check).or_default();
        seen.count += 1;
        for wrong in wrongs {
            if seen.findings.len() < KEPT_FINDINGS && !seen.findings.contains_key(&wrong.name) {
                seen.findings.insert(wrong.name.clone(), evidence(&wrong));
            }
        }
    }

    pub fn has_finding(&self, check: &str) -> bool {
        let all = self.0.lock().expect("no panic under the lock");
        all.get(check).is_some_and(|seen| !seen.findings.is_empty())
    }

    pub fn tally(&self, check: &str) -> Tally {
        let all = self.0.lock().expect("no panic under the lock");
        let tally = |seen: &Seen| Tally {
            cases: seen.count,
            findings: seen.findings.values().cloned().collect(),
            ..Tally::default()
        };
        all.get(check).map(tally).unwrap_or_default()
    }
}

/// One way of being wrong: a short name that is the same in every run, and a sentence.
pub(super) struct Wrong {
    pub name: String,
    pub summary: String,
    pub is_warning: bool,
}

impl Wrong {
    pub fn new(name: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { name: name.into(), summary: summary.into(), is_warning: false }
    }
}
