//! Runs a proptest strategy against a target.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::time::{Duration, Instant};

use proptest::strategy::{Just, NewTree, Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::shrink::{Causes, Queue};
use crate::check::{GeneratedCases, Job, Tally};
use crate::support::interrupt;

/// A generator stops after this many distinct causes, or this many indeterminate cases.
const ENOUGH_TROUBLE: usize = 12;
/// One that has thousands of cases to get through may find one cause for each so many.
const CASES_FOR_A_CAUSE: u64 = 100;

/// A generated case, as [`generate_by_cause`] needs to know it.
pub trait Generated: Sized + Debug {
    /// What sets this case apart from the simplest one. Shrinking never adds a trait. A failing case
    /// that has every trait of a shrunk one, and gets the same wrong answer, is put down to its cause.
    fn traits(&self) -> BTreeSet<String>;

    /// Smaller cases to try after proptest's own shrinking, which can leave irrelevant parts.
    fn simpler(&self) -> Vec<Self> {
        Vec::new()
    }

    /// Each of several independent faults by itself. One that fails alone, in whatever way, is the
    /// cause: a second fault often changes the wrong answer to the first.
    fn apart(&self) -> Vec<Self> {
        Vec::new()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Budget {
    /// How many cases run without `--cases` or `--duration`. A release gate demands at least this many.
    pub cases: u64,
    /// The most target runs spent on shrinking one failure.
    pub shrink_steps: u32,
    /// The most time spent on shrinking all of the check's failures.
    pub shrink_time: Duration,
}

/// Tests `cases` values of a proptest strategy, and shrinks each failure against the target.
///
/// There is one finding for each wrong answer. `WIREFAULT_CASES` and `WIREFAULT_SEED` vary the run.
pub fn generate<S: Strategy>(
    job: &Job,
    cases: u64,
    strategy: S,
    mut test: impl FnMut(&S::Value) -> Tally,
) -> Tally {
    #[derive(Debug)]
    struct Plain<Value>(Value);

    impl<Value: Debug> Generated for Plain<Value> {
        fn traits(&self) -> BTreeSet<String> {
            BTreeSet::new()
        }
    }

    generate_by_cause(job, cases, &strategy.prop_map(Plain), |Plain(case)| Some(test(case)))
}

/// Like [`generate`], with one finding for each cause, even where two causes give one wrong answer.
///
/// `test` gives `None` once the target is gone.
pub fn generate_by_cause<S: Strategy<Value: Generated>>(
    job: &Job,
    cases: u64,
    strategy: &S,
    mut test: impl FnMut(&S::Value) -> Option<Tally>,
) -> Tally {
    let budget = Budget { cases, shrink_steps: 1000, shrink_time: Duration::from_secs(20) };
    generate_within(job, budget, strategy, |case| {
        let mut tally = test(case)?;
        tally.spread.extend(std::mem::take(&mut tally.codes).into_iter().map(|code| (code, 1)));
        Some(tally)
    })
}

/// `run` tests one case. It gives `None` once the target is gone. Its findings must save the case.
pub fn generate_within<S: Strategy<Value: Generated>>(
    job: &Job,
    budget: Budget,
    strategy: &S,
    mut run: impl FnMut(&S::Value) -> Option<Tally>,
) -> Tally {
    generate_ahead(job, budget, strategy, |_| (), |case, (), _| run(case))
}

/// The same, where `prepare` does a case's work that needs no target. While `run` waits for the
/// target, it may call its last argument, which prepares the next case.
pub fn generate_ahead<S: Strategy<Value: Generated>, Prepared>(
    job: &Job,
    budget: Budget,
    strategy: &S,
    prepare: impl Fn(&S::Value) -> Prepared,
    mut run: impl FnMut(&S::Value, Prepared, &mut dyn FnMut()) -> Option<Tally>,
) -> Tally {
    let mut whole = Tally::default();
    if job.replaying {
        return whole;
    }
    let mut runner = seeded_runner(job.seed);
    let total = job.case_count.or(job.duration.is_none().then_some(budget.cases));
    let deadline = job.duration.map(|duration| Instant::now() + duration);
    let mut draw = || {
        let tree = strategy.new_tree(&mut runner).expect("our strategies reject few values");
        let case = tree.current();
        (prepare(&case), case, tree)
    };
    let (mut next, mut shrinking) = (None, Queue::new(budget));
    let mut causes = Causes::default();
    let enough_causes = ENOUGH_TROUBLE.max((budget.cases / CASES_FOR_A_CAUSE) as usize);
    let mut ran = 0;

    for done in 0..total.unwrap_or(u64::MAX) {
        // Time alone never ends a run before the default number of cases, which a claim relies on.
        let out_of_time =
            deadline.is_some_and(|deadline| Instant::now() > deadline) && done >= budget.cases;
        if out_of_time
            || interrupt::requested()
            || causes.len() >= enough_causes
            || whole.unproven.len() >= ENOUGH_TROUBLE
        {
            break;
        }
        (job.progress)(done, total);
        let (prepared, case, tree) = next.take().unwrap_or_else(&mut draw);
        if causes.would_cost_a_restart(&case) {
            whole
                .notes
                .insert("cases like one that cost the target a restart were left out".into());
            continue;
        }
        let Some(mut tally) = run(&case, prepared, &mut || _ = next.get_or_insert_with(&mut draw))
        else {
            whole
                .unproven
                .insert(format!("the target stopped answering after {done} generated cases"));
            break;
        };
        for finding in std::mem::take(&mut tally.findings) {
            if !causes.explain(Some(&case.traits()), &finding) {
                shrinking.add(tree, finding, &mut causes, &mut |case| {
                    run(case, prepare(case), &mut || ())
                });
                break;
            }
        }
        whole.merge(tally);
        ran += 1;
    }
    shrinking.finish(&mut causes, &mut |case| run(case, prepare(case), &mut || ()));
    whole.generated = Some(GeneratedCases { ran, default: budget.cases });
    whole.findings.extend(causes.into_findings());
    whole
}

pub fn seeded_runner(seed: u64) -> TestRunner {
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    TestRunner::new_with_rng(
        Config { failure_persistence: None, max_local_rejects: u32::MAX, ..Config::default() },
        rng,
    )
}

/// Draws from its strategies in a random order, and from none twice before all have had a turn.
/// A short run then leaves none of them to luck.
#[derive(Debug)]
pub struct EachInTurn<S> {
    strategies: Vec<S>,
    undrawn: RefCell<Vec<usize>>,
}

impl<S> EachInTurn<S> {
    /// A strategy that stands twice gets two turns.
    pub fn new(strategies: impl IntoIterator<Item = S>) -> Self {
        Self { strategies: strategies.into_iter().collect(), undrawn: RefCell::default() }
    }
}

impl<S: Strategy> Strategy for EachInTurn<S> {
    type Tree = S::Tree;
    type Value = S::Value;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let mut undrawn = self.undrawn.borrow_mut();
        if undrawn.is_empty() {
            let all: Vec<_> = (0..self.strategies.len()).collect();
            *undrawn = Just(all).prop_shuffle().new_tree(runner)?.current();
        }
        self.strategies[undrawn.pop().ok_or("there is no strategy to draw from")?].new_tree(runner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use super::*;
    use crate::check::{Check, Finding};
    use crate::generation::json::shrink::{each_changed, shorter};

    impl Generated for Vec<u8> {
        fn traits(&self) -> BTreeSet<String> {
            self.iter().map(u8::to_string).collect()
        }

        fn apart(&self) -> Vec<Self> {
            self.iter().filter(|item| **item == 9).map(|item| vec![*item]).collect()
        }
    }

    impl Generated for Vec<Vec<u8>> {
        fn traits(&self) -> BTreeSet<String> {
            self.concat().traits()
        }

        fn simpler(&self) -> Vec<Self> {
            each_changed(self, |part| shorter(part).collect()).collect()
        }

        fn apart(&self) -> Vec<Self> {
            self.iter().map(|part| vec![part.clone()]).collect()
        }
    }

    fn job() -> Job<'static> {
        static CHECK: LazyLock<Check> = LazyLock::new(|| Check::must("s/t/lists", &[], "", ""));
        Job {
            check: &CHECK,
            lanes: &[0],
            slot: None,
            turn: None,
            seed: 1,
            replaying: false,
            case_count: None,
            duration: None,
            progress: &|_, _| (),
            user_cases: &[],
        }
    }

    fn findings(shrink_time: Duration, answer: impl Fn(&Vec<u8>) -> Option<String>) -> Vec<String> {
        findings_among(proptest::collection::vec(0..10u8, 0..6), shrink_time, answer)
    }

    /// The failing cases, where `answer` gives a case's wrong answer.
    fn findings_among<S: Strategy<Value: Generated>>(
        strategy: S,
        shrink_time: Duration,
        answer: impl Fn(&S::Value) -> Option<String>,
    ) -> Vec<String> {
        let job = job();
        let budget = Budget { cases: 300, shrink_steps: 500, shrink_time };
        let tally = generate_within(&job, budget, &strategy, |list| {
            let mut tally = Tally::default();
            match answer(list) {
                Some(wrong) => tally.add(Finding::new(format!("{list:?}"), "refused", wrong)),
                None => tally.pass(),
            }
            Some(tally)
        });
        assert_eq!(tally.cases, 300);
        let mut cases: Vec<_> = tally.findings.into_iter().map(|finding| finding.case).collect();
        cases.sort();
        cases
    }

    #[test]
    fn two_causes_with_one_symptom_give_two_minimal_findings() {
        let answer = |list: &Vec<u8>| (list.contains(&3) || list.contains(&7)).then(String::new);
        assert_eq!(findings(Duration::MAX, answer), ["[3]", "[7]"]);
    }

    #[test]
    fn one_cause_whose_symptom_depends_on_the_rest_gives_one_finding() {
        let answer = |list: &Vec<u8>| list.contains(&9).then(|| list.len().to_string());
        assert_eq!(findings(Duration::MAX, answer), ["[9]"]);
    }

    #[test]
    fn a_fault_that_its_own_part_hides_is_still_found_alone() {
        let answer = |parts: &Vec<Vec<u8>>| match &parts[..] {
            _ if !parts.concat().contains(&9) => None,
            [alone] => (!alone.contains(&1)).then(|| "accepted".into()),
            _ => Some("the other fault's code".into()),
        };
        assert_eq!(
            findings_among(Just(vec![vec![9, 1], vec![2]]), Duration::MAX, answer),
            ["[[9]]"]
        );
    }

    #[test]
    fn without_time_to_shrink_each_wrong_answer_gives_one_finding() {
        let answer = |list: &Vec<u8>| list.contains(&3).then(String::new);
        assert_eq!(findings(Duration::ZERO, answer).len(), 1);
    }

    #[test]
    fn a_cause_that_costs_restarts_is_soon_left_out() {
        let (job, mut restarts) = (job(), 0);
        let budget = Budget { cases: 300, shrink_steps: 500, shrink_time: Duration::MAX };
        let tally = generate_within(&job, budget, &(0..2u8).prop_map(|item| vec![item]), |list| {
            let mut tally = Tally::default();
            if list[0] == 1 {
                restarts += 1;
                tally.add(Finding { costs_restart: true, ..Finding::new("one", "died", "died") });
            }
            Some(tally)
        });
        assert!(restarts < 10 && tally.findings.len() == 1 && tally.notes.len() == 1);
        assert!((100..200).contains(&tally.generated.unwrap().ran));
    }

    #[test]
    fn no_strategy_is_repeated_before_all_have_had_a_turn() {
        let (in_turn, mut runner) = (EachInTurn::new((0..50).map(Just)), seeded_runner(1));
        for _ in 0..2 {
            let round = (0..50).map(|_| in_turn.new_tree(&mut runner).unwrap().current());
            assert_eq!(round.collect::<BTreeSet<_>>().len(), 50);
        }
    }
}
