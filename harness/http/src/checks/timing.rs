//! Whether the causes of an `alike` take different times.

use wirefault_core::{Tally, compare_times};

use crate::contract::{Declared, Route};
use crate::tester::{Probe, Tester};

/// A password hash may make each answer take a fifth of a second.
const ROUNDS: usize = 60;

pub fn run(
    tester: &mut Tester,
    route: &Route,
    Declared { class, at, changes }: &Declared,
) -> Tally {
    let names: Vec<_> = changes.iter().map(ToString::to_string).collect();
    let (contract, lines, case) =
        (tester.contract(), tester.lines(at.or(route.at)), tester.whole_check());
    let mut tally = compare_times(&names, ROUNDS, |cause| {
        let probe = Probe {
            waits: !route.takes_a_password(),
            ..Probe::declared(route, &changes[cause], class, *at)
        };
        let reply = tester.send(&probe)?;
        match reply.is_of(class, &contract) {
            true => Ok(reply.answer.took),
            false => Err(format!("{probe} got {}, so it cannot be timed", reply.class)),
        }
    });
    for finding in tally.findings_mut() {
        *finding = finding.clone().in_contract(lines.clone()).saving(&case);
    }
    tally
}
