//! Generated values in the places of the working ones. Failures shrink to their cause.
//!
//! A value keeps its type, so that it gets past validation. Other types are among the derived changes.

use wirefault_core::{EachInTurn, Job, Tally, generate_by_cause};

use crate::contract::Route;
use crate::contract::change::{Change, Place};
use crate::tester::{Probe, Tester};
use crate::values::{self, CASES_FOR_A_PLACE, MOST_PLACES};

/// A change that a DELETE accepts would use up its fixture, or that of another route.
pub fn run(tester: &mut Tester, job: &Job, routes: &[&Route]) -> Tally {
    let (mut places, mut strategies) = (Vec::<(&Route, Place)>::new(), Vec::new());
    for &route in routes.iter().filter(|route| route.method != "DELETE") {
        let mut own = Vec::new();
        for (place, value) in route.working.places().into_iter().take(MOST_PLACES) {
            own.extend(values::generated(places.len(), place.part, value));
            places.push((route, place));
        }
        // Each window of a rate limit costs a wait.
        let calls = route.rate_limit.map_or(usize::MAX, |(limit, _)| 2 * limit as usize);
        let turns = CASES_FOR_A_PLACE.min(calls.div_ceil(own.len().max(1)));
        strategies.extend(own.into_iter().flat_map(|values| std::iter::repeat_n(values, turns)));
    }
    if strategies.is_empty() {
        return Tally::ruled_out("no route was tested that has a value to change");
    }
    let cases = strategies.len() as u64;
    let tally = generate_by_cause(job, cases, &EachInTurn::new(strategies), |case| {
        let (route, place) = &places[case.place];
        let tally = send(tester, route, Change::setting(place.clone(), case.value.clone()));
        tester.gone.is_none().then_some(tally)
    });
    // This puts back what a PUT has changed.
    for route in routes.iter().filter(|route| matches!(route.method, "PUT" | "PATCH")) {
        let _ = tester.confirm(route);
    }
    tally
}

/// Its findings are those that no earlier request has shown.
pub fn send(tester: &mut Tester, route: &Route, change: Change) -> Tally {
    let waits = !route.takes_a_password() || route.rate_limit.is_some();
    let probe = Probe {
        waits,
        varied: tester.varied_places(route),
        ..Probe::new(route, change, "a generated value")
    };
    tester.diverted = Some(Vec::new());
    let outcome =
        if route.only_reads() { tester.send(&probe) } else { tester.send_watched(&probe) };
    let findings = tester.diverted.take().unwrap_or_default();
    let mut tally = match outcome {
        Ok(reply) => Tally::answered(&reply.class),
        Err(reason) if tester.is_reported(&reason) => Tally::of(None),
        Err(reason) => Tally::unproven(reason),
    };
    findings.into_iter().for_each(|finding| tally.add(finding));
    tally
}
