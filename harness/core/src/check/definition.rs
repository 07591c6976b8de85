//! What a check is, before it has run.

use std::ops::Range;

use hmac_sha256::Hash as Sha256;

use super::Level;

/// One graded rule. Its ID is public and permanent.
#[derive(Debug, Clone)]
pub struct Check {
    #[doc(hidden)]
    pub id: String,
    #[doc(hidden)]
    pub level: Level,
    #[doc(hidden)]
    pub profile: String,
    #[doc(hidden)]
    pub basis: Vec<String>,
    #[doc(hidden)]
    pub rule: String,
    #[doc(hidden)]
    pub fix: String,
    pub(crate) schedule: Schedule,
    /// Without one, its ID decides its lane.
    pub(crate) lanes: Option<Range<usize>>,
    pub(crate) takes_turns: bool,
    pub(crate) is_generated: bool,
    pub(crate) can_be_ruled_out: bool,
    pub(crate) joins_any_filter: bool,
}

/// When a check runs. The variants are in running order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Schedule {
    /// In its lane, beside the other lanes.
    Shared,
    /// With nothing else running, because it disturbs or measures the whole target.
    Alone,
    /// After all others, because it judges everything that they saw.
    RunWide,
}

impl Check {
    /// A rule that fails the run if it is broken.
    ///
    /// - `id` is `suite/topic/name`.
    /// - `basis` names the clauses of the specification that it rests on.
    /// - `rule` says what a conforming target does, in one sentence.
    /// - `fix` is the implementer's next step when it fails.
    pub fn must(id: &str, basis: &[&str], rule: &str, fix: &str) -> Self {
        Self {
            id: id.into(),
            level: Level::Must,
            profile: "core".into(),
            basis: basis.iter().map(|&clause| clause.into()).collect(),
            rule: rule.into(),
            fix: fix.into(),
            schedule: Schedule::Shared,
            lanes: None,
            takes_turns: false,
            is_generated: false,
            can_be_ruled_out: false,
            joins_any_filter: false,
        }
    }

    /// Like [`must`](Self::must), for a rule that only warns.
    pub fn should(id: &str, basis: &[&str], rule: &str, fix: &str) -> Self {
        Self { level: Level::Should, ..Self::must(id, basis, rule, fix) }
    }

    /// Moves it from the `core` profile to one that a target need not offer; see `Tally::not_offered`.
    pub fn in_profile(self, profile: &str) -> Self {
        Self { profile: profile.into(), ..self }
    }

    /// It generates its cases, so a claim needs their default number, and a baseline pins causes.
    pub fn generated(self) -> Self {
        Self { is_generated: true, ..self }
    }

    /// It judges what all the other checks saw, and so runs after them.
    pub fn run_wide(self) -> Self {
        Self { schedule: Schedule::RunWide, ..self }
    }

    /// It disturbs or measures the whole target, so nothing runs beside it.
    #[doc(hidden)]
    pub fn alone(self) -> Self {
        Self { schedule: Schedule::Alone, ..self }
    }

    /// Like [`alone`](Self::alone), but while it only waits, it may pass its [turn](super::Job::turn)
    /// to such checks in other lanes.
    #[doc(hidden)]
    pub fn in_turns(self) -> Self {
        Self { takes_turns: true, ..self.alone() }
    }

    /// For a check that needs certain lanes, or is so slow that it should start early in lanes of
    /// its own. The numbers wrap around where the target has fewer.
    #[doc(hidden)]
    pub fn in_lanes(self, lanes: Range<usize>) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    /// A choice that the protocol allows can leave it without a case, and its profile still proven.
    /// See [`Tally::ruled_out`](super::Tally::ruled_out).
    pub fn unless_ruled_out(self) -> Self {
        Self { can_be_ruled_out: true, ..self }
    }

    /// It judges what other checks send, so a filter that selects no such check gets them all too.
    pub fn with_any_filter(self) -> Self {
        Self { joins_any_filter: true, ..self }
    }

    /// Such as `http/errors/codes`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// `core`, unless it has been moved [to another](Self::in_profile).
    pub fn profile(&self) -> &str {
        &self.profile
    }

    /// A number fixed by the ID and `salt` alone, so that neither `--jobs` nor a filter moves a check.
    pub(crate) fn derive(&self, salt: u64) -> u64 {
        let digest = Sha256::hash(&[self.id.as_bytes(), &salt.to_le_bytes()].concat());
        digest[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
    }
}
