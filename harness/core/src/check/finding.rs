//! One broken rule, with its evidence.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Verdict;
use super::trace::abridged;
use crate::support::text::{list, some_of};

/// One broken rule, with its evidence.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Finding {
    /// The name of the case, the same in every run.
    #[doc(hidden)]
    pub case: String,
    /// `fail` or `warn`.
    #[doc(hidden)]
    pub verdict: Verdict,
    /// What went wrong, in one sentence.
    #[doc(hidden)]
    pub summary: String,
    /// The wrong answer in a few words, the same in every run. Baselines pin it.
    #[doc(hidden)]
    pub observed: String,
    /// How what was sent differs from a valid request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub changed: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub sent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub received: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub wanted: Option<String>,
    /// What to do about this case, where the check's own advice is for others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub fix: Option<String>,
    /// Everything that shows it, such as routes. A baseline lists each.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[doc(hidden)]
    pub places: BTreeSet<String>,
    /// The lines of the contract that it rests on, such as `wirefault.toml:12`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub contract: Vec<String>,
    /// Shell commands that send its requests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub commands: Vec<String>,
    /// A comparison. The first row is the heading.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub table: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub trace: Vec<TraceLine>,
    /// How many other cases were put down to the same cause.
    #[serde(default)]
    #[doc(hidden)]
    pub similar: u64,
    /// What sets a generated case apart from the simplest one, after shrinking. Baselines pin it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub cause: Option<BTreeSet<String>>,
    /// The time for shrinking ran out, so `cause` holds more than the cause, and varies between runs.
    #[serde(rename = "isPartlyShrunk", default, skip_serializing_if = "std::ops::Not::not")]
    #[doc(hidden)]
    pub is_partly_shrunk: bool,
    /// Its texts have been cut to the length that a report keeps.
    #[serde(skip)]
    #[doc(hidden)]
    pub is_cut: bool,
    /// The target had to be started again after it.
    #[serde(skip)]
    #[doc(hidden)]
    pub costs_restart: bool,
    /// The run's baseline lists it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[doc(hidden)]
    pub known: bool,
    /// The file to replay, relative to the report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub saved: Option<String>,
    /// The cases that go into that file.
    #[serde(skip)]
    #[doc(hidden)]
    pub to_save: Vec<Value>,
    /// What a baseline must pin beyond the few words of `observed`, which gains a digest of it
    /// unless the check is generated.
    #[serde(skip)]
    #[doc(hidden)]
    pub pinned: BTreeSet<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct TraceLine {
    /// Since the trace began.
    pub milliseconds: u64,
    pub direction: Direction,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Sent,
    Received,
    /// Something that happened, such as a close or a timeout.
    Note,
}

impl Direction {
    pub fn arrow(self) -> &'static str {
        match self {
            Self::Sent => "->",
            Self::Received => "<-",
            Self::Note => "--",
        }
    }
}

impl Finding {
    /// A failure, which becomes a warning in a `should` check.
    ///
    /// `summary` says what went wrong, in one sentence. The name of the `case`, and the wrong answer
    /// in a few words as `observed`, must be the same in every run, since baselines pin them.
    pub fn new(
        case: impl Into<String>,
        summary: impl Into<String>,
        observed: impl Into<String>,
    ) -> Self {
        Self {
            case: case.into(),
            verdict: Verdict::Fail,
            summary: abridged(summary),
            observed: abridged(observed),
            changed: None,
            sent: None,
            fix: None,
            received: None,
            wanted: None,
            places: BTreeSet::new(),
            contract: Vec::new(),
            commands: Vec::new(),
            table: Vec::new(),
            trace: Vec::new(),
            similar: 0,
            cause: None,
            is_partly_shrunk: false,
            is_cut: false,
            costs_restart: false,
            known: false,
            saved: None,
            to_save: Vec::new(),
            pinned: BTreeSet::new(),
        }
    }

    /// The wrong answer in a few words.
    pub fn observed(&self) -> &str {
        &self.observed
    }

    /// Whether it only warns, even in a `must` check.
    pub fn is_warning(&self) -> bool {
        self.verdict == Verdict::Warn
    }

    /// Makes it a warning, even in a `must` check.
    pub fn warning(self) -> Self {
        Self { verdict: Verdict::Warn, ..self }
    }

    /// A warning if `is_warning`, and otherwise as it is.
    #[doc(hidden)]
    pub fn warning_if(self, is_warning: bool) -> Self {
        if is_warning { self.warning() } else { self }
    }

