//! Sends probes, waits out rate limits, and holds every answer to the rules for all routes.

mod probe;
mod snapshot;
mod state;
mod variation;
mod working;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use wirefault_core::contract::{Server, wait};
use wirefault_core::{Finding, RunWideFindings, Secrets, Tally};

pub use self::probe::{Case, Probe, Reply};
pub use self::snapshot::{Changes, Snapshot};
use self::state::StateWatch;
use self::working::Standing;
use crate::compose::{Composer, NO_SUCH_THING, Nonce};
use crate::contract::change::{Fault, Part, Place};
use crate::contract::source::Source;
use crate::contract::{Contract, Route, Scheme};
use crate::rules::{self, Judged, Rule, Seen, broken};
use crate::wire::{Answer, Client, Header, NoAnswer, Request};

/// A limit of so many calls a minute is the most common one.
pub const LONGEST_WAIT: Duration = Duration::from_secs(65);
const ALL_WAITS: Duration = Duration::from_secs(300);
const MOST_RETRIES: u32 = 4;
const MOST_TIMEOUTS: u32 = 8;

/// A started API.
pub struct Api {
    pub contract: Arc<Contract>,
    pub server: Server,
    pub client: Client,
    pub secrets: Secrets,
    /// What each variable and file of the contract holds.
    pub sources: HashMap<Source, String>,
    pub headers: Vec<Header>,
    pub may_write: bool,
    pub timeout: Duration,
}

/// An `Err` of its methods says why a request proved nothing.
pub struct Tester {
    pub api: Api,
    /// The ID of the check whose requests are being sent.
    pub check: String,
    /// Why no further request is worth sending.
    pub gone: Option<String>,
    /// While this is `Some`, it takes the findings that no earlier request has shown.
    pub diverted: Option<Vec<Finding>>,
    /// The route, kind of change and class of each refusal that has been repeated.
    pub repeated: HashSet<(String, &'static str, String)>,
    findings: RunWideFindings,
    state: StateWatch,
    standings: HashMap<String, Standing>,
    varied: HashMap<String, Vec<Place>>,
    /// The status and media type with which an unknown route is refused, if outside the envelope.
    unrouted: Option<(u16, Option<String>)>,
    waited: Duration,
    timeouts: u32,
    /// The requests that ended without an answer, which is a finding and so no doubt.
    unanswered: BTreeSet<String>,
}

pub fn unknown_route(contract: &Contract) -> Route {
    Route::get(format!("{}/{NO_SUCH_THING}", contract.base), None)
}

impl Api {
    pub fn composer(&self) -> Composer<'_> {
        Composer { contract: &self.contract, sources: &self.sources, headers: &self.headers }
    }
}

impl Tester {
    pub fn new(api: Api) -> Self {
        Self {
            api,
            check: String::new(),
            gone: None,
            diverted: None,
            repeated: HashSet::new(),
            findings: RunWideFindings::default(),
            state: StateWatch::default(),
            standings: HashMap::new(),
            varied: HashMap::new(),
            unrouted: None,
            waited: Duration::ZERO,
            timeouts: 0,
            unanswered: BTreeSet::new(),
        }
    }

    pub fn contract(&self) -> Arc<Contract> {
        Arc::clone(&self.api.contract)
    }

    /// Every request is made here, so that none can write where that is not allowed.
    pub fn request(&self, probe: &Probe) -> Result<Request, String> {
        let nonce = probe.nonce.clone().unwrap_or_else(Nonce::fresh);
        let request =
            self.api.composer().request(probe.route, &probe.change, &probe.varied, &nonce);
        let may_be_wrong_password = probe.change.fault.is_some_and(Fault::spoils_credentials)
            || probe.route.takes_a_password() && probe.change != Default::default();
        match &self.gone {
            Some(cause) => Err(cause.lines().next().unwrap_or_default().into()),
            None if wait::is_interrupted() => Err("the run was interrupted".into()),
            None if self.api.may_write => Ok(request),
            None if matches!(request.method, "GET" | "HEAD") && !may_be_wrong_password => {
                Ok(request)
            }
            None => Err(format!("{probe} was not sent: {}", crate::profiles::NEEDS_WRITES)),
        }
    }

