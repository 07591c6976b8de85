//! Every frame that names a Group: in each place of its list, on each kind of connection, and
//! beside each other fault.

use super::late_faults::{self, Apply};
use crate::mwp::faults::{Edit, Target};
use crate::mwp::server::case::{Case, ConnectionState, Frame, FrameType, Send, Step};
use crate::mwp::server::expect::Expected;
use crate::mwp::server::options::PayloadKind;
use crate::mwp::world::Role;

const FAR_AHEAD: &str = "9007199254740991";
/// The two causes that must look alike, each with its Group and a Conversation of it.
const UNDISCLOSED: [[&str; 3]; 2] = [
    ["foreign-group", "${foreignGroupId}", "${foreignConversationId}"],
    ["absent-group", "${absentGroupId}", "${absentGroupId}:mission"],
];
const WITHOUT_SESSION: [(&str, ConnectionState); 3] = [
    ("before-hello", ConnectionState::New),
    ("during-the-handshake", ConnectionState::Challenged),
    ("on-a-fenced-connection", ConnectionState::Fenced),
];

/// One case for each undisclosed Group, given that Group and its Conversation.
fn comparison(name: &str, steps: impl Fn(&str, &str) -> Vec<Step>) -> [Case; 2] {
    UNDISCLOSED.map(|[cause, group, conversation]| Case {
        name: format!("{cause}+{name}"),
        comparison: Some(name.into()),
        steps: steps(group, conversation),
    })
}

/// Which refusal is right is for the classification checks to say.
fn refusals() -> Vec<Expected> {
    vec![Expected::Rejected, Expected::Closed(None)]
}

fn set(on: Target, path: &str, value: &str) -> Edit {
    Edit::Set { on, path: path.into(), value: value.into() }
}

