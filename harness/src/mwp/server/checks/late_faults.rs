//! Faults that show only once a Command has been verified. Among several, any one's code is right.

use crate::mwp::faults::{Edit, Target};
use crate::mwp::server::case::{Send, Step};
use crate::mwp::server::options::PayloadKind;
use crate::mwp::strategies::Region;

/// Puts a fault into a Command, and adds the steps that must come before it.
pub(super) type Apply = fn(&mut Vec<Step>, &mut Send);

#[derive(Debug)]
pub(super) struct Late {
    pub name: &'static str,
    pub codes: &'static [&'static str],
    pub region: Region,
    /// Its code tells an unverified sender nothing of any Group, so giving it too early only warns.
    pub may_come_early: bool,
    pub apply: Apply,
}

const FOREIGN_GROUP: &str = "foreign-group";

pub(super) static LATE: [Late; 5] = [
    Late {
        name: "stale-time",
        codes: &["AUTH_INVALID_SIGNATURE"],
        region: Region::Signing,
        may_come_early: true,
        apply: |_, send| send.set("issuedAt", "${stale}"),
    },
    Late {
        name: "old-session-epoch",
        codes: &["AUTH_STALE_SESSION"],
        region: Region::Envelope,
        may_come_early: true,
        apply: |before, send| {
            before.push(Step::Connect { role: send.role, with_spare_key: false });
            send.set("sessionEpoch", "${sessionEpoch-1}");
        },
    },
    Late {
        name: "old-membership-epoch",
        codes: &["MEMBERSHIP_STALE"],
        region: Region::Envelope,
        may_come_early: false,
        apply: |_, send| send.set("membershipEpoch", "${membershipEpoch-1}"),
    },
    Late {
        name: FOREIGN_GROUP,
        codes: &["MEMBERSHIP_REQUIRED", "GROUP_NOT_FOUND", "AUTH_FORBIDDEN"],
        region: Region::Envelope,
        may_come_early: false,
        apply: |_, send| {
            send.set("groupId", "${foreignGroupId}");
            send.set("conversationId", "${foreignConversationId}");
        },
    },
    Late {
        name: "critical-extension",
        codes: &["UNKNOWN_CRITICAL_EXTENSION"],
        region: Region::Extensions,
        may_come_early: true,
        apply: |_, send| {
            send.edits.push(Edit::Set {
                on: Target::Content,
                path: "/extensions/urn:wirefault:unknown-profile".into(),
                value: r#"{"version":"1.0.0","critical":true,"data":{}}"#.into(),
            })
        },
    },
];

/// Every way to have a Command of any kind refused while it names the same Group.
pub(super) fn of_any_command() -> impl Iterator<Item = (&'static str, Apply)> {
    let others: [(_, Apply); 2] = [
        ("bad-signature", |_, send| send.faults.push("signature-flipped-bit".into())),
        ("reused-action-id", |before, send| {
            let first = Send::setup(send.role, PayloadKind::Post);
            before.push(Step::Send(Send { label: Some("reused".into()), ..first }));
            send.set("actionId", "${reused.actionId}");
        }),
    ];
    let late = LATE.iter().filter(|late| late.name != FOREIGN_GROUP);
    late.map(|late| (late.name, late.apply)).chain(others)
}

/// The steps that end with `send` and its fault.
pub(super) fn steps(apply: Apply, mut send: Send) -> Vec<Step> {
    let mut steps = Vec::new();
    apply(&mut steps, &mut send);
    steps.push(Step::Send(send));
    steps
}
