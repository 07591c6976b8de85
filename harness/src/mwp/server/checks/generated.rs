//! Generated Commands and frames, one request a case. The defaults are small because a real server
//! may need a new handshake after every error.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::subsequence;
use wirefault_core::generation::json::shrink::shorter;
use wirefault_core::generation::schema::{self, Probe};
use wirefault_core::generation::{Budget, Generated, generate_within};
use wirefault_core::{Finding, Tally};

use super::Work;
use super::late_faults::{LATE, Late};
use crate::library::generate::count_in_spread;
use crate::mwp::faults::{Edit, Target};
use crate::mwp::oracle::Stage;
use crate::mwp::server::case::{Case, Frame, FrameType, Hello, Send, Step};
use crate::mwp::server::expect::Expected;
use crate::mwp::strategies::Audience::Server;
use crate::mwp::strategies::probes::{self, CLIENT_FRAMES};
use crate::mwp::strategies::{self, Recipe};

#[derive(Clone, Debug)]
struct Command {
    recipe: Recipe,
    late: Vec<&'static Late>,
}

impl Command {
    fn new(recipe: Recipe, mut late: Vec<&'static Late>) -> Self {
        late.retain(|late| !recipe.touches(late.region));
        Self { recipe, late }
    }

    fn case(&self) -> (Case, Stage) {
        let fault = self.recipe.fault();
        let (mut steps, mut send) = (Vec::new(), Send::stopping_at(fault.stage, fault.edits));
        self.late.iter().for_each(|late| (late.apply)(&mut steps, &mut send));
        if fault.stage == Stage::Complete && !self.late.is_empty() {
            let codes = self.late.iter().flat_map(|late| late.codes);
            send.expect = codes.map(|code| Expected::code(code)).collect();
        }
        if fault.stage > Stage::Schema {
            let early = self.late.iter().filter(|late| late.may_come_early);
            send.tolerate =
                early.flat_map(|late| late.codes).map(|code| Expected::code(code)).collect();
        }
        steps.push(Step::Send(send));
        let own = (self.late.is_empty() || !self.recipe.is_plain()).then_some(fault.name.as_str());
        let names: Vec<_> = own.into_iter().chain(self.late.iter().map(|late| late.name)).collect();
        (Case::with_steps(names.join(" + "), steps), fault.stage)
    }
}

impl Generated for Command {
    fn traits(&self) -> BTreeSet<String> {
        self.recipe
            .traits()
            .into_iter()
            .chain(self.late.iter().map(|late| late.name.into()))
            .collect()
    }

    fn simpler(&self) -> Vec<Self> {
        let fewer = shorter(&self.late).map(|late| Self::new(self.recipe.clone(), late));
        let simpler = self.recipe.simpler().into_iter();
        fewer.chain(simpler.map(|recipe| Self::new(recipe, self.late.clone()))).collect()
    }

    fn apart(&self) -> Vec<Self> {
        let mut recipes = self.recipe.apart();
        if recipes.is_empty() && !self.recipe.is_plain() {
            recipes.push(self.recipe.clone());
        }
        let own = recipes.into_iter().map(|recipe| Self::new(recipe, Vec::new()));
        own.chain(self.late.iter().map(|late| Self::new(Recipe::of([]), vec![late]))).collect()
    }
}

pub(super) fn valid(work: Work) -> Tally {
    commands(work, 10, strategies::valid(Server))
}

pub(super) fn identifiers(work: Work) -> Tally {
    commands(work, strategies::identifier_pieces(), strategies::identifiers(Server))
}

pub(super) fn timestamps(work: Work) -> Tally {
    commands(work, strategies::timestamp_pieces(), strategies::timestamps(Server))
}

pub(super) fn faults(work: Work) -> Tally {
    let late = |count| subsequence(LATE.iter().collect::<Vec<_>>(), count);
    let alone = (strategies::faults(Server), Just(Vec::new()));
    let before_late =
        (strategies::fault(Server).prop_map(|part| Recipe::of([Some(part)])), late(1));
    let only_late = (Just(Recipe::of([])), late(2));
    let strategy = prop_oneof![7 => alone, 2 => before_late, 1 => only_late];
    run(
        work,
        70,
        strategy.prop_map(|(recipe, late)| Command::new(recipe, late)).no_shrink(),
        Command::case,
    )
}

