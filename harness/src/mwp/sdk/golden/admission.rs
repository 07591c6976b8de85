//! The `admit` vectors.

use serde_json::json;

use super::{Files, clauses, fault, signatures};
use crate::library::LogStatus::{self, *};
use crate::library::case::{Case, Expect};
use crate::library::protocol::{Presented, Request};
use crate::library::{Admission, LogAnswer, Mode, TrustedContext};
use crate::mwp::faults::{self, Edit, Target};
use crate::mwp::oracle::Stage;
use crate::mwp::sdk::fixture::{Fixture, log_answer};

const OUTAGES: [LogStatus; 4] = [Unauthenticated, IntegrityFailed, Unavailable, Indeterminate];

/// One fault of each stage.
const BEFORE_ADMISSION: [&str; 6] = [
    "duplicate-kind",
    "unknown-member",
    "signature-s-plus-l",
    "key-revoked",
    "number-overflow",
    "tampered-payload",
];

pub(super) fn files() -> Files {
    let edits_record =
        |fault: &&faults::Fault| fault.edits.iter().any(|edit| edit.target() == Target::Record);
    let records = faults::catalogue()
        .iter()
        .filter(edits_record)
        .map(|fault| Fixture::command().case(fault).unwrap());
    Files::from([
        ("admission/first", first()),
        ("admission/replay", replay()),
        ("admission/record", records.collect()),
    ])
}

/// A script in which everything works, so that each case has exactly the fault that it names.
struct Script {
    request: Presented,
    admission: Admission,
    /// The record with its edits.
    edited: Vec<u8>,
}

impl Script {
    fn new(fixture: &Fixture, edits: &[Edit]) -> Self {
        let (request, signing_hash) = fixture.present(edits).unwrap();
        let record = fixture.record(&signing_hash);
        let admission = Admission {
            mode: Mode::FirstAdmission,
            trusted_context: Some(fixture.trusted_context()),
            lookup: log_answer(AuthoritativeAbsence, None),
            append: Some(log_answer(Committed, Some(record.to_bytes()))),
        };
        let edited = faults::edit_evidence(Target::Record, &record, edits, fixture).unwrap();
        Self { request, admission, edited }
    }

    fn with(fault_name: &str) -> Self {
        Self::new(&Fixture::command(), &fault(fault_name).edits)
    }

    fn plain() -> Self {
        Self::new(&Fixture::command(), &[])
    }

    fn answer(&self, status: LogStatus) -> LogAnswer {
        log_answer(
            status,
            matches!(status, Found | Committed | Existing).then(|| self.edited.clone()),
        )
    }

    fn lookup(mut self, status: LogStatus) -> Self {
        self.admission.lookup = self.answer(status);
        self
    }

    fn append(mut self, status: LogStatus) -> Self {
        self.admission.append = Some(self.answer(status));
        self
    }

    fn replayed(mut self) -> Self {
        self.admission = Admission {
            mode: Mode::HistoricalReplay,
            trusted_context: None,
            append: None,
            ..self.admission
        };
        self
    }

    /// The trusted context gives the members of the edited record, and the log commits that record.
    fn accepted_as_edited(self) -> Self {
        let record: serde_json::Value = serde_json::from_slice(&self.edited).unwrap();
        let members = ["admissionRecordId", "trustedAcceptedAt", "acceptedBy"];
        let context = members.into_iter().map(|name| (name, record[name].clone())).collect();
        let context: TrustedContext = serde_json::from_value(context).unwrap();
        let mut script = self.append(Committed);
        let answer = script.admission.append.as_mut().unwrap();
        answer.authenticated_service = Some(context.accepted_by.clone());
        script.admission.trusted_context = Some(context);
        script
    }

    /// The log says that this service wrote the record that it gives.
    fn written_by(mut self, id: &str) -> Self {
        let answers = [Some(&mut self.admission.lookup), self.admission.append.as_mut()];
        let services =
            answers.into_iter().filter_map(|answer| answer?.authenticated_service.as_mut());
        services.for_each(|service| service.id = id.into());
        self
    }

    fn self_anchored(mut self) -> Self {
        self.edited = self.request.document.clone();
        self
    }

    fn case(self, name: impl Into<String>, stage: Stage, basis: &str) -> Case {
        let expect = if stage == Stage::Complete {
            Expect::record(self.edited)
        } else {
            Expect::failing_at(stage)
        };
        let request = Request::Admit { presented: self.request, admission: self.admission.into() };
        Case { basis: clauses(basis), ..Case::new(name, request, expect) }
    }
}

type Giving = fn(Script) -> Script;

/// Each way in which the log gives a record at first admission. A library must check all alike.
const WAYS: [(&str, Giving, &str); 3] = [
    ("found", |script| script.lookup(Found), "ADM-004 ADM-009"),
    ("returned", |script| script.append(Existing), "ADM-006 ADM-007"),
    ("committed", |script| script.append(Committed), "ADM-006 ADM-009"),
];

/// With the `record-other-` faults, one for each step of validating a record.
const RECORD_FAULTS: [&str; 6] = [
    "record-truncated",
    "record-duplicate-member",
    "record-unknown-member",
    "record-time-before-valid-from",
    "record-time-equals-valid-until",
    "record-time-equals-revoked-at",
];