    /// A broken rule that belongs to no one case, and is named after its wrong answer.
    #[doc(hidden)]
    pub fn named(observed: impl Into<String>, summary: impl Into<String>) -> Self {
        let observed = observed.into();
        Self::new(&observed, summary, &observed)
    }

    /// Adds the request, the answer and the right answer, as the report should show them.
    pub fn with_evidence(
        self,
        sent: impl Into<String>,
        received: impl Into<String>,
        wanted: impl Into<String>,
    ) -> Self {
        Self {
            sent: Some(abridged(sent)),
            received: Some(abridged(received)),
            wanted: Some(abridged(wanted)),
            ..self
        }
    }

    /// The same, where the check's rule says all that was wanted.
    pub fn with_exchange(self, sent: impl Into<String>, received: impl Into<String>) -> Self {
        Self { sent: Some(sent.into()), received: Some(received.into()), ..self }
    }

    /// Adds a place that shows it, such as a route. A baseline excuses it only at the places that it lists.
    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.places.insert(place.into());
        self
    }

    /// Names the lines of the user's contract that it rests on.
    pub fn in_contract(self, lines: Vec<String>) -> Self {
        Self { contract: lines, ..self }
    }

    /// Adds a shell command that sends its request.
    pub fn with_command(mut self, command: String) -> Self {
        self.commands.push(command);
        self
    }

    /// Adds a comparison, whose first row is the heading.
    pub fn with_table(self, table: Vec<Vec<String>>) -> Self {
        Self { table, ..self }
    }

    #[doc(hidden)]
    pub fn traced(self, trace: Vec<TraceLine>) -> Self {
        let abridge = |line: TraceLine| TraceLine { text: abridged(line.text), ..line };
        Self { trace: trace.into_iter().map(abridge).collect(), ..self }
    }

    /// What to do about this case, in place of the check's own advice.
    pub fn with_fix(self, fix: &str) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// Adds a case to the file that `replay` runs. It must parse as a case of the same check.
    pub fn saving(mut self, case: &impl Serialize) -> Self {
        self.to_save.push(serde_json::to_value(case).expect("cases serialize"));
        self
    }

    /// Puts another fixed case down to the same cause. A baseline then pins which cases there are.
    pub(super) fn absorb(&mut self, other: &Self) {
        let pin = |finding: &Self| serde_json::json!([finding.case, finding.pinned]).to_string();
        if self.similar == 0 {
            self.pinned = BTreeSet::from([pin(self)]);
        }
        self.similar += 1;
        self.pinned.insert(pin(other));
    }

    /// The case and what went wrong in it.
    pub(crate) fn headline(&self) -> String {
        // One that belongs to no one case is named after its wrong answer, which its summary states.
        match self.observed.starts_with(&self.case) {
            true => self.summary.clone(),
            false => format!("{}: {}", self.case, self.summary),
        }
    }

    /// Where it showed, and what was sent, received and wanted, each with its label.
    pub(crate) fn evidence(&self) -> impl Iterator<Item = (&'static str, String)> {
        // One place alone, such as a route, is mostly plain from the request.
        let is_plain = |place: &String| {
            [&self.case, &self.summary]
                .into_iter()
                .chain(&self.sent)
                .any(|text| text.contains(place))
        };
        let places = (self.places.len() > 1 || !self.places.iter().all(is_plain))
            .then(|| some_of(&Vec::from_iter(self.places.clone())));
        let lines = (!self.contract.is_empty()).then(|| list(&self.contract));
        let (sent, received, wanted) =
            (self.sent.clone(), self.received.clone(), self.wanted.clone());
        [
            ("where", places),
            ("contract", lines),
            ("changed", self.changed.clone()),
            ("sent", sent),
            ("received", received),
            ("wanted", wanted),
            ("fix", self.fix.clone()),
        ]
        .into_iter()
        .filter_map(|(label, text)| Some((label, text?)))
        .map(|(label, text)| (label, if text.is_empty() { "(empty)".into() } else { text }))
    }

    pub(crate) fn has_same_answer(&self, other: &Self) -> bool {
        self.observed == other.observed && self.verdict == other.verdict
    }

    /// Every text that may hold a target's words.
    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.case, &mut self.summary, &mut self.observed]
            .into_iter()
            .chain([&mut self.sent, &mut self.received, &mut self.wanted].into_iter().flatten())
            .chain(&mut self.changed)
            .chain(&mut self.commands)
            .chain(self.table.iter_mut().flatten())
            .chain(self.trace.iter_mut().map(|line| &mut line.text))
    }
}