    pub fn send(&mut self, probe: &Probe) -> Result<Reply, String> {
        for retry in 0.. {
            let request = self.request(probe)?;
            let mut outcome = self.api.client.send(&request);
            // Once may be the network's fault.
            if let Err(NoAnswer::Broken(_)) = outcome {
                outcome = match self.api.client.send(&request) {
                    Err(NoAnswer::Unreachable(_)) => outcome,
                    again => again,
                };
            }
            let reply = self.receive(probe, request, outcome)?;
            let is_expected =
                probe.class.is_some_and(|class| reply.is_of(class, &self.api.contract));
            let is_put_off = reply.answer.asks_to_wait() && probe.waits && !is_expected;
            let is_retried =
                is_put_off && retry < MOST_RETRIES && self.wait_out(&reply.answer, retry);
            self.judge(probe, &reply, is_retried);
            match (is_retried, is_put_off) {
                (true, _) => {}
                (_, true) if reply.answer.status == 429 => {
                    return Err(format!(
                        "{} gets 429 for longer than wirefault waits; relax the limit for the test",
                        probe.route.key
                    ));
                }
                _ => return Ok(reply),
            }
        }
        unreachable!("the last retry returns")
    }

    /// Learns how an unknown route is refused. `is_aside` keeps its findings out of the report.
    pub fn try_unknown_route(&mut self, is_aside: bool) {
        let route = unknown_route(&self.api.contract);
        self.diverted = is_aside.then(Vec::new);
        match self.send(&Probe::new(&route, Default::default(), "an unknown route")) {
            Ok(Reply { answer, .. }) if rules::is_outside(&self.api.contract.envelope, &answer) => {
                self.unrouted = answer.is_error().then(|| (answer.status, answer.media_type()));
            }
            Err(reason) if !self.is_reported(&reason) => {
                self.remark(Rule::ServerError, Tally::unproven(reason))
            }
            _ => {}
        }
        self.diverted = None;
    }

    /// Takes the outcome of a request. An answer must then be [judged](Self::judge).
    pub fn receive(
        &mut self,
        probe: &Probe,
        request: Request,
        outcome: Result<Answer, NoAnswer>,
    ) -> Result<Reply, String> {
        self.state.note_request(probe, request.method);
        let failure = match outcome {
            Ok(answer) => return Ok(Reply::new(&self.api.contract, request, answer)),
            Err(failure) => failure,
        };
        let reason = format!("{probe}: {failure}");
        match &failure {
            NoAnswer::Unreachable(_) => self.gone = Some(self.api.server.explain(&reason)),
            NoAnswer::TimedOut(_) => {
                self.timeouts += 1;
                if self.timeouts == MOST_TIMEOUTS {
                    self.gone = Some(format!(
                        "{MOST_TIMEOUTS} requests timed out, the last being {reason}"
                    ));
                }
            }
            NoAnswer::Broken(_) if !wait::is_interrupted() => {
                let summary =
                    format!("The connection ends without an HTTP answer to {}.", probe.kind);
                let finding = broken(format!("no answer to {}", probe.kind), summary);
                let finding = self.with_request(finding, probe, &request, &failure, None);
                self.keep(Rule::ServerError, [finding.at(place_with_change(probe))]);
                self.unanswered.insert(reason.clone());
            }
            NoAnswer::Broken(_) | NoAnswer::Unreadable(_) => {}
        }
        Err(reason)
    }

    /// Whether `reason` is that of a request whose missing answer is already a finding.
    pub fn is_reported(&self, reason: &str) -> bool {
        self.unanswered.contains(reason)
    }

    /// Waits as long as `answer` asks, if the run can afford that.
    pub fn wait_out(&mut self, answer: &Answer, retry: u32) -> bool {
        let backoff = Duration::from_millis(250 << retry);
        let pause = answer.retry_after().map_or(backoff * 4, |asked| asked.max(backoff));
        let is_affordable = pause <= LONGEST_WAIT.max(self.api.timeout) && self.waited < ALL_WAITS;
        if is_affordable {
            self.waited += pause;
            wait::sleep(pause);
        }
        is_affordable
    }

    /// `is_retried` excuses a 503 that asked for a wait.
    pub fn judge(&mut self, probe: &Probe, reply: &Reply, is_retried: bool) {
        let (contract, Reply { request, answer, .. }) = (self.contract(), reply);
        let is_wrong_method = probe.change.fault.and_then(Fault::method).is_some();
        let is_unknown_route =
            probe.route.template.ends_with(NO_SUCH_THING) && probe.route.at.is_none();
        // A router that matches slots by their type takes a slot of another type for an unknown route.
        let is_slot_unrouted = probe.class.is_none()
            && (probe.change.set.iter().any(|edit| edit.place.part == Part::Path)
                || probe.route.open_slot(&probe.change).is_some())
            && self.unrouted == Some((answer.status, answer.media_type()))
            && rules::is_outside(&contract.envelope, answer);
        let is_unrouted = is_wrong_method || is_unknown_route || is_slot_unrouted;
        let seen = Seen { contract: &contract, request, answer, is_unrouted };

        // 501 is the answer to a method that the server has for no path (RFC 9110 section 15.6.2).
        let is_excused = is_retried
            || is_wrong_method && answer.status == 501
            || probe.class.is_some_and(|class| reply.is_of(class, &contract));
        let is_server_error = answer.status >= 500 && !is_excused;
        let mut judged = Judged::default();
        judged.add(
            Rule::ServerError,
            is_server_error.then(|| {
                let name = format!("{} for {}", answer.status, probe.kind);
                let summary = format!("The answer to {} is {}.", probe.kind, answer.status);
                match self.state.write_before(probe) {
                    // Without that write, a replay would pass.
                    Some((write, case)) => {
                        broken(name, format!("{summary} It worked until {write}.")).saving(case)
                    }
                    None => broken(name, summary),
                }
            }),
        );
        if answer.is_error() {
            judged.add(Rule::Leaks, seen.leaks(&self.api.secrets));
        }
        // The form of an answer that should not have been given is no further finding.
        if answer.is_error() && !is_server_error {
            seen.judge_form(&mut judged);
        }
        self.record(judged, probe, reply);
    }