pub(super) fn commands() -> Vec<Case> {
    let further: [(_, Apply); 14] = [
        ("revision-ahead", |_, send| send.set("expectedRevision", FAR_AHEAD)),
        ("renewal", |_, send| send.kind = PayloadKind::Renew),
        ("renewal-with-revision-ahead", |_, send| {
            (send.role, send.kind) = (Role::Coordinator, PayloadKind::Renew);
            send.set("expectedRevision", FAR_AHEAD);
        }),
        ("old-coordinator-epoch", |_, send| {
            (send.role, send.kind) = (Role::Coordinator, PayloadKind::Renew);
            send.set("coordinatorEpoch", "${coordinatorEpoch-1}");
        }),
        ("membership-change", |_, send| send.kind = PayloadKind::ChangeMembership),
        ("work-authorize", |_, send| send.kind = PayloadKind::Authorize),
        ("unknown-work-item", |_, send| send.kind = PayloadKind::Accept),
        ("unknown-kind", |_, send| {
            send.edits.push(set(Target::Content, "/kind", r#""ext.wirefault.probe.unknown""#))
        }),
        ("empty-payload", |_, send| send.edits.push(set(Target::Content, "/payload", "{}"))),
        ("own-conversation", |_, send| drop(send.with.remove("conversationId"))),
        ("another-actor", |_, send| send.set("agentId", "${peerId}")),
        ("unknown-key", |_, send| send.faults.push("key-unknown".into())),
        ("unknown-member", |_, send| send.faults.push("unknown-member".into())),
        ("on-a-fenced-connection", |before, send| {
            before.push(Step::Connect { role: send.role, with_spare_key: false });
            send.on_fenced = true;
        }),
    ];
    let in_session =
        further.into_iter().chain(late_faults::of_any_command()).map(|(name, apply)| {
            comparison(name, |group, conversation| {
                let mut send = Send { expect: refusals(), ..Send::default() };
                send.set("groupId", group);
                send.set("conversationId", conversation);
                late_faults::steps(apply, send)
            })
        });
    let before_session = WITHOUT_SESSION[..2].iter().map(|&(name, connection)| {
        comparison(name, |group, conversation| {
            let with =
                [("groupId".into(), group.into()), ("conversationId".into(), conversation.into())];
            let frame = Frame {
                connection,
                with: with.into(),
                expect: refusals(),
                ..Frame::of(FrameType::Command)
            };
            vec![Step::Frame(frame)]
        })
    });
    before_session.chain(in_session).flatten().collect()
}

/// An item of a frame's list, from its Group and its sequence.
type Item = fn(&str, &str) -> String;

fn subscription(group: &str, after: &str) -> String {
    format!(r#"{{"groupId":"{group}","afterSequence":{after}}}"#)
}

fn acknowledgement(group: &str, sequence: &str) -> String {
    format!(r#"{{"groupId":"{group}","sequence":{sequence}}}"#)
}

/// The lists that hold `probed` among other items.
fn positions(probed: &str, own: &str, item: Item) -> [(&'static str, String); 4] {
    let absent = item("${freshId}", "0");
    [
        ("after-its-own", format!("{own},{probed}")),
        ("before-its-own", format!("{probed},{own}")),
        ("after-an-absent-one", format!("{absent},{probed}")),
        ("twice", format!("{probed},{probed}")),
    ]
}

fn listing(frame_type: FrameType, connection: ConnectionState, items: &str) -> Frame {
    let member = if frame_type == FrameType::Ack { "/acknowledgements" } else { "/groups" };
    let mut expect = refusals();
    // Before authentication nothing shows that the server has read a frame, short of an answer.
    if connection.has_session() || connection == ConnectionState::Fenced {
        expect.push(Expected::Ignored);
    }
    let edits = vec![set(Target::Frame, member, &format!("[{items}]"))];
    Frame { connection, edits, expect, ..Frame::of(frame_type) }
}

/// `lists` are sent in a session, and have `GROUP` where the undisclosed Group goes.
fn comparisons_of(
    frame_type: FrameType,
    connection: ConnectionState,
    item: Item,
    lists: impl IntoIterator<Item = (&'static str, String)>,
) -> Vec<Case> {
    let far_ahead = ("far-ahead", item("GROUP", FAR_AHEAD));
    let in_session =
        lists.into_iter().chain([far_ahead]).map(|(name, items)| (name, connection, items));
    let without = WITHOUT_SESSION.map(|(name, connection)| (name, connection, item("GROUP", "0")));
    let cases = in_session.chain(without).flat_map(|(name, connection, items)| {
        comparison(name, |group, _| {
            vec![Step::Frame(listing(frame_type, connection, &items.replace("GROUP", group)))]
        })
    });
    cases.collect()
}

fn filtered(subscription: &str) -> String {
    let open = subscription.strip_suffix('}').expect("an object");
    format!(r#"{open},"attention":{{"eventKinds":["message.posted"]}}}}"#)
}

pub(super) fn subscriptions() -> Vec<Case> {
    // From one Event back, so that a replay shows whether the rest of the list was served.
    let (probed, own) = (subscription("GROUP", "0"), subscription("${groupId}", "${cursor-1}"));
    let lists = positions(&probed, &own, subscription)
        .into_iter()
        .chain([("with-a-filter", filtered(&probed))]);
    comparisons_of(FrameType::Subscribe, ConnectionState::Unsubscribed, subscription, lists)
}

pub(super) fn acknowledgements() -> Vec<Case> {
    // Acknowledging nothing leaves the server's own record of our Cursor alone.
    let (probed, own) = (acknowledgement("GROUP", "0"), acknowledgement("${groupId}", "0"));
    let lists =
        [("alone", probed.clone())].into_iter().chain(positions(&probed, &own, acknowledgement));
    comparisons_of(FrameType::Ack, ConnectionState::Subscribed, acknowledgement, lists)
}

/// The spare Agent posts to a Group of which the Worker is no member, before and after each SUBSCRIBE.
pub(super) fn foreign_subscriptions() -> Vec<Case> {
    let mut post = Send::setup(Role::Spare, PayloadKind::Post);
    post.set("groupId", "${otherGroupId}");
    post.set("conversationId", "${otherConversationId}");
    post.set("membershipEpoch", "${otherMembershipEpoch}");
    let probed = subscription("${otherGroupId}", "${before.sequence-1}");
    let own = subscription("${groupId}", "${cursor}");

    let live_only = subscription("${otherGroupId}", "${before.sequence}");
    let others = [("with-a-filter", filtered(&probed)), ("new-events-only", live_only)];
    let lists = positions(&probed, &own, subscription).into_iter().chain(others);
    let in_session = lists.map(|(name, items)| (name, ConnectionState::Unsubscribed, items));
    let states = WITHOUT_SESSION
        .into_iter()
        .chain([("after-a-refused-handshake", ConnectionState::Refused)]);
    let case = |(name, connection, items): (&str, _, String)| {
        let before = Send { label: Some("before".into()), ..post.clone() };
        let frame = Frame {
            then: Some(post.clone().into()),
            ..listing(FrameType::Subscribe, connection, &items)
        };
        Case::with_steps(name, vec![Step::Send(before), Step::Frame(frame)])
    };
    in_session
        .chain(states.map(|(name, connection)| (name, connection, probed.clone())))
        .map(case)
        .collect()
}