fn commands(work: Work, cases: usize, recipes: impl Strategy<Value = Recipe>) -> Tally {
    // proptest shrinks a character at a time, which a server cannot afford.
    let commands = recipes.prop_map(|recipe| Command::new(recipe, Vec::new())).no_shrink();
    run(work, cases, commands, Command::case)
}

pub(super) fn schema(work: Work) -> Tally {
    let mut probes = probes::of_wire(&CLIENT_FRAMES);
    probes.retain(is_decided_by_the_schema);
    let (strategy, changes) = schema::each_change(probes);
    run(work, changes, strategy, |probe| case_of_probe(probe))
}

/// Most valid values would be refused for naming something that does not exist. Before the handshake,
/// a frame that is no longer a HELLO may be refused for that.
fn is_decided_by_the_schema(probe: &Probe) -> bool {
    let is_free = ["/command/correlationId", "/command/extensions"]
        .iter()
        .any(|path| probe.path.starts_with(path))
        && !probe.path.ends_with("/critical");
    let is_no_hello = probe.root.starts_with("hello") && probe.document["frameType"] != "HELLO";
    // The timestamp profile binds only Signed Documents.
    let is_open = probe.needs_timestamp_profile() && !probe.path.starts_with("/command/");
    probe.document.is_object() && !is_open && !is_no_hello && (is_free || !probe.is_valid)
}

fn case_of_probe(probe: &Probe) -> (Case, Stage) {
    let stage = if probe.is_valid { Stage::Complete } else { Stage::Schema };
    let Send { mut expect, mut edits, .. } =
        Send::stopping_at(stage, probes::edits(probe, |_| Target::Frame));
    if probe.path == "/supportedVersions" {
        expect.push(Expected::code("UNSUPPORTED_VERSION"));
    }
    let frame = |frame_type, edits, expect| {
        let before_hello = frame_type == FrameType::ClientInit;
        Step::Frame(Frame { before_hello, edits, expect, ..Frame::of(frame_type) })
    };
    let step = match probe.root.as_str() {
        "hello-client-init" => frame(FrameType::ClientInit, edits, expect),
        "hello-client-response" => {
            Step::Hello(Hello { response: edits, expect, ..Hello::default() })
        }
        "subscribe-frame" => frame(FrameType::Subscribe, edits, expect),
        "ack-frame" => frame(FrameType::Ack, edits, expect),
        "ping-frame" => frame(FrameType::Ping, edits, expect),
        _ => {
            edits.iter_mut().for_each(move_into_command);
            Step::Send(Send { expect, ..Send::stopping_at(stage, edits) })
        }
    };
    (Case::with_steps(probe.name(), vec![step]), stage)
}

/// What changes the Command is signed with it, so that the schema is its only fault.
fn move_into_command(edit: &mut Edit) {
    if let Edit::Set { on, path, .. } | Edit::Remove { on, path } = edit
        && path.starts_with("/command/")
    {
        path.replace_range(.."/command".len(), "");
        *on = if path.starts_with("/signature") { Target::Signed } else { Target::Content };
    }
}

pub(super) fn budget(cases: usize) -> Budget {
    Budget { cases: cases as u64, shrink_steps: 300, shrink_time: Duration::from_secs(10) }
}

fn run<S: Strategy<Value: Generated>>(
    work: Work,
    cases: usize,
    strategy: S,
    build: impl Fn(&S::Value) -> (Case, Stage),
) -> Tally {
    let mut tally = work.around(|runner| {
        let saved = work.cases.iter().map_while(|case| runner.run_case(case));
        let mut tally: Tally = saved.map(|result| result.tally).collect();
        tally.merge(generate_within(work.job, budget(cases), &strategy, |drawn| {
            let (case, stage) = build(drawn);
            let mut one = runner.run_case(&case)?.tally;
            match case.steps.last() {
                Some(Step::Send(send))
                    if stage == Stage::Complete && send.expect != [Expected::Accepted] =>
                {
                    one.spread.insert("after verification".into(), 1);
                }
                _ => count_in_spread(&mut one, stage),
            }
            Some(one)
        }));
        tally
    });
    // The audit of the history sees many cases at once, and none of them is shrunk.
    for finding in std::mem::take(&mut tally.findings) {
        let is_same = |first: &&mut Finding| {
            first.sent.is_none() && finding.sent.is_none() && first.observed == finding.observed
        };
        match tally.findings.iter_mut().find(is_same) {
            Some(first) => first.similar += 1,
            None => tally.findings.push(finding),
        }
    }
    tally
}
