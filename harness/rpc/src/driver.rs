//! Takes the server through its revisions, and hands the runner what each check has seen.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use wirefault_core::contract::{Broken, Driver, Facts, Launcher, StartError, Step};
use wirefault_core::{Check, Job, Tally};

use crate::checks::calls::{Caller, Kind, generated_check};
use crate::checks::{Probe, malformed, mcp, requests, streamable_http};
use crate::contract::{Call, Case, Change, Contract};
use crate::protocol::{JULY_2026, Protocol, REVISIONS, Revision};
use crate::rules::Rule;
use crate::session::{NotOpened, Session};
use crate::target::Target;

const OF_BOTH: [(Rule, Probe); 2] =
    [(Rule::Id, requests::ids), (Rule::UnknownMethod, requests::unknown_method)];
const OF_MCP: [(Rule, Probe); 8] = [
    (Rule::UnknownTool, mcp::unknown_tool),
    (Rule::AbsentResource, mcp::absent_resource),
    (Rule::UnknownPrompt, mcp::unknown_prompt),
    (Rule::BadCursor, mcp::bad_cursor),
    (Rule::BadLevel, mcp::bad_level),
    (Rule::RequiredMeta, mcp::required_meta),
    (Rule::UnknownVersion, mcp::unknown_version),
    (Rule::Cancellation, mcp::cancellation),
];
const OF_STREAMABLE_HTTP: [(Rule, Probe); 8] = [
    (Rule::HttpNotification, streamable_http::notification),
    (Rule::HttpOrigin, streamable_http::origin),
    (Rule::HttpVersion, streamable_http::version_header),
    (Rule::HttpUnknownMethod, streamable_http::unknown_method),
    (Rule::HttpHeaders, streamable_http::mirrored_headers),
    (Rule::HttpToken, streamable_http::token),
    (Rule::HttpGet, streamable_http::get),
    (Rule::HttpSession, streamable_http::session_id),
];

pub struct RpcDriver {
    progress: Mutex<Progress>,
    target: Arc<Target>,
    contract: Arc<Contract>,
    /// The IDs of the checks whose requests are sent.
    wanted: BTreeSet<String>,
    /// The changes of saved failures and of the user's vectors: the check, the call and the change.
    changes: Vec<(String, String, Change)>,
}

#[derive(Default)]
struct Progress {
    /// The session that showed the server to be up.
    first: Option<Session>,
    is_done: bool,
    /// Those that the server has agreed to, in the order of their sessions. `None` is plain JSON-RPC.
    revisions: Vec<Option<Revision>>,
    /// Of the checks of real calls, by ID.
    tallies: HashMap<String, Tally>,
    problems: Vec<String>,
}

/// The checks of a contract's calls, each with its call.
pub fn checks_of_calls(
    contract: &Contract,
    protocol: Protocol,
) -> impl Iterator<Item = (Check, &Call, Kind)> {
    contract.calls.iter().flat_map(move |call| {
        Kind::all_of(call).map(move |kind| (kind.check(protocol, Some(call)), call, kind))
    })
}

