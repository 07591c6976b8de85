//! A stateful model of one Group: random sequences of sends, retries, reconnections and lost replies.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::NewTree;
use proptest::test_runner::TestRunner;
use wirefault_core::Tally;
use wirefault_core::generation::{Budget, EachInTurn, Generated, generate_within};

use super::{Work, generated};
use crate::mwp::server::case::{Case, Send, Step};
use crate::mwp::server::expect::Expected;
use crate::mwp::world::Role;

/// Each sequence holds one of these patterns, so that a short run still tries every rule.
const PATTERNS: [&[Move]; 12] = {
    use Move::*;
    [
        &[Send, Retry],
        &[Send, RetryRespelled],
        &[Send, RetryChanged, Retry],
        &[Send, ShareActionId, Retry],
        &[Send, Reconnect, RetryChanged],
        &[Send, SendOnFenced, Retry],
        &[Refused, Correct],
        &[Pipelined, Retry],
        &[Pipelined, Reconnect, Retry],
        &[LoseReply, RetryRespelled],
        &[LoseReply, Reconnect, Retry],
        &[LoseReply, SendOnFenced, Retry],
    ]
};

/// One move. Those that refer to an earlier Command take the latest suitable one, or one further back.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Move {
    Send,
    Refused,
    Pipelined,
    LoseReply,
    Reconnect,
    SendOnFenced,
    Retry,
    RetryRespelled,
    RetryChanged,
    Correct,
    ShareActionId,
}

impl Move {
    /// Whether the next move may find its actor in a new session.
    fn may_end_session(self) -> bool {
        !matches!(self, Self::Send | Self::Retry | Self::RetryRespelled | Self::Correct)
    }

