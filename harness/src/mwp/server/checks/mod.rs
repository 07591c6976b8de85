//! The suite's checks: what each needs from the server, and how it is run.

mod audit;
mod challenge;
mod collapse;
mod core_list;
mod generated;
mod group_cases;
mod late_faults;
mod logs;
mod metrics;
mod model;
mod optional_list;
mod refusals;
mod silence;
mod timing;
mod tls;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use wirefault_core::check::{Row, Table};
use wirefault_core::{Check, Job, Tally};

use super::case::{Case, Step};
use super::case_runner::CaseRunner;
use super::hook::Operation;
use super::ids;
use super::options::Offer;
use super::target::Server;
use crate::common::vectors::Embedded;
use crate::mwp::faults::{self, Fault};

static CASES: LazyLock<Embedded<Case>> = LazyLock::new(|| Embedded::in_folders(&["errors/mwp"]));

const NO_WORLD: &str = "it needs a world: start the server with `-- COMMAND`, or seed it with `wirefault world` and give --world";

/// A check's cases, in a lane of its own.
struct Work<'a> {
    server: &'a Server,
    job: &'a Job<'a>,
    lane: usize,
    cases: Vec<Case>,
}

impl<'a> Work<'a> {
    /// Runs `body` between the valid request and the audit.
    fn around(&self, body: impl FnOnce(&mut CaseRunner<'a>) -> Tally) -> Tally {
        self.around_in(self.lane, body)
    }

    fn around_in<'b>(&self, lane: usize, body: impl FnOnce(&mut CaseRunner<'b>) -> Tally) -> Tally
    where
        'a: 'b,
    {
        CaseRunner::around(self.server, lane, |runner| {
            runner.job = Some(self.job);
            body(runner)
        })
    }
}

pub(super) struct Entry {
    check: Check,
    /// The faults of the catalogue that are cases of this check, beside those in `vectors/errors/mwp`.
    faults: fn(&Fault) -> bool,
    /// Further cases, which are too many combinations to write out.
    combined: fn() -> Vec<Case>,
    method: fn(Work) -> Tally,
    /// The method may only provoke replies with its cases, and leave their `expect` to other checks.
    may_ignore_expect: bool,
    needs_world: bool,
}

impl Entry {
    fn new(check: Check) -> Self {
        Self {
            check,
            faults: |_| false,
            combined: Vec::new,
            method: each_case,
            may_ignore_expect: false,
            needs_world: true,
        }
    }

    fn with_faults(self, faults: fn(&Fault) -> bool) -> Self {
        Self { faults, ..self }
    }

    fn with_cases(self, combined: fn() -> Vec<Case>) -> Self {
        Self { combined, ..self }
    }

    fn by(self, method: fn(Work) -> Tally) -> Self {
        Self { method, may_ignore_expect: true, ..self }
    }

    /// Like [`by`](Self::by), for a method that grades each case's `expect`.
    fn graded_by(self, method: fn(Work) -> Tally) -> Self {
        Self { method, ..self }
    }

    fn generated_by(self, method: fn(Work) -> Tally) -> Self {
        Self { check: self.check.generated(), method, ..self }
    }

    /// A check that waits long has a lane beyond the first four, where a large world keeps it from
    /// holding up any other. One that sends as a spare Agent has the second lane of that Agent's four.
    fn in_lane(self, lane: usize) -> Self {
        self.in_lanes(lane..lane + 1)
    }

    fn in_lanes(self, lanes: Range<usize>) -> Self {
        Self { check: self.check.in_lanes(lanes), ..self }
    }

    fn before_authentication(self) -> Self {
        Self { needs_world: false, ..self }
    }

    fn built_in_cases(&self) -> Vec<Case> {
        let from_catalogue = faults::catalogue()
            .iter()
            .filter(|fault| fault.live && (self.faults)(fault))
            .map(Case::from_fault);
        from_catalogue.chain(CASES.of(&self.check.id)).chain((self.combined)()).collect()
    }
}

impl Row for Entry {
    fn check(&self) -> &Check {
        &self.check
    }
}

pub(super) static TABLE: LazyLock<Table<Entry>> =
    LazyLock::new(|| Table::new(core_list::entries().into_iter().chain(optional_list::entries())));

pub(super) fn not_offered(server: &Server, check: &Check) -> Option<String> {
    let entry = TABLE.row(check);
    let requires = |profile: &str| server.settings.require.iter().any(|name| name == profile);
    let unless = |is_offered: bool, how: &str| (!is_offered).then(|| how.to_owned());
    let missing = match check.profile.as_str() {
        "tls" => unless(
            server.endpoint.is_secure(),
            "the server was reached by ws://; give a wss:// URL",
        ),
        "work" => unless(
            server.options.offers.contains(&Offer::Work) || requires("work"),
            r#"needs `offers = ["work"]`, or --require work"#,
        ),
        "observability" => unless(
            server.target.process.is_some(),
            "needs a server started with `-- COMMAND`, whose output we see",
        ),
        "metrics" => unless(
            server.options.metrics.is_some(),
            "needs the URL of its Prometheus metrics as `metrics`",
        ),
        "timing" => {
            unless(server.settings.allows("timing") || requires("timing"), "opt-in: --allow timing")
        }
        "core" => None,
        profile => {
            let mut lacks = entry.built_in_cases().into_iter().map(|case| lacks_for(server, &case));
            let audit = (profile == "audit")
                .then(|| Operation::audit_of(None, b"").missing(server))
                .flatten();
            // Pressure can be shown in more than one way, and one is enough.
            audit.or_else(|| {
                if profile == "pressure" {
                    lacks.collect::<Option<Vec<_>>>()?.into_iter().next()
                } else {
                    lacks.find_map(|lack| lack)
                }
            })
        }
    };
    missing.or_else(|| unless(server.has_world || !entry.needs_world, NO_WORLD))
}

