//! No success without the right credentials, and no hint at which users exist.

use wirefault_core::Tally;

use super::alike::{Comparison, ROUNDS, ROUNDS_WITH_A_PASSWORD};
use super::{derived, likeness};
use crate::compose::UNKNOWN_USER;
use crate::contract::change::{Change, Fault};
use crate::contract::{Route, Scheme};
use crate::rules::{self, Judged, Rule, broken};
use crate::tester::{Probe, Reply, Tester};

/// Does nothing unless the probe lacks or spoils its credentials.
pub(super) fn judge(tester: &mut Tester, probe: &Probe, reply: &Reply) {
    let contract = tester.contract();
    let (Some(fault), Some(user)) = (probe.change.fault, contract.sender(probe.route)) else {
        return;
    };
    let rule = match fault {
        Fault::NoCredentials => Rule::MissingCredentials,
        _ if fault.spoils_credentials() => Rule::WrongCredentials,
        _ => return,
    };
    let mut judged = Judged::default();
    let summary = format!("A request with {} succeeds.", fault.name());
    let name = if rule == Rule::MissingCredentials {
        "success without credentials"
    } else {
        "success with wrong credentials"
    };
    judged.add(rule, reply.answer.is_success().then(|| broken(name, summary)));
    if reply.works() && tester.redirects_as_usual(probe.route, reply) {
        let reason =
            format!("{} redirects to one place with and without its credentials", probe.route.key);
        tester.remark(rule, Tally::unproven(reason));
    }
    let is_of_token =
        matches!(fault, Fault::NoCredentials | Fault::WrongCredentials) && user.has(Scheme::Bearer);
    let is_refused =
        matches!(reply.answer.status, 302 | 303 | 400..=404) && !reply.answer.asks_to_wait();
    if contract.has_bearer_pack && is_of_token && is_refused {
        rules::bearer_on_refusal(&reply.answer, fault == Fault::WrongCredentials, &mut judged);
    }
    tester.record(judged, probe, reply);
}

/// Wrong tokens, keys or passwords.
pub fn send_wrong(tester: &mut Tester, route: &Route) {
    for fault in [Fault::WrongCredentials, Fault::MalformedCredentials, Fault::NonAsciiCredentials]
    {
        match derived::send(tester, route, Change::of(fault)) {
            Err(reason) if !tester.is_reported(&reason) => {
                tester.remark(Rule::WrongCredentials, Tally::unproven(reason))
            }
            _ => {}
        }
    }
}

/// Compares an unknown user with a wrong password. The first route gets enough rounds for a lockout.
pub fn compare_basic(tester: &mut Tester, route: &Route, is_first: bool) {
    let Some(name) = tester.api.composer().basic_name().map(String::from) else { return };
    let probe = |fault: Fault| Probe {
        needs_its_check: true,
        ..Probe::new(route, Change::of(fault), fault.name())
    };
    let probes = [Fault::WrongCredentials, Fault::UnknownUser].map(probe);
    let echoes = [&name, UNKNOWN_USER].map(likeness::spellings);
    let mut comparison = Comparison::new(probes.to_vec(), echoes.into(), None);
    if let Err(reason) =
        comparison.sample(tester, if is_first { ROUNDS_WITH_A_PASSWORD } else { ROUNDS })
    {
        return tester.remark(Rule::BasicLogin, Tally::unproven(reason));
    }
    for (probe, reply) in comparison.first_replies() {
        judge(tester, probe, reply);
    }
    let mut outcome = comparison.outcome(tester);
    outcome.settle(Ok(()));
    let findings = std::mem::take(outcome.tally.findings_mut());
    // By a later route, the account may be locked, and for every name alike.
    if is_first {
        tester.remark(Rule::BasicLogin, outcome.tally);
    }
    tester.keep(Rule::BasicLogin, findings.into_iter().map(|finding| finding.at(&route.key)));
}
