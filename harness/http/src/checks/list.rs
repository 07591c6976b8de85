//! The checks that a contract asks for, and the order in which their requests are sent.

use wirefault_core::Check;

use super::idempotency::Trial;
use crate::contract::{Class, Contract, Route};
use crate::profiles::{TIMING, WRITES};
use crate::rules::Rule;

/// A check that sends requests of its own. A number is an index into the route's `fails` or `alike`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Fails(usize),
    Alike(usize),
    Timing(usize),
    Idempotency(Trial),
    StillWorks,
    RateLimit,
    Generated,
    GeneratedLogins,
}

/// One stretch of a check's requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// All that its kind sends.
    Whole,
    /// Of `StillWorks`, which a route with a password takes in two stretches.
    SpoiledRequests,
    SpoiledValues,
    /// Of `StillWorks`, for the checks of all routes. `StillWorks` need not wait for them.
    WrongTokens,
    BasicLogins,
    WrongPasswords,
    /// The working request of a DELETE, which all its checks wait for.
    Delete,
}

pub struct Planned {
    pub check: Check,
    pub id: String,
    pub kind: Kind,
    /// An index into the contract's routes.
    pub route: Option<usize>,
}

#[derive(Debug, Clone, Copy)]
pub struct Step {
    /// An index into [`Schedule::checks`].
    pub check: usize,
    pub work: Work,
}

impl Step {
    pub fn counts_for_its_check(self) -> bool {
        !matches!(self.work, Work::WrongTokens | Work::BasicLogins | Work::WrongPasswords)
    }
}

pub struct Schedule {
    pub checks: Vec<Planned>,
    pub steps: Vec<Step>,
}

/// What can spoil a fixture or bar a client comes after all that needs them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Declared,
    Derived,
    DeclaredWithRateLimit,
    DerivedWithRateLimit,
    Generated,
    WrongTokens,
    RateLimits,
    Deletes,
    BasicLogins,
    PasswordFails,
    PasswordAlike,
    PasswordRest,
    PasswordGenerated,
    WrongPasswords,
    PasswordRateLimits,
}

const TRIALS: [Trial; 5] =
    [Trial::Replay, Trial::Race, Trial::ChangedBody, Trial::OtherUser, Trial::AfterRefusal];

impl Schedule {
    pub fn of(contract: &Contract) -> Self {
        let (mut checks, mut steps) = (Vec::new(), Vec::new());
        let mut add = |kind: Kind, route: Option<usize>, phases: Vec<(Phase, Work)>| {
            steps.extend(
                phases.into_iter().map(|(phase, work)| (phase, Step { check: checks.len(), work })),
            );
            let (id, check) = kind.check(route.map(|index| &contract.routes[index]));
            checks.push(Planned { check, id, kind, route });
        };
        for (index, route) in contract.routes.iter().enumerate() {
            let alike = 0..route.alike.len();
            let trials = route.idempotency.iter().flat_map(|rule| {
                TRIALS
                    .into_iter()
                    .filter(|trial| *trial != Trial::ChangedBody || rule.changed.is_some())
            });
            let kinds = ((0..route.fails.len()).map(Kind::Fails))
                .chain(alike.clone().map(Kind::Alike))
                .chain(alike.map(Kind::Timing))
                .chain(trials.map(Kind::Idempotency))
                .chain([Kind::StillWorks])
                .chain(route.rate_limit.map(|_| Kind::RateLimit));
            kinds.for_each(|kind| add(kind, Some(index), kind.phases(route)));
        }
        add(Kind::Generated, None, vec![(Phase::Generated, Work::Whole)]);
        if contract.routes.iter().any(Route::takes_a_password) {
            add(Kind::GeneratedLogins, None, vec![(Phase::PasswordGenerated, Work::Whole)]);
        }
        steps.sort_by_key(|(phase, _)| *phase);
        Self { checks, steps: steps.into_iter().map(|(_, step)| step).collect() }
    }

    /// For each check, the index of the step that ends it.
    pub fn last_steps(&self) -> Vec<usize> {
        let mut last = vec![0; self.checks.len()];
        let own = self.steps.iter().enumerate().filter(|(_, step)| step.counts_for_its_check());
        own.for_each(|(index, step)| last[step.check] = index);
        last
    }
}

/// In the order in which they end, which is the order in which the runner asks for them.
pub fn checks(contract: &Contract) -> Vec<Check> {
    let schedule = Schedule::of(contract);
    let mut own: Vec<_> = schedule.last_steps().into_iter().zip(schedule.checks).collect();
    own.sort_by_key(|(last, _)| *last);
    let rules = Rule::ALL.into_iter().filter(|rule| rule.applies_to(contract)).map(Rule::check);
    own.into_iter().map(|(_, planned)| planned.check).chain(rules).collect()
}

/// With `CLASS` and `ROUTE` in their IDs.
pub fn all_kinds() -> Vec<Check> {
    let kinds = [Kind::Fails(0), Kind::Alike(0), Kind::Timing(0)]
        .into_iter()
        .chain(TRIALS.map(Kind::Idempotency));
    let kinds =
        kinds.chain([Kind::StillWorks, Kind::RateLimit, Kind::Generated, Kind::GeneratedLogins]);
    kinds.map(|kind| kind.check(None).1).chain(Rule::ALL.map(Rule::check)).collect()
}