impl RpcDriver {
    pub fn start(
        protocol: Protocol,
        contract: &Arc<Contract>,
        mut launcher: Launcher,
    ) -> Result<Self, StartError> {
        let target = Arc::new(Target::start(protocol, contract, &mut launcher)?);
        let rules =
            || Rule::all(protocol).filter(|rule| !rule.judges_all()).map(|rule| rule.id(protocol));
        let senders = || {
            rules()
                .chain(checks_of_calls(contract, protocol).map(|(check, ..)| check.id().to_owned()))
        };
        let mut wanted: BTreeSet<_> = senders().filter(|id| launcher.is_selected(id)).collect();
        let mut changes = Vec::new();
        // A filter that picks only checks of all responses leaves them nothing to judge, unless all is sent.
        if wanted.is_empty() && !launcher.is_replay() {
            wanted.extend(senders());
        }
        for (id, case) in launcher.cases() {
            match case {
                Case::Check { check } => drop(wanted.insert(check)),
                Case::Change { call, change } => changes.push((id, call, change)),
            }
        }
        let driver = Self {
            progress: Mutex::default(),
            target,
            contract: Arc::clone(contract),
            wanted,
            changes,
        };
        driver.progress().first = Some(driver.open_first().map_err(StartError::Down)?);
        Ok(driver)
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// The newest legacy revision comes first: a legacy server may meet `server/discover` with
    /// silence, which must not cost the whole time that a first start may take.
    fn candidates(&self) -> Vec<Option<Revision>> {
        let is_tried = |revision: &Revision| {
            self.contract.revisions.is_empty() || self.contract.revisions.contains(revision)
        };
        let legacy = REVISIONS.into_iter().rev().filter(|revision| *revision != JULY_2026);
        match self.target.protocol {
            Protocol::JsonRpc => vec![None],
            Protocol::Mcp => legacy.chain([JULY_2026]).filter(is_tried).map(Some).collect(),
        }
    }

    fn open_first(&self) -> Result<Session, String> {
        let (mut first_cause, mut is_legacy_down) = (None, false);
        for revision in self.candidates() {
            if is_legacy_down && revision != Some(JULY_2026) {
                continue;
            }
            match Session::open(&self.target, revision) {
                Ok(session) => return Ok(session),
                Err(cause) => {
                    is_legacy_down = matches!(cause, NotOpened::Down(_));
                    first_cause.get_or_insert(cause.to_string());
                    // The next process has had its download.
                    self.target.notes().startup.get_or_insert_default();
                }
            }
        }
        let mut stdout = self.target.findings.tally(&Rule::OnlyMessages.id(self.target.protocol));
        let advice = if stdout.findings_mut().is_empty() {
            ""
        } else {
            "\nIts stdout has lines that are not JSON-RPC messages: logs belong on stderr, and JSON on one line."
        };
        Err(first_cause.unwrap_or_default() + advice)
    }

    fn wants(&self, rule: Rule) -> bool {
        self.wanted.contains(&rule.id(self.target.protocol))
    }

    fn send_everything(&self, progress: &mut Progress) {
        let mut first = progress.first.take();
        for wanted in self.candidates() {
            if progress.revisions.contains(&wanted) {
                continue;
            }
            self.target.sending_for(Rule::Id);
            let cause = match first.take().map_or_else(|| Session::open(&self.target, wanted), Ok) {
                Ok(mut session)
                    if self.candidates().contains(&session.revision)
                        && !progress.revisions.contains(&session.revision) =>
                {
                    progress.revisions.push(session.revision);
                    self.use_session(&mut session, progress);
                    None
                }
                Ok(_) | Err(NotOpened::Declined(_)) => None,
                Err(NotOpened::Down(cause)) => Some(cause),
            };
            progress.problems.extend(cause.map(|cause| {
                format!("{} could not be tried: {cause}", wanted.unwrap_or_default())
            }));
        }
        let missing = self
            .contract
            .revisions
            .iter()
            .filter(|revision| !progress.revisions.contains(&Some(revision)));
        let missing: Vec<_> = missing
            .map(|revision| {
                format!("the server does not speak {revision}, which `revisions` asks for")
            })
            .collect();
        progress.problems.extend(missing);

        let eras: Vec<_> = progress
            .revisions
            .iter()
            .copied()
            .filter(|revision| progress.is_newest_of_its_era(*revision))
            .collect();
        for revision in eras.iter().flatten().filter(|_| self.wants(Rule::UnknownVersion)) {
            self.target.sending_for(Rule::UnknownVersion);
            let outcome = mcp::unknown_version_at_opening(&self.target, *revision == JULY_2026);
            outcome.unwrap_or_else(|reason| {
                self.target.remark(Rule::UnknownVersion, Tally::unproven(reason))
            });
        }
        let inputs = progress.revisions.iter().flat_map(|&revision| {
            malformed::inputs(revision, eras.contains(&revision))
                .map(move |input| (revision, input))
        });
        // An ID is most often invented where there was none to read.
        let wants_errors = [Rule::Id, Rule::MalformedAnswered, Rule::MalformedCode, Rule::Survives]
            .into_iter()
            .any(|rule| self.wants(rule));
        let inputs = inputs.filter(|(_, input)| {
            if input.rule() == Rule::Batches { self.wants(Rule::Batches) } else { wants_errors }
        });
        malformed::run(&self.target, inputs.collect());
    }

    /// The probes that end a session come last.
    fn use_session(&self, session: &mut Session, progress: &mut Progress) {
        let is_mcp = self.target.protocol == Protocol::Mcp;
        let probe = |session: &mut Session, &(rule, probe): &(Rule, Probe)| {
            self.target.sending_for(rule);
            if self.wants(rule)
                && let Err(reason) = session.reopen_if_ended().and_then(|()| probe(session))
            {
                self.target.remark(rule, Tally::unproven(reason));
            }
        };
        OF_BOTH.iter().chain(OF_MCP.iter().filter(|_| is_mcp)).for_each(|one| probe(session, one));
        // Within an era, a real call is the same in every revision.
        if progress.is_newest_of_its_era(session.revision) {
            self.make_calls(session, progress);
        }
        probe(session, &(Rule::Notifications, requests::notifications));
        if is_mcp && session.is_over_http() {
            OF_STREAMABLE_HTTP.iter().for_each(|one| probe(session, one));
        }
    }

    fn make_calls(&self, session: &mut Session, progress: &mut Progress) {
        let (protocol, place) = (self.target.protocol, session.revision.unwrap_or("2.0"));
        let mut caller = Caller::new(session, &self.contract);
        for (check, call, kind) in checks_of_calls(&self.contract, protocol)
            .filter(|(check, ..)| self.wanted.contains(check.id()))
        {
            let case = Case::Check { check: check.id().into() };
            self.target.notes().case = Some(case.clone());
            let mut tally = caller.run(call, kind).unwrap_or_else(Tally::unproven);
            let whole = progress.tallies.entry(check.id().into()).or_default();
            for finding in std::mem::take(tally.findings_mut()) {
                match whole
                    .findings_mut()
                    .iter_mut()
                    .find(|known| known.observed() == finding.observed())
                {
                    Some(known) => *known = known.clone().at(place),
                    None => whole.findings_mut().push(finding.at(place).saving(&case)),
                }
            }
            whole.merge(tally);
        }
        for (id, name, change) in &self.changes {
            let call = self
                .contract
                .calls
                .iter()
                .find(|call| call.id() == *name)
                .expect("checked before the run");
            progress
                .tallies
                .entry(id.clone())
                .or_default()
                .merge(caller.send_generated(call, change));
        }
    }

    fn generate(&self, progress: &Progress, job: &Job) -> Tally {
        let protocol = self.target.protocol;
        let has_worked = |call: &&Call| {
            let tally = progress.tallies.get(Kind::StillWorks.check(protocol, Some(call)).id());
            tally.is_some_and(|tally| !tally.is_empty() && !tally.is_in_doubt())
        };
        let calls: Vec<_> = self.contract.calls.iter().filter(has_worked).collect();
        let Some(&revision) = progress.revisions.first().filter(|_| !calls.is_empty()) else {
            return Tally::ruled_out("the configuration names no call that works");
        };
        match Session::open(&self.target, revision) {
            Ok(mut session) => Caller::new(&mut session, &self.contract).generate(job, &calls),
            Err(cause) => Tally::unproven(cause.to_string()),
        }
    }
}

impl Progress {
    fn is_newest_of_its_era(&self, revision: Option<Revision>) -> bool {
        revision == Some(JULY_2026)
            || self.revisions.iter().all(|other| *other == Some(JULY_2026) || *other <= revision)
    }
}

impl Driver for RpcDriver {
    fn facts(&self) -> Facts {
        self.target.facts()
    }

