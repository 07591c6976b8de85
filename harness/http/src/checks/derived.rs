//! The changes that need no line in the contract.
//!
//! Whether one should have been refused, or with which 4xx, is never judged: only the API's author
//! knows. Their answers are held to the rules for all routes.

use serde_json::json;
use wirefault_core::{Finding, Tally};

use super::credentials;
use crate::compose::NO_SUCH_THING;
use crate::contract::change::{Change, Fault, Part, Place, as_text};
use crate::contract::{Class, Contract, Declared, Route};
use crate::rules::{self, Judged, Rule, broken};
use crate::tester::{Probe, Reply, Tester};
use crate::values::{MOST_PLACES, other_types};

/// How often a new kind of refusal is sent again.
const REPEATS: usize = 3;

/// Changes to a body as a whole, to credentials and to the method. None guesses a password.
pub fn spoil_request(tester: &mut Tester, route: &Route) -> Tally {
    let contract = tester.contract();
    let mut changes =
        Vec::from_iter(contract.sender(route).map(|_| Change::of(Fault::NoCredentials)));
    changes.extend(of_body(route));
    let mut tally = send_all(tester, route, changes);
    if tester.api.may_write {
        tally.merge(wrong_method(tester, &contract, route));
    }
    tally
}

/// Each value missing, and of each other type. Then the declared changes once more, now that their
/// other values are varied.
pub fn spoil_values(tester: &mut Tester, route: &Route) -> Tally {
    let is_varied = !tester.varied_places(route).is_empty();
    let is_refused = |declared: &&Declared| {
        let statuses = match &declared.class {
            Class::Status(status) => vec![*status],
            Class::Code(code) => tester.api.contract.envelope.statuses_of(code),
        };
        !statuses.is_empty()
            && statuses.iter().all(|status| (400..500).contains(status) && *status != 429)
            || tester.api.contract.envelope.codes.is_none()
                && matches!(declared.class, Class::Code(_))
    };
    let declared = route
        .declared()
        .filter(|_| is_varied)
        .filter(is_refused)
        .flat_map(|declared| declared.changes.clone());
    let changes = declared.chain(of_values(route)).collect();
    send_all(tester, route, changes)
}

fn send_all(tester: &mut Tester, route: &Route, changes: Vec<Change>) -> Tally {
    let outcomes = changes.into_iter().map(|change| match send(tester, route, change) {
        Err(reason) if !tester.is_reported(&reason) => Tally::unproven(reason),
        _ => Tally::of(None),
    });
    outcomes.collect()
}

/// Sends one change, with all that is asked of its answer.
pub fn send(tester: &mut Tester, route: &Route, change: Change) -> Result<Reply, String> {
    // A lockout is as good an answer as any, and a repeat would bring it sooner.
    let may_lock = route.takes_a_password() && change.fault.is_none() && !is_of_media_type(&change)
        || change.fault.is_some_and(Fault::spoils_credentials);
    let is_basic = change.fault.is_some_and(Fault::spoils_credentials) && tester.has_basic_login();
    let waits = !may_lock || route.rate_limit.is_some() && !is_basic;
    let varied = tester.varied_places(route);
    let probe = Probe { waits, varied, ..Probe::new(route, change.clone(), kind_of(&change)) };
    let reply = if is_basic { tester.send(&probe) } else { tester.send_watched(&probe) }?;
    credentials::judge(tester, &probe, &reply);
    let is_repeatable = reply.answer.is_refusal() && !may_lock && !route.takes_a_password();
    if is_repeatable && tester.repeated.insert((route.key.clone(), probe.kind, reply.class.clone()))
    {
        repeat(tester, &probe, &reply)?;
    }
    Ok(reply)
}

fn repeat(tester: &mut Tester, probe: &Probe, first: &Reply) -> Result<(), String> {
    // Each repeat may cost a wait.
    for _ in 0..if probe.route.rate_limit.is_some() { 1 } else { REPEATS } {
        let again = tester.send(probe)?;
        let finding = (again.class != first.class).then(|| {
            let summary = format!("The same request got {} and then {}.", first.class, again.class);
            let row = |name: &str, cell: fn(&Reply) -> String| {
                vec![name.into(), cell(first), cell(&again)]
            };
            let heading = ["", "first", "again"].map(String::from).to_vec();
            let table = vec![
                heading,
                row("class", |one| one.class.clone()),
                row("body", |one| one.answer.text()),
            ];
            broken(format!("two classes for {}", probe.kind), summary).with_table(table)
        });
        tester.record(Judged(vec![(Rule::Stable, finding.into_iter().collect())]), probe, &again);
    }
    Ok(())
}

fn is_of_media_type(change: &Change) -> bool {
    let mut places = change.set.iter().map(|edit| &edit.place).chain(&change.without);
    places.any(|place| *place == Place::of(Part::Headers, "content-type"))
}

pub(super) fn kind_of(change: &Change) -> &'static str {
    match (change.fault, change.set.first().map(|edit| &edit.place)) {
        (Some(fault), _) if fault.spoils_body() => "a malformed or extreme body",
        (Some(fault), _) if fault.spoils_credentials() => Fault::WrongCredentials.name(),
        (Some(fault), _) => fault.name(),
        _ if is_of_media_type(change) => "a wrong media type",
        (_, Some(place)) if *place == Place::whole_body() => "a body of another type",
        (_, Some(Place { part: Part::Path, .. })) => "a path slot of another type",
        (_, Some(Place { part: Part::Json, .. })) => "a member of another type",
        (_, Some(_)) => "a parameter of another type",
        (_, None) if change.without.is_empty() => "a request",
        (_, None) => "a missing value",
    }
}

