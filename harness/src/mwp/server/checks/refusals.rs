//! Checks that a refusal changes nothing that anyone can see.

use wirefault_core::{Finding, Tally};

use super::late_faults::{self, Apply};
use super::{Work, run_wide};
use crate::mwp::server::case::{Case, Send, Step};
use crate::mwp::server::case_runner::CaseRunner;
use crate::mwp::server::expect::Expected;
use crate::mwp::server::options::PayloadKind;
use crate::mwp::world::Role;

fn refused(valid: &Send) -> Send {
    Send { setup: false, label: None, expect: vec![Expected::Rejected], ..valid.clone() }
}

/// Each kind of refusal. It follows a receipt, which tells a gap that it leaves from another's.
pub(super) fn of_each_kind() -> Vec<Case> {
    let post = Send::setup(Role::Worker, PayloadKind::Post);
    let further: [(_, Apply); 3] = [
        ("forbidden", |_, send| send.kind = PayloadKind::Renew),
        ("old-coordinator-epoch", |_, send| {
            (send.role, send.kind) = (Role::Coordinator, PayloadKind::Renew);
            send.set("coordinatorEpoch", "${coordinatorEpoch-1}");
        }),
        ("revision-ahead", |_, send| {
            (send.role, send.kind) = (Role::Coordinator, PayloadKind::Renew);
            send.set("expectedRevision", "9007199254740991");
        }),
    ];
    let case = |(name, apply)| {
        Case::with_steps(
            name,
            [vec![Step::Send(post.clone())], late_faults::steps(apply, refused(&post))].concat(),
        )
    };
    late_faults::of_any_command().chain(further).map(case).collect()
}

/// Sequences need only rise, so gaps that come without any refusal are a warning.
pub(super) fn sequence(work: Work) -> Tally {
    if !work.server.has_world {
        return run_wide(work);
    }
    let own = Send::setup(Role::Spare, PayloadKind::Post);
    let mut other = own.clone();
    other.set("groupId", "${otherGroupId}");
    other.set("conversationId", "${otherConversationId}");
    other.set("membershipEpoch", "${otherMembershipEpoch}");
    let reconnect = Step::Connect { role: Role::Spare, with_spare_key: false };
    let steps = vec![Step::Send(own.clone()), Step::Send(other), reconnect, Step::Send(own)];
    let (server, lane) = (work.server, work.lane);

    let mut always_has_gaps = false;
    let control = CaseRunner::around(server, lane, |runner| {
        let tally = runner.run_and_audit(&Case::with_steps("no-refusal", steps));
        always_has_gaps = runner.has_found_gap;
        tally.unwrap_or_default()
    });
    let mut tally = run_wide(work);
    if !tally.findings.is_empty() && !control.unproven.is_empty() {
        return Tally { unproven: control.unproven, ..Tally::default() };
    }
    for finding in tally.findings.iter_mut().filter(|_| always_has_gaps) {
        let summary =
            "The Group's sequence has gaps even without a refusal, and a Cursor cannot pass a gap.";
        *finding = Finding { summary: summary.into(), ..finding.clone() }.warning();
    }
    tally
}

/// A valid Command with a label, and `with` these variables.
fn step(role: Role, kind: PayloadKind, label: &str, with: &[[&str; 2]]) -> Send {
    let mut send = Send { label: Some(label.into()), ..Send::setup(role, kind) };
    with.iter().for_each(|[name, value]| send.set(name, value));
    send
}

pub(super) fn work_cases() -> Vec<Case> {
    [whole_lives(), unchanged_revisions()].concat()
}

/// After each refusal, an offer is accepted at the revision that its receipt gave.
fn unchanged_revisions() -> Vec<Case> {
    let further: [(_, Apply); 5] = [
        ("second-authorization", |_, send| {
            (send.role, send.kind) = (Role::Coordinator, PayloadKind::Authorize);
        }),
        ("early-start", |_, send| {
            send.kind = PayloadKind::Start;
            send.set("ownershipEpoch", "1");
        }),
        ("acceptance-by-another", |_, send| send.role = Role::Coordinator),
        ("offer-by-a-worker", |_, send| send.kind = PayloadKind::Offer),
        ("revision-ahead", |_, send| send.set("expectedRevision", "9007199254740991")),
    ];
    let offer = step(Role::Coordinator, PayloadKind::Offer, "offered", &[]);
    let before = [
        Step::Send(Send::setup(Role::Coordinator, PayloadKind::Authorize)),
        Step::Send(Send { at_current_revision: true, ..offer }),
    ];
    let at_that_revision = [["expectedRevision", "${offered.revisionAfter}"]];
    let after = [Step::Send(step(Role::Worker, PayloadKind::Accept, "owned", &at_that_revision))];
    let accept = Send::setup(Role::Worker, PayloadKind::Accept);
    let case = |(name, apply)| {
        let refusal = late_faults::steps(apply, refused(&accept));
        Case::with_steps(format!("revision-after-{name}"), [&before, &refusal[..], &after].concat())
    };
    // A reused Action ID needs a Message first, which may itself raise a revision.
    let faults = late_faults::of_any_command().filter(|(name, _)| *name != "reused-action-id");
    faults.chain(further).map(case).collect()
}

/// A WorkItem's whole life for each fault: every Command is first refused for it, and then sent without it.
fn whole_lives() -> Vec<Case> {
    let owned = ["ownershipEpoch", "${owned.ownershipEpoch}"];
    let leased = ["executionLeaseId", "${started.executionLeaseId}"];
    let life = [
        step(Role::Coordinator, PayloadKind::Authorize, "authorized", &[]),
        step(Role::Coordinator, PayloadKind::Offer, "offered", &[]),
        step(Role::Worker, PayloadKind::Accept, "owned", &[]),
        step(Role::Worker, PayloadKind::Start, "started", &[owned]),
        // A new session revokes the lease.
        Send {
            if_possible: true,
            ..step(Role::Worker, PayloadKind::Checkpoint, "paused", &[owned, leased])
        },
    ];
    let case = |(name, apply)| {
        let both = |valid: &Send| {
            [late_faults::steps(apply, refused(valid)), vec![Step::Send(valid.clone())]].concat()
        };
        Case::with_steps(name, life.iter().flat_map(both).collect())
    };
    late_faults::of_any_command().map(case).collect()
}
