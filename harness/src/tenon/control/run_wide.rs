//! Holds every reply of a run to the rules that apply to all of them, in bounded memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use serde_json::Value;
use wirefault_core::analysis::{Exposure, SHORTEST_SECRET, SecretKind};
use wirefault_core::check::trace::abridged;
use wirefault_core::{Finding, RunWideFindings, Secrets, Tally};

use super::case::Traffic;
use super::reply::Reply;
use crate::tenon::wire::error_rules::{BrokenRules, ids};
use crate::tenon::wire::{STATE, codes};

const MOST_DOMAIN_ERRORS: usize = 256;
const PRIVATE_RESULT: SecretKind =
    SecretKind { name: "a private result", exposure: Exposure::IsOnlyRedacted };

#[derive(Default)]
pub(super) struct RunWideChecks {
    findings: RunWideFindings,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    /// For each intent and domain code seen, the finding to report if the code proves undeclared.
    domain_errors: BTreeMap<(String, String), Finding>,
    private_results: BTreeSet<String>,
}

impl RunWideChecks {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().expect("no panic under the lock")
    }

    pub fn enter(&self, reply: &Reply, traffic: &Traffic, secrets: &Secrets) {
        let mut entries = self.entries();
        if reply.sent.intent() == Some(STATE) {
            entries.remember_private(reply.result(), secrets);
        }
        let broken = broken_rules(reply, secrets).0;
        for check in checks_for(reply) {
            let own = broken.iter().filter(|(id, _)| *id == check).map(|(_, found)| found.clone());
            self.findings.record_with(check, own, |Finding { observed, verdict, .. }| Finding {
                verdict,
                wanted: None,
                ..reply.wrong(observed, "").saving(traffic)
            });
        }
        let code = reply.code();
        if let Some(intent) = reply.sent.intent().filter(|_| codes::is_domain(code))
            && entries.domain_errors.len() < MOST_DOMAIN_ERRORS
        {
            entries.domain_errors.entry((intent.into(), abridged(code))).or_insert_with(|| {
                let observed = format!("{intent} does not declare {code}");
                reply.wrong(observed, "one of that intent's `domainErrors`").saving(traffic)
            });
        }
    }

    pub fn tally(&self, check: &str) -> Tally {
        self.findings.tally(check)
    }

    pub fn domain_errors(&self) -> BTreeMap<(String, String), Finding> {
        self.entries().domain_errors.clone()
    }
}

impl Entries {
    /// An error may quote a workspace's name or path. That breaks no rule, but it stays out of reports.
    fn remember_private(&mut self, state: &Value, secrets: &Secrets) {
        let nodes = state["nodes"].as_array().into_iter().flatten();
        for text in nodes.flat_map(|node| [&node["name"], &node["path"]]).filter_map(Value::as_str)
        {
            if self.private_results.len() < 1024
                && (SHORTEST_SECRET..1024).contains(&text.len())
                && self.private_results.insert(text.into())
            {
                secrets.add_as(PRIVATE_RESULT, text.as_bytes());
            }
        }
    }
}

/// The checks of which this reply is a case.
fn checks_for(reply: &Reply) -> Vec<&'static str> {
    let mut rules = vec![ids::ENVELOPE, ids::NO_INTERNAL_ERROR];
    if !reply.is_ok() {
        rules.extend([ids::DUMPS, ids::SECRETS]);
        rules.extend(reply.retry_delay().map(|_| ids::RETRY_DELAY_NAME));
        match reply.error()["source"].as_str() {
            Some("control") => rules.push(ids::CONTROL_CODES),
            Some("intent") => rules.extend([ids::INTENT_STRUCTURE, ids::INTENT_CODES]),
            _ => {}
        }
    }
    rules
}

fn broken_rules(reply: &Reply, secrets: &Secrets) -> BrokenRules {
    let mut broken = BrokenRules::default();
    broken.of_reply(&reply.body);
    broken.fail_unless(reply.ends_in_line_feed, ids::ENVELOPE, "a reply does not end in LF");
    broken.fail_unless(!reply.has_duplicate, ids::ENVELOPE, "a reply has a duplicate member");
    if !reply.is_ok() {
        // A provider may resolve a path that it was given, and then name the result.
        let may_name_files = reply.sent.request["params"]["input"].to_string().contains('/');
        broken.of_leaks(&reply.exchange(), reply.error(), may_name_files, secrets);
    }
    broken
}
