//! Sends cases and judges the replies, under the rule that a rejection counts only beside a
//! valid case that was accepted.

use std::collections::HashMap;

use wirefault_core::{Finding, Job, Tally};

use super::api::Operation;
use super::case::Case;
use super::protocol::Reply;
use super::session::{Answer, Session};
use super::{change, judge, vectors};

/// Past this, a reply is not kept, and a later check that needs it asks again.
const MOST_KEPT_BYTES: usize = 8 << 20;

/// Grades one side of an answer, such as its protected stage.
pub(crate) type Grade<'a> = &'a (dyn Fn(&Case, &Answer) -> Tally + Sync);

pub(crate) struct Tester {
    pub session: Session,
    /// The plain, valid case of an operation.
    pub valid_case: fn(Operation) -> Case,
    /// Why each operation's rejections prove nothing; `None` if its valid case was accepted.
    doubts: Vec<(Operation, Option<String>)>,
    /// The answers to fixed cases, so that checks of their other sides need not ask again.
    graded: HashMap<Vec<u8>, Answer>,
    kept_bytes: usize,
    /// Crashes and hangs on a valid case, which belongs to no check. The running one must report them.
    pub mishaps: Tally,
}

impl Tester {
    pub fn new(session: Session, valid_case: fn(Operation) -> Case) -> Self {
        Self {
            session,
            valid_case,
            doubts: Vec::new(),
            graded: HashMap::new(),
            kept_bytes: 0,
            mishaps: Tally::default(),
        }
    }

    pub fn offers(&self, operation: Operation) -> bool {
        self.session.description.operations.contains(&operation)
    }

    /// Sends one case, and grades its outcome. The answer is for any further [`Grade`].
    pub fn run(&mut self, case: &Case) -> (Tally, Answer) {
        self.run_while(case, &mut || ())
    }

    /// The same, and may call `meanwhile` while the adapter works.
    pub fn run_while(&mut self, case: &Case, meanwhile: &mut dyn FnMut()) -> (Tally, Answer) {
        let operation = case.request.operation();
        if !self.offers(operation) {
            let why = format!(
                "case {} needs `{operation}`, which the adapter does not list in `ops`",
                case.name
            );
            return (Tally::unproven(&why), Answer::Indeterminate(why));
        }
        let doubt = self.doubt_about_rejections(operation);
        let answer = self.session.send_while(&case.request, meanwhile);
        let mut tally = judge::outcome(case, &answer);
        self.name_change(case, &mut tally);
        match doubt {
            Some(why)
                if tally.findings.is_empty()
                    && matches!(answer, Answer::Reply(Reply::Rejected { .. })) =>
            {
                (Tally::unproven(&why), Answer::Indeterminate(why))
            }
            _ => (tally, answer),
        }
    }

    /// Says in each finding how `case` differs from the plain, valid one.
    fn name_change(&self, case: &Case, tally: &mut Tally) {
        for finding in tally.findings.iter_mut().filter(|_| case.origin.is_none()) {
            let valid = (self.valid_case)(case.request.operation());
            finding.changed = change::between(&valid.request, &case.request);
        }
    }

    /// Runs fixed cases, and makes sure that the adapter outlives the last.
    pub fn run_all(&mut self, cases: &[Case]) -> Tally {
        let run = |case: &Case| {
            let (tally, answer) = self.run(case);
            self.keep(case, answer);
            tally
        };
        let mut tally: Tally = cases.iter().map(run).collect();
        tally.findings.extend(cases.last().and_then(|last| self.death_after(last)));
        tally
    }

    fn keep(&mut self, case: &Case, answer: Answer) {
        let size = if let Answer::Reply(reply) = &answer { reply.footprint() } else { 0 };
        if self.kept_bytes + size <= MOST_KEPT_BYTES {
            self.kept_bytes += size;
            self.graded.insert(case.request.line(0), answer);
        }
    }

    /// Runs a `check` that grades another side of its answers than the outcome. No other check runs
    /// a user's own cases, so their outcome is graded here. That of a built-in case is not, even
    /// in a saved failure.
    pub fn with_users_outcomes(
        &mut self,
        job: &Job,
        check: impl FnOnce(&mut Self) -> Tally,
    ) -> Tally {
        let mut users_own = job.cases(Vec::new);
        users_own.retain(|case| !vectors::is_built_in(case));
        let outcomes = self.run_all(&users_own);
        let mut tally = check(self);
        tally.merge_problems(outcomes);
        tally
    }

    /// A finding if the adapter did not outlive its reply to `last`.
    pub fn death_after(&mut self, last: &Case) -> Option<Finding> {
        let Answer::Lost { what, detail } = self.session.say_hello() else { return None };
        let finding =
            Finding::new(&last.name, format!("The adapter {what} after it had replied."), what);
        Some(finding.with_evidence("hello", detail, "its description").saving(&last.to_value()))
    }

    /// Grades another side of the answers to `cases`. A wrong outcome is left to the check
    /// that has reported it, but a crash that no check has seen is never dropped.
    pub fn review(&mut self, cases: &[Case], grade: Grade) -> Tally {
        let review = |case: &Case| {
            let (answer, trouble) = self.recall(case);
            let mut tally = grade(case, &answer);
            self.name_change(case, &mut tally);
            [tally, trouble].into_iter().collect::<Tally>()
        };
        cases.iter().map(review).collect()
    }

    /// The same, with one finding for each wrong answer, as one mistake usually shows in hundreds.
    pub fn review_grouped(&mut self, cases: &[Case], grade: Grade) -> Tally {
        self.review(cases, grade)
            .grouped_by(|finding| format!("{:?} {}", finding.verdict, finding.summary))
    }

    /// The earlier answer to `case`, or else a new one; and what went wrong in getting it.
    pub fn recall(&mut self, case: &Case) -> (Answer, Tally) {
        match self.graded.get(&case.request.line(0)).cloned() {
            Some(Answer::Indeterminate(_) | Answer::Reply(Reply::Unsupported(_))) | None => {
                self.ask_again(case)
            }
            Some(answer) => (answer, Tally::default()),
        }
    }

    /// A new answer; and, unless it accepts or rejects, what went wrong.
    pub fn ask_again(&mut self, case: &Case) -> (Answer, Tally) {
        match self.run(case) {
            (_, answer) if answer.is_decision() => (answer, Tally::default()),
            (tally, answer) => (answer, tally),
        }
    }

    fn doubt_about_rejections(&mut self, operation: Operation) -> Option<String> {
        if let Some((_, doubt)) = self.doubts.iter().find(|(known, _)| *known == operation) {
            return doubt.clone();
        }
        let valid_case = (self.valid_case)(operation);
        let mut answer = self.session.send(&valid_case.request);
        if matches!(answer, Answer::Lost { .. } | Answer::Reply(Reply::Crashed(_))) {
            let what = judge::describe_answer(&valid_case, &answer);
            self.mishaps.unproven.insert(format!("a plain, valid `{operation}` failed: {what}"));
            answer = self.session.send(&valid_case.request);
        }
        let doubt = (!answer.is_acceptance()).then(|| {
            let answer = judge::describe_answer(&valid_case, &answer);
            format!("a plain, valid `{operation}` was not accepted, so rejections prove nothing: {answer}")
        });
        self.doubts.push((operation, doubt.clone()));
        doubt
    }
}
