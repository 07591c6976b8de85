//! Both sides of each constraint of a schema, through each operation that applies it.

use serde::Deserialize;
use serde_json::json;
use wirefault_core::Tally;
use wirefault_core::generation::schema::{self, Probe};

use super::{Run, case_of};
use crate::library::case::{Case, Expect};
use crate::library::protocol::Request;
use crate::mwp::faults::{Edit, Fault, Target};
use crate::mwp::oracle::{Kind, Stage};
use crate::mwp::sdk::fixture::{Fixture, sorted};
use crate::mwp::strategies::probes::{self, CLIENT_FRAMES, SERVER_FRAMES};

impl Run<'_> {
    /// Each probe once.
    fn probes(self, probes: Vec<Probe>, build: impl Fn(&Probe) -> Result<Case, String>) -> Tally {
        self.generate(probes.len(), &schema::each(probes), |probe| build(probe))
    }

    fn validate(self, mut probes: Vec<Probe>, schema_of: fn(&Probe) -> &str) -> Tally {
        probes.retain(|probe| !probe.needs_timestamp_profile());
        self.probes(probes, |probe| {
            let document = probe.to_bytes();
            let request = Request::Validate { schema: schema_of(probe).into(), document };
            Ok(Case::new(probe.name(), request, Expect::validity(probe.is_valid)))
        })
    }
}

pub(in crate::mwp::sdk) fn frame_schema(run: Run) -> Tally {
    let probes = probes::of_wire(&[&CLIENT_FRAMES[..], &SERVER_FRAMES].concat());
    run.validate(probes, |_| "websocket-frame")
}

pub(in crate::mwp::sdk) fn release_schemas(run: Run) -> Tally {
    let files = run.release.expect("the check is offered").schema_files();
    let mut probes = probes::of_files(&files, |_| true);
    // These members are whole schemas, each with probes of its own.
    let nested = ["/command/", "/event/", "/error/", "/presence/"];
    probes.retain(|probe| probe.root != "websocket-frame" || !is_under(probe, &nested));
    run.validate(probes, |probe| &probe.root)
}

pub(in crate::mwp::sdk) fn command_schema(run: Run) -> Tally {
    let mut probes = probes::of_wire(&["command"]);
    probes.retain(|probe| {
        let keeps_signer =
            probe.document["actor"]["type"] == "agent" && !is_under(probe, &["/actor"]);
        can_be_signed(probe, Kind::Command) && (keeps_signer || !probe.is_valid)
    });
    let fixture = Fixture::command();
    run.probes(probes, |probe| {
        case_of(
            &fixture,
            &fault(probe, Stage::Schema, probes::edits(probe, before_or_after_signing)),
        )
    })
}

/// A valid probe is signed as it is, since it may name another signer or Organization.
pub(in crate::mwp::sdk) fn release_documents(run: Run) -> Tally {
    let files = run.release.expect("the check is offered").schema_files();
    let mut probes = probes::of_files(&files, |name| kind_named(name).is_some());
    probes.retain(|probe| kind_named(&probe.root).is_some_and(|kind| can_be_signed(probe, kind)));
    run.probes(probes, |probe| {
        let (valid, edits) = match probe.is_valid {
            true => (probe.in_full(), Vec::new()),
            false => ((*probe.base).clone(), probes::edits(probe, before_or_after_signing)),
        };
        let fixture = kind_named(&probe.root).and_then(|kind| Fixture::new(kind, &sorted(valid)));
        let bug = || format!("a bug in wirefault: case {} cannot be signed", probe.name());
        case_of(&fixture.ok_or_else(bug)?, &fault(probe, Stage::Schema, edits))
    })
}

/// Another valid value in any member but the record's own ID would not match the document.
pub(in crate::mwp::sdk) fn record_schema(run: Run) -> Tally {
    let mut probes = probes::of_wire(&["first-admission-record"]);
    probes.retain(|probe| !probe.is_valid || probe.path == "/admissionRecordId");
    let fixture = Fixture::command();
    run.probes(probes, |probe| {
        case_of(&fixture, &fault(probe, Stage::Admission, probes::edits(probe, |_| Target::Record)))
    })
}

fn fault(probe: &Probe, if_invalid: Stage, edits: Vec<Edit>) -> Fault {
    let stage = if probe.is_valid { Stage::Complete } else { if_invalid };
    Fault { name: probe.name(), stage, basis: Vec::new(), edits, live: false }
}

/// Another signature or protected time is valid by the schema alone, which `validate` shows.
fn can_be_signed(probe: &Probe, kind: Kind) -> bool {
    let fails_later = probe.is_valid && is_under(probe, &["/signature", kind.time_pointer()]);
    probe.document.is_object() && !fails_later
}

fn before_or_after_signing(path: &str) -> Target {
    if path.starts_with("/signature") { Target::Signed } else { Target::Content }
}

fn is_under(probe: &Probe, members: &[&str]) -> bool {
    members.iter().any(|member| probe.path.starts_with(member))
}

fn kind_named(name: &str) -> Option<Kind> {
    Kind::deserialize(json!(name)).ok()
}