    /// The move that this one is a special form of, or else itself.
    fn plainer(self) -> Self {
        match self {
            Self::Pipelined | Self::LoseReply => Self::Send,
            Self::RetryRespelled => Self::Retry,
            Self::SendOnFenced => Self::Reconnect,
            other => other,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Turn {
    what: Move,
    by_peer: bool,
    further_back: usize,
}

#[derive(Debug, Clone)]
struct Sequence(Vec<Turn>);

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Accepted,
    /// Accepted, and the other actor has used its Action ID too.
    Shared,
    Refused,
    Lost,
    /// It depends on a choice of the server's, so no later move refers to it.
    Unknown,
}

/// The model: each Command so far. Its index is its label.
#[derive(Default)]
struct History(Vec<(Role, Fate)>);

impl History {
    fn add(&mut self, role: Role, fate: Fate) -> String {
        self.0.push((role, fate));
        format!("c{}", self.0.len() - 1)
    }

    /// The label and actor of an earlier Command with one of these fates, which then has the fate `next`.
    fn pick(&mut self, turn: Turn, fates: &[Fate], next: Option<Fate>) -> Option<(String, Role)> {
        let suitable: Vec<_> =
            (0..self.0.len()).rev().filter(|&index| fates.contains(&self.0[index].1)).collect();
        let index = suitable[turn.further_back.checked_rem(suitable.len())?];
        self.0[index].1 = next.unwrap_or(self.0[index].1);
        Some((format!("c{index}"), self.0[index].0))
    }

    /// `None` if there is nothing for the turn to refer to.
    fn steps(&mut self, turn: Turn) -> Option<Vec<Step>> {
        let role = if turn.by_peer { Role::Peer } else { Role::Worker };
        let reusing = |label: &str| [("actionId".into(), format!("${{{label}.actionId}}"))].into();
        let collision = Expected::code("ACTION_ID_COLLISION");
        let connect = Step::Connect { role, with_spare_key: false };
        let send = match turn.what {
            Move::Reconnect => return Some(vec![connect]),
            Move::LoseReply => {
                return Some(vec![Step::LoseReply { role, label: self.add(role, Fate::Lost) }]);
            }
            Move::SendOnFenced => {
                let expect = vec![Expected::Rejected, Expected::Closed(None)];
                return Some(vec![
                    connect,
                    Step::Send(Send { role, on_fenced: true, expect, ..Send::default() }),
                ]);
            }
            Move::Send | Move::Pipelined => {
                let extra_copies = if turn.what == Move::Pipelined { 2 } else { 0 };
                Send {
                    role,
                    extra_copies,
                    label: Some(self.add(role, Fate::Accepted)),
                    ..Send::valid()
                }
            }
            Move::Refused => {
                let (faults, expect) =
                    (vec!["signature-flipped-bit".into()], vec![Expected::Rejected]);
                Send {
                    role,
                    faults,
                    expect,
                    label: Some(self.add(role, Fate::Refused)),
                    ..Send::default()
                }
            }
            Move::Retry | Move::RetryRespelled => {
                let (label, role) =
                    self.pick(turn, &[Fate::Accepted, Fate::Shared, Fate::Lost], None)?;
                let faults = (turn.what == Move::RetryRespelled)
                    .then(|| "members-reversed".into())
                    .into_iter()
                    .collect();
                Send {
                    role,
                    faults,
                    from: Some(label),
                    expect: vec![Expected::OriginalReceipt],
                    ..Send::default()
                }
            }
            Move::RetryChanged => {
                let (label, role) = self.pick(turn, &[Fate::Accepted, Fate::Shared], None)?;
                Send { role, with: reusing(&label), expect: vec![collision], ..Send::default() }
            }
            Move::Correct => {
                let (label, role) = self.pick(turn, &[Fate::Refused], Some(Fate::Unknown))?;
                Send { role, from: Some(label), if_possible: true, ..Send::valid() }
            }
            Move::ShareActionId => {
                let (label, first) = self.pick(turn, &[Fate::Accepted], Some(Fate::Shared))?;
                let role = if first == Role::Peer { Role::Worker } else { Role::Peer };
                Send {
                    role,
                    with: reusing(&label),
                    expect: vec![Expected::Accepted, collision],
                    ..Send::default()
                }
            }
        };
        Some(vec![Step::Send(send)])
    }
}

impl Sequence {
    /// The turns that do something, each with its steps.
    fn effective_turns(&self) -> Vec<(Turn, Vec<Step>)> {
        let mut history = History::default();
        self.0.iter().filter_map(|&turn| Some((turn, history.steps(turn)?))).collect()
    }

    fn case(&self) -> Case {
        let (names, steps): (Vec<_>, Vec<_>) = self
            .effective_turns()
            .into_iter()
            .map(|(turn, steps)| (format!("{:?}", turn.what), steps))
            .unzip();
        Case::with_steps(names.join(", "), steps.concat())
    }
}

impl Generated for Sequence {
    fn traits(&self) -> BTreeSet<String> {
        self.effective_turns()
            .iter()
            .flat_map(|(Turn { what, .. }, _)| {
                [
                    Some(*what),
                    Some(what.plainer()),
                    what.may_end_session().then_some(Move::Reconnect),
                ]
            })
            .flatten()
            .map(|what| format!("{what:?}"))
            .collect()
    }

    fn simpler(&self) -> Vec<Self> {
        let turns: Vec<_> = self.effective_turns().into_iter().map(|(turn, _)| turn).collect();
        let replacing =
            |index: usize, new: &[Turn]| Self([&turns[..index], new, &turns[index + 1..]].concat());
        let shorter = (0..turns.len()).rev().map(|index| replacing(index, &[]));
        let plainer = turns.iter().enumerate().flat_map(|(index, &turn)| {
            let variants = [
                Turn { what: turn.what.plainer(), ..turn },
                Turn { by_peer: false, ..turn },
                Turn { further_back: 0, ..turn },
            ];
            variants
                .into_iter()
                .filter(move |variant| *variant != turn)
                .map(move |variant| (index, variant))
        });
        // Where only the new session matters, every way to it is one cause.
        let reconnecting =
            turns.iter().enumerate().filter(|(_, turn)| turn.what.may_end_session()).map(
                |(index, &turn)| {
                    let both = [Move::Send, Move::Reconnect].map(|what| Turn { what, ..turn });
                    replacing(index, &both[usize::from(turn.what.plainer() != Move::Send)..])
                },
            );
        let all_by_worker = turns
            .iter()
            .any(|turn| turn.by_peer)
            .then(|| Self(turns.iter().map(|&turn| Turn { by_peer: false, ..turn }).collect()));
        shorter
            .chain(all_by_worker)
            .chain(reconnecting)
            .chain(plainer.map(|(index, turn)| replacing(index, &[turn])))
            .collect()
    }
}

/// Every move costs a real server a handshake or a write, so the default cases add at most one to
/// their patterns. Further cases are longer.
#[derive(Debug)]
struct Sequences {
    short: BoxedStrategy<Sequence>,
    long: BoxedStrategy<Sequence>,
    drawn: Cell<usize>,
}

impl Strategy for Sequences {
    type Tree = <BoxedStrategy<Sequence> as Strategy>::Tree;
    type Value = Sequence;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let is_default = self.drawn.replace(self.drawn.get() + 1) < PATTERNS.len();
        if is_default { &self.short } else { &self.long }.new_tree(runner)
    }
}

/// A pattern with random moves before and after it.
fn around_patterns(before: Range<usize>, after: Range<usize>) -> BoxedStrategy<Sequence> {
    use Move::*;
    let turn = |moves: &'static [Move]| {
        (prop::sample::select(moves), prop::bool::weighted(0.2), 0..2usize)
            .prop_map(|(what, by_peer, further_back)| Turn { what, by_peer, further_back })
    };
    let pattern = (EachInTurn::new(PATTERNS.map(Just)), prop::bool::weighted(0.2)).prop_map(
        |(moves, by_peer)| {
            moves.iter().map(|&what| Turn { what, by_peer, further_back: 0 }).collect()
        },
    );
    let opening = turn(&[Send, Refused, Pipelined, LoseReply]);
    let later = turn(&[
        Send,
        Refused,
        Pipelined,
        LoseReply,
        Reconnect,
        SendOnFenced,
        Retry,
        Retry,
        RetryRespelled,
        RetryChanged,
        RetryChanged,
        Correct,
        ShareActionId,
    ]);
    // Removing turns shrinks better than proptest's search through each of them, and every try is costly here.
    (vec(opening, before), pattern, vec(later, after))
        .prop_map(|(before, pattern, after)| Sequence([before, pattern, after].concat()))
        .no_shrink()
        .boxed()
}

pub(super) fn sequences(work: Work) -> Tally {
    work.around(|runner| {
        let mut tally: Tally =
            work.cases.iter().map_while(|case| runner.run_and_audit(case)).collect();
        let strategy = Sequences {
            short: around_patterns(0..1, 0..2),
            long: around_patterns(0..3, 1..8),
            drawn: Cell::new(0),
        };
        let budget =
            Budget { shrink_time: Duration::from_secs(20), ..generated::budget(PATTERNS.len()) };
        tally.merge(generate_within(work.job, budget, &strategy, |sequence| {
            let mut one = runner.run_and_audit(&sequence.case())?;
            for (turn, _) in sequence.effective_turns() {
                *one.spread.entry(format!("{:?}", turn.what)).or_default() += 1;
            }
            Some(one)
        }));
        tally
    })
}
