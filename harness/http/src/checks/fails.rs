//! `fails`: a change gets its class every time.

use wirefault_core::{Finding, Tally};

use super::Outcome;
use crate::contract::{Class, Declared, Route};
use crate::tester::{Probe, Reply, Tester};

const REPEATS: usize = 6;
/// Fewer than lock an account.
const REPEATS_OF_A_PASSWORD: usize = 2;

pub fn run(tester: &mut Tester, route: &Route, declared: &Declared) -> Result<Outcome, String> {
    let (contract, mut outcome) = (tester.contract(), Outcome::default());
    let takes_a_password = route.takes_a_password();
    for change in &declared.changes {
        let probe = Probe::declared(route, change, &declared.class, declared.at);
        for repeat in 0..if takes_a_password { REPEATS_OF_A_PASSWORD } else { REPEATS } {
            let reply =
                if repeat == 0 { tester.send_watched(&probe) } else { tester.send(&probe) }?;
            if !reply.is_of(&declared.class, &contract) {
                outcome.merge(wrong_class(tester, &probe, &reply, &declared.class, None));
                break;
            }
            outcome.tally.merge(Tally::answered(&reply.class));
        }
        if takes_a_password {
            // A login that works resets the count of failed ones.
            tester.confirm(route)?;
        }
    }
    Ok(outcome)
}

pub(super) fn wrong_class(
    tester: &Tester,
    probe: &Probe,
    reply: &Reply,
    class: &Class,
    fix: Option<&str>,
) -> Outcome {
    let summary = format!("It got {}, where the contract says {class}.", reply.class);
    let finding = Finding::new(probe.change.to_string(), summary, &reply.class);
    let finding = tester.with_evidence(finding, probe, reply, &class.to_string());
    let finding = fix.into_iter().fold(finding, Finding::with_fix);
    let is_locked = probe.route.takes_a_password() && reply.answer.status == 423;
    match tester.is_spent(probe.route, reply) {
        Some(reason) => Tally::unproven(reason).into(),
        None if is_locked => {
            Tally::unproven(format!("{probe} meets a lockout; relax it for the test")).into()
        }
        None if reply.answer.is_success() => Tally::of(Some(finding)).into(),
        None => Outcome { if_it_works: vec![finding], ..Outcome::default() },
    }
}