    fn run(&self, job: &Job) -> Tally {
        let (mut progress, protocol, id) =
            (self.progress(), self.target.protocol, job.check().id());
        if !std::mem::replace(&mut progress.is_done, true) {
            self.send_everything(&mut progress);
        }
        let Some(rule) = Rule::all(protocol).find(|rule| rule.id(protocol) == id) else {
            let mut tally = progress.tallies.get(id).cloned().unwrap_or_default();
            if id == generated_check(protocol).id() {
                tally.merge(self.generate(&progress, job));
            }
            return tally;
        };
        let mut tally = self.target.findings.tally(id);
        if tally.is_empty() && !rule.without_a_case(protocol).is_empty() {
            // After an early end, the lack of a case says nothing about the server.
            tally.merge(match self.gone() {
                Some(_) => Tally::unproven("the run ended before it had a case"),
                None if !Rule::all(protocol)
                    .all(|other| other.judges_all() || self.wants(other)) =>
                {
                    Tally::ruled_out("no request of the selected checks bears on it")
                }
                None => Tally::ruled_out(rule.without_a_case(protocol)),
            });
        }
        tally
    }

    fn gone(&self) -> Option<String> {
        self.target.notes().gone.clone()
    }

    fn problems(&self) -> Vec<String> {
        let problems = self.progress().problems.clone();
        if self.gone().is_some() { Vec::new() } else { problems }
    }

    fn protocol_revisions(&self) -> Vec<String> {
        let revisions: BTreeSet<_> = self
            .progress()
            .revisions
            .iter()
            .flatten()
            .map(|revision| revision.to_string())
            .collect();
        revisions.into_iter().collect()
    }

    fn diagnose(&self) -> Vec<Step> {
        let Some(mut session) = self.progress().first.take() else { return Vec::new() };
        let opened = session.revision.map_or("an unknown method is answered".into(), |revision| {
            format!("it agrees to {revision}")
        });
        let mut steps = vec![Step { name: "open", outcome: Ok(opened) }];
        if !self.contract.calls.is_empty() {
            let mut caller = Caller::new(&mut session, &self.contract);
            let broken: Vec<_> =
                self.contract.calls.iter().filter_map(|call| caller.confirm(call).err()).collect();
            let likely_cause = "each call in the configuration must work as it stands. Check its name and its arguments.".into();
            let outcome = if broken.is_empty() {
                Ok("each works".into())
            } else {
                Err(Broken { what: broken.join("\n"), likely_cause })
            };
            steps.push(Step { name: "calls", outcome });
        }
        steps
    }
}
