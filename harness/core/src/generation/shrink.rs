//! Shrinks a failing case against the target, and keeps one finding for each cause.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use proptest::strategy::ValueTree;

use super::generate::{Budget, Generated};
use crate::check::{Finding, Tally};
use crate::support::interrupt;

struct Cause {
    traits: BTreeSet<String>,
    finding: Finding,
}

#[derive(Default)]
pub(super) struct Causes(Vec<Cause>);

impl Causes {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn into_findings(self) -> impl Iterator<Item = Finding> {
        self.0.into_iter().map(|cause| Finding { cause: Some(cause.traits), ..cause.finding })
    }

    /// Whether `case` has a cause that has taken the target down twice already. A restart may
    /// take seconds, and hundreds of cases may share the cause.
    pub fn would_cost_a_restart(&self, case: &impl Generated) -> bool {
        let is_proven = |cause: &&Cause| cause.finding.costs_restart && cause.finding.similar > 0;
        self.0.iter().filter(is_proven).any(|cause| cause.traits.is_subset(&case.traits()))
    }

    /// Counts `finding` with a known cause, if there is one. Without `traits`, the answer alone decides.
    pub fn explain(&mut self, traits: Option<&BTreeSet<String>>, finding: &Finding) -> bool {
        let explains = |cause: &&mut Cause| {
            cause.finding.has_same_answer(finding)
                && traits.is_none_or(|traits| cause.traits.is_subset(traits))
        };
        self.0.iter_mut().find(explains).map(|cause| cause.finding.similar += 1).is_some()
    }

    /// A new cause takes over the known ones that it explains.
    fn add(&mut self, traits: BTreeSet<String>, mut finding: Finding) {
        self.0.retain(|known| {
            let is_explained =
                known.finding.has_same_answer(&finding) && traits.is_subset(&known.traits);
            finding.similar += u64::from(is_explained) * (known.finding.similar + 1);
            !is_explained
        });
        self.0.push(Cause { traits, finding });
    }
}

/// Shrinks a small failure at once, and a large one later. That could take all of the time for
/// shrinking, and its cause often turns up in a small case meanwhile.
pub(super) struct Queue<Tree> {
    budget: Budget,
    /// Each with its size.
    large: Vec<(usize, Tree, Finding)>,
}

impl<Tree: ValueTree<Value: Generated>> Queue<Tree> {
    /// In bytes of `Debug` text.
    const LARGE: usize = 16 << 10;
    const MOST_WAITING: usize = 32;

    pub fn new(budget: Budget) -> Self {
        Self { budget, large: Vec::new() }
    }

    pub fn add<Run>(&mut self, tree: Tree, finding: Finding, causes: &mut Causes, run: &mut Run)
    where
        Run: FnMut(&Tree::Value) -> Option<Tally>,
    {
        match format!("{:?}", tree.current()).len() {
            size if size > Self::LARGE => self.large.push((size, tree, finding)),
            _ => self.shrink(tree, finding, causes, run),
        }
        if self.large.len() >= Self::MOST_WAITING {
            self.finish(causes, run);
        }
    }

    pub fn finish<Run>(&mut self, causes: &mut Causes, run: &mut Run)
    where
        Run: FnMut(&Tree::Value) -> Option<Tally>,
    {
        self.large.sort_by_key(|(size, ..)| *size);
        for (_, tree, finding) in std::mem::take(&mut self.large) {
            if !causes.explain(Some(&tree.current().traits()), &finding) {
                self.shrink(tree, finding, causes, run);
            }
        }
    }

    fn shrink<Run>(&mut self, mut tree: Tree, finding: Finding, causes: &mut Causes, run: &mut Run)
    where
        Run: FnMut(&Tree::Value) -> Option<Tally>,
    {
        let Budget { shrink_steps, shrink_time, .. } = &mut self.budget;
        Shrinker::new(run, *shrink_steps, shrink_time).find_cause(&mut tree, finding, causes);
    }
}

/// For one failure.
struct Shrinker<'a, Run> {
    run: &'a mut Run,
    steps: u32,
    /// For all of the check's failures.
    time_left: &'a mut Duration,
    tried: HashSet<String>,
}

impl<'a, Run> Shrinker<'a, Run> {
    fn new(run: &'a mut Run, steps: u32, time_left: &'a mut Duration) -> Self {
        Self { run, steps, time_left, tried: HashSet::new() }
    }

    fn find_cause<Tree>(&mut self, tree: &mut Tree, finding: Finding, causes: &mut Causes)
    where
        Tree: ValueTree<Value: Generated>,
        Run: FnMut(&Tree::Value) -> Option<Tally>,
    {
        let mut smallest = (tree.current(), finding);
        // A fault that something else in its part hid at first may fail alone once that is gone.
        for is_first_round in [true, false] {
            self.tried = HashSet::from([format!("{:?}", smallest.0)]);
            let alone = smallest.0.apart().into_iter().find_map(|part| {
                let found = self.findings(&part).into_iter().next()?;
                Some((part, found))
            });
            match alone {
                Some((part, found)) if causes.explain(Some(&part.traits()), &found) => return,
                Some(part) => smallest = part,
                None if is_first_round => self.follow_proptest(tree, &mut smallest),
                None => break,
            }
            while smallest.0.simpler().into_iter().any(|case| self.try_case(case, &mut smallest)) {}
        }
        let (traits, mut finding) = (smallest.0.traits(), smallest.1);
        finding.is_partly_shrunk = self.time_left.is_zero();
        // What is left of a case that could not be shrunk says nothing about its cause.
        if !causes.explain(Some(&traits).filter(|_| !finding.is_partly_shrunk), &finding) {
            causes.add(traits, finding);
        }
    }

    fn follow_proptest<Tree>(&mut self, tree: &mut Tree, smallest: &mut (Tree::Value, Finding))
    where
        Tree: ValueTree<Value: Generated>,
        Run: FnMut(&Tree::Value) -> Option<Tally>,
    {
        // Half of the steps are kept for `simpler`.
        let kept = self.steps / 2;
        let mut moved = tree.simplify();
        while moved && self.steps > kept && self.may_go_on() {
            let case = tree.current();
            let is_unchanged = format!("{case:?}") == format!("{:?}", smallest.0);
            let still_fails = is_unchanged || self.try_case(case, smallest);
            moved = if still_fails { tree.simplify() } else { tree.complicate() };
        }
    }

    fn may_go_on(&self) -> bool {
        self.steps > 0 && !self.time_left.is_zero() && !interrupt::requested()
    }

    /// A new trait or another wrong answer may belong to another cause, which would hide this one.
    fn try_case<Case: Generated>(&mut self, case: Case, smallest: &mut (Case, Finding)) -> bool
    where
        Run: FnMut(&Case) -> Option<Tally>,
    {
        if !self.may_go_on() || !case.traits().is_subset(&smallest.0.traits()) {
            return false;
        }
        let same =
            self.findings(&case).into_iter().find(|found| found.has_same_answer(&smallest.1));
        same.map(|finding| *smallest = (case, finding)).is_some()
    }

    fn findings<Case: Generated>(&mut self, case: &Case) -> Vec<Finding>
    where
        Run: FnMut(&Case) -> Option<Tally>,
    {
        if !self.may_go_on() || !self.tried.insert(format!("{case:?}")) {
            return Vec::new();
        }
        let started = Instant::now();
        let tally = (self.run)(case);
        self.steps = if tally.is_some() { self.steps - 1 } else { 0 };
        *self.time_left = self.time_left.saturating_sub(started.elapsed());
        tally.map(|tally| tally.findings).unwrap_or_default()
    }
}
