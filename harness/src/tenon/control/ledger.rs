//! Holds every reply of a run to the rules that apply to all of them, in bounded memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use serde_json::Value;

use super::case::Traffic;
use super::plane::DECLARED_SECRET;
use super::reply::Reply;
use crate::engine::secrets::Secrets;
use crate::engine::{Finding, Tally};
use crate::tenon::wire::error_rules::{Rule, Violation, Violations};
use crate::tenon::wire::{STATE, codes};

const MOST_FINDINGS_PER_RULE: usize = 12;
const MOST_DOMAIN_ERRORS: usize = 256;

#[derive(Default)]
pub(super) struct Ledger(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    tallies: BTreeMap<Rule, Tally>,
    /// For each intent and domain code seen, the finding to report if the code proves undeclared.
    domain_errors: BTreeMap<(String, String), Finding>,
    private_results: BTreeSet<String>,
}

impl Ledger {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().expect("no panic under the lock")
    }

    pub fn enter(&self, reply: &Reply, traffic: &Traffic, secrets: &Secrets) {
        let mut entries = self.entries();
        if reply.sent.intent() == Some(STATE) {
            entries.remember_private(reply.result(), secrets);
        }
        for rule in rules_for(reply) {
            entries.tallies.entry(rule).or_default().pass();
        }
        for Violation { rule, is_warning, what } in violations(reply, secrets).0 {
            let findings = &mut entries.tallies.entry(rule).or_default().findings;
            let has_room = findings.len() < MOST_FINDINGS_PER_RULE
                || !is_warning && findings.len() < 2 * MOST_FINDINGS_PER_RULE;
            match findings.iter_mut().find(|known| known.observed == what) {
                Some(known) => known.similar += 1,
                None if has_room => {
                    let finding = Finding { wanted: None, ..reply.wrong(what, "").saving(traffic) };
                    findings.push(if is_warning { finding.warning() } else { finding });
                }
                None => {}
            }
        }
        let code = reply.code();
        if let Some(intent) = reply.sent.intent().filter(|_| codes::is_domain(code))
            && entries.domain_errors.len() < MOST_DOMAIN_ERRORS
        {
            entries.domain_errors.entry((intent.into(), code.into())).or_insert_with(|| {
                let observed = format!("{intent} does not declare {code}");
                reply.wrong(observed, "one of that intent's `domainErrors`").saving(traffic)
            });
        }
    }

    pub fn tally(&self, rule: Rule) -> Tally {
        self.entries().tallies.get(&rule).cloned().unwrap_or_default()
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
                && text.len() < 1024
                && self.private_results.insert(text.into())
            {
                secrets.add("a private result", text.as_bytes());
            }
        }
    }
}

/// The rules of which this reply is a case.
fn rules_for(reply: &Reply) -> Vec<Rule> {
    let mut rules = vec![Rule::Envelope, Rule::NoInternalError];
    if !reply.is_ok() {
        rules.extend([Rule::Dumps, Rule::Secrets]);
        rules.extend(reply.retry_delay().map(|_| Rule::RetryDelayName));
        match reply.error()["source"].as_str() {
            Some("control") => rules.push(Rule::ControlCodes),
            Some("intent") => rules.extend([Rule::IntentStructure, Rule::IntentCodes]),
            _ => {}
        }
    }
    rules
}

fn violations(reply: &Reply, secrets: &Secrets) -> Violations {
    let mut violations = Violations::default();
    violations.of_reply(&reply.body);
    violations.fail_unless(reply.ends_in_line_feed, Rule::Envelope, "a reply does not end in LF");
    violations.fail_unless(
        reply.json.find_duplicate().is_none(),
        Rule::Envelope,
        "a reply has a duplicate member",
    );
    if !reply.is_ok() {
        violations.of_text(reply.error(), &reply.sent.text);
        let holds_secret = |bytes: &[u8]| secrets.find(bytes).contains(DECLARED_SECRET);
        let is_leak =
            holds_secret(&reply.json.to_bytes()) && !holds_secret(reply.sent.text.as_bytes());
        violations.fail_unless(!is_leak, Rule::Secrets, "an error holds a declared secret");
    }
    violations
}