impl Kind {
    fn phases(self, route: &Route) -> Vec<(Phase, Work)> {
        let has_password = route.takes_a_password();
        let (declared, derived) = match route.rate_limit {
            Some(_) => (Phase::DeclaredWithRateLimit, Phase::DerivedWithRateLimit),
            None => (Phase::Declared, Phase::Derived),
        };
        let whole = |usual, with_password| {
            vec![(if has_password { with_password } else { usual }, Work::Whole)]
        };
        let mut phases = match self {
            // The fixture of a DELETE is gone by the time of the passwords.
            Self::Fails(_) | Self::Alike(_) | Self::Timing(_) if route.method == "DELETE" => {
                whole(declared, Phase::RateLimits)
            }
            Self::Fails(_) => whole(declared, Phase::PasswordFails),
            Self::Alike(_) => whole(declared, Phase::PasswordAlike),
            Self::Timing(_) => whole(declared, Phase::PasswordRest),
            Self::RateLimit if route.method == "DELETE" => {
                whole(Phase::RateLimits, Phase::RateLimits)
            }
            Self::RateLimit => whole(Phase::RateLimits, Phase::PasswordRateLimits),
            Self::StillWorks => vec![
                (derived, Work::SpoiledRequests),
                (
                    if has_password && route.method != "DELETE" {
                        Phase::PasswordRest
                    } else {
                        derived
                    },
                    Work::SpoiledValues,
                ),
                (Phase::WrongTokens, Work::WrongTokens),
                (Phase::BasicLogins, Work::BasicLogins),
                (Phase::WrongPasswords, Work::WrongPasswords),
            ],
            _ => whole(declared, declared),
        };
        phases.extend((route.method == "DELETE").then_some((Phase::Deletes, Work::Delete)));
        phases
    }

    /// With its ID. Without a route, placeholders stand in that.
    fn check(self, route: Option<&Route>) -> (String, Check) {
        let declared = |is_alike: bool, index: usize| {
            let of =
                route.map(|route| &if is_alike { &route.alike } else { &route.fails }[index].class);
            of.map_or("CLASS".into(), id_of)
        };
        let (topic, rule, fix) = match self {
            Self::Fails(index) => (
                format!("fails/{}", declared(false, index)),
                "Each change under `fails` gets its class every time.",
                "Answer this mistake with the declared code or status, or correct the contract.",
            ),
            Self::Alike(index) => (
                format!("alike/{}", declared(true, index)),
                "Each change under `alike` gets its class, and a caller cannot tell them apart.",
                "Answer all of these causes from one place, with the same text and headers. Keep the reason in your log.",
            ),
            Self::Timing(index) => (
                format!("timing/{}", declared(true, index)),
                "The changes under `alike` take the same time.",
                "Do the same work for each cause, such as checking a password against a dummy hash.",
            ),
            Self::Idempotency(Trial::Replay) => (
                "idempotency/replay".into(),
                "A request that is sent again with its key has no second effect.",
                "Store the key with the effect, in one transaction, and answer a known key from there.",
            ),
            Self::Idempotency(Trial::Race) => (
                "idempotency/race".into(),
                "Requests that arrive at once with one key have one effect.",
                "Claim the key before the work, with a unique constraint or a lock. Let the others wait, or answer 409.",
            ),
            Self::Idempotency(Trial::ChangedBody) => (
                "idempotency/changed-body".into(),
                "A known key with another body has no second effect, and does not get the first answer.",
                "Store a hash of the body with the key, and answer 422 if it differs.",
            ),
            Self::Idempotency(Trial::OtherUser) => (
                "idempotency/other-user".into(),
                "One user's key never gets another user that answer.",
                "Look keys up by the user and the key together.",
            ),
            Self::Idempotency(Trial::AfterRefusal) => (
                "idempotency/after-refusal".into(),
                "A refusal does not leave its key in progress, and retries after it have one effect at most.",
                "Release the key, or store the refusal under it, on every path out of the handler.",
            ),
            Self::StillWorks => (
                "still-works".into(),
                "The route's request works before and after malformed bodies, wrong types, a wrong method and no credentials. The checks of all routes judge those answers.",
                "Let a bad request leave nothing behind: no open transaction, held lock or stored value that cannot be read.",
            ),
            Self::RateLimit => (
                "rate-limit".into(),
                "About `rate_limit` calls reach 429, and a call after its Retry-After is served.",
                "Send Retry-After with every 429, as the time until the next call is served, rounded up.",
            ),
            Self::Generated | Self::GeneratedLogins => (
                if self == Self::Generated { "generated/values" } else { "generated/logins" }
                    .into(),
                "Generated text and numbers break no rule for all routes in a way that no other request has shown.",
                "Validate the value's length, range and characters before using it, and answer with a listed 4xx.",
            ),
        };
        let is_generated = matches!(self, Self::Generated | Self::GeneratedLogins);
        let id = match route {
            _ if is_generated => format!("http/{topic}"),
            _ => format!("http/{topic}/{}", route.map_or("ROUTE".into(), Route::id)),
        };
        let writes = route.is_some_and(Route::needs_writes);
        let check = match self {
            Self::Timing(_) => Check::should(&id, &["advice"], rule, fix).in_profile(TIMING),
            _ => Check::must(&id, &["contract"], rule, fix),
        };
        let check = match self {
            Self::Timing(_) => check,
            Self::Generated => check.generated().unless_ruled_out().with_any_filter(),
            Self::GeneratedLogins => {
                check.generated().unless_ruled_out().with_any_filter().in_profile(WRITES)
            }
            Self::Idempotency(Trial::OtherUser | Trial::AfterRefusal) => {
                check.unless_ruled_out().in_profile(WRITES)
            }
            Self::Idempotency(_) => check.in_profile(WRITES),
            _ if writes => check.in_profile(WRITES),
            _ => check,
        };
        (id, check)
    }
}

/// A code may be any text, such as a URI. An ID holds nothing that a shell or a filter would read.
fn id_of(class: &Class) -> String {
    class.to_string().replace(|c: char| !c.is_alphanumeric() && !"_-.:".contains(c), "-")
}