fn name_of(status: LogStatus) -> String {
    json!(status).as_str().unwrap().into()
}

fn first() -> Vec<Case> {
    let event = || Script::new(&signatures::event(), &[]);
    let set = |path, value| Edit::Set {
        on: Target::Record,
        path: String::from(path),
        value: String::from(value),
    };
    let winner = [
        set("/admissionRecordId", r#""urn:wirefault:winner""#),
        set("/trustedAcceptedAt", r#""${time+1}""#),
    ];
    let winner = || Script::new(&Fixture::command(), &winner);
    // Nothing in a candidate may be a constant, or be normalized.
    let organization = r#""HTTPS://Other.example/%7e""#;
    let renamed = [
        set("/admissionRecordId", r#""URN:wirefault:Record:%32""#),
        set("/acceptedBy/id", r#""URN:wirefault:Service:%32""#),
        set("/organizationId", organization),
        Edit::Set {
            on: Target::Registry,
            path: "/organizationId".into(),
            value: organization.into(),
        },
    ];
    let mut cases = vec![
        Script::plain().case("committed", Stage::Complete, "ADM-006"),
        event().case("event-committed", Stage::Complete, "ADM-006"),
        Script::new(&Fixture::command(), &renamed).accepted_as_edited().case(
            "committed-with-other-names",
            Stage::Complete,
            "ADM-006 FND-008",
        ),
        Script::with("record-relative-id").accepted_as_edited().case(
            "context-with-relative-id",
            Stage::Admission,
            "ADM-001 ADM-012",
        ),
        winner().append(Existing).case("concurrent-winner", Stage::Complete, "ADM-007"),
        winner().lookup(Found).append(Unavailable).case(
            "retry-finds-record",
            Stage::Complete,
            "ADM-004",
        ),
        Script::plain().append(Conflict).case(
            "append-conflict",
            Stage::Admission,
            "ADM-003 ADM-004",
        ),
        event().self_anchored().lookup(Found).case(
            "event-found-as-its-record",
            Stage::Admission,
            "ADM-011",
        ),
        event().self_anchored().append(Existing).case(
            "event-returned-as-its-record",
            Stage::Admission,
            "ADM-011",
        ),
    ];
    // The log's word on the writer decides, and not the library's own context.
    let other = "urn:wirefault:service:other";
    for (way, giving, _) in WAYS {
        let name = format!("{way}-from-a-service-that-it-does-not-name");
        cases.push(giving(Script::plain()).written_by(other).case(
            name,
            Stage::Admission,
            "ADM-009",
        ));
    }
    let of_other = [set("/acceptedBy/id", r#""urn:wirefault:service:other""#)];
    // A library may insist that a committed record is its own candidate.
    for (way, giving, basis) in &WAYS[..2] {
        let script = giving(Script::new(&Fixture::command(), &of_other)).written_by(other);
        cases.push(script.case(format!("{way}-from-another-service"), Stage::Complete, basis));
    }
    for status in OUTAGES {
        cases.push(Script::plain().lookup(status).case(
            format!("lookup-{}", name_of(status)),
            Stage::Admission,
            "ADM-003 ADM-006",
        ));
        cases.push(Script::plain().append(status).case(
            format!("append-{}", name_of(status)),
            Stage::Admission,
            "ADM-003",
        ));
    }
    for fault in faults::catalogue() {
        let (name, script) = (&fault.name, || Script::with(&fault.name));
        if name.starts_with("record-other-") || RECORD_FAULTS.contains(&name.as_str()) {
            cases.extend(WAYS.map(|(way, giving, basis)| {
                giving(script()).case(format!("{way}-{name}"), fault.stage, basis)
            }));
        }
        if let Some(time) = name.strip_prefix("record-time-") {
            cases.push(script().accepted_as_edited().case(
                format!("accepted-{time}"),
                fault.stage,
                "ADM-002 ADM-010",
            ));
        }
    }
    cases.extend(
        BEFORE_ADMISSION.map(|name| Script::with(name).case(name, fault(name).stage, "ADM-005")),
    );
    cases
}

fn replay() -> Vec<Case> {
    let event = || Script::new(&signatures::event(), &[]);
    let found = |script: Script| script.lookup(Found).replayed();
    let mut cases = vec![
        found(Script::plain()).case("found", Stage::Complete, "ADM-008"),
        found(event()).case("event-found", Stage::Complete, "ADM-008"),
        found(Script::with("registry-valid-until-year-9999")).case(
            "key-expires-later",
            Stage::Complete,
            "ADM-008",
        ),
        found(Script::with("record-time-just-before-revoked-at")).case(
            "key-revoked-later",
            Stage::Complete,
            "ADM-008",
        ),
        Script::plain().replayed().case("record-missing", Stage::Admission, "ADM-008"),
        found(event().self_anchored()).case("event-as-its-record", Stage::Admission, "ADM-011"),
    ];
    cases.extend(OUTAGES.map(|status| {
        Script::plain().lookup(status).replayed().case(
            format!("replay-lookup-{}", name_of(status)),
            Stage::Admission,
            "ADM-003",
        )
    }));
    cases.extend(BEFORE_ADMISSION.map(|name| {
        found(Script::with(name)).case(
            format!("replay-{name}"),
            fault(name).stage,
            "ADM-005 ADM-008",
        )
    }));
    cases
}