fn lacks_for(server: &Server, case: &Case) -> Option<String> {
    if case.steps.iter().any(|step| matches!(step, Step::Send(send) if send.until_refused)) {
        return server
            .options
            .rate_limit
            .as_ref()
            .map_or(Some("needs a declared `rateLimit`".into()), |_| server.forbids("pressure"));
    }
    case.operations().find_map(|operation| operation.missing(server))
}

pub(super) fn run(server: &Server, job: &Job) -> Tally {
    let entry = TABLE.row(job.check);
    let usable = || {
        entry
            .built_in_cases()
            .into_iter()
            .filter(|case| lacks_for(server, case).is_none())
            .collect()
    };
    let lane = job.lanes[0];
    // First, so that a run-wide check sees these replies too.
    let users = if entry.may_ignore_expect { users_own(job) } else { Vec::new() };
    let graded = (!users.is_empty()).then(|| CaseRunner::run_all(server, lane, &users));
    let mut tally = (entry.method)(Work { server, job, lane, cases: job.cases(usable) });
    tally.merge_problems(graded.unwrap_or_default());
    tally
}

/// The user's cases that no other check grades. A saved failure is often a copy of a built-in case,
/// whose wrong answer must not fail a check that is about something else.
fn users_own(job: &Job) -> Vec<Case> {
    fn steps_of(case: &Case) -> String {
        serde_json::json!(case.steps).to_string()
    }
    static BUILT_IN: LazyLock<HashSet<String>> = LazyLock::new(|| {
        TABLE.rows().iter().flat_map(Entry::built_in_cases).map(|case| steps_of(&case)).collect()
    });
    let mut cases = job.cases(Vec::new);
    cases.retain(|case| !BUILT_IN.contains(&steps_of(case)));
    cases
}

fn each_case(work: Work) -> Tally {
    work.around(|runner| runner.run_each(&work.cases))
}

/// Its own cases make sure that it has seen something; their codes are other checks' business.
fn run_wide(work: Work) -> Tally {
    let (server, id) = (work.server, &work.job.check.id);
    let own = if server.has_world { each_case(work) } else { Tally::unproven(NO_WORLD) };
    let mut tally = server.run_wide.tally(id);
    // What it saw elsewhere is enough, unless its own cases were all there was.
    if tally.cases == 0 || !server.has_world || own.cases == 0 {
        tally.unproven = own.unproven;
    }
    tally
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::vectors;
    use crate::mwp::server::case;

    #[test]
    fn every_embedded_file_would_pass_as_a_users_own() {
        for check in CASES.checks() {
            assert!(TABLE.find(check).is_some(), "{check}");
        }
        for file in vectors::embedded_files("errors/mwp") {
            assert_eq!(
                case::check_file(file.contents_utf8().unwrap()),
                Ok(()),
                "{}",
                file.path().display()
            );
        }
    }

    #[test]
    fn every_combined_case_would_pass_as_a_saved_failure() {
        for entry in TABLE.rows() {
            let cases = (entry.combined)();
            let file =
                serde_json::json!({"format": 1, "suite": "mwp", "check": "", "cases": cases});
            assert_eq!(case::check_file(&file.to_string()), Ok(()), "{}", entry.check.id);
        }
    }

    /// The members that a client's frames may leave out, each with its definition.
    fn optional_members() -> Vec<(String, String)> {
        let schema: serde_json::Value =
            serde_json::from_str(include_str!("../../../../../schemas/mwp-wire.schema.json"))
                .unwrap();
        let definitions = "hello-client-init hello-client-response subscribe-frame subscription attention \
            ack-frame acknowledgement ping-frame presence-record capacity availability capability \
            command-frame command signature extension";
        let of = |name: &str| {
            let definition = &schema["$defs"][name];
            let required = definition["required"].as_array().cloned().unwrap_or_default();
            let members = definition["properties"].as_object().unwrap().keys();
            let optional = members.filter(|member| !required.contains(&member.as_str().into()));
            optional.map(|member| (name.to_owned(), member.clone())).collect::<Vec<_>>()
        };
        definitions.split_whitespace().flat_map(of).collect()
    }

    #[test]
    fn every_optional_member_of_every_frame_is_sent_where_it_must_be_accepted() {
        let cases = serde_json::json!(CASES.of("mwp/accept/optional")).to_string();
        let always_sent = ["groupId", "sessionEpoch", "membershipEpoch"];
        for (definition, member) in optional_members() {
            let spellings = [format!("/{member}\""), format!("{member}\\\":")];
            let is_sent = spellings.iter().any(|spelling| cases.contains(spelling));
            assert!(is_sent || always_sent.contains(&member.as_str()), "{definition}/{member}");
        }
    }

    #[test]
    fn every_live_fault_is_classified_by_one_check() {
        let classifying = || {
            TABLE.rows().iter().filter(|entry| {
                entry.check.id.contains("/classify/") || entry.check.id.contains("/accept/")
            })
        };
        for fault in faults::catalogue().iter().filter(|fault| fault.live) {
            assert_eq!(
                classifying().filter(|entry| (entry.faults)(fault)).count(),
                1,
                "{}",
                fault.name
            );
        }
        assert!(classifying().map(|entry| entry.built_in_cases().len()).sum::<usize>() >= 200);
    }
}