/// A change that a DELETE accepts would use up its fixture, so it gets none to its body.
fn of_body(route: &Route) -> Vec<Change> {
    use Fault::*;
    let json = route.working.part(Part::Json);
    let faults: &[Fault] = match (json, route.working.part(Part::Form)) {
        _ if route.method == "DELETE" => return Vec::new(),
        (Some(_), _) => &[
            MalformedJson,
            EmptyBody,
            NotUtf8,
            BinaryBody,
            LoneSurrogate,
            DeepJson,
            NotANumber,
            HugeNumber,
            LongNumber,
        ],
        (_, Some(_)) => &[EmptyBody, NotUtf8, BinaryBody],
        _ => return Vec::new(),
    };
    let media_type = Place::of(Part::Headers, "content-type");
    let other_type =
        if json.is_some() { "application/x-www-form-urlencoded" } else { "application/json" };
    let media_types =
        ["text/plain", other_type].map(|name| Change::setting(media_type.clone(), name.into()));
    let bodies = json
        .into_iter()
        .flat_map(other_types)
        .map(|body| Change::setting(Place::whole_body(), body));
    let faults = faults.iter().map(|fault| Change::of(*fault));
    faults.chain(media_types).chain([Change::removing(media_type.clone())]).chain(bodies).collect()
}

fn of_values(route: &Route) -> Vec<Change> {
    if route.method == "DELETE" {
        // With any other slot or value changed, the path may still name the fixture.
        let last = route.slots.last().map(|slot| Place::of(Part::Path, slot));
        return last
            .map(|place| Change::setting(place, NO_SUCH_THING.into()))
            .into_iter()
            .collect();
    }
    let mut changes = Vec::new();
    for (place, value) in route.working.places().into_iter().take(MOST_PLACES) {
        let is_number = as_text(value).parse::<f64>().is_ok();
        let other = if is_number { json!("seven") } else { json!(7) };
        let others = match place.part {
            Part::Headers => continue,
            Part::Path => vec![other],
            Part::Query | Part::Form => vec![other, json!(""), json!([as_text(value), "7"])],
            Part::Json => other_types(value).collect(),
        };
        changes.extend((place.part != Part::Path).then(|| Change::removing(place.clone())));
        changes.extend(others.into_iter().map(|other| Change::setting(place.clone(), other)));
    }
    changes
}

/// Never DELETE, nor one that the contract declares for the path. PATCH comes first: if the path
/// has it after all, then without a body it changes the least.
fn wrong_method(tester: &mut Tester, contract: &Contract, route: &Route) -> Tally {
    let neighbours: Vec<_> =
        contract.routes.iter().filter(|other| other.may_share_a_path_with(route)).collect();
    let is_undeclared =
        |fault: &Fault| neighbours.iter().all(|other| Some(other.method) != fault.method());
    for fault in [Fault::Patch, Fault::Post, Fault::Put].into_iter().filter(is_undeclared).take(2) {
        match send(tester, route, Change::of(fault)) {
            Ok(reply) if matches!(reply.answer.status, 404 | 405 | 501) => {
                let probe = Probe::new(route, Change::of(fault), fault.name());
                let finding = omitted_method(&reply, route).filter(|_| tester.has_worked(route));
                finding.into_iter().for_each(|one| {
                    tester.record(Judged(vec![(Rule::Allow, vec![one])]), &probe, &reply)
                });
                return Tally::of(None);
            }
            Err(reason) if !tester.is_reported(&reason) => return Tally::unproven(reason),
            _ => {}
        }
    }
    Tally::default()
}

/// Only a warning, as the methods of a path may change from one request to the next (RFC 9110 section 10.2.1).
fn omitted_method(reply: &Reply, route: &Route) -> Option<Finding> {
    let allowed = rules::allowed_methods(&reply.answer).filter(|_| reply.answer.status == 405)?;
    let is_listed = |method: &str| allowed.iter().any(|own| own == method);
    let is_omitted = !(is_listed(route.method)
        || route.method == "OPTIONS"
        || route.method == "HEAD" && is_listed("GET"));
    let summary = format!("Allow leaves out {}, which works on that path.", route.method);
    is_omitted.then(|| broken("an incomplete Allow", summary).warning())
}

/// The verdict of a route's own check: its request works as it did before.
pub fn still_works(tester: &mut Tester, route: &Route) -> Result<Tally, String> {
    if route.method == "DELETE" || !tester.has_worked(route) {
        return Ok(Tally::default());
    }
    let probe = Probe { waits: !route.takes_a_password(), ..Probe::working(route) };
    let reply = tester.send(&probe)?;
    let finding = (reply.answer.status >= 500).then(|| {
        let summary =
            format!("It worked before the derived changes, and now gets {}.", reply.class);
        tester.with_evidence(
            Finding::new("the working request", summary, &reply.class),
            &probe,
            &reply,
            "a success",
        )
    });
    Ok(Tally::of(finding))
}