    /// Counts a case for each rule, and keeps its findings with the evidence of this reply.
    pub fn record(&mut self, judged: Judged, probe: &Probe, reply: &Reply) {
        for (rule, findings) in judged.0 {
            let about = rule.about();
            let key = about.keys.iter().find_map(|key| self.api.contract.at(key));
            let complete = |finding| {
                let finding =
                    self.with_request(finding, probe, &reply.request, &reply.answer, None);
                let lines = self.lines([probe.at, key].into_iter().flatten());
                match rule {
                    // Which route meets a rate limit is a matter of chance.
                    _ if reply.answer.asks_to_wait() && rule != Rule::ServerError => {
                        finding.at("a rate limit")
                    }
                    Rule::ServerError => finding.at(place_with_change(probe)),
                    _ => finding.at(&probe.route.key),
                }
                .in_contract(lines)
            };
            let findings: Vec<_> = findings.into_iter().map(complete).collect();
            self.keep(rule, findings);
        }
    }

    pub fn keep(&mut self, rule: Rule, findings: impl IntoIterator<Item = Finding>) {
        let about = rule.about();
        let Some(diverted) = &mut self.diverted else {
            return self.findings.record(about.id, findings);
        };
        let new = findings.into_iter().filter(|finding| !self.findings.has(about.id, finding));
        diverted.extend(new.map(|finding| if about.is_must { finding } else { finding.warning() }));
    }

    /// Adds doubts and notes to a rule's check.
    pub fn remark(&mut self, rule: Rule, tally: Tally) {
        self.findings.merge(rule.about().id, tally);
    }

    pub fn tally(&self, rule: Rule) -> Tally {
        self.findings.tally(rule.about().id)
    }

    /// Adds all that a reader needs to find the request in the contract and to send it again.
    pub fn with_evidence(
        &self,
        finding: Finding,
        probe: &Probe,
        reply: &Reply,
        wanted: &str,
    ) -> Finding {
        self.with_request(finding, probe, &reply.request, &reply.answer, Some(wanted))
    }

    fn with_request(
        &self,
        finding: Finding,
        probe: &Probe,
        request: &Request,
        received: &dyn ToString,
        wanted: Option<&str>,
    ) -> Finding {
        let case = match probe.needs_its_check {
            true if !self.check.is_empty() && self.diverted.is_none() => self.whole_check(),
            _ => probe.case(),
        };
        let finding = match wanted {
            Some(wanted) => finding.with_evidence(probe.to_string(), received.to_string(), wanted),
            None => finding.with_exchange(probe.to_string(), received.to_string()),
        };
        finding.in_contract(self.lines(probe.at)).with_command(self.curl(request)).saving(&case)
    }

    /// The case that sends all requests of the running check again.
    pub fn whole_check(&self) -> Case {
        Case::Check { check: self.check.clone() }
    }

    pub fn has_basic_login(&self) -> bool {
        self.api.contract.users.first().is_some_and(|user| user.has(Scheme::Basic))
    }

    pub fn curl(&self, request: &Request) -> String {
        self.api.client.curl(request, &self.api.secrets)
    }

    pub fn lines(&self, offsets: impl IntoIterator<Item = usize>) -> Vec<String> {
        offsets.into_iter().map(|offset| self.api.contract.file.place(offset)).collect()
    }
}

/// So that a baseline that knows of one change's 500 does not excuse that of another.
fn place_with_change(probe: &Probe) -> String {
    let places = probe.change.set.iter().map(|edit| &edit.place).chain(&probe.change.without);
    let details =
        places.map(ToString::to_string).chain(probe.change.fault.map(|fault| fault.name().into()));
    details.fold(probe.route.key.clone(), |all, detail| format!("{all} ({detail})"))
}
